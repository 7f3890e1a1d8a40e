/* The arithmetic and the limits that all of ckrt shares. */
#ifndef CKRT_DISPATCH_COMMON_H
#define CKRT_DISPATCH_COMMON_H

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

/* A divisor of 0 stands for 1. Dispatch divides dozens of times, mostly by no less than the value,
 * and nearly always within 32 bits, where older processors are several times quicker. */
static inline uint64_t ckrt_ceil_div(uint64_t value, uint64_t divisor) {
    if (divisor <= 1 || value == 0) {
        return value;
    }
    if (value <= divisor) {
        return 1;
    }
    return 1 +
           (value >> 32 == 0 ? (uint32_t)(value - 1) / (uint32_t)divisor : (value - 1) / divisor);
}

static inline uint64_t ckrt_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t ckrt_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* A product that stops at UINT64_MAX. */
static inline uint64_t ckrt_times(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline uint64_t ckrt_scale(uint64_t count, ckrt_ratio ratio) {
    return ckrt_ceil_div(count, ratio.per) * ckrt_max(ratio.times, 1);
}

static inline bool ckrt_has_groups(const ckrt_operation *operation) {
    return operation->grouped || operation->grouped_k;
}

static inline const char *ckrt_batch_name(const ckrt_operation *operation) {
    return ckrt_has_groups(operation) ? "groups" : "batch";
}

/* The alignment of each pointer in an operand's array, by its format or by the call's promise. */
static inline uint32_t ckrt_pointer_alignment(const ckrt_operand *operand,
                                              const ckrt_problem *problem) {
    if (operand->form == CKRT_FORM_PACKED) {
        return CKRT_VECTOR_BYTES;
    }
    const bool promised = operand->form == CKRT_FORM_MATRIX || operand->form == CKRT_FORM_VECTOR;
    return (uint32_t)ckrt_max(promised ? problem->pointer_alignment : 1, operand->element_bits / 8);
}

enum { CKRT_MAX_CUS = 1 << 16, CKRT_WORKSPACE_ALIGN = 256 };

#endif
