/* Seeded random numbers that are a function of their position, so that any part of a sequence can
 * be made without the rest. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stdint.h>

/* Number `index` of the SplitMix64 sequence (Steele, Lea and Flood, 2014) that starts at `seed`. */
static inline uint64_t random_at(uint64_t seed, uint64_t index) {
    uint64_t x = seed + (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

/* Returns a number from 0 to limit - 1. */
static inline int64_t random_below(uint64_t seed, int64_t index, int64_t limit) {
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): callers rule out 0 in floating point
    return (int64_t)(random_at(seed, (uint64_t)index) % (uint64_t)limit);
}

/* Returns a number that is at least 0, and under 1. */
static inline double random_share(uint64_t seed, uint64_t index) {
    return (double)(random_at(seed, index) >> 11) * 0x1p-53;
}

#endif
