/* Numbers, ranges of them, and products of those: `1..8192 step 64 x 14336 x 4096`. */
#ifndef CONFIG_RANGES_H
#define CONFIG_RANGES_H

#include "config/ini.h"

#include <stdint.h>

/* first, first + step, ... up to last, which is one of them. */
typedef struct Range {
    int64_t first, last, step;
} Range;

typedef struct ShapeRange {
    Range m, n, k;
    Location at;
} ShapeRange;

typedef struct RangeRules {
    int count; /* There are so many ranges, with an `x` between them. */
    int64_t least, most;
} RangeRules;

/* The whole span must be used. On false, the error has been reported. */
bool ranges_parse(Phrase span, RangeRules rules, Range *ranges, Diagnostics *diag);

int64_t range_size(Range range);

/* These give the range's nearest value at or below one that lies within it, and at or above. */
int64_t range_floor(Range range, int64_t value);
int64_t range_ceiling(Range range, int64_t value);

/* Gives the value that lies a share of the way through the range, evenly in the logarithm. The
 * share is at least 0, and under 1. */
int64_t range_at_share(Range range, double share);

#endif
