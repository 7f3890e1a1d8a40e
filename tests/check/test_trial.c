/* Trials on a device whose memory is the host's, and whose kernel is a plain loop or the mock of
 * cuBLASLt. That reaches types and layouts whatever kernels exist. */
#include "check/format.h"
#include "check/peer.h"
#include "check/trial.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int host_allocate(void **address, size_t bytes) {
    *address = malloc(bytes);
    return *address ? 0 : DRIVER_OUT_OF_MEMORY;
}

static int host_release(void *address) {
    free(address);
    return 0;
}

static int host_copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the driver declares it so. */
static int host_download(void *to, void *from, size_t bytes) {
    return host_copy(to, from, bytes);
}

/* It points into itself. */
typedef struct Host {
    Problem problem;
    Plan plan;
    const Plan *kernels[1];
    OperationPlan operation;
    TargetPlan target_plan;
    Rig rig;
    Trial trial;
} Host;

static Host *begin(void **state, Problem problem, bool simulated, TrialSpec spec) {
    Arena *arena = &((Desk *)*state)->arena;
    Host *host = ARENA_NEW(arena, Host, 1);
    host->problem = problem;
    host->plan = (Plan){.target = target_find("gfx942"),
                        .entry = {.tile = {16, 32, 16}, .cluster = {1, 1}, .threads = 64}};
    host->kernels[0] = &host->plan;
    host->operation.problem = &host->problem;
    host->target_plan = (TargetPlan){.kernels = host->kernels, .operations = &host->operation};
    host->rig = (Rig){.plan = &host->target_plan,
                      .jobs = 2,
                      .device = {.ckrt = {.simulated = simulated, .cus = 4},
                                 .driver = {.allocate = host_allocate,
                                            .release = host_release,
                                            .upload = host_copy,
                                            .download = host_download}}};
    assert_int_equal(trial_begin(&host->trial, &host->rig, arena, &spec), VERDICT_RIGHT);
    return host;
}

static void end(Host *host) {
    trial_end(&host->trial);
    free(host->rig.device.staging);
}

static int64_t position(const Host *host, uint32_t index, const int64_t at[CKRT_DIMS]) {
    const ckrt_operand *operand = &host->problem.operands[index];
    return at[operand->outer] * host->trial.call.tensors[index].ld + at[operand->inner];
}

static double get(const Host *host, uint32_t index, const int64_t at[CKRT_DIMS]) {
    double value;
    format_load(host->problem.types[index], host->trial.call.tensors[index].data,
                position(host, index, at), 1, &value);
    return value;
}

static void put(const Host *host, uint32_t index, const int64_t at[CKRT_DIMS], double value) {
    const ElementType *type = host->problem.types[index];
    format_put(type, (void *)host->trial.call.tensors[index].data, position(host, index, at),
               format_encode(type, value));
}

static void compute_element(const Host *host, int64_t m, int64_t n, int64_t depth) {
    int64_t at[CKRT_DIMS] = {m, n, 0};
    double sum = 0;
    for (; at[CKRT_K] < depth; ++at[CKRT_K]) {
        sum += get(host, CKRT_A, at) * get(host, CKRT_B, at);
        sum = format_round(host->problem.accumulator, sum);
    }
    put(host, CKRT_C, at, sum);
}

static void compute(const Host *host) {
    const Sample *sample = &host->trial.sample;
    const Lattice all = {{sample->live[CKRT_M], sample->live[CKRT_N]}};
    for (size_t i = 0; i < sample->lattice_count; ++i) {
        const Indices *along = sample->workgroups ? sample->lattices[i].along : all.along;
        for (int64_t m = 0; m < along[CKRT_M].count; ++m) {
            for (int64_t n = 0; n < along[CKRT_N].count; ++n) {
                compute_element(host, along[CKRT_M].items[m], along[CKRT_N].items[n],
                                host->trial.call.extent[CKRT_K]);
            }
        }
    }
}

static const Case padded = {.shape = {{35, 131, 33}}, .ld = {140, 142, 144}, .offset = {2, 4, 6}};

static void right_results_pass_in_every_type_and_layout(void **state) {
    static const TypeId types[][3] = {
        {TYPE_BF16, TYPE_BF16, TYPE_BF16}, {TYPE_F16, TYPE_I4, TYPE_F16},
        {TYPE_F64, TYPE_F64, TYPE_F64},    {TYPE_TF32, TYPE_F32, TYPE_F32},
        {TYPE_I8, TYPE_I8, TYPE_I32},      {TYPE_I8, TYPE_I4, TYPE_I8},
        {TYPE_E4M3, TYPE_E5M2, TYPE_E4M3}, {TYPE_E4M3FNUZ, TYPE_E5M2FNUZ, TYPE_BF16},
        {TYPE_FP4, TYPE_FP4, TYPE_FP4}};
    for (size_t i = 0; i < COUNT_OF(types) * 8 * 4; ++i) {
        const TypeId *abc = types[i / 32];
        const bool simulated = i / 2 % 2;
        Host *host =
            begin(state, support_problem(abc[0], abc[1], abc[2], (int)(i / 4 % 8)), simulated,
                  (TrialSpec){.test = padded, .pass = (Pass)(i % 2), .budget = 1e4});
        assert_int_equal(host->trial.sample.share == 1, !simulated && i % 2 == PASS_EXACT);
        assert_int_equal(trial_check_output(&host->trial), VERDICT_WRONG);
        assert_says(host->trial.message, "never written");
        compute(host);
        assert_int_equal(trial_check_output(&host->trial), VERDICT_RIGHT);
        assert_int_equal(trial_check_inputs(&host->trial), VERDICT_RIGHT);
        end(host);
    }
}

static Host *begin_right(void **state, bool simulated, Pass pass) {
    Host *host = begin(state, support_problem(TYPE_BF16, TYPE_BF16, TYPE_BF16, LAYOUT_B_COLUMNS),
                       simulated, (TrialSpec){.test = padded, .pass = pass, .budget = 1e3});
    compute(host);
    return host;
}

static void expect_fault(Host *host, const char *message) {
    assert_true(trial_check_output(&host->trial) == VERDICT_WRONG ||
                trial_check_inputs(&host->trial) == VERDICT_WRONG);
    assert_says(host->trial.message, message);
    end(host);
}

static void a_sum_too_short_or_too_long_is_wrong(void **state) {
    Host *host = begin_right(state, false, PASS_EXACT);
    compute_element(host, 34, 3, 32);
    compute_element(host, 20, 130, 32);
    assert_int_equal(trial_check_output(&host->trial), VERDICT_WRONG);
    assert_says(host->trial.message, "(2 of 4585 elements");
    expect_fault(host, "c[20, 130] is ");
    host = begin_right(state, false, PASS_EXACT);
    compute_element(host, 7, 8, 34);
    expect_fault(host, "nan; expected");
}

static void stray_writes_are_placed(void **state) {
    static const struct {
        uint32_t operand;
        int64_t at[CKRT_DIMS];
        const char *message;
    } strays[] = {
        {CKRT_C, {3, 131}, "c at row 3, element 131, which is in the gap"},
        {CKRT_C, {35, 0}, "c at row 35, element 0, which is past the end"},
        {CKRT_C, {0, -1}, "c at 2 bytes before its start"},
        {CKRT_A, {5, 0, 6}, "a at row 5, element 6"},
        {CKRT_B, {0, 130, 40}, "b at column 130, element 40, which is in the gap"},
    };
    for (size_t i = 0; i < COUNT_OF(strays); ++i) {
        Host *host = begin_right(state, false, PASS_EXACT);
        put(host, strays[i].operand, strays[i].at, 1.0078125);
        expect_fault(host, strays[i].message);
    }
    /* Beside the first chosen tile, which is the last of C. */
    Host *host = begin(state, support_problem(TYPE_F16, TYPE_F16, TYPE_F16, 0), true,
                       (TrialSpec){.test = {.shape = {{1000, 1000, 8}}}, .budget = 1});
    compute(host);
    put(host, CKRT_C, (const int64_t[CKRT_DIMS]){999, 991}, 1);
    expect_fault(host, "c at row 999, element 991");
}

static void the_lattice_crosses_every_tile(void **state) {
    for (int64_t tile = 0; tile < 15; ++tile) {
        Host *host = begin_right(state, false, PASS_RANDOM);
        assert_true(host->trial.sample.share < 0.02);
        for (int64_t m = tile / 5 * 16; m < tile / 5 * 16 + 16 && m < 35; ++m) {
            for (int64_t n = tile % 5 * 32; n < tile % 5 * 32 + 32 && n < 131; ++n) {
                compute_element(host, m, n, 32);
            }
        }
        expect_fault(host, "before rounding");
    }
}

static void the_peer_is_given_every_layout_rightly(void **state) {
    assert_int_equal(setenv("CKGEN_CUBLASLT", MOCK_GPU, 1), 0);
    for (int layout = 0; layout < 8; ++layout) {
        Host *host = begin(state, support_problem(TYPE_BF16, TYPE_BF16, TYPE_F32, layout), false,
                           (TrialSpec){.test = padded, .budget = INFINITY});
        Peer peer;
        PeerProblem prepared;
        assert_int_equal(peer_open(host->trial.arena, &host->rig.device, &peer), CKRT_OK);
        assert_int_equal(peer_prepare(&peer, &host->problem, &host->trial.call, &prepared),
                         CKRT_OK);
        assert_int_equal(peer_launch(&prepared, 0, &host->trial.call), CKRT_OK);
        assert_int_equal(trial_check_output(&host->trial), VERDICT_RIGHT);
        peer_forget(&prepared);
        peer_close(&peer);
        end(host);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_results_pass_in_every_type_and_layout),
        cmocka_unit_test(a_sum_too_short_or_too_long_is_wrong),
        cmocka_unit_test(stray_writes_are_placed),
        cmocka_unit_test(the_lattice_crosses_every_tile),
        cmocka_unit_test(the_peer_is_given_every_layout_rightly),
    };
    return cmocka_run_group_tests(tests, desk_setup, desk_teardown);
}
