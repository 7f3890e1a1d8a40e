/* The data and the reference, against plain loops. */
#include "base/random.h"
#include "device/format.h"
#include "hw/spellings.h"
#include "support.h"
#include "verify/reference.h"

#include <math.h>

enum { SIDE = 13 };

typedef struct Product {
    Case test;
    Tensor tensors[CKRT_MAX_OPERANDS];
    Data data;
    int64_t depth;
    double *lines[2][SIDE]; /* rows of A and columns of B, decoded from how they are stored */
    Reference *reference;
} Product;

static Product *multiply(Arena *arena, const char *keys, int64_t depth, Pass pass) {
    const Problem *problem = support_operation(arena, "gfx942", keys)->problem;
    Product *product = ARENA_NEW(arena, Product, 1);
    *product = (Product){.test.shape = {.extent = {200, 200, depth}},
                         .depth = depth,
                         .reference = ARENA_NEW(arena, Reference, 1)};
    tensors_describe(problem, &product->test, product->tensors);
    product->data = data_make(arena, problem, &product->test, product->tensors, pass);
    int64_t *indices = ARENA_NEW(arena, int64_t, SIDE);
    void *stored = ARENA_NEW(arena, double, (size_t)depth);
    for (uint32_t operand = CKRT_A; operand <= CKRT_B; ++operand) {
        for (int64_t i = 0; i < SIDE; ++i) {
            indices[i] = i * i;
            product->lines[operand][i] = ARENA_NEW(arena, double, (size_t)depth);
            store_stretch(product->tensors, data_supply(&product->data),
                          (Stretch){.operand = operand, .line = indices[i], .count = depth},
                          stored);
            format_load(problem->types[operand], stored, 0, depth, product->lines[operand][i]);
        }
        product->reference->sides[operand].indices = indices;
        product->reference->sides[operand].count = SIDE;
    }
    reference_compute(product->reference, &product->data, 0);
    return product;
}

static double rate_of(const Product *product) {
    return reference_error_rate(&product->data, target_find("gfx942"));
}

static double term(const Product *product, int element, int64_t k) {
    return product->lines[CKRT_A][element / SIDE][k] * product->lines[CKRT_B][element % SIDE][k];
}

/* A matrix unit that aligns each 32 products to their largest, and keeps 14 bits. */
static void gfx950_may_drop_small_fp8_products(void **state) {
    (void)state;
    Arena arena = {0};
    for (int64_t depth = 32; depth <= 8192; depth *= 16) {
        const Product *product = multiply(&arena, "type = fp8\nc_type = f32", depth, PASS_RANDOM);
        const double rate = reference_error_rate(&product->data, target_find("gfx950"));
        int beyond_f32 = 0;
        for (int i = 0; i < SIDE * SIDE; ++i) {
            double error = 0;
            for (int64_t first = 0; first < depth; first += 32) {
                double largest = 0;
                for (int64_t k = first; k < first + 32; ++k) {
                    largest = fmax(largest, fabs(term(product, i, k)));
                }
                const double unit = ldexp(1, ilogb(largest) - 14);
                for (int64_t k = first; k < first + 32; ++k) {
                    error += term(product, i, k) - floor(term(product, i, k) / unit) * unit;
                }
            }
            const double peak = reference_peak(product->reference, i / SIDE, i % SIDE);
            assert_true(error <= rate * peak);
            beyond_f32 += error > rate_of(product) * peak;
        }
        assert_true(depth > 32 || beyond_f32 > 0);
    }
    arena_free(&arena);
}

static void check_exact(Arena *arena, const char *input, const char *output, int64_t depth) {
    const char *keys = arena_format(arena, "type = %s\nc_type = %s", input, output);
    const Product product = *multiply(arena, keys, depth, PASS_EXACT);
    const ElementType *c = type_find(output);
    assert_true(rate_of(&product) == 0);
    for (int i = 0; i < SIDE * SIDE; ++i) {
        double sum = 0;
        for (int64_t k = 0; k < depth; ++k) {
            const double value = term(&product, i, k);
            assert_true(fabs(value) >= 1 && fabs(value) <= 9 && value == floor(value));
            sum += value;
        }
        assert_true(sum == product.reference->sums[i / SIDE][i % SIDE]);
        for (int change = -9; change <= 9; ++change) {
            assert_int_equal(reference_allows(c, (Estimate){sum, 0}, format_round(c, sum + change)),
                             change == 0);
        }
    }
}

static void one_product_more_or_less_always_shows(void **state) {
    Arena *arena = &((Fixture *)*state)->arena;
    static const char *const types[][2] = {
        {"f64", "f64"},       {"f32", "bf16"},         {"tf32", "f32"}, {"f16", "f16"},
        {"bf16", "e4m3"},     {"f16", "e5m2"},         {"i8", "i32"},   {"i8", "i8"},
        {"e4m3fnuz", "bf16"}, {"e5m2fnuz", "e5m2fnuz"}};
    for (size_t i = 0; i < COUNT_OF(types); ++i) {
        for (int64_t depth = 0; depth < 300; depth += depth < 32 ? 1 : 89) {
            check_exact(arena, types[i][0], types[i][1], depth);
        }
    }
    check_exact(arena, "bf16", "bf16", 65537);
}

/* Were pairs neighbours, a whole step along K could go missing unseen. */
static void a_missing_stretch_of_k_shows(void **state) {
    const Product product = *multiply(&((Fixture *)*state)->arena, "type = bf16", 4096, PASS_EXACT);
    for (int64_t first = 0; first < product.depth; first += 8) {
        int changed = 0;
        for (int i = 0; i < SIDE * SIDE; ++i) {
            double sum = 0;
            for (int64_t k = first; k < first + 8; ++k) {
                sum += term(&product, i, k);
            }
            changed += sum != 0;
        }
        assert_true(changed > SIDE * SIDE * 3 / 4);
    }
}

static void random_data_is_standard_normal(void **state) {
    const Product product =
        *multiply(&((Fixture *)*state)->arena, "type = f16", 16384, PASS_RANDOM);
    double mean = 0;
    double variance = 0;
    double sum_variance = 0;
    for (int64_t k = 0; k < product.depth; ++k) {
        const double value = product.lines[CKRT_A][3][k];
        assert_true(fabs(value) >= 0x1p-14);
        mean += value / (double)product.depth;
        variance += value * value / (double)product.depth;
    }
    for (int i = 0; i < SIDE * SIDE; ++i) {
        sum_variance += pow(product.reference->sums[i / SIDE][i % SIDE], 2) / (SIDE * SIDE);
    }
    assert_true(fabs(mean) < 0.04 && fabs(variance - 1) < 0.12);
    assert_true(fabs(sum_variance / (double)product.depth - 1) < 0.4);
}

static double truncate_to_f32(double value) {
    const float rounded = (float)value;
    return fabs((double)rounded) > fabs(value) ? nextafterf(rounded, 0) : rounded;
}

static void the_bound_allows_truncation_but_not_a_narrow_sum(void **state) {
    const ElementType *c = type_get(TYPE_BF16);
    for (int64_t depth = 16; depth <= 16384; depth *= 4) {
        const Product product =
            *multiply(&((Fixture *)*state)->arena, "type = bf16", depth, PASS_RANDOM);
        int caught = 0;
        for (int i = 0; i < SIDE * SIDE; ++i) {
            const double exact = product.reference->sums[i / SIDE][i % SIDE];
            const double error =
                rate_of(&product) * reference_peak(product.reference, i / SIDE, i % SIDE);
            double truncated = 0;
            double narrow = 0;
            for (int64_t k = 0; k < depth; ++k) {
                truncated = truncate_to_f32(truncated + term(&product, i, k));
                narrow = format_round(c, narrow + term(&product, i, k));
            }
            assert_true(fabs(truncated - exact) <= error);
            assert_false(reference_allows(c, (Estimate){exact, error}, NAN));
            caught += !reference_allows(c, (Estimate){exact, error}, narrow);
        }
        assert_true(caught > SIDE * SIDE / 3);
    }
}

/* Against rounding both ends, for values near every kind of boundary. */
static void the_shortcut_agrees_with_rounding(void **state) {
    (void)state;
    static const TypeId types[] = {TYPE_F32,  TYPE_F16,      TYPE_BF16,
                                   TYPE_E4M3, TYPE_E5M2FNUZ, TYPE_I8};
    for (uint64_t i = 0; i < 200000; ++i) {
        const ElementType *type = type_get(types[i % COUNT_OF(types)]);
        const double scale = ldexp(1, (int)random_below(1, (int64_t)i, 36) - 20);
        const double unit = scale * ldexp(1, -type->mantissa_bits - 2);
        const Estimate estimate = {scale + unit * (double)(random_below(2, (int64_t)i, 33) - 16),
                                   unit * (double)random_below(3, (int64_t)i, 2)};
        const double got = format_round(
            type, estimate.value + unit * (double)(random_below(4, (int64_t)i, 17) - 8));
        assert_int_equal(reference_allows(type, estimate, got),
                         got >= format_round(type, estimate.value - estimate.error) &&
                             got <= format_round(type, estimate.value + estimate.error));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_product_more_or_less_always_shows),
        cmocka_unit_test(a_missing_stretch_of_k_shows),
        cmocka_unit_test(random_data_is_standard_normal),
        cmocka_unit_test(the_bound_allows_truncation_but_not_a_narrow_sum),
        cmocka_unit_test(gfx950_may_drop_small_fp8_products),
        cmocka_unit_test(the_shortcut_agrees_with_rounding),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
