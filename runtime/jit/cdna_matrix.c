/* The source is "VOP3P Instructions" in AMD's four CDNA ISA guides. A test holds the rows of the
 * instructions that kernels use against LLVM's assembler and against hw/instructions.c. */
#include "jit/cdna_matrix.h"

#include "dispatch/common.h"

/* clang-format off */
static const ckrt_matrix_opcode ckrt_matrix_opcodes[] = {
    {0x2d, 0x2d, 4, 4, MATRIX_F8F6F4,  4, 8,  8},
    {0x2e, 0x2e, 4, 4, MATRIX_F8F6F4, 16, 8, 16},
    {0x35, 0x36, 4, 4, MATRIX_DENSE,   4, 4,  4},
    {0x37, 0x38, 4, 4, MATRIX_DENSE,  16, 4,  8},
    {0x39, 0x3d, 4, 4, MATRIX_SPARSE,  4, 4,  4},
    {0x3e, 0x3e, 3, 3, MATRIX_DENSE,   4, 2,  4},
    {0x3f, 0x3f, 3, 3, MATRIX_DENSE,  16, 2,  8},
    {0x40, 0x40, 1, 4, MATRIX_F32,    32, 1, 16},
    {0x41, 0x41, 1, 4, MATRIX_F32,    16, 1,  8},
    {0x42, 0x42, 1, 4, MATRIX_F32,     4, 1,  2},
    {0x43, 0x43, 4, 4, MATRIX_SPARSE,  4, 4,  4},
    {0x44, 0x44, 1, 4, MATRIX_F32,    16, 1, 16},
    {0x45, 0x45, 1, 4, MATRIX_F32,     4, 1,  8},
    {0x46, 0x47, 4, 4, MATRIX_SPARSE, 16, 4,  8},
    {0x48, 0x48, 1, 4, MATRIX_DENSE,  32, 2, 16},
    {0x49, 0x49, 1, 4, MATRIX_DENSE,  16, 2,  8},
    {0x4a, 0x4a, 1, 4, MATRIX_DENSE,   4, 2,  2},
    {0x4b, 0x4b, 4, 4, MATRIX_SPARSE, 16, 4,  8},
    {0x4c, 0x4c, 1, 2, MATRIX_DENSE,  16, 2, 16},
    {0x4c, 0x4c, 3, 4, MATRIX_DENSE,  16, 2,  8},
    {0x4d, 0x4d, 1, 2, MATRIX_DENSE,   4, 2,  8},
    {0x4d, 0x4d, 3, 4, MATRIX_DENSE,   4, 2,  4},
    {0x4e, 0x4f, 4, 4, MATRIX_SPARSE, 16, 4,  8},
    {0x50, 0x50, 1, 4, MATRIX_DENSE,  32, 1, 16},
    {0x51, 0x51, 1, 4, MATRIX_DENSE,  16, 1,  8},
    {0x52, 0x52, 1, 4, MATRIX_DENSE,   4, 1,  2},
    {0x53, 0x53, 4, 4, MATRIX_SPARSE, 16, 4,  8},
    {0x54, 0x54, 1, 2, MATRIX_DENSE,  16, 1, 16},
    {0x54, 0x54, 4, 4, MATRIX_DENSE,   4, 4,  4},
    {0x55, 0x55, 1, 2, MATRIX_DENSE,   4, 1,  8},
    {0x55, 0x55, 4, 4, MATRIX_DENSE,  16, 4,  8},
    {0x56, 0x56, 3, 4, MATRIX_DENSE,  16, 2,  8},
    {0x57, 0x57, 3, 4, MATRIX_DENSE,   4, 2,  4},
    {0x5a, 0x5a, 4, 4, MATRIX_SPARSE,  4, 4,  4},
    {0x5b, 0x5b, 4, 4, MATRIX_SPARSE, 16, 4,  8},
    {0x5d, 0x5d, 3, 4, MATRIX_DENSE,  32, 2, 16},
    {0x5e, 0x5e, 3, 4, MATRIX_DENSE,  16, 2,  8},
    {0x5f, 0x5f, 3, 4, MATRIX_DENSE,   4, 2,  2},
    {0x60, 0x60, 3, 4, MATRIX_DENSE,  16, 2,  8},
    {0x61, 0x61, 3, 4, MATRIX_DENSE,   4, 2,  4},
    {0x62, 0x62, 3, 4, MATRIX_SPARSE,  4, 2,  4},
    {0x63, 0x63, 2, 2, MATRIX_DENSE,  32, 2, 16},
    {0x64, 0x64, 2, 2, MATRIX_DENSE,  16, 2,  8},
    {0x64, 0x64, 3, 4, MATRIX_SPARSE, 16, 2,  8},
    {0x65, 0x65, 2, 2, MATRIX_DENSE,   4, 2,  2},
    {0x66, 0x66, 2, 2, MATRIX_DENSE,  16, 2, 16},
    {0x66, 0x66, 3, 4, MATRIX_SPARSE,  4, 2,  4},
    {0x67, 0x67, 2, 2, MATRIX_DENSE,   4, 2,  8},
    {0x68, 0x68, 1, 2, MATRIX_DENSE,  32, 1, 16},
    {0x68, 0x68, 3, 4, MATRIX_SPARSE, 16, 2,  8},
    {0x69, 0x69, 1, 2, MATRIX_DENSE,  16, 1,  8},
    {0x6a, 0x6a, 3, 4, MATRIX_SPARSE,  4, 2,  4},
    {0x6b, 0x6b, 1, 2, MATRIX_DENSE,   4, 1,  2},
    {0x6c, 0x6c, 1, 2, MATRIX_DENSE,  16, 1, 16},
    {0x6c, 0x6c, 3, 4, MATRIX_SPARSE, 16, 2,  8},
    {0x6d, 0x6d, 1, 2, MATRIX_DENSE,   4, 1,  8},
    {0x6e, 0x6e, 2, 3, MATRIX_F64,     8, 2,  8},
    {0x6e, 0x6e, 4, 4, MATRIX_F64,     8, 2, 16},
    {0x6f, 0x6f, 2, 4, MATRIX_F64,     2, 2,  4},
    {0x70, 0x73, 3, 4, MATRIX_DENSE,   4, 2,  4},
    {0x74, 0x77, 3, 4, MATRIX_DENSE,  16, 2,  8},
    {0x78, 0x7b, 3, 4, MATRIX_SPARSE,  4, 2,  4},
    {0x7c, 0x7f, 3, 4, MATRIX_SPARSE, 16, 2,  8},
};
/* clang-format on */

const ckrt_matrix_opcode *ckrt_cdna_find_matrix(int generation, unsigned opcode) {
    for (const ckrt_matrix_opcode *row = ckrt_matrix_opcodes;
         row < ckrt_matrix_opcodes + CKRT_COUNT_OF(ckrt_matrix_opcodes); ++row) {
        if (opcode >= row->first && opcode <= row->last && generation >= row->oldest &&
            generation <= row->newest) {
            return row;
        }
    }
    return NULL;
}
