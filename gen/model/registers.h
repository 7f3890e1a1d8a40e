/* What the two loops' budgets of registers have in common. Counts are for one lane. */
#ifndef MODEL_REGISTERS_H
#define MODEL_REGISTERS_H

#include "plan/passes.h"

enum {
    REGISTER_BYTES = 4,
    GRANULE = 8,             /* registers are handed out in these */
    PARTIALS_ALLOWANCE = 64, /* for the parts of a shared tile, while they are added up */
};

static inline int words(int bytes) {
    return ceil_div(bytes, REGISTER_BYTES);
}

/* Fills the plan's registers, or refuses it. */
bool plan_registers(Plan *plan, Refusal *refusal);

int registers_of_copy(const Plan *plan, int operand);      /* in the staged loop */
int registers_of_fragments(const Plan *plan, int operand); /* likewise */
int registers_of_scales(const Plan *plan);
int registers_of_epilogue(const Plan *plan);
/* Where results wait in registers for stmatrix, ptxas makes all of the epilogue's loads first. */
int registers_of_early_inputs(const Plan *plan);
int registers_limit(const Target *target, int waves_per_simd);

/* What a compiler may take on top of the larger of a staged kernel's two counts. */
int registers_margin(const Plan *plan, int loop, int epilogue);
/* And on top of a ring's count, where only the addresses of the epilogue are in doubt. */
int registers_specialised_margin(const Plan *plan);

void registers_budget_specialised(Plan *plan);

#endif
