/* Number formats, by their bits. */
#ifndef SIM_ISA_FLOATS_H
#define SIM_ISA_FLOATS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { SIM_F32_NAN = 0x7fc00000 };

static inline float sim_f32_value(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t sim_f32_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double sim_f64_value(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t sim_f64_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* A denormal becomes a zero of its sign. */
static inline uint32_t sim_f32_flush(uint32_t bits) {
    return bits & 0x7f800000 ? bits : bits & 0x80000000;
}

/* The low 16 bits count. */
static inline float sim_f16_value(uint32_t bits) {
    const uint32_t size = bits & 0x7fff;
    const uint32_t wide = size >= 0x7c00  ? size << 13 | 0x7f800000
                          : size >= 0x400 ? (size << 13) + 0x38000000
                                          : sim_f32_bits((float)size * 0x1p-24F);
    return sim_f32_value((bits & 0x8000) << 16 | wide);
}

static inline float sim_bf16_value(uint32_t bits) {
    return sim_f32_value(bits << 16);
}

/* These round to nearest, ties to even, and keep NaN. */
uint16_t sim_f16_round(double value);

static inline uint16_t sim_bf16_round(float value) {
    const uint32_t bits = sim_f32_bits(value);
    return (uint16_t)(isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

uint16_t sim_f16_toward_zero(float value);

/* Formats of 8 bits and fewer. The first five are in the order of f8f6f4's cbsz and blgp. */
typedef enum {
    SIM_E4M3,
    SIM_E5M2,
    SIM_E2M3,
    SIM_E3M2,
    SIM_E2M1,
    SIM_E4M3_FNUZ,
    SIM_E5M2_FNUZ,
    SIM_SMALL_FORMATS,
} sim_small_format;

unsigned sim_small_bits(sim_small_format format);
/* The value of each of the format's bit patterns. */
const float *sim_small_values(sim_small_format format);
/* Rounds to nearest even. What is too large gives the largest value with `saturate`, or where the
 * format has nothing else; otherwise infinity, or failing that NaN. */
uint8_t sim_small_round(sim_small_format which, double value, bool saturate);

#endif
