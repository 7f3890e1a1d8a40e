/* Whether strided tensors share a byte. The answers are exact. */
#ifndef CKRT_DISPATCH_OVERLAP_H
#define CKRT_DISPATCH_OVERLAP_H

#include <stdbool.h>
#include <stdint.h>

/* The addresses from `begin` up to `end`. With both 0, it is empty. */
typedef struct ckrt_byte_span {
    uintptr_t begin, end;
} ckrt_byte_span;

static inline bool ckrt_spans_overlap(ckrt_byte_span a, ckrt_byte_span b) {
    return a.begin < b.end && b.begin < a.end;
}

typedef struct ckrt_axis {
    uint64_t count, pitch_bytes;
} ckrt_axis;

enum { CKRT_AXIS_INNER, CKRT_AXIS_OUTER, CKRT_AXIS_BATCH, CKRT_AXES };

/* An element lies at `start`, plus for each axis its pitch times a number below its count. No count
 * is 0, and the whole spans under 2^63 bytes. */
typedef struct ckrt_region {
    uintptr_t start;
    uint64_t element_bytes;
    ckrt_axis axes[CKRT_AXES];
} ckrt_region;

static inline ckrt_region ckrt_region_of_bytes(const void *start, uint64_t bytes) {
    return (ckrt_region){(uintptr_t)start, bytes, {{1, 0}, {1, 0}, {1, 0}}};
}

ckrt_byte_span ckrt_region_span(const ckrt_region *region);
bool ckrt_regions_overlap(const ckrt_region *a, const ckrt_region *b);
/* Whether two of its own elements share a byte. */
bool ckrt_region_overlaps_itself(const ckrt_region *region);

#endif
