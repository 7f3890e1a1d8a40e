#include "verify/compare.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "device/format.h"
#include "verify/reference.h"
#include "verify/totals.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* quantize_block gives a block of zeros the scale of one with this magnitude. */
static const double least_block_peak = 1e-10;

enum { AT_OPERAND, AT_PLANE, AT_ROW, AT_COLUMN, AT_COUNT };

/* The first of some wrong elements. */
typedef struct Mistakes {
    int64_t count, compared;
    int64_t at[AT_COUNT];
    Estimate expected;
    double got;
    bool unwritten;
} Mistakes;

typedef struct Task {
    const Lattice *lattice;
    int64_t first[2];
} Task;

typedef struct Comparison {
    const Data *data;
    const Buffer *buffers;
    unsigned char *const *images;
    double error_rate;
    Task *tasks;
    Tally *tallies[CKRT_MAX_OPERANDS]; /* NULL but for totals that can be judged */
    pthread_mutex_t lock;
    Mistakes mistakes;
} Comparison;

/* A block of a lattice, and one row of it on its way through the epilogue. Until a gate has joined
 * them, it has two halves. */
typedef struct Block {
    Comparison *comparison;
    int64_t plane, row;
    int count, halves;
    int64_t a_rows[REFERENCE_SIDE];
    int64_t sources[2][REFERENCE_SIDE], c_columns[REFERENCE_SIDE];
    const int64_t *columns[2]; /* These are the sources until the gate, and then C's. */
    Estimate values[2][REFERENCE_SIDE];
    Mistakes mistakes;
    Reference references[];
} Block;

static void merge(Mistakes *into, const Mistakes *more) {
    const int64_t count = into->count + more->count;
    const int64_t compared = into->compared + more->compared;
    int axis = 0;
    while (axis + 1 < AT_COUNT && into->at[axis] == more->at[axis]) {
        ++axis;
    }
    if (more->count && (!into->count || more->at[axis] < into->at[axis])) {
        *into = *more;
    }
    into->count = count;
    into->compared = compared;
}

static void load_row(const Block *block, uint32_t operand, const int64_t *columns, int count,
                     double *values) {
    const Buffer *buffer = &block->comparison->buffers[operand];
    const Tensor *tensor = buffer->layout.tensor;
    const unsigned char *image = block->comparison->images[operand];
    const int64_t plane = tensor_plane(tensor, block->plane);
    const int64_t row = data_c_row(block->comparison->data, block->row);
    if (!tensor->column_major && columns[count - 1] - columns[0] == count - 1) {
        format_load(tensor->type, image + buffer_line(buffer, plane, row), columns[0], count,
                    values);
        return;
    }
    for (int i = 0; i < count; ++i) {
        format_load(tensor->type,
                    image + buffer_line(buffer, plane, tensor->column_major ? columns[i] : row),
                    tensor->column_major ? row : columns[i], 1, &values[i]);
    }
}

static void add_mistake(Mistakes *mistakes, const Buffer *buffer, const int64_t at[AT_COUNT],
                        Estimate expected, double got) {
    const ElementType *type = buffer->layout.tensor->type;
    const double filler = format_decode(type, format_get(type, buffer->filler, 0));
    merge(mistakes, &(Mistakes){.count = 1,
                                .at = {at[AT_OPERAND], at[AT_PLANE], at[AT_ROW], at[AT_COLUMN]},
                                .expected = expected,
                                .got = got,
                                .unwritten = got == filler || (isnan(got) && isnan(filler))});
}

static void check_row(Block *block, uint32_t operand, const int64_t *columns, int count,
                      const Estimate *expected) {
    const Buffer *buffer = &block->comparison->buffers[operand];
    const Tensor *tensor = buffer->layout.tensor;
    double got[REFERENCE_SIDE];
    load_row(block, operand, columns, count, got);
    block->mistakes.compared += count;
    for (int i = 0; i < count; ++i) {
        if (got[i] != expected[i].value && !reference_allows(tensor->type, expected[i], got[i])) {
            const int64_t at[] = {operand, tensor_plane(tensor, block->plane),
                                  data_c_row(block->comparison->data, block->row), columns[i]};
            add_mistake(&block->mistakes, buffer, at, expected[i], got[i]);
        }
    }
}

static void take_total(Block *block, int operand, int half) {
    Comparison *comparison = block->comparison;
    if (comparison->tallies[operand]) {
        pthread_mutex_lock(&comparison->lock);
        tallies_add(comparison->tallies[operand], &comparison->data->tensors[operand], block->plane,
                    block->row, block->columns[half], block->values[half], block->count);
        pthread_mutex_unlock(&comparison->lock);
    }
}

static void check_total(Comparison *comparison, uint32_t operand) {
    const Buffer *buffer = &comparison->buffers[operand];
    const Tensor *total = buffer->layout.tensor;
    for (int64_t plane = 0; plane < total->planes; ++plane) {
        for (int64_t i = 0; i < tallies_length(comparison->data, total); ++i) {
            const Estimate expected = tally_estimate(comparison->tallies[operand], total, plane, i);
            double got = 0;
            format_load(total->type, comparison->images[operand] + buffer_line(buffer, plane, 0), i,
                        1, &got);
            ++comparison->mistakes.compared;
            if (!reference_allows(total->type, expected, got)) {
                const int64_t at[] = {operand, plane, total->column_major ? i : 0,
                                      total->column_major ? 0 : i};
                add_mistake(&comparison->mistakes, buffer, at, expected, got);
            }
        }
    }
}

static double input_value(const Block *block, InputKind kind, int of, int64_t column) {
    const Data *data = block->comparison->data;
    switch (kind) {
    case INPUT_SCALAR:
        return data->scalars[of];
    case INPUT_COLUMNS:
        return data_value(data, (uint32_t)of, block->plane, 0, column);
    case INPUT_ROWS:
        return data_value(data, (uint32_t)of, block->plane, block->row, 0);
    default:
        return kind == INPUT_OLD_C && data->test->zero_beta
                   ? 0
                   : data_value(data, (uint32_t)of, block->plane, data_c_row(data, block->row),
                                column);
    }
}

static void apply_map(Block *block, const Step *step, const StepInputs *sources, int half,
                      bool f64) {
    for (int i = 0; i < block->count; ++i) {
        Estimate inputs[1 + MAX_STEP_INPUTS] = {block->values[1][i]};
        for (size_t j = 0; j < step->input_count; ++j) {
            inputs[step_values(step) - 1 + j] = (Estimate){
                input_value(block, step->inputs[j].kind, sources->of[j], block->columns[half][i]),
                0};
        }
        block->values[half][i] = epilogue_evaluate(step, block->values[half][i], inputs, f64);
    }
}

/* A scale that is narrower than f32 is rounded up. Infinity stands for one that does not fit. */
static double stored_scale(const ElementType *type, double scale) {
    if (type->bits == 32 || !isfinite(scale)) {
        return scale;
    }
    const double step =
        ldexp(1, ilogb(fmax(scale, format_least_normal(type))) - type->mantissa_bits);
    return scale > format_largest(type) ? INFINITY : ceil(scale / step) * step;
}

/* The scale is judged first, and the elements then against the scale that the kernel wrote. Either
 * division may be a multiplication by a reciprocal. */
static void apply_block_scale(Block *block, int first, int count) {
    const Problem *problem = block->comparison->data->problem;
    const uint32_t operand = (uint32_t)problem->extras.c_scale;
    const double slack = 0x1p-21;
    const double largest = format_largest(problem->types[CKRT_C]);
    const int64_t column = block->columns[0][first] / problem->c_block;
    Estimate *values = block->values[0] + first;
    double low = least_block_peak;
    double high = least_block_peak;
    for (int i = 0; i < count; ++i) {
        low = fmax(low, fabs(values[i].value) - values[i].error);
        high =
            isnan(values[i].value) ? INFINITY : fmax(high, fabs(values[i].value) + values[i].error);
    }
    low = stored_scale(problem->types[operand], (low - high * slack) / largest);
    high = stored_scale(problem->types[operand], (high + high * slack) / largest);
    const Estimate expected = {isinf(high) ? low : (low + high) / 2,
                               isinf(high) ? INFINITY : (high - low) / 2};
    check_row(block, operand, &column, 1, &expected);
    double scale = 0;
    load_row(block, operand, &column, 1, &scale);
    for (int i = 0; i < count; ++i) {
        values[i].value /= scale;
        values[i].error =
            isinf(high) ? INFINITY : values[i].error / scale + fabs(values[i].value) * slack;
    }
}

static void apply_step(Block *block, const Step *step, const StepInputs *sources, bool f64) {
    switch (step->kind) {
    case STEP_GATE:
        block->halves = 1;
        block->columns[0] = block->c_columns;
        apply_map(block, step, sources, 0, f64);
        break;
    case STEP_QUANTIZE_BLOCK:
        for (int first = 0, size = block->comparison->data->problem->c_block; first < block->count;
             first += size) {
            apply_block_scale(block, first, (int)least(size, block->count - first));
        }
        break;
    default:
        for (int half = 0; half < block->halves; ++half) {
            if (step->kind == STEP_MAP) {
                apply_map(block, step, sources, half, f64);
            } else if (step->kind == STEP_TOTAL) {
                take_total(block, sources->of[0], half);
            } else {
                check_row(block, (uint32_t)sources->of[0], block->columns[half], block->count,
                          block->values[half]);
            }
        }
    }
}

static void load_sums(Block *block, int half, int row) {
    const Comparison *comparison = block->comparison;
    const Problem *problem = comparison->data->problem;
    const Reference *reference = &block->references[half];
    /* Integer sums become f32 on their way through an epilogue, or to a narrower float. */
    const ElementType *c = problem->types[CKRT_C];
    const bool converted = reference_sums_integers(problem) && !reference_works_in_f64(problem) &&
                           (problem->epilogue.count > 0 || c->bits < 32);
    for (int i = 0; i < block->count; ++i) {
        const double sum = reference->sums[row][i];
        const double error = comparison->error_rate > 0
                                 ? comparison->error_rate * reference_peak(reference, row, i)
                                 : 0;
        block->values[half][i] = (Estimate){sum, error + (converted ? fabs(sum - (float)sum) : 0)};
    }
}

static void compare_row(Block *block, int row) {
    const Problem *problem = block->comparison->data->problem;
    block->halves = problem->gated ? 2 : 1;
    for (int half = 0; half < block->halves; ++half) {
        block->columns[half] = block->sources[half];
        load_sums(block, half, row);
    }
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        apply_step(block, &problem->epilogue.steps[s], &problem->step_inputs[s],
                   reference_works_in_f64(problem));
    }
    check_row(block, CKRT_C, block->columns[0], block->count, block->values[0]);
}

static void compare_block(void *context, int64_t index) {
    Comparison *comparison = context;
    const Data *data = comparison->data;
    const Task *task = &comparison->tasks[index];
    const Indices *along = task->lattice->along;
    const int64_t *rows = along[CKRT_M].items + task->first[CKRT_M];
    const int row_count = (int)least(along[CKRT_M].count - task->first[CKRT_M], REFERENCE_SIDE);
    const int halves = data->problem->gated ? 2 : 1;
    Block *block = memory_resize(NULL, sizeof *block + (size_t)halves * sizeof(Reference));
    *block =
        (Block){.comparison = comparison,
                .plane = task->lattice->plane,
                .count = (int)least(along[CKRT_N].count - task->first[CKRT_N], REFERENCE_SIDE)};
    for (int i = 0; i < row_count; ++i) {
        block->a_rows[i] = data_a_row(data, rows[i]);
    }
    for (int half = 0; half < halves; ++half) {
        ReferenceSide *sides = block->references[half].sides;
        for (int i = 0; i < block->count; ++i) {
            const int64_t column = block->c_columns[i] =
                along[CKRT_N].items[task->first[CKRT_N] + i];
            block->sources[half][i] = data->problem->interleaved
                                          ? 2 * column + half
                                          : column + half * data->tensors[CKRT_C].columns;
        }
        sides[CKRT_M].indices = block->a_rows;
        sides[CKRT_M].count = row_count;
        sides[CKRT_N].indices = block->sources[half];
        sides[CKRT_N].count = block->count;
        reference_compute(&block->references[half], data, block->plane);
    }
    for (int i = 0; i < row_count; ++i) {
        block->row = rows[i];
        if (!data_skips(data, block->row)) {
            compare_row(block, i);
        }
    }
    pthread_mutex_lock(&comparison->lock);
    merge(&comparison->mistakes, &block->mistakes);
    pthread_mutex_unlock(&comparison->lock);
    free(block);
}

static const char *describe(Arena *arena, const Data *data, const Mistakes *mistakes) {
    const int64_t *at = mistakes->at;
    const Estimate expected = mistakes->expected;
    const char *batch = data->tensors[at[AT_OPERAND]].planes > 1
                            ? arena_format(arena, "%" PRId64 ", ", at[AT_PLANE])
                            : "";
    const char *slack =
        expected.error > 0 ? arena_format(arena, " +- %.3g before rounding", expected.error) : "";
    return arena_format(arena,
                        "%s[%s%" PRId64 ", %" PRId64 "] is %.9g%s; expected %.9g%s (%" PRId64
                        " of %" PRId64 " elements are wrong)",
                        data->problem->operands[at[AT_OPERAND]].name, batch, at[AT_ROW],
                        at[AT_COLUMN], mistakes->got,
                        mistakes->unwritten ? ", as if never written" : "", expected.value, slack,
                        mistakes->count, mistakes->compared);
}

const char *compare_outputs(Arena *arena, const Data *data, const Sample *sample,
                            const Buffer *buffers, unsigned char *const *images,
                            double error_rate) {
    _Static_assert((int)REFERENCE_SIDE == (int)SCALE_BLOCK_SIDE,
                   "it holds whole blocks of C's scales");
    Comparison comparison = {.data = data,
                             .buffers = buffers,
                             .images = images,
                             .error_rate = error_rate,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    size_t count = 0;
    for (size_t i = 0; i < sample->lattice_count; ++i) {
        const Indices *along = sample->lattices[i].along;
        for (int64_t m = 0; m < along[CKRT_M].count; m += REFERENCE_SIDE) {
            for (int64_t n = 0; n < along[CKRT_N].count; n += REFERENCE_SIDE) {
                ARENA_PUSH(arena, comparison.tasks, count, (Task){&sample->lattices[i], {m, n}});
            }
        }
    }
    for (uint32_t i = 0; i < data->problem->operand_count; ++i) {
        if (data->tensors[i].purpose == FOR_TOTAL && !sample->partial && sample->share == 1) {
            comparison.tallies[i] = tallies_make(arena, &data->tensors[i]);
        }
    }
    parallel_for(buffers[CKRT_C].jobs, (int64_t)count, compare_block, &comparison);
    for (uint32_t i = 0; i < data->problem->operand_count; ++i) {
        if (comparison.tallies[i]) {
            check_total(&comparison, i);
        }
    }
    return comparison.mistakes.count ? describe(arena, data, &comparison.mistakes) : NULL;
}
