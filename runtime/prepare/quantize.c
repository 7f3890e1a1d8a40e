/* Quantises a bf16 A on the host: the twin of templates/helpers/quantize.tpl. */
#include "prepare/request.h"

#include <string.h>

/* Keeps the scale of a row of zeros from being zero. */
#define CKRT_LEAST_PEAK 1e-10F

/* Sources: OCP's 8-bit floating point specification, and the CDNA3 ISA guide for FNUZ. */
typedef struct ckrt_narrow {
    float largest;
    int mantissa_bits, bias;
    uint8_t nan; /* 0x80 where there is no -0 */
} ckrt_narrow;

static const ckrt_narrow narrow_types[] = {
    [CKRT_ELEMENT_I8] = {.largest = 127},           [CKRT_ELEMENT_E4M3] = {448, 3, 7, 0x7f},
    [CKRT_ELEMENT_E5M2] = {57344, 2, 15, 0x7f},     [CKRT_ELEMENT_E4M3FNUZ] = {240, 3, 8, 0x80},
    [CKRT_ELEMENT_E5M2FNUZ] = {57344, 2, 16, 0x80},
};

static float float_of(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A finite magnitude as a count of 2^exponent, to nearest even. The count is under 2^8. */
static uint32_t count_units(uint32_t magnitude, int exponent) {
    const int shift = exponent + 150 - (int)(magnitude >> 23);
    const uint32_t digits = (magnitude & 0x7fffff) | 0x800000;
    return shift > 24 ? 0 : (digits + (1U << (shift - 1)) - 1 + (digits >> shift & 1)) >> shift;
}

/* To nearest even, saturating. */
static uint8_t narrow_value(const ckrt_narrow *type, float value) {
    if (value != value) {
        return type->nan;
    }
    value = value > type->largest ? type->largest : value < -type->largest ? -type->largest : value;
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t magnitude = bits & 0x7fffffff;
    if (type->mantissa_bits == 0) {
        const uint32_t count = count_units(magnitude, 0);
        return (uint8_t)(bits >> 31 ? 0 - count : count);
    }
    const int least = 1 - type->bias;
    const int own = (int)(magnitude >> 23) - 127;
    const int exponent = own > least ? own : least;
    const uint32_t code = ((uint32_t)(exponent - least) << type->mantissa_bits) +
                          count_units(magnitude, exponent - type->mantissa_bits);
    return (uint8_t)(code == 0 && type->nan == 0x80 ? 0 : code | bits >> 31 << 7);
}

/* Returns the scale. Comparing bits makes NaN the largest, so that it spreads and is seen. */
static float quantize_run(const ckrt_request *request, int64_t batch, int64_t row, int64_t first_k,
                          int64_t end_k) {
    const ckrt_chore *chore = &request->chore;
    const ckrt_narrow *type = &narrow_types[request->preparation->element];
    const uint16_t *source = chore->source.data;
    uint32_t peak_bits = 0;
    for (int64_t k = first_k; k < end_k; ++k) {
        const uint32_t magnitude = source[ckrt_view_at(&chore->source, batch, row, k)] & 0x7fffU;
        peak_bits = magnitude > peak_bits ? magnitude : peak_bits;
    }
    const float peak = float_of(peak_bits << 16);
    const float scale = (peak < CKRT_LEAST_PEAK ? CKRT_LEAST_PEAK : peak) / type->largest;
    for (int64_t k = first_k; k < end_k; ++k) {
        const uint32_t bits = source[ckrt_view_at(&chore->source, batch, row, k)];
        ((uint8_t *)chore->made.data)[ckrt_view_at(&chore->made, batch, row, k)] =
            narrow_value(type, float_of(bits << 16) / scale);
    }
    return scale;
}

void ckrt_quantize_rows(const ckrt_request *request) {
    const ckrt_chore *chore = &request->chore;
    const bool by_block = request->preparation->kind == CKRT_PREPARE_QUANTIZE_BLOCKS;
    const int64_t run_k = by_block ? CKRT_BLOCK_K : chore->k;
    const int64_t runs = by_block ? (int64_t)ckrt_ceil_div((uint64_t)chore->k, CKRT_BLOCK_K) : 1;
    float *scales = chore->partner.data;
    for (int64_t batch = 0; scales != NULL && batch < chore->batch; ++batch) {
        for (int64_t row = 0; row < chore->rows; ++row) {
            for (int64_t run = 0; run < runs; ++run) {
                const int64_t first_k = run * run_k;
                scales[ckrt_view_at(&chore->partner, batch, row, run)] = quantize_run(
                    request, batch, row, first_k, run + 1 < runs ? first_k + run_k : chore->k);
            }
        }
    }
}
