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
#define MAP(...) (&(const Layout){__VA_ARGS__})

/* An MFMA's lanes go down the rows of an input, and then along K. Each holds `vectors` vectors. */
#define MFMA_INPUT(side, k, vectors) MAP( \
    .element = {2, {{(k) * (side) / 64 / (vectors), AXIS_COLUMN, 1}, {vectors, AXIS_COLUMN, (k) / (vectors)}}}, \
    .lane    = {2, {{side, AXIS_ROW, 1}, {64 / (side), AXIS_COLUMN, (k) * (side) / 64 / (vectors)}}})
/* They go along the columns of D, and then down. Each holds `rows` neighbouring rows at a time. */
#define MFMA_OUTPUT(side, rows) MAP( \
    .element = {2, {{rows, AXIS_ROW, 1}, {(side) * (side) / 64 / (rows), AXIS_ROW, 64 / (side) * (rows)}}}, \
    .lane    = {2, {{side, AXIS_COLUMN, 1}, {64 / (side), AXIS_ROW, rows}}})
/* Each lane gives the scale or the positions for an equal share of one row's K. */
#define MFMA_COMPANION(side, k) MAP( \
    .lane = {2, {{side, AXIS_ROW, 1}, {64 / (side), AXIS_COLUMN, (k) * (side) / 64}}})

/* Each of these gives a form and its maps. A lane's 32 bytes of an input are two vectors. */
#define MFMA_DENSE(a, b, d, side, k) INSTRUCTION_DENSE, \
    {MFMA_INPUT(side, k, 1), MFMA_INPUT(side, k, 1), MFMA_OUTPUT(side, (d) == TYPE_F64 ? 1 : 4)}
#define MFMA_SPARSE(a, b, d, side, k) INSTRUCTION_SPARSE, \
    {MFMA_INPUT(side, (k) / 2, 1), MFMA_INPUT(side, k, 1), MFMA_OUTPUT(side, 4), MFMA_COMPANION(side, k)}
/* gfx950's sparse forms of twice the K give a lane one vector of A, and two of B. */
#define MFMA_DEEP_SPARSE(a, b, d, side, k) INSTRUCTION_SPARSE, \
    {MFMA_INPUT(side, (k) / 2, 1), MFMA_INPUT(side, k, 2), MFMA_OUTPUT(side, 4), MFMA_COMPANION(side, k)}
#define UNDER_A_BYTE(type) ((type) >= TYPE_FP4 && (type) <= TYPE_E3M2)
#define MFMA_SCALED(a, b, d, side, k) INSTRUCTION_SCALED, \
    {MFMA_INPUT(side, k, UNDER_A_BYTE(a) ? 1 : 2), MFMA_INPUT(side, k, UNDER_A_BYTE(b) ? 1 : 2), \
     MFMA_OUTPUT(side, 4), MFMA_COMPANION(side, k)}

#define AMD(targets, name, a, b, d, side, k, cycles, builtin, carrier, carrier_bytes, form) \
    {"v_" name, targets, FAMILY_MFMA, TYPE_##a, TYPE_##b, TYPE_##d, side, side, k, cycles, builtin, \
     carrier, carrier_bytes, MFMA_##form(TYPE_##a, TYPE_##b, TYPE_##d, side, k)}
#define ROW(...) AMD(__VA_ARGS__) /* This expands a carrier into its two arguments first. */
#define MFMA(targets, name, in, d, side, k, cycles, builtin, carrier) \
    ROW(targets, "mfma_" name, in, in, d, side, k, cycles, "mfma_" builtin, carrier, DENSE)
#define SMFMAC(name, in, d, side, k, cycles, carrier) \
    ROW(CDNA34, "smfmac_" name, in, in, d, side, k, cycles, "smfmac_" name, carrier, SPARSE)
#define DEEP_SMFMAC(name, in, d, side, k, cycles, carrier) \
    ROW(ON_GFX950, "smfmac_" name, in, in, d, side, k, cycles, "smfmac_" name, carrier, DEEP_SPARSE)

/* Each pairing of a target's two 8-bit floats, in both sizes of tile. */
#define FP8_FORM(targets, stem, types, a, b, side, k, cycles, ...) \
    ROW(targets, stem "_f32_" #side "x" #side "x" #k "_" types, a, b, F32, side, k, cycles, \
        stem "_f32_" #side "x" #side "x" #k "_" types, __VA_ARGS__)
#define FP8_PAIR(targets, types, a, b) \
    FP8_FORM(targets, "mfma",   types, a, b, 16, 32, 16, LONG, DENSE), \
    FP8_FORM(targets, "mfma",   types, a, b, 32, 16, 32, LONG, DENSE), \
    FP8_FORM(targets, "smfmac", types, a, b, 16, 64, 16, INT,  SPARSE), \
    FP8_FORM(targets, "smfmac", types, a, b, 32, 32, 32, INT,  SPARSE)
#define FP8_PAIRS(targets, fp8, bf8) \
    FP8_PAIR(targets, "fp8_fp8", fp8, fp8), FP8_PAIR(targets, "fp8_bf8", fp8, bf8), \
    FP8_PAIR(targets, "bf8_fp8", bf8, fp8), FP8_PAIR(targets, "bf8_bf8", bf8, bf8)
#define DEEP_FP8_PAIR(types, a, b) \
    FP8_FORM(ON_GFX950, "smfmac", types, a, b, 16, 128, 16, INT, DEEP_SPARSE), \
    FP8_FORM(ON_GFX950, "smfmac", types, a, b, 32,  64, 32, INT, DEEP_SPARSE)

#define F8F6F4(a, b, cycles) \
    ROW(ON_GFX950, "mfma_f32_16x16x128_f8f6f4", a, b, F32, 16, 128, cycles, \
        "mfma_scale_f32_16x16x128_f8f6f4", INT, SCALED), \
    ROW(ON_GFX950, "mfma_f32_32x32x64_f8f6f4", a, b, F32, 32, 64, 2 * (cycles), \
        "mfma_scale_f32_32x32x64_f8f6f4", INT, SCALED)
/* An instruction with an 8-bit operand takes twice as long as one with none. */
#define F8F6F4_WITH_EACH(a, cycles) \
    F8F6F4(a, E4M3, 32), F8F6F4(a, E5M2, 32), \
    F8F6F4(a, E2M3, cycles), F8F6F4(a, E3M2, cycles), F8F6F4(a, FP4, cycles)

/* A WMMA's lanes go down the 16 rows of an input. On RDNA3 each holds all of K, and the halves of a
 * wave the same. On RDNA4 the halves take turns along K, with a vector each. */
#define WMMA3_INPUT MAP(.element = {1, {{16, AXIS_COLUMN, 1}}}, .lane = {2, {{16, AXIS_ROW, 1}, {2, AXIS_ROW, 0}}})
#define WMMA4_INPUT(k, vector) MAP( \
    .element = {2, {{vector, AXIS_COLUMN, 1}, {(k) / 2 / (vector), AXIS_COLUMN, 2 * (vector)}}}, \
    .lane    = {2, {{16, AXIS_ROW, 1}, {2, AXIS_COLUMN, vector}}})
/* They go along the columns of D. The halves have alternate rows on RDNA3, and eight each on RDNA4. */
#define WMMA_OUTPUT(element_step, half_step) MAP( \
    .element = {1, {{8, AXIS_ROW, element_step}}}, .lane = {2, {{16, AXIS_COLUMN, 1}, {2, AXIS_ROW, half_step}}})
/* Each lane gives the positions of its own values. */
static const Layout swmmac_positions = {.lane = {2, {{16, AXIS_ROW, 1}, {2, AXIS_COLUMN, 16}}}};

#define RDNA(targets, name, suffix, a, b, d, k, cycles, carrier, carrier_bytes, form, ...) \
    {"v_" name, targets, FAMILY_WMMA, TYPE_##a, TYPE_##b, TYPE_##d, 16, 16, k, cycles, name suffix, \
     carrier, carrier_bytes, INSTRUCTION_##form, {__VA_ARGS__}}
#define RDNA_ROW(...) RDNA(__VA_ARGS__)
#define WMMA3(sum, types, in, d, carrier) \
    RDNA_ROW(ON_RDNA3, "wmma_" sum "_16x16x16_" types, "_w32", in, in, d, 16, 32, carrier, DENSE, \
             WMMA3_INPUT, WMMA3_INPUT, WMMA_OUTPUT(2, 1))
/* Each of RDNA4's has a sparse form of twice the K. A vector has 8 bytes. */
#define WMMA4(sum, types, a, b, d, vector, cycles, carrier) \
    RDNA_ROW(ON_RDNA4, "wmma_" sum "_16x16x16_" types, "_w32_gfx12", a, b, d, 16, cycles, carrier, DENSE, \
             WMMA4_INPUT(16, vector), WMMA4_INPUT(16, vector), WMMA_OUTPUT(1, 8)), \
    RDNA_ROW(ON_RDNA4, "swmmac_" sum "_16x16x32_" types, "_w32", a, b, d, 32, cycles, carrier, SPARSE, \
             WMMA4_INPUT(16, vector), WMMA4_INPUT(32, 2 * (vector)), WMMA_OUTPUT(1, 8), &swmmac_positions)

/* NVIDIA's fragments are made of matrices of eight rows, in which four lanes share a row and each
 * holds a vector of it. The matrices go down first, and then across. */
#define MATRICES(rows, columns, vector) \
    .element = {3, {{vector, AXIS_COLUMN, 1}, {(rows) / 8, AXIS_ROW, 8}, {(columns) / 4 / (vector), AXIS_COLUMN, 4 * (vector)}}}, \
    .lane    = {2, {{4, AXIS_COLUMN, vector}, {8, AXIS_ROW, 1}}}
#define WARPGROUP .wave = {1, {{WGMMA_WARPS, AXIS_ROW, 16}}}
static const Layout wgmma_output = {MATRICES(16, 8, 2), WARPGROUP};

/* PTX ISA, "Sparse matrix storage": with a K of 32, a lane joins halves of two rows' words, and with
 * one of 64 it gives one whole word. */
static const Layout positions_32 = {
    .element = {1, {{2, AXIS_ROW, 8}}}, .lane = {2, {{4, AXIS_ROW, 0}, {8, AXIS_ROW, 1}}}};
static const Layout positions_64 = {
    .lane = {3, {{2, AXIS_ROW, 8}, {2, AXIS_COLUMN, 32}, {8, AXIS_ROW, 1}}}};

#define PTX(targets, name, family, a, b, d, m, n, k, cycles, types, form, ...) \
    {name "." types, targets, family, TYPE_##a, TYPE_##b, TYPE_##d, m, n, k, cycles, types, "u32", 4, \
     INSTRUCTION_##form, {__VA_ARGS__}}
/* A register holds a vector of an input. */
#define MMA_SYNC_MAPS(m, a_k, b_k, vector) \
    MAP(MATRICES(m, a_k, vector)), MAP(MATRICES(8, b_k, vector)), MAP(MATRICES(m, 8, 2))
#define MMA_SYNC(targets, a, b, d, m, k, vector, cycles, types) \
    PTX(targets, "mma.sync.m" #m "n8k" #k, FAMILY_MMA_SYNC, a, b, d, m, 8, k, cycles, types, DENSE, \
        MMA_SYNC_MAPS(m, k, k, vector))
#define WGMMA(a, b, d, k, types) \
    PTX(ON_SM90A, "wgmma.m64nNk" #k, FAMILY_WGMMA, a, b, d, 64, 256, k, 128, types, DENSE, \
        MAP(MATRICES(16, k, (k) / 8), WARPGROUP), [ROLE_D] = &wgmma_output)
/* These types also have sparse forms, of twice the K. */
#define TENSOR_CORE(targets, a, b, d, k, sparse_k, types, sum) \
    MMA_SYNC(targets, a, b, d, 16, k, (k) / 8, 6, sum "." types "." sum), WGMMA(a, b, d, k, sum "." types), \
    PTX(targets, "mma.sp.m16n8k" #sparse_k, FAMILY_MMA_SYNC, a, b, d, 16, 8, sparse_k, 8, \
        sum "." types "." sum, SPARSE, MMA_SYNC_MAPS(16, k, sparse_k, (k) / 8), &positions_##sparse_k), \
    PTX(ON_SM90A, "wgmma.sp.m64nNk" #sparse_k, FAMILY_WGMMA, a, b, d, 64, 256, sparse_k, 128, \
        sum "." types, SPARSE, [ROLE_D] = &wgmma_output, &positions_##sparse_k)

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

    SMFMAC("f32_16x16x32_f16",  F16,  F32, 16, 32, 16, HALF),
    SMFMAC("f32_32x32x16_f16",  F16,  F32, 32, 16, 32, HALF),
    SMFMAC("f32_16x16x32_bf16", BF16, F32, 16, 32, 16, SHORT),
    SMFMAC("f32_32x32x16_bf16", BF16, F32, 32, 16, 32, SHORT),
    SMFMAC("i32_16x16x64_i8",   I8,   I32, 16, 64, 16, INT),
    SMFMAC("i32_32x32x32_i8",   I8,   I32, 32, 32, 32, INT),
    DEEP_SMFMAC("f32_16x16x64_f16",  F16,  F32, 16,  64, 16, HALF),
    DEEP_SMFMAC("f32_32x32x32_f16",  F16,  F32, 32,  32, 32, HALF),
    DEEP_SMFMAC("f32_16x16x64_bf16", BF16, F32, 16,  64, 16, BRAIN),
    DEEP_SMFMAC("f32_32x32x32_bf16", BF16, F32, 32,  32, 32, BRAIN),
    DEEP_SMFMAC("i32_16x16x128_i8",  I8,   I32, 16, 128, 16, INT),
    DEEP_SMFMAC("i32_32x32x64_i8",   I8,   I32, 32,  64, 32, INT),

    FP8_PAIRS(ON_GFX942, E4M3FNUZ, E5M2FNUZ),
    FP8_PAIRS(ON_GFX950, E4M3, E5M2),
    DEEP_FP8_PAIR("fp8_fp8", E4M3, E4M3), DEEP_FP8_PAIR("fp8_bf8", E4M3, E5M2),
    DEEP_FP8_PAIR("bf8_fp8", E5M2, E4M3), DEEP_FP8_PAIR("bf8_bf8", E5M2, E5M2),
    F8F6F4_WITH_EACH(E4M3, 32), F8F6F4_WITH_EACH(E5M2, 32),
    F8F6F4_WITH_EACH(E2M3, 16), F8F6F4_WITH_EACH(E3M2, 16), F8F6F4_WITH_EACH(FP4, 16),

    WMMA3("f32", "f16",  F16,  F32, HALF),
    WMMA3("f32", "bf16", BF16, F32, SHORT),
    WMMA3("i32", "iu8",  I8,   I32, INT),
    WMMA4("f32", "f16",     F16,  F16,  F32, 4, 16, HALF),
    WMMA4("f32", "bf16",    BF16, BF16, F32, 4, 16, SHORT),
    WMMA4("i32", "iu8",     I8,   I8,   I32, 8,  8, INT),
    WMMA4("f32", "fp8_fp8", E4M3, E4M3, F32, 8,  8, INT),
    WMMA4("f32", "fp8_bf8", E4M3, E5M2, F32, 8,  8, INT),
    WMMA4("f32", "bf8_fp8", E5M2, E4M3, F32, 8,  8, INT),
    WMMA4("f32", "bf8_bf8", E5M2, E5M2, F32, 8,  8, INT),

    MMA_SYNC(NVIDIA,   F64,  F64,  F64,  8, 4, 1, 16, "f64.f64.f64.f64"),
    MMA_SYNC(ON_SM90A, F64,  F64,  F64, 16, 4, 1, 16, "f64.f64.f64.f64"),
    MMA_SYNC(NVIDIA,   TF32, TF32, F32, 16, 8, 1,  6, "f32.tf32.tf32.f32"),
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

Layout instruction_map(const Instruction *instruction, Role role) {
    const Layout *listed = instruction->maps[role];
    if (!listed) {
        return (Layout){0};
    }
    Layout map = *listed;
    map.element.count = 0;
    for (int i = 0; i < listed->element.count; ++i) {
        digits_append(&map.element, listed->element.digits[i]);
    }
    if (role == ROLE_D) {
        const int columns = digits_size_along(&listed->element, AXIS_COLUMN) *
                            digits_size_along(&listed->lane, AXIS_COLUMN);
        digits_append(&map.element, (Digit){instruction->n / columns, AXIS_COLUMN, columns});
    }
    return map;
}
