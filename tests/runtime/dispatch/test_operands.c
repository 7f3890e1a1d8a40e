/* What a call may say of batches, groups, scales and narrow types. */
#include "calls.h"

static void set_strides(Call *call, int64_t stride) {
    for (uint32_t i = 0; i < call->described->problem.operand_count; ++i) {
        call->problem.tensors[i].stride = stride;
    }
}

static void batches_never_overlap_where_written(void **state) {
    Call call = start_call(state, "type = f16", 4, 6, 8);
    call.problem.batch = 3;
    set_strides(&call, CKRT_BROADCAST);
    assert_bad(call, "stride_c is CKRT_BROADCAST, but c is written");
    tensor(&call, "c")->stride = 23;
    assert_bad(call, "c is written, but its 3 batches overlap: stride_c is 23, and each spans 24");
    *tensor(&call, "c") = (ckrt_tensor){.data = &call, .ld = 17, .stride = 6};
    assert_bad(call, "overlap");
    tensor(&call, "c")->ld = 18;
    assert_good(call);
    tensor(&call, "a")->stride = -1;
    assert_bad(call, "stride_a is -1");
    tensor(&call, "a")->stride = INT64_MAX / 2;
    assert_bad(call, "a does not fit in memory");
    call.problem.batch = 0;
    assert_bad(call, "batch is 0, but stride_a is");
    call.problem.batch = -1;
    assert_bad(call, "batch is -1");
}

static void every_stride_is_given_or_broadcast_by_name(void **state) {
    static const char *const sections[] = {
        "type = e4m3fnuz; scale = block; epilogue = bias | bias_m | add | save",
        "type = e4m3fnuz; a_scale = channel; b_scale = tensor; epilogue = mul_m",
        "type = e4m3fnuz; scale = block; grouped = yes; preshuffle = yes; epilogue = bias | mul_m",
        ("type = f16; epilogue = own; [op.own]; expression = x + u + v + w; per_column = u; "
         "per_row = v; tensors = w")};
    int tried = 0;
    for (size_t s = 0; s < COUNT_OF(sections); ++s) {
        Call first = start_call(state, sections[s], 4, 6, 8);
        first.problem.batch = 3;
        set_strides(&first, 4096);
        const ckrt_operation *operation = &first.described->operation;
        for (uint32_t i = 0; i < operation->operand_count; ++i) {
            const ckrt_operand *operand = &operation->operands[i];
            Call call = first;
            call.problem.tensors[i].stride = 0;
            if (!operand->strided) {
                assert_good(call);
                continue;
            }
            assert_bad(call, arena_format(&((Fixture *)*state)->arena,
                                          "stride_%s is 0, but there are 3", operand->name));
            assert_int_equal(strstr(ckrt_last_error(), "CKRT_BROADCAST") == NULL, operand->written);
            call.problem.tensors[i].stride = CKRT_BROADCAST;
            assert_true(operand->written || assert_good(call).problem.tensors[i].stride == 0);
            ++tried;
        }
    }
    assert_int_equal(tried, 24);
}

static void a_scalar_of_zero_needs_the_flag_unless_it_is_beta(void **state) {
    Call call = start_call(state,
                           "type = f16; c_type = i8; epilogue = alpha | beta | own | quantize; "
                           "[op.own]; expression = x + shift; scalars = shift",
                           4, 6, 8);
    assert_bad(call, "alpha is 0, as if it had been left out; give it its value, or set "
                     "scalars_set to true");
    call.problem.scalars[0] = 2;
    assert_bad(call, "shift is 0");
    call.problem.scalars[2] = 2;
    assert_bad(call, "quantize is 0");
    call.problem.scalars[3] = 2;
    assert_good(call);
    memset(call.problem.scalars, 0, sizeof call.problem.scalars);
    call.problem.scalars_set = true;
    assert_good(call);

    call = start_call(state,
                      "type = f16; epilogue = own; [op.own]; expression = x * beta + scalars_set; "
                      "scalars = beta; per_row = scalars_set",
                      4, 6, 8);
    assert_bad(call, "beta is 0, as if it had been left out; give it its value, or set "
                     "scalars_set2 to true");
}

static void scales_need_both_distances_unless_rows_are_contiguous(void **state) {
    static const struct {
        int64_t n, k, ld, step;
        int64_t resolved_ld, resolved_step;
        const char *refusal;
    } rows[] = {
        {6, 384, 0, 0, 3, 1, NULL},
        {6, 384, 4, 0, 4, 1, NULL},
        {6, 384, 0, 1, 3, 1, NULL},
        {6, 384, 1, 6, 1, 6, NULL},
        {6, 384, 1, 0, .refusal = "ld_b_scale is 1 and step_b_scale is 0, which leaves the order"},
        {6, 384, 0, 6, .refusal = "ld_b_scale is 0 and step_b_scale is 6, which leaves the order"},
        {6, 128, 0, 6, .refusal = "which leaves the order"},
        {6, 384, 1, 5, .refusal = "the 6 x 3 elements of b_scale overlap"},
        {6, 384, -3, 1, .refusal = "neither may be negative"},
        {6, 128, 1, -7, 1, 1, NULL},
        {1, 384, -1, 0, 3, 1, NULL},
        {1, 384, 0, 4, 3, 4, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(rows); ++i) {
        Call call =
            start_call(state, "a_type = f16; b_type = i4; scale = group", 4, rows[i].n, rows[i].k);
        ckrt_tensor *scales = tensor(&call, "b_scale");
        scales->ld = rows[i].ld;
        scales->step = rows[i].step;
        if (rows[i].refusal) {
            assert_bad(call, rows[i].refusal);
        } else {
            call = assert_good(call);
            assert_true(scales->ld == rows[i].resolved_ld && scales->step == rows[i].resolved_step);
        }
    }
}

static void a_row_under_one_vector_is_not_accepted(void **state) {
    const ckrt_kernel kernel = {
        .threads = 64, .tile = {16, 16, 16}, .access = {{.align_bytes = 2, .min_ld = 8}}};
    for (int64_t ld = 7; ld <= 9; ++ld) {
        Call call = start_call(state, "type = f16; layout = ccr", 1, 16, 17);
        tensor(&call, "a")->ld = ld;
        const Call resolved = assert_good(call);
        char why[80] = "";
        assert_int_equal(
            ckrt_accepts(&call.described->operation, &kernel, &resolved.problem, why, sizeof why),
            ld >= 8);
        assert_string_equal(why, ld >= 8 ? "" : "lda (7) is under 8");
    }
}

static void a_distance_that_is_never_used_costs_nothing(void **state) {
    static const int64_t distances[] = {0, 1, 3, -5, INT64_MAX, CKRT_BROADCAST};
    const ckrt_access mapped = {.align_bytes = 16, .max_ld = 1 << 20, .box_inner = 64};
    const ckrt_kernel kernel = {
        .threads = 64, .tile = {16, 16, 16}, .access = {mapped, mapped, mapped}};
    for (size_t i = 0; i < COUNT_OF(distances); ++i) {
        Call call = start_call(state, "a_type = f16; b_type = i4", 1, 1, 37);
        call.problem.batch = 1;
        for (int operand = CKRT_A; operand <= CKRT_C; ++operand) {
            ckrt_tensor *place = &call.problem.tensors[operand];
            place->ld = place->stride = distances[i];
        }
        const Call resolved = assert_good(call);
        assert_true(ckrt_accepts(&call.described->operation, &kernel, &resolved.problem, NULL, 0));
        assert_true(resolved.problem.tensors[CKRT_A].ld >= 37);
        call.problem.extent[CKRT_M] = 0;
        call.problem.extent[CKRT_N] = call.problem.batch = 5;
        assert_good(call);
    }

    /* An index may pick any row, however few it picks. */
    Call call = start_call(state, "type = f16; grouped = yes", 1, 6, 37);
    call.problem.batch = 1;
    tensor(&call, "a_index")->data = &call;
    assert_int_equal(assert_good(call).problem.tensors[CKRT_A].ld, 37);
    tensor(&call, "a")->ld = 1;
    assert_bad(call, "lda is 1");
}

static void with_batch_invariant_one_row_keeps_the_ld_that_two_would_have(void **state) {
    static const int64_t given_and_kept[][2] = {{0, 37}, {41, 41}, {1, 37}, {-1, 37}};
    const char *keys = "type = f16; batch_invariant = yes; epilogue = add";
    Call call = start_call(state, keys, 1, 6, 37);
    assert_int_equal(assert_good(call).problem.tensors[CKRT_A].ld, 40);
    call.described = describe(&((Fixture *)*state)->arena, "sm_90a", keys);
    *tensor(&call, "add") = *tensor(&call, "c");
    tensor(&call, "c")->ld = 8;
    for (size_t i = 0; i < COUNT_OF(given_and_kept); ++i) {
        tensor(&call, "a")->ld = given_and_kept[i][0];
        assert_int_equal(assert_good(call).problem.tensors[CKRT_A].ld, given_and_kept[i][1]);
    }
}

/* Against marking every element, on the small layouts in which an overlap is likely. */
static void written_scales_are_refused_exactly_where_they_overlap(void **state) {
    const Call first =
        start_call(state, "type = f16; c_type = e4m3; epilogue = quantize_block", 1, 1, 0);
    uint64_t seed = 5;
    int refused = 0;
    for (int round = 0; round < 20000; ++round) {
        Call call = first;
        const int64_t batch = call.problem.batch = 1 + (int64_t)(random_next(&seed) % 3);
        const int64_t rows = call.problem.extent[CKRT_M] = 1 + (int64_t)(random_next(&seed) % 3);
        const int64_t blocks = 1 + (int64_t)(random_next(&seed) % 3);
        call.problem.extent[CKRT_N] = blocks * 128;
        tensor(&call, "c")->stride = 1 << 20;
        ckrt_tensor *scales = tensor(&call, "c_scale");
        scales->ld = 1 + (int64_t)(random_next(&seed) % 10);
        scales->step = 1 + (int64_t)(random_next(&seed) % 10);
        scales->stride = 1 + (int64_t)(random_next(&seed) % 20);
        bool taken[256] = {false};
        bool overlaps = false;
        for (int64_t i = 0; i < batch * rows * blocks; ++i) {
            const int64_t at = i / blocks / rows * scales->stride + i / blocks % rows * scales->ld +
                               i % blocks * scales->step;
            overlaps |= taken[at];
            taken[at] = true;
        }
        overlaps ? assert_bad(call, "overlap") : assert_good(call);
        refused += overlaps;
    }
    assert_in_range(refused, 2000, 10000);
}

static void fixed_extents_may_be_left_out(void **state) {
    Call call = start_call(state, "type = f16; n = 6; k = 8", 4, 0, 8);
    call = assert_good(call);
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
    assert_good(call);
    call = start_call(state, "type = e4m3fnuz", 4, 6, 8);
    assert_good(call);
}

static void nibbles_keep_to_whole_bytes(void **state) {
    Call call = start_call(state, "a_type = f16; b_type = i4; scale = group", 4, 6, 257);
    tensor(&call, "b_scale")->step = 6;
    tensor(&call, "b_scale")->ld = 1;
    tensor(&call, "b_zero")->data = &call;
    call = assert_good(call);
    assert_int_equal(tensor(&call, "b")->ld, 258);
    const ckrt_tensor *zero = tensor(&call, "b_zero");
    assert_true(zero->data == &call && zero->step == 6 && zero->ld == 1);
    tensor(&call, "b")->ld = 259;
    assert_bad(call, "ldb is 259; it must be even");
    tensor(&call, "b")->ld = 0;
    tensor(&call, "b_scale")->data = NULL;
    assert_bad(call, "b_scale is NULL, but has 6 x 3 elements");
}

static void groups_have_strides_only_for_weights(void **state) {
    Call call = start_call(state, "type = f16; layout = ccr; grouped = yes; sparse = b", 40, 6, 8);
    assert_bad(call, "groups is 0; set it to the count of groups");
    call.problem.batch = 3;
    tensor(&call, "a")->stride = 320;
    tensor(&call, "b")->stride = 768;
    tensor(&call, "b_positions")->stride = CKRT_BROADCAST;
    assert_bad(call, "only one of stride_b and stride_b_positions is CKRT_BROADCAST");
    tensor(&call, "b_positions")->stride = 127;
    assert_bad(call, "b_positions is packed, but its 3 batches overlap");
    tensor(&call, "b_positions")->stride = 128;
    tensor(&call, "a_index")->data = &call;
    assert_bad(call, "lda is 0, but a is column-major and has an index");
    tensor(&call, "a")->ld = 5; /* a gather may use each row many times */
    call = assert_good(call);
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
    set_strides(&call, 32);
    tensor(&call, "bias")->stride = 8;
    call = assert_good(call);
    assert_true(ckrt_accepts(operation, &kernel, &call.problem, NULL, 0));
    tensor(&call, "bias")->stride = 9;
    char why[80] = "";
    assert_false(ckrt_accepts(operation, &kernel, &call.problem, why, sizeof why));
    assert_string_equal(why, "stride_bias (9) is not a multiple of 16 bytes");
}

static Call start_pointers(void **state, const char *keys) {
    Call call = start_call(
        state, arena_format(&((Fixture *)*state)->arena, "batch_pointers = yes; %s", keys), 8, 8,
        8);
    call.problem.batch = 3;
    call.problem.pointer_alignment = 16;
    return call;
}

static void arrays_of_pointers_need_their_count_and_a_promise(void **state) {
    Call call = start_pointers(state, "type = f16");
    assert_good(call);
    call.problem.pointer_alignment = 24;
    assert_bad(call, "pointer_alignment is 24");
    call.problem.pointer_alignment = 0;
    assert_bad(call, "16 suits every kernel, and 1 promises only");
    call.problem.extent[CKRT_M] = 0;
    assert_good(call);
    call = start_pointers(state, "type = f16");
    tensor(&call, "b")->data = (const void *)(uintptr_t)4100;
    assert_bad(call, "is not aligned to its 8-byte pointers");
    call.problem.batch = 0;
    assert_bad(call, "batch is 0; set it to the count of pointers");
}

static void arrays_may_share_a_table_but_no_pointer_of_an_output(void **state) {
    const void *table[9] = {0};
    Call call = start_pointers(state, "type = f16; epilogue = add");
    tensor(&call, "a")->data = tensor(&call, "b")->data = table;
    tensor(&call, "c")->data = tensor(&call, "add")->data = table + 3;
    assert_good(call);
    tensor(&call, "add")->ld = 16;
    assert_bad(call, "add is c, but ld_add comes to 16 and ldc to 8");
    tensor(&call, "add")->data = table + 6;
    assert_good(call);
    tensor(&call, "add")->data = table + 5;
    assert_bad(call, "is written, but overlaps add");
}

static void the_promise_picks_the_kernel_wherever_the_arrays_lie(void **state) {
    Call call = start_pointers(state, "type = f16");
    const ckrt_operation *operation = &call.described->operation;
    ckrt_kernel kernel = ((Fixture *)*state)->toy.kernels[0][TOY_FALLBACK];
    char why[160] = "";
    kernel.access[CKRT_B].align_bytes = 16;
    tensor(&call, "b")->data = (const void *)(uintptr_t)4104;
    Call resolved = assert_good(call);
    assert_true(ckrt_accepts(operation, &kernel, &resolved.problem, why, sizeof why));
    resolved.problem.pointer_alignment = 8;
    assert_false(ckrt_accepts(operation, &kernel, &resolved.problem, why, sizeof why));
    assert_string_equal(why, "pointer_alignment (8) is under the 16 bytes that b needs");
    resolved.problem.pointer_alignment = 1;
    kernel.access[CKRT_B].align_bytes = 2;
    assert_true(ckrt_accepts(operation, &kernel, &resolved.problem, why, sizeof why));
}

static void another_version_of_packing_is_refused(void **state) {
    (void)state;
    assert_ok(ckrt_check_packing(0));
    assert_ok(ckrt_check_packing(CKRT_PACKING));
    assert_refused(ckrt_check_packing(CKRT_PACKING + 1), CKRT_WRONG_VERSION, "pack the weights");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(batches_never_overlap_where_written),
        FIXTURE_TEST(every_stride_is_given_or_broadcast_by_name),
        FIXTURE_TEST(a_scalar_of_zero_needs_the_flag_unless_it_is_beta),
        FIXTURE_TEST(scales_need_both_distances_unless_rows_are_contiguous),
        FIXTURE_TEST(a_row_under_one_vector_is_not_accepted),
        FIXTURE_TEST(a_distance_that_is_never_used_costs_nothing),
        FIXTURE_TEST(with_batch_invariant_one_row_keeps_the_ld_that_two_would_have),
        FIXTURE_TEST(written_scales_are_refused_exactly_where_they_overlap),
        FIXTURE_TEST(fixed_extents_may_be_left_out),
        FIXTURE_TEST(a_gate_halves_an_even_n),
        FIXTURE_TEST(the_other_form_of_fp8_is_refused),
        FIXTURE_TEST(nibbles_keep_to_whole_bytes),
        FIXTURE_TEST(groups_have_strides_only_for_weights),
        FIXTURE_TEST(alignment_covers_strides_but_not_a_vectors_lines),
        FIXTURE_TEST(arrays_of_pointers_need_their_count_and_a_promise),
        FIXTURE_TEST(arrays_may_share_a_table_but_no_pointer_of_an_output),
        FIXTURE_TEST(the_promise_picks_the_kernel_wherever_the_arrays_lie),
        FIXTURE_TEST(another_version_of_packing_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
