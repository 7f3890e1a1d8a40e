/* Where dispatch sends the sampled shapes. */
#include "plan/passes.h"
#include "search/samples.h"

#include <stdlib.h>
#include <string.h>

typedef struct Shapes {
    Arena *arena;
    Shape *items;
    size_t count;
} Shapes;

typedef struct Dispatch {
    const ckrt_target *target;
    const ckrt_operation *operation;
    uint32_t cus;
} Dispatch;

ckrt_status plan_dense_problem(const ckrt_operation *operation, const Shape *shape,
                               ckrt_problem *problem) {
    static _Alignas(CHUNK_BYTES) const char aligned[CHUNK_BYTES];
    *problem = (ckrt_problem){
        .batch = 1, .fp8_form = operation->fp8_form, .pointer_alignment = CHUNK_BYTES};
    memcpy(problem->extent, shape->extent, sizeof problem->extent);
    for (uint32_t i = 0; i < operation->operand_count; ++i) {
        problem->tensors[i].data = operation->operands[i].optional ? NULL : aligned;
    }
    const ckrt_status status = ckrt_resolve(operation, problem);
    problem->batch = shape->batch ? shape->batch : 1; /* as if with strides of 0 */
    return status;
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
    if (a->batch != b->batch) {
        return a->batch < b->batch ? -1 : 1;
    }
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
    size_t series_count = 0;
    const Series *all = samples_to_call(arena, operation, &series_count);
    for (const Series *series = all; series < all + series_count; ++series) {
        for (size_t i = 0; i < series->point_count; ++i) {
            const Shape shape = series_shape(series, series->points[i]);
            ARENA_PUSH(arena, shapes.items, shapes.count, shape);
            if (i > 0) {
                add_boundary(&shapes, &dispatch, series_shape(series, series->points[i - 1]), shape,
                             series->m.step);
            }
        }
    }
    sort_and_merge(&shapes);
    *count = shapes.count;
    return shapes.items;
}
