/* Decodes as much of CDNA's machine code as it takes to follow branches, count a loop and check
 * wait states. It reads the very bytes that ship, so it needs no tool and serves every compiler
 * alike. */
#ifndef BUILD_CDNA_H
#define BUILD_CDNA_H

#include "base/arena.h"
#include "build/elf.h"
#include "hw/targets.h"

/* Registers are numbered as in a source operand, and the accumulation registers follow. */
enum { CDNA_VCC = 106, CDNA_EXEC = 126, CDNA_V0 = 256, CDNA_A0 = 512 };

typedef struct RegisterRange {
    int first, count;
} RegisterRange;

typedef enum CdnaUnit { CDNA_SCALAR, CDNA_VALU, CDNA_MATRIX, CDNA_LDS, CDNA_VMEM } CdnaUnit;

typedef enum CdnaTrait {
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
} CdnaTrait;

enum { CDNA_MOST_WRITES = 2, CDNA_MOST_READS = 5, CDNA_NO_BRANCH = -1 };
/* Among a matrix instruction's reads, this is SrcC. */
enum { CDNA_ADDEND = 2 };

/* A load has no writes here, since s_waitcnt guards those. Of a scalar instruction's operands,
 * only a write to EXEC is given. */
typedef struct CdnaInstruction {
    uint64_t address;
    CdnaUnit unit;
    unsigned opcode, traits;
    RegisterRange writes[CDNA_MOST_WRITES], reads[CDNA_MOST_READS];
    int wait_states; /* that it counts for; only s_nop has more than one */
    int passes;      /* of four cycles, for which it holds the matrix unit */
    int branch;      /* the index of the instruction that it may jump to */
} CdnaInstruction;

typedef struct CdnaFunction {
    const char *name;
    int generation; /* from 1 to 4 */
    CdnaInstruction *instructions;
    int count;
} CdnaFunction;

/* Returns NULL, or a clause that says what cannot be decoded. */
const char *cdna_decode(Arena *arena, const Target *target, const ElfSymbol *symbol,
                        CdnaFunction *function);

/* Gives the indices of the instructions that may come next, and returns their count. */
int cdna_successors(const CdnaFunction *function, int index, int next[2]);

#endif
