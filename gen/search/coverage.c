#include "search/coverage.h"

#include "search/search.h"

#include <math.h>

enum { EVERY_M_UP_TO = 64, LEAST_STEP = 16, STEPS_IN_AN_OCTAVE = 128, MOST_COMBINATIONS = 64 };

static int64_t next_m(const Range *range, int64_t m) {
    int64_t step = m < EVERY_M_UP_TO ? 1 : LEAST_STEP;
    while (m >= 2 * step * STEPS_IN_AN_OCTAVE) {
        step *= 2;
    }
    const int64_t wanted = m % step ? (m / step + 1) * step : m + 1;
    return wanted >= range->last ? range->last : range_ceiling(*range, wanted);
}

/* Returns whether some kernel takes the shape. */
static bool dispatch(const TargetPlan *target, const ckrt_operation *operation, const Shape *shape,
                     CoverPoint *point, bool *tuned) {
    const uint32_t cus = (uint32_t)target->target->cus;
    ckrt_problem problem;
    if (plan_dense_problem(operation, shape, &problem) != CKRT_OK ||
        ckrt_select(target->table, operation, &problem, cus, &point->kernel) != CKRT_OK) {
        return false;
    }
    ckrt_size size = ckrt_size_of(operation, &problem);
    const ckrt_pick *pick = ckrt_find_pick(operation, &size, cus);
    *tuned = pick && pick->kernel == point->kernel;
    size = *tuned ? ckrt_picked_size(pick, size) : size;
    point->cycles = ckrt_cycles(&target->table->kernels[point->kernel], &size, cus);
    return true;
}

static void find_least(const TargetPlan *target, const OperationPlan *plan, const Shape *shapes,
                       size_t count, double *least) {
    const Operation *operation = plan->operation;
    const size_t step = (operation->candidate_count + MOST_COMBINATIONS - 1) / MOST_COMBINATIONS;
    for (size_t i = 0; i < operation->candidate_count; i += step) {
        const Spec spec = config_candidate(operation, i);
        Request request = search_request(target->target, plan->problem, &spec);
        request.order = plan->order;
        request.findings = plan->findings;
        Pools pools = {0};
        portfolio_least_cycles(&pools, &request, shapes, count, least);
        arena_free(&pools.arena);
    }
}

static void sum_up(Coverage *coverage) {
    double logs = 0;
    double octaves = 0;
    for (size_t i = 0; i < coverage->count; ++i) {
        const CoverPoint *point = &coverage->points[i];
        const int64_t end = i + 1 < coverage->count ? point[1].m : point->m + 1;
        const double span = log2((double)end / (double)point->m);
        logs += span * log(coverage_gap(point));
        octaves += span;
        if (!coverage->worst || coverage_gap(point) > coverage_gap(coverage->worst)) {
            coverage->worst = point;
        }
    }
    coverage->mean_gap = octaves > 0 ? exp(logs / octaves) : 1;
}

Coverage coverage_of(Arena *arena, const TargetPlan *target, const OperationPlan *operation,
                     const Series *series) {
    Arena scratch = {0};
    Coverage coverage = {0};
    Shape *untuned = NULL;
    double *least = NULL;
    size_t count = 0;
    size_t least_count = 0;
    for (int64_t m = series->m.first, last = 0; last < series->m.last;
         last = m, m = next_m(&series->m, m)) {
        const Shape shape = series_shape(series, m);
        CoverPoint point = {.m = m};
        bool tuned = false;
        if (dispatch(target, operation->table, &shape, &point, &tuned)) {
            point.least_cycles = tuned ? point.cycles : 0;
            ARENA_PUSH(arena, coverage.points, coverage.count, point);
            if (!tuned) {
                ARENA_PUSH(&scratch, untuned, count, shape);
                ARENA_PUSH(&scratch, least, least_count, point.cycles);
            }
        }
    }
    find_least(target, operation, untuned, count, least);
    for (size_t i = 0, next = 0; i < coverage.count && next < count; ++i) {
        if (coverage.points[i].m == untuned[next].extent[CKRT_M]) {
            coverage.points[i].least_cycles = least[next++];
        }
    }
    sum_up(&coverage);
    arena_free(&scratch);
    return coverage;
}
