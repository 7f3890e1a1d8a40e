#include "cli/checks.h"

#include "base/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

RigRequest cli_rig_request(const Invocation *invocation, const LibraryPlan *plan) {
    return (RigRequest){.arena = invocation->arena,
                        .diag = invocation->diag,
                        .plan = plan,
                        .program = invocation->program,
                        .device = invocation->device,
                        .templates = invocation->templates,
                        .compiler = invocation->compiler,
                        .jobs = invocation->jobs};
}

static bool check_written(const Invocation *invocation, const char *path, int error) {
    if (error) {
        diag_error(invocation->diag, NOWHERE, "cannot write %s: %s", path, strerror(error));
    }
    return !error;
}

bool cli_check_destination(const Invocation *invocation, const char *path) {
    struct stat status;
    if (!path) {
        return true;
    }
    if (stat(path, &status) == 0) {
        return check_written(invocation, path, S_ISDIR(status.st_mode) ? EISDIR : 0);
    }
    const char *folder = files_folder_of(invocation->arena, path);
    return check_written(invocation, path, access(folder, W_OK) == 0 ? 0 : errno);
}

Status cli_deliver(const Invocation *invocation, const char *path, Text *contents, Status status) {
    const int error = files_write_atomic(path, text_string(contents), contents->size);
    text_free(contents);
    return check_written(invocation, path, error) || status != STATUS_DONE ? status
                                                                           : STATUS_BAD_INPUT;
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
                                   RigRequest *request) {
    const bool modelled = invocation->device == DEVICE_SIM;
    request->device = modelled ? DEVICE_SIM : DEVICE_GPU;
    const TargetPlan *target = modelled ? first_amd_target(request->plan) : rig_gpu_target(request);
    if (!target) {
        diag_error(invocation->diag, NOWHERE, "%s needs a GPU of an arch that the config lists",
                   command);
        diag_note(invocation->diag, NOWHERE, "%s", ckrt_last_error());
        diag_note(invocation->diag, NOWHERE, "--device sim gives modelled times for AMD targets");
    }
    return target;
}
