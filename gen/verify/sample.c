/* Regions, and lattices over a whole launch. */
#include "verify/sample.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

/* Comparing an element takes the host as long as so many multiplications, for each of its steps. */
enum { STEP_COST = 200 };

/* A seeded run of `width` in each stretch of `stride`; the two ends in the outer ones. */
static Indices spread(Arena *arena, int64_t first, int64_t count, int64_t width, int64_t stride,
                      uint64_t seed) {
    const int64_t runs = divide_up(count, stride);
    Indices indices = {ARENA_NEW(arena, int64_t, (size_t)(runs * width)), 0};
    for (int64_t i = 0; i < runs; ++i) {
        const int64_t start =
            i == 0          ? 0
            : i + 1 == runs ? (count - 1) / width * width
                            : i * stride + random_below(seed, i, divide_up(stride, width)) * width;
        for (int64_t at = start; at < least(start + width, count); ++at) {
            indices.items[indices.count++] = first + at;
        }
    }
    return indices;
}

/* The longest stride, up to `wanted`, whose stretches never straddle two tiles. */
static int64_t fit_stride(int64_t tile, double wanted) {
    int64_t stride = (int64_t)fmax(1, fmin(ceil(wanted), (double)tile));
    while (tile % stride != 0) {
        --stride;
    }
    return stride;
}

/* A square lattice has the most elements for the inputs that it needs. */
static void choose_strides(const Plan *plan, const Data *data, double budget, int64_t strides[2]) {
    const Problem *problem = data->problem;
    const double planes = (double)case_planes(data->test);
    const double extent[2] = {(double)data->test->shape.extent[CKRT_M] /
                                  (problem->grouped ? planes : 1),
                              (double)data->tensors[CKRT_C].columns};
    const double cost = (double)data->term_count + STEP_COST * (double)problem->epilogue.count;
    const double affordable = budget / planes / fmax(1, cost);
    for (int dim = CKRT_M; dim <= CKRT_N; ++dim) {
        const double count = fmax(sqrt(affordable), affordable / fmax(1, extent[1 - dim]));
        const int64_t tile = plan->entry.tile[dim] / (dim == CKRT_N && problem->gated ? 2 : 1);
        strides[dim] =
            extent[0] * extent[1] <= affordable ? 1 : fit_stride(tile, extent[dim] / count);
    }
}

Sample sample_lattice(Arena *arena, const Plan *plan, const Data *data, double budget) {
    const Problem *problem = data->problem;
    const int64_t columns = data->tensors[CKRT_C].columns;
    /* A block's scale depends on all of it. */
    const int64_t width = greatest(problem->c_block, 1);
    int64_t strides[2];
    choose_strides(plan, data, budget, strides);
    Sample sample = {0};
    Lattice lattice = {.along[CKRT_N] = spread(arena, 0, columns, width,
                                               round_up(strides[CKRT_N], width), ~data->seed)};
    double all = 0;
    for (int64_t first = 0; lattice.plane < case_planes(data->test); ++lattice.plane) {
        const int64_t rows = case_rows(data->test, problem, lattice.plane);
        if (problem->grouped || lattice.plane == 0) {
            lattice.along[CKRT_M] = spread(arena, first, rows, 1, strides[CKRT_M], data->seed);
        }
        ARENA_PUSH(arena, sample.written, sample.written_count,
                   (Region){lattice.plane, {first, 0}, {rows, columns}});
        ARENA_PUSH(arena, sample.lattices, sample.lattice_count, lattice);
        first += problem->grouped ? rows : 0;
        all += (double)rows * (double)columns;
        sample.share += (double)lattice.along[CKRT_M].count * (double)lattice.along[CKRT_N].count;
    }
    sample.share = all > 0 ? sample.share / all : 1;
    return sample;
}

static int64_t region_row(const Data *data, uint32_t operand, int64_t row) {
    const Purpose purpose = data->tensors[operand].purpose;
    return purpose == FOR_MATRIX || purpose == FOR_C_SCALE ? data_c_row(data, row)
                                                           : data_a_row(data, row);
}

int region_columns(const Data *data, uint32_t operand, const Region *region, int64_t first[2],
                   int64_t *count) {
    const Tensor *tensor = &data->tensors[operand];
    const int64_t c_columns = data->tensors[CKRT_C].columns;
    const int64_t span = tensor->purpose == FOR_C_SCALE ? data->problem->c_block : 1;
    const bool before_gate = tensor->side == CKRT_B || tensor->columns > c_columns;
    const int64_t fold = before_gate ? problem_fold(data->problem) : 1;
    first[0] = region->first[CKRT_N] * fold / span;
    first[1] = first[0] + c_columns;
    *count = divide_up(region->count[CKRT_N] * fold, span);
    return before_gate ? problem_halves(data->problem) : 1;
}

static int compare_indices(const void *left, const void *right) {
    const int64_t a = *(const int64_t *)left;
    const int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Indices in the making. */
typedef struct Pile {
    Arena *arena;
    int64_t *items;
    size_t count;
} Pile;

static void pile_run(Pile *pile, int64_t first, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
        ARENA_PUSH(pile->arena, pile->items, pile->count, first + i);
    }
}

static const Indices *sort_pile(Pile *pile) {
    Indices *indices = ARENA_NEW(pile->arena, Indices, 1);
    if (pile->count > 0) {
        qsort(pile->items, pile->count, sizeof *pile->items, compare_indices);
    }
    indices->items = pile->items;
    for (size_t i = 0; i < pile->count; ++i) {
        if (i == 0 || indices->items[indices->count - 1] != pile->items[i]) {
            indices->items[indices->count++] = pile->items[i];
        }
    }
    return indices;
}

/* Adds the places that a region has along M or N, `span` to one, each plus `base`. In place of a
 * skipped row, a kernel may read row 0, and pass the product through the workspace. */
static void pile_region(Pile *pile, const Data *data, uint32_t operand, const Region *region,
                        int dim, int64_t span, int64_t base) {
    for (int64_t i = 0; dim == CKRT_M && i < region->count[CKRT_M]; ++i) {
        const int64_t row = region->first[CKRT_M] + i;
        pile_run(pile, base + region_row(data, operand, row) / span, 1);
        pile_run(pile, base, data_skips(data, row));
    }
    int64_t first[2];
    int64_t count = 0;
    const int halves = dim == CKRT_N ? region_columns(data, operand, region, first, &count) : 0;
    for (int half = 0; half < halves; ++half) {
        const int64_t start = first[half] / span;
        pile_run(pile, base + start, (first[half] + count - 1) / span - start + 1);
    }
}

Live sample_live(Arena *arena, const Sample *sample, const Data *data, uint32_t operand) {
    const Tensor *tensor = &data->tensors[operand];
    const bool factor = tensor->purpose == FOR_FACTOR;
    const bool blocks =
        (tensor->purpose == FOR_SCALE || tensor->purpose == FOR_ZERO) && tensor->row_span == 1;
    const bool copied_whole = operand == CKRT_A && data->problem->extras.k_index;
    if (!sample->partial || copied_whole || !(factor || blocks || tensor->purpose == FOR_MATRIX)) {
        return (Live){0};
    }
    /* The dimensions of a tensor's rows and columns. */
    const int dims[2] = {(int)tensor->side, tensor->purpose == FOR_MATRIX ? CKRT_N : CKRT_K};
    const int outer = dims[tensor->column_major];
    const int inner = dims[!tensor->column_major];
    const int64_t span = tensor->storage == STORED_PACKED      ? PACKED_ROWS
                         : tensor->storage == STORED_POSITIONS ? POSITION_ROWS
                                                               : 1;
    Pile lines = {.arena = arena};
    Pile elements = {.arena = arena};
    for (const Region *region = sample->touched; region < sample->touched + sample->touched_count;
         ++region) {
        const int64_t base = tensor_plane(tensor, region->plane) * tensor->lines;
        pile_run(&lines, base, outer == CKRT_K ? tensor->lines : 0);
        pile_region(&lines, data, operand, region, outer, span, base);
        pile_region(&elements, data, operand, region, inner, 1, 0);
    }
    return (Live){sort_pile(&lines), inner == CKRT_K ? NULL : sort_pile(&elements)};
}
