/* The timing model's rules, each by the cycles that more of one thing adds. Its agreement with
 * devices is for tests/bench/bench_timing. */
#include "snippet.h"

#define MFMA "v_mfma_f32_16x16x32_bf16 v[12:15], v[4:7], v[8:11], v[12:15];"
#define LOAD "global_load_dwordx4 v[4:7], v3, s[4:5];"
#define FRESH_LINES "v_add_u32 v3, 1024, v3;"

typedef struct Rule {
    const char *body; /* is repeated */
    unsigned groups, waves;
    double least, most; /* cycles for each repeat */
} Rule;

enum { FEW = 8, MANY = 24 };

static double cycles_of(const Snippets *snippets, unsigned kernel, const Rule *rule) {
    take_counter("modelled_cycles");
    const char *report =
        snippets_run(snippets, kernel, (SnippetRun){.groups = rule->groups, .waves = rule->waves});
    if (report) {
        fail_msg("%s", report);
    }
    return (double)take_counter("modelled_cycles");
}

static void each_unit_has_its_rate(void **state) {
    /* clang-format off */
    static const Rule rules[] = {
        {MFMA, 1, 1, 16, 16},
        {MFMA, 1, 4, 16, 16}, /* on a SIMD each */
        {MFMA, 1, 8, 32, 32},
        {MFMA, 256, 4, 16, 16},
        {MFMA, 257, 4, 32, 32},
        {MFMA, 25600, 4, 1500, 1600},
        {"v_mfma_f32_32x32x16_bf16 v[16:31], v[4:7], v[8:11], v[16:31];", 1, 1, 32, 32},
        /* Three other instructions hide behind a matrix instruction, and a fourth does not. */
        {MFMA "s_mov_b32 s12, 0; v_mov_b32 v2, 0; s_mov_b32 s12, 0;", 1, 1, 16, 16},
        {MFMA ".rept 4; s_mov_b32 s12, 0; .endr;", 1, 1, 20, 20},
        {"v_exp_f32 v4, v0;", 1, 1, 16, 16},
        {"s_nop 7;", 1, 1, 32, 32},
        /* Two phases, each four deep in a bank. */
        {".rept 8; ds_write_b32 v3, v0; .endr;", 1, 1, 64, 64},
        {".rept 8; ds_read_b128 v[4:7], v3; .endr;", 1, 4, 128, 128},
        /* A wait exposes the latency: that of L1, or of memory. */
        {LOAD "s_waitcnt vmcnt(0);", 1, 1, 120, 160},
        {FRESH_LINES LOAD "s_waitcnt vmcnt(0);", 1, 1, 700, 800},
        {FRESH_LINES LOAD, 1, 1, 16, 40},
    };
    /* clang-format on */
    Fixture *fixture = *state;
    Snippets snippets = {.arch = "gfx950"};
    for (size_t i = 0; i < 2 * COUNT_OF(rules); ++i) {
        snippets_add(
            &snippets,
            arena_format(&fixture->arena,
                         "v_and_b32 v3, 63, v0; v_lshlrev_b32 v3, 4, v3; .rept %d; %s .endr",
                         i % 2 ? MANY : FEW, rules[i / 2].body));
    }
    snippets_load(&snippets, fixture);
    unsigned failures = 0;
    for (unsigned i = 0; i < COUNT_OF(rules); ++i) {
        const double each =
            (cycles_of(&snippets, 2 * i + 1, &rules[i]) - cycles_of(&snippets, 2 * i, &rules[i])) /
            (MANY - FEW);
        if (each < 0.99 * rules[i].least || each > 1.01 * rules[i].most) {
            print_error("%s in %u groups of %u waves takes %g cycles\n", rules[i].body,
                        rules[i].groups, rules[i].waves, each);
            ++failures;
        }
    }
    assert_int_equal(failures, 0);
    snippets_free(&snippets);
}

/* Workgroup 0 spins until workgroup 1, which cksim starts later, has arrived. */
static void spinning_is_not_counted(void **state) {
    Snippets snippets = {.arch = "gfx950"};
    snippets_add(&snippets, "s_mov_b64 exec, 1; v_mov_b32 v4, 1; global_atomic_add v2, v4, s[4:5];"
                            "1:; global_load_dword v4, v2, s[4:5] sc1; s_waitcnt vmcnt(0);"
                            "v_cmp_gt_u32 vcc, 2, v4; s_cbranch_vccnz 1b");
    snippets_load(&snippets, *state);
    assert_in_range(cycles_of(&snippets, 0, &(Rule){.groups = 2}), 3000, 5000);
    snippets_free(&snippets);
}

static int setup(void **state) {
    return cksim_set("CKSIM_TIMING", "1") || fixture_setup(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_unit_has_its_rate),
        cmocka_unit_test(spinning_is_not_counted),
    };
    return cmocka_run_group_tests(tests, setup, fixture_teardown);
}
