/* RDNA's matrix instructions, against the tables of "Matrix Element Storage in VGPRs" in RDNA4's
 * guide and the figures in RDNA3's. test_matrix.c holds them to AMD's calculator. */
#include "product.h"

#include <string.h>

enum { SIDE = 16, MAX_PRODUCTS = 64 };

static void add_slot(Product *product, Slot slot) {
    product->slots[product->slot_count++] = slot;
}

/* On RDNA4, one bit of k picks the half of the wave, and the others number a lane's elements. */
static unsigned half_bit(const Product *product) {
    const unsigned dense = product->a.bits == 16 ? 4
                           : product->sparse     ? product->k / 4
                                                 : product->k / 2;
    return product->sparse ? 2 * dense : dense;
}

static void lay_out_factors(Product *product, bool rdna3, unsigned index, unsigned k) {
    const unsigned bit = half_bit(product);
    const unsigned item = rdna3 ? k : k / (2 * bit) * bit + k % bit;
    for (unsigned half = 0; half < 2; ++half) {
        const unsigned lane = SIDE * half + index;
        if (!rdna3 && half != k / bit % 2) {
            continue;
        }
        add_slot(product, (Slot){'B', lane, item * product->b.bits, 0, k, index});
        if (!product->sparse) {
            add_slot(product, (Slot){'A', lane, item * product->a.bits, 0, index, k});
        } else if (k % 4 == 0) {
            add_slot(product, (Slot){'A', lane, item / 2 * product->a.bits, 0, index, k});
            add_slot(product, (Slot){'I', lane, item, 0, index, k});
        }
    }
}

static Product laid_out(Fixture *fixture, const char *arch, const char *opcode) {
    const bool rdna3 = arch[4] == '1';
    Product product = product_named(fixture, arch, opcode);
    for (unsigned i = 0; i < SIDE; ++i) {
        for (unsigned k = 0; k < product.k; ++k) {
            lay_out_factors(&product, rdna3, i, k);
        }
        for (unsigned j = 0; j < SIDE; ++j) {
            add_slot(&product,
                     rdna3 ? (Slot){'D', i % 2 * SIDE + j, i / 2 * 32, 0, i, j}
                           : (Slot){'D', i / 8 * SIDE + j, i % 8 * product.d.bits, 0, i, j});
        }
    }
    return product;
}

/* Each also runs with the modifiers that change its layout or its types. */
static void expect_forms(Fixture *fixture, const char *arch, const char *const *opcodes,
                         size_t count) {
    Product products[MAX_PRODUCTS];
    size_t made = 0;
    for (size_t i = 0; i < count; ++i) {
        const Product plain = products[made++] = laid_out(fixture, arch, opcodes[i]);
        Product other = plain;
        other.index_key = plain.sparse && plain.k == 32;
        other.index_bit = 16 * other.index_key;
        if (!plain.a.exponent_bits) {
            other.modifiers = i % 2 ? "neg_lo:[0,1,0]" : "neg_lo:[1,0,0]";
            (i % 2 ? &other.a : &other.b)->is_unsigned = true;
        } else if (plain.d.bits == 16 && arch[4] == '1') {
            other.modifiers = "op_sel:[0,0,1]";
            other.result_bit = 16;
        }
        if (other.index_key || other.modifiers != plain.modifiers) {
            products[made++] = other;
        }
    }
    expect_products(fixture, arch, products, made);
}

#define COMMON(kind, k)                                                       \
    "v_" kind "_f32_16x16x" k "_f16", "v_" kind "_f32_16x16x" k "_bf16",      \
        "v_" kind "_f16_16x16x" k "_f16", "v_" kind "_bf16_16x16x" k "_bf16", \
        "v_" kind "_i32_16x16x" k "_iu8", "v_" kind "_i32_16x16x" k "_iu4"
#define FP8(name) name "_fp8_fp8", name "_fp8_bf8", name "_bf8_fp8", name "_bf8_bf8"

static void every_form_of_rdna3(void **state) {
    static const char *const opcodes[] = {COMMON("wmma", "16")};
    expect_forms(*state, "gfx1100", opcodes, COUNT_OF(opcodes));
}

static void every_form_of_rdna4(void **state) {
    static const char *const opcodes[] = {
        COMMON("wmma", "16"),   FP8("v_wmma_f32_16x16x16"),   "v_wmma_i32_16x16x32_iu4",
        COMMON("swmmac", "32"), FP8("v_swmmac_f32_16x16x32"), "v_swmmac_i32_16x16x64_iu4"};
    expect_forms(*state, "gfx1201", opcodes, COUNT_OF(opcodes));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_rdna3),
        cmocka_unit_test(every_form_of_rdna4),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
