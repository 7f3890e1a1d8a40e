/* An H100 is slow to write part of a sector. So where C's rows start anywhere, a warp of the
 * warp-specialised loop gathers 16 rows of results in LDS, and writes each as whole sectors and two
 * ends. */
#include "plan/store/store.h"

enum {
    SPAN_STEP = 8,         /* An atom's accumulators repeat their pattern after so many columns. */
    LEAST_ROW_BYTES = 256, /* Shorter rows are mostly ends, which costs more than a stage. */
};

/* Rows that run across the atoms are too short to hold sectors, those of a group may be scattered,
 * quantize_block and sums have to bring a row together first, and interleaved gates leave gaps. */
static bool suits(const Plan *plan) {
    const Problem *problem = plan->problem;
    return plan->loop == LOOP_SPECIALISED &&
           plan->choices.vector[CKRT_C] < chunk_elements(problem->types[CKRT_C]) &&
           plan->memory.output.accumulator_vector > 1 && !problem->grouped &&
           !problem->interleaved && !epilogue_sums(&problem->epilogue) &&
           !plan_has_step(problem, STEP_QUANTIZE_BLOCK);
}

/* Rows an odd count of chunks apart reach all banks, and the reads run up to a chunk over. */
static void set_span(Plan *plan, int span) {
    Output *output = &plan->memory.output;
    const int row_bytes = span * type_bytes(plan->problem->types[CKRT_C]);
    output->cshuffle_tile[output->inner] = span;
    output->cshuffle_tile[output->outer] = STMATRIX_SIDE;
    output->swizzle.line_bytes = (aligned_up(row_bytes, CHUNK_BYTES) + CHUNK_BYTES) | CHUNK_BYTES;
    output->lds_bytes = plan_consumers(plan) * STMATRIX_SIDE * output->swizzle.line_bytes;
}

/* A span is a whole atom, or for wide elements an even part of one. A warp writes a row at once. */
static bool shape(Plan *plan, int room_bytes, Refusal *refusal) {
    Output *output = &plan->memory.output;
    const int bytes = type_bytes(plan->problem->types[CKRT_C]);
    const int *span = &output->cshuffle_tile[output->inner];
    (void)refusal;
    set_span(plan, plan->choices.mma.n);
    for (int shorter = *span - SPAN_STEP; shorter > 0 && bytes > 2; shorter -= SPAN_STEP) {
        if (plan->choices.mma.n % shorter == 0 &&
            (*span * bytes > plan->target->wave_lanes * CHUNK_BYTES ||
             (output->lds_bytes > room_bytes && shorter * bytes >= LEAST_ROW_BYTES))) {
            set_span(plan, shorter);
        }
    }
    /* A load of a matrix touches eight rows, so it takes as much of each as it can. Each load of a
     * strip holds a register, so its strips are narrow. */
    const bool matrices = store_reads_matrices(plan->problem);
    output->access = matrices ? min_int(output->access, output->accumulator_vector) : 1;
    store_cut_strips(plan, *span, matrices ? STMATRIX_SIDE : WIDEST_STRIP);
    return true;
}

const StoreMethod store_sectors = {"sectors", "through LDS, in whole sectors", suits, shape};
