/* How a tile leaves for C. */
#include "plan/passes.h"
#include "plan/swizzle.h"

enum { MOST_CSHUFFLE_WIDTH = 64, LONG_CSHUFFLE_WIDTH = 256, STMATRIX_SIDE = 16, DIRECT_RUNS = 4 };

/* How far the lanes of a wave reach along a dimension, for one run of their sums. */
static int lane_span(const Plan *plan, int d) {
    const Digits *lane = &plan->tiling.accumulators.lane;
    int span = 1;
    for (const Digit *digit = lane->digits; digit < lane->digits + lane->count; ++digit) {
        span = max_int(span, digit->size * (d == CKRT_M ? digit->row_step : digit->column_step));
    }
    return span;
}

/* The rows or columns that a wave has side by side. */
static int stretch(const Tiling *tiling, int d) {
    const int atoms = tiling->atoms[d] / (d == CKRT_N ? tiling->halves : 1);
    return tiling->atom[d] * (tiling->stride[d] == tiling->atom[d] ? atoms : 1);
}

static bool moves_matrices(const Problem *problem) {
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        const Step *step = &problem->epilogue.steps[s];
        for (size_t i = 0; i < step->input_count; ++i) {
            if (step->inputs[i].kind == INPUT_MATRIX || step->inputs[i].kind == INPUT_OLD_C) {
                return true;
            }
        }
    }
    return false;
}

/* stmatrix moves pairs of 16 bits, as wgmma leaves them, in squares. Where C's lines run across
 * those, a crew of waves has to finish together, which those of a shared tile do not. */
static bool suits_strips(const Plan *plan) {
    const Problem *problem = plan->problem;
    return plan->loop == LOOP_SPECIALISED && problem->types[CKRT_C]->bits == 16 &&
           plan->choices.mma.n >= STMATRIX_SIDE && !problem->grouped && !moves_matrices(problem) &&
           (plan->memory.output.accumulator_run > 1 || !plan_shares_tiles(&plan->choices));
}

/* The widest of which the last one does not repeat too much. */
static void cut_strips(Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    const int span = plan->choices.mma.n;
    Output *output = &plan->memory.output;
    output->strip = TMA_WIDEST_PANEL_BYTES / 2;
    while (output->strip > span ||
           (output->strip > 2 * STMATRIX_SIDE && aligned_up(span, output->strip) * 5 > span * 6)) {
        output->strip /= 2;
    }
    output->run = output->accumulator_run;
    output->runs = output->strip / 2 / output->run;
    output->turns = tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N] / tiling->halves *
                    ceil_div(span, output->strip);
}

/* A crew fills one patch while others leave. A tile has to use them all equally often. */
static void shape_for_tma(Plan *plan, int room) {
    Output *output = &plan->memory.output;
    cut_strips(plan);
    const bool along = output->accumulator_run > 1;
    const int set_bytes = plan_consumers(plan) * STMATRIX_SIDE * output->strip * 2;
    output->path = STORE_PATH_TMA;
    output->store_warps = along ? 1 : WGMMA_WARPS;
    output->cshuffle_tile[along ? output->outer : output->inner] =
        output->store_warps * STMATRIX_SIDE;
    output->cshuffle_tile[along ? output->inner : output->outer] = output->strip;
    output->cshuffle_tiles = output->turns;
    while (output->cshuffle_tiles > 1 && (output->turns % output->cshuffle_tiles != 0 ||
                                          output->cshuffle_tiles * set_bytes > room)) {
        --output->cshuffle_tiles;
    }
    output->lds_bytes = output->cshuffle_tiles * set_bytes;
    output->swizzle = swizzle_of_tma(output->cshuffle_tile[output->inner] * 2);
}

/* Lines an odd count of chunks apart reach all banks, and the reads run up to a chunk over. */
static void shape_lines(Plan *plan) {
    Output *output = &plan->memory.output;
    cut_strips(plan);
    output->path = STORE_PATH_LINES;
    output->swizzle.line_bytes = (plan->choices.mma.n * 2 + CHUNK_BYTES) | CHUNK_BYTES;
    output->lds_bytes = plan_consumers(plan) * STMATRIX_SIDE * output->swizzle.line_bytes;
}

static int cshuffle_bytes(const Plan *plan) {
    const Output *output = &plan->memory.output;
    return plan_consumers(plan) * plan->tiling.halves * output->cshuffle_tile[CKRT_M] *
           output->cshuffle_tile[CKRT_N] * type_bytes(plan->problem->accumulator);
}

/* A patch is a cache line of C wide, and has enough lines to give each lane a few runs. */
static bool shape_cshuffle(Plan *plan, int room, Refusal *refusal) {
    const int lane_runs = plan->loop == LOOP_SPECIALISED && moves_matrices(plan->problem) ? 2 : 4;
    const Tiling *tiling = &plan->tiling;
    Output *output = &plan->memory.output;
    const bool blocks = plan_has_step(plan->problem, STEP_QUANTIZE_BLOCK);
    const int lanes = plan->target->wave_lanes;
    const int least = blocks
                          ? SCALE_BLOCK_SIDE
                          : max_int(lane_span(plan, output->inner), plan->choices.vector[CKRT_C]);
    const int line = CACHE_LINE_BYTES / type_bytes(plan->problem->types[CKRT_C]);
    int *width = &output->cshuffle_tile[output->inner];
    int *lines = &output->cshuffle_tile[output->outer];
    /* An H100 is slow to write part of a sector, so an unaligned C gets long lines. */
    output->rotates = plan->loop == LOOP_SPECIALISED && !blocks && !plan->problem->grouped &&
                      plan->choices.vector[CKRT_C] < chunk_elements(plan->problem->types[CKRT_C]) &&
                      stretch(tiling, output->inner) % MOST_CSHUFFLE_WIDTH == 0;
    const int longest =
        plan->problem->operand_count > CKRT_C + 1 ? LONG_CSHUFFLE_WIDTH / 2 : LONG_CSHUFFLE_WIDTH;
    *width = (int)low_bit(
        stretch(tiling, output->inner) |
        (output->rotates ? longest : max_int(least, min_int(line, MOST_CSHUFFLE_WIDTH))));
    if (*width < least) {
        return refuse(refusal, HURDLE_ACCESS, blocks ? KEY_WAVES : KEY_VECTOR_C,
                      "%s needs each wave to have a multiple of %d along C's lines, not %d",
                      blocks ? "quantize_block" : "this vector_c", least,
                      stretch(tiling, output->inner));
    }
    output->path = STORE_PATH_CSHUFFLE;
    output->cshuffle_tiles = tiling->halves;
    /* A block of quantize_block lies within one wave's runs. */
    output->run = max_int(plan->choices.vector[CKRT_C], blocks ? SCALE_BLOCK_SIDE / lanes : 1);
    const int fewest = lane_span(plan, output->outer);
    *lines = max_int(fewest, (int)low_bit(stretch(tiling, output->outer) |
                                          max_int(1, lane_runs * lanes * output->run / *width)));
    while (cshuffle_bytes(plan) > room && *lines > fewest) {
        *lines /= 2;
    }
    /* A ring had better give up a stage. */
    const int narrowest =
        plan->loop == LOOP_SPECIALISED ? max_int(least, MOST_CSHUFFLE_WIDTH / 2) : least;
    while (cshuffle_bytes(plan) > room && *width > narrowest && !output->rotates) {
        *width /= 2;
    }
    output->runs = ceil_div(*lines * *width, lanes * output->run);
    output->lds_bytes = cshuffle_bytes(plan);
    output->swizzle.line_bytes = *width * type_bytes(plan->problem->accumulator);
    return true;
}

/* The tile takes the place of the stages. Its lines are padded, so that lanes write to all banks.
 */
static bool shape_whole(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    Output *output = &plan->memory.output;
    if (choices->tile[CKRT_N] / plan->tiling.halves % SCALE_BLOCK_SIDE != 0) {
        return refuse(refusal, HURDLE_ACCESS, KEY_TILE,
                      "quantize_block needs a tile with a multiple of %d of C's columns",
                      SCALE_BLOCK_SIDE);
    }
    output->path = STORE_PATH_WHOLE;
    output->run = max_int(output->run, SCALE_BLOCK_SIDE / plan->target->wave_lanes);
    output->runs = 1;
    output->slot_pitch += min_int(4 * output->accumulator_run, 8);
    output->lds_bytes =
        choices->tile[output->outer] * output->slot_pitch * type_bytes(plan->problem->accumulator);
    return true;
}

static bool choose_store_path(Plan *plan, int room, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    const Problem *problem = plan->problem;
    const int widest = chunk_elements(problem->types[CKRT_C]);
    Output *output = &plan->memory.output;
    *output = (Output){
        .outer = 1 - plan_inner(problem),
        .inner = plan_inner(problem),
        .accumulator_run = plan_accumulator_run(problem, &choices->mma, choices->transpose_c),
        .run = choices->vector[CKRT_C],
        .slot_squares =
            plan->loop == LOOP_SPECIALISED && !plan_has_step(problem, STEP_QUANTIZE_BLOCK),
        .slot_pitch = choices->tile[plan_inner(problem)],
    };
    if (choices->store == STORE_DIRECT) {
        if (plan_has_step(problem, STEP_QUANTIZE_BLOCK)) {
            return refuse(refusal, HURDLE_ACCESS, KEY_STORE,
                          "quantize_block needs store = cshuffle, which brings a block together");
        }
        const Tiling *tiling = &plan->tiling;
        const int accumulators = tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N] / tiling->halves *
                                 digits_size(&tiling->accumulators.element);
        output->runs = (int)low_bit(accumulators / output->run | DIRECT_RUNS);
        return plan_check_vector(plan, CKRT_C, 1, min_int(output->accumulator_run, widest),
                                 "a lane holds no longer run of C, and store = direct", refusal);
    }
    if (!plan_check_vector(plan, CKRT_C, 1, widest, "an access has at most 16 bytes", refusal)) {
        return false;
    }
    const bool across_waves = plan_has_step(problem, STEP_QUANTIZE_BLOCK) &&
                              stretch(&plan->tiling, CKRT_N) % SCALE_BLOCK_SIDE != 0;
    if (across_waves && plan->loop == LOOP_MULTISTAGE && !plan_shares_tiles(choices)) {
        return shape_whole(plan, refusal);
    }
    /* TMA writes whole chunks even at C's edge (seen on an H100). */
    if (suits_strips(plan) && choices->vector[CKRT_C] == widest) {
        shape_for_tma(plan, room);
    } else if (suits_strips(plan) && output->accumulator_run > 1) {
        shape_lines(plan);
    } else {
        return shape_cshuffle(plan, room, refusal);
    }
    return true;
}

bool plan_output(Plan *plan, int room, Refusal *refusal) {
    Output *output = &plan->memory.output;
    const bool fits = choose_store_path(plan, room, refusal);
    output->vector =
        output->path == STORE_PATH_LINES ? 1 : min_int(plan->choices.vector[CKRT_C], output->run);
    return fits;
}
