/* The totals of an epilogue. For a sum, each subtile leaves a strip of partial sums in the
 * workspace, and a later launch adds the strips up in a fixed order. A maximum needs no order, and
 * so goes straight to its place. */
#ifndef PLAN_STORE_TOTALS_H
#define PLAN_STORE_TOTALS_H

#include "plan/plan.h"

typedef struct Total {
    size_t step;
    InputKind kind;
    int operand;
    bool before_gate;
    /* The rest is for a sum. If it runs `along` C's contiguous rows, a lane has a value for each
     * place of its vectors, and keeps them for a whole subtile. Otherwise it ends with each vector.
     */
    bool along;
    int halves, run; /* A lane has so many neighbouring values in each half. */
    int start;       /* A tile has so many floats for the sums before this one. */
} Total;

typedef struct Totals {
    Total items[MAX_EPILOGUE_STEPS];
    int count;
    int tile_floats;
} Totals;

Totals plan_totals(const Plan *plan);

#endif
