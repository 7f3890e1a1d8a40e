#include "plan/store/totals.h"

/* Returns the floats that a tile has for it. */
static int shape_sum(const Plan *plan, Total *sum) {
    const Output *output = &plan->memory.output;
    const int *tile = plan->choices.tile;
    const bool by_column = sum->kind == INPUT_COLUMN_SUMS;
    sum->along = output->inner == (by_column ? CKRT_N : CKRT_M);
    sum->halves = by_column && sum->before_gate ? plan->tiling.halves : 1;
    sum->run =
        !sum->along ? 1 : output->vector / (sum->before_gate ? 1 : problem_fold(plan->problem));
    return by_column
               ? tile[CKRT_M] / output->cshuffle_tile[CKRT_M] * tile[CKRT_N]
               : tile[CKRT_N] / plan->tiling.halves / output->cshuffle_tile[CKRT_N] * tile[CKRT_M];
}

Totals plan_totals(const Plan *plan) {
    const Problem *problem = plan->problem;
    Totals totals;
    totals.count = totals.tile_floats = 0;
    bool before_gate = problem->gated;
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        const Step *step = &problem->epilogue.steps[s];
        before_gate &= step->kind != STEP_GATE;
        if (step->kind == STEP_TOTAL) {
            Total *total = &totals.items[totals.count++];
            *total = (Total){.step = s,
                             .kind = step->inputs[0].kind,
                             .operand = problem->step_inputs[s].of[0],
                             .before_gate = before_gate,
                             .start = totals.tile_floats};
            totals.tile_floats += total->kind == INPUT_AMAX ? 0 : shape_sum(plan, total);
        }
    }
    return totals;
}
