/* Tests one matrix instruction against a description of where its elements lie. */
#ifndef TESTS_SIM_PRODUCT_H
#define TESTS_SIM_PRODUCT_H

#include "snippet.h"

/* An element of A, B or D, or with 'I' a pair of sparse positions. A slot of a sparse A holds the
 * two kept values of the group of four that starts at `column`. */
typedef struct Slot {
    char operand;
    unsigned lane, bit, block, row, column;
} Slot;

enum { MAX_SLOTS = 8192 };

/* A float of these widths, or with no exponent an integer. */
typedef struct Number {
    unsigned bits, exponent_bits;
    int bias;
    bool is_unsigned;
} Number;

/* By a name as the opcodes have it; "fp8" and "bf8" are the arch's own. */
Number number_named(const char *name, const char *arch);

typedef struct Product {
    const char *opcode, *modifiers;
    Number a, b, d;
    unsigned side, k;
    bool sparse;
    unsigned index_bit;  /* where the set of positions that `modifiers` picks starts */
    bool index_key;      /* SWMMAC's second set is picked by this, beside `modifiers` */
    unsigned result_bit; /* likewise, where a 16-bit D starts in RDNA3's registers */
    bool scaled;         /* with bytes 1 of A's scales and 2 of B's, which `modifiers` picks */
    Slot *slots;
    size_t slot_count;
} Product;

/* A name such as v_smfmac_f32_16x16x64_fp8_bf8 says all but the layout. */
Product product_named(Fixture *fixture, const char *arch, const char *opcode);

/* Runs each on seeded data whose sums are exact, with the host's vector instructions and without.
 * Fails the test if any element differs. */
void expect_products(Fixture *fixture, const char *arch, const Product *products, size_t count);

#endif
