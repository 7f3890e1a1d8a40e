/* Which bytes a lane reads for a fragment.
 *
 * A sum does not care in which order K is taken, as long as A and B agree. So a lane takes one run
 * of K from each slice, however many instructions that feeds. The exceptions are ldmatrix, which
 * keeps the instruction's own order, and the scaled instructions, whose scales go by k. */
#include "plan/passes.h"

enum { WORD_BYTES = 4, TRANSPOSING_LANES = 16, TRANSPOSING_BYTES = 8 };

/* The digits of a fragment, as rows and elements of K. */
static void add(Digits *digits, int size, int rows, int k) {
    digits_append(digits, (Digit){size, rows, k});
}

/* Sixteen lanes each read 8 bytes of a line, and each receives 8 bytes of one row (CDNA4 ISA guide,
 * DS_READ_B64_TR). */
static void add_transposing(Reader *reader, int rows, int bits) {
    const int elements = TRANSPOSING_BYTES * 8 / bits;
    reader->kind = READ_TRANSPOSING;
    reader->bytes = TRANSPOSING_BYTES;
    add(&reader->lane, TRANSPOSING_LANES / elements, elements, 0);
    add(&reader->lane, elements, 0, 1);
    add(&reader->lane, rows / TRANSPOSING_LANES, TRANSPOSING_LANES, 0);
    add(&reader->reads, CHUNK_BYTES / TRANSPOSING_BYTES, 0, elements);
}

static Reader mfma_reader(const Plan *plan, const Side *side, int columns) {
    const int rows = plan->choices.mma.m;
    const int groups = plan->target->wave_lanes / rows;
    const int run = columns / groups;
    const int piece = min_int(run, chunk_elements(side->lds_type));
    const bool in_order = plan->choices.mma.form == INSTRUCTION_SCALED;
    Reader reader = {.bytes = piece * side->lds_type->bits / 8};
    if (side->lds_across) {
        add_transposing(&reader, rows, side->lds_type->bits);
    } else {
        add(&reader.lane, rows, 1, 0);
    }
    add(&reader.lane, groups, 0, in_order ? piece : run);
    add(&reader.reads, run / piece, 0, in_order ? groups * piece : piece);
    return reader;
}

/* A fragment's words lie as the instruction takes them: the upper and lower eight rows in turn. */
static Reader matrix_reader(const Side *side, int columns) {
    const int chunk = chunk_elements(side->lds_type);
    Reader reader = {.kind = READ_MATRICES, .bytes = CHUNK_BYTES};
    if (side->route == ROUTE_PACKED) {
        reader = (Reader){.bytes = WORD_BYTES};
        add(&reader.lane, QUAD, 0, chunk / QUAD);
        add(&reader.lane, MATRIX_ROWS, 1, 0);
        add(&reader.reads, 2, MATRIX_ROWS, 0);
        add(&reader.reads, columns / chunk, 0, chunk);
        return reader;
    }
    add(&reader.lane, MATRIX_ROWS, !side->lds_across, side->lds_across);
    add(&reader.lane, 2, MATRIX_ROWS, 0);
    add(&reader.lane, 2, 0, chunk);
    add(&reader.reads, columns / (2 * chunk), 0, 2 * chunk);
    return reader;
}

/* Four lanes share a row. A fragment has a run of the upper row, and then one of the lower. */
static Reader quad_reader(const Plan *plan, const Side *side, int columns) {
    Reader reader = {.bytes = columns / QUAD * side->lds_type->bits / 8};
    add(&reader.lane, QUAD, 0, columns / QUAD);
    add(&reader.lane, MATRIX_ROWS, 1, 0);
    add(&reader.reads, plan->choices.mma.m / MATRIX_ROWS, MATRIX_ROWS, 0);
    return reader;
}

static void to_lines_and_bytes(Digits *digits, const Side *side) {
    for (Digit *digit = digits->digits; digit < digits->digits + digits->count; ++digit) {
        const int lines = side->lds_across ? digit->column_step : digit->row_step;
        const int elements = side->lds_across ? digit->row_step : digit->column_step;
        *digit = (Digit){digit->size, lines, elements * side->lds_type->bits / 8};
    }
}

void plan_readers(Plan *plan) {
    if (plan->loop == LOOP_SPECIALISED) {
        return;
    }
    for (Side *side = plan->memory.sides; side < plan->memory.sides + 2; ++side) {
        const int columns = plan->tiling.k_block_size * side->k_bits / side->lds_type->bits;
        if (plan->choices.mma.family == FAMILY_MFMA) {
            side->reader = mfma_reader(plan, side, columns);
        } else {
            side->reader = plan->tiling.parts == 1 ? matrix_reader(side, columns)
                                                   : quad_reader(plan, side, columns);
        }
        to_lines_and_bytes(&side->reader.lane, side);
        to_lines_and_bytes(&side->reader.reads, side);
    }
}
