/* Models a kernel's cost in cycles, by which the planner and dispatch rank kernels. */
#ifndef MODEL_COST_H
#define MODEL_COST_H

#include "plan/passes.h"

enum {
    BARRIER_STALL_CYCLES = 80,
    ADDRESSES_PER_CYCLE = 4, /* a CU takes a load's lanes at this rate, whatever their width */
};

/* Fills the cost in the plan's entry. */
void plan_cost(Plan *plan);

ckrt_cost cost_mfma(const Plan *plan); /* with the costs of sharing tiles */
ckrt_cost cost_mma_sync(const Plan *plan);
ckrt_cost cost_specialised(const Plan *plan);

/* In bytes a cycle. */
double cost_lds_rate(const Target *target);

/* Of one wave, for a side in a step of the staged loop: its reads of fragments, and its loads from
 * memory. A packed side's reads are its loads, which count in whole chunks. */
double cost_reads(const Plan *plan, int operand);
double cost_loads(const Plan *plan, int operand);

/* For which a step keeps these busy: the path from the L2, and the vector
 * units of a CU. */
double cost_fetch_cycles(const Plan *plan);
double cost_rework_cycles(const Plan *plan);

/* For which the copies of a ring's step keep a CU's path from the L2 busy. */
double cost_copy_cycles(const Plan *plan);

/* Of a whole tile. */
double cost_store_cycles(const Plan *plan);

#endif
