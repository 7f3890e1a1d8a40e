/* The calls on an open library. Without CKRT_CHECK and CKRT_LOG, none allocates or takes a lock. */
#include "dispatch/select.h"
#include "driver/audit.h"
#include "driver/submit.h"

#include <string.h>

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

static void count_launch_units(ckrt_call *call) {
    const ckrt_kernel *kernel = call->kernel;
    call->units[CKRT_UNIT_WORKGROUP] = call->geometry.workgroups;
    call->units[CKRT_UNIT_CU] = call->geometry.workgroups != 0 ? call->library->device.cus : 0;
    call->units[CKRT_UNIT_SHARED_TILE] = ckrt_shared_tiles(kernel, &call->geometry);
    call->units[CKRT_UNIT_ZEROED_VECTOR] = call->use.zeroed_bytes / CKRT_VECTOR_BYTES;
    if (ckrt_has_totals(kernel)) {
        const ckrt_size size = ckrt_size_of(call->operation, &call->problem);
        for (ckrt_unit unit = CKRT_UNIT_MATRIX; unit < CKRT_UNITS; ++unit) {
            call->units[unit] = ckrt_total_units(unit, &size, call->spread.blocks);
        }
    }
}

static ckrt_status enqueue(ckrt_library *library, ckrt_call *call, uint32_t index, void *stream) {
    const ckrt_kernel *kernel = &library->target->kernels[index];
    if (ckrt_is_empty(call->problem.extent) && !ckrt_has_totals(kernel)) {
        if (library->logs) {
            ckrt_log_launch(library, call->operation, &call->problem, NULL, NULL);
        }
        return CKRT_OK;
    }
    call->kernel = kernel;
    call->slot = &library->slots[index];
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
    if (call->use.zeroed_bytes != 0 && kernel->split.reduction == CKRT_REDUCE_ORDERED &&
        !call->problem.cut_short) {
        ckrt_use_bank(&library->banks, &call->use);
    }
    count_launch_units(call);
    ckrt_visit visit;
    status = ckrt_device_enter(&library->device, &visit);
    if (status == CKRT_OK && library->checks && !ckrt_is_empty(call->problem.extent)) {
        status = ckrt_audit_call(
            &(ckrt_audit){library, call->operation, &call->problem, call->use.bytes, stream});
    }
    if (status == CKRT_OK && library->logs) {
        ckrt_log_launch(library, call->operation, &call->problem, kernel, &call->geometry);
    }
    if (status == CKRT_OK) {
        status = ckrt_submit(call, NULL, stream);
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
    if (status == CKRT_OK && (!ckrt_is_empty(call.problem.extent) ||
                              ckrt_has_totals(&library->target->kernels[kernel]))) {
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
