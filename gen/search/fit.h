/* From choices to a plan: the planner's passes, and the model's, in order. */
#ifndef SEARCH_FIT_H
#define SEARCH_FIT_H

#include "plan/passes.h"

/* Takes a plan with its target, problem and choices, and works out all that is needed to weigh it.
 * It is quick, since a search calls it thousands of times. */
bool plan_fit(Plan *plan, Refusal *refusal);
/* Adds what only a kernel that is emitted needs. */
const Plan *plan_finish(Arena *arena, const Plan *fitted);

#endif
