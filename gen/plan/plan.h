/* The plan of one kernel. Its text, its conditions and its launch all come from here. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "ckrt_table.h"
#include "config/keys.h"
#include "hw/targets.h"

/* What an operation computes on one target, with every default filled in. */
typedef struct Problem {
    const ElementType *types[CKRT_MAX_OPERANDS]; /* of each operand, as stored */
    const ElementType *compute;                  /* what the matrix instruction is fed */
    const ElementType *accumulator;
    int layout;
    ckrt_operand operands[CKRT_MAX_OPERANDS];
    uint32_t operand_count;
} Problem;

typedef struct Plan {
    const Target *target;
    const Problem *problem;
    ckrt_kernel entry; /* its row of the dispatch table: name, tile, conditions, launch */
    int stages;
} Plan;

/* The value that a kernel key ended up with, as a config would spell it; NULL for a key that does
 * not apply to this kernel. */
const char *plan_spell(Arena *arena, const Plan *plan, KeyId key);

/* A tile of C, counted in tiles. It may lie outside C where a cluster overhangs. */
typedef struct TileIndex {
    uint32_t m, n;
} TileIndex;

/* The tile that a workgroup computes in its turn number `turn`, from 0. False once it has no more.
 * This mirrors the kernel's own arithmetic, so that chosen tiles of a launch can be run. */
bool plan_work_at(const Plan *plan, const ckrt_geometry *geometry, uint32_t workgroup,
                  uint32_t turn, TileIndex *tile);

#endif
