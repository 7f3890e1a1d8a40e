#include "fixture.h"

#include <string.h>

static ckrt_status resolve(void **state, ckrt_problem problem) {
    return ckrt_resolve(&((Fixture *)*state)->toy.operations[TOY_GEMM], &problem);
}

static ckrt_problem with_tensor(ckrt_problem problem, int operand, uintptr_t address, int64_t ld) {
    problem.tensors[operand] = (ckrt_tensor){.data = (const void *)address, .ld = ld};
    return problem;
}

static void bad_problems_name_their_argument(void **state) {
    const ckrt_problem good = toy_problem(4, 6, 8);
    const ckrt_status bad = CKRT_BAD_ARGUMENT;
    assert_ok(resolve(state, good));
    assert_refused(resolve(state, toy_problem(-1, 6, 8)), bad, "m is -1");
    assert_refused(resolve(state, toy_problem(0, 6, INT64_MIN)), bad, "k is -9223");
    assert_refused(resolve(state, with_tensor(good, CKRT_A, 16, 7)), bad,
                   "lda is 7; it must be at least k (8)");
    assert_refused(resolve(state, with_tensor(good, CKRT_C, 16, -6)), bad, "ldc is -6");
    assert_refused(resolve(state, with_tensor(good, CKRT_B, 0, 0)), bad, "b is NULL");
    assert_refused(resolve(state, with_tensor(good, CKRT_C, 17, 0)), bad, "2-byte elements");
    assert_refused(resolve(state, with_tensor(good, CKRT_A, 16, INT64_MAX / 4)), bad,
                   "a does not fit");
    assert_refused(resolve(state, with_tensor(good, CKRT_B, UINTPTR_MAX - 15, 0)), bad,
                   "b does not fit");
    assert_refused(resolve(state, toy_problem(INT64_MAX, INT64_MAX, 0)), bad, "c does not fit");
    ckrt_problem problem = good;
    problem.workspace_bytes = 8;
    assert_refused(resolve(state, problem), bad, "workspace is NULL");
}

static void empty_problems_follow_blas(void **state) {
    assert_ok(resolve(state, (ckrt_problem){.extent = {0, 5, 5}}));
    assert_ok(resolve(state, (ckrt_problem){.extent = {5, 0, 5}}));
    ckrt_problem problem = {.extent = {5, 5, 0}};
    assert_refused(resolve(state, problem), CKRT_BAD_ARGUMENT, "c is NULL");
    assert_ok(resolve(state, with_tensor(problem, CKRT_C, 16, 0)));
}

static void structs_may_be_older_or_newer(void **state) {
    (void)state;
    size_t from[4] = {2 * sizeof(size_t), 7, 8, 0};
    size_t into[3] = {1, 1, 1};
    assert_ok(ckrt_read_struct(into, sizeof into, 16, from, "args"));
    assert_true(into[1] == 7 && into[2] == 0);
    from[0] = sizeof from;
    assert_ok(ckrt_read_struct(into, sizeof into, 16, from, "args"));
    assert_int_equal(into[2], 8);
    from[3] = 1;
    assert_refused(ckrt_read_struct(into, sizeof into, 16, from, "args"), CKRT_WRONG_VERSION,
                   "byte 24");
    from[0] = 0;
    assert_refused(ckrt_read_struct(into, sizeof into, 16, from, "args"), CKRT_BAD_ARGUMENT,
                   "args.size is 0");
    from[0] = SIZE_MAX;
    assert_refused(ckrt_read_struct(into, sizeof into, 16, from, "args"), CKRT_BAD_ARGUMENT,
                   "args.size");
    assert_refused(ckrt_read_struct(into, sizeof into, 16, NULL, "args"), CKRT_BAD_ARGUMENT,
                   "args is NULL");
}

/* "" if the kernel accepts the problem. */
static const char *objection(void **state, int kernel, ckrt_problem problem) {
    Fixture *fixture = *state;
    const ckrt_operation *gemm = &fixture->toy.operations[TOY_GEMM];
    char *why = ARENA_NEW(&fixture->arena, char, 160);
    assert_ok(ckrt_resolve(gemm, &problem));
    bool accepted = ckrt_accepts(gemm, &fixture->toy.kernels[0][kernel], &problem, why, 160);
    assert_int_equal(accepted, why[0] == '\0');
    return why;
}

static void unmet_conditions_are_named(void **state) {
    const ckrt_problem good = toy_problem(4, 6, 8);
    assert_string_equal(objection(state, TOY_SMALL, good), "");
    assert_string_equal(objection(state, TOY_SMALL, toy_problem(4, 7, 8)),
                        "n (7) is not a multiple of 3");
    assert_string_equal(objection(state, TOY_SMALL, with_tensor(good, CKRT_B, 18, 0)),
                        "b is not aligned to 16 bytes");
    assert_string_equal(objection(state, TOY_SMALL, with_tensor(good, CKRT_A, 16, 12)),
                        "lda (12) is not a multiple of 16 bytes");
    assert_contains(objection(state, TOY_SMALL, with_tensor(good, CKRT_A, 16, 1LL << 31)),
                    "lda (2147483648) is over");
    assert_contains(objection(state, TOY_LARGE, toy_problem(1LL << 31, 6, 8)),
                    "m (2147483648) is over");
    assert_string_equal(
        objection(state, TOY_SMALL, with_tensor(toy_problem(4, 6, 0), CKRT_A, 1, 3)), "");
}

static void grids_stay_within_limits(void **state) {
    const int64_t most_workgroups = (1 << 24) - 1;
    assert_string_equal(objection(state, TOY_FALLBACK, toy_problem(64 * most_workgroups, 1, 0)),
                        "");
    assert_contains(objection(state, TOY_FALLBACK, toy_problem(64 * most_workgroups + 1, 1, 0)),
                    "16777216 workgroups");
    assert_string_equal(objection(state, TOY_LARGE, toy_problem(128 << 15, (256 << 16) - 256, 0)),
                        "");
    assert_contains(objection(state, TOY_LARGE, toy_problem(128 << 15, 256 << 16, 0)),
                    "2^31 or more");
}

static void refusal_gives_each_kernels_reason(void **state) {
    Toy *toy = &((Fixture *)*state)->toy;
    ckrt_operation *gemm = &toy->operations[TOY_GEMM];
    ckrt_problem problem = toy_problem(4, 7, 9);
    uint32_t kernel = 0;
    gemm->kernel_count = 2;
    assert_ok(ckrt_resolve(gemm, &problem));
    assert_refused(ckrt_select(toy->targets, gemm, &problem, 8, &kernel), CKRT_NO_KERNEL,
                   "no kernel of gemm on gfx942 takes 4x7x9; for small, n (7) is not a multiple of "
                   "3; for large, k (9) is not a multiple of 8");
    assert_refused(ckrt_select(toy->targets, &toy->operations[TOY_ABSENT], &problem, 8, &kernel),
                   CKRT_NO_KERNEL, "absent does not exist on gfx942");
}

static ckrt_problem random_problem(uint64_t *seed) {
    ckrt_problem problem = toy_problem(0, 0, 0);
    for (int dim = 0; dim < CKRT_DIMS; ++dim) {
        uint64_t limit = UINT64_C(2) << random_next(seed) % 11;
        problem.extent[dim] = (int64_t)(1 + random_next(seed) % limit);
        problem.extent[dim] *= random_next(seed) % 4 != 0 ? 24 : 1;
    }
    for (int i = 0; i < 3; ++i) {
        if (random_next(seed) % 8 == 0) {
            problem.tensors[i].data = (const void *)(0x10000 + random_next(seed) % 16 * 2);
            problem.tensors[i].ld = 100000 + (int64_t)(random_next(seed) % 4 * 4);
        }
    }
    return problem;
}

/* The toy's conditions, written out apart from its table. */
static bool toy_accepts(uint32_t kernel, const ckrt_problem *problem) {
    const ckrt_tensor *t = problem->tensors;
    bool wide = problem->extent[CKRT_K] % 8 == 0 && (t[0].ld | t[1].ld) % 8 == 0 &&
                ((uintptr_t)t[0].data | (uintptr_t)t[1].data) % 16 == 0;
    if (kernel == TOY_LARGE) {
        return wide && (uintptr_t)t[2].data % 4 == 0 && t[2].ld % 2 == 0;
    }
    return kernel == TOY_FALLBACK || (wide && problem->extent[CKRT_N] % 3 == 0);
}

static void assert_covers(const ckrt_kernel *kernel, const ckrt_size *size, uint32_t cus) {
    const int64_t *extent = size->extent;
    ckrt_geometry geometry = ckrt_cover(kernel, size, cus);
    uint32_t cluster = 1;
    for (int dim = 0; dim < 2; ++dim) {
        uint32_t side = kernel->cluster[dim] > 1 ? kernel->cluster[dim] : 1;
        int64_t block = (int64_t)kernel->tile[dim] * side;
        assert_in_range(geometry.blocks[dim] * block - extent[dim], 0, block - 1);
        cluster *= side;
    }
    uint32_t tiles = geometry.blocks[0] * geometry.blocks[1] * cluster;
    assert_int_equal(geometry.workgroups % cluster, 0);
    assert_in_range(geometry.workgroups, kernel->grid == CKRT_GRID_PERSISTENT ? cluster : tiles,
                    tiles);
    if (kernel->grid == CKRT_GRID_PERSISTENT) {
        assert_true(geometry.workgroups == cluster ||
                    geometry.workgroups <= cus * kernel->resident);
    }
}

static void selection_takes_the_cheapest_that_accepts(void **state) {
    const Toy *toy = &((Fixture *)*state)->toy;
    const ckrt_operation *gemm = &toy->operations[TOY_GEMM];
    const ckrt_kernel *kernels = toy->kernels[0];
    uint64_t seed = 2;
    int picks[TOY_KERNELS] = {0};
    for (int round = 0; round < 20000; ++round) {
        ckrt_problem problem = random_problem(&seed);
        uint32_t cus = 1 + (uint32_t)(random_next(&seed) % 304);
        uint32_t picked = TOY_UNUSED;
        assert_ok(ckrt_resolve(gemm, &problem));
        assert_ok(ckrt_select(toy->targets, gemm, &problem, cus, &picked));
        const ckrt_size size = ckrt_size_of(gemm, &problem);
        assert_true(toy_accepts(picked, &problem));
        for (uint32_t i = 0; i < TOY_FALLBACK; ++i) {
            bool accepted = toy_accepts(i, &problem);
            assert_int_equal(ckrt_accepts(gemm, &kernels[i], &problem, NULL, 0), accepted);
            assert_true(!accepted || picked != TOY_FALLBACK);
            assert_true(!accepted || ckrt_cycles(&kernels[picked], &size, cus) <=
                                         ckrt_cycles(&kernels[i], &size, cus));
        }
        assert_covers(&kernels[picked], &size, cus);
        ++picks[picked];
    }
    assert_true(picks[TOY_LARGE] > 1000 && picks[TOY_SMALL] > 1000 && picks[TOY_FALLBACK] > 1000);
}

static void long_sentences_are_cut_visibly(void **state) {
    (void)state;
    assert_refused(ckrt_fail(CKRT_NO_MEMORY, "%9000s", "x"), CKRT_NO_MEMORY, " ...");
    assert_true(strlen(ckrt_last_error()) < 9000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(bad_problems_name_their_argument),
        FIXTURE_TEST(empty_problems_follow_blas),
        FIXTURE_TEST(structs_may_be_older_or_newer),
        FIXTURE_TEST(unmet_conditions_are_named),
        FIXTURE_TEST(grids_stay_within_limits),
        FIXTURE_TEST(refusal_gives_each_kernels_reason),
        FIXTURE_TEST(selection_takes_the_cheapest_that_accepts),
        FIXTURE_TEST(long_sentences_are_cut_visibly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
