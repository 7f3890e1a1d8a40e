/* Arithmetic on counts, and sets of them. */
#ifndef BASE_WHOLE_H
#define BASE_WHOLE_H

#include <stdint.h>

static inline int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t greatest(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t divide_up(int64_t value, int64_t step) {
    return (value + step - 1) / step;
}

static inline int64_t round_up(int64_t value, int64_t step) {
    return divide_up(value, step) * step;
}

static inline int64_t common_divisor(int64_t a, int64_t b) {
    return b == 0 ? a : common_divisor(b, a % b);
}

/* A plan counts in ints. */
static inline int min_int(int a, int b) {
    return (int)least(a, b);
}

static inline int max_int(int a, int b) {
    return (int)greatest(a, b);
}

static inline int ceil_div(int a, int b) {
    return (int)divide_up(a, b);
}

static inline int aligned_up(int bytes, int align) {
    return (int)round_up(bytes, align);
}

/* Returns the largest power of two that divides n. */
static inline int64_t low_bit(int64_t n) {
    return n & -n;
}

/* In rising order. */
typedef struct Indices {
    int64_t *items;
    int64_t count;
} Indices;

#endif
