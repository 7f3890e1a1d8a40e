/* ckgen tune CONFIG */
#include "bench/tune.h"

#include "cli/checks.h"
#include "emit/kinds.h"

#include <string.h>

enum { USUAL_ROUNDS = 2 };

static const BenchmarkLimits limits = {
    .seconds = 0.1, .rotated_bytes = 512e6, .replay_us = 1000, .hopeless_ratio = 1.25};

/* -o, else the file that the config names, else one beside the config. */
static const char *tuning_path(const Invocation *invocation, const Config *config) {
    const char *path = config->source->path;
    const size_t size = strlen(path);
    const bool suffixed =
        size > strlen(".ini") && strcmp(path + size - strlen(".ini"), ".ini") == 0;
    return invocation->output ? invocation->output
           : config->tuning_path
               ? config->tuning_path
               : arena_format(invocation->arena, "%.*s.tuning.json",
                              (int)(suffixed ? size - strlen(".ini") : size), path);
}

Status cli_tune(const Invocation *invocation) {
    const LibraryPlan *plan = cli_plan_untuned(invocation);
    const char *path = plan ? tuning_path(invocation, plan->config) : NULL;
    if (!plan || !claims_write(invocation->claims, (Claim){"tune", path, .kind = &kind_tuning})) {
        return STATUS_BAD_INPUT;
    }
    Tuning tuning = tune_load(invocation->arena, path, invocation->diag);
    if (invocation->diag->errors) {
        return STATUS_BAD_INPUT;
    }
    TuneRequest request = {.context = cli_context_request(invocation, plan),
                           .out = stdout,
                           .shapes = invocation->shapes,
                           .shape_count = invocation->shape_count,
                           .with = invocation->with,
                           .rounds = invocation->rounds_given ? invocation->rounds : USUAL_ROUNDS,
                           .restart = invocation->restart,
                           .limits = limits,
                           .path = path};
    if (!(request.target = cli_timed_target(invocation, "tune", &request.context))) {
        return STATUS_NO_TOOL;
    }
    const Status status = tune_library(&request, &tuning);
    if (status == STATUS_DONE && !plan->config->tuning_path) {
        diag_note(
            invocation->diag, NOWHERE,
            "to use it, add `tuning = FILE` to [library], with its path from the config's folder");
    }
    return status;
}
