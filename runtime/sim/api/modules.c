/* Loading code objects, and launching their kernels. */
#include "api/state.h"
#include "object/image.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* This thread's choice of workgroups. The key frees it when the thread ends. */
typedef struct {
    size_t count;
    uint64_t groups[];
} selection;

static pthread_key_t selection_key;
static pthread_once_t selection_once = PTHREAD_ONCE_INIT;

static void create_selection_key(void) {
    pthread_key_create(&selection_key, free);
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

int cksim_select_workgroups(const uint64_t *workgroups, size_t count) {
    selection *chosen = NULL;
    if (workgroups) {
        chosen = count < SIZE_MAX / 16 ? malloc(sizeof *chosen + count * sizeof *workgroups) : NULL;
        if (!chosen) {
            return (int)sim_api_finish(sim_fail_memory(sim_api_error()));
        }
        memcpy(chosen->groups, workgroups, count * sizeof *workgroups);
        qsort(chosen->groups, count, sizeof *workgroups, compare_indices);
        chosen->count = 0;
        for (size_t i = 0; i < count; ++i) { /* one that is named twice runs once */
            if (i == 0 || chosen->groups[i] != chosen->groups[chosen->count - 1]) {
                chosen->groups[chosen->count++] = chosen->groups[i];
            }
        }
    }
    free(own_selection());
    pthread_setspecific(selection_key, chosen);
    return hipSuccess;
}

static hipError_t load(hipModule_t *module, const void *image, uint64_t bytes) {
    sim_settings settings;
    *module = sim_api_settings(&settings)
                  ? sim_module_load(sim_api_memory(), image, bytes, settings.arch, sim_api_error())
                  : NULL;
    if (*module && !sim_handle_add(SIM_HANDLE_MODULE, *module)) {
        sim_module_free(*module);
        *module = NULL;
    }
    return sim_api_finish(*module != NULL);
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
    if (!module || !image) {
        return module ? SIM_REFUSE_NULL(image) : SIM_REFUSE_NULL(module);
    }
    return load(module, image, SIM_UNKNOWN_BYTES);
}

hipError_t hipModuleLoad(hipModule_t *module, const char *path) {
    if (!module || !path) {
        return module ? SIM_REFUSE_NULL(path) : SIM_REFUSE_NULL(module);
    }
    FILE *file = fopen(path, "rb");
    if (!file) {
        return sim_api_refuse(hipErrorFileNotFound, "cannot open %s: %s", path, strerror(errno));
    }
    struct stat facts;
    void *image = fstat(fileno(file), &facts) == 0 ? malloc((size_t)facts.st_size + 1) : NULL;
    const hipError_t status =
        image ? load(module, image, fread(image, 1, (size_t)facts.st_size, file))
              : sim_api_finish(sim_fail_memory(sim_api_error()));
    free(image);
    fclose(file);
    return status;
}

hipError_t hipModuleUnload(hipModule_t module) {
    if (!sim_handle_remove(SIM_HANDLE_MODULE, module)) {
        return sim_api_finish(false);
    }
    for (size_t i = 0; i < module->kernel_count; ++i) {
        sim_handle_remove(SIM_HANDLE_FUNCTION, &module->kernels[i]);
    }
    sim_module_free(module);
    return hipSuccess;
}

/* The kernel is decoded here, so that a launch does not pay for it. */
hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
    if (!function || !name) {
        return function ? SIM_REFUSE_NULL(name) : SIM_REFUSE_NULL(function);
    }
    if (!sim_handle_check(SIM_HANDLE_MODULE, module)) {
        return sim_api_finish(false);
    }
    sim_kernel *kernel = sim_module_kernel(module, name);
    *function = kernel;
    if (!kernel) {
        return sim_api_refuse(hipErrorNotFound, "the code object has no kernel %s", name);
    }
    return sim_api_finish(sim_module_code(module, kernel->entry, sim_api_error()) &&
                          sim_handle_add(SIM_HANDLE_FUNCTION, kernel));
}

hipError_t hipFuncGetAttribute(int *value, int attribute, hipFunction_t function) {
    if (!value) {
        return SIM_REFUSE_NULL(value);
    }
    if (!sim_handle_check(SIM_HANDLE_FUNCTION, function)) {
        return sim_api_finish(false);
    }
    const sim_kernel *kernel = function;
    const sim_arch *arch = kernel->module->elf.arch;
    /* By hipFunction_attribute. */
    const uint32_t values[] = {
        [0] = kernel->max_threads,
        [1] = kernel->descriptor.lds_bytes,
        [3] = kernel->descriptor.scratch_bytes,
        [4] = kernel->vgprs,
        [6] = (uint32_t)(10 * arch->major + arch->minor),
        [8] = arch->lds_bytes - kernel->descriptor.lds_bytes,
        [9] = 0,
    };
    if (attribute < 0 || (size_t)attribute >= SIM_COUNT(values)) {
        return sim_api_refuse(hipErrorInvalidValue, "there is no function attribute %d", attribute);
    }
    *value = (int)values[attribute];
    return hipSuccess;
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *groups, hipFunction_t function,
                                                              int threads, size_t lds_bytes) {
    if (!groups) {
        return SIM_REFUSE_NULL(groups);
    }
    if (threads <= 0 || lds_bytes > UINT32_MAX) {
        return sim_api_refuse(hipErrorInvalidValue,
                              "no workgroup has %d threads and %zu bytes of LDS", threads,
                              lds_bytes);
    }
    if (!sim_handle_check(SIM_HANDLE_FUNCTION, function)) {
        return sim_api_finish(false);
    }
    const sim_kernel *kernel = function;
    *groups = (int)sim_kernel_groups_per_cu(kernel, kernel->module->elf.arch, (unsigned)threads,
                                            kernel->descriptor.lds_bytes + lds_bytes);
    return hipSuccess;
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
    const selection *chosen = own_selection();
    sim_launch_request request = {
        .kernel = function,
        .groups = {groups_x, groups_y, groups_z},
        .threads = {threads_x, threads_y, threads_z},
        .dynamic_lds_bytes = lds_bytes,
        .parameters = parameters,
        .selection = chosen ? chosen->groups : NULL,
        .selection_count = chosen ? chosen->count : 0,
        .counters = sim_api_counters(),
    };
    sim_settings settings;
    return sim_api_finish(sim_api_settings(&settings) &&
                          sim_handle_check(SIM_HANDLE_FUNCTION, function) &&
                          sim_stream_check(stream) && (!extra || read_extra(extra, &request)) &&
                          sim_launch_run(&settings, sim_api_memory(), &request, sim_api_error()));
}
