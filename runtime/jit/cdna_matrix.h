/* The opcodes of CDNA's matrix instructions. */
#ifndef CKRT_JIT_CDNA_MATRIX_H
#define CKRT_JIT_CDNA_MATRIX_H

typedef enum ckrt_matrix_kind {
    MATRIX_DENSE,
    MATRIX_F32,
    MATRIX_F64,
    MATRIX_SPARSE,
    MATRIX_F8F6F4, /* its counts are those of 8-bit operands */
} ckrt_matrix_kind;

/* It covers a range of opcodes, on a range of generations. */
typedef struct ckrt_matrix_opcode {
    unsigned first, last;
    int oldest, newest;
    ckrt_matrix_kind kind;
    int result_registers, a_registers, passes;
} ckrt_matrix_opcode;

/* NULL if this VOP3P opcode is no matrix instruction. */
const ckrt_matrix_opcode *ckrt_cdna_find_matrix(int generation, unsigned opcode);

#endif
