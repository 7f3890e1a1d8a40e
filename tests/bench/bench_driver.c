/* bench_driver CONFIG: what ckrt_launch() adds to the driver's bare calls, on this machine's GPU
 * and over a config's shapes. The bare calls are the very launches that ckrt made, with
 * the argument packed beforehand. Exits with 1 if it misses the target. */
#include "base/progress.h"
#include "device/case_text.h"
#include "device/stopwatch.h"
#include "driver/library.h"
#include "setup.h"
#include "verify/suites.h"
#include "verify/trial.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#define TARGET_NANOSECONDS 1000.0
#define SHAPE_SECONDS 0.1

/* So few launches never fill the driver's queue, which would make them wait for the GPU. */
enum { LAP_LAUNCHES = 16, LEAST_LAPS = 5, MOST_PACKETS = 3 };

/* It stands in for a device's backend. */
typedef struct Recording {
    ckrt_backend backend;
    ckrt_packet packets[MOST_PACKETS];
    int packet_count;
    _Alignas(128) unsigned char arguments[MOST_PACKETS][CKRT_MAX_ARGUMENT_BYTES];
} Recording;

static Recording *recording_of(const ckrt_device *device) {
    return (Recording *)device->driver->backend;
}

static ckrt_status record_launch(const ckrt_device *device, const ckrt_packet *packet) {
    Recording *recording = recording_of(device);
    if (recording->packet_count == MOST_PACKETS) {
        return ckrt_fail(CKRT_DRIVER_FAILED, "a call makes over %d launches", MOST_PACKETS);
    }
    const int index = recording->packet_count++;
    recording->packets[index] = *packet;
    recording->packets[index].argument =
        memcpy(recording->arguments[index], packet->argument, packet->argument_bytes);
    return CKRT_OK;
}

static ckrt_status record(const Trial *trial, Recording *recording) {
    ckrt_driver *driver = trial->stage.context->library->device.driver;
    const ckrt_backend *real = driver->backend;
    *recording = (Recording){.backend = *real};
    recording->backend.launch = record_launch;
    driver->backend = &recording->backend;
    const ckrt_status status = trial_enqueue(trial);
    driver->backend = real;
    return status;
}

static ckrt_status call_bare(const DeviceContext *context, const Recording *recording) {
    const ckrt_device *device = &context->library->device;
    const ckrt_backend *backend = device->driver->backend;
    ckrt_status status = CKRT_OK;
    for (int i = 0; status == CKRT_OK && i < recording->packet_count; ++i) {
        status = backend->launch(device, &recording->packets[i]);
    }
    return status;
}

/* Keeps the quickest lap, which other programs disturbed least. One launch goes before it, since
 * the processor's caches go cold while it waits for a long product. */
static ckrt_status run_lap(const Trial *trial, const Recording *bare, double *least_ns) {
    DeviceContext *context = trial->stage.context;
    ckrt_status status = bare ? call_bare(context, bare) : trial_enqueue(trial);
    const double start = progress_clock();
    for (int i = 0; status == CKRT_OK && i < LAP_LAUNCHES; ++i) {
        status = bare ? call_bare(context, bare) : trial_enqueue(trial);
    }
    *least_ns = fmin(*least_ns, (progress_clock() - start) * 1e9 / LAP_LAUNCHES);
    return status != CKRT_OK ? status : device_finish(&context->device);
}

static ckrt_status time_case(DeviceContext *context, const TrialSpec *spec, double *ours_ns,
                             double *bare_ns, int *kernels) {
    Arena scratch = {0};
    Trial trial;
    Recording recording;
    const Verdict begun = trial_begin(&trial, context, &scratch, spec);
    ckrt_status status = trial_status(&trial, begun);
    if (status == CKRT_OK && (status = trial_status(&trial, trial_launch(&trial))) == CKRT_OK) {
        status = record(&trial, &recording);
        *kernels = recording.packet_count;
    }
    const double end = progress_clock() + SHAPE_SECONDS;
    for (int lap = 0; status == CKRT_OK && (lap < LEAST_LAPS || progress_clock() < end); ++lap) {
        if ((status = run_lap(&trial, NULL, ours_ns)) == CKRT_OK) {
            status = run_lap(&trial, &recording, bare_ns);
        }
    }
    trial_end(&trial);
    arena_free(&scratch);
    return status;
}

typedef struct Added {
    size_t shapes;
    double sum_ns, most_ns;
} Added;

static bool time_operation(const ContextRequest *request, DeviceContext *context, uint32_t index,
                           Added *added) {
    const OperationPlan *operation = &context->plan->operations[index];
    const uint32_t cus = context->device.ckrt.cus;
    size_t count = 0;
    const Shape *shapes = plan_sample_shapes(request->arena, context->plan, operation, cus, &count);
    for (size_t i = 0; i < count; ++i) {
        TrialSpec spec = {.operation = index,
                          .dispatched = true,
                          .test = case_of_shape(request->arena, operation->problem, &shapes[i]),
                          .pass = PASS_RANDOM};
        double ours_ns = INFINITY;
        double bare_ns = INFINITY;
        int kernels = 1;
        if (!context_dispatch(request, context->plan, index, &spec.test, cus, &spec.kernel)) {
            return false;
        }
        if (time_case(context, &spec, &ours_ns, &bare_ns, &kernels) != CKRT_OK) {
            diag_error(request->diag, NOWHERE, "%s", ckrt_last_error());
            return false;
        }
        printf("%-12s %-17s %8.0f %8.0f %8.0f %s\n", operation->operation->name,
               shape_spell(request->arena, &shapes[i]), ours_ns, bare_ns, ours_ns - bare_ns,
               context->plan->kernels[spec.kernel]->entry.name);
        const double each_ns = (ours_ns - bare_ns) / kernels;
        *added = (Added){added->shapes + 1, added->sum_ns + each_ns, fmax(added->most_ns, each_ns)};
    }
    return true;
}

static Status time_library(const ContextRequest *request, DeviceContext *context) {
    printf("Measured on the host of %s\n%-12s %-17s %8s %8s %8s kernel\n",
           context->device.ckrt.name, "operation", "shape", "ckrt ns", "bare ns", "added");
    Added added = {0};
    for (uint32_t i = 0; i < request->plan->config->operation_count; ++i) {
        if (context->plan->operations[i].problem && !time_operation(request, context, i, &added)) {
            return STATUS_NO_TOOL;
        }
    }
    if (added.shapes == 0) {
        diag_error(request->diag, NOWHERE, "the config lists no shapes");
        return STATUS_BAD_INPUT;
    }
    printf("ckrt adds %.0f ns a kernel, on average over %zu shapes, and at most %.0f; the target "
           "is %.0f\n",
           added.sum_ns / (double)added.shapes, added.shapes, added.most_ns, TARGET_NANOSECONDS);
    return added.most_ns < TARGET_NANOSECONDS ? STATUS_DONE : STATUS_WRONG;
}

static Status time_on_gpu(ContextRequest *request, char **argv) {
    (void)argv;
    request->device = DEVICE_GPU;
    request->jobs = (int)sysconf(_SC_NPROCESSORS_ONLN);
    const TargetPlan *target = context_gpu_target(request);
    DeviceContext context = {0};
    if (!target || context_open(request, target, &context) != STATUS_DONE) {
        diag_error(request->diag, NOWHERE, "%s",
                   context.missing ? context.missing : ckrt_last_error());
        return STATUS_NO_TOOL;
    }
    const Status status = stopwatch_open(&context.device) == CKRT_OK
                              ? time_library(request, &context)
                              : STATUS_NO_TOOL;
    stopwatch_close(&context.device);
    context_close(&context);
    return status;
}

int main(int argc, char **argv) {
    return bench_main(argc, argv, "CONFIG", 1, 1, time_on_gpu);
}
