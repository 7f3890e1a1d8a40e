/* Chooses how a tile's results reach C. */
#include "plan/store/store.h"

bool plan_output(Plan *plan, int room, Refusal *refusal) {
    static const StorePath preferred[] = {STORE_PATH_DIRECT, STORE_PATH_WHOLE, STORE_PATH_TMA,
                                          STORE_PATH_SECTORS, STORE_PATH_CSHUFFLE};
    const Choices *choices = &plan->choices;
    const Problem *problem = plan->problem;
    Output *output = &plan->memory.output;
    *output = (Output){
        .outer = 1 - plan_inner(problem),
        .inner = plan_inner(problem),
        .accumulator_vector = plan_accumulator_vector(problem, &choices->mma, choices->transpose_c),
        .vector = choices->vector[CKRT_C] * problem_fold(problem),
        .access = choices->vector[CKRT_C] * problem_fold(problem),
        .slot_squares =
            plan->loop == LOOP_SPECIALISED && !plan_has_step(problem, STEP_QUANTIZE_BLOCK),
        .slot_pitch = choices->tile[plan_inner(problem)],
    };
    if (choices->store != STORE_DIRECT &&
        !plan_check_vector(plan, CKRT_C, least_vector(problem->types[CKRT_C]),
                           plan_widest_vector(problem, CKRT_C),
                           "an access has at most 16 bytes, and at most 16 elements", refusal)) {
        return false;
    }
    const StorePath *path = preferred;
    while (!store_method(*path)->suits(plan)) {
        ++path;
    }
    output->path = *path;
    return store_method(*path)->shape(plan, room, refusal);
}

bool store_suits_pingpong(const Plan *plan) {
    const Output *output = &plan->memory.output;
    return output->path == STORE_PATH_TMA ||
           (output->path == STORE_PATH_SECTORS && !store_reads_matrices(plan->problem));
}

/* Small tiles have the most splits, and buffer loads need no branch for those that are absent. */
int store_splits_at_once(const Plan *plan) {
    const int reads = plan_sum_runs(plan) * plan->tiling.halves * plan->memory.output.vector /
                      store_read_vector(plan);
    const int accumulators = plan->choices.tile[CKRT_M] * plan->choices.tile[CKRT_N];
    if (reads > 2) {
        return reads > 4 ? 2 : 4;
    }
    if (!instruction_is_amds(&plan->choices.mma)) {
        return 8;
    }
    return accumulators > 4096 ? 4 : accumulators > 1024 ? 8 : 16;
}

/* Strips are the widest of which the last does not repeat too much of the one before. */
void store_cut_strips(Plan *plan, int span, int widest) {
    Output *output = &plan->memory.output;
    output->strip = widest;
    while (output->strip > span ||
           (output->strip > 2 * STMATRIX_SIDE && aligned_up(span, output->strip) * 5 > span * 6)) {
        output->strip /= 2;
    }
    output->vector = output->accumulator_vector;
    output->vectors = output->strip / 2 / output->vector;
    output->subtiles = store_lane_values(plan) / (span / 2) * ceil_div(span, output->strip);
}

/* stmatrix takes from each lane what ldmatrix would deliver to it. */
Digits store_stmatrix_lanes(const Plan *plan) {
    const Output *output = &plan->memory.output;
    const int bits = plan->problem->types[CKRT_C]->bits;
    const ReadInstruction *read = read_find(plan->target, bits, output->accumulator_vector == 1);
    const Layout results = plan_accumulators_by(plan, output->outer);
    Layout addresses = {0};
    layout_compose(&results, &read->delivery, &addresses);
    digits_scale(&addresses.lane, AXIS_COLUMN, bits, 8);
    return addresses.lane;
}
