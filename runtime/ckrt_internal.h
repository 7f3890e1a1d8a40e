/* Small things that ckrt's own files share. */
#ifndef CKRT_INTERNAL_H
#define CKRT_INTERNAL_H

#include "ckrt_table.h"

#define CKRT_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline char ckrt_dim_letter(unsigned dim) {
    return "mnk"[dim];
}

/* Whether C has no elements. */
static inline bool ckrt_is_empty(const int64_t extent[CKRT_DIMS]) {
    return extent[CKRT_M] == 0 || extent[CKRT_N] == 0;
}

/* A division costs as much as the rest of a kernel's conditions, and most divisors are powers of
 * two. A divisor of 0 asks for nothing. */
static inline bool ckrt_is_multiple(uint64_t value, uint64_t divisor) {
    if (divisor <= 1) {
        return true;
    }
    return (divisor & (divisor - 1)) == 0 ? (value & (divisor - 1)) == 0 : value % divisor == 0;
}

static inline uint64_t ckrt_ceil_div(uint64_t value, uint64_t divisor) {
    if (divisor <= 1) {
        return value;
    }
    if ((divisor & (divisor - 1)) == 0) {
        return (value >> __builtin_ctzll(divisor)) + ((value & (divisor - 1)) != 0);
    }
    return value / divisor + (value % divisor != 0);
}

/* A kernel's cluster along M or N. */
static inline uint32_t ckrt_cluster(const ckrt_kernel *kernel, unsigned dim) {
    return kernel->cluster[dim] > 1 ? kernel->cluster[dim] : 1;
}

static inline uint64_t ckrt_blocks(const ckrt_kernel *kernel, const int64_t extent[CKRT_DIMS],
                                   unsigned dim) {
    return ckrt_ceil_div((uint64_t)extent[dim],
                         (uint64_t)kernel->tile[dim] * ckrt_cluster(kernel, dim));
}

ckrt_status ckrt_check_extents(const int64_t extent[CKRT_DIMS]);

#endif
