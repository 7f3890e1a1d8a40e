/* The kernels of an operation, against every M of its ranges. */
#include "../plan/planning.h"
#include "base/random.h"
#include "search/coverage.h"
#include "search/selection.h"

#include <math.h>

static Planned plan_keys_on(Arena *arena, const char *arch, const char *keys) {
    const Planned planned =
        plan_section(arena, arch, arena_format(arena, "type = bf16\n%s\n", keys));
    assert_int_equal(planned.errors, 0);
    return planned;
}

static Coverage cover(Arena *arena, const Planned *planned) {
    const OperationPlan *operation = planned->target->operations;
    size_t count = 0;
    const Series *series = samples_series(arena, operation->operation, SPACING_POWERS, &count);
    return coverage_of(arena, planned->target, operation, series);
}

static void the_loss_is_bounded_at_every_m(void **state) {
    for (size_t t = 0; t < target_count(); ++t) {
        if (target_get(t)->sibling) {
            continue;
        }
        const Planned planned =
            plan_keys_on(*state, target_get(t)->name, "shapes = 1..8192 x 5120 x 8192");
        const Coverage coverage = cover(*state, &planned);
        assert_in_range(planned.target->kernel_count, 4, 24);
        assert_true(coverage.count > 500 && coverage.points[coverage.count - 1].m == 8192);
        assert_true(coverage.mean_gap < 1.015);
        assert_true(coverage_gap(coverage.worst) < (target_get(t)->tensor_maps ? 1.15 : 1.08));
    }
}

static void max_kernels_moves_the_count_and_the_gap(void **state) {
    double gap = INFINITY;
    for (int most = 2; most <= 32; most *= 4) {
        const Planned planned = plan_keys_on(
            *state, "sm_90a",
            arena_format(*state, "shapes = 1..8192 x 4096 x 4096\nmax_kernels = %d", most));
        const Coverage coverage = cover(*state, &planned);
        assert_in_range(planned.target->kernel_count, most / 2 + 1, most);
        assert_true(coverage.mean_gap < gap);
        gap = coverage.mean_gap;
    }
    const Planned alone = plan_keys_on(*state, "gfx942", "max_kernels = 1\nfallback = no");
    assert_int_equal(alone.target->kernel_count, 1);
    const Planned shared = plan_keys_on(*state, "gfx942", "max_kernels = 7\nstages = 1, 2");
    assert_int_equal(shared.target->kernel_count, 7);
}

static size_t count_new(const Planned *before, const Planned *after) {
    size_t count = 0;
    for (size_t i = 0; i < after->target->kernel_count; ++i) {
        bool known = false;
        for (size_t j = 0; j < before->target->kernel_count; ++j) {
            known |= strcmp(plan_kernel_name(after->target, i),
                            plan_kernel_name(before->target, j)) == 0;
        }
        count += !known;
    }
    return count;
}

static void a_small_change_to_a_range_changes_few_kernels(void **state) {
    static const char *const ranges[] = {"1..8000", "1..8193", "1..9000", "2..8192"};
    static const char *const archs[] = {"gfx942", "gfx950", "sm_90a"};
    for (size_t a = 0; a < COUNT_OF(archs); ++a) {
        const Planned before = plan_keys_on(*state, archs[a], "shapes = 1..8192 x 6144 x 4096");
        size_t changed = 0;
        for (size_t r = 0; r < COUNT_OF(ranges); ++r) {
            const Planned after = plan_keys_on(
                *state, archs[a], arena_format(*state, "shapes = %s x 6144 x 4096", ranges[r]));
            changed += count_new(&before, &after);
        }
        assert_in_range(changed, 0, 2 * COUNT_OF(ranges));
    }
}

static ckrt_geometry streamed_geometry(const Planned *planned, int64_t m) {
    const Shape shape = {.extent = {m, 8192, 8192}};
    const Plan *plan = dispatched_for(planned, &shape);
    const ckrt_size size = problem_size(plan->problem, shape.extent);
    const ckrt_geometry geometry = ckrt_cover(&plan->entry, &size, 304);
    assert_int_equal(plan->choices.grid, GRID_STREAMK);
    assert_true(geometry.whole > 0 && geometry.whole % geometry.workgroups == 0);
    return geometry;
}

/* For the last round of an MI300X's 304 CUs, an M of 2700 leaves 169 tiles of 256x192. One of 3700
 * leaves 32 of 192x256, so that each is split at least in two. */
static void stream_k_takes_a_ragged_last_round(void **state) {
    const Planned planned = plan_keys_on(*state, "gfx942", "shapes = 1..8192 x 8192 x 8192");
    const ckrt_geometry many = streamed_geometry(&planned, 2700);
    assert_in_range(many.count - many.whole, 1, many.splits - 1);
    const ckrt_geometry few = streamed_geometry(&planned, 3700);
    assert_in_range(few.count - few.whole, 1, few.splits / 2);
}

static int area(const Plan *plan) {
    return plan->choices.tile[CKRT_M] * plan->choices.tile[CKRT_N];
}

static void batches_and_groups_steer_the_tiles(void **state) {
    const Shape one = {.extent = {256, 256, 128}};
    const Shape many = {{256, 256, 128}, 512};
    const Planned guessed = plan_keys_on(*state, "gfx942", "shapes = 256x256x128");
    assert_true(area(dispatched_for(&guessed, &many)) >= 4 * area(dispatched_for(&guessed, &one)));
    const Planned single = plan_keys_on(*state, "gfx942", "shapes = 256x256x128\nbatches = 1");
    const Planned listed = plan_keys_on(*state, "gfx942", "shapes = 256x256x128\nbatches = 512");
    assert_true(area(dispatched_for(&listed, &many)) >= 4 * area(dispatched_for(&single, &many)));
    const Planned experts =
        plan_keys_on(*state, "gfx942", "shapes = 512x4096x7168\ngrouped = yes\ngroups = 256");
    assert_in_range(
        dispatched_for(&experts, &(Shape){{512, 4096, 7168}, 256})->choices.tile[CKRT_M], 16, 32);
}

static void the_new_keys_are_refused_where_they_mean_nothing(void **state) {
    static const char *const cases[][2] = {
        {"groups = 8", "groups is for operations with grouped = yes"},
        {"grouped = yes\nbatches = 8", "batches is for operations that are not grouped"},
        {"batches = 0", "0 is not from 1 to"},
        {"max_kernels = 1", "max_kernels counts the fallback"},
        {"max_kernels = 8, 16", "max_kernels takes no alternatives"},
        {"max_kernels = 8..9", "max_kernels takes no alternatives"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        const Planned planned =
            plan_section(*state, "gfx942", arena_format(*state, "type = bf16\n%s\n", cases[i][0]));
        assert_int_equal(planned.errors, 1);
        assert_mentions(&planned, cases[i][1]);
    }
}

/* Each call has one planted kernel that is twice as fast as any other. */
static void selection_finds_planted_kernels(void **state) {
    enum { KERNELS = 40, CALLS = 30 };
    double cycles[KERNELS * CALLS];
    double weights[CALLS];
    for (uint64_t seed = 0; seed < 200; ++seed) {
        bool planted[KERNELS] = {false};
        size_t count = 0;
        for (int i = 0; i < KERNELS * CALLS; ++i) {
            cycles[i] = 200 + (double)random_below(seed, i, 100);
        }
        for (int c = 0; c < CALLS; ++c) {
            const int64_t k = random_below(seed + 1000, c, 1 + (int64_t)seed % 12) * 3;
            count += !planted[k];
            planted[k] = true;
            cycles[k * CALLS + c] = 100;
            weights[c] = 1.0 / 32;
        }
        const Contest contest = {KERNELS, CALLS, cycles, weights};
        assert_memory_equal(selection_choose(*state, &contest, 24), planted, sizeof planted);
        const bool *few = selection_choose(*state, &contest, 3);
        size_t chosen = 0;
        for (size_t k = 0; k < KERNELS; ++k) {
            chosen += few[k];
        }
        assert_int_equal(chosen, count < 3 ? count : 3);
    }
}

int main(void) {
    Arena arena = {0};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(the_loss_is_bounded_at_every_m, &arena),
        cmocka_unit_test_prestate(max_kernels_moves_the_count_and_the_gap, &arena),
        cmocka_unit_test_prestate(a_small_change_to_a_range_changes_few_kernels, &arena),
        cmocka_unit_test_prestate(stream_k_takes_a_ragged_last_round, &arena),
        cmocka_unit_test_prestate(batches_and_groups_steer_the_tiles, &arena),
        cmocka_unit_test_prestate(the_new_keys_are_refused_where_they_mean_nothing, &arena),
        cmocka_unit_test_prestate(selection_finds_planted_kernels, &arena),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
