/* The calls on an open library. None allocates, takes a lock or changes the library. */
#include "ckrt_internal.h"
#include "ckrt_library.h"

#include <string.h>

/* A call whose arguments have been checked. */
typedef struct ckrt_call {
    const ckrt_library *library;
    const ckrt_operation *operation;
    ckrt_problem problem;
} ckrt_call;

static ckrt_status begin_call(const ckrt_library *library, uint32_t operation,
                              const ckrt_problem *problem, ckrt_call *call) {
    if (library == NULL || problem == NULL) {
        ckrt_fail(CKRT_BAD_ARGUMENT, "%s is NULL", library == NULL ? "library" : "problem");
        return CKRT_BAD_ARGUMENT;
    }
    if (operation >= library->table->operation_count) {
        ckrt_fail(CKRT_BAD_ARGUMENT, "operation is %u, but %s has only %u", operation,
                  library->table->name, library->table->operation_count);
        return CKRT_BAD_ARGUMENT;
    }
    call->library = library;
    call->operation = &library->target->operations[operation];
    call->problem = *problem;
    if (call->operation->kernel_count == 0) {
        return ckrt_fail(CKRT_NO_KERNEL, "%s does not exist on %s", call->operation->name,
                         library->target->arch);
    }
    return CKRT_OK;
}

static ckrt_status choose_kernel(ckrt_call *call, uint32_t *kernel) {
    const ckrt_library *library = call->library;
    ckrt_status status = ckrt_resolve(call->operation, &call->problem);
    return status == CKRT_OK ? ckrt_select(library->target, call->operation, &call->problem,
                                           library->device.cus, kernel)
                             : status;
}

static ckrt_status pack_tensor_map(const ckrt_call *call, const ckrt_kernel *kernel, uint32_t index,
                                   void *map) {
    const ckrt_device *device = &call->library->device;
    const ckrt_operand *operand = &call->operation->operands[index];
    const int64_t *extent = call->problem.extent;
    if (extent[operand->outer] == 0 || extent[operand->inner] == 0) {
        return CKRT_OK;
    }
    return device->driver->backend->map_tensor(device, operand, &kernel->access[index],
                                               &call->problem.tensors[index], extent, map);
}

static ckrt_status pack_field(const ckrt_call *call, const ckrt_kernel *kernel,
                              const ckrt_geometry *geometry, const ckrt_field *field,
                              unsigned char *place) {
    const ckrt_problem *problem = &call->problem;
    switch (field->kind) {
    case CKRT_FIELD_TENSOR_MAP:
        return pack_tensor_map(call, kernel, field->index, place);
    case CKRT_FIELD_POINTER:
        memcpy(place, (const void *)&problem->tensors[field->index].data, sizeof(void *));
        break;
    case CKRT_FIELD_LD:
        memcpy(place, &problem->tensors[field->index].ld, sizeof(int64_t));
        break;
    case CKRT_FIELD_EXTENT:
        memcpy(place, &problem->extent[field->index], sizeof(int64_t));
        break;
    case CKRT_FIELD_BLOCKS:
        memcpy(place, &geometry->blocks[field->index], sizeof(uint32_t));
        break;
    case CKRT_FIELD_WORKGROUPS:
        memcpy(place, &geometry->workgroups, sizeof(uint32_t));
        break;
    default:
        return ckrt_fail(CKRT_WRONG_VERSION, "the kernel takes a field that this runtime lacks");
    }
    return CKRT_OK;
}

static ckrt_status enqueue(const ckrt_call *call, uint32_t index, void *stream) {
    if (ckrt_is_empty(call->problem.extent)) {
        return CKRT_OK;
    }
    const ckrt_device *device = &call->library->device;
    const ckrt_kernel *kernel = &call->library->target->kernels[index];
    ckrt_geometry geometry = ckrt_cover(kernel, call->problem.extent, device->cus);
    _Alignas(128) unsigned char argument[CKRT_MAX_ARGUMENT_BYTES];
    memset(argument, 0, kernel->argument_bytes);

    ckrt_visit visit;
    ckrt_status status = ckrt_device_enter(device, &visit);
    for (uint32_t i = 0; status == CKRT_OK && i < kernel->field_count; ++i) {
        const ckrt_field *field = &kernel->fields[i];
        status = pack_field(call, kernel, &geometry, field, argument + field->offset_bytes);
    }
    if (status == CKRT_OK) {
        ckrt_packet packet = {
            .kernel = kernel,
            .function = call->library->slots[index].loaded.function,
            .workgroups = geometry.workgroups,
            .argument = argument,
            .stream = stream,
        };
        status = device->driver->backend->launch(device, &packet);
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

/* No kind of field refers to the workspace, so no kernel uses any of it. */
static ckrt_status size_workspace(const ckrt_library *library, uint32_t operation,
                                  const ckrt_problem *problem, bool any_m, size_t *bytes) {
    if (bytes == NULL) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "bytes is NULL");
    }
    *bytes = 0;
    ckrt_call call;
    ckrt_status status = begin_call(library, operation, problem, &call);
    if (status != CKRT_OK) {
        return status;
    }
    if (any_m) {
        call.problem.extent[CKRT_M] = INT64_MAX;
    }
    return ckrt_check_extents(call.problem.extent);
}

ckrt_status ckrt_workspace(const ckrt_library *library, uint32_t operation,
                           const ckrt_problem *problem, size_t *bytes) {
    return size_workspace(library, operation, problem, false, bytes);
}

ckrt_status ckrt_workspace_bound(const ckrt_library *library, uint32_t operation,
                                 const ckrt_problem *problem, size_t *bytes) {
    return size_workspace(library, operation, problem, true, bytes);
}
