/* The opcodes of CDNA's matrix instructions. */
#ifndef BUILD_CDNA_MATRIX_H
#define BUILD_CDNA_MATRIX_H

typedef enum MatrixKind {
    MATRIX_DENSE,
    MATRIX_F32,
    MATRIX_F64,
    MATRIX_SPARSE,
    MATRIX_F8F6F4, /* its counts are those of 8-bit operands */
} MatrixKind;

/* It covers a range of opcodes, on a range of generations. */
typedef struct MatrixOpcode {
    unsigned first, last;
    int oldest, newest;
    MatrixKind kind;
    int result_registers, a_registers, passes;
} MatrixOpcode;

/* NULL if this VOP3P opcode is no matrix instruction. */
const MatrixOpcode *cdna_find_matrix(int generation, unsigned opcode);

#endif
