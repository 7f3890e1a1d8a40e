/* What the multistage loop's scheduler, its emitter and the model all ask of a plan. */
#ifndef PLAN_MULTISTAGE_QUERIES_H
#define PLAN_MULTISTAGE_QUERIES_H

#include "plan/operations.h"
#include "plan/plan.h"

static inline bool plan_is_async(const Plan *plan) {
    return plan->memory.sides[CKRT_A].route == ROUTE_ASYNC;
}

/* NVIDIA counts async loads in groups, and AMD one by one. */
static inline bool plan_counts_groups(const Plan *plan) {
    return plan_is_async(plan) && !plan->target->buffer_loads;
}

/* This kind of operation applies the values of a scale operand. */
LoopOpKind schedule_user_of(const ScaleOperand *scales);

/* What an operation of the copies adds to the count that OP_WAIT_LOADS goes by. */
int schedule_counted_loads(const Plan *plan, const LoopOp *operation);

/* Whether an operation uses the values of a scale operand. */
bool schedule_takes_scales(const LoopOp *operation, const ScaleOperand *scales);

/* A thread takes so many instructions to write an access to LDS. */
int plan_access_writes(const Plan *plan, int operand);

/* So many neighbouring atoms share one load of scales. */
int plan_atoms_served(const Plan *plan, const ScaleOperand *scales);

/* Whether each of these scales is read from LDS beside a fragment, and used as long as that. */
bool plan_reads_with_fragments(const Plan *plan, const ScaleOperand *scales);

/* Positions are loaded so many K tiles ahead, and wait in a queue of registers. Gives 0 for values
 * that are loaded straight to the registers from which they are used. */
int plan_queue_depth(const Plan *plan, const ScaleOperand *scales);
/* Gives that depth for the values that an operation moves, or 0. */
int schedule_queue_depth(const Plan *plan, const LoopOp *operation);

/* Whether an input's lines may end inside an access, which the prologue then mends. */
bool plan_mends(const Plan *plan, int operand);

#endif
