/* What a call may say of batches, groups, scales and narrow types. */
#include "../plan/described.h"
#include "fixture.h"

typedef struct Call {
    const Described *described;
    ckrt_problem problem;
} Call;

static Call start_call(void **state, const char *keys, int64_t m, int64_t n, int64_t k) {
    Call call = {describe(&((Fixture *)*state)->arena, "gfx942", keys), {.extent = {m, n, k}}};
    for (uint32_t i = 0; i < call.described->problem.operand_count; ++i) {
        if (!call.described->problem.operands[i].optional) {
            call.problem.tensors[i].data = (const void *)0x10000;
        }
    }
    return call;
}

static ckrt_tensor *tensor(Call *call, const char *name) {
    return &call->problem.tensors[operand_named(call->described, name)];
}

static ckrt_status resolve(Call *call) {
    return ckrt_resolve(&call->described->operation, &call->problem);
}

static void assert_bad(Call call, const char *part) {
    assert_refused(resolve(&call), CKRT_BAD_ARGUMENT, part);
}

static void batches_broadcast_but_never_overlap_where_written(void **state) {
    Call call = start_call(state, "type = f16", 4, 6, 8);
    call.problem.batch = 3;
    assert_bad(call, "c is written, but its 3 batches overlap: stride_c is 0, and each spans 24");
    tensor(&call, "c")->stride = 23;
    assert_bad(call, "stride_c is 23");
    *tensor(&call, "c") = (ckrt_tensor){.data = &call, .ld = 17, .stride = 6};
    assert_bad(call, "overlap");
    tensor(&call, "c")->ld = 18;
    assert_ok(resolve(&call));
    tensor(&call, "a")->stride = -32;
    assert_bad(call, "stride_a is -32");
    tensor(&call, "a")->stride = INT64_MAX / 2;
    assert_bad(call, "a does not fit in memory");
    call.problem.batch = 0;
    assert_ok(resolve(&call));
    assert_true(call.problem.batch == 1 && tensor(&call, "a")->stride == 0);
    call.problem.batch = -1;
    assert_bad(call, "batch is -1");
}

/* Against marking every element, on the small layouts in which an overlap is likely. */
static void no_layout_that_overlaps_is_accepted(void **state) {
    const Call first =
        start_call(state, "type = f16; c_type = e4m3; epilogue = quantize_block", 1, 1, 0);
    uint64_t seed = 5;
    int accepted = 0;
    for (int round = 0; round < 20000; ++round) {
        Call call = first;
        const int64_t batch = call.problem.batch = 1 + (int64_t)(random_next(&seed) % 3);
        const int64_t rows = call.problem.extent[CKRT_M] = 1 + (int64_t)(random_next(&seed) % 3);
        const int64_t blocks = 1 + (int64_t)(random_next(&seed) % 3);
        call.problem.extent[CKRT_N] = blocks * 128;
        tensor(&call, "c")->stride = 1 << 20;
        ckrt_tensor *scales = tensor(&call, "c_scale");
        scales->ld = (int64_t)(random_next(&seed) % 10);
        scales->step = (int64_t)(random_next(&seed) % 10);
        scales->stride = (int64_t)(random_next(&seed) % 20);
        if (resolve(&call) != CKRT_OK) {
            continue;
        }
        bool taken[256] = {false};
        for (int64_t i = 0; i < batch * rows * blocks; ++i) {
            const int64_t at = i / blocks / rows * scales->stride + i / blocks % rows * scales->ld +
                               i % blocks * scales->step;
            assert_false(taken[at]);
            taken[at] = true;
        }
        ++accepted;
    }
    assert_in_range(accepted, 10000, 19000);
}

static void fixed_extents_may_be_left_out(void **state) {
    Call call = start_call(state, "type = f16; n = 6; k = 8", 4, 0, 8);
    assert_ok(resolve(&call));
    assert_true(call.problem.extent[CKRT_N] == 6 && tensor(&call, "c")->ld == 6);
    call.problem.extent[CKRT_K] = 9;
    assert_bad(call, "k is 9, but x was generated for 8");
}

static void a_gate_halves_an_even_n(void **state) {
    Call call = start_call(state, "type = f16; epilogue = swiglu", 4, 7, 8);
    assert_bad(call, "n is 7; it must be even");
    call.problem.extent[CKRT_N] = 10;
    tensor(&call, "c")->ld = 4;
    assert_bad(call, "ldc is 4; it must be at least n / 2 (5)");
}

static void the_other_form_of_fp8_is_refused(void **state) {
    Call call = start_call(state, "type = fp8", 4, 6, 8);
    assert_bad(call, "fp8_form is not set");
    call.problem.fp8_form = CKRT_FP8_OCP;
    assert_bad(call, "fp8_form is CKRT_FP8_OCP, but here the 8-bit floats of x are CKRT_FP8_FNUZ");
    call.problem.fp8_form = CKRT_FP8_FNUZ;
    assert_ok(resolve(&call));
    call = start_call(state, "type = e4m3fnuz", 4, 6, 8);
    assert_ok(resolve(&call));
}

static void nibbles_keep_to_whole_bytes(void **state) {
    Call call = start_call(state, "a_type = f16; b_type = i4; scale = group", 4, 6, 257);
    tensor(&call, "b_scale")->step = 6;
    tensor(&call, "b_scale")->ld = 1;
    assert_ok(resolve(&call));
    assert_int_equal(tensor(&call, "b")->ld, 258);
    const ckrt_tensor *zero = tensor(&call, "b_zero");
    assert_true(zero->data == NULL && zero->step == 6 && zero->ld == 1);
    tensor(&call, "b")->ld = 259;
    assert_bad(call, "ldb is 259; it must be even");
    tensor(&call, "b")->ld = 0;
    tensor(&call, "b_scale")->data = NULL;
    assert_bad(call, "b_scale is NULL, but has 6 x 3 elements");
}

static void groups_have_strides_only_for_weights(void **state) {
    Call call = start_call(state, "type = f16; layout = ccr; grouped = yes; sparse = b", 40, 6, 8);
    call.problem.batch = 3;
    tensor(&call, "a")->stride = 320;
    tensor(&call, "b")->stride = 768;
    assert_bad(call, "stride_b is 768 and stride_b_positions is 0; set both, or neither");
    tensor(&call, "b_positions")->stride = 128;
    tensor(&call, "a_index")->data = &call;
    assert_bad(call, "lda is 0, but a is column-major and has an index");
    tensor(&call, "a")->ld = 5; /* a gather may use each row many times */
    assert_ok(resolve(&call));
    assert_true(tensor(&call, "a")->stride == 0 && tensor(&call, "b")->ld == 128);

    ckrt_kernel kernel = {.threads = 64, .tile = {16, 16, 16}};
    char why[80] = "";
    kernel.access[operand_named(call.described, "c_index")].absent = true;
    assert_true(ckrt_accepts(&call.described->operation, &kernel, &call.problem, NULL, 0));
    kernel.access[operand_named(call.described, "a_index")].absent = true;
    assert_false(ckrt_accepts(&call.described->operation, &kernel, &call.problem, why, sizeof why));
    assert_string_equal(why, "a_index is not NULL");

    tensor(&call, "rows")->data = NULL;
    assert_bad(call, "rows is NULL, but has 3 x 1 elements");
    call.problem.extent[CKRT_M] = INT64_C(1) << 31;
    assert_bad(call, "groups count their rows in int32_t");
}

static void alignment_covers_strides_but_not_a_vectors_lines(void **state) {
    Call call = start_call(state, "type = f16; epilogue = bias", 4, 8, 8);
    const ckrt_operation *operation = &call.described->operation;
    ckrt_kernel kernel = {.threads = 64, .tile = {16, 16, 16}};
    kernel.access[operand_named(call.described, "bias")].align_bytes = 16;
    call.problem.batch = 2;
    tensor(&call, "c")->stride = 32;
    tensor(&call, "bias")->stride = 8;
    assert_ok(resolve(&call));
    assert_true(ckrt_accepts(operation, &kernel, &call.problem, NULL, 0));
    tensor(&call, "bias")->stride = 9;
    char why[80] = "";
    assert_false(ckrt_accepts(operation, &kernel, &call.problem, why, sizeof why));
    assert_string_equal(why, "stride_bias (9) is not a multiple of 16 bytes");
}

static void another_version_of_packing_is_refused(void **state) {
    (void)state;
    assert_ok(ckrt_check_packing(0));
    assert_ok(ckrt_check_packing(CKRT_PACKING));
    assert_refused(ckrt_check_packing(CKRT_PACKING + 1), CKRT_WRONG_VERSION, "pack the weights");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(batches_broadcast_but_never_overlap_where_written),
        FIXTURE_TEST(no_layout_that_overlaps_is_accepted),
        FIXTURE_TEST(fixed_extents_may_be_left_out),
        FIXTURE_TEST(a_gate_halves_an_even_n),
        FIXTURE_TEST(the_other_form_of_fp8_is_refused),
        FIXTURE_TEST(nibbles_keep_to_whole_bytes),
        FIXTURE_TEST(groups_have_strides_only_for_weights),
        FIXTURE_TEST(alignment_covers_strides_but_not_a_vectors_lines),
        FIXTURE_TEST(another_version_of_packing_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
