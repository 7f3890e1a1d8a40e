/* Counts the registers that are live in one lane, and shares a SIMD's registers out. */
#ifndef MODEL_REGISTERS_H
#define MODEL_REGISTERS_H

#include "plan/operations.h"
#include "plan/passes.h"

enum { REGISTER_BYTES = 4 };

static inline int words(int bytes) {
    return ceil_div(bytes, REGISTER_BYTES);
}

/* What one part of a kernel holds beside the accumulators. */
typedef struct Held {
    int values;    /* No compiler can do with fewer. */
    int addresses; /* A compiler keeps these, though it could work them out again. */
} Held;

Held registers_of_loop(const Plan *plan, const Schedule *loop);
Held registers_of_store(const Plan *plan);
/* Those of the loop's addresses that A and B take, which no schedule changes. */
int registers_of_addresses(const Plan *plan);

/* Refuses a plan whose accumulators are too many, alone or with its addresses, which spares listing
 * its loop. */
bool registers_fit_accumulators(const Plan *plan, Refusal *refusal);

/* Fills the plan's registers, or refuses it. */
bool plan_registers(Plan *plan, const Schedule *loop, Refusal *refusal);

#endif
