/* The matrix opcodes, from the "Matrix Arithmetic Instructions" chapter of each CDNA guide. */
#include "isa/matrix.h"

/* clang-format off */
#define SHAPE(side, k, blocks, A, B, passes, sparse) \
    &(const sim_matrix_shape){side, k, blocks, SIM_MATRIX_##A, SIM_MATRIX_##B, passes, sparse}
#define DENSE(name, side, k, blocks, A, B, passes)                                        \
    {"v_mfma_" name, sim_matrix_execute, SIM_UNIT_MATRIX, .results = 1,                   \
     .types = {[3] = SIM_MATRIX_##A == SIM_MATRIX_F64 ? SIM_TYPE_f64 : SIM_TYPE_f32},     \
     .flags = SIM_IGNORES_EXEC, .matrix = SHAPE(side, k, blocks, A, B, passes, false)}
#define SPARSE(name, side, k, A, B, passes)                                               \
    {"v_smfmac_" name, sim_matrix_execute, SIM_UNIT_MATRIX, .results = 1,                 \
     .flags = SIM_IGNORES_EXEC | SIM_READS_RESULT, .matrix = SHAPE(side, k, 1, A, B, passes, true)}

/* Each makes a 16x16 form, and a 32x32 form of half the depth and twice the passes. */
#define TILES(D, type, k16, k32, A, B, passes)                  \
    DENSE(D "_16x16x" #k16 type, 16, k16, 1, A, B, passes),     \
    DENSE(D "_32x32x" #k32 type, 32, k32, 1, A, B, 2 * (passes))
#define SPARSE_TILES(D, type, k16, k32, A, B)       \
    SPARSE(D "_16x16x" #k16 type, 16, k16, A, B, 4), \
    SPARSE(D "_32x32x" #k32 type, 32, k32, A, B, 8)
/* The forms of several blocks, whose count is in the name from CDNA3 on. */
#define BLOCKS(D, type, k, T, b16, b4, b2)                  \
    DENSE(D "_4x4x" #k b16 type, 4, k, 16, T, T, 2),        \
    DENSE(D "_16x16x" #k b4 type, 16, k, 4, T, T, 8),       \
    DENSE(D "_32x32x" #k b2 type, 32, k, 2, T, T, 16)
#define OLD_FAMILY(D, type, k, k16, k32, T) \
    BLOCKS(D, type, k, T, "", "", ""), TILES(D, type, k16, k32, T, T, 8)
#define NEW_BLOCKS(D, type, k, T) BLOCKS(D, type, k, T, "_16b", "_4b", "_2b")
#define FP8_FAMILY(type, A, B)                  \
    TILES("f32", type, 32, 16, A, B, 4),        \
    SPARSE_TILES("f32", type, 64, 32, A, B),    \
    SPARSE_TILES("f32", type, 128, 64, A, B)
#define HALF_FAMILY(type, T)                    \
    NEW_BLOCKS("f32", type, 4, T),              \
    TILES("f32", type, 16, 8, T, T, 4),         \
    TILES("f32", type, 32, 16, T, T, 4),        \
    SPARSE_TILES("f32", type, 32, 16, T, T),    \
    SPARSE_TILES("f32", type, 64, 32, T, T)

const sim_opcode sim_matrix_opcodes[] = {
    /* CDNA1 and CDNA2 */
    OLD_FAMILY("f32", "f32", 1, 4, 2, F32),
    OLD_FAMILY("f32", "f16", 4, 16, 8, F16),
    OLD_FAMILY("f32", "bf16", 2, 8, 4, BF16),
    OLD_FAMILY("f32", "bf16_1k", 4, 16, 8, BF16),
    OLD_FAMILY("i32", "i8", 4, 16, 8, I8),
    DENSE("f64_16x16x4f64", 16, 4, 1, F64, F64, 8),
    DENSE("f64_4x4x4f64", 4, 4, 4, F64, F64, 4),
    /* CDNA3 and CDNA4 */
    NEW_BLOCKS("f32", "_f32", 1, F32),
    TILES("f32", "_f32", 4, 2, F32, F32, 8),
    TILES("f32", "_xf32", 8, 4, XF32, XF32, 4),
    HALF_FAMILY("_f16", F16),
    HALF_FAMILY("_bf16", BF16),
    NEW_BLOCKS("i32", "_i8", 4, I8),
    TILES("i32", "_i8", 32, 16, I8, I8, 4),
    TILES("i32", "_i8", 64, 32, I8, I8, 4),
    SPARSE_TILES("i32", "_i8", 64, 32, I8, I8),
    SPARSE_TILES("i32", "_i8", 128, 64, I8, I8),
    FP8_FAMILY("_fp8_fp8", FP8, FP8),
    FP8_FAMILY("_fp8_bf8", FP8, BF8),
    FP8_FAMILY("_bf8_fp8", BF8, FP8),
    FP8_FAMILY("_bf8_bf8", BF8, BF8),
    TILES("f32", "_f8f6f4", 128, 64, F8F6F4, F8F6F4, 4),
    TILES("scale_f32", "_f8f6f4", 128, 64, F8F6F4, F8F6F4, 4),
    DENSE("f64_16x16x4_f64", 16, 4, 1, F64, F64, 8),
    DENSE("f64_4x4x4_4b_f64", 4, 4, 4, F64, F64, 4),
    {0},
};
/* clang-format on */

bool sim_matrix_has_fp8(const sim_inst *inst) {
    const sim_matrix_type type = inst->opcode->matrix->a;
    return type == SIM_MATRIX_F8F6F4 ? inst->modifiers.cbsz < 2 || inst->modifiers.blgp < 2
                                     : type == SIM_MATRIX_FP8 || type == SIM_MATRIX_BF8;
}

unsigned sim_matrix_passes(const sim_inst *inst, const sim_arch *arch) {
    const sim_matrix_shape *shape = inst->opcode->matrix;
    if (arch->generation == SIM_RDNA3) { /* the rows give RDNA4's */
        return shape->a == SIM_MATRIX_I4 ? 4 : 8;
    }
    const bool doubled =
        (shape->a == SIM_MATRIX_F8F6F4 && sim_matrix_has_fp8(inst)) ||
        (shape->a == SIM_MATRIX_F64 && shape->side == 16 && arch->generation == SIM_CDNA4);
    return doubled ? 2 * shape->passes : shape->passes;
}
