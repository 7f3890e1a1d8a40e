#include "plan/swizzle.h"

#include "plan/passes.h"

enum { WRITE_BANKS = 32 };

static Access lds_read(const Target *target, int bytes) {
    return (Access){.bytes = bytes,
                    .wave_lanes = target->wave_lanes,
                    .banks = target->lds_banks,
                    .groups = target->lds_reads.lanes,
                    .group_count = target->lds_reads.count};
}

static Access lds_write(const Target *target, int bytes) {
    return (Access){.bytes = bytes,
                    .wave_lanes = target->wave_lanes,
                    .banks = WRITE_BANKS,
                    .groups = target->lds_writes.lanes,
                    .group_count = target->lds_writes.count};
}

/* A line of a packed B has one chunk of each of a panel's rows, and a panel has `chunks` lines. */
static Digits in_panels(const Digits *digits, int chunks) {
    _Static_assert((int)PACKED_ROWS == (int)CHUNK_BYTES, "rows and bytes are both cut at 16");
    Digits placed = {0};
    for (const Digit *digit = digits->digits; digit < digits->digits + digits->count; ++digit) {
        const bool row = digit->axis == AXIS_ROW;
        const int inside =
            digit->step ? min_int(digit->size, max_int(1, CHUNK_BYTES / digit->step)) : digit->size;
        digits_append(&placed, (Digit){inside, AXIS_COLUMN, digit->step * (row ? CHUNK_BYTES : 1)});
        digits_append(&placed, (Digit){digit->size / inside, AXIS_ROW,
                                       digit->step * inside / CHUNK_BYTES * (row ? chunks : 1)});
    }
    return placed;
}

Access swizzle_read_of(const Plan *plan, const Side *side) {
    Access access = lds_read(plan->target, side->reader.bytes);
    access.lane = side->panels
                      ? in_panels(&side->reader.lane, side->copy.lines * PACKED_ROWS / side->rows)
                      : side->reader.lane;
    return access;
}

/* Threads that share a stored row come first. A transposed vector lands on as many rows as it has
 * elements. Async copies fill LDS in order, as writes do if nothing is transposed. */
Access swizzle_write_of(const Plan *plan, const Side *side) {
    const Copy *copy = &side->copy;
    const int vector = plan->choices.vector[side - plan->memory.sides];
    Access access = lds_write(plan->target, copy->write_bytes);
    if (side->mn_major && !side->lds_mn_major) {
        digits_append(&access.lane, (Digit){copy->line_threads, AXIS_ROW, vector});
        digits_append(&access.lane, (Digit){copy->lines / copy->depth, AXIS_COLUMN, copy->depth});
    } else {
        digits_append(&access.lane, (Digit){copy->line_threads, AXIS_COLUMN, vector});
        digits_append(&access.lane, (Digit){MAX_LANES, AXIS_ROW, 1});
    }
    digits_scale(&access.lane, AXIS_COLUMN, side->lds_type->bits, 8);
    return access;
}

/* Lanes write their accumulators as they hold them, and read them back along C's rows. */
static void swizzle_cshuffle(Plan *plan) {
    Output *output = &plan->memory.output;
    const int bytes = type_bytes(plan->problem->accumulator);
    Access write = lds_write(plan->target, output->accumulator_vector * bytes);
    write.lane = plan_accumulators_by(plan, output->outer).lane;
    digits_scale(&write.lane, AXIS_COLUMN, bytes, 1);
    Access read = lds_read(plan->target, min_int(output->vector * bytes, CHUNK_BYTES));
    digits_append(&read.lane, (Digit){output->cshuffle_tile[output->inner] / output->vector,
                                      AXIS_COLUMN, output->vector * bytes});
    digits_append(&read.lane, (Digit){output->cshuffle_tile[output->outer], AXIS_ROW, 1});
    swizzle_derive(&output->swizzle, &write, &read);
}

void plan_swizzles(Plan *plan) {
    for (Side *side = plan->memory.sides; side < plan->memory.sides + 2; ++side) {
        if (plan->loop == LOOP_MULTISTAGE && side->route != ROUTE_PACKED && !side->panels) {
            const Access read = swizzle_read_of(plan, side);
            const Access write = swizzle_write_of(plan, side);
            swizzle_derive(&side->swizzle, &read, &write);
        }
    }
    if (plan->memory.output.path == STORE_PATH_CSHUFFLE) {
        swizzle_cshuffle(plan);
    }
}

Swizzle swizzle_of_tma(int line_bytes) {
    const SwizzleTerm term = {TMA_WIDEST_PANEL_BYTES / line_bytes, line_bytes / CHUNK_BYTES,
                              CHUNK_BYTES};
    return (Swizzle){.line_bytes = line_bytes, .count = 1, .terms = {term}};
}
