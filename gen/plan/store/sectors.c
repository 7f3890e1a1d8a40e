/* An H100 is slow to write part of a sector. So where C's rows start anywhere, a warp of the
 * warp-specialised loop gathers its results in LDS, and writes each row as whole sectors and two
 * ends. An atom is 16 wide, and is cut along its long side into CShuffle tiles. */
#include "plan/store/store.h"

enum {
    ATOM_WIDTH = 16,
    LENGTH_STEP = 8,       /* An atom's accumulators repeat their pattern after so many. */
    LEAST_ROW_BYTES = 256, /* Shorter rows are mostly ends, which costs more than a stage. */
    MOST_VECTORS = 8,
    MOST_MATRIX_VECTORS = 4,
};

/* The rows of a group may be scattered, and quantize_block has to gather a block before it rounds.
 * Those go through a CShuffle of accumulators, however C is aligned. */
static bool suits(const Plan *plan) {
    const Problem *problem = plan->problem;
    return plan->loop == LOOP_SPECIALISED &&
           plan->choices.vector[CKRT_C] < chunk_elements(problem->types[CKRT_C]) &&
           !problem->grouped && !plan_has_step(problem, STEP_QUANTIZE_BLOCK);
}

/* A row starts anywhere in its first chunk. Rows an odd count of chunks apart reach all banks. */
static void set_length(Plan *plan, int length) {
    Output *output = &plan->memory.output;
    const bool along = output->accumulator_run > 1;
    int *tile = output->cshuffle_tile;
    tile[output->inner] = along ? length : ATOM_WIDTH;
    tile[output->outer] = along ? ATOM_WIDTH : length;
    const int row_bytes = tile[output->inner] * type_bytes(plan->problem->types[CKRT_C]);
    output->swizzle.line_bytes = (aligned_up(row_bytes, CHUNK_BYTES) + CHUNK_BYTES) | CHUNK_BYTES;
    output->lds_bytes = plan_consumers(plan) * tile[output->outer] * output->swizzle.line_bytes;
}

static bool shape(Plan *plan, int room_bytes, Refusal *refusal) {
    Output *output = &plan->memory.output;
    const int span = plan->choices.mma.n;
    const int least = output->accumulator_run > 1
                          ? LEAST_ROW_BYTES / type_bytes(plan->problem->types[CKRT_C])
                          : ATOM_WIDTH;
    (void)refusal;
    set_length(plan, span);
    for (int length = span; length >= least && output->lds_bytes > room_bytes;
         length -= LENGTH_STEP) {
        if (span % length == 0) {
            set_length(plan, length);
        }
    }
    output->run = output->accumulator_run;
    output->vector = 1;
    const int vectors = output->cshuffle_tile[CKRT_M] * output->cshuffle_tile[CKRT_N] /
                        plan->target->wave_lanes / output->run;
    output->runs = (int)low_bit(
        vectors | (store_reads_matrices(plan->problem) ? MOST_MATRIX_VECTORS : MOST_VECTORS));
    output->turns = store_lane_values(plan) / output->run / output->runs;
    return true;
}

const StoreMethod store_sectors = {"sectors", "through LDS, in whole sectors", suits, shape};
