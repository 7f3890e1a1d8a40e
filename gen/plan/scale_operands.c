/* The scales and positions that a lane needs inside the main loop. */
#include "plan/passes.h"

/* The rows of an atom for which a lane holds fragments, and where its run of K starts. */
static LaneMap fragment_rows(const Plan *plan) {
    LaneMap map = {0};
    if (plan->choices.mma.family == FAMILY_MFMA) {
        const int groups = plan->target->wave_lanes / plan->choices.mma.m;
        digits_append(&map.lane, (Digit){plan->choices.mma.m, 1, 0});
        digits_append(&map.lane, (Digit){groups, 0, plan->tiling.k_block_size / groups});
    } else {
        digits_append(&map.lane, (Digit){QUAD, 0, 0});
        digits_append(&map.lane, (Digit){MATRIX_ROWS, 1, 0});
        digits_append(&map.element, (Digit){2, MATRIX_ROWS, 0});
    }
    return map;
}

/* With 8-bit operands, each of NVIDIA's lanes gives one whole word (PTX ISA, "Sparse matrix
 * storage"). */
static LaneMap position_rows(const Plan *plan) {
    LaneMap map = {0};
    if (plan->choices.mma.family == FAMILY_MFMA || plan->tiling.k_block_size == POSITION_K) {
        return fragment_rows(plan);
    }
    digits_append(&map.lane, (Digit){2, MATRIX_ROWS, 0});
    digits_append(&map.lane, (Digit){2, 0, POSITION_K});
    digits_append(&map.lane, (Digit){MATRIX_ROWS, 1, 0});
    return map;
}

/* The rows of an atom in which a lane has sums. */
static LaneMap summed_rows(const Plan *plan, int operand) {
    const LaneMap accumulators = operand == CKRT_A ? plan->tiling.accumulators
                                                   : lane_map_transposed(plan->tiling.accumulators);
    LaneMap map = {0};
    for (const Digit *digit = accumulators.lane.digits;
         digit < accumulators.lane.digits + accumulators.lane.count; ++digit) {
        digits_append(&map.lane, (Digit){digit->size, digit->row_step, 0});
    }
    for (int i = 0; i < accumulators.element.count; ++i) {
        if (accumulators.element.digits[i].row_step != 0) {
            digits_append(&map.element, accumulators.element.digits[i]);
        }
    }
    return map;
}

static void add_scale_operand(Plan *plan, ScaleOperand scales) {
    /* What one load serves has to lie within one block, in whichever step. */
    const int k = plan->choices.tile[CKRT_K];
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
    const LaneMap whole_atom = {0};
    add_scale_operand(plan, (ScaleOperand){.kind = OPERAND_BLOCK_SCALES,
                                           .side = operand,
                                           .map = by_row ? summed_rows(plan, operand) : whole_atom,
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
                           .map = fragment_rows(plan),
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
                                               .map = position_rows(plan),
                                               .block_k = POSITION_K,
                                               .block_rows = 1});
    }
    return add_scales(plan, CKRT_A, refusal) && add_scales(plan, CKRT_B, refusal);
}
