/* Sources: AMD's Matrix Instruction Calculator, the CDNA4 ISA guide for gfx950's forms, and the
 * PTX ISA ("Matrix Fragments for mma" and "Register Fragments" of wgmma). */
#include "hw/instructions.h"

#include "base/arena.h"

enum {
    CDNA12 = ON_GFX908 | ON_GFX90A,
    CDNA34 = ON_GFX942 | ON_GFX950,
};

#define HALF "_Float16", 2
#define BRAIN "__bf16", 2
#define SHORT "short", 2

#define MFMA(targets, name, a, b, d, side, k, cycles, builtin, carrier)         \
    {"v_mfma_" name, targets, FAMILY_MFMA, TYPE_##a, TYPE_##b,        TYPE_##d, \
     side,           side,    k,           cycles,   "mfma_" builtin, carrier}
#define MMA_SYNC(targets, in, d, m, k, cycles, types) \
    {"mma.sync.m" #m "n8k" #k "." types,              \
     targets,                                         \
     FAMILY_MMA_SYNC,                                 \
     TYPE_##in,                                       \
     TYPE_##in,                                       \
     TYPE_##d,                                        \
     m,                                               \
     8,                                               \
     k,                                               \
     cycles,                                          \
     types,                                           \
     "u32",                                           \
     4}
#define WGMMA(a, b, d, k, types)  \
    {"wgmma.m64nNk" #k "." types, \
     ON_SM90A,                    \
     FAMILY_WGMMA,                \
     TYPE_##a,                    \
     TYPE_##b,                    \
     TYPE_##d,                    \
     64,                          \
     256,                         \
     k,                           \
     128,                         \
     types,                       \
     NULL,                        \
     0}

/* clang-format off */
static const Instruction instructions[] = {
    MFMA(CDNA12,    "f32_16x16x16f16",     F16,  F16,  F32, 16, 16, 32, "f32_16x16x16f16",     HALF),
    MFMA(CDNA12,    "f32_32x32x8f16",      F16,  F16,  F32, 32,  8, 64, "f32_32x32x8f16",      HALF),
    MFMA(CDNA34,    "f32_16x16x16_f16",    F16,  F16,  F32, 16, 16, 16, "f32_16x16x16f16",     HALF),
    MFMA(CDNA34,    "f32_32x32x8_f16",     F16,  F16,  F32, 32,  8, 32, "f32_32x32x8f16",      HALF),
    MFMA(ON_GFX950, "f32_16x16x32_f16",    F16,  F16,  F32, 16, 32, 16, "f32_16x16x32_f16",    HALF),
    MFMA(ON_GFX950, "f32_32x32x16_f16",    F16,  F16,  F32, 32, 16, 32, "f32_32x32x16_f16",    HALF),
    MFMA(CDNA12,    "f32_16x16x8bf16",     BF16, BF16, F32, 16,  8, 32, "f32_16x16x8bf16",     SHORT),
    MFMA(CDNA12,    "f32_32x32x4bf16",     BF16, BF16, F32, 32,  4, 64, "f32_32x32x4bf16",     SHORT),
    MFMA(ON_GFX90A, "f32_16x16x16bf16_1k", BF16, BF16, F32, 16, 16, 32, "f32_16x16x16bf16_1k", SHORT),
    MFMA(ON_GFX90A, "f32_32x32x8bf16_1k",  BF16, BF16, F32, 32,  8, 64, "f32_32x32x8bf16_1k",  SHORT),
    MFMA(CDNA34,    "f32_16x16x16_bf16",   BF16, BF16, F32, 16, 16, 16, "f32_16x16x16bf16_1k", SHORT),
    MFMA(CDNA34,    "f32_32x32x8_bf16",    BF16, BF16, F32, 32,  8, 32, "f32_32x32x8bf16_1k",  SHORT),
    MFMA(ON_GFX950, "f32_16x16x32_bf16",   BF16, BF16, F32, 16, 32, 16, "f32_16x16x32_bf16",   BRAIN),
    MFMA(ON_GFX950, "f32_32x32x16_bf16",   BF16, BF16, F32, 32, 16, 32, "f32_32x32x16_bf16",   BRAIN),

    MMA_SYNC(ON_SM90A, F16,  F32, 16, 16, 6, "f32.f16.f16.f32"),
    MMA_SYNC(ON_SM90A, BF16, F32, 16, 16, 6, "f32.bf16.bf16.f32"),

    WGMMA(F16,  F16,  F32, 16, "f32.f16.f16"),
    WGMMA(BF16, BF16, F32, 16, "f32.bf16.bf16"),
};
/* clang-format on */

size_t instruction_count(void) {
    return COUNT_OF(instructions);
}

const Instruction *instruction_get(size_t index) {
    return &instructions[index];
}

Instruction instruction_narrowed(const Instruction *instruction, int n) {
    Instruction narrow = *instruction;
    narrow.cycles = instruction->cycles * n / instruction->n;
    narrow.n = n;
    return narrow;
}

/* Lanes run down the rows first; each then holds a run of K. */
static LaneMap mfma_input(const Instruction *instruction) {
    const int groups = 64 / instruction->m;
    const int run = instruction->k / groups;
    LaneMap map = {0};
    digits_append(&map.lane, (Digit){instruction->m, 1, 0});
    digits_append(&map.lane, (Digit){groups, 0, run});
    digits_append(&map.element, (Digit){run, 0, 1});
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
static LaneMap mma_sync_input(const Instruction *instruction, int rows) {
    const int bits = type_get(instruction->a)->bits;
    return tiles_of_eight(rows, instruction->k, bits < 32 ? 32 / bits : 1);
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
    const LaneMap map = mfma ? mfma_input(instruction) : mma_sync_input(instruction, rows);
    return role == ROLE_A ? map : lane_map_transposed(map);
}
