/* Launching kernels. */
#include "api/work.h"

#include <stdlib.h>

/* This thread's choices of workgroups, the latest first. The key frees them when the thread ends.
 */
typedef struct selection {
    struct selection *next;
    char *kernel; /* NULL for any that has no choice of its own */
    size_t count;
    uint64_t groups[];
} selection;

static pthread_key_t selection_key;
static pthread_once_t selection_once = PTHREAD_ONCE_INIT;

static void free_selections(void *list) {
    for (selection *first = list, *next; first; first = next) {
        next = first->next;
        free(first->kernel);
        free(first);
    }
}

static void create_selection_key(void) {
    pthread_key_create(&selection_key, free_selections);
}

static selection *own_selection(void) {
    pthread_once(&selection_once, create_selection_key);
    return pthread_getspecific(selection_key);
}

static int compare_indices(const void *left, const void *right) {
    const uint64_t *a = left;
    const uint64_t *b = right;
    return (*a > *b) - (*a < *b);
}

static selection *new_selection(const char *kernel, const uint64_t *workgroups, size_t count) {
    selection *chosen =
        count < SIZE_MAX / 16 ? calloc(1, sizeof *chosen + count * sizeof *workgroups) : NULL;
    if (!chosen || (kernel && !(chosen->kernel = strdup(kernel)))) {
        free(chosen);
        return NULL;
    }
    memcpy(chosen->groups, workgroups, count * sizeof *workgroups);
    qsort(chosen->groups, count, sizeof *workgroups, compare_indices);
    for (size_t i = 0; i < count; ++i) { /* one that is named twice runs once */
        if (i == 0 || chosen->groups[i] != chosen->groups[chosen->count - 1]) {
            chosen->groups[chosen->count++] = chosen->groups[i];
        }
    }
    return chosen;
}

int cksim_select_workgroups_of(const char *kernel, const uint64_t *workgroups, size_t count) {
    selection *chosen = workgroups ? new_selection(kernel, workgroups, count) : NULL;
    if (workgroups && !chosen) {
        return (int)sim_api_finish(sim_fail_memory(sim_api_error()));
    }
    if (chosen && kernel) {
        chosen->next = own_selection();
    } else {
        free_selections(own_selection());
    }
    pthread_setspecific(selection_key, chosen);
    return hipSuccess;
}

int cksim_select_workgroups(const uint64_t *workgroups, size_t count) {
    return cksim_select_workgroups_of(NULL, workgroups, count);
}

static void apply_selection(sim_launch_request *request) {
    const selection *chosen = own_selection();
    while (chosen && chosen->kernel && strcmp(chosen->kernel, request->kernel->name) != 0) {
        chosen = chosen->next;
    }
    request->selection = chosen ? chosen->groups : NULL;
    request->selection_count = chosen ? chosen->count : 0;
}

static bool run(const sim_work *work, const sim_task *task) {
    sim_launch_request request = work->launch;
    request.counters = sim_api_counters();
    request.task = task;
    sim_settings settings;
    if (!sim_api_settings(&settings) || !sim_handle_check(SIM_HANDLE_FUNCTION, request.kernel)) {
        return false;
    }
    apply_selection(&request);
    return sim_launch_run(&settings, sim_api_memory(), &request, sim_api_error());
}

/* <<<>>> returns nothing, and a program looks for a kernel's fault where it waits for the device.
 */
static bool run_unattended(const sim_work *work, const sim_task *task) {
    if (run(work, task)) {
        return true;
    }
    const hipError_t status = sim_api_error()->status;
    if (status == hipErrorIllegalAddress || status == hipErrorLaunchTimeOut ||
        status == hipErrorLaunchFailure) {
        sim_defer_fault();
    }
    return sim_api_announce();
}

/* A graph keeps the arguments' values as they are at the capture. */
static bool pack_arguments(sim_work *work) {
    sim_launch_request *request = &work->launch;
    const sim_kernel *kernel = request->kernel;
    const size_t bytes = request->parameters ? kernel->argument_bytes : request->packed_bytes;
    uint8_t *packed = calloc(bytes + 1, 1);
    if (!packed) {
        return sim_fail_memory(sim_api_error());
    }
    if (request->packed) {
        memcpy(packed, request->packed, bytes);
    }
    for (size_t i = 0; request->parameters && i < kernel->argument_count; ++i) {
        const sim_argument *argument = &kernel->arguments[i];
        if (sim_argument_is_hidden(argument)) {
            continue;
        }
        if (!request->parameters[i] || (uint64_t)argument->offset + argument->bytes > bytes) {
            free(packed);
            return sim_fail(sim_api_error(), hipErrorInvalidValue,
                            "cannot capture %s: argument %zu is NULL or corrupt", kernel->name, i);
        }
        memcpy(packed + argument->offset, request->parameters[i], argument->bytes);
    }
    request->parameters = NULL;
    request->packed = work->owned = packed;
    request->packed_bytes = bytes;
    return true;
}

static bool detach(sim_work *work) {
    return sim_handle_check(SIM_HANDLE_FUNCTION, work->launch.kernel) && pack_arguments(work);
}

static bool read_extra(void *const *extra, sim_launch_request *request) {
    if (request->parameters) {
        return sim_fail(sim_api_error(), hipErrorInvalidValue,
                        "a launch takes kernelParams or extra, not both");
    }
    if (extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER || extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE ||
        !extra[3] || extra[4] != HIP_LAUNCH_PARAM_END) {
        return sim_fail(sim_api_error(), hipErrorInvalidValue,
                        "extra must hold BUFFER_POINTER, the buffer, BUFFER_SIZE, a pointer to the "
                        "size, and END");
    }
    request->packed = extra[1];
    request->packed_bytes = extra[1] ? *(const size_t *)extra[3] : 0;
    return true;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned groups_x, unsigned groups_y,
                                 unsigned groups_z, unsigned threads_x, unsigned threads_y,
                                 unsigned threads_z, unsigned lds_bytes, hipStream_t stream,
                                 void **parameters, void **extra) {
    sim_work work = {run, detach,
                     .launch = {.kernel = function,
                                .groups = {groups_x, groups_y, groups_z},
                                .threads = {threads_x, threads_y, threads_z},
                                .dynamic_lds_bytes = lds_bytes,
                                .parameters = parameters}};
    return sim_api_finish((!extra || read_extra(extra, &work.launch)) &&
                          sim_stream_submit(stream, &work));
}

hipError_t hipLaunchKernel(const void *host, dim3 groups, dim3 threads, void **parameters,
                           size_t lds_bytes, hipStream_t stream) {
    hipFunction_t function = NULL;
    const hipError_t status = hipGetFuncBySymbol(&function, host);
    if (status != hipSuccess) {
        if (!sim_api_is_verbose()) {
            sim_api_print_report();
        }
        return status;
    }
    const sim_work work = {
        run_unattended, detach,
        .launch = {.kernel = function,
                   .groups = {groups.x, groups.y, groups.z},
                   .threads = {threads.x, threads.y, threads.z},
                   .dynamic_lds_bytes = lds_bytes < UINT32_MAX ? (uint32_t)lds_bytes : UINT32_MAX,
                   .parameters = parameters}};
    return sim_api_finish(sim_stream_submit(stream, &work) || sim_api_announce());
}
