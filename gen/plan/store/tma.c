/* Results of 16 bits go to LDS by stmatrix, a strip of an atom at a time, and from there to C by
 * TMA. */
#include "plan/store/store.h"
#include "plan/swizzle.h"

/* A matrix can wait where its results will go, if it is the only one, is read, and has their size.
 */
static bool can_preload(const Problem *problem) {
    int matrices = 0;
    bool before_gate = problem->gated;
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        const Step *step = &problem->epilogue.steps[s];
        for (size_t i = 0; i < step->input_count; ++i) {
            if (store_is_matrix(step->inputs[i].kind) &&
                (++matrices > 1 || before_gate || step->kind == STEP_SAVE ||
                 problem->types[problem->step_inputs[s].of[i]]->bits != 16)) {
                return false;
            }
        }
        before_gate &= step->kind != STEP_GATE;
    }
    return true;
}

/* TMA writes whole chunks even at C's edge (seen on an H100). Where C's rows run across the strips,
 * a warpgroup has to finish together, which that of a split tile does only if a second kernel takes
 * it over. That kernel then stores single elements, which is worth it where most tiles are whole.
 */
static bool suits(const Plan *plan) {
    const Problem *problem = plan->problem;
    return plan->loop == LOOP_SPECIALISED && problem->types[CKRT_C]->bits == 16 &&
           plan->choices.vector[CKRT_C] == chunk_elements(problem->types[CKRT_C]) &&
           plan->choices.mma.n >= STMATRIX_SIDE && !problem->grouped && !problem->interleaved &&
           !epilogue_sums(&problem->epilogue) && can_preload(problem) &&
           (plan->memory.output.accumulator_vector > 1 || !plan_shares_tiles(&plan->choices) ||
            (plan->choices.grid == GRID_STREAMK && plan_reduction(plan) == REDUCTION_SEPARATE));
}

static int set_bytes(const Plan *plan) {
    return plan_consumers(plan) * STMATRIX_SIDE * plan->memory.output.strip * 2;
}

/* Warps fill one CShuffle tile while others leave. Without the wait that preloading has before each
 * tile, a tile has to use them all equally often. */
static int count_tiles(const Plan *plan, int room_bytes) {
    const Output *output = &plan->memory.output;
    int count = max_int(1, min_int(output->subtiles, room_bytes / set_bytes(plan)));
    while (!output->preloads_matrix && output->subtiles % count != 0) {
        --count;
    }
    return count;
}

static bool shape(Plan *plan, int room_bytes, Refusal *refusal) {
    Output *output = &plan->memory.output;
    (void)refusal;
    output->preloads_matrix = store_reads_matrices(plan->problem);
    /* A preloaded strip has to have arrived before the one that it overlaps leaves. */
    int least = 1;
    int widest = WIDEST_STRIP;
    do {
        store_cut_strips(plan, plan->choices.mma.n, widest);
        least = output->preloads_matrix ? min_int(output->subtiles, 2) : 1;
        widest /= 2;
    } while (output->preloads_matrix && least * set_bytes(plan) > room_bytes &&
             widest >= STMATRIX_SIDE);
    output->access = output->vector;
    const bool along = output->accumulator_vector > 1;
    output->store_warps = along ? 1 : WGMMA_WARPS;
    output->cshuffle_tile[along ? output->outer : output->inner] =
        output->store_warps * STMATRIX_SIDE;
    output->cshuffle_tile[along ? output->inner : output->outer] = output->strip;
    output->cshuffle_tiles = max_int(least, count_tiles(plan, room_bytes));
    output->lds_bytes = output->cshuffle_tiles * set_bytes(plan);
    output->swizzle = swizzle_of_tma(output->cshuffle_tile[output->inner] * 2);
    return true;
}

const StoreMethod store_tma = {"tma", "through LDS and TMA", suits, shape};
