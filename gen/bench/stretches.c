#include "bench/stretches.h"

#include "base/whole.h"
#include "device/tensor.h"

#include <math.h>

enum { LEAST_TILE_M = 16, LEAST_SHARE_APART = 32 };

/* The modelled time of the search's best kernel over that of the planner's choice, or infinity. */
static double modelled_ratio(const TargetPlan *target, uint32_t operation, uint32_t cus,
                             const ShapeSearch *search, int64_t m) {
    const OperationPlan *plan = &target->operations[operation];
    const ckrt_kernel *best = &search->best.plan->entry;
    Case test = search->test;
    test.shape.extent[CKRT_M] = m;
    test.counts = NULL;
    ckrt_problem problem;
    uint32_t untuned = 0;
    if (case_resolve(&test, plan, &problem) != CKRT_OK ||
        !ckrt_accepts(plan->table, best, &problem, NULL, 0) ||
        ckrt_select(target->table, plan->table, &problem, cus, &untuned) != CKRT_OK) {
        return INFINITY;
    }
    ckrt_size size = ckrt_size_of(plan->table, &problem);
    const double own = ckrt_cycles(&target->kernels[untuned]->entry, &size, cus);
    size.splits = best->grid == CKRT_GRID_SPLITK ? search->best.splits : 0;
    return ckrt_cycles(best, &size, cus) / own;
}

int64_t stretch_first_m(const TargetPlan *target, uint32_t operation, uint32_t cus,
                        const ShapeSearch *search) {
    static const double NOISE = 1.005;
    const int64_t last = search->test.shape.extent[CKRT_M];
    const double most = modelled_ratio(target, operation, cus, search, last) * NOISE *
                        fmax(search->untuned.us / search->best.us, 1);
    /* No count of tiles changes within the least tile, so its two ends stand for it. */
    const int64_t step = LEAST_TILE_M * (1 + last / 65536);
    int64_t first = last;
    while (first - 1 > last / 2) {
        const int64_t start = greatest((first - 2) / step * step, last / 2) + 1;
        if (!(modelled_ratio(target, operation, cus, search, first - 1) <= most &&
              modelled_ratio(target, operation, cus, search, start) <= most)) {
            break;
        }
        first = start;
    }
    return first;
}

static bool is_of(const Stretch *stretch, const Series *series) {
    const Shape *shape = &stretch->shape;
    return shape->extent[CKRT_N] == series->shape.extent[CKRT_N] &&
           shape->extent[CKRT_K] == series->shape.extent[CKRT_K] &&
           shape->batch == series->shape.batch;
}

/* Returns the last M that is worth timing below a stretch, or 0. */
static int64_t gap_below(const Stretches *stretches, const Series *series, const Stretch *above) {
    const Range *range = &series->m;
    const int64_t last = above->shape.extent[CKRT_M];
    const int64_t wanted = least(above->first_m - 1, last - last / LEAST_SHARE_APART);
    if (wanted < range->first || wanted > range->last) {
        return 0;
    }
    const int64_t m = range_floor(*range, wanted);
    for (size_t i = 0; i < stretches->count; ++i) {
        const int64_t other = stretches->items[i].shape.extent[CKRT_M];
        if (is_of(&stretches->items[i], series) && other >= m && other < last) {
            return 0;
        }
    }
    return m;
}

Shape *stretches_gaps(Arena *arena, const Stretches *stretches, const Series *series,
                      size_t series_count, size_t *count) {
    Shape *shapes = NULL;
    *count = 0;
    for (size_t i = 0; i < stretches->count; ++i) {
        const Stretch *above = &stretches->items[i];
        int64_t m = 0;
        for (size_t s = 0; m == 0 && s < series_count; ++s) {
            if (is_of(above, &series[s]) && (m = gap_below(stretches, &series[s], above)) > 0) {
                ARENA_PUSH(arena, shapes, *count, series_shape(&series[s], m));
            }
        }
    }
    return shapes;
}
