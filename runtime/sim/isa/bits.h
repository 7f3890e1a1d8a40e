/* Integer operations that the scalar and vector units share. */
#ifndef SIM_ISA_BITS_H
#define SIM_ISA_BITS_H

#include <stdint.h>

#define SIM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SIM_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline uint64_t sim_low_bits(uint64_t count) {
    return count >= 64 ? UINT64_MAX : (1ULL << count) - 1;
}

static inline int64_t sim_sign_extend(uint64_t value, uint64_t bits) {
    return bits == 0    ? 0
           : bits >= 64 ? (int64_t)value
                        : (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline uint64_t sim_reverse_bits(uint64_t value, unsigned bits) {
    uint64_t reversed = 0;
    for (unsigned i = 0; i < bits; ++i) {
        reversed |= (value >> i & 1) << (bits - 1 - i);
    }
    return reversed;
}

/* These give -1 where no bit is set. */
static inline int32_t sim_lowest_bit(uint64_t value) {
    return value ? __builtin_ctzll(value) : -1;
}

static inline int32_t sim_leading_zeros(uint64_t value, int bits) {
    return value ? __builtin_clzll(value) - (64 - bits) : -1;
}

static inline int32_t sim_leading_signs(int64_t value, int bits) {
    return sim_leading_zeros((uint64_t)(value < 0 ? ~value : value), bits);
}

static inline int64_t sim_clamp(int64_t value, int64_t low, int64_t high) {
    return value < low ? low : value > high ? high : value;
}

#endif
