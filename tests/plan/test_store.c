/* The ways of storing C, as they are planned. */
#include "base/whole.h"
#include "drawn.h"

/* The template writes whole atoms to a CShuffle tile, or a part of one. */
static int check_cshuffle_tiles(const TargetPlan *target) {
    int checked = 0;
    for (size_t k = 0; k < target->kernel_count; ++k) {
        const Plan *plan = target->kernels[k];
        const Output *output = &plan->memory.output;
        for (int d = CKRT_M; output->path == STORE_PATH_CSHUFFLE && d <= CKRT_N; ++d) {
            const int atom = plan->tiling.atom[d];
            if (atom % output->cshuffle_tile[d] != 0 && output->cshuffle_tile[d] % atom != 0) {
                fail_msg("%s: a CShuffle tile of %d straddles atoms of %d", plan->entry.name,
                         output->cshuffle_tile[d], atom);
            }
            checked += plan->tiling.atoms[d] > 1 && low_bit(atom) != atom;
        }
    }
    return checked;
}

static void cshuffle_tiles_do_not_straddle_atoms(void **state) {
    static const char *const problems[] = {
        "a_type = fp8\nb_type = i4\nb_scale = group\nepilogue = add\ngrid = streamk\n",
        "type = fp8\nscale = block\nc_type = f32\nwaves = 8x1\n",
        "type = fp8\nscale = block\ngrouped = yes\n",
    };
    int checked = 0;
    for (int side = 144; side <= 208; side += 16) {
        for (size_t p = 0; p < COUNT_OF(problems); ++p) {
            for (int along_m = 0; along_m < 2; ++along_m) {
                const char *keys = arena_format(*state, "%stile = %dx%dx128\n", problems[p],
                                                along_m ? side : 128, along_m ? 128 : side);
                checked += check_cshuffle_tiles(plan_section(*state, "sm_90a", keys).target);
            }
        }
    }
    assert_true(checked >= 5);
    uint64_t seed = 9;
    for (int i = 0; i < 60; ++i) {
        const char *problem = draw_problem(*state, &seed);
        check_cshuffle_tiles(plan_section(*state, draw_arch(&seed), problem).target);
    }
}

int main(void) {
    Arena arena = {0};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(cshuffle_tiles_do_not_straddle_atoms, &arena),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
