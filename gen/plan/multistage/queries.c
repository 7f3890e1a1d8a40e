#include "plan/multistage/queries.h"

#include "plan/passes.h"

int schedule_counted_loads(const Plan *plan, const LoopOp *operation) {
    return operation->kind == (plan_counts_groups(plan) ? OP_COMMIT : OP_GLOBAL_LOAD);
}

LoopOpKind schedule_user_of(const ScaleOperand *scales) {
    return scales->kind == OPERAND_BLOCK_SCALES   ? OP_PROMOTE
           : scales->kind == OPERAND_GROUP_SCALES ? OP_CONVERT
                                                  : OP_MMA;
}

bool schedule_takes_scales(const LoopOp *operation, const ScaleOperand *scales) {
    const bool by_operand = operation->kind == OP_CONVERT || operation->kind == OP_RESCALE;
    return by_operand ? schedule_user_of(scales) == OP_CONVERT && scales->side == operation->operand
                      : schedule_user_of(scales) == operation->kind;
}

int plan_access_writes(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    const Copy *copy = &side->copy;
    const int elements = copy->depth * copy->load_bytes * 8 / plan->problem->types[operand]->bits;
    return copy->write_bytes ? elements * side->lds_type->bits / 8 / copy->write_bytes : 0;
}

int plan_atoms_served(const Plan *plan, const ScaleOperand *scales) {
    const Tiling *tiling = &plan->tiling;
    /* A wave's columns start at a multiple of their number, except in a gate's second half. */
    const int columns = tiling->atoms[scales->side] * tiling->atom[scales->side];
    const int together = (int)low_bit(columns | scales->block_rows);
    return tiling->halves > 1 ? 1 : max_int(1, together / tiling->atom[scales->side]);
}

bool plan_reads_with_fragments(const Plan *plan, const ScaleOperand *scales) {
    const Side *side = &plan->memory.sides[scales->side];
    const bool widened = side->lds_type != plan->problem->mma_types[scales->side];
    return scales->buffer.chunks > 0 &&
           schedule_user_of(scales) == (widened ? OP_CONVERT : OP_MMA) &&
           scales->loads == plan->tiling.k_blocks && side->route != ROUTE_PACKED;
}

/* AMD's loads complete in order, so positions that were loaded later than their values would have
 * the wave wait for the copies of further K tiles. A word stays in its register only if the loop
 * has a copy of its body for each place in the queue. */
int plan_queue_depth(const Plan *plan, const ScaleOperand *scales) {
    if (scales->kind != OPERAND_POSITIONS || !instruction_is_amds(&plan->choices.mma)) {
        return 0;
    }
    return plan_is_async(plan) ? plan_unroll(plan) : 1;
}

int schedule_queue_depth(const Plan *plan, const LoopOp *operation) {
    return operation->of_scales
               ? plan_queue_depth(plan, &plan->memory.scale_operands[operation->number])
               : 0;
}

/* Compressed and packed operands are padded. */
bool plan_mends(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    return (side->route == ROUTE_REGISTERS || side->route == ROUTE_ASYNC) &&
           !plan_is_sparse(plan->problem, operand) && !side->panels &&
           plan_may_end_inside(plan, side->mn_major ? operand : CKRT_K,
                               plan->choices.vector[operand]);
}
