/* The schedule of the multistage loop, in which every wave both copies and multiplies. */
#ifndef PLAN_MULTISTAGE_SCHEDULE_H
#define PLAN_MULTISTAGE_SCHEDULE_H

#include "plan/operations.h"
#include "plan/plan.h"

/* Lists the loop's body, for a plan that has passed plan_readers(). It allocates nothing. It
 * returns false if the list is too long, which plan_fit() refuses. */
bool schedule_loop(const Plan *plan, Schedule *loop);

/* Lists what comes before the loop: the part of its first K tiles' journey that earlier iterations
 * would have done. Here `ahead` counts from the first K tile, and no operation has inputs. */
void schedule_prologue(const Plan *plan, const Schedule *loop, Schedule *prologue);

/* What an operation of the copies adds to the count that OP_WAIT_LOADS goes by. */
int schedule_counted_loads(const Plan *plan, const LoopOp *operation);

/* Whether an operation uses the values of a scale operand. */
bool schedule_takes_scales(const LoopOp *operation, const ScaleOperand *scales);

/* A thread takes so many instructions to write a piece to LDS. */
int plan_piece_writes(const Plan *plan, int operand);

/* So many neighbouring atoms share one load of scales. */
int plan_atoms_served(const Plan *plan, const ScaleOperand *scales);

/* Whether an input's lines may end inside a piece, which the prologue then mends. */
bool plan_mends(const Plan *plan, int operand);

#endif
