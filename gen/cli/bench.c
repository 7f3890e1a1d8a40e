/* ckgen bench CONFIG */
#include "bench/bench.h"
#include "bench/report.h"
#include "cli/checks.h"
#include "cli/destination.h"

#include <time.h>

enum { USUAL_DRAWS = 100 };

/* An MI300X's last cache holds 256 MB. */
static const BenchmarkLimits limits = {.seconds = 0.25, .rotated_bytes = 512e6, .replay_us = 1500};

static uint32_t fresh_seed(void) {
    struct timespec now = {0};
    timespec_get(&now, TIME_UTC);
    return 1 + (uint32_t)(now.tv_nsec / 1000);
}

Status cli_bench(const Invocation *invocation) {
    const LibraryPlan *plan = cli_plan(invocation);
    if (!plan) {
        return STATUS_BAD_INPUT;
    }
    BenchRequest request = {.context = cli_context_request(invocation, plan),
                            .out = stdout,
                            .shapes = invocation->shapes,
                            .shape_count = invocation->shape_count,
                            .tokens = invocation->tokens,
                            .token_count = invocation->token_count,
                            .with = invocation->with,
                            .each = invocation->each,
                            .draws = invocation->draws ? (size_t)invocation->draws : USUAL_DRAWS,
                            .seed = invocation->seed ? (uint32_t)invocation->seed : fresh_seed(),
                            .back_to_back = invocation->back_to_back,
                            .limits = limits};
    if (!(request.target = cli_timed_target(invocation, "bench", &request.context))) {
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
