/* Accumulators change lanes in LDS before the epilogue: within each wave, a CShuffle tile at a
 * time, or else across the whole tile. */
#include "plan/store/store.h"

enum { MOST_CSHUFFLE_WIDTH = 64 };

/* How far the lanes of a wave reach along a dimension, for one vector of their accumulators. */
static int lane_span(const Plan *plan, int d) {
    return digits_span(&plan->tiling.accumulators.lane, d == CKRT_M ? AXIS_ROW : AXIS_COLUMN);
}

/* How many rows or columns a wave has side by side. */
static int wave_span(const Tiling *tiling, int d) {
    const int atoms = tiling->atoms[d] / (d == CKRT_N ? tiling->halves : 1);
    return tiling->atom[d] * (tiling->stride[d] == tiling->atom[d] ? atoms : 1);
}

/* A side of a CShuffle tile is a power of two that divides this, so that it has whole atoms or lies
 * within one. Only wgmma has atoms of other sizes. */
static int divided_span(const Tiling *tiling, int d) {
    return low_bit(tiling->atom[d]) == tiling->atom[d] ? wave_span(tiling, d) : tiling->atom[d];
}

/* A block of quantize_block comes from so many neighbouring columns of the tile. */
static int block_span(const Plan *plan) {
    return plan->problem->c_block * problem_fold(plan->problem);
}

/* Such a block lies within one wave's vectors, which hold whole pairs. */
static void widen_to_block(Plan *plan) {
    Output *output = &plan->memory.output;
    output->vector = max_int(output->vector, block_span(plan) / plan->target->wave_lanes);
}

static int cshuffle_bytes(const Plan *plan) {
    const Output *output = &plan->memory.output;
    return plan_consumers(plan) / plan->choices.k_waves * plan->tiling.halves *
           output->cshuffle_tile[CKRT_M] * output->cshuffle_tile[CKRT_N] *
           type_bytes(plan->problem->accumulator);
}

static bool suits_any(const Plan *plan) {
    (void)plan;
    return true;
}

/* A CShuffle tile is a cache line of C wide, and has enough rows to give each lane a few vectors.
 */
static bool shape_cshuffle(Plan *plan, int room_bytes, Refusal *refusal) {
    const bool specialised = plan->loop == LOOP_SPECIALISED;
    const int lane_vectors = specialised && store_reads_matrices(plan->problem) ? 2 : 4;
    const Tiling *tiling = &plan->tiling;
    Output *output = &plan->memory.output;
    const int block = block_span(plan);
    const int lanes = plan->target->wave_lanes;
    const int least = max_int(block, max_int(lane_span(plan, output->inner), output->access));
    const int line =
        CACHE_LINE_BYTES * 8 * problem_fold(plan->problem) / plan->problem->types[CKRT_C]->bits;
    int *width = &output->cshuffle_tile[output->inner];
    int *rows = &output->cshuffle_tile[output->outer];
    *width = (int)low_bit(divided_span(tiling, output->inner) |
                          max_int(least, min_int(line, MOST_CSHUFFLE_WIDTH)));
    if (*width < least) {
        return refuse(
            refusal, HURDLE_ACCESS, block ? KEY_WAVES : KEY_VECTOR_C,
            "%s needs each wave to have a multiple of %d along C's contiguous rows, not %d",
            block ? "quantize_block" : "this vector_c", least, divided_span(tiling, output->inner));
    }
    output->cshuffle_tiles = tiling->halves;
    widen_to_block(plan);
    /* For sums, a lane has to stay in its columns from one vector to the next. */
    if (epilogue_sums(&plan->problem->epilogue)) {
        *width = min_int(*width, lanes * output->vector);
    }
    const int fewest = lane_span(plan, output->outer);
    *rows =
        max_int(fewest, (int)low_bit(divided_span(tiling, output->outer) |
                                     max_int(1, lane_vectors * lanes * output->vector / *width)));
    while (cshuffle_bytes(plan) > room_bytes && *rows > fewest) {
        *rows /= 2;
    }
    /* The warp-specialised pipeline had better give up a stage. */
    const int narrowest = specialised ? max_int(least, MOST_CSHUFFLE_WIDTH / 2) : least;
    while (cshuffle_bytes(plan) > room_bytes && *width > narrowest) {
        *width /= 2;
    }
    output->vectors = ceil_div(*rows * *width, lanes * output->vector);
    output->places_late = specialised && plan->choices.vector[CKRT_C] == 1;
    output->subtiles = store_lane_values(plan) * lanes / (*rows * *width);
    output->lds_bytes = cshuffle_bytes(plan);
    output->swizzle.line_bytes = *width * type_bytes(plan->problem->accumulator);
    return true;
}

/* A block of quantize_block spans several waves. They have to finish together, as they do not where
 * each adds up its own partials. */
static bool suits_whole(const Plan *plan) {
    return plan->problem->c_block && wave_span(&plan->tiling, CKRT_N) % block_span(plan) != 0 &&
           plan->loop == LOOP_MULTISTAGE &&
           (!plan_shares_tiles(&plan->choices) || plan->choices.reduction == REDUCTION_SEPARATE);
}

/* For sums, what a wave finishes at once stands for a CShuffle tile, and so has to be a rectangle.
 */
static bool shape_strips(Plan *plan, Refusal *refusal) {
    Output *output = &plan->memory.output;
    const int columns = plan->choices.tile[CKRT_N] / plan->tiling.halves;
    const int at_once = plan->target->wave_lanes * output->vector;
    const int width = min_int(columns, at_once);
    output->cshuffle_tile[CKRT_M] = at_once / width;
    output->cshuffle_tile[CKRT_N] = width;
    return (max_int(columns, at_once) % width == 0 &&
            plan->choices.tile[CKRT_M] % (at_once / width) == 0) ||
           refuse(refusal, HURDLE_ACCESS, KEY_TILE,
                  "with sums and quantize_block, a tile's %d columns must divide %d or be a "
                  "multiple of it",
                  columns, at_once);
}

/* The tile takes the place of the stages. Its rows are padded, so that lanes write to all banks,
 * unless a slot of the workspace has to lie alike. */
static bool shape_whole(Plan *plan, int room_bytes, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    Output *output = &plan->memory.output;
    (void)room_bytes;
    widen_to_block(plan);
    if (epilogue_sums(&plan->problem->epilogue) && !shape_strips(plan, refusal)) {
        return false;
    }
    output->vectors = output->subtiles = 1;
    output->slot_pitch +=
        plan_shares_tiles(choices) ? 0 : min_int(4 * output->accumulator_vector, 8);
    output->lds_bytes =
        choices->tile[output->outer] * output->slot_pitch * type_bytes(plan->problem->accumulator);
    return true;
}

const StoreMethod store_cshuffle = {"cshuffle", "through LDS", suits_any, shape_cshuffle};
const StoreMethod store_whole = {"whole", "through LDS, a whole tile at once", suits_whole,
                                 shape_whole};
