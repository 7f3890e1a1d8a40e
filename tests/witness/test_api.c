/* Streams, events, graphs and modules behave as HIP documents them, refusals included. */
#include "support.h"

#include <pthread.h>

typedef struct Loaded {
    void *fixture;
    hipModule_t module;
    hipFunction_t add;
    hipStream_t streams[2]; /* the second is non-blocking */
    hipEvent_t event;
    int *data; /* two of them */
} Loaded;

static int set_up_group(void **state) {
    static Loaded loaded;
    *state = &loaded;
    return fixture_setup(&loaded.fixture);
}

static int tear_down_group(void **state) {
    return fixture_teardown(&((Loaded *)*state)->fixture);
}

static Loaded *prepare(void **state) {
    Loaded *self = *state;
    if (!self->module) {
        assert_hip(cksim_set_device("gfx942", 0));
        assert_hip(hipModuleLoad(&self->module,
                                 witness_compile(self->fixture,
                                                 witness_program(self->fixture, "small.hip"),
                                                 "gfx942", "-O2")));
        assert_hip(hipModuleGetFunction(&self->add, self->module, "add"));
        assert_hip(hipStreamCreate(&self->streams[0]));
        assert_hip(hipStreamCreateWithFlags(&self->streams[1], hipStreamNonBlocking));
        assert_hip(hipEventCreate(&self->event));
        assert_hip(hipMallocManaged((void **)&self->data, 2 * sizeof(int), 0));
    }
    self->data[0] = self->data[1] = 0;
    return self;
}

static hipError_t add(Loaded *self, hipStream_t stream, char step, long count) {
    return hipModuleLaunchKernel(self->add, 1, 1, 1, 64, 1, 1, 0, stream,
                                 (void *[]){&self->data, &step, &count}, NULL);
}

static void triple(void *data) {
    *(int *)data *= 3;
}

static void a_graph_replays_its_work_in_order(void **state) {
    Loaded *self = prepare(state);
    hipStream_t stream = self->streams[0];
    hipGraph_t graph = NULL;
    hipGraphExec_t instance = NULL;
    size_t nodes = 0;
    assert_hip(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    assert_hip(hipMemsetD32Async(&self->data[1], 100, 1, stream));
    assert_hip(add(self, stream, 1, 2));
    assert_hip(hipLaunchHostFunc(stream, triple, self->data));
    assert_hip(add(self, stream, 5, 1));
    assert_hip(hipStreamEndCapture(stream, &graph));
    assert_hip(hipGraphGetNodes(graph, NULL, &nodes));
    assert_int_equal(nodes, 4);
    assert_int_equal(self->data[0] + self->data[1], 0);

    assert_hip(hipGraphInstantiateWithFlags(&instance, graph, 0));
    assert_hip(hipGraphDestroy(graph));
    assert_hip(hipGraphLaunch(instance, NULL));
    assert_int_equal(self->data[0], 11);

    /* Launched into a capture, it becomes part of that graph, which outlives it. */
    assert_hip(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    assert_hip(hipGraphLaunch(instance, stream));
    assert_hip(hipStreamEndCapture(stream, &graph));
    assert_hip(hipGraphExecDestroy(instance));
    assert_refused(hipGraphLaunch(instance, stream), hipErrorInvalidHandle, "graph instance");
    assert_hip(hipGraphInstantiate(&instance, graph, NULL, NULL, 0));
    assert_hip(hipGraphLaunch(instance, stream));
    assert_int_equal(self->data[0], 143);
    assert_int_equal(self->data[1], 201);
    assert_hip(hipGraphExecDestroy(instance));
    assert_hip(hipGraphDestroy(graph));
}

static void expect_end(hipStream_t stream, hipError_t status, const char *part) {
    hipGraph_t graph = NULL;
    assert_refused(hipStreamEndCapture(stream, &graph), status, part);
    assert_true((graph != NULL) == (status == hipSuccess));
    if (graph) {
        assert_hip(hipGraphDestroy(graph));
    }
}

static void forbidden_calls_invalidate_a_capture(void **state) {
    Loaded *self = prepare(state);
    hipStream_t stream = self->streams[0];
    void *memory = NULL;
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
    assert_hip(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    assert_refused(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal), hipErrorIllegalState,
                   "already");
    assert_refused(hipMalloc(&memory, 4), hipErrorStreamCaptureUnsupported, "hipMalloc");
    assert_hip(hipStreamIsCapturing(stream, &status));
    assert_int_equal(status, hipStreamCaptureStatusInvalidated);
    assert_refused(add(self, stream, 1, 1), hipErrorStreamCaptureInvalidated, "hipMalloc");
    expect_end(stream, hipErrorStreamCaptureInvalidated, "hipMalloc");

    assert_hip(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
    assert_hip(hipMalloc(&memory, 4));
    assert_hip(hipFree(memory));
    assert_refused(hipStreamSynchronize(stream), hipErrorStreamCaptureUnsupported, "capturing");
    expect_end(stream, hipErrorStreamCaptureInvalidated, "hipStreamSynchronize");

    assert_hip(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
    assert_refused(add(self, NULL, 1, 1), hipErrorStreamCaptureImplicit, "null stream");
    expect_end(stream, hipErrorStreamCaptureInvalidated, "null stream");

    assert_hip(hipStreamBeginCapture(self->streams[1], hipStreamCaptureModeGlobal));
    assert_hip(add(self, NULL, 1, 1));
    expect_end(self->streams[1], hipSuccess, "");
    assert_int_equal(self->data[0], 1);
    assert_refused(hipStreamBeginCapture(NULL, hipStreamCaptureModeGlobal),
                   hipErrorStreamCaptureUnsupported, "null stream");
    expect_end(stream, hipErrorIllegalState, "no capture");
}

static void *synchronise(void *status) {
    *(hipError_t *)status = hipDeviceSynchronize();
    return NULL;
}

static void only_a_global_capture_binds_other_threads(void **state) {
    Loaded *self = prepare(state);
    for (int global = 0; global < 2; ++global) {
        hipError_t status = hipErrorNotFound;
        pthread_t thread;
        assert_hip(hipStreamBeginCapture(self->streams[0], global
                                                               ? hipStreamCaptureModeGlobal
                                                               : hipStreamCaptureModeThreadLocal));
        assert_int_equal(pthread_create(&thread, NULL, synchronise, &status), 0);
        assert_int_equal(pthread_join(thread, NULL), 0);
        assert_int_equal(status, global ? hipErrorStreamCaptureUnsupported : hipSuccess);
        expect_end(self->streams[0], global ? hipErrorStreamCaptureInvalidated : hipSuccess, "");
    }
}

static void a_fork_must_be_joined(void **state) {
    Loaded *self = prepare(state);
    for (int late_work = 0; late_work < 2; ++late_work) {
        assert_hip(hipStreamBeginCapture(self->streams[0], hipStreamCaptureModeGlobal));
        assert_hip(hipEventRecord(self->event, self->streams[0]));
        assert_hip(hipStreamWaitEvent(self->streams[1], self->event, 0));
        assert_hip(add(self, self->streams[1], 1, 1));
        assert_hip(hipEventRecord(self->event, self->streams[1]));
        assert_refused(hipEventSynchronize(self->event), hipErrorCapturedEvent, "capture");
        assert_hip(late_work ? add(self, self->streams[1], 1, 1) : hipSuccess);
        assert_hip(hipStreamWaitEvent(self->streams[0], self->event, 0));
        expect_end(self->streams[1], hipErrorStreamCaptureUnmatched, "no capture began");
        expect_end(self->streams[0], late_work ? hipErrorStreamCaptureUnjoined : hipSuccess, "");
    }
    assert_int_equal(self->data[0], 0);
    assert_hip(add(self, self->streams[1], 1, 1));
    assert_int_equal(self->data[0], 1);
}

static void events_time_only_when_they_may(void **state) {
    Loaded *self = prepare(state);
    hipEvent_t untimed = NULL;
    float milliseconds = 0;
    assert_hip(hipEventCreateWithFlags(&untimed, hipEventDisableTiming));
    assert_hip(hipEventRecord(self->event, NULL));
    assert_refused(hipEventElapsedTime(&milliseconds, self->event, untimed), hipErrorInvalidHandle,
                   "not been recorded");
    assert_hip(hipEventRecord(untimed, NULL));
    assert_refused(hipEventElapsedTime(&milliseconds, self->event, untimed), hipErrorInvalidHandle,
                   "DisableTiming");
    assert_hip(hipEventDestroy(untimed));
    assert_refused(hipEventRecord(untimed, NULL), hipErrorInvalidHandle, "not a live event");
}

static void modules_have_variables(void **state) {
    Loaded *self = prepare(state);
    void *address = NULL;
    size_t bytes = 0;
    int value = 0;
    assert_hip(hipModuleGetGlobal(&address, &bytes, self->module, "counter"));
    assert_hip(hipMemcpyDtoH(&value, address, bytes));
    assert_int_equal(value, 40);
    assert_refused(hipModuleGetGlobal(&address, &bytes, self->module, "other"), hipErrorNotFound,
                   "no variable other");
}

static void refuses_what_hip_would(void **state) {
    Loaded *self = prepare(state);
    hipModule_t module = NULL;
    void *memory = NULL;
    size_t bytes = 8;
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &self->data, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                     &bytes, HIP_LAUNCH_PARAM_END};
    assert_refused(hipModuleLaunchKernel(self->add, 1, 1, 1, 64, 1, 1, 0, NULL, NULL, extra),
                   hipErrorInvalidValue, "takes 24 bytes of arguments");
    assert_refused(hipLaunchKernel(self, (dim3){1, 1, 1}, (dim3){1, 1, 1}, NULL, 0, NULL),
                   hipErrorInvalidDeviceFunction, "no registered kernel");
    assert_refused(hipMalloc(&memory, 1ULL << 40), hipErrorOutOfMemory, "more than gfx942 has");
    assert_refused(hipMemset(self->data, 0, 9), hipErrorInvalidValue, "overruns");
    assert_refused(hipFree(self->data + 1), hipErrorInvalidValue, "not the start");
    assert_refused(hipModuleLoad(&module, "."), hipErrorFileNotFound, "not a file");
    assert_hip(cksim_set_device("gfx90a", 0));
    assert_refused(hipModuleLoad(&module, "small.hip.gfx942.hsaco"), hipErrorNoBinaryForGpu,
                   "for gfx942, but the device is gfx90a");
    assert_hip(cksim_set_device("gfx942", 0));
    assert_int_equal(hipGetLastError(), hipErrorNoBinaryForGpu);
    assert_int_equal(hipGetLastError(), hipSuccess);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_replays_its_work_in_order),
        cmocka_unit_test(forbidden_calls_invalidate_a_capture),
        cmocka_unit_test(only_a_global_capture_binds_other_threads),
        cmocka_unit_test(a_fork_must_be_joined),
        cmocka_unit_test(events_time_only_when_they_may),
        cmocka_unit_test(modules_have_variables),
        cmocka_unit_test(refuses_what_hip_would),
    };
    return cmocka_run_group_tests(tests, set_up_group, tear_down_group);
}
