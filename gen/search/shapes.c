/* Samples of the ranges in `shapes`. */
#include "plan/passes.h"
#include "search/search.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_POINTS = 130,  /* A range has its ends, and two for each power of two. */
    MOST_SAMPLES = 512, /* An MxNxK with more samples is thinned evenly. */
};

typedef struct Points {
    int64_t at[MOST_POINTS];
    size_t count;
} Points;

typedef struct Shapes {
    Arena *arena;
    Shape *items;
    size_t count;
} Shapes;

/* Takes the range's first value from `wanted` on. Calls come in rising order. */
static void add_point(Points *points, const Range *range, int64_t wanted) {
    if (wanted < range->first || wanted > range->last) {
        return;
    }
    const int64_t point = range->last - (range->last - wanted) / range->step * range->step;
    if (points->count == 0 || points->at[points->count - 1] < point) {
        points->at[points->count++] = point;
    }
}

static Points points_of(const Range *range, bool halves) {
    Points points = {0};
    add_point(&points, range, range->first);
    for (int bit = 0; bit < 62; ++bit) {
        add_point(&points, range, INT64_C(1) << bit);
        if (halves && bit >= 5) {
            add_point(&points, range, INT64_C(3) << (bit - 1));
        }
    }
    add_point(&points, range, range->last);
    return points;
}

/* Keeps the ends and every other point. */
static void thin(Points *points) {
    const int64_t last = points->at[points->count - 1];
    points->count = points->count / 2 + 1;
    for (size_t i = 1; i + 1 < points->count; ++i) {
        points->at[i] = points->at[2 * i];
    }
    points->at[points->count - 1] = last;
}

static void points_of_shape(const ShapeRange *range, bool halves, Points points[CKRT_DIMS]) {
    points[CKRT_M] = points_of(&range->m, halves);
    points[CKRT_N] = points_of(&range->n, halves);
    points[CKRT_K] = points_of(&range->k, halves);
    while (points[CKRT_M].count * points[CKRT_N].count * points[CKRT_K].count > MOST_SAMPLES) {
        Points *longest = &points[CKRT_K];
        for (int d = CKRT_M; d < CKRT_K; ++d) {
            longest = points[d].count > longest->count ? &points[d] : longest;
        }
        thin(longest);
    }
}

static void add_product(Shapes *shapes, const Points points[CKRT_DIMS]) {
    for (size_t k = 0; k < points[CKRT_K].count; ++k) {
        for (size_t n = 0; n < points[CKRT_N].count; ++n) {
            for (size_t m = 0; m < points[CKRT_M].count; ++m) {
                const Shape shape = {
                    .extent = {points[CKRT_M].at[m], points[CKRT_N].at[n], points[CKRT_K].at[k]}};
                ARENA_PUSH(shapes->arena, shapes->items, shapes->count, shape);
            }
        }
    }
}

static bool allows(const Range *range, const Setting *fixed) {
    return !fixed->given || (fixed->number >= range->first && fixed->number <= range->last &&
                             (fixed->number - range->first) % range->step == 0);
}

static Range narrowed(Range range, const Setting *fixed) {
    return fixed->given ? (Range){fixed->number, fixed->number, 1} : range;
}

/* The ranges that agree with the operation's `n` and `k`, with just those. Several operations may
 * share one list; if none of it agrees, all of it still says which M matter. */
static const ShapeRange *own_ranges(Arena *arena, const Operation *operation,
                                    const ShapeRange *ranges, size_t *count) {
    const Setting *n = &operation->problem.keys[KEY_N];
    const Setting *k = &operation->problem.keys[KEY_K];
    ShapeRange *own = NULL;
    size_t own_count = 0;
    for (int pass = 0; pass < 2 && own_count == 0; ++pass) {
        for (size_t i = 0; i < *count; ++i) {
            const ShapeRange *range = &ranges[i];
            if (pass == 1 || (allows(&range->n, n) && allows(&range->k, k))) {
                const ShapeRange fixed = {range->m, narrowed(range->n, n), narrowed(range->k, k),
                                          range->at};
                ARENA_PUSH(arena, own, own_count, fixed);
            }
        }
    }
    *count = own_count;
    return own;
}

Shape *shapes_to_steer(Arena *arena, const Operation *operation, size_t *count) {
    /* A wide and a narrow layer, at every batch size, and a small C with a deep K. */
    static const ShapeRange usual[] = {
        {.m = {1, 8192, 1}, .n = {8192, 8192, 1}, .k = {4096, 4096, 1}},
        {.m = {1, 8192, 1}, .n = {2048, 2048, 1}, .k = {2048, 2048, 1}},
        {.m = {128, 1024, 1}, .n = {512, 512, 1}, .k = {16384, 16384, 1}},
    };
    const bool listed = operation->shape_count > 0;
    size_t range_count = listed ? operation->shape_count : COUNT_OF(usual);
    const ShapeRange *ranges =
        own_ranges(arena, operation, listed ? operation->shapes : usual, &range_count);
    Shapes shapes = {.arena = arena};
    for (size_t i = 0; i < range_count; ++i) {
        Points points[CKRT_DIMS];
        points_of_shape(&ranges[i], true, points);
        add_product(&shapes, points);
    }
    *count = shapes.count;
    return shapes.items;
}

typedef struct Dispatch {
    const ckrt_target *target;
    const ckrt_operation *operation;
    uint32_t cus;
} Dispatch;

ckrt_status plan_dense_problem(const ckrt_operation *operation, const Shape *shape,
                               ckrt_problem *problem) {
    static _Alignas(CHUNK_BYTES) const char aligned[CHUNK_BYTES];
    *problem = (ckrt_problem){.batch = 1, .fp8_form = operation->fp8_form};
    memcpy(problem->extent, shape->extent, sizeof problem->extent);
    for (uint32_t i = 0; i < operation->operand_count; ++i) {
        problem->tensors[i].data = operation->operands[i].optional ? NULL : aligned;
    }
    return ckrt_resolve(operation, problem);
}

ckrt_status plan_dispatch(const ckrt_target *target, const ckrt_operation *operation,
                          const Shape *shape, uint32_t cus, uint32_t *kernel) {
    ckrt_problem problem;
    const ckrt_status status = plan_dense_problem(operation, shape, &problem);
    return status != CKRT_OK ? status : ckrt_select(target, operation, &problem, cus, kernel);
}

static uint32_t kernel_at(const Dispatch *dispatch, Shape shape, int64_t m) {
    uint32_t kernel = UINT32_MAX;
    shape.extent[CKRT_M] = m;
    plan_dispatch(dispatch->target, dispatch->operation, &shape, dispatch->cus, &kernel);
    return kernel;
}

/* Bisects for one change of kernel between two samples along M, and adds both sides of it. */
static void add_boundary(Shapes *shapes, const Dispatch *dispatch, Shape low, Shape high,
                         int64_t step) {
    const uint32_t below = kernel_at(dispatch, low, low.extent[CKRT_M]);
    if (below == kernel_at(dispatch, low, high.extent[CKRT_M])) {
        return;
    }
    while (high.extent[CKRT_M] - low.extent[CKRT_M] > step) {
        const int64_t middle =
            low.extent[CKRT_M] + (high.extent[CKRT_M] - low.extent[CKRT_M]) / step / 2 * step;
        (kernel_at(dispatch, low, middle) == below ? &low : &high)->extent[CKRT_M] = middle;
    }
    ARENA_PUSH(shapes->arena, shapes->items, shapes->count, low);
    ARENA_PUSH(shapes->arena, shapes->items, shapes->count, high);
}

static int compare_shapes(const void *left, const void *right) {
    const Shape *a = left;
    const Shape *b = right;
    for (int d = CKRT_K; d >= CKRT_M; --d) {
        if (a->extent[d] != b->extent[d]) {
            return a->extent[d] < b->extent[d] ? -1 : 1;
        }
    }
    return 0;
}

static void sort_and_merge(Shapes *shapes) {
    if (shapes->count == 0) {
        return;
    }
    qsort(shapes->items, shapes->count, sizeof(Shape), compare_shapes);
    size_t kept = 1;
    for (size_t i = 1; i < shapes->count; ++i) {
        if (compare_shapes(&shapes->items[kept - 1], &shapes->items[i]) != 0) {
            shapes->items[kept++] = shapes->items[i];
        }
    }
    shapes->count = kept;
}

Shape *plan_sample_shapes(Arena *arena, const TargetPlan *target, const OperationPlan *operation,
                          uint32_t cus, size_t *count) {
    const Dispatch dispatch = {target->table, operation->table, cus};
    Shapes shapes = {.arena = arena};
    size_t range_count = operation->operation->shape_count;
    const ShapeRange *ranges =
        own_ranges(arena, operation->operation, operation->operation->shapes, &range_count);
    for (size_t i = 0; i < range_count; ++i) {
        const ShapeRange *range = &ranges[i];
        Points points[CKRT_DIMS];
        points_of_shape(range, false, points);
        for (size_t n = 0; operation->table->gated && n < points[CKRT_N].count; ++n) {
            points[CKRT_N].at[n] += points[CKRT_N].at[n] % 2; /* a gate takes no odd N */
        }
        const size_t first = shapes.count;
        add_product(&shapes, points);
        for (size_t s = first + 1, end = shapes.count; s < end; ++s) {
            if ((s - first) % points[CKRT_M].count != 0) {
                add_boundary(&shapes, &dispatch, shapes.items[s - 1], shapes.items[s],
                             range->m.step);
            }
        }
    }
    sort_and_merge(&shapes);
    *count = shapes.count;
    return shapes.items;
}
