/* The inputs of a test. Each element is a function of the seed and its position, so a test makes
 * only those that it needs, and the reference never reads what a kernel could have touched. */
#ifndef CHECK_DATA_H
#define CHECK_DATA_H

#include "plan/library.h"

typedef enum Pass {
    /* Small integers, none of them zero. All but a few products of each sum cancel in pairs that
     * lie anywhere along K. The sum is thus an integer whose two neighbours are also values of C's
     * type, so one product too few or too many always changes it, however deep K is. */
    PASS_EXACT,
    /* Standard normal floats, none of them subnormal, or integers from the type's whole range. */
    PASS_RANDOM,
    PASS_COUNT
} Pass;

enum { PALETTE_BITS = 12, PALETTE_SIZE = 1 << PALETTE_BITS };

/* The values that an operand's elements are drawn from. An odd entry negates the one before it. */
typedef struct Palette {
    double values[PALETTE_SIZE];
    uint64_t codes[PALETTE_SIZE];
} Palette;

typedef struct Data {
    const Problem *problem;
    Pass pass;
    uint64_t seed;
    Palette *palettes; /* of A and B */
    uint64_t *keys;    /* of each k. A pair's differ only in bit 0, which negates B. */
    int64_t *terms;    /* the k whose products do not cancel */
    int64_t term_count;
} Data;

const char *pass_name(Pass pass);

Data data_make(Arena *arena, const Problem *problem, int64_t depth, Pass pass, uint64_t seed);

/* The values of row `index` of A, or column `index` of B, at each of `count` values of k. */
void data_values(const Data *data, uint32_t operand, int64_t index, const int64_t *ks,
                 int64_t count, double *values);

/* Writes `count` elements of one line of an input as it is stored, from element `first` on.
 * `bytes` is the start of the line. */
void data_store(const Data *data, uint32_t operand, int64_t line, int64_t first, int64_t count,
                void *bytes);

#endif
