/* The small formats follow the OCP's FP8 and Microscaling specifications, and for FNUZ the CDNA3
 * guide's table of small float formats. */
#include "isa/floats.h"

#include <pthread.h>

/* The bits of a finite size in a format without a largest exponent. */
static uint32_t round_size(double size, int fraction_bits, int bias) {
    int exponent = (int)(sim_f64_bits(size) >> 52) - 1023;
    exponent = exponent < 1 - bias ? 1 - bias : exponent;
    const double unit = sim_f64_value((uint64_t)(1023 + fraction_bits - exponent) << 52);
    const uint32_t steps = (uint32_t)lrint(size * unit);
    return ((uint32_t)(exponent + bias - 1) << fraction_bits) + steps;
}

uint16_t sim_f16_round(double value) {
    const uint64_t bits = sim_f64_bits(value);
    const uint32_t size = isnan(value)            ? 0x7e00 | (uint32_t)(bits >> 42 & 0x3ff)
                          : fabs(value) >= 65520. ? 0x7c00
                                                  : round_size(fabs(value), 10, 15);
    return (uint16_t)((bits >> 48 & 0x8000) | size);
}

uint16_t sim_f16_toward_zero(float value) {
    const uint16_t nearest = sim_f16_round(value);
    return (uint16_t)(nearest - (fabsf(sim_f16_value(nearest)) > fabsf(value)));
}

typedef struct {
    unsigned bits;
    int fraction_bits, bias;
    uint32_t largest, infinity, nan; /* patterns; 0 where there is none */
} small_format;

static const small_format formats[SIM_SMALL_FORMATS] = {
    [SIM_E4M3] = {8, 3, 7, .largest = 0x7e, .nan = 0x7f},
    [SIM_E5M2] = {8, 2, 15, .largest = 0x7b, .infinity = 0x7c, .nan = 0x7f},
    [SIM_E2M3] = {6, 3, 1, .largest = 0x1f},
    [SIM_E3M2] = {6, 2, 3, .largest = 0x1f},
    [SIM_E2M1] = {4, 1, 1, .largest = 0x7},
    [SIM_E4M3_FNUZ] = {8, 3, 8, .largest = 0x7f, .nan = 0x80},
    [SIM_E5M2_FNUZ] = {8, 2, 16, .largest = 0x7f, .nan = 0x80},
};

/* Written once. */
static float values[SIM_SMALL_FORMATS][256];
static pthread_once_t values_once = PTHREAD_ONCE_INIT;

static float small_value(const small_format *format, uint32_t pattern) {
    const uint32_t sign = 1U << (format->bits - 1);
    const uint32_t size = pattern & (sign - 1);
    if (size > format->largest || (format->nan && pattern == format->nan)) {
        return size && size == format->infinity ? (pattern & sign ? -INFINITY : INFINITY) : NAN;
    }
    const int exponent = (int)(size >> format->fraction_bits);
    const uint32_t one = 1U << format->fraction_bits;
    const float value = ldexpf((float)((size & (one - 1)) + (exponent ? one : 0)),
                               (exponent ? exponent : 1) - format->bias - format->fraction_bits);
    return pattern & sign ? -value : value;
}

static void fill_values(void) {
    for (unsigned format = 0; format < SIM_SMALL_FORMATS; ++format) {
        for (uint32_t pattern = 0; pattern < 256; ++pattern) {
            values[format][pattern] = small_value(&formats[format], pattern);
        }
    }
}

unsigned sim_small_bits(sim_small_format format) {
    return formats[format].bits;
}

const float *sim_small_values(sim_small_format format) {
    pthread_once(&values_once, fill_values);
    return values[format];
}

uint8_t sim_small_round(sim_small_format which, double value, bool saturate) {
    const small_format *format = &formats[which];
    const uint32_t sign = signbit(value) ? 1U << (format->bits - 1) : 0;
    if (isnan(value) && format->nan) {
        return (uint8_t)(sign | format->nan);
    }
    const uint32_t size = fabs(value) < 0x1p20
                              ? round_size(fabs(value), format->fraction_bits, format->bias)
                              : UINT32_MAX;
    if (size <= format->largest) {
        return (uint8_t)(size == 0 && format->nan == 0x80 ? 0 : sign | size);
    }
    if (!format->nan || (saturate && isfinite(value))) {
        return (uint8_t)(sign | format->largest);
    }
    return (uint8_t)(sign | (format->infinity ? format->infinity : format->nan));
}
