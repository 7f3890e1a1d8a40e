#include "check/data.h"

#include "check/format.h"
#include "check/random.h"

#include <math.h>
#include <string.h>

/* 28 products of at most 3 x 3 stay under 256, up to which bf16 holds every integer. */
enum { MAX_TERMS = 28, MAX_FACTOR = 3 };
/* The sequences that come from one seed. */
enum { STREAM_KEYS, STREAM_ORDER, STREAM_PALETTE, STREAM_LINES = STREAM_PALETTE + 2 };

const char *pass_name(Pass pass) {
    return pass == PASS_EXACT ? "exact" : "random";
}

static double uniform(uint64_t seed, uint64_t index) {
    return ((double)(random_at(seed, index) >> 12) + 0.5) * 0x1p-52;
}

/* Floats come from the Box-Muller transform. Subnormal ones are left out because some matrix
 * instructions flush them. */
static double random_magnitude(const Problem *problem, const ElementType *type, uint64_t seed) {
    if (!type->exponent_bits) {
        return floor(uniform(seed, 0) * (format_largest(type) + 1));
    }
    const double value = sqrt(-2 * log(uniform(seed, 0))) * cos(acos(0) * uniform(seed, 1));
    return fmax(value, fmax(format_least_normal(type), format_least_normal(problem->fed[CKRT_A])));
}

static int64_t largest_factor(const Problem *problem) {
    const double limit = format_integer_limit(problem->types[CKRT_C]);
    return limit > MAX_TERMS * MAX_FACTOR * MAX_FACTOR ? MAX_FACTOR : 1;
}

static void fill_palette(Data *data, uint32_t operand) {
    const ElementType *type = data->problem->types[operand];
    const uint64_t seed = random_at(data->seed, STREAM_PALETTE + operand);
    const int64_t factors = largest_factor(data->problem);
    Palette *palette = &data->palettes[operand];
    for (int64_t i = 0; i < PALETTE_SIZE / 2; ++i) {
        const double magnitude =
            data->pass == PASS_EXACT
                ? (double)(1 + i % factors)
                : random_magnitude(data->problem, type, random_at(seed, (uint64_t)i));
        palette->codes[2 * i] = format_encode(type, magnitude);
        palette->codes[2 * i + 1] = format_encode(type, -magnitude);
        palette->values[2 * i] = format_decode(type, palette->codes[2 * i]);
        palette->values[2 * i + 1] = -palette->values[2 * i];
    }
}

/* Shuffles K, keeps the first few as the terms, and pairs off the others. */
static void pair_off(Data *data, int64_t depth) {
    const uint64_t seed = random_at(data->seed, STREAM_ORDER);
    int64_t *order = data->terms;
    for (int64_t i = depth - 1; i > 0; --i) {
        const int64_t other = random_below(seed, i, i + 1);
        const int64_t k = order[i];
        order[i] = order[other];
        order[other] = k;
    }
    const double limit = format_integer_limit(data->problem->types[CKRT_C]);
    const int64_t most = (int64_t)fmin(MAX_TERMS, limit - 1);
    data->term_count = depth <= most ? depth : most - (depth - most) % 2;
    for (int64_t i = data->term_count; i < depth; i += 2) {
        data->keys[order[i + 1]] = data->keys[order[i]] ^ 1;
    }
}

Data data_make(Arena *arena, const Problem *problem, int64_t depth, Pass pass, uint64_t seed) {
    Data data = {.problem = problem,
                 .pass = pass,
                 .seed = seed,
                 .palettes = ARENA_NEW(arena, Palette, 2),
                 .keys = ARENA_NEW(arena, uint64_t, (size_t)depth),
                 .terms = ARENA_NEW(arena, int64_t, (size_t)depth),
                 .term_count = depth};
    fill_palette(&data, CKRT_A);
    fill_palette(&data, CKRT_B);
    const uint64_t key_seed = random_at(seed, STREAM_KEYS);
    for (int64_t k = 0; k < depth; ++k) {
        data.keys[k] = random_at(key_seed, (uint64_t)k);
        data.terms[k] = k;
    }
    if (pass == PASS_EXACT) {
        pair_off(&data, depth);
    }
    return data;
}

static uint64_t line_seed(const Data *data, uint32_t operand) {
    return random_at(data->seed, STREAM_LINES + operand);
}

/* Both keys are random already, so one square mixes them well enough. */
static inline size_t palette_entry(uint32_t operand, uint64_t index_key, uint64_t k_key) {
    const uint64_t x = index_key ^ (k_key | 1);
    return (size_t)((x * x) >> (64 - PALETTE_BITS) ^ (k_key & (operand == CKRT_B)));
}

void data_values(const Data *data, uint32_t operand, int64_t index, const int64_t *ks,
                 int64_t count, double *values) {
    const uint64_t key = random_at(line_seed(data, operand), (uint64_t)index);
    const double *palette = data->palettes[operand].values;
    for (int64_t i = 0; i < count; ++i) {
        values[i] = palette[palette_entry(operand, key, data->keys[ks[i]])];
    }
}

static inline void put(const ElementType *type, int bits, void *bytes, int64_t at, uint64_t code) {
    if (bits == 16) {
        const uint16_t half = (uint16_t)code;
        memcpy((char *)bytes + 2 * at, &half, sizeof half);
    } else {
        format_put(type, bytes, at, code);
    }
}

void data_store(const Data *data, uint32_t operand, int64_t line, int64_t first, int64_t count,
                void *bytes) {
    const ElementType *type = data->problem->types[operand];
    const int bits = type->bits;
    const uint64_t *codes = data->palettes[operand].codes;
    const uint64_t *keys = data->keys;
    const uint64_t seed = line_seed(data, operand);
    if (data->problem->operands[operand].inner == CKRT_K) {
        const uint64_t key = random_at(seed, (uint64_t)line);
        for (int64_t k = first; k < first + count; ++k) {
            put(type, bits, bytes, k, codes[palette_entry(operand, key, keys[k])]);
        }
        return;
    }
    for (int64_t i = first; i < first + count; ++i) {
        const uint64_t key = random_at(seed, (uint64_t)i);
        put(type, bits, bytes, i, codes[palette_entry(operand, key, keys[line])]);
    }
}
