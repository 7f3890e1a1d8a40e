#include "isa/floats.h"
#include "isa/matrix.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,fma,f16c")))

/* Every processor with AVX2 has F16C, which not every compiler can ask about. */
bool sim_matrix_simd_available(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

AVX2 static __m256i flush_halves(__m256i pairs, bool is_f16) {
    const __m256i exponents = _mm256_and_si256(pairs, _mm256_set1_epi16(is_f16 ? 0x7c00 : 0x7f80));
    const __m256i denormal = _mm256_cmpeq_epi16(exponents, _mm256_setzero_si256());
    return _mm256_andnot_si256(_mm256_srli_epi16(denormal, 1), pairs);
}

AVX2 static void store_halves(__m256i pairs, bool is_f16, float *low, float *high) {
    if (is_f16) {
        const __m256i sorted = _mm256_permute4x64_epi64(
            _mm256_packus_epi32(_mm256_and_si256(pairs, _mm256_set1_epi32(0xffff)),
                                _mm256_srli_epi32(pairs, 16)),
            0xd8);
        _mm256_storeu_ps(low, _mm256_cvtph_ps(_mm256_castsi256_si128(sorted)));
        _mm256_storeu_ps(high, _mm256_cvtph_ps(_mm256_extracti128_si256(sorted, 1)));
    } else {
        _mm256_storeu_si256((void *)low, _mm256_slli_epi32(pairs, 16));
        _mm256_storeu_si256((void *)high, _mm256_and_si256(pairs, _mm256_set1_epi32(-65536)));
    }
}

AVX2 __attribute__((always_inline)) static inline void unpack_halves(const uint32_t *packed,
                                                                     size_t registers, size_t side,
                                                                     bool is_f16, bool flush,
                                                                     float *out) {
    for (size_t reg = 0; reg < registers; ++reg) {
        for (size_t lane = 0; lane < SIM_LANES; lane += 8) {
            const __m256i pairs = _mm256_loadu_si256((const void *)&packed[reg * SIM_LANES + lane]);
            float *low = out + (lane / side * registers + reg) * 2 * side + lane % side;
            store_halves(flush ? flush_halves(pairs, is_f16) : pairs, is_f16, low, low + side);
        }
    }
}

AVX2 void sim_matrix_simd_unpack(const uint32_t *packed, unsigned registers, unsigned side,
                                 bool is_f16, bool flush, float *out) {
    if (side == 16) {
        unpack_halves(packed, registers, 16, is_f16, flush, out);
    } else {
        unpack_halves(packed, registers, 32, is_f16, flush, out);
    }
}

/* Eight bytes at a time are worked out, but those that may be infinite or NaN are looked up. */
AVX2 __attribute__((always_inline)) static inline void unpack_bytes(const uint32_t *packed,
                                                                    size_t registers, size_t side,
                                                                    const float *values,
                                                                    float *out) {
    const int fraction_bits = values[9] == 9 * values[1] ? 3 : 2;
    const __m256i least_normal = _mm256_set1_epi32(1 << fraction_bits);
    const __m256i bias =
        _mm256_set1_epi32((int)sim_f32_bits(values[1 << fraction_bits]) - (1 << 23));
    const __m256i shift = _mm256_set1_epi32(23 - fraction_bits);
    const __m256 least = _mm256_set1_ps(values[1]);
    const __m256i largest = _mm256_set1_epi8(isfinite(values[0x7f])   ? 0x7f
                                             : isfinite(values[0x7e]) ? 0x7e
                                                                      : 0x7b);
    const __m256i zero_is_nan = _mm256_set1_epi8(isnan(values[0x80]) ? -1 : 0);
    for (size_t at = 0; at < registers * SIM_LANES; at += 8) {
        const size_t lane = at % SIM_LANES;
        float *first = out + (lane / side * registers + at / SIM_LANES) * 4 * side + lane % side;
        const __m256i bytes = _mm256_loadu_si256((const void *)&packed[at]);
        const __m256i sizes = _mm256_and_si256(bytes, _mm256_set1_epi8(0x7f));
        const bool special = _mm256_movemask_epi8(_mm256_or_si256(
            _mm256_cmpgt_epi8(sizes, largest),
            _mm256_and_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(-128)), zero_is_nan)));
        for (size_t i = 0; special && i < 32; ++i) {
            first[i % 4 * side + i / 4] = values[packed[at + i / 4] >> i % 4 * 8 & 0xff];
        }
        for (int byte = 0; !special && byte < 4; ++byte) {
            const __m256i size =
                _mm256_and_si256(_mm256_srli_epi32(sizes, 8 * byte), _mm256_set1_epi32(0x7f));
            const __m256i normal = _mm256_add_epi32(_mm256_sllv_epi32(size, shift), bias);
            const __m256 value = _mm256_blendv_ps(
                _mm256_castsi256_ps(normal), _mm256_mul_ps(_mm256_cvtepi32_ps(size), least),
                _mm256_castsi256_ps(_mm256_cmpgt_epi32(least_normal, size)));
            const __m256 sign =
                _mm256_and_ps(_mm256_castsi256_ps(_mm256_slli_epi32(bytes, 24 - 8 * byte)),
                              _mm256_set1_ps(-0.0F));
            _mm256_storeu_ps(first + (size_t)byte * side, _mm256_or_ps(value, sign));
        }
    }
}

AVX2 void sim_matrix_simd_unpack_fp8(const uint32_t *packed, unsigned registers, unsigned side,
                                     const float *values, float *out) {
    if (side == 16) {
        unpack_bytes(packed, registers, 16, values, out);
    } else {
        unpack_bytes(packed, registers, 32, values, out);
    }
}

/* Four rows by sixteen columns, whose rows lie in four neighbouring registers. `ks` is NULL for a
 * dense A; inlining gives each case a loop of its own. */
AVX2 __attribute__((always_inline)) static inline void
multiply_patch(const float *a, const uint8_t *ks, const float *b, size_t side, size_t depth,
               const uint32_t *c, uint32_t *d) {
    __m256 sums[4][2];
    for (size_t i = 0; i < 8; ++i) {
        sums[i / 2][i % 2] = _mm256_loadu_ps((const void *)&c[i / 2 * SIM_LANES + i % 2 * 8]);
    }
    for (size_t k = 0; k < depth; ++k) {
        for (size_t row = 0; row < 4; ++row) {
            const __m256 factor = _mm256_set1_ps(a[k * side + row]);
            const float *others = b + (ks ? ks[k * side + row] : k) * side;
            sums[row][0] = _mm256_fmadd_ps(factor, _mm256_loadu_ps(others), sums[row][0]);
            sums[row][1] = _mm256_fmadd_ps(factor, _mm256_loadu_ps(others + 8), sums[row][1]);
        }
    }
    const __m256 nan = _mm256_castsi256_ps(_mm256_set1_epi32(SIM_F32_NAN));
    for (size_t i = 0; i < 8; ++i) {
        const __m256 sum = sums[i / 2][i % 2];
        _mm256_storeu_ps((void *)&d[i / 2 * SIM_LANES + i % 2 * 8],
                         _mm256_blendv_ps(sum, nan, _mm256_cmp_ps(sum, sum, _CMP_UNORD_Q)));
    }
}

AVX2 __attribute__((always_inline)) static inline void
multiply_tile(const float *a, const uint8_t *ks, const float *b, unsigned side, unsigned depth,
              const uint32_t *c, uint32_t *d) {
    for (unsigned row = 0; row < side; row += 4) {
        for (unsigned column = 0; column < side; column += 16) {
            const unsigned at = sim_matrix_row_start(side, row) + column;
            multiply_patch(a + row, ks ? ks + row : NULL, b + column, side, depth, c + at, d + at);
        }
    }
}

AVX2 void sim_matrix_simd_multiply(const float *a, const float *b, unsigned side, unsigned depth,
                                   const uint32_t *c, uint32_t *d) {
    if (side == 16) {
        multiply_tile(a, NULL, b, 16, depth, c, d);
    } else {
        multiply_tile(a, NULL, b, 32, depth, c, d);
    }
}

AVX2 void sim_matrix_simd_multiply_sparse(const float *a, const uint8_t *ks, const float *b,
                                          unsigned side, unsigned depth, const uint32_t *c,
                                          uint32_t *d) {
    multiply_tile(a, ks, b, side, depth, c, d);
}

#else

bool sim_matrix_simd_available(void) {
    return false;
}

void sim_matrix_simd_unpack(const uint32_t *packed, unsigned registers, unsigned side, bool is_f16,
                            bool flush, float *out) {
    (void)packed, (void)registers, (void)side, (void)is_f16, (void)flush, (void)out;
}

void sim_matrix_simd_unpack_fp8(const uint32_t *packed, unsigned registers, unsigned side,
                                const float *values, float *out) {
    (void)packed, (void)registers, (void)side, (void)values, (void)out;
}

void sim_matrix_simd_multiply(const float *a, const float *b, unsigned side, unsigned depth,
                              const uint32_t *c, uint32_t *d) {
    (void)a, (void)b, (void)side, (void)depth, (void)c, (void)d;
}

void sim_matrix_simd_multiply_sparse(const float *a, const uint8_t *ks, const float *b,
                                     unsigned side, unsigned depth, const uint32_t *c,
                                     uint32_t *d) {
    (void)a, (void)ks, (void)b, (void)side, (void)depth, (void)c, (void)d;
}

#endif
