/* The model's counts are held to others that are made in another way, over drawn plans. */
#include "../plan/drawn.h"
#include "model/cost.h"
#include "model/registers.h"

#include <math.h>

enum { DRAWS = 120, LEAST_PLANS = 25 };

typedef void Property(const Plan *plan, const Schedule *loop);

static void for_drawn_plans(uint64_t seed, Property *property) {
    int plans = 0;
    int specialised = 0;
    for (int i = 0; i < DRAWS; ++i) {
        Arena arena = {0};
        const char *arch = draw_arch(&seed);
        const char *problem = draw_problem(&arena, &seed);
        const char *keys = draw_keys(&arena, &seed, 8);
        const Planned planned =
            plan_section(&arena, arch, arena_format(&arena, "%s%sfallback = no\n", problem, keys));
        for (size_t k = 0; !planned.errors && k < planned.target->kernel_count; ++k) {
            Schedule *loop = ARENA_NEW(&arena, Schedule, 1);
            assert_true(model_loop(planned.target->kernels[k], loop));
            property(planned.target->kernels[k], loop);
            specialised += planned.target->kernels[k]->loop == LOOP_SPECIALISED;
            ++plans;
        }
        arena_free(&arena);
    }
    assert_in_range(plans, LEAST_PLANS, INT32_MAX);
    assert_in_range(specialised, 1, plans - 1);
}

/* Plays two iterations, and marks each moment between a value and each of its uses. */
static void check_liveness(const Plan *plan, const Schedule *loop) {
    const int count = loop->count;
    Arena arena = {0};
    bool *live = ARENA_NEW(&arena, bool, (size_t)count *(size_t)count * 2);
    for (int user = 0; user < count; ++user) {
        const LoopOp *operation = &loop->operations[user];
        for (int k = 0; k < operation->input_count; ++k) {
            const int input = operation->inputs[k];
            for (int at = input; at < user && input >= -count; ++at) {
                const int value = input < 0 ? input + count : input;
                const bool carried = input < 0 && at >= 0;
                live[((at + count) % count * count + value) * 2 + carried] = true;
            }
        }
    }
    int most = 0;
    for (int at = 0; at < count; ++at) {
        int registers = 0;
        for (int i = 0; i < 2 * count; ++i) {
            registers += live[at * 2 * count + i] * loop->operations[i / 2].registers;
        }
        most = max_int(most, registers);
    }
    arena_free(&arena);
    const int chunks = plan->problem->chunked ? registers_of_accumulators(plan) / 2 : 0;
    assert_int_equal(registers_of_loop(plan, loop).values, most + chunks);
}

static void test_the_values_are_those_that_are_live_at_once(void **state) {
    (void)state;
    for_drawn_plans(1, check_liveness);
}

static void check_workload(const Plan *plan, const Schedule *loop) {
    const Workload work = workload_of(plan, loop);
    double stored_bytes = 0;
    for (const Side *side = plan->memory.sides; side < plan->memory.sides + 2; ++side) {
        stored_bytes +=
            (double)side->halves * side->copy.lines * side->copy.line_bytes / (1 + side->paired);
    }
    const int terms = 1 + problem_promotes_zeros(plan->problem, CKRT_A) +
                      problem_promotes_zeros(plan->problem, CKRT_B);
    assert_int_equal((int)work.matrix_cycles, terms * (int)plan_multiply_cycles(plan));
    if (work.own_bytes + work.received_bytes < stored_bytes * 0.999) {
        fail_msg("%s loads %g of %g bytes", plan->entry.name, work.own_bytes + work.received_bytes,
                 stored_bytes);
    }
    assert_in_range(work.copies.iterations, 1, max_int(plan->choices.stages, 2));
    assert_true(work.copies.lost >= 0 && work.copies.lost <= 1);
}

static void test_the_walk_meets_every_multiply_and_every_byte(void **state) {
    (void)state;
    for_drawn_plans(2, check_workload);
}

static void check_cost(const Plan *plan, const Schedule *loop) {
    const Workload work = workload_of(plan, loop);
    const ckrt_cost cost = cost_of_workload(plan, &work, rates_of(plan));
    assert_memory_equal(&cost, &plan->entry.cost, sizeof cost);
    assert_true(cost.k_tile_busy + 1 >= plan_matrix_cycles(plan) * rates_of(plan)->matrix);
    assert_true(cost.k_tile_latency + 1 >= plan_multiply_cycles(plan) * rates_of(plan)->matrix);
}

static void test_no_k_tile_is_faster_than_its_multiplies(void **state) {
    (void)state;
    for_drawn_plans(3, check_cost);
}

static void test_tiles_on_auto_leave_room(void **state) {
    (void)state;
    uint64_t seed = 4;
    int plans = 0;
    for (int i = 0; i < 12; ++i) {
        Arena arena = {0};
        const char *arch = draw_arch(&seed);
        const char *keys = arena_format(&arena, "%sfallback = no\nshapes = 8192x8192x8192\n",
                                        draw_problem(&arena, &seed));
        const Planned planned = plan_section(&arena, arch, keys);
        for (size_t k = 0; !planned.errors && k < planned.target->kernel_count; ++k, ++plans) {
            const Registers *registers = &planned.target->kernels[k]->registers;
            assert_in_range(registers->most, 1, registers->limit);
        }
        arena_free(&arena);
    }
    assert_in_range(plans, 5, INT32_MAX);
}

static void test_a_named_tile_is_refused_only_if_it_cannot_fit(void **state) {
    (void)state;
    Arena arena = {0};
    const Planned tight = plan_section(&arena, "sm_80",
                                       "type = bf16\ntile = 128x256x64\nwaves = 2x4\nstages = 2\n"
                                       "fallback = no\n");
    assert_int_equal(tight.errors, 0);
    const Registers *registers = &tight.target->kernels[0]->registers;
    assert_true(registers->most > registers->limit);
    const Planned large =
        plan_section(&arena, "sm_80", "type = bf16\ntile = 256x256x32\nwaves = 2x4\n");
    assert_mentions(&large, "registers a lane; sm_80 has 255");
    arena_free(&arena);
}

static void test_block_scales_get_the_largest_tile_on_gfx950(void **state) {
    (void)state;
    Arena arena = {0};
    const Planned planned = plan_section(
        &arena, "gfx950", "type = fp8\nscale = block\nshapes = 4096x8192x8192\nfallback = no\n");
    assert_int_equal(planned.target->kernel_count, 1);
    assert_non_null(strstr(planned.target->kernels[0]->entry.name, "_256x256x128_w2x4_"));
    assert_false(planned.target->kernels[0]->registers.uses_agprs);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_values_are_those_that_are_live_at_once),
        cmocka_unit_test(test_the_walk_meets_every_multiply_and_every_byte),
        cmocka_unit_test(test_no_k_tile_is_faster_than_its_multiplies),
        cmocka_unit_test(test_tiles_on_auto_leave_room),
        cmocka_unit_test(test_a_named_tile_is_refused_only_if_it_cannot_fit),
        cmocka_unit_test(test_block_scales_get_the_largest_tile_on_gfx950),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
