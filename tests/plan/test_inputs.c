/* The copies that bring A and B to LDS. */
#include "drawn.h"

#include "plan/passes.h"

/* Returns how many sides were copied. */
static int check_copies(const TargetPlan *target) {
    int checked = 0;
    for (size_t i = 0; i < 2 * target->kernel_count; ++i) {
        const Plan *plan = target->kernels[i / 2];
        const int operand = (int)(i % 2);
        const Side *side = &plan->memory.sides[operand];
        const int kept = plan_is_sparse(plan->problem, operand) ? 2 : 1;
        const int wanted = plan->choices.tile[operand] * plan->choices.tile[CKRT_K] / kept *
                           plan->problem->types[operand]->bits / 8 * (side->paired ? 2 : 1);
        const int moved = side->halves * side->copy.lines * side->copy.line_bytes;
        if (side->route != ROUTE_PACKED && moved != wanted) {
            fail_msg("%s on %s moves %d bytes of %c, and not %d", plan->entry.name,
                     plan->target->name, moved, "AB"[operand], wanted);
        }
        checked += side->route != ROUTE_PACKED;
    }
    return checked;
}

static void a_copy_moves_its_whole_tile(void **state) {
    uint64_t seed = 11;
    int checked = 0;
    for (int i = 0; i < 150; ++i) {
        const char *problem = draw_problem(*state, &seed);
        const char *keys = arena_format(*state, "%s%s", problem, draw_keys(*state, &seed, 12));
        checked += check_copies(plan_section(*state, draw_arch(&seed), keys).target);
    }
    assert_true(checked > 100);
}

/* NVIDIA's f64 instruction is 8 wide, so a tile, or each half of it, can end within a panel. */
static void a_packed_b_reaches_lds_only_in_whole_panels(void **state) {
    for (int halves = 1; halves <= 2; ++halves) {
        for (int n = 8; n <= 32; n += 8) {
            const char *keys = arena_format(
                *state, "type = f64\npreshuffle = yes\ntile = 32x%dx16\nfallback = no\n%s",
                n * halves, halves > 1 ? "epilogue = swiglu\n" : "");
            const Planned on_auto = plan_section(*state, "sm_80", keys);
            assert_int_equal(on_auto.errors, 0);
            check_copies(on_auto.target);
            const Planned named =
                plan_section(*state, "sm_80", arena_format(*state, "%spacked_route = lds\n", keys));
            if (n % PACKED_ROWS == 0) {
                assert_int_equal(check_copies(named.target), 2);
            } else {
                assert_mentions(&named, "in panels of 16 columns");
            }
        }
    }
}

int main(void) {
    Arena arena = {0};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_copy_moves_its_whole_tile, &arena),
        cmocka_unit_test_prestate(a_packed_b_reaches_lds_only_in_whole_panels, &arena),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
