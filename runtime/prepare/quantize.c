/* Quantises a bf16 A on the host: the twin of templates/helpers/quantize.tpl. */
#include "prepare/request.h"

#include <string.h>

/* Keeps the scale of a row of zeros from being zero. */
#define CKRT_LEAST_PEAK 1e-10F

/* Sources: OCP's 8-bit and microscaling specifications, and the CDNA3 ISA guide for FNUZ. */
typedef struct ckrt_narrow {
    float largest;
    int mantissa_bits, bias;
    uint8_t nan; /* 0x80 where there is no -0 */
    uint8_t sign;
} ckrt_narrow;

static const ckrt_narrow narrow_types[] = {
    [CKRT_ELEMENT_FP4] = {6, 1, 1, 0, 0x8},
    [CKRT_ELEMENT_E2M3] = {7.5F, 3, 1, 0, 0x20},
    [CKRT_ELEMENT_E3M2] = {28, 2, 3, 0, 0x20},
    [CKRT_ELEMENT_I8] = {.largest = 127},
    [CKRT_ELEMENT_E4M3] = {448, 3, 7, 0x7f, 0x80},
    [CKRT_ELEMENT_E5M2] = {57344, 2, 15, 0x7f, 0x80},
    [CKRT_ELEMENT_E4M3FNUZ] = {240, 3, 8, 0x80, 0x80},
    [CKRT_ELEMENT_E5M2FNUZ] = {57344, 2, 16, 0x80, 0x80},
};

static float float_of(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint32_t bits_of(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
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
    const uint32_t bits = bits_of(value);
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
    return (uint8_t)(code == 0 && type->nan == 0x80 ? 0 : code | (bits >> 31) * type->sign);
}

/* Returns the code of the least value of the type that is no less than the scale, which then
 * becomes that value. */
static uint32_t round_scale_up(const ckrt_scale_type *type, float *scale) {
    const uint32_t dropped = 23 - type->mantissa_bits;
    const uint32_t bias_change = (127 - type->bias) << 23;
    const uint32_t bits = bits_of(*scale) & 0x7fffffff;
    if (type->largest_code == 0) {
        return bits;
    }
    if (bits < bias_change + (1U << 23)) {
        const float unit = float_of(bias_change + ((1 - type->mantissa_bits) << 23));
        const uint32_t below = (uint32_t)(*scale / unit);
        const uint32_t code = below + ((float)below * unit < *scale);
        *scale = (float)code * unit;
        return code;
    }
    const uint32_t code = (bits - bias_change + (1U << dropped) - 1) >> dropped;
    *scale = float_of(code > type->largest_code ? 0x7fc00000 : (code << dropped) + bias_change);
    return code > type->largest_code ? type->nan_code : code;
}

/* The elements that share a scale. */
typedef struct ckrt_block {
    int64_t batch, first_row, end_row, first_k, end_k;
} ckrt_block;

/* Comparing bits makes NaN the largest, so that it spreads and is seen. */
static float peak_of(const ckrt_view *source, const ckrt_block *block) {
    uint32_t peak = 0;
    for (int64_t row = block->first_row; row < block->end_row; ++row) {
        for (int64_t k = block->first_k; k < block->end_k; ++k) {
            const uint32_t magnitude =
                ((const uint16_t *)source->data)[ckrt_view_at(source, block->batch, row, k)] &
                0x7fffU;
            peak = magnitude > peak ? magnitude : peak;
        }
    }
    return float_of(peak << 16);
}

/* A row is written from its start, and zeros fill its last byte. */
static void append_code(uint8_t *made, int64_t at, uint32_t bits, uint8_t code) {
    const uint32_t shift = (uint32_t)(at % 8) * bits % 8;
    uint8_t *byte = made + at / 8 * bits + at % 8 * bits / 8;
    *byte = (uint8_t)(shift ? *byte | code << shift : code);
    if (shift + bits > 8) {
        byte[1] = (uint8_t)(code >> (8 - shift));
    }
}

/* Returns the scale's code. */
static uint32_t quantize_block(const ckrt_request *request, const ckrt_block *block) {
    const ckrt_chore *chore = &request->chore;
    const ckrt_narrow *type = &narrow_types[request->preparation->element];
    const uint16_t *source = chore->source.data;
    const float peak = peak_of(&chore->source, block);
    float scale = (peak < CKRT_LEAST_PEAK ? CKRT_LEAST_PEAK : peak) / type->largest;
    const uint32_t scale_code = round_scale_up(&request->preparation->scale_type, &scale);
    for (int64_t row = block->first_row; row < block->end_row; ++row) {
        for (int64_t k = block->first_k; k < block->end_k; ++k) {
            const uint32_t bits = source[ckrt_view_at(&chore->source, block->batch, row, k)];
            const uint8_t code = narrow_value(type, float_of(bits << 16) / scale);
            const int64_t at = ckrt_view_at(&chore->made, block->batch, row, k);
            append_code(chore->made.data, at, request->operand->element_bits, code);
        }
    }
    return scale_code;
}

static void store_scale(const ckrt_request *request, int64_t at, uint32_t code) {
    void *scales = request->chore.partner.data;
    switch (ckrt_partner_of(request)->element_bits) {
    case 8:
        ((uint8_t *)scales)[at] = (uint8_t)code;
        break;
    case 16:
        ((uint16_t *)scales)[at] = (uint16_t)code;
        break;
    default:
        ((float *)scales)[at] = float_of(code);
    }
}

void ckrt_quantize_rows(const ckrt_request *request) {
    const ckrt_chore *chore = &request->chore;
    const int64_t block_k = ckrt_partner_of(request)->inner_ratio.per;
    const int64_t blocks = block_k ? (chore->k + block_k - 1) / block_k : 1;
    const int64_t rows =
        request->preparation->kind == CKRT_PREPARE_QUANTIZE_TENSOR ? chore->rows : 1;
    for (int64_t batch = 0; chore->partner.data != NULL && batch < chore->batch; ++batch) {
        for (int64_t row = 0; row < chore->rows; row += rows) {
            for (int64_t i = 0; i < blocks; ++i) {
                const ckrt_block block = {batch, row, row + rows, i * block_k,
                                          i + 1 < blocks ? (i + 1) * block_k : chore->k};
                store_scale(request, ckrt_view_at(&chore->partner, batch, row, i),
                            quantize_block(request, &block));
            }
        }
    }
}
