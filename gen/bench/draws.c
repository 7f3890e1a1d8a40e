#include "bench/draws.h"

#include "base/random.h"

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

Shape *draws_shapes(Arena *arena, const OperationPlan *operation, uint64_t seed, size_t each,
                    size_t *count) {
    size_t series_count = 0;
    const Series *all = samples_to_call(arena, operation, &series_count);
    Shape *shapes = NULL;
    *count = 0;
    for (const Series *series = all; series < all + series_count; ++series) {
        const int64_t *extent = series->shape.extent;
        const uint64_t own =
            random_at(random_at(seed, (uint64_t)extent[CKRT_N]), (uint64_t)extent[CKRT_K]);
        const size_t parts = series->point_count > 1 ? each : 1;
        for (size_t part = 0; part < parts; ++part) {
            const double share = ((double)part + random_share(own, part)) / (double)parts;
            const int64_t m = range_at_share(series->m, share);
            ARENA_PUSH(arena, shapes, *count, series_shape(series, m));
        }
    }
    return shapes;
}
