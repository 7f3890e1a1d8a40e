/* Models a kernel's cost in cycles, by which the planner and dispatch rank kernels. */
#ifndef MODEL_COST_H
#define MODEL_COST_H

#include "model/rates.h"
#include "model/workload.h"

/* Fills the cost in the plan's entry, which must have its conditions. */
void plan_cost(Plan *plan);

/* The same, given its loop. */
void plan_price(Plan *plan, const Schedule *loop);

/* Gives the part of that cost which is fitted to timings. */
ckrt_cost cost_of_workload(const Plan *plan, const Workload *work, const Rates *rates);

#endif
