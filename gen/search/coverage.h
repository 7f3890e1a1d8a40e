/* How well an operation's kernels cover a range of M, by the cost model. */
#ifndef SEARCH_COVERAGE_H
#define SEARCH_COVERAGE_H

#include "search/samples.h"

typedef struct CoverPoint {
    int64_t m;
    uint32_t kernel; /* that dispatch picks */
    double cycles;
    /* Of the best kernel that the planner has for this M alone. Where a tuning file picks the
     * kernel, its timings outrank the model, and this equals `cycles`. */
    double least_cycles;
} CoverPoint;

typedef struct Coverage {
    CoverPoint *points; /* in rising order; an M that no kernel takes has none */
    size_t count;
    const CoverPoint *worst; /* NULL without points */
    double mean_gap;         /* the geometric mean of the gaps, with M even in its logarithm */
} Coverage;

static inline double coverage_gap(const CoverPoint *point) {
    return point->cycles / point->least_cycles;
}

/* Takes every M up to 64, and then the first and the last of every 16, between which no count of
 * tiles changes. From 4,096 on, the steps grow with M. */
Coverage coverage_of(Arena *arena, const TargetPlan *target, const OperationPlan *operation,
                     const Series *series);

#endif
