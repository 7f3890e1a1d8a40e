#include "verify/palette.h"

#include "base/random.h"
#include "base/whole.h"
#include "device/format.h"

#include <math.h>

/* 28 products of at most 3 x 3 stay under 256, up to which bf16 holds every integer. Sums that go
 * through an epilogue are smaller still, so that few of them saturate an activation. */
enum { MAX_TERMS = 28, MAX_FACTOR = 3, CHAIN_TERMS = 4, CHAIN_FACTOR = 2 };
enum { PAIRS = PALETTE_SIZE / 2 };

int64_t palette_most_terms(const Problem *problem) {
    const double limit = format_integer_limit(problem->types[CKRT_C]);
    return (int64_t)fmin(problem->epilogue.count ? CHAIN_TERMS : MAX_TERMS, limit - 1);
}

static int largest_factor(const Problem *problem) {
    const int factor = problem->epilogue.count ? CHAIN_FACTOR : MAX_FACTOR;
    const int64_t largest_sum = palette_most_terms(problem) * factor * factor;
    return format_integer_limit(problem->types[CKRT_C]) > (double)largest_sum ? factor : 1;
}

static double uniform(uint64_t seed, uint64_t index) {
    return ((double)(random_at(seed, index) >> 12) + 0.5) * 0x1p-52;
}

/* Magnitude number `index` of a sample that has one from each stratum. Floats come from the
 * Box-Muller transform. An i32 has any count of bits, so that some results fit beside it. */
static double usual_magnitude(const ElementType *type, uint64_t seed, uint64_t index) {
    const double share = ((double)index + uniform(seed, 2 * index)) / PAIRS;
    if (type->id == TYPE_I32) {
        return exp2(31 * share);
    }
    if (!type->exponent_bits || type->bits < 8) {
        return share * (format_largest(type) + 1);
    }
    return sqrt(-2 * log(share)) * cos(acos(0) * uniform(seed, 2 * index + 1));
}

/* A float's subnormal values, or its top four binades, as far as `reach` allows. Each binade is
 * as likely as the next. */
static double extreme_magnitude(const ElementType *type, Magnitude magnitude, double reach,
                                double share) {
    if (magnitude == MAGNITUDE_HUGE) {
        return fmin(format_largest(type), reach) * exp2(-4 * share);
    }
    return fmax(format_least_normal(type), 1 / reach) * exp2(-type->mantissa_bits * share);
}

/* Sums of factors within 2^100 of 1 stay in f32's range. One tiny value in 512 is an outlier, as
 * among activations, so that a kernel which treats the two differently has to do both at once. */
static double random_magnitude(const ElementType *type, Magnitude magnitude, uint64_t seed,
                               uint64_t index) {
    if (magnitude == MAGNITUDE_USUAL || !type->exponent_bits) {
        return usual_magnitude(type, seed, index);
    }
    const bool outlier = magnitude == MAGNITUDE_TINY && index == 0 && type->id == TYPE_F16;
    return outlier ? 100 : extreme_magnitude(type, magnitude, 0x1p100, uniform(seed, index));
}

bool palette_has_signs(const Data *data, uint32_t operand) {
    return data->pass == PASS_EXACT || data->tensors[operand].type->exponent_bits ||
           data->test->places[operand].magnitude != MAGNITUDE_HUGE;
}

/* The hardware drops the low bits of a tf32, and a kernel may round them first. The reference keeps
 * them, and allows for either. */
static double convert(const ElementType *stored, const ElementType *mma_types, double value) {
    if (mma_types == stored || mma_types->id == TYPE_TF32) {
        return value;
    }
    const bool wide = stored->bits == 64 || mma_types->bits == 64;
    return format_round(mma_types, wide ? value : (float)value);
}

static void set_entry(Palette *palette, size_t entry, const ElementType *stored,
                      const ElementType *mma_types, double value) {
    palette->codes[0][entry] = format_encode(stored, value);
    palette->values[entry] =
        convert(stored, mma_types, format_decode(stored, palette->codes[0][entry]));
}

static void repeat_entries(Palette *palette, size_t period) {
    for (size_t i = period; i < PALETTE_SIZE; ++i) {
        palette->values[i] = palette->values[i - period];
        for (size_t shift = 0; shift < PALETTE_SHIFTS; ++shift) {
            palette->codes[shift][i] = palette->codes[shift][i - period];
        }
    }
}

static void fill_exact(Palette *palette, const ElementType *stored, int factors) {
    const size_t period = 2 * (size_t)factors;
    for (size_t i = 0; i < period; ++i) {
        const size_t magnitude = 1 + i / 2;
        palette->values[i] = (i % 2 ? -1 : 1) * (double)magnitude;
        for (int shift = 0; shift < PALETTE_SHIFTS; ++shift) {
            palette->codes[shift][i] = format_encode(stored, ldexp(palette->values[i], shift));
        }
    }
    repeat_entries(palette, period);
}

/* Huge integers are the two most negative, so that a sum grows as fast as it can. Subnormal values
 * are left out only where the config lets them be flushed. */
static void fill_random(const Data *data, uint32_t operand, const ElementType *mma_types,
                        uint64_t seed) {
    Palette *palette = &data->palettes[operand];
    const ElementType *stored = data->tensors[operand].type;
    const bool flushed = data->problem->may_flush && mma_types->id == TYPE_F16;
    for (size_t i = 0; i < PAIRS; ++i) {
        if (!palette_has_signs(data, operand)) {
            set_entry(palette, 2 * i, stored, mma_types, -format_largest(stored) - 1);
            set_entry(palette, 2 * i + 1, stored, mma_types, -format_largest(stored));
            continue;
        }
        const double magnitude =
            fmax(random_magnitude(stored, data->test->places[operand].magnitude, seed, i),
                 flushed ? format_least_normal(mma_types) : 0);
        set_entry(palette, 2 * i, stored, mma_types, magnitude);
        set_entry(palette, 2 * i + 1, stored, mma_types, -magnitude);
    }
}

/* Usual random scales bring their operand's elements to about 1. */
static void fill_scales(const Data *data, uint32_t operand, Palette *palette, uint64_t seed) {
    const Tensor *tensor = &data->tensors[operand];
    const Magnitude magnitude = data->test->places[operand].magnitude;
    const Palette *factor = &data->palettes[tensor->side];
    const bool exact = data->pass == PASS_EXACT;
    double squares = 0;
    for (size_t i = 0; i < PALETTE_SIZE; ++i) {
        squares += factor->values[i] * factor->values[i];
    }
    const size_t period = exact ? factor->shifts : PALETTE_SIZE;
    for (size_t i = 0; i < period; ++i) {
        const double scale =
            exact ? ldexp(1, -(int)i)
            : magnitude != MAGNITUDE_USUAL
                ? extreme_magnitude(tensor->type, magnitude, INFINITY, uniform(seed, i))
                : exp2(3 * uniform(seed, i) - 2) / sqrt(squares / PALETTE_SIZE);
        set_entry(palette, i, tensor->type, tensor->type, scale);
    }
    repeat_entries(palette, period);
}

/* Exact ones keep the stored elements within 4 bits. Random ones are quarters. */
static void fill_zeros(const Data *data, const Tensor *tensor, Palette *palette) {
    const bool exact = data->pass == PASS_EXACT;
    const size_t period = exact ? 3 : 61;
    for (size_t i = 0; i < period; ++i) {
        set_entry(palette, i, tensor->type, tensor->type,
                  exact ? (double)i - 1 : (double)i / 4 - 8);
    }
    repeat_entries(palette, period);
}

static void fill_signed(const Data *data, uint32_t operand, Palette *palette, uint64_t seed) {
    const ElementType *stored = data->tensors[operand].type;
    const ElementType *mma_types = operand <= CKRT_B ? data->problem->mma_types[operand] : stored;
    palette->shifts = stored->bits < 8 || mma_types->bits < 8 ? 2 : PALETTE_SHIFTS;
    if (data->pass == PASS_EXACT) {
        fill_exact(palette, stored, largest_factor(data->problem));
    } else {
        fill_random(data, operand, mma_types, seed);
    }
    for (size_t shift = 0; shift < PALETTE_SHIFTS; ++shift) {
        palette->codes[shift][PALETTE_SIZE + 1] = format_encode(stored, -0.0);
    }
}

void palettes_fill(Data *data) {
    for (uint32_t i = 0; i < data->problem->operand_count; ++i) {
        const Tensor *tensor = &data->tensors[i];
        const uint64_t seed = random_at(~data_seed_of(data, i), i);
        if (!tensor->present || !tensor->read || tensor->purpose >= FOR_K_INDEX ||
            tensor->storage == STORED_POSITIONS) {
            continue;
        }
        if (tensor->purpose == FOR_SCALE) {
            fill_scales(data, i, &data->palettes[i], seed);
        } else if (tensor->purpose == FOR_ZERO) {
            fill_zeros(data, tensor, &data->palettes[i]);
        } else {
            fill_signed(data, i, &data->palettes[i], seed);
        }
    }
}
