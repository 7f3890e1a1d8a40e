/* Samples of the ranges in `shapes`, and in `batches` or `groups`. */
#ifndef SEARCH_SAMPLES_H
#define SEARCH_SAMPLES_H

#include "search/library_plan.h"

/* A range has its ends, and the points of a fixed lattice between them. */
typedef enum Spacing {
    SPACING_POWERS, /* of two */
    SPACING_HALVES, /* those, and from 32 on the points halfway between them */
    SPACING_FINE,   /* up to 32 in each octave, most of them no multiple of a tile */
} Spacing;

/* One N, K and count of batches, with a range of M. */
typedef struct Series {
    Shape shape; /* with the last M */
    Range m;
    const int64_t *points; /* of that range, in rising order */
    size_t point_count;
} Series;

/* None if the operation lists no shapes. An entry with very many points is thinned evenly. */
Series *samples_series(Arena *arena, const Operation *operation, Spacing spacing, size_t *count);
/* Those at powers of two, with an N that the operation takes: a gate takes no odd one. */
Series *samples_to_call(Arena *arena, const OperationPlan *operation, size_t *count);

static inline Shape series_shape(const Series *series, int64_t m) {
    Shape shape = series->shape;
    shape.extent[CKRT_M] = m;
    return shape;
}

typedef struct SampledCall {
    Shape shape;
    double weight;      /* the octaves of M that it stands for, up to 1 */
    bool landmark;      /* Every series has some of these, and up to four in each octave. */
    bool guessed_batch; /* The config lists no `batches`, but the product is small. */
} SampledCall;

typedef struct SampledCalls {
    SampledCall *items;
    size_t count;
} SampledCalls;

/* The calls that steer the choice of an operation's kernels. Never none. */
SampledCalls samples_to_steer(Arena *arena, const Operation *operation);

#endif
