/* The schedule of the warp-specialised loop, in which a producer copies and consumers multiply. */
#ifndef PLAN_SPECIALISED_SCHEDULE_H
#define PLAN_SPECIALISED_SCHEDULE_H

#include "plan/operations.h"
#include "plan/plan.h"

/* Lists what a consumer does for one K tile. The producer's copies stand where the consumer
 * releases their stage. Returns false if the list is too long. */
bool schedule_specialised_loop(const Plan *plan, Schedule *loop);

#endif
