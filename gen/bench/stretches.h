/* The stretches of M for which tuned rows hold, and the gaps between them. */
#ifndef BENCH_STRETCHES_H
#define BENCH_STRETCHES_H

#include "bench/rounds.h"
#include "search/samples.h"

/* The least M, over half of the search's, down to which its best kernel should still beat the
 * planner's choice: by the model, it loses no more on the way than it was timed to gain. */
int64_t stretch_first_m(const TargetPlan *target, uint32_t operation, uint32_t cus,
                        const ShapeSearch *search);

typedef struct Stretch {
    Shape shape; /* with its last M, as the config lists it */
    int64_t first_m;
} Stretch;

typedef struct Stretches {
    Stretch *items;
    size_t count;
} Stretches;

/* The shapes to time next: in each of the series, the last M of each gap that lies below a stretch.
 * Shapes are at least 3% of M apart, so a shorter gap stays. */
Shape *stretches_gaps(Arena *arena, const Stretches *stretches, const Series *series,
                      size_t series_count, size_t *count);

#endif
