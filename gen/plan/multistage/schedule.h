/* The schedule of the multistage loop, in which every wave both copies and multiplies. */
#ifndef PLAN_MULTISTAGE_SCHEDULE_H
#define PLAN_MULTISTAGE_SCHEDULE_H

#include "plan/multistage/queries.h"

/* Lists the loop's body, for a plan that has passed plan_readers(). It allocates nothing. It
 * returns false if the list is too long, which plan_fit() refuses. */
bool schedule_loop(const Plan *plan, Schedule *loop);

/* Lists what comes before the loop: the part of its first K tiles' journey that earlier iterations
 * would have done. Here `ahead` counts from the first K tile, and no operation has inputs. */
void schedule_prologue(const Plan *plan, const Schedule *loop, Schedule *schedule);

#endif
