#include "cli/checks.h"

ContextRequest cli_context_request(const Invocation *invocation, const LibraryPlan *plan) {
    return (ContextRequest){.arena = invocation->arena,
                            .diag = invocation->diag,
                            .plan = plan,
                            .program = invocation->program,
                            .device = invocation->device,
                            .templates = invocation->templates,
                            .compiler = invocation->compiler,
                            .jobs = invocation->jobs,
                            .plain = invocation->plain};
}

static const TargetPlan *first_timed_target(const LibraryPlan *plan, Diagnostics *diag) {
    for (size_t i = 0; i < plan->target_count; ++i) {
        if (plan->targets[i].target->timed) {
            return &plan->targets[i];
        }
    }
    diag_error(diag, NOWHERE, "cksim models the time of CDNA's chips, and not of %s",
               plan->targets->target->name);
    return NULL;
}

const TargetPlan *cli_timed_target(const Invocation *invocation, const char *command,
                                   ContextRequest *request) {
    const bool modelled = invocation->device == DEVICE_SIM;
    request->device = modelled ? DEVICE_SIM : DEVICE_GPU;
    if (modelled) {
        return first_timed_target(request->plan, invocation->diag);
    }
    const TargetPlan *target = context_gpu_target(request);
    if (!target) {
        diag_error(invocation->diag, NOWHERE, "%s needs a GPU of an arch that the config lists",
                   command);
        diag_note(invocation->diag, NOWHERE, "%s", ckrt_last_error());
        diag_note(invocation->diag, NOWHERE, "--device sim gives modelled times for CDNA's chips");
    }
    return target;
}
