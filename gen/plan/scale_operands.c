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

/* A lane's vector of K has one scale, which the lanes of a row share if their k-block has one. */
static Layout widened_layout(const Plan *plan, int operand) {
    const Layout fragment = plan_fragment(plan, operand);
    Layout layout = rows_of(fragment);
    if (plan->problem->scales[operand].block_k % plan->tiling.k_block_size != 0) {
        layout.lane = fragment.lane;
    }
    return layout;
}

ScaleHolders plan_scale_holders(const Plan *plan, const ScaleOperand *scales) {
    const Layout wanted = {
        .element = layout_broadcast(plan_accumulators_by(plan, scales->side), AXIS_COLUMN).element};
    const Layout held = rows_of(scales->map);
    Layout inverse;
    Layout holders;
    /* An operand whose one scale serves a whole atom has no digits, and neither have its holders.
     */
    if (!layout_invert(&held, &inverse) || !layout_compose(&inverse, &wanted, &holders)) {
        return (ScaleHolders){0};
    }
    return (ScaleHolders){.of_row = inverse.row, .of_accumulator = holders.element};
}

/* Four lanes have the same rows of wgmma's first operand, and all have a block that spans an atom.
 */
static bool is_shared(const Plan *plan, const ScaleOperand *scales) {
    const bool by_row = scales->side == plan_first(&plan->choices) && scales->block_rows == 1;
    const bool by_atom = scales->block_k > 0 && digits_size(&scales->map.lane) == 1;
    return plan->loop == LOOP_SPECIALISED && scales->kind != OPERAND_POSITIONS &&
           (by_row || by_atom);
}

static void add_scale_operand(Plan *plan, ScaleOperand scales) {
    /* What one load serves has to lie within one block, in whichever K tile and wave. */
    const int k = plan_wave_k(plan);
    scales.loads = k / max_int((int)low_bit(scales.block_k | k), plan->tiling.k_block_size);
    plan->memory.scale_operands[plan->memory.scale_operand_count++] = scales;
}

/* All shared scales are loaded in the same K tiles. */
static void share_scales(Plan *plan) {
    ScaleOperand *const all = plan->memory.scale_operands;
    int most_loads = 1;
    for (int i = 0; i < plan->memory.scale_operand_count; ++i) {
        most_loads = max_int(most_loads, is_shared(plan, &all[i]) * all[i].loads);
    }
    for (int i = 0; i < plan->memory.scale_operand_count; ++i) {
        all[i].shared_k_tiles = is_shared(plan, &all[i]) * max_int(1, SCALE_SHARERS / most_loads);
    }
}

/* Where an atom lies within one block, one scale serves it. A gate's second half may start anywhere
 * in a fallback. wgmma can be narrowed until it fits a block. */
static bool map_promoted(const Plan *plan, ScaleOperand *scales, Refusal *refusal) {
    const int atom = plan->tiling.atom[scales->side];
    const bool fits = scales->block_rows % atom == 0;
    const bool could_fit =
        instruction_reads_lds(&plan->choices.mma) && scales->block_rows % 16 == 0;
    if (!fits && could_fit) {
        return refuse(refusal, HURDLE_ACCESS, KEY_MMA,
                      "an instruction that spans %d of N does not fit B's blocks of %d", atom,
                      scales->block_rows);
    }
    if (!fits || (plan->tiling.halves > 1 && plan->choices.fallback)) {
        scales->map = rows_of(plan_accumulators_by(plan, scales->side));
    }
    return true;
}

static bool add_scales(Plan *plan, int operand, Refusal *refusal) {
    const Scaling *scaling = &plan->problem->scales[operand];
    ScaleOperand scales = {.side = operand,
                           .block_k = scaling->block_k,
                           .block_rows =
                               scaling->kind == SCALE_TENSOR ? MAX_DIM : scaling->block_rows,
                           .zeros = scaling->zeros};
    if (scaling->place <= SCALED_IN_EPILOGUE) {
        return true;
    }
    if (scaling->place == SCALED_AS_PROMOTED && scaling->block_k % plan->tiling.k_block_size != 0) {
        return refuse(refusal, HURDLE_ACCESS, KEY_MMA,
                      "%s takes %d of K at once, and the scales change after %d",
                      plan->choices.mma.name, plan->tiling.k_block_size, scaling->block_k);
    }
    if (scaling->place == SCALED_BY_MMA) {
        scales.kind = OPERAND_MX_SCALES;
        scales.map = companion_layout(plan);
    } else if (scaling->place == SCALED_AS_WIDENED) {
        scales.kind = OPERAND_GROUP_SCALES;
        scales.map = widened_layout(plan, operand);
    } else {
        scales.kind = OPERAND_BLOCK_SCALES;
        plan->memory.promotes = true;
        if (!map_promoted(plan, &scales, refusal)) {
            return false;
        }
    }
    add_scale_operand(plan, scales);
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
    if (!add_scales(plan, CKRT_A, refusal) || !add_scales(plan, CKRT_B, refusal)) {
        return false;
    }
    share_scales(plan);
    return true;
}
