#include "check/check.h"
#include "timing/timing.h"

/* A kernel that preloads arguments starts after a prologue for firmware that does not. */
enum { PRELOAD_PROLOGUE_BYTES = 256 };

static bool find_entry(sim_launch *launch, sim_error *error) {
    const sim_kernel *kernel = launch->request.kernel;
    const uint64_t entry =
        kernel->entry + (kernel->descriptor.preload & 127 ? PRELOAD_PROLOGUE_BYTES : 0);
    launch->code = sim_module_code(kernel->module, entry, error);
    if (!launch->code) {
        return false;
    }
    launch->entry = sim_code_at(launch->code, entry);
    return launch->entry || sim_fail(error, hipErrorInvalidImage,
                                     "kernel %s has no instruction at its entry", kernel->name);
}

bool sim_launch_run(const sim_settings *settings, sim_memory *memory,
                    const sim_launch_request *request, sim_error *error) {
    sim_launch launch = {
        .settings = *settings, .request = *request, .error = error, .error_turn = UINT64_MAX};
    launch.request.selection = settings->timing ? NULL : request->selection;
    const bool ready =
        sim_launch_check(&launch, error) && find_entry(&launch, error) &&
        sim_launch_pack_arguments(&launch, memory, error) &&
        sim_memory_snapshot(memory, &launch.memory, error) &&
        (settings->timing || sim_check_launch_create(&launch, memory) || sim_fail_memory(error));
    if (ready) {
        pthread_mutex_init(&launch.lock, NULL);
        (settings->timing ? sim_launch_time : sim_launch_schedule)(&launch);
        pthread_mutex_destroy(&launch.lock);
    }
    sim_check_launch_free(&launch);
    sim_block_list_drop(&launch.memory);
    sim_hostcall_free(launch.hostcall);
    if (launch.arguments) {
        sim_memory_free(memory, launch.arguments);
    }
    return ready && !atomic_load(&launch.failed);
}
