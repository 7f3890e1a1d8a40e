/* What the planner chooses, and how it refuses. */
#include "../plan/planning.h"

static const Plan *dispatched(const Planned *planned, int64_t m, int64_t n, int64_t k) {
    return dispatched_for(planned, &(Shape){.extent = {m, n, k}});
}

static void tiles_grow_with_m_on_every_target(void **state) {
    for (size_t t = 0; t < target_count(); ++t) {
        const Target *target = target_get(t);
        const Planned planned =
            plan_section(*state, target->name, "type = bf16\nshapes = 1..8192 x 28672 x 4096\n");
        assert_int_equal(planned.errors, 0);
        assert_in_range(planned.target->kernel_count, 3, 24);
        const Plan *small = dispatched(&planned, 1, 28672, 4096);
        const Plan *large = dispatched(&planned, 8192, 28672, 4096);
        assert_in_range(small->choices.tile[CKRT_M], 8, 64);
        assert_true(large->choices.tile[CKRT_M] * large->choices.tile[CKRT_N] >= 128 * 128);
        assert_false(small->entry.fallback || large->entry.fallback);
        assert_int_equal(dispatched(&planned, 64, 4097, 4099)->entry.fallback,
                         !target->unaligned_access);
    }
}

static void odd_shapes_get_kernels_of_their_own(void **state) {
    const Planned planned =
        plan_section(*state, "sm_80", "type = f16\nshapes = 4096x50257x768, 512x512x1004\n");
    const Plan *odd_n = dispatched(&planned, 4096, 50257, 768);
    assert_false(odd_n->entry.fallback);
    assert_int_equal(odd_n->choices.vector[CKRT_A], 8);
    assert_int_equal(odd_n->choices.vector[CKRT_C], 1);
    assert_int_equal(dispatched(&planned, 512, 512, 1004)->choices.vector[CKRT_A], 4);
}

static void amd_keeps_its_wide_accesses_for_odd_shapes(void **state) {
    const Planned planned = plan_section(
        *state, "gfx942", "type = f16\nlayout = crr\nshapes = 4095x32001x4099, 3x4096x4096\n");
    const Plan *odd = dispatched(&planned, 4095, 32001, 4099);
    for (int operand = CKRT_A; operand <= CKRT_C; ++operand) {
        assert_int_equal(odd->choices.vector[operand], 8);
    }
    /* A vector would reach past the next row of this A. */
    const Plan *thin = dispatched(&planned, 3, 4096, 4096);
    assert_false(thin->entry.fallback);
    assert_int_equal(thin->choices.vector[CKRT_A], 1);
}

static void wgmma_takes_odd_shapes_through_copies_and_sectors(void **state) {
    const Planned planned =
        plan_section(*state, "sm_90a", "type = bf16\nshapes = 4096x50257x768, 4095x4097x4099\n");
    const Plan *odd_n = dispatched(&planned, 4096, 50257, 768);
    assert_int_equal(odd_n->memory.output.path, STORE_PATH_SECTORS);
    assert_false(plan_realigns(odd_n));
    const Plan *odd_k = dispatched(&planned, 4095, 4097, 4099);
    assert_int_equal(odd_k->loop, LOOP_SPECIALISED);
    assert_true(odd_k->memory.sides[CKRT_A].realigned && odd_k->memory.sides[CKRT_B].realigned);
}

/* On an H100, this tile is 1.7 times as fast as the next best. */
static void thin_int4_keeps_its_deep_step(void **state) {
    const Planned planned = plan_section(
        *state, "sm_90a", "a_type = bf16\nb_type = i4\nb_scale = group\nshapes = 16x28672x4096\n");
    assert_int_equal(dispatched(&planned, 16, 28672, 4096)->choices.tile[CKRT_K], 256);
}

static void a_refusal_names_place_need_limit_and_cure(void **state) {
    const Planned planned =
        plan_section(*state, "gfx942", "type = bf16\ntile = 256x256x64\nstages = 2\n");
    assert_int_equal(planned.errors, 1);
    assert_mentions(&planned, "t.ini:6:8: error: tile 256x256x64 with stages = 2 needs 131072 "
                              "bytes of LDS; gfx942 has 65536");
    assert_mentions(&planned, "note: [gemm.x] generates if it has tile = 256x256x32\n");
    assert_mentions(&planned, "note: [gemm.x] generates if it has stages = 1\n");
}

static void refusals_name_their_cause(void **state) {
    static const char *const cases[][3] = {
        {"gfx90a", "mma = 16x16x32", "gfx90a has no 16x16x32 instruction for bf16"},
        {"gfx942", "tile = 100x128x64", "100, must be a multiple of 16"},
        {"gfx942", "tile = 128x128x40", "40, must be a multiple of 16"},
        {"gfx942", "waves = 8x4", "more than the 16"},
        {"gfx942", "vector_a = 16", "if it has vector_a = 8"},
        {"gfx942", "tile = 256x256x64\nwaves = 1x2", "registers a lane"},
        {"gfx942", "cluster = 2x1", "if it has cluster = 1x1"},
        {"sm_90a", "mma = 64x128x16\nwaves = 2x2", "multiple of 4 warps"},
        {"sm_90a", "grouped = yes\nmma = 64x128x16\nvector_a = 2",
         "TMA moves aligned 16-byte chunks"},
        {"sm_90a", "scheduler = pingpong\ngrid = tiled", "needs grid = persistent"},
        {"sm_90a", "tile = 192x208x64\nwaves = 12x1\nmma = 64x208x16", "registers a lane"},
        {"gfx942", "grid = tiled\nreduction = separate", "other grids share no tiles"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        const Planned planned = plan_section(
            *state, cases[i][0], arena_format(*state, "type = bf16\n%s\n", cases[i][1]));
        assert_int_equal(planned.errors, 1);
        assert_mentions(&planned, cases[i][2]);
    }
}

static void a_matrix_skips_what_cannot_be_built(void **state) {
    const Planned planned = plan_section(
        *state, "gfx942", "type = f16\ntile = 128x128x64, 256x256x64\nstages = 1, 2\n");
    const OperationPlan *operation = planned.target->operations;
    assert_int_equal(planned.errors, 0);
    assert_int_equal(operation->table->kernel_count, 3 + 1);
    assert_int_equal(operation->skipped_count, 1);
    assert_string_equal(plan_skipped_settings(*state, operation, operation->skipped),
                        "tile = 256x256x64, stages = 2");
}

static void very_many_shapes_still_get_kernels_for_each_alignment(void **state) {
    const char *shapes = "3 x 1001 x 1001";
    for (int i = 0; i < 40; ++i) {
        shapes = arena_format(*state, "%s, 1..%d x 128..65536 x 128..65536", shapes, 8192 + i);
    }
    const Planned planned =
        plan_section(*state, "gfx942", arena_format(*state, "type = bf16\nshapes = %s\n", shapes));
    assert_int_equal(planned.errors, 0);
    assert_false(dispatched(&planned, 3, 1001, 1001)->entry.fallback);
    assert_in_range(dispatched(&planned, 1, 8192, 8192)->choices.tile[CKRT_M], 16, 32);
    assert_in_range(dispatched(&planned, 8192, 8192, 8192)->choices.tile[CKRT_M], 128, 256);
}

static void too_many_kernels_are_refused(void **state) {
    (void)state;
    Arena arena = {0};
    const Planned planned =
        plan_section(&arena, "gfx942",
                     "type = f16\nn = 1..10000\nfallback = no\ntile = 16x16x32\nwaves = 1x1\n"
                     "mma = 16x16x16\nstages = 1\nstore = direct\nsplit_k = 2..22\n");
    assert_mentions(&planned, "4:2: error: [gemm.x] takes this config past 200000 kernels");
    assert_int_equal(planned.target->kernel_count, PLAN_MAX_KERNELS + 1);
    arena_free(&arena);
}

static void a_fallback_that_cannot_keep_the_order_is_a_refusal(void **state) {
    const Planned planned =
        plan_section(*state, "sm_90a",
                     "type = fp8\nscale = block\ngrouped = yes\n"
                     "batch_invariant = yes\ntile = 32x64x256\nmma = 16x8x32\n");
    assert_mentions(&planned, "the fallback must sum as the other kernels do");
    assert_mentions(&planned, "generates if it has fallback = no");
}

static void operations_share_equal_kernels(void **state) {
    const Planned planned = plan_section(
        *state, "gfx950", "type = f16\ntile = 64x64x64\n[gemm.y]\ntype = f16\ntile = 64x64x64\n");
    assert_int_equal(planned.target->kernel_count, 2);
    assert_int_equal(planned.target->operations[1].table->kernel_count, 2);
}

static void samples_hold_both_sides_of_a_boundary(void **state) {
    const Planned planned =
        plan_section(*state, "gfx942", "type = f16\nshapes = 1..8192 x 4096 x 4096\n");
    size_t count = 0;
    const Shape *shapes =
        plan_sample_shapes(*state, planned.target, planned.target->operations, 304, &count);
    int boundaries = 0;
    for (size_t i = 1; i < count; ++i) {
        const int64_t below = shapes[i - 1].extent[CKRT_M];
        const int64_t above = shapes[i].extent[CKRT_M];
        assert_true(below < above && above <= 2 * below);
        boundaries += above == below + 1 && dispatched(&planned, below, 4096, 4096) !=
                                                dispatched(&planned, above, 4096, 4096);
    }
    assert_int_equal(shapes[0].extent[CKRT_M], 1);
    assert_int_equal(shapes[count - 1].extent[CKRT_M], 8192);
    assert_true(boundaries >= 3);
}

int main(void) {
    Arena arena = {0};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(tiles_grow_with_m_on_every_target, &arena),
        cmocka_unit_test_prestate(odd_shapes_get_kernels_of_their_own, &arena),
        cmocka_unit_test_prestate(amd_keeps_its_wide_accesses_for_odd_shapes, &arena),
        cmocka_unit_test_prestate(wgmma_takes_odd_shapes_through_copies_and_sectors, &arena),
        cmocka_unit_test_prestate(thin_int4_keeps_its_deep_step, &arena),
        cmocka_unit_test_prestate(a_refusal_names_place_need_limit_and_cure, &arena),
        cmocka_unit_test_prestate(refusals_name_their_cause, &arena),
        cmocka_unit_test_prestate(a_matrix_skips_what_cannot_be_built, &arena),
        cmocka_unit_test_prestate(very_many_shapes_still_get_kernels_for_each_alignment, &arena),
        cmocka_unit_test(too_many_kernels_are_refused),
        cmocka_unit_test_prestate(a_fallback_that_cannot_keep_the_order_is_a_refusal, &arena),
        cmocka_unit_test_prestate(operations_share_equal_kernels, &arena),
        cmocka_unit_test_prestate(samples_hold_both_sides_of_a_boundary, &arena),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
