/* ckgen bench CONFIG */
#include "check/bench_report.h"
#include "cli/checks.h"

/* An MI300X's last cache holds 256 MB. */
static const RaceLimits limits = {.seconds = 0.25, .rotated_bytes = 512e6, .replay_us = 1500};

/* Failing that, the first, which cksim then refuses. */
static const TargetPlan *first_amd_target(const LibraryPlan *plan) {
    for (size_t i = 0; i < plan->target_count; ++i) {
        if (!plan->targets[i].target->dialect->cuda_driver) {
            return &plan->targets[i];
        }
    }
    return plan->targets;
}

Status cli_bench(const Invocation *invocation) {
    if (!cli_check_destination(invocation, invocation->json)) {
        return STATUS_BAD_INPUT;
    }
    const LibraryPlan *plan = cli_plan(invocation);
    if (!plan) {
        return STATUS_BAD_INPUT;
    }
    BenchRequest request = {.rig = cli_rig_request(invocation, plan),
                            .out = stdout,
                            .shapes = invocation->shapes,
                            .shape_count = invocation->shape_count,
                            .with = invocation->with,
                            .each = invocation->each,
                            .limits = limits};
    const bool modelled = invocation->device == DEVICE_SIM;
    request.rig.device = modelled ? DEVICE_SIM : DEVICE_GPU;
    request.target = modelled ? first_amd_target(plan) : rig_gpu_target(&request.rig);
    if (!request.target) {
        diag_error(invocation->diag, NOWHERE, "bench needs a GPU of an arch that the config lists");
        diag_note(invocation->diag, NOWHERE, "%s", ckrt_last_error());
        diag_note(invocation->diag, NOWHERE, "--device sim gives modelled times for AMD targets");
        return STATUS_NO_TOOL;
    }
    const BenchReport report = bench_library(&request);
    if (!invocation->json || !report.compiler || report.status == STATUS_BAD_INPUT) {
        return report.status;
    }
    Text json = {0};
    bench_json(&report, &json);
    return cli_deliver(invocation, invocation->json, &json, report.status);
}
