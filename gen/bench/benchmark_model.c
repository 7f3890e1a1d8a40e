/* This is a benchmark in cksim's timing model. Nothing is computed, so nothing is checked. */
#include "bench/benchmark.h"

#include "device/case_text.h"
#include "verify/trial.h"

static void model_timing(Arena *arena, Trial *trial, Timing *timing) {
    Device *device = &trial->stage.context->device;
    trial->spec.kernel = timing->kernel;
    trial->spec.test.splits = trial->stage.call.splits = timing->splits;
    device_take_counters(device, trial->arena);
    if (trial_launch(trial) != VERDICT_RIGHT) {
        timing->fault = arena_format(arena, "%s", trial->message);
        return;
    }
    const Counters *counters = device_take_counters(device, trial->arena);
    const double loop_cycles = counters_get(counters, "modelled_loop_cycles");
    timing->us = counters_get(counters, "modelled_nanoseconds") / 1e3;
    timing->matrix_busy =
        loop_cycles > 0 ? counters_get(counters, "modelled_loop_matrix_cycles") / loop_cycles : 0;
}

Status benchmark_model(const ContextRequest *request, DeviceContext *context,
                       Benchmark *benchmark) {
    /* With no budget, only a tile's worth of the inputs is written. A workgroup's path may depend
     * on its scales. */
    const TrialSpec spec = {.operation = benchmark->operation,
                            .kernel = benchmark->ours->kernel,
                            .test = benchmark->test,
                            .pass = PASS_RANDOM,
                            .whole_scales = true};
    Arena scratch = {0};
    Trial trial;
    const Verdict begun = trial_begin(&trial, context, &scratch, &spec);
    const bool ready = trial_status(&trial, begun) == CKRT_OK &&
                       device_set_simulator(&context->device, "CKSIM_TIMING", "1") == CKRT_OK;
    Status status = ready ? STATUS_DONE : STATUS_NO_TOOL;
    if (!ready) {
        diag_error(request->diag, NOWHERE, "cannot model %s: %s",
                   shape_spell(request->arena, &benchmark->test.shape), ckrt_last_error());
    }
    for (Timing *timing = benchmark->ours; ready && timing < benchmark->ours + benchmark->our_count;
         ++timing) {
        model_timing(request->arena, &trial, timing);
        status = timing->fault ? STATUS_WRONG : status;
    }
    device_set_simulator(&context->device, "CKSIM_TIMING", "0");
    trial_end(&trial);
    arena_free(&scratch);
    return status;
}
