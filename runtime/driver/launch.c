/* The calls on an open library. Without CKRT_CHECK and CKRT_LOG, none allocates or takes a lock. */
#include "dispatch/select.h"
#include "dispatch/workspace.h"
#include "driver/audit.h"

#include <string.h>

enum { REALIGN_WORKGROUPS_PER_CU = 6, ZERO_WORKGROUPS_PER_CU = 4 };

/* A call whose arguments have been checked. Once it has a kernel, it gets the rest. */
typedef struct ckrt_call {
    const ckrt_library *library;
    const ckrt_operation *operation;
    ckrt_problem problem; /* only the operation's own tensors and scalars are set */
    ckrt_byte_span spans[CKRT_MAX_OPERANDS];
    uint32_t cus;
    ckrt_spread spread;

    const ckrt_kernel *kernel;
    ckrt_geometry geometry;
    ckrt_workspace_use use;
    uint32_t batch;
    float floats[CKRT_MAX_SCALARS];
} ckrt_call;

/* Where in a call the value of each kind of field lies, and how far on that of the next index. */
#define CKRT_SOURCE(member, pitch) \
    {offsetof(ckrt_call, member), pitch, sizeof(((ckrt_call *)NULL)->member)}
static const struct {
    uint16_t offset, pitch, bytes;
} field_sources[] = {
    [CKRT_FIELD_POINTER] = CKRT_SOURCE(problem.tensors[0].data, sizeof(ckrt_tensor)),
    [CKRT_FIELD_LD] = CKRT_SOURCE(problem.tensors[0].ld, sizeof(ckrt_tensor)),
    [CKRT_FIELD_STRIDE] = CKRT_SOURCE(problem.tensors[0].stride, sizeof(ckrt_tensor)),
    [CKRT_FIELD_STEP] = CKRT_SOURCE(problem.tensors[0].step, sizeof(ckrt_tensor)),
    [CKRT_FIELD_EXTENT] = CKRT_SOURCE(problem.extent[0], sizeof(int64_t)),
    [CKRT_FIELD_F32] = CKRT_SOURCE(floats[0], sizeof(float)),
    [CKRT_FIELD_F64] = CKRT_SOURCE(problem.scalars[0], sizeof(double)),
    [CKRT_FIELD_BATCH] = CKRT_SOURCE(batch, 0),
    [CKRT_FIELD_BLOCKS] = CKRT_SOURCE(geometry.blocks[0], sizeof(uint32_t)),
    [CKRT_FIELD_WORKGROUPS] = CKRT_SOURCE(geometry.workgroups, 0),
    [CKRT_FIELD_SPLITS] = CKRT_SOURCE(geometry.splits, 0),
    [CKRT_FIELD_WHOLE] = CKRT_SOURCE(geometry.whole, 0),
    [CKRT_FIELD_COUNTERS] = CKRT_SOURCE(use.counters, 0),
    [CKRT_FIELD_PARTIALS] = CKRT_SOURCE(use.partials, 0),
    [CKRT_FIELD_COPY] = CKRT_SOURCE(use.copies[0], sizeof(void *)),
};

ckrt_status ckrt_find_operation(const ckrt_library *library, uint32_t index,
                                const ckrt_operation **operation) {
    if (library == NULL) {
        ckrt_fail(CKRT_BAD_ARGUMENT, "library is NULL");
        return CKRT_BAD_ARGUMENT;
    }
    if (index >= library->table->operation_count) {
        ckrt_fail(CKRT_BAD_ARGUMENT, "operation is %u, but %s has only %u", index,
                  library->table->name, library->table->operation_count);
        return CKRT_BAD_ARGUMENT;
    }
    *operation = &library->target->operations[index];
    if ((*operation)->operand_count == 0) {
        return ckrt_fail(CKRT_NO_KERNEL, "%s does not exist on %s", (*operation)->name,
                         library->target->arch);
    }
    return CKRT_OK;
}

static ckrt_status begin_call(const ckrt_library *library, uint32_t operation,
                              const ckrt_problem *problem, ckrt_call *call) {
    const ckrt_status status = ckrt_find_operation(library, operation, &call->operation);
    if (status != CKRT_OK) {
        return status;
    }
    if (problem == NULL) {
        ckrt_fail(CKRT_BAD_ARGUMENT, "problem is NULL");
        return CKRT_BAD_ARGUMENT;
    }
    call->library = library;
    memcpy(&call->problem, problem, offsetof(ckrt_problem, tensors));
    for (uint32_t i = 0; i < call->operation->operand_count; ++i) {
        call->problem.tensors[i] = problem->tensors[i];
    }
    for (uint32_t i = 0; i < call->operation->scalar_count; ++i) {
        call->problem.scalars[i] = problem->scalars[i];
        call->floats[i] = (float)problem->scalars[i];
    }
    call->cus = problem->cus != 0 ? problem->cus : library->device.cus;
    return CKRT_OK;
}

static ckrt_status choose_kernel(ckrt_call *call, uint32_t *kernel) {
    ckrt_choosing choosing = {.cus = call->cus};
    ckrt_status status = ckrt_check_call(call->operation, &call->problem, call->spans);
    if (status == CKRT_OK) {
        status = ckrt_choose_for_call(call->library, call->operation, &call->problem, &choosing);
    }
    *kernel = choosing.kernel;
    call->spread = choosing.spread;
    return status;
}

static ckrt_status pack_tensor_map(const ckrt_call *call, uint32_t index, void *map) {
    const ckrt_device *device = &call->library->device;
    const ckrt_operand *operand = &call->operation->operands[index];
    const ckrt_access *access = &call->kernel->access[index];
    ckrt_tensor tensor = call->problem.tensors[index];
    if (tensor.data == NULL) {
        return CKRT_OK;
    }
    const ckrt_size size = ckrt_size_of(call->operation, &call->problem);
    if (index <= CKRT_B && access->realigned_bytes != 0) {
        const ckrt_lines lines = ckrt_lines_of(operand, &size);
        const int64_t align = CKRT_REALIGN_BYTES / access->realigned_bytes;
        tensor.data = call->use.copies[index];
        tensor.ld = (lines.inner + align - 1) / align * align;
        tensor.stride = tensor.stride != 0 ? lines.outer * tensor.ld : 0;
    }
    return device->driver->backend->map_tensor(device, operand, access, &tensor, &size, map);
}

static void pack_value(const ckrt_call *call, const ckrt_field *field, unsigned char *place) {
    const char *value = (const char *)call + field_sources[field->kind].offset +
                        (size_t)field->index * field_sources[field->kind].pitch;
    if (field_sources[field->kind].bytes == sizeof(uint64_t)) {
        memcpy(place, value, sizeof(uint64_t));
    } else {
        memcpy(place, value, sizeof(uint32_t));
    }
}

ckrt_status ckrt_zero(const ckrt_library *library, uint32_t kernel, void *address, size_t bytes,
                      void *stream) {
    const ckrt_device *device = &library->device;
    const ckrt_kernel *entry = &library->target->kernels[kernel];
    const uint64_t count = bytes / CKRT_ZERO_VECTOR_BYTES;
    const uint64_t workgroups = ckrt_min(ckrt_ceil_div(count, entry->threads),
                                         (uint64_t)device->cus * ZERO_WORKGROUPS_PER_CU);
    ckrt_zeroing zeroing = {address, count, workgroups * entry->threads};
    const ckrt_packet packet = {
        .function = library->slots[kernel].loaded.zero,
        .workgroups = (uint32_t)workgroups,
        .threads = entry->threads,
        .overlaps = entry->overlaps,
        .argument = &zeroing,
        .argument_bytes = sizeof zeroing,
        .stream = stream,
    };
    return device->driver->backend->launch(device, &packet);
}

/* The zeroing, the copies, the kernel and the sum: each only if the launch needs it. */
static ckrt_status submit(const ckrt_call *call, uint32_t index, void *argument, void *stream) {
    const ckrt_device *device = &call->library->device;
    const ckrt_backend *backend = device->driver->backend;
    const ckrt_module *loaded = &call->library->slots[index].loaded;
    const ckrt_kernel *kernel = call->kernel;
    ckrt_status status = CKRT_OK;
    if (call->use.zeroed_bytes != 0) {
        status =
            ckrt_zero(call->library, index, call->use.counters, call->use.zeroed_bytes, stream);
    }
    ckrt_packet packet = {
        .function = loaded->function,
        .workgroups = call->geometry.workgroups,
        .threads = kernel->threads,
        .lds_bytes = kernel->dynamic_lds_bytes,
        .cluster =
            ckrt_reduces_in_cluster(kernel) ? call->geometry.splits * ckrt_cluster_size(kernel) : 0,
        .overlaps = kernel->overlaps,
        .argument = argument,
        .argument_bytes = kernel->argument_bytes,
        .stream = stream,
    };
    if (status == CKRT_OK && ckrt_realigns(kernel)) {
        ckrt_packet copying = packet;
        copying.function = loaded->realign;
        copying.workgroups = device->cus * REALIGN_WORKGROUPS_PER_CU;
        copying.threads = CKRT_REALIGN_THREADS;
        copying.lds_bytes = copying.cluster = 0;
        status = backend->launch(device, &copying);
    }
    if (status == CKRT_OK) {
        status = backend->launch(device, &packet);
    }
    const uint32_t shared = ckrt_shared_tiles(kernel, &call->geometry);
    if (status != CKRT_OK || shared == 0 || !ckrt_has_sum(kernel)) {
        return status;
    }
    packet.function = loaded->sum;
    packet.workgroups = shared * kernel->split.sum_workgroups;
    packet.threads = kernel->split.sum_threads;
    packet.lds_bytes = 0;
    return backend->launch(device, &packet);
}

static ckrt_status pack_and_submit(const ckrt_call *call, uint32_t index, void *stream) {
    const ckrt_kernel *kernel = call->kernel;
    _Alignas(128) unsigned char argument[CKRT_MAX_ARGUMENT_BYTES];
    memset(argument, 0, kernel->argument_bytes);
    ckrt_status status = CKRT_OK;
    const ckrt_field *end = kernel->fields + kernel->field_count;
    for (const ckrt_field *field = kernel->fields; field < end; ++field) {
        if (field->kind != CKRT_FIELD_TENSOR_MAP) {
            pack_value(call, field, argument + field->offset_bytes);
        } else if (status == CKRT_OK) {
            status = pack_tensor_map(call, field->index, argument + field->offset_bytes);
        }
    }
    if (status == CKRT_OK) {
        status = submit(call, index, argument, stream);
    }
    return status == CKRT_OK ? CKRT_OK
                             : ckrt_fail(status, "%s: %s", kernel->name, ckrt_last_error());
}

static ckrt_status enqueue(ckrt_library *library, ckrt_call *call, uint32_t index, void *stream) {
    if (ckrt_is_empty(call->problem.extent)) {
        if (library->logs) {
            ckrt_log_launch(library, call->operation, &call->problem, NULL, NULL);
        }
        return CKRT_OK;
    }
    const ckrt_kernel *kernel = &library->target->kernels[index];
    call->kernel = kernel;
    call->geometry = ckrt_geometry_of(kernel, &call->spread);
    call->batch = (uint32_t)call->problem.batch;
    ckrt_status status = ckrt_place_workspace(kernel, &call->geometry, &call->problem, &call->use);
    if (status == CKRT_OK && call->use.bytes != 0) {
        status =
            ckrt_check_workspace(call->operation, &call->problem, call->spans, call->use.bytes);
    }
    if (status != CKRT_OK) {
        return status;
    }
    ckrt_visit visit;
    status = ckrt_device_enter(&library->device, &visit);
    if (status == CKRT_OK && library->checks) {
        status = ckrt_audit_call(
            &(ckrt_audit){library, call->operation, &call->problem, call->use.bytes, stream});
    }
    if (status == CKRT_OK && library->logs) {
        ckrt_log_launch(library, call->operation, &call->problem, kernel, &call->geometry);
    }
    if (status == CKRT_OK) {
        status = pack_and_submit(call, index, stream);
    }
    ckrt_device_leave(&library->device, &visit);
    return status;
}

ckrt_status ckrt_launch(ckrt_library *library, uint32_t operation, const ckrt_problem *problem,
                        void *stream) {
    ckrt_call call;
    uint32_t kernel = 0;
    ckrt_status status = begin_call(library, operation, problem, &call);
    if (status == CKRT_OK) {
        status = choose_kernel(&call, &kernel);
    }
    status = status == CKRT_OK ? enqueue(library, &call, kernel, stream) : status;
    return ckrt_log_failure(library, operation, status);
}

static ckrt_status take_given_kernel(ckrt_call *call, uint32_t index) {
    const ckrt_operation *operation = call->operation;
    bool listed = false;
    for (uint32_t i = 0; i < operation->kernel_count; ++i) {
        listed = listed || operation->kernels[i] == index;
    }
    if (!listed) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "kernel is %u, which is not one of %s's", index,
                         operation->name);
    }
    const ckrt_kernel *kernel = &call->library->target->kernels[index];
    char why[160];
    if (!ckrt_accepts(operation, kernel, &call->problem, why, sizeof why)) {
        return ckrt_fail(CKRT_NO_KERNEL, "%s cannot run this problem: %s", kernel->name, why);
    }
    const ckrt_size size = ckrt_size_of(operation, &call->problem);
    call->spread = ckrt_tile(kernel, &size);
    ckrt_share(kernel, &size, call->cus, &call->spread);
    return CKRT_OK;
}

ckrt_status ckrt_launch_kernel(ckrt_library *library, uint32_t operation, uint32_t kernel,
                               const ckrt_problem *problem, void *stream) {
    ckrt_call call;
    ckrt_status status = begin_call(library, operation, problem, &call);
    if (status == CKRT_OK) {
        status = ckrt_check_call(call.operation, &call.problem, call.spans);
    }
    if (status == CKRT_OK) {
        status = take_given_kernel(&call, kernel);
    }
    status = status == CKRT_OK ? enqueue(library, &call, kernel, stream) : status;
    return ckrt_log_failure(library, operation, status);
}

ckrt_status ckrt_kernel_name(const ckrt_library *library, uint32_t operation,
                             const ckrt_problem *problem, const char **name) {
    if (name == NULL) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "name is NULL");
    }
    *name = "";
    ckrt_call call;
    uint32_t kernel = 0;
    ckrt_status status = begin_call(library, operation, problem, &call);
    if (status == CKRT_OK) {
        status = choose_kernel(&call, &kernel);
    }
    if (status == CKRT_OK && !ckrt_is_empty(call.problem.extent)) {
        *name = library->target->kernels[kernel].name;
    }
    return status;
}

static ckrt_status size_workspace(const ckrt_library *library, uint32_t operation,
                                  const ckrt_problem *problem, bool any_m, size_t *bytes) {
    if (bytes == NULL) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "bytes is NULL");
    }
    *bytes = 0;
    ckrt_call call;
    ckrt_status status = begin_call(library, operation, problem, &call);
    if (status == CKRT_OK) {
        status = ckrt_resolve_size(call.operation, &call.problem);
    }
    if (status != CKRT_OK) {
        return status;
    }
    const ckrt_size size = ckrt_size_of(call.operation, &call.problem);
    if (any_m) {
        return ckrt_bound_workspace(library->target, call.operation, &size, call.cus, bytes);
    }
    *bytes = ckrt_most_workspace(library->target, call.operation, &size, call.cus);
    return CKRT_OK;
}

ckrt_status ckrt_workspace(const ckrt_library *library, uint32_t operation,
                           const ckrt_problem *problem, size_t *bytes) {
    return size_workspace(library, operation, problem, false, bytes);
}

ckrt_status ckrt_workspace_bound(const ckrt_library *library, uint32_t operation,
                                 const ckrt_problem *problem, size_t *bytes) {
    return size_workspace(library, operation, problem, true, bytes);
}
