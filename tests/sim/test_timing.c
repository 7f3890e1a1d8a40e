/* The timing model's rules, each by the time that more of one thing adds. Its agreement with
 * devices is for tests/bench/timing. */
#include "snippet.h"

#include <stdio.h>

#define MFMA "v_mfma_f32_16x16x32_bf16 v[12:15], v[4:7], v[8:11], v[12:15];"
#define LOAD "global_load_dwordx4 v[4:7], v3, s[4:5]"
#define WAIT "s_waitcnt vmcnt(0);"
/* The first dword of the input is the count of iterations, in s20. */
#define BEGIN                                                                     \
    "s_load_dword s20, s[4:5], 0; v_and_b32 v3, 63, v0; v_lshlrev_b32 v3, 4, v3;" \
    "s_waitcnt lgkmcnt(0);"
#define LOOP(body) "1:;" body "; s_sub_u32 s20, s20, 1; s_cmp_lg_u32 s20, 0; s_cbranch_scc1 1b;"
#define WORK LOOP(".rept 16;" MFMA ".endr")
/* Each thread has 16 bytes of its own, in a stretch of 1 MiB for each workgroup. */
#define OWN_STRETCH "s_lshl_b32 s12, s2, 20; v_lshl_add_u32 v3, v0, 4, s12; v_add_u32 v3, 256, v3;"

enum { CUS = 256, BUFFER_BYTES = 1 << 30 };

typedef struct Launch {
    unsigned groups, waves, iterations;
} Launch;

typedef struct Bench {
    Snippets snippets;
    void *buffers[2]; /* the input and the output */
} Bench;

static Bench bench_open(Fixture *fixture, const char *arch, const char *const *bodies,
                        size_t count) {
    Bench bench = {.snippets.arch = arch};
    for (size_t i = 0; i < count; ++i) {
        snippets_add(&bench.snippets, bodies[i]);
    }
    snippets_load(&bench.snippets, fixture);
    assert_hip(hipMalloc(&bench.buffers[0], BUFFER_BYTES));
    assert_hip(hipMalloc(&bench.buffers[1], BUFFER_BYTES));
    return bench;
}

static void bench_close(Bench *bench) {
    assert_hip(hipFree(bench->buffers[0]));
    assert_hip(hipFree(bench->buffers[1]));
    snippets_free(&bench->snippets);
}

static double count_of(Bench *bench, const char *counter, unsigned kernel, Launch launch) {
    char name[16];
    snprintf(name, sizeof name, "k%u", kernel);
    hipFunction_t function = NULL;
    assert_hip(hipModuleGetFunction(&function, bench->snippets.module, name));
    assert_hip(hipMemcpyHtoD(bench->buffers[0], &launch.iterations, sizeof launch.iterations));
    assert_hip(hipMemset(bench->buffers[1], 0, 256));
    take_counter(counter);
    assert_hip(hipModuleLaunchKernel(function, launch.groups, 1, 1, 64 * launch.waves, 1, 1, 0,
                                     NULL, (void *[]){bench->buffers}, NULL));
    return (double)take_counter(counter);
}

static double ns_of(Bench *bench, unsigned kernel, Launch launch) {
    return count_of(bench, "modelled_nanoseconds", kernel, launch);
}

static double cycles_of(Bench *bench, unsigned kernel, Launch launch) {
    return count_of(bench, "modelled_cycles", kernel, launch);
}

/* What one more iteration adds. */
static double each_of(double (*measure)(Bench *, unsigned, Launch), Bench *bench, unsigned kernel,
                      Launch launch) {
    const double once = measure(bench, kernel, launch);
    const unsigned iterations = launch.iterations;
    launch.iterations *= 2;
    return (measure(bench, kernel, launch) - once) / iterations;
}

#define assert_between(value, least, most) between(#value, value, least, most)

static void between(const char *text, double value, double least, double most) {
    if (!(value >= least && value <= most)) {
        fail_msg("%s is %g, not from %g to %g", text, value, least, most);
    }
}

typedef struct Rule {
    const char *body; /* is repeated */
    unsigned groups, waves;
    double least, most; /* cycles for each repeat */
} Rule;

static void each_unit_has_its_rate(void **state) {
    enum { FEW = 8, MANY = 24 };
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
        /* Nor does packed f32 arithmetic. */
        {MFMA "v_pk_add_f32 v[20:21], v[20:21], v[20:21];", 1, 1, 20, 20},
        {"v_exp_f32 v4, v0;", 1, 1, 16, 16},
        {"s_nop 7;", 1, 1, 32, 32},
        /* Two phases, each four deep in a bank. */
        {".rept 8; ds_write_b32 v3, v0; .endr;", 1, 1, 64, 100},
        {".rept 8; ds_read_b128 v[4:7], v3; .endr;", 1, 4, 128, 128},
        /* L1 gives 64 bytes a cycle, and a wait exposes its latency. */
        {LOAD ";", 1, 4, 64, 64},
        {LOAD ";" WAIT, 1, 1, 120, 160},
        /* Lanes that take turns between lines each need a lookup. */
        {"v_and_b32 v8, 1, v0; v_lshlrev_b32 v8, 7, v8; global_load_dword v4, v8, s[4:5];", 1, 1, 40, 130},
    };
    /* clang-format on */
    Fixture *fixture = *state;
    const char *bodies[2 * COUNT_OF(rules)];
    for (size_t i = 0; i < COUNT_OF(bodies); ++i) {
        bodies[i] = arena_format(&fixture->arena, BEGIN LOOP(".rept %d; %s .endr"),
                                 i % 2 ? MANY : FEW, rules[i / 2].body);
    }
    Bench bench = bench_open(fixture, "gfx950", bodies, COUNT_OF(bodies));
    for (unsigned i = 0; i < COUNT_OF(rules); ++i) {
        const Launch launch = {rules[i].groups, rules[i].waves, 64};
        const double added = each_of(cycles_of, &bench, 2 * i + 1, launch) -
                             each_of(cycles_of, &bench, 2 * i, launch);
        between(rules[i].body, added / (MANY - FEW), 0.98 * rules[i].least, 1.02 * rules[i].most);
    }
    bench_close(&bench);
}

static void the_clock_falls_under_load(void **state) {
    Bench bench = bench_open(*state, "gfx950", (const char *[]){BEGIN WORK}, 1);
    const Launch one = {1, 4, 1000};
    const Launch all = {CUS, 4, 1000};
    assert_between(cycles_of(&bench, 0, one) / ns_of(&bench, 0, one), 2.35, 2.41);
    assert_between(cycles_of(&bench, 0, all) / ns_of(&bench, 0, all), 1.5, 2.1);
    bench_close(&bench);
}

/* RRZE-HPC/gpu-benches measured 420 ns for HBM on an MI300X, and 102 ns for the L2. */
static void each_level_of_memory_has_its_latency(void **state) {
    enum { CHASE_HBM, CHASE_L2, WRITE, CHASE_OUTPUT };
#define CHASE(from, next) \
    BEGIN "v_mov_b32 v3, 0;" LOOP(next "global_load_dword v4, v3, " from ";" WAIT)
    static const char *const bodies[] = {
        CHASE("s[4:5]", "v_add_u32 v3, 128, v3;"),
        CHASE("s[6:7]", "v_add_u32 v3, 128, v3; v_and_b32 v3, 0xffff, v3;"),
        "global_store_dword v1, v0, s[6:7]",
        CHASE("s[6:7]", "v_add_u32 v3, 128, v3;"),
    };
    Bench bench = bench_open(*state, "gfx942", bodies, COUNT_OF(bodies));
    assert_hip(hipFree(bench.buffers[1]));
    assert_hip(hipMalloc(&bench.buffers[1], 1 << 16));
    const double hbm = each_of(ns_of, &bench, CHASE_HBM, (Launch){1, 1, 200});
    assert_between(hbm, 380, 480);
    assert_between(each_of(ns_of, &bench, CHASE_L2, (Launch){1, 1, 20000}), 90, 130);

    /* The launch after one that writes finds the data in the Infinity Cache, and no later one. */
    const Launch chase = {1, 1, 500};
    const double cold = ns_of(&bench, CHASE_OUTPUT, chase);
    assert_between(ns_of(&bench, WRITE, chase), 1400, 2500);
    assert_between(ns_of(&bench, CHASE_OUTPUT, chase) / cold, 0.35, 0.7);
    assert_between(ns_of(&bench, CHASE_OUTPUT, chase) / cold, 1, 1);
    bench_close(&bench);
}

static void hbm_has_its_rates(void **state) {
#define STREAM(access) BEGIN OWN_STRETCH LOOP(access "; v_add_u32 v3, 4096, v3")
    static const char *const bodies[] = {
        STREAM(LOAD),
        STREAM(LOAD " nt"),
        STREAM("global_store_dwordx4 v3, v[4:7], s[6:7]"),
    };
    Bench bench = bench_open(*state, "gfx950", bodies, COUNT_OF(bodies));
    double rates[COUNT_OF(bodies)];
    for (unsigned i = 0; i < COUNT_OF(bodies); ++i) {
        rates[i] = 4096.0 * 4 * CUS / each_of(ns_of, &bench, i, (Launch){4 * CUS, 4, 100});
    }
    assert_between(rates[0], 6000, 7200);
    assert_between(rates[1] / rates[0], 1.04, 1.1);
    assert_between(rates[2], 3000, 8000);
    bench_close(&bench);
}

static void only_workgroups_with_work_count(void **state) {
#define UNLESS(test) BEGIN test "; s_cbranch_scc1 2f;" WORK "2:"
    static const char *const bodies[] = {
        BEGIN WORK,
        UNLESS("s_cmp_ge_u32 s2, 512"),
        UNLESS("s_cmp_lt_u32 s2, 3584"),
        UNLESS("s_and_b32 s12, s2, 0xe0; s_cmp_lg_u32 s12, 0x40"),
        UNLESS("s_cmp_eq_u32 s2, s2"),
    };
    Bench bench = bench_open(*state, "gfx950", bodies, COUNT_OF(bodies));
    const double working = ns_of(&bench, 0, (Launch){512, 4, 200});
    for (unsigned i = 1; i <= 3; ++i) {
        between(bodies[i], ns_of(&bench, i, (Launch){4096, 4, 200}) / working, 0.98, 1.1);
    }
    assert_between(ns_of(&bench, 4, (Launch){4096, 4, 200}), 1500, 5000);
    bench_close(&bench);
}

static void unequal_workgroups_take_their_mean_and_their_longest(void **state) {
    static const char *const bodies[] = {
        BEGIN WORK,
        /* The second half of a grid of 4096 has five times the work. */
        BEGIN "s_cmp_ge_u32 s2, 2048; s_cselect_b32 s12, 5, 1; s_mul_i32 s20, s20, s12;" WORK,
        BEGIN "s_cmp_ge_u32 s2, 100; s_cselect_b32 s12, 5, 1; s_mul_i32 s20, s20, s12;" WORK,
    };
    Bench bench = bench_open(*state, "gfx950", bodies, COUNT_OF(bodies));
    assert_between(cycles_of(&bench, 1, (Launch){4096, 4, 20}) /
                       cycles_of(&bench, 0, (Launch){4096, 4, 60}),
                   0.9, 1.15);
    assert_between(cycles_of(&bench, 2, (Launch){200, 4, 20}) /
                       cycles_of(&bench, 0, (Launch){200, 4, 100}),
                   0.97, 1.03);
    bench_close(&bench);
}

#define ARRIVE "v_mov_b32 v4, 1; global_atomic_add v2, v4, s[6:7];" WAIT
#define UNTIL_IT_IS(count)                                                      \
    "3:; global_load_dword v4, v2, s[6:7] sc1;" WAIT "v_cmp_gt_u32 vcc, " count \
    ", v4; s_cbranch_vccnz 3b;"
#define ONE_LANE "s_mov_b64 exec, 1;"

static void waiting_takes_as_long_as_what_is_waited_for(void **state) {
    enum { IN_TURN, FOR_ALL, FOR_A_FLAG, TICKETS };
    static const char *const bodies[] = {
        BEGIN ONE_LANE WORK UNTIL_IT_IS("s2") ARRIVE,
        /* Here the first workgroups spin until cksim has started the last. */
        BEGIN ONE_LANE WORK ARRIVE UNTIL_IT_IS("8"),
        BEGIN ONE_LANE "s_cmp_lg_u32 s2, 0; s_cbranch_scc1 2f;" ARRIVE "2:;" WORK UNTIL_IT_IS("1")
            ARRIVE,
        BEGIN ONE_LANE "v_mov_b32 v4, 1;" LOOP("global_atomic_add v5, v2, v4, s[6:7] sc0;" WAIT),
    };
    Bench bench = bench_open(*state, "gfx950", bodies, COUNT_OF(bodies));
    const Launch alone = {1, 1, 10};
    const Launch eight = {8, 1, 10};
    const double base = ns_of(&bench, IN_TURN, alone);
    assert_between((ns_of(&bench, IN_TURN, eight) - base) / 7, 400, 1500);
    assert_between(ns_of(&bench, FOR_ALL, eight) - base, 200, 1500);
    assert_between(ns_of(&bench, FOR_A_FLAG, eight) - ns_of(&bench, FOR_A_FLAG, alone), -50, 50);
    /* A loop that draws tickets is no spin. */
    assert_between(each_of(ns_of, &bench, TICKETS, alone), 200, 800);
    bench_close(&bench);
}

static uint32_t counter_after(Bench *bench, unsigned kernel, Launch launch) {
    uint32_t counter = 0;
    ns_of(bench, kernel, launch);
    assert_hip(hipMemcpyDtoH(&counter, bench->buffers[1], sizeof counter));
    return counter;
}

static void the_whole_grid_runs_once_and_only_if_it_communicates(void **state) {
#define TICKET ONE_LANE ARRIVE "global_atomic_add v5, v2, v4, s[6:7] sc0;" WAIT
    static const char *const bodies[] = {
        BEGIN WORK TICKET,
        BEGIN WORK "s_cmp_lt_u32 s2, 90; s_cbranch_scc1 2f;" TICKET "2:",
        /* None draws a ticket. Each adds one to the output with a plain load and store. */
        BEGIN WORK "s_cmp_eq_u32 s2, s2; s_cbranch_scc1 2f;" TICKET "2:;"
                   "global_load_dword v4, v2, s[6:7];" WAIT
                   "v_add_u32 v4, 1, v4; global_store_dword v2, v4, s[6:7]",
    };
    Bench bench = bench_open(*state, "gfx950", bodies, COUNT_OF(bodies));
    assert_int_equal(counter_after(&bench, 0, (Launch){100, 1, 1}), 200);
    assert_int_equal(counter_after(&bench, 1, (Launch){100, 1, 1}), 20);
    assert_in_range(counter_after(&bench, 2, (Launch){100000, 4, 1}), 1, 1000);
    bench_close(&bench);
}

static int setup(void **state) {
    return cksim_set("CKSIM_TIMING", "1") || fixture_setup(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_unit_has_its_rate),
        cmocka_unit_test(the_clock_falls_under_load),
        cmocka_unit_test(each_level_of_memory_has_its_latency),
        cmocka_unit_test(hbm_has_its_rates),
        cmocka_unit_test(only_workgroups_with_work_count),
        cmocka_unit_test(unequal_workgroups_take_their_mean_and_their_longest),
        cmocka_unit_test(waiting_takes_as_long_as_what_is_waited_for),
        cmocka_unit_test(the_whole_grid_runs_once_and_only_if_it_communicates),
    };
    return cmocka_run_group_tests(tests, setup, fixture_teardown);
}
