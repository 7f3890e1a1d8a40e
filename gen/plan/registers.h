/* What the two loops' budgets of registers have in common. Counts are for one lane. */
#ifndef PLAN_REGISTERS_H
#define PLAN_REGISTERS_H

#include "plan/passes.h"

enum {
    GRANULE = 8,          /* registers are handed out in these */
    PARTS_ALLOWANCE = 64, /* for the parts of a shared tile, while they are added up */
};

int registers_of_sums(const Plan *plan);
int registers_of_streams(const Plan *plan);
int registers_of_epilogue(const Plan *plan);
int registers_limit(const Target *target, int waves_per_simd);

void registers_budget_ring(Plan *plan);

#endif
