/* Results of 16 bits go to LDS by stmatrix, a strip of an atom at a time, and from there to C by
 * TMA. */
#include "plan/store/store.h"
#include "plan/swizzle.h"

/* TMA writes whole chunks even at C's edge (seen on an H100). Where C's rows run across the strips,
 * a warpgroup has to finish together, which that of a split tile does not. */
static bool suits(const Plan *plan) {
    const Problem *problem = plan->problem;
    return plan->loop == LOOP_SPECIALISED && problem->types[CKRT_C]->bits == 16 &&
           plan->choices.vector[CKRT_C] == chunk_elements(problem->types[CKRT_C]) &&
           plan->choices.mma.n >= STMATRIX_SIDE && !problem->grouped &&
           !store_reads_matrices(problem) &&
           (plan->memory.output.accumulator_vector > 1 || !plan_shares_tiles(&plan->choices));
}

/* Warps fill one CShuffle tile while others leave. A tile has to use them all equally often. */
static bool shape(Plan *plan, int room_bytes, Refusal *refusal) {
    Output *output = &plan->memory.output;
    (void)refusal;
    store_cut_strips(plan, plan->choices.mma.n, WIDEST_STRIP);
    output->access = output->vector;
    const bool along = output->accumulator_vector > 1;
    const int set_bytes = plan_consumers(plan) * STMATRIX_SIDE * output->strip * 2;
    output->store_warps = along ? 1 : WGMMA_WARPS;
    output->cshuffle_tile[along ? output->outer : output->inner] =
        output->store_warps * STMATRIX_SIDE;
    output->cshuffle_tile[along ? output->inner : output->outer] = output->strip;
    output->cshuffle_tiles = output->subtiles;
    while (output->cshuffle_tiles > 1 && (output->subtiles % output->cshuffle_tiles != 0 ||
                                          output->cshuffle_tiles * set_bytes > room_bytes)) {
        --output->cshuffle_tiles;
    }
    output->lds_bytes = output->cshuffle_tiles * set_bytes;
    output->swizzle = swizzle_of_tma(output->cshuffle_tile[output->inner] * 2);
    return true;
}

const StoreMethod store_tma = {"tma", "through LDS and TMA", suits, shape};
