/* The checks of races on compiled code: tickets.hip, whose counters reset themselves. */
#include "snippet.h"

enum { WAVES = 4, GROUPS = 5, WORKSPACE_BYTES = 512, STREAMS = 2 };

typedef struct Caller {
    hipStream_t stream;
    void *workspace;
    float *sum;
} Caller;

static hipError_t launch(hipFunction_t kernel, const Caller *caller, float term, unsigned groups,
                         bool faulty) {
    struct {
        void *workspace;
        float *sum;
        float term;
        unsigned groups, faulty;
    } arguments = {caller->workspace, caller->sum, term, groups, faulty};
    return hipModuleLaunchKernel(kernel, groups, 1, 1, 64 * WAVES, 1, 1, 0, caller->stream,
                                 (void *[]){&arguments}, NULL);
}

static void expect_sum(const Caller *caller, float term) {
    float sum = 0;
    assert_hip(hipMemcpyDtoHAsync(&sum, caller->sum, sizeof sum, caller->stream));
    assert_true(sum == term * WAVES * GROUPS);
}

/* Twice in a row, and twice more from a graph, on each of two streams. */
static void expect_clean(hipFunction_t kernel, const Caller *callers) {
    for (const Caller *caller = callers; caller < callers + STREAMS; ++caller) {
        hipGraph_t graph = NULL;
        hipGraphExec_t replay = NULL;
        assert_hip(launch(kernel, caller, 1, GROUPS, false));
        assert_hip(launch(kernel, caller, 2, GROUPS, false));
        expect_sum(caller, 2);
        assert_hip(hipStreamBeginCapture(caller->stream, hipStreamCaptureModeGlobal));
        assert_hip(launch(kernel, caller, 3, GROUPS, false));
        assert_hip(hipStreamEndCapture(caller->stream, &graph));
        assert_hip(hipGraphInstantiateWithFlags(&replay, graph, 0));
        assert_hip(hipGraphLaunch(replay, caller->stream));
        assert_hip(hipGraphLaunch(replay, caller->stream));
        assert_hip(hipGraphExecDestroy(replay));
        assert_hip(hipGraphDestroy(graph));
    }
    expect_sum(&callers[0], 3);
    expect_sum(&callers[1], 3);
}

static void check_kernel(hipModule_t module, const char *name) {
    hipFunction_t kernel = NULL;
    assert_hip(hipModuleGetFunction(&kernel, module, name));
    Caller callers[STREAMS];
    for (Caller *caller = callers; caller < callers + STREAMS; ++caller) {
        assert_hip(hipStreamCreate(&caller->stream));
        assert_hip(hipMalloc(&caller->workspace, WORKSPACE_BYTES));
        assert_hip(hipMalloc((void **)&caller->sum, sizeof(float)));
        assert_hip(hipMemsetAsync(caller->workspace, 0, sizeof(unsigned), caller->stream));
    }
    expect_clean(kernel, callers);
    /* The same term, so that every store brings the bytes that are there. */
    const Caller sharing = {callers[1].stream, callers[0].workspace, callers[1].sum};
    assert_hip(launch(kernel, &callers[0], 3, GROUPS, false));
    assert_refused(launch(kernel, &sharing, 3, GROUPS, false), hipErrorLaunchFailure,
                   "race between streams");
    assert_refused(launch(kernel, &callers[1], 4, 1, true), hipErrorLaunchFailure,
                   "race between waves");
    for (const Caller *caller = callers; caller < callers + STREAMS; ++caller) {
        assert_hip(hipStreamDestroy(caller->stream));
        assert_hip(hipFree(caller->workspace));
        assert_hip(hipFree(caller->sum));
    }
}

static void tickets_that_reset_themselves(void **state) {
    static const char *const archs[] = {"gfx908", "gfx90a", "gfx942", "gfx950"};
    assert_hip(cksim_set("CKSIM_CHECKS", "all"));
    for (size_t i = 0; i < COUNT_OF(archs); ++i) {
        hipModule_t module = NULL;
        assert_hip(cksim_set_device(archs[i], 0));
        assert_hip(
            hipModuleLoad(&module, witness_compile(*state, TICKETS_SOURCE, archs[i], "-O3")));
        check_kernel(module, "by_workgroups");
        check_kernel(module, "by_waves");
        assert_hip(hipModuleUnload(module));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tickets_that_reset_themselves),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
