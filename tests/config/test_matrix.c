/* From alternatives to operations and candidates. */
#include "reading.h"

#define F16 " a_type=f16 b_type=f16"

static const char *expand(void **state, const char *text) {
    return spell_config(arena_of(state), read_text(arena_of(state), text));
}

static void problem_keys_make_operations(void **state) {
    assert_string_equal(expand(state, LIBRARY "[gemm.op]\nlayout = rcr, crr\ntype = f16, bf16"),
                        "op_f16_rcr" F16 " layout=rcr\n"
                        "op_f16_crr" F16 " layout=crr\n"
                        "op_bf16_rcr a_type=bf16 b_type=bf16 layout=rcr\n"
                        "op_bf16_crr a_type=bf16 b_type=bf16 layout=crr\n");
}

static void kernel_keys_make_candidates(void **state) {
    assert_string_equal(expand(state, GEMM "stages = auto, 2\nwaves = 1..4 step 2 x 2, 8x1,"),
                        "op" F16 " waves=1x2\nop" F16 " waves=1x2 stages=2\n"
                        "op" F16 " waves=3x2\nop" F16 " waves=3x2 stages=2\n"
                        "op" F16 " waves=8x1\nop" F16 " waves=8x1 stages=2\n");
}

static void a_section_overrides_the_defaults(void **state) {
    assert_string_equal(expand(state, LIBRARY "[gemm.own]\ntype = f16\nstages = auto\n[gemm.heir]\n"
                                              "[defaults]\na_type = i8\nb_type = i4\nstages = 2"),
                        "own" F16 "\nheir a_type=i8 b_type=i4 stages=2\n");
}

static void scale_goes_to_the_narrow_operands(void **state) {
    assert_string_equal(expand(state, GEMM "b_type = i4\nscale = group"),
                        "op a_type=f16 b_type=i4 b_scale=group\n");
}

static void shapes_are_one_list(void **state) {
    const Reading reading =
        read_text(arena_of(state), GEMM "shapes = 1..100 step 16 x 2 x 3,\n  1099511627776x5x6");
    assert_int_equal(reading.config->operation_count, 1);
    const Operation *operation = reading.config->operations;
    assert_int_equal(operation->candidate_count, 1);
    assert_int_equal(operation->shape_count, 2);
    assert_memory_equal(&operation->shapes[0].m, (&(Range){1, 97, 16}), sizeof(Range));
    assert_int_equal(operation->shapes[1].m.first, INT64_C(1) << 40);
    assert_int_equal(operation->shapes[1].k.last, 6);
}

static void a_product_of_ranges_has_each_point_once(void **state) {
    Arena *arena = arena_of(state);
    uint64_t seed = 4;
    for (int round = 0; round < 100; ++round) {
        size_t n[6];
        for (size_t i = 0; i < COUNT_OF(n); ++i) {
            n[i] = 1 + pick_below(&seed, 7);
        }
        Text wanted = {0};
        for (size_t m = n[0]; m <= n[0] + n[1]; m += n[2]) {
            for (size_t k = n[3]; k <= n[3] + n[4]; k += n[5]) {
                text_format(&wanted, "op" F16 " tile=%zux9x%zu\n", m, k);
            }
        }
        const char *text =
            arena_format(arena, GEMM "tile = %zu..%zu step %zu x 9 x %zu..%zu step %zu", n[0],
                         n[0] + n[1], n[2], n[3], n[3] + n[4], n[5]);
        assert_string_equal(expand(state, text), text_finish(&wanted, arena));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(problem_keys_make_operations),
        FIXTURE_TEST(kernel_keys_make_candidates),
        FIXTURE_TEST(a_section_overrides_the_defaults),
        FIXTURE_TEST(scale_goes_to_the_narrow_operands),
        FIXTURE_TEST(shapes_are_one_list),
        FIXTURE_TEST(a_product_of_ranges_has_each_point_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
