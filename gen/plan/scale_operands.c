/* The scales and positions that a lane needs inside the main loop. */
#include "plan/passes.h"

/* Returns the rows that a layout gives each lane of a wave, each of them once. */
static Layout rows_of(Layout layout) {
    layout.wave.count = 0;
    return layout_distinct(layout_broadcast(layout, AXIS_COLUMN));
}

/* A lane's vector of K serves all the instructions of a k-block, and so does its companion. */
static Layout companion_layout(const Plan *plan) {
    Layout layout = *plan->choices.mma.maps[ROLE_COMPANION];
    digits_scale(&layout.lane, AXIS_COLUMN, plan->tiling.parts, 1);
    return layout;
}

ScaleHolders plan_scale_holders(const Plan *plan, const ScaleOperand *scales) {
    const Layout wanted = {
        .element = layout_broadcast(plan_accumulators_by(plan, scales->side), AXIS_COLUMN).element};
    Layout inverse;
    Layout holders;
    /* An operand whose one scale serves a whole atom has no digits, and neither have its holders.
     */
    if (!layout_invert(&scales->map, &inverse) || !layout_compose(&inverse, &wanted, &holders)) {
        return (ScaleHolders){0};
    }
    return (ScaleHolders){.of_row = inverse.row, .of_accumulator = holders.element};
}

static void add_scale_operand(Plan *plan, ScaleOperand scales) {
    /* What one load serves has to lie within one block, in whichever K tile and wave. */
    const int k = plan_wave_k(plan);
    scales.loads = k / max_int((int)low_bit(scales.block_k | k), plan->tiling.k_block_size);
    plan->memory.scale_operands[plan->memory.scale_operand_count++] = scales;
}

/* An atom of B lies within one block, unless a gate's second half may start anywhere. */
static bool add_block_scales(Plan *plan, int operand, Refusal *refusal) {
    const bool by_row = operand == CKRT_A || (plan->tiling.halves > 1 && plan->choices.fallback);
    if (!by_row && SCALE_BLOCK_SIDE % plan->tiling.atom[operand] != 0) {
        return refuse(refusal, HURDLE_ACCESS, KEY_MMA,
                      "an instruction that spans %d of N does not fit B's blocks of %d",
                      plan->tiling.atom[operand], SCALE_BLOCK_SIDE);
    }
    const Layout whole_atom = {0};
    add_scale_operand(
        plan,
        (ScaleOperand){.kind = OPERAND_BLOCK_SCALES,
                       .side = operand,
                       .map = by_row ? rows_of(plan_accumulators_by(plan, operand)) : whole_atom,
                       .block_k = SCALE_BLOCK_SIDE,
                       .block_rows = operand == CKRT_A ? 1 : SCALE_BLOCK_SIDE});
    plan->memory.promotes = true;
    return true;
}

static bool add_scales(Plan *plan, int operand, Refusal *refusal) {
    const Scale scale = plan->problem->scales[operand];
    if (scale == SCALE_BLOCK) {
        return add_block_scales(plan, operand, refusal);
    }
    if (scale == SCALE_GROUP && plan->tiling.k_block_size > plan->problem->group_size) {
        return refuse(refusal, HURDLE_ACCESS, KEY_MMA,
                      "%s takes %d of K at once, and a group has only %d", plan->choices.mma.name,
                      plan->tiling.k_block_size, plan->problem->group_size);
    }
    if (scale == SCALE_GROUP || scale == SCALE_MX) {
        add_scale_operand(
            plan,
            (ScaleOperand){.kind = scale == SCALE_MX ? OPERAND_MX_SCALES : OPERAND_GROUP_SCALES,
                           .side = operand,
                           .map = scale == SCALE_MX ? companion_layout(plan)
                                                    : rows_of(plan_fragment(plan, operand)),
                           .block_k = scale == SCALE_MX ? MX_BLOCK_K : plan->problem->group_size,
                           .block_rows = 1});
    }
    return true;
}

bool plan_scale_operands(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    Memory *memory = &plan->memory;
    memory->scale_operand_count = 0;
    /* Hopper's wgmma keeps only about 14 bits of a sum of 8-bit floats. */
    memory->promotes = plan->loop == LOOP_SPECIALISED &&
                       plan->problem->mma_types[CKRT_A]->bits == 8 && choices->mma.d == TYPE_F32;
    if (plan->problem->sparse != SPARSE_NONE) {
        add_scale_operand(plan, (ScaleOperand){.kind = OPERAND_POSITIONS,
                                               .side = plan_first(choices),
                                               .map = companion_layout(plan),
                                               .block_k = POSITION_K,
                                               .block_rows = 1});
    }
    return add_scales(plan, CKRT_A, refusal) && add_scales(plan, CKRT_B, refusal);
}
