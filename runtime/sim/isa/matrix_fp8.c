/* gfx950 sums each 32 products of an fp8 matrix instruction at the precision of the largest, so
 * that one which is 2^-14 of it is lost. That is what users report from devices; AMD's guide does
 * not say. No report gives the direction of rounding, and cksim truncates, which loses most. */
#include "isa/bits.h"
#include "isa/floats.h"
#include "isa/matrix.h"

enum { GROUP = 32, KEPT_BITS = 14, COLUMNS = 16 };
/* Exponent fields of f32. No product of two small floats is under the least, unless it is zero. */
enum { LEAST_EXPONENT = 64 << 23, SPECIAL_EXPONENT = 255 << 23, BIAS = 127 };

/* GCC would unroll such a loop before it could vectorise it. */
// NOLINTBEGIN(bugprone-macro-parentheses): `column` is declared here
#define EACH_COLUMN(column) \
    _Pragma("GCC unroll 1") for (size_t column = 0; column < COLUMNS; ++column)
// NOLINTEND(bugprone-macro-parentheses)

typedef float group_products[GROUP][COLUMNS];

/* The weight of the last bit that is kept, and its inverse. */
static inline float unit_of(int32_t exponent) {
    return sim_f32_value((uint32_t)exponent - ((KEPT_BITS - 1U) << 23));
}

static inline float inverse_unit_of(int32_t exponent) {
    return sim_f32_value(((2U * BIAS + KEPT_BITS - 1) << 23) - (uint32_t)exponent);
}

/* Adds each column that holds an infinity or a NaN to `sums`, and makes its products zero. */
static void add_specials(group_products products, size_t count, int32_t *exponents, float *sums) {
    EACH_COLUMN(column) {
        if (exponents[column] == SPECIAL_EXPONENT) {
            exponents[column] = LEAST_EXPONENT;
            for (size_t k = 0; k < count; ++k) {
                sums[column] += products[k][column];
                products[k][column] = 0;
            }
        }
    }
}

/* Adds one group to 16 columns of a row. Each product is exact in f32, and so is the group's sum.
 */
__attribute__((always_inline)) static inline void add_group(const float *a, const uint8_t *ks,
                                                            const float *b, size_t side,
                                                            size_t count, float *sums) {
    _Alignas(64) group_products products;
    int32_t exponents[COLUMNS];
    int32_t units[COLUMNS] = {0};
    float inverses[COLUMNS];
    EACH_COLUMN(column) {
        exponents[column] = LEAST_EXPONENT;
    }
#pragma GCC unroll 4
    for (size_t k = 0; k < count; ++k) {
        const float *others = b + (ks ? ks[k * side] : k) * side;
        EACH_COLUMN(column) {
            const float product = a[k * side] * others[column];
            const int32_t exponent = (int32_t)sim_f32_bits(product) & SPECIAL_EXPONENT;
            products[k][column] = product;
            exponents[column] = SIM_MAX(exponents[column], exponent);
        }
    }
    int32_t largest = 0;
    EACH_COLUMN(column) {
        largest = SIM_MAX(largest, exponents[column]);
    }
    if (largest == SPECIAL_EXPONENT) {
        add_specials(products, count, exponents, sums);
    }
    EACH_COLUMN(column) {
        inverses[column] = inverse_unit_of(exponents[column]);
    }
#pragma GCC unroll 4
    for (size_t k = 0; k < count; ++k) {
        EACH_COLUMN(column) {
            units[column] += (int32_t)(products[k][column] * inverses[column]);
        }
    }
    EACH_COLUMN(column) {
        sums[column] += (float)units[column] * unit_of(exponents[column]);
    }
}

__attribute__((always_inline)) static inline void multiply(const float *a, const uint8_t *ks,
                                                           const float *b, size_t side,
                                                           size_t depth, const uint32_t *c,
                                                           uint32_t *d) {
    for (size_t row = 0; row < side; ++row) {
        for (size_t first = 0; first < side; first += COLUMNS) {
            const size_t at = sim_matrix_row_start((unsigned)side, (unsigned)row) + first;
            float sums[COLUMNS];
            memcpy(sums, c + at, sizeof sums);
            for (size_t k = 0; k < depth; k += GROUP) {
                const size_t start = k * side + row;
                add_group(a + start, ks ? ks + start : NULL, b + (ks ? 0 : k * side) + first, side,
                          SIM_MIN(depth - k, GROUP), sums);
            }
            EACH_COLUMN(column) {
                d[at + column] = isnan(sums[column]) ? SIM_F32_NAN : sim_f32_bits(sums[column]);
            }
        }
    }
}

#if defined(__x86_64__)
__attribute__((target("avx2")))
#endif
static void multiply_simd(const float *a, const uint8_t *ks, const float *b, size_t side,
                          size_t depth, const uint32_t *c, uint32_t *d) {
    if (!ks && side == 16) { /* the usual form gets loops of its own */
        multiply(a, NULL, b, 16, depth, c, d);
    } else {
        multiply(a, ks, b, side, depth, c, d);
    }
}

void sim_matrix_multiply_aligned(const float *a, const uint8_t *ks, const float *b, unsigned side,
                                 unsigned depth, const uint32_t *c, uint32_t *d, bool simd) {
    if (simd) {
        multiply_simd(a, ks, b, side, depth, c, d);
    } else {
        multiply(a, ks, b, side, depth, c, d);
    }
}
