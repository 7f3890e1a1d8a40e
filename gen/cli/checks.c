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

/* Failing that, the first, which cksim then refuses. */
static const TargetPlan *first_amd_target(const LibraryPlan *plan) {
    for (size_t i = 0; i < plan->target_count; ++i) {
        if (!plan->targets[i].target->dialect->cuda_driver) {
            return &plan->targets[i];
        }
    }
    return plan->targets;
}

const TargetPlan *cli_timed_target(const Invocation *invocation, const char *command,
                                   ContextRequest *request) {
    const bool modelled = invocation->device == DEVICE_SIM;
    request->device = modelled ? DEVICE_SIM : DEVICE_GPU;
    const TargetPlan *target =
        modelled ? first_amd_target(request->plan) : context_gpu_target(request);
    if (!target) {
        diag_error(invocation->diag, NOWHERE, "%s needs a GPU of an arch that the config lists",
                   command);
        diag_note(invocation->diag, NOWHERE, "%s", ckrt_last_error());
        diag_note(invocation->diag, NOWHERE, "--device sim gives modelled times for AMD targets");
    }
    return target;
}
