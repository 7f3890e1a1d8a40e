/* The calls on an open library. None allocates, takes a lock or changes the library. */
#include "ckrt_internal.h"
#include "ckrt_library.h"

#include <string.h>

/* A call whose arguments have been checked. */
typedef struct ckrt_call {
    const ckrt_library *library;
    const ckrt_operation *operation;
    ckrt_problem problem;
    uint32_t cus;
} ckrt_call;

/* One kernel's share of a call. */
typedef struct ckrt_task {
    const ckrt_kernel *kernel;
    ckrt_size size;
    ckrt_geometry geometry;
    ckrt_workspace_use use;
} ckrt_task;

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
    call->problem = *problem;
    call->cus = problem->cus != 0 ? problem->cus : library->device.cus;
    return CKRT_OK;
}

static ckrt_status choose_kernel(ckrt_call *call, uint32_t *kernel) {
    const ckrt_library *library = call->library;
    ckrt_status status = ckrt_resolve(call->operation, &call->problem);
    return status == CKRT_OK
               ? ckrt_select(library->target, call->operation, &call->problem, call->cus, kernel)
               : status;
}

static ckrt_status pack_tensor_map(const ckrt_call *call, const ckrt_task *task, uint32_t index,
                                   void *map) {
    const ckrt_device *device = &call->library->device;
    const ckrt_tensor *tensor = &call->problem.tensors[index];
    if (tensor->data == NULL) {
        return CKRT_OK;
    }
    return device->driver->backend->map_tensor(device, &call->operation->operands[index],
                                               &task->kernel->access[index], tensor, &task->size,
                                               map);
}

#define PUT(place, Type, value) memcpy(place, (const void *)&(Type){value}, sizeof(Type))

static ckrt_status pack_field(const ckrt_call *call, const ckrt_task *task, const ckrt_field *field,
                              unsigned char *place) {
    const ckrt_problem *problem = &call->problem;
    const uint32_t index = field->index;
    switch (field->kind) {
    case CKRT_FIELD_TENSOR_MAP:
        return pack_tensor_map(call, task, index, place);
    case CKRT_FIELD_POINTER:
        PUT(place, const void *, problem->tensors[index].data);
        break;
    case CKRT_FIELD_LD:
        PUT(place, int64_t, problem->tensors[index].ld);
        break;
    case CKRT_FIELD_STRIDE:
        PUT(place, int64_t, problem->tensors[index].stride);
        break;
    case CKRT_FIELD_STEP:
        PUT(place, int64_t, problem->tensors[index].step);
        break;
    case CKRT_FIELD_EXTENT:
        PUT(place, int64_t, problem->extent[index]);
        break;
    case CKRT_FIELD_F32:
        PUT(place, float, (float)problem->scalars[index]);
        break;
    case CKRT_FIELD_F64:
        PUT(place, double, problem->scalars[index]);
        break;
    case CKRT_FIELD_BATCH:
        PUT(place, uint32_t, (uint32_t)problem->batch);
        break;
    case CKRT_FIELD_BLOCKS:
        PUT(place, uint32_t, task->geometry.blocks[index]);
        break;
    case CKRT_FIELD_WORKGROUPS:
        PUT(place, uint32_t, task->geometry.workgroups);
        break;
    case CKRT_FIELD_SPLITS:
        PUT(place, uint32_t, task->geometry.splits);
        break;
    case CKRT_FIELD_WHOLE:
        PUT(place, uint32_t, task->geometry.whole);
        break;
    case CKRT_FIELD_COUNTERS:
        PUT(place, void *, task->use.counters);
        break;
    case CKRT_FIELD_PARTIALS:
        PUT(place, void *, task->use.partials);
        break;
    }
    return CKRT_OK;
}

/* The memset, the kernel and the sum: each only if the launch needs it. */
static ckrt_status submit(const ckrt_device *device, const ckrt_task *task,
                          const ckrt_module *loaded, void *argument, void *stream) {
    const ckrt_backend *backend = device->driver->backend;
    const ckrt_kernel *kernel = task->kernel;
    ckrt_status status = CKRT_OK;
    if (task->use.zeroed_bytes != 0) {
        status = backend->zero(device, task->use.counters, task->use.zeroed_bytes, stream);
    }
    ckrt_packet packet = {
        .function = loaded->function,
        .workgroups = task->geometry.workgroups,
        .threads = kernel->threads,
        .lds_bytes = kernel->dynamic_lds_bytes,
        .cluster =
            ckrt_meets_in_cluster(kernel) ? task->geometry.splits * ckrt_cluster_size(kernel) : 0,
        .overlaps = kernel->overlaps,
        .argument = argument,
        .argument_bytes = kernel->argument_bytes,
        .stream = stream,
    };
    if (status == CKRT_OK) {
        status = backend->launch(device, &packet);
    }
    const uint32_t shared = ckrt_shared_tiles(kernel, &task->geometry);
    if (status != CKRT_OK || shared == 0 || !ckrt_has_sum(kernel)) {
        return status;
    }
    packet.function = loaded->sum;
    packet.workgroups = shared * kernel->sharing.sum_workgroups;
    packet.threads = kernel->sharing.sum_threads;
    packet.lds_bytes = 0;
    return backend->launch(device, &packet);
}

static ckrt_status enqueue(const ckrt_call *call, uint32_t index, void *stream) {
    if (ckrt_is_empty(call->problem.extent)) {
        return CKRT_OK;
    }
    const ckrt_device *device = &call->library->device;
    const ckrt_kernel *kernel = &call->library->target->kernels[index];
    ckrt_task task = {.kernel = kernel, .size = ckrt_size_of(call->operation, &call->problem)};
    task.geometry = ckrt_cover(kernel, &task.size, call->cus);
    ckrt_status status = ckrt_place_workspace(kernel, &task.geometry, &call->problem, &task.use);
    if (status != CKRT_OK) {
        return status;
    }
    _Alignas(128) unsigned char argument[CKRT_MAX_ARGUMENT_BYTES];
    memset(argument, 0, kernel->argument_bytes);

    ckrt_visit visit;
    status = ckrt_device_enter(device, &visit);
    for (uint32_t i = 0; status == CKRT_OK && i < kernel->field_count; ++i) {
        const ckrt_field *field = &kernel->fields[i];
        status = pack_field(call, &task, field, argument + field->offset_bytes);
    }
    if (status == CKRT_OK) {
        status = submit(device, &task, &call->library->slots[index].loaded, argument, stream);
    }
    ckrt_device_leave(device, &visit);
    return status == CKRT_OK ? CKRT_OK
                             : ckrt_fail(status, "%s: %s", kernel->name, ckrt_last_error());
}

ckrt_status ckrt_launch(ckrt_library *library, uint32_t operation, const ckrt_problem *problem,
                        void *stream) {
    ckrt_call call;
    uint32_t kernel = 0;
    ckrt_status status = begin_call(library, operation, problem, &call);
    if (status == CKRT_OK) {
        status = choose_kernel(&call, &kernel);
    }
    return status == CKRT_OK ? enqueue(&call, kernel, stream) : status;
}

static ckrt_status check_given_kernel(const ckrt_call *call, uint32_t index) {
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
    return CKRT_OK;
}

ckrt_status ckrt_launch_kernel(ckrt_library *library, uint32_t operation, uint32_t kernel,
                               const ckrt_problem *problem, void *stream) {
    ckrt_call call;
    ckrt_status status = begin_call(library, operation, problem, &call);
    if (status == CKRT_OK) {
        status = ckrt_resolve(call.operation, &call.problem);
    }
    if (status == CKRT_OK) {
        status = check_given_kernel(&call, kernel);
    }
    return status == CKRT_OK ? enqueue(&call, kernel, stream) : status;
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
