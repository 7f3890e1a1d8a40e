#include "search/samples.h"

#include "base/random.h"

#include <math.h>
#include <string.h>

enum {
    OCTAVES = 41,
    FINE_STEPS = 32, /* in an octave */
    LEAST_STEP = 16, /* No tile has fewer rows. */
    MOST_POINTS = OCTAVES * FINE_STEPS + 2,
    MOST_SAMPLES = 512, /* of one entry of `shapes`, with one range of batches */
    BATCH = CKRT_DIMS,  /* the fourth axis */
    SHAPE_AXES,
};

typedef struct Points {
    int64_t at[MOST_POINTS];
    size_t count;
} Points;

/* Takes the range's first value from `wanted` on. Calls come in rising order. */
static void add_point(Points *points, const Range *range, int64_t wanted) {
    if (wanted < range->first || wanted > range->last) {
        return;
    }
    const int64_t point = range_ceiling(*range, wanted);
    if (points->count == 0 || points->at[points->count - 1] < point) {
        points->at[points->count++] = point;
    }
}

static Points points_of(const Range *range, Spacing spacing) {
    Points points = {0};
    add_point(&points, range, range->first);
    for (int bit = 0; bit < OCTAVES; ++bit) {
        const int64_t power = INT64_C(1) << bit;
        add_point(&points, range, power);
        if (spacing == SPACING_HALVES && power >= 2L * LEAST_STEP) {
            add_point(&points, range, power + power / 2);
        }
        const int64_t step = power / FINE_STEPS > LEAST_STEP ? power / FINE_STEPS : LEAST_STEP;
        for (int64_t end = power + step; spacing == SPACING_FINE && end < 2 * power; end += step) {
            add_point(&points, range, end - random_below((uint64_t)end, 0, step));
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

typedef struct SeriesList {
    Arena *arena;
    Series *items;
    size_t count;
} SeriesList;

static void add_series(SeriesList *list, const ShapeRange *range, const Range *batches,
                       Spacing spacing) {
    const Spacing coarse = spacing == SPACING_FINE ? SPACING_HALVES : spacing;
    Points points[SHAPE_AXES] = {points_of(&range->m, spacing), points_of(&range->n, coarse),
                                 points_of(&range->k, coarse), points_of(batches, coarse)};
    while (points[CKRT_M].count * points[CKRT_N].count * points[CKRT_K].count *
               points[BATCH].count >
           MOST_SAMPLES) {
        Points *longest = &points[BATCH];
        for (int axis = CKRT_K; axis >= CKRT_M; --axis) {
            longest = points[axis].count > longest->count ? &points[axis] : longest;
        }
        thin(longest);
    }
    int64_t *rows = ARENA_NEW(list->arena, int64_t, points[CKRT_M].count);
    memcpy(rows, points[CKRT_M].at, points[CKRT_M].count * sizeof *rows);
    for (size_t b = 0; b < points[BATCH].count; ++b) {
        for (size_t k = 0; k < points[CKRT_K].count; ++k) {
            for (size_t n = 0; n < points[CKRT_N].count; ++n) {
                const Shape shape = {{range->m.last, points[CKRT_N].at[n], points[CKRT_K].at[k]},
                                     points[BATCH].at[b]};
                const Series series = {shape, range->m, rows, points[CKRT_M].count};
                ARENA_PUSH(list->arena, list->items, list->count, series);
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

/* With very many entries, each takes only some of the ranges of batches, in rotation. */
static SeriesList list_series(Arena *arena, const Operation *operation, const ShapeRange *ranges,
                              size_t count, Spacing spacing) {
    static const Range unlisted = {0, 0, 1};
    const size_t all = operation->batch_count;
    ranges = own_ranges(arena, operation, ranges, &count);
    SeriesList list = {.arena = arena};
    for (size_t i = 0; i < count; ++i) {
        const size_t room = CONFIG_MAX_SHAPE_RANGES > count ? CONFIG_MAX_SHAPE_RANGES / count : 1;
        const size_t taken = all < room ? all : room;
        for (size_t b = 0; b < taken; ++b) {
            add_series(&list, &ranges[i], &operation->batches[(i * taken + b) % all], spacing);
        }
        if (all == 0) {
            add_series(&list, &ranges[i], &unlisted, spacing);
        }
    }
    return list;
}

Series *samples_series(Arena *arena, const Operation *operation, Spacing spacing, size_t *count) {
    const SeriesList list =
        list_series(arena, operation, operation->shapes, operation->shape_count, spacing);
    *count = list.count;
    return list.items;
}

Series *samples_to_call(Arena *arena, const OperationPlan *operation, size_t *count) {
    Series *all = samples_series(arena, operation->operation, SPACING_POWERS, count);
    for (size_t i = 0; i < *count; ++i) {
        int64_t *n = &all[i].shape.extent[CKRT_N];
        *n += operation->table->gated && *n % 2;
    }
    return all;
}

static int quarter_octave(int64_t m) {
    int quarter = 0;
    for (; m >= 8; m /= 2) {
        quarter += 4;
    }
    return quarter + (int)m;
}

/* A product this small cannot fill a device alone, so it most likely comes in batches. */
static void add_guessed_batches(Arena *arena, SampledCalls *samples, SampledCall sample) {
    static const int64_t batches[] = {32, 512};
    enum { MOST_OF_B = 512 * 512, MOST_OF_C = 1024 * 1024 };
    const int64_t *extent = sample.shape.extent;
    const bool small = (double)extent[CKRT_N] * (double)extent[CKRT_K] <= MOST_OF_B &&
                       (double)extent[CKRT_M] * (double)extent[CKRT_N] <= MOST_OF_C;
    sample.guessed_batch = true;
    sample.weight /= 2;
    for (size_t i = 0; small && i < COUNT_OF(batches); ++i) {
        sample.shape.batch = batches[i];
        ARENA_PUSH(arena, samples->items, samples->count, sample);
    }
}

SampledCalls samples_to_steer(Arena *arena, const Operation *operation) {
    /* A wide and a narrow layer at every M, a small C with a deep K, and a head of attention. */
    static const ShapeRange usual[] = {
        {.m = {1, 8192, 1}, .n = {8192, 8192, 1}, .k = {4096, 4096, 1}},
        {.m = {1, 8192, 1}, .n = {2048, 2048, 1}, .k = {2048, 2048, 1}},
        {.m = {128, 1024, 1}, .n = {512, 512, 1}, .k = {16384, 16384, 1}},
        {.m = {16, 512, 248}, .n = {512, 512, 1}, .k = {128, 128, 1}},
    };
    static const double SINGLE_WEIGHT = 0.5;
    const bool listed = operation->shape_count > 0;
    const SeriesList list =
        list_series(arena, operation, listed ? operation->shapes : usual,
                    listed ? operation->shape_count : COUNT_OF(usual), SPACING_FINE);
    const bool guesses_batches =
        operation->batch_count == 0 && !operation->problem.keys[KEY_GROUPED].number;
    SampledCalls samples = {0};
    for (const Series *series = list.items; series < list.items + list.count; ++series) {
        const int64_t *m = series->points;
        const size_t last = series->point_count - 1;
        for (size_t i = 0; i <= last; ++i) {
            /* It stands for half of the way to each of its neighbours. */
            const double span =
                log2((double)m[i < last ? i + 1 : i] / (double)m[i ? i - 1 : 0]) / 2;
            const SampledCall sample = {
                .shape = series_shape(series, m[i]),
                .weight = fmin(fmax(span, SINGLE_WEIGHT / (double)series->point_count), 1),
                .landmark =
                    i == 0 || i == last || quarter_octave(m[i]) != quarter_octave(m[i - 1])};
            ARENA_PUSH(arena, samples.items, samples.count, sample);
            if (guesses_batches) {
                add_guessed_batches(arena, &samples, sample);
            }
        }
    }
    return samples;
}
