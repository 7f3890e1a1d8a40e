/* Decodes as much of CDNA's machine code as it takes to follow branches, count a loop and check
 * wait states. It reads the very bytes that ship, so it needs no tool and serves every compiler
 * alike. */
#ifndef CKRT_JIT_CDNA_H
#define CKRT_JIT_CDNA_H

#include "jit/elf.h"

/* Registers are numbered as in a source operand, and the accumulation registers follow. */
enum { CDNA_VCC = 106, CDNA_EXEC = 126, CDNA_V0 = 256, CDNA_A0 = 512 };

typedef struct ckrt_registers {
    int first, count;
} ckrt_registers;

typedef enum ckrt_cdna_unit {
    CDNA_SCALAR,
    CDNA_VALU,
    CDNA_MATRIX,
    CDNA_LDS,
    CDNA_VMEM
} ckrt_cdna_unit;

typedef enum ckrt_cdna_trait {
    CDNA_ENDS = 1 << 0, /* the following instruction does not come next */
    CDNA_ACCUMULATOR_READ = 1 << 1,
    CDNA_ACCUMULATOR_WRITE = 1 << 2,
    CDNA_DPP = 1 << 3,
    CDNA_PARTIAL_RESULT = 1 << 4, /* SDWA places the result in part of a register */
    CDNA_TRANSCENDENTAL = 1 << 5,
    CDNA_READS_LANE = 1 << 6,
    CDNA_SELECTS_LANE = 1 << 7, /* by its second source */
    CDNA_SWAPS_LANES = 1 << 8,
    CDNA_DIV_FMAS = 1 << 9,
    CDNA_DOT = 1 << 10,
    CDNA_STORES = 1 << 11,        /* to global memory */
    CDNA_READS_LATE = 1 << 12,    /* its data, which is its second source */
    CDNA_XDL = 1 << 13,           /* a matrix instruction that runs on the XDL unit */
    CDNA_F64 = 1 << 14,           /* a matrix instruction on f64 */
    CDNA_JUMPS_IF_IDLE = 1 << 15, /* which is where EXEC is 0 */
    CDNA_JUMPS_IF_ACTIVE = 1 << 16,
} ckrt_cdna_trait;

enum { CDNA_MOST_WRITES = 2, CDNA_MOST_READS = 5, CDNA_NO_BRANCH = -1 };
/* Among a matrix instruction's reads, this is SrcC. */
enum { CDNA_ADDEND = 2 };

/* A load has no writes here, since s_waitcnt guards those. Of a scalar instruction's operands,
 * only a write to EXEC is given. */
typedef struct ckrt_cdna_instruction {
    uint64_t address;
    uint64_t jump; /* the address that it may branch to, or 0 */
    ckrt_cdna_unit unit;
    unsigned opcode, traits;
    ckrt_registers writes[CDNA_MOST_WRITES], reads[CDNA_MOST_READS];
    int wait_states; /* that it counts for; only s_nop has more than one */
    int passes;      /* of four cycles, for which it holds the matrix unit */
    int branch;      /* the index of the instruction that it may jump to */
} ckrt_cdna_instruction;

typedef struct ckrt_cdna_function {
    const char *name;
    int generation; /* from 1 to 4 */
    ckrt_cdna_instruction *instructions;
    int count;
} ckrt_cdna_function;

/* A function has fewer instructions than this. */
size_t ckrt_cdna_room(const ckrt_elf_symbol *symbol);

/* `function` comes with its generation, and with room for its instructions. After a failure, the
 * instruction at `count` is the one that is not known. */
bool ckrt_cdna_decode(const ckrt_elf_symbol *symbol, ckrt_cdna_function *function);

/* Gives the indices of the instructions that may come next, and returns their count. */
int ckrt_cdna_successors(const ckrt_cdna_function *function, int index, int next[2]);

#endif
