#include "bench/draws.h"

#include "base/random.h"
#include "base/whole.h"

#include <math.h>

size_t draws_ranges(const Operation *operation) {
    Arena scratch = {0};
    size_t count = 0;
    size_t ranges = 0;
    const Series *series = samples_series(&scratch, operation, SPACING_POWERS, &count);
    for (size_t i = 0; i < count; ++i) {
        ranges += series[i].point_count > 1;
    }
    arena_free(&scratch);
    return ranges;
}

static int64_t value_at(const Range *range, double share) {
    const double first = (double)range->first;
    const double end = (double)(range->last + range->step);
    const int64_t value = least((int64_t)(first * pow(end / first, share)), range->last);
    return value - (value - range->first) % range->step;
}

Shape *draws_shapes(Arena *arena, const OperationPlan *operation, uint64_t seed, size_t each,
                    size_t *count) {
    size_t series_count = 0;
    Series *all = samples_series(arena, operation->operation, SPACING_POWERS, &series_count);
    Shape *shapes = NULL;
    *count = 0;
    for (Series *series = all; series < all + series_count; ++series) {
        int64_t *extent = series->shape.extent;
        extent[CKRT_N] += operation->table->gated && extent[CKRT_N] % 2; /* a gate takes no odd N */
        const uint64_t own =
            random_at(random_at(seed, (uint64_t)extent[CKRT_N]), (uint64_t)extent[CKRT_K]);
        const size_t parts = series->point_count > 1 ? each : 1;
        for (size_t part = 0; part < parts; ++part) {
            const double within = (double)(random_at(own, part) >> 11) * 0x1p-53;
            const int64_t m = value_at(&series->m, ((double)part + within) / (double)parts);
            ARENA_PUSH(arena, shapes, *count, series_shape(series, m));
        }
    }
    return shapes;
}
