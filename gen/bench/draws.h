/* The shapes that `bench` times for an operation. */
#ifndef BENCH_DRAWS_H
#define BENCH_DRAWS_H

#include "search/samples.h"

/* The count of an operation's series that have a range of M. */
size_t draws_ranges(const Operation *operation);

/* Each single shape, and `each` values from each range of M, in rising order. A range is cut into
 * so many parts that are even in the logarithm, and each part gives one value. Operations that
 * share a weight get the same values. */
Shape *draws_shapes(Arena *arena, const OperationPlan *operation, uint64_t seed, size_t each,
                    size_t *count);

#endif
