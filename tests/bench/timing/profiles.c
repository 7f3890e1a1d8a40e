/* A row's profiles are packed one after another: each is its struct, and then its waves' steps. */
#include "profiles.h"

#include "api/hip.h"
#include "base/files.h"
#include "base/hash.h"
#include "timing/estimate.h"
#include "timing/timing.h"

#include <inttypes.h>
#include <string.h>

/* Raise it whenever the tracing or a profile's layout changes. It is part of each file's name. */
enum { PROFILE_VERSION = 1 };

static void pack_profile(void *context, const sim_profile *profile) {
    Text *packed = context;
    text_append(packed, (const char *)profile, sizeof *profile);
    for (const sim_group_steps *role = profile->roles; role < profile->roles + SIM_ROLES; ++role) {
        for (const sim_wave_steps *wave = role->waves; wave < role->waves + SIM_MAX_WAVES; ++wave) {
            if (wave->count > 0) {
                text_append(packed, (const char *)wave->steps, wave->count * sizeof *wave->steps);
            }
        }
    }
}

/* NULL if too few are left. */
static void *take(Arena *arena, ckrt_bytes *left, size_t count, size_t size) {
    if (count > left->size / size) {
        return NULL;
    }
    void *copy = memcpy(arena_alloc(arena, count + 1, size), left->data, count * size);
    *left = (ckrt_bytes){left->data + count * size, left->size - count * size};
    return copy;
}

static bool unpack_profiles(Row *row, Arena *arena, ckrt_bytes left) {
    row->profiles = ARENA_NEW(arena, sim_profile, row->launch_count);
    for (size_t i = 0; i < row->launch_count; ++i) {
        const sim_profile *head = take(arena, &left, 1, sizeof *head);
        if (!head) {
            return false;
        }
        row->profiles[i] = *head;
        for (size_t j = 0; j < (size_t)SIM_ROLES * SIM_MAX_WAVES; ++j) {
            sim_wave_steps *wave =
                &row->profiles[i].roles[j / SIM_MAX_WAVES].waves[j % SIM_MAX_WAVES];
            wave->steps = take(arena, &left, wave->count, sizeof *wave->steps);
            if (!wave->steps) {
                return false;
            }
        }
    }
    return left.size == 0;
}

static int skip_kernel(void *context, const char *arch, const char *name) {
    (void)context, (void)arch, (void)name;
    return 0;
}

static void skip_facts(void *context, const cksim_kernel_facts *facts) {
    (void)context, (void)facts;
}

static hipError_t run_launch(Arena *arena, const RowLaunch *launch, uint8_t *const *buffers) {
    if (!launch->symbol) {
        return hipMemsetAsync(buffers[launch->fill.buffer], 0, launch->fill.offset, NULL);
    }
    size_t size = launch->arguments.size;
    char *arguments = arena_copy(arena, (const char *)launch->arguments.data, size);
    for (size_t i = 0; i < launch->pointer_count; ++i) {
        const Pointer *pointer = &launch->pointers[i];
        const uint64_t address = (uintptr_t)buffers[pointer->buffer] + pointer->offset;
        memcpy(arguments + pointer->at, &address, sizeof address);
    }
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, arguments, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                     &size, HIP_LAUNCH_PARAM_END};
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    /* HIP's loader is told no size, so a truncated object is looked for first. */
    hipError_t status =
        (hipError_t)cksim_inspect(launch->object.data, launch->object.size,
                                  &(cksim_inspector){skip_kernel, skip_facts, NULL});
    status = status ? status : hipModuleLoadData(&module, launch->object.data);
    status = status ? status : hipModuleGetFunction(&function, module, launch->symbol);
    status = status
                 ? status
                 : hipModuleLaunchKernel(function, launch->groups[0], launch->groups[1],
                                         launch->groups[2], launch->threads[0], launch->threads[1],
                                         launch->threads[2], launch->lds_bytes, NULL, NULL, extra);
    if (module) {
        hipModuleUnload(module);
    }
    return status;
}

/* New allocations of cksim's hold zeros. */
static bool trace_row(const Row *row, Text *packed, Diagnostics *diag) {
    Arena arena = {0};
    uint8_t **buffers = ARENA_NEW(&arena, uint8_t *, row->buffer_count + 1);
    bool failed =
        cksim_set("CKSIM_TIMING", "1") || cksim_set_device(row->arch->name, (int)row->cus);
    for (size_t i = 0; !failed && i < row->buffer_count; ++i) {
        const ckrt_bytes *opening = &row->buffers[i].opening;
        failed = hipMalloc((void **)&buffers[i], row->buffers[i].size) ||
                 (opening->size && hipMemcpyHtoD(buffers[i], (void *)opening->data, opening->size));
    }
    sim_time_observe(pack_profile, packed);
    for (size_t i = 0; !failed && i < row->launch_count; ++i) {
        failed = run_launch(&arena, &row->launches[i], buffers) != hipSuccess;
    }
    sim_time_observe(NULL, NULL);
    if (failed) {
        diag_error(diag, row->at, "cksim cannot run this row of %s: %s", row->kernel,
                   cksim_last_report());
    }
    for (size_t i = 0; i < row->buffer_count; ++i) {
        hipFree(buffers[i]);
    }
    arena_free(&arena);
    return !failed;
}

static uint64_t hash_row(const Row *row) {
    uint64_t hash = HASH_START + row->cus;
    for (const RowBuffer *own = row->buffers; own < row->buffers + row->buffer_count; ++own) {
        hash = hash_bytes(hash, &own->size, sizeof own->size);
        hash = hash_bytes(hash, own->opening.data, own->opening.size);
    }
    for (const RowLaunch *own = row->launches; own < row->launches + row->launch_count; ++own) {
        hash = hash_bytes(hash, own->object.data, own->object.size);
        hash = hash_bytes(hash, own->arguments.data, own->arguments.size);
        hash = hash_bytes(hash, own->symbol, own->symbol ? strlen(own->symbol) : 0);
        hash = hash_bytes(hash, own->groups, sizeof own->groups);
        hash = hash_bytes(hash, own->threads, sizeof own->threads);
        hash = hash_bytes(hash, &own->lds_bytes, sizeof own->lds_bytes);
        hash = hash_bytes(hash, own->pointers, own->pointer_count * sizeof *own->pointers);
        hash = hash_bytes(hash, &own->fill, sizeof own->fill);
    }
    return hash;
}

static bool unpack_text(Row *row, Arena *arena, const Text *packed) {
    return unpack_profiles(row, arena,
                           (ckrt_bytes){(const uint8_t *)text_string(packed), packed->size});
}

bool profiles_find(Row *row, Arena *arena, const char *cache, Diagnostics *diag) {
    const char *path =
        cache ? arena_format(arena, "%s/%016" PRIx64 ".%d", cache, hash_row(row), PROFILE_VERSION)
              : NULL;
    const int errors = diag->errors;
    Text packed = {0};
    if (!path || files_read(path, FILES_NO_LIMIT, &packed) || !unpack_text(row, arena, &packed)) {
        text_clear(&packed);
        if (trace_row(row, &packed, diag) && !unpack_text(row, arena, &packed)) {
            diag_error(diag, row->at, "a launch of this row of %s did nothing", row->kernel);
        }
        int error = path && diag->errors == errors ? files_make_folders(cache) : -1;
        error = error ? error : files_write_atomic(path, packed.bytes, packed.size);
        if (error > 0) {
            diag_error(diag, NOWHERE, "cannot write %s: %s", path, strerror(error));
        }
    }
    text_free(&packed);
    return diag->errors == errors;
}

double profiles_microseconds(const Row *row, const sim_model *device) {
    const sim_model model = sim_model_resize(device, row->arch, row->cus);
    double nanoseconds = 0;
    for (size_t i = 0; i < row->launch_count; ++i) {
        nanoseconds += sim_estimate(&model, &row->profiles[i]).nanoseconds;
    }
    return 1e-3 * nanoseconds;
}
