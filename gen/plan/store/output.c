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
        .accumulator_run = plan_accumulator_run(problem, &choices->mma, choices->transpose_c),
        .run = choices->vector[CKRT_C],
        .vector = choices->vector[CKRT_C],
        .slot_squares =
            plan->loop == LOOP_SPECIALISED && !plan_has_step(problem, STEP_QUANTIZE_BLOCK),
        .slot_pitch = choices->tile[plan_inner(problem)],
    };
    if (choices->store != STORE_DIRECT &&
        !plan_check_vector(plan, CKRT_C, 1, chunk_elements(problem->types[CKRT_C]),
                           "an access has at most 16 bytes", refusal)) {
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
           (output->path == STORE_PATH_SECTORS && output->accumulator_run > 1 &&
            !store_reads_matrices(plan->problem));
}

/* Small tiles have the most splits, and buffer loads need no branch for those that are absent. */
int store_splits_at_once(const Plan *plan) {
    const int reads = plan_sum_runs(plan) * plan->tiling.halves * plan->memory.output.run /
                      store_read_vector(plan);
    const int accumulators = plan->choices.tile[CKRT_M] * plan->choices.tile[CKRT_N];
    if (reads > 2) {
        return reads > 4 ? 2 : 4;
    }
    if (plan->choices.mma.family != FAMILY_MFMA) {
        return 8;
    }
    return accumulators > 4096 ? 4 : accumulators > 1024 ? 8 : 16;
}
