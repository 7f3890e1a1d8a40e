/* What the warp-specialised loop does beside copying and multiplying. */
#ifndef PLAN_SPECIALISED_PIPELINE_H
#define PLAN_SPECIALISED_PIPELINE_H

#include "plan/store/store.h"

/* While the kernel before runs, a consumer prefetches the weights, and A beside a dense B where
 * the tile is tall. */
static inline bool pipeline_prefetches(const Plan *plan, int operand) {
    enum { TALL_TILE = 128 };
    const Problem *problem = plan->problem;
    if (problem->sparse != SPARSE_NONE) {
        return plan_is_sparse(problem, operand);
    }
    return operand == CKRT_B || plan->choices.tile[CKRT_M] >= TALL_TILE;
}

/* Whether the consumers prefetch the epilogue's tensors. The rows of a group may be scattered. */
static inline bool pipeline_prefetches_epilogue(const Plan *plan) {
    const Problem *problem = plan->problem;
    bool reads = problem_scales_in(problem, SCALED_IN_EPILOGUE);
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        const Step *step = &problem->epilogue.steps[s];
        for (size_t i = 0; step->expression && i < step->input_count; ++i) {
            reads |= step->inputs[i].kind != INPUT_SCALAR;
        }
    }
    return reads && !problem->grouped;
}

/* Over how many K tiles the consumers spread the work that can wait; 0 if there is none. */
static inline int pipeline_deferred_k_tiles(const Plan *plan) {
    enum { LEAST_K_TILES = 4 };
    const int subtiles = plan->memory.output.deferred;
    return subtiles > 0 || plan_looks_ahead(plan) || pipeline_prefetches_epilogue(plan)
               ? max_int(subtiles, LEAST_K_TILES)
               : 0;
}

/* Whether the accumulators are cleared first. Otherwise the first K tile replaces them; but with
 * groups, ptxas then keeps the zeros of an empty K apart from them, and spills. */
static inline bool pipeline_clears(const Plan *plan) {
    return plan->memory.promotes || problem_has_groups(plan->problem) ||
           problem_rescales(plan->problem);
}

#endif
