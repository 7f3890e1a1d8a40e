/* Sources: AMD's Matrix Instruction Calculator, the CDNA4 ISA guide for gfx950's forms, and the
 * PTX ISA ("Matrix Fragments for mma" and "Register Fragments" of wgmma). */
#include "hw/instructions.h"

#include "base/arena.h"

enum {
    CDNA12 = ON_GFX908 | ON_GFX90A,
    CDNA34 = ON_GFX942 | ON_GFX950,
    NVIDIA = ON_SM80 | ON_SM90A,
};

#define DOUBLE "double", 8
#define FLOAT "float", 4
#define HALF "_Float16", 2
#define BRAIN "__bf16", 2
#define SHORT "short", 2
#define INT "int", 4
#define LONG "long", 8

/* clang-format off */
#define AMD(targets, name, a, b, d, side, k, cycles, builtin, ...) \
    {"v_" name, targets, FAMILY_MFMA, TYPE_##a, TYPE_##b, TYPE_##d, side, side, k, cycles, builtin, __VA_ARGS__}
#define MFMA(targets, name, in, d, side, k, cycles, builtin, carrier) \
    AMD(targets, "mfma_" name, in, in, d, side, k, cycles, "mfma_" builtin, carrier, INSTRUCTION_DENSE)
#define SMFMAC(name, in, d, side, k, cycles, carrier) \
    AMD(CDNA34, "smfmac_" name, in, in, d, side, k, cycles, "smfmac_" name, carrier, INSTRUCTION_SPARSE)

/* Each pairing of a target's two 8-bit floats, in both sizes of tile. */
#define FP8_FORM(targets, stem, types, a, b, side, k, cycles, ...) \
    AMD(targets, stem "_f32_" #side "x" #side "x" #k "_" types, a, b, F32, side, k, cycles, \
        stem "_f32_" #side "x" #side "x" #k "_" types, __VA_ARGS__)
#define FP8_PAIR(targets, types, a, b) \
    FP8_FORM(targets, "mfma",   types, a, b, 16, 32, 16, LONG, INSTRUCTION_DENSE), \
    FP8_FORM(targets, "mfma",   types, a, b, 32, 16, 32, LONG, INSTRUCTION_DENSE), \
    FP8_FORM(targets, "smfmac", types, a, b, 16, 64, 16, INT,  INSTRUCTION_SPARSE), \
    FP8_FORM(targets, "smfmac", types, a, b, 32, 32, 32, INT,  INSTRUCTION_SPARSE)
#define FP8_PAIRS(targets, fp8, bf8) \
    FP8_PAIR(targets, "fp8_fp8", fp8, fp8), FP8_PAIR(targets, "fp8_bf8", fp8, bf8), \
    FP8_PAIR(targets, "bf8_fp8", bf8, fp8), FP8_PAIR(targets, "bf8_bf8", bf8, bf8)

#define F8F6F4(a, b, cycles) \
    AMD(ON_GFX950, "mfma_f32_16x16x128_f8f6f4", a, b, F32, 16, 128, cycles, \
        "mfma_scale_f32_16x16x128_f8f6f4", INT, INSTRUCTION_SCALED), \
    AMD(ON_GFX950, "mfma_f32_32x32x64_f8f6f4", a, b, F32, 32, 64, 2 * (cycles), \
        "mfma_scale_f32_32x32x64_f8f6f4", INT, INSTRUCTION_SCALED)

#define PTX(targets, name, family, a, b, d, m, n, k, cycles, types, form) \
    {name "." types, targets, family, TYPE_##a, TYPE_##b, TYPE_##d, m, n, k, cycles, types, "u32", 4, form}
#define MMA_SYNC(targets, a, b, d, m, k, cycles, types) \
    PTX(targets, "mma.sync.m" #m "n8k" #k, FAMILY_MMA_SYNC, a, b, d, m, 8, k, cycles, types, INSTRUCTION_DENSE)
#define WGMMA(a, b, d, k, types) \
    PTX(ON_SM90A, "wgmma.m64nNk" #k, FAMILY_WGMMA, a, b, d, 64, 256, k, 128, types, INSTRUCTION_DENSE)
/* For types that also have sparse forms, of twice the K. */
#define TENSOR_CORE(targets, a, b, d, k, sparse_k, types, sum) \
    MMA_SYNC(targets, a, b, d, 16, k, 6, sum "." types "." sum), WGMMA(a, b, d, k, sum "." types), \
    PTX(targets, "mma.sp.m16n8k" #sparse_k, FAMILY_MMA_SYNC, a, b, d, 16, 8, sparse_k, 8, \
        sum "." types "." sum, INSTRUCTION_SPARSE), \
    PTX(ON_SM90A, "wgmma.sp.m64nNk" #sparse_k, FAMILY_WGMMA, a, b, d, 64, 256, sparse_k, 128, \
        sum "." types, INSTRUCTION_SPARSE)

static const Instruction instructions[] = {
    MFMA(ON_GFX90A, "f64_16x16x4f64",      F64,  F64, 16,  4, 32, "f64_16x16x4f64",      DOUBLE),
    MFMA(CDNA34,    "f64_16x16x4_f64",     F64,  F64, 16,  4, 32, "f64_16x16x4f64",      DOUBLE),
    MFMA(CDNA12,    "f32_16x16x4f32",      F32,  F32, 16,  4, 32, "f32_16x16x4f32",      FLOAT),
    MFMA(CDNA12,    "f32_32x32x2f32",      F32,  F32, 32,  2, 64, "f32_32x32x2f32",      FLOAT),
    MFMA(CDNA34,    "f32_16x16x4_f32",     F32,  F32, 16,  4, 32, "f32_16x16x4f32",      FLOAT),
    MFMA(CDNA34,    "f32_32x32x2_f32",     F32,  F32, 32,  2, 64, "f32_32x32x2f32",      FLOAT),
    MFMA(ON_GFX942, "f32_16x16x8_xf32",    TF32, F32, 16,  8, 16, "f32_16x16x8_xf32",    FLOAT),
    MFMA(ON_GFX942, "f32_32x32x4_xf32",    TF32, F32, 32,  4, 32, "f32_32x32x4_xf32",    FLOAT),
    MFMA(CDNA12,    "f32_16x16x16f16",     F16,  F32, 16, 16, 32, "f32_16x16x16f16",     HALF),
    MFMA(CDNA12,    "f32_32x32x8f16",      F16,  F32, 32,  8, 64, "f32_32x32x8f16",      HALF),
    MFMA(CDNA34,    "f32_16x16x16_f16",    F16,  F32, 16, 16, 16, "f32_16x16x16f16",     HALF),
    MFMA(CDNA34,    "f32_32x32x8_f16",     F16,  F32, 32,  8, 32, "f32_32x32x8f16",      HALF),
    MFMA(ON_GFX950, "f32_16x16x32_f16",    F16,  F32, 16, 32, 16, "f32_16x16x32_f16",    HALF),
    MFMA(ON_GFX950, "f32_32x32x16_f16",    F16,  F32, 32, 16, 32, "f32_32x32x16_f16",    HALF),
    MFMA(CDNA12,    "f32_16x16x8bf16",     BF16, F32, 16,  8, 32, "f32_16x16x8bf16",     SHORT),
    MFMA(CDNA12,    "f32_32x32x4bf16",     BF16, F32, 32,  4, 64, "f32_32x32x4bf16",     SHORT),
    MFMA(ON_GFX90A, "f32_16x16x16bf16_1k", BF16, F32, 16, 16, 32, "f32_16x16x16bf16_1k", SHORT),
    MFMA(ON_GFX90A, "f32_32x32x8bf16_1k",  BF16, F32, 32,  8, 64, "f32_32x32x8bf16_1k",  SHORT),
    MFMA(CDNA34,    "f32_16x16x16_bf16",   BF16, F32, 16, 16, 16, "f32_16x16x16bf16_1k", SHORT),
    MFMA(CDNA34,    "f32_32x32x8_bf16",    BF16, F32, 32,  8, 32, "f32_32x32x8bf16_1k",  SHORT),
    MFMA(ON_GFX950, "f32_16x16x32_bf16",   BF16, F32, 16, 32, 16, "f32_16x16x32_bf16",   BRAIN),
    MFMA(ON_GFX950, "f32_32x32x16_bf16",   BF16, F32, 32, 16, 32, "f32_32x32x16_bf16",   BRAIN),
    MFMA(CDNA12,    "i32_16x16x16i8",      I8,   I32, 16, 16, 32, "i32_16x16x16i8",      INT),
    MFMA(CDNA12,    "i32_32x32x8i8",       I8,   I32, 32,  8, 64, "i32_32x32x8i8",       INT),
    MFMA(CDNA34,    "i32_16x16x32_i8",     I8,   I32, 16, 32, 16, "i32_16x16x32_i8",     LONG),
    MFMA(CDNA34,    "i32_32x32x16_i8",     I8,   I32, 32, 16, 32, "i32_32x32x16_i8",     LONG),
    MFMA(ON_GFX950, "i32_16x16x64_i8",     I8,   I32, 16, 64, 16, "i32_16x16x64_i8",     INT),
    MFMA(ON_GFX950, "i32_32x32x32_i8",     I8,   I32, 32, 32, 32, "i32_32x32x32_i8",     INT),

    /* gfx950 also has sparse forms of twice the K. Sources disagree on their layout. */
    SMFMAC("f32_16x16x32_f16",  F16,  F32, 16, 32, 16, HALF),
    SMFMAC("f32_32x32x16_f16",  F16,  F32, 32, 16, 32, HALF),
    SMFMAC("f32_16x16x32_bf16", BF16, F32, 16, 32, 16, SHORT),
    SMFMAC("f32_32x32x16_bf16", BF16, F32, 32, 16, 32, SHORT),
    SMFMAC("i32_16x16x64_i8",   I8,   I32, 16, 64, 16, INT),
    SMFMAC("i32_32x32x32_i8",   I8,   I32, 32, 32, 32, INT),

    FP8_PAIRS(ON_GFX942, E4M3FNUZ, E5M2FNUZ),
    FP8_PAIRS(ON_GFX950, E4M3, E5M2),
    F8F6F4(E4M3, E4M3, 32), F8F6F4(E4M3, E5M2, 32), F8F6F4(E4M3, FP4, 32),
    F8F6F4(E5M2, E4M3, 32), F8F6F4(E5M2, E5M2, 32), F8F6F4(E5M2, FP4, 32),
    F8F6F4(FP4,  E4M3, 32), F8F6F4(FP4,  E5M2, 32), F8F6F4(FP4,  FP4, 16),

    MMA_SYNC(NVIDIA,   F64,  F64,  F64,  8, 4, 16, "f64.f64.f64.f64"),
    MMA_SYNC(ON_SM90A, F64,  F64,  F64, 16, 4, 16, "f64.f64.f64.f64"),
    MMA_SYNC(NVIDIA,   TF32, TF32, F32, 16, 8,  6, "f32.tf32.tf32.f32"),
    WGMMA(TF32, TF32, F32, 8, "f32.tf32.tf32"),
    TENSOR_CORE(NVIDIA,   F16,  F16,  F32, 16, 32, "f16.f16",   "f32"),
    TENSOR_CORE(NVIDIA,   BF16, BF16, F32, 16, 32, "bf16.bf16", "f32"),
    TENSOR_CORE(NVIDIA,   I8,   I8,   I32, 32, 64, "s8.s8",     "s32"),
    TENSOR_CORE(ON_SM90A, E4M3, E4M3, F32, 32, 64, "e4m3.e4m3", "f32"),
    TENSOR_CORE(ON_SM90A, E4M3, E5M2, F32, 32, 64, "e4m3.e5m2", "f32"),
    TENSOR_CORE(ON_SM90A, E5M2, E4M3, F32, 32, 64, "e5m2.e4m3", "f32"),
    TENSOR_CORE(ON_SM90A, E5M2, E5M2, F32, 32, 64, "e5m2.e5m2", "f32"),
};
/* clang-format on */

size_t instruction_count(void) {
    return COUNT_OF(instructions);
}

const Instruction *instruction_get(size_t index) {
    return &instructions[index];
}

bool instruction_multiplies(const Instruction *instruction, TypeId a, TypeId b, Form form) {
    return instruction->a == a && instruction->b == b &&
           (instruction->form == form ||
            (form == INSTRUCTION_DENSE && instruction->form == INSTRUCTION_SCALED));
}

unsigned instruction_targets(TypeId a, TypeId b, Form form) {
    unsigned targets = 0;
    for (size_t i = 0; i < COUNT_OF(instructions); ++i) {
        if (instruction_multiplies(&instructions[i], a, b, form)) {
            targets |= instructions[i].targets;
        }
    }
    return targets;
}

Instruction instruction_narrowed(const Instruction *instruction, int n) {
    Instruction narrow = *instruction;
    narrow.cycles = instruction->cycles * n / instruction->n;
    narrow.n = n;
    return narrow;
}

/* Lanes run down the rows first; each then holds runs of K, of at most 16 bytes. */
static LaneMap mfma_input(int rows, int columns, int bits) {
    const int groups = 64 / rows;
    const int held = columns / groups;
    const int run = held * bits > 128 ? 128 / bits : held;
    LaneMap map = {0};
    digits_append(&map.lane, (Digit){rows, 1, 0});
    digits_append(&map.lane, (Digit){groups, 0, run});
    digits_append(&map.element, (Digit){run, 0, 1});
    digits_append(&map.element, (Digit){held / run, 0, groups * run});
    return map;
}

/* Lanes run along the columns first; each then holds runs of four rows, or single rows of f64. */
static LaneMap mfma_output(const Instruction *instruction) {
    const int groups = 64 / instruction->n;
    const int run = instruction->d == TYPE_F64 ? 1 : 4;
    LaneMap map = {0};
    digits_append(&map.lane, (Digit){instruction->n, 0, 1});
    digits_append(&map.lane, (Digit){groups, run, 0});
    digits_append(&map.element, (Digit){run, 1, 0});
    digits_append(&map.element, (Digit){instruction->m / (groups * run), groups * run, 0});
    return map;
}

/* An NVIDIA fragment is made of tiles of eight rows, in which four lanes share a row and each has
 * a run of it. Tiles go down first, then across. */
static LaneMap tiles_of_eight(int rows, int columns, int run) {
    LaneMap map = {0};
    digits_append(&map.lane, (Digit){4, 0, run});
    digits_append(&map.lane, (Digit){8, 1, 0});
    digits_append(&map.element, (Digit){run, 0, 1});
    digits_append(&map.element, (Digit){rows / 8, 8, 0});
    digits_append(&map.element, (Digit){columns / (4 * run), 0, 4 * run});
    return map;
}

/* A run is one register. */
static LaneMap mma_sync_input(int rows, int columns, int bits) {
    return tiles_of_eight(rows, columns, bits < 32 ? 32 / bits : 1);
}

LaneMap instruction_map(const Instruction *instruction, Role role) {
    if (instruction->family == FAMILY_WGMMA) {
        return role == ROLE_D ? tiles_of_eight(instruction->m / WGMMA_WARPS, instruction->n, 2)
                              : (LaneMap){0};
    }
    const bool mfma = instruction->family == FAMILY_MFMA;
    if (role == ROLE_D) {
        return mfma ? mfma_output(instruction) : tiles_of_eight(instruction->m, instruction->n, 2);
    }
    const int rows = role == ROLE_A ? instruction->m : instruction->n;
    const bool halved = role == ROLE_A && instruction->form == INSTRUCTION_SPARSE;
    const int bits = type_get(role == ROLE_A ? instruction->a : instruction->b)->bits;
    const LaneMap map =
        (mfma ? mfma_input : mma_sync_input)(rows, instruction->k / (halved ? 2 : 1), bits);
    return role == ROLE_A ? map : lane_map_transposed(map);
}
