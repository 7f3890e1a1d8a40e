/* Enqueues a layer. */
#include "driver/submit.h"
#include "layer/layer.h"
#include "prepare/request.h"

#include <inttypes.h>
#include <stdlib.h>

enum { COMBINERS_PER_CU = 16 };

ckrt_status ckrt_run_layer_helper(const ckrt_library *library, const ckrt_operation *products,
                                  ckrt_layer_helper helper, void *argument, uint64_t workgroups,
                                  void *stream) {
    const uint32_t number = products->layer.helpers[helper];
    if (number == 0) {
        return ckrt_fail(CKRT_NO_KERNEL, "%s was built without its helpers", products->layer.name);
    }
    ckrt_call call = {.library = library,
                      .operation = products,
                      .kernel = &library->target->kernels[number - 1],
                      .slot = &library->slots[number - 1],
                      .units = {[CKRT_UNIT_WORKGROUP] = workgroups}};
    if (library->logs) {
        ckrt_log_layer(library, &products->layer, call.kernel, workgroups);
    }
    ckrt_visit visit;
    ckrt_status status = ckrt_device_enter(&library->device, &visit);
    status = status == CKRT_OK ? ckrt_submit(&call, argument, stream) : status;
    ckrt_device_leave(&library->device, &visit);
    return status;
}

/* Several workgroups first have to tell each other what they have counted. */
static ckrt_status sort_slots(const ckrt_layer_call *call, void *stream) {
    ckrt_routing routing = call->routing;
    const uint64_t slots = (uint64_t)call->problem.products->extent[CKRT_M];
    const uint64_t workgroups =
        ckrt_min(ckrt_ceil_div(slots, CKRT_SORTED_SLOTS), CKRT_MOST_SORTERS);
    ckrt_status status = CKRT_OK;
    routing.workgroups = (int64_t)workgroups;
    for (routing.pass = workgroups == 1; status == CKRT_OK && routing.pass < 2; ++routing.pass) {
        status = ckrt_run_layer_helper(call->library, call->products, CKRT_LAYER_SORTER, &routing,
                                       workgroups, stream);
    }
    return status;
}

static ckrt_status quantize_input(const ckrt_layer_call *call, uint32_t number, void *stream) {
    const ckrt_problem *product = &call->problem.products[number];
    const ckrt_quantize_args args = {
        .m = number == 0 ? call->problem.tokens : product->extent[CKRT_M],
        .k = product->extent[CKRT_K],
        .source = number == 0 ? call->problem.x.data : call->parts[CKRT_PART_C],
        .ld_source = number == 0 ? call->problem.x.ld : 0,
        .a = call->parts[ckrt_part_of(number, CKRT_PART_A)],
        .a_narrow_scale = call->parts[ckrt_part_of(number, CKRT_PART_A_SCALE)],
        .fp8_form = product->fp8_form,
    };
    if (args.a == NULL) {
        return CKRT_OK;
    }
    ckrt_request request;
    const ckrt_status status = ckrt_request_quantize(&call->products[number], &args, &request);
    request.chore.used_rows =
        number == 0 ? NULL : call->routing.rows + ckrt_layer_groups(&call->products->layer);
    return status == CKRT_OK ? ckrt_enqueue_request(call->library, &request, stream) : status;
}

static ckrt_status combine_results(const ckrt_layer_call *call, void *stream) {
    const ckrt_library *library = call->library;
    const ckrt_operation *second = &call->products[1];
    const uint32_t helper = call->products->layer.helpers[CKRT_LAYER_COMBINER];
    const uint64_t row_bytes =
        (uint64_t)second->fixed[CKRT_N] * second->operands[CKRT_C].element_bits / 8;
    const uint64_t vectors =
        (uint64_t)call->problem.tokens * ckrt_ceil_div(row_bytes, CKRT_VECTOR_BYTES);
    const uint64_t workgroups = ckrt_min(
        ckrt_ceil_div(vectors, helper != 0 ? library->target->kernels[helper - 1].threads : 1),
        (uint64_t)library->device.cus * COMBINERS_PER_CU);
    ckrt_routing routing = call->routing;
    routing.workgroups = (int64_t)workgroups;
    return ckrt_run_layer_helper(library, call->products, CKRT_LAYER_COMBINER, &routing, workgroups,
                                 stream);
}

ckrt_status ckrt_take_step(const ckrt_layer_call *call, ckrt_step step, void *stream) {
    const uint32_t number = step >= CKRT_STEP_QUANTIZE_BETWEEN;
    if (call->problem.tokens == 0) {
        return CKRT_OK;
    }
    switch (step) {
    case CKRT_STEP_SORT:
        return sort_slots(call, stream);
    case CKRT_STEP_QUANTIZE_TOKENS:
    case CKRT_STEP_QUANTIZE_BETWEEN:
        return quantize_input(call, number, stream);
    case CKRT_STEP_FIRST_PRODUCT:
    case CKRT_STEP_SECOND_PRODUCT:
        return ckrt_launch(call->library, call->index + number, &call->problem.products[number],
                           stream);
    default:
        return combine_results(call, stream);
    }
}

/* Refuses a matrix of ids in which one is `limit` or more. */
static ckrt_status audit_ids(const ckrt_layer_call *call, ckrt_matrix matrix, ckrt_tensor tensor,
                             int64_t limit, void *stream) {
    const ckrt_device *device = &call->library->device;
    const size_t count = (size_t)((matrix.rows - 1) * tensor.ld + matrix.columns);
    void *list = NULL;
    ckrt_status status = ckrt_audit_allocate(count, matrix.element_bytes, &list);
    if (status == CKRT_OK) {
        status = device->driver->backend->fetch(device, list, (void *)tensor.data,
                                                count * matrix.element_bytes, stream);
    }
    for (int64_t i = 0; status == CKRT_OK && i < matrix.rows * matrix.columns; ++i) {
        const int64_t at = i / matrix.columns * tensor.ld + i % matrix.columns;
        const int64_t id = matrix.element_bytes == sizeof(int64_t) ? ((const int64_t *)list)[at]
                                                                   : ((const int32_t *)list)[at];
        if (id >= limit) {
            status = ckrt_fail(CKRT_BAD_ARGUMENT,
                               "%s[%" PRId64 "] is %" PRId64 ", but there are only %" PRId64
                               " experts; a negative id stands for none",
                               matrix.name, at, id, limit);
        }
    }
    free(list);
    return status;
}

static ckrt_status audit_layer(const ckrt_layer_call *call, void *stream) {
    const ckrt_device *device = &call->library->device;
    const ckrt_layer_problem *problem = &call->problem;
    const ckrt_layer *layer = &call->products->layer;
    const bool wide = problem->ids.data == NULL;
    bool capturing = false;
    ckrt_visit visit;
    ckrt_status status = ckrt_device_enter(device, &visit);
    status = status == CKRT_OK ? ckrt_audit_touched(device, &call->touched) : status;
    if (status == CKRT_OK) {
        status = device->driver->backend->is_capturing(device, stream, &capturing);
    }
    if (status == CKRT_OK && !capturing) {
        const ckrt_matrix ids = {wide ? "ids64" : "ids", problem->tokens, layer->top_k,
                                 wide ? 8 : 4};
        status = audit_ids(call, ids, wide ? problem->ids64 : problem->ids,
                           call->routing.global_experts, stream);
    }
    if (status == CKRT_OK && !capturing && problem->expert_map != NULL) {
        status = audit_ids(call, (ckrt_matrix){"expert_map", 1, problem->global_experts, 4},
                           (ckrt_tensor){.data = problem->expert_map}, layer->experts, stream);
    }
    ckrt_device_leave(device, &visit);
    return status;
}

ckrt_status ckrt_layer_launch(ckrt_library *library, uint32_t operation,
                              const ckrt_layer_problem *problem, void *stream) {
    ckrt_layer_call call;
    ckrt_status status = ckrt_begin_layer(library, operation, problem, &call);
    if (status == CKRT_OK && library->checks && problem->tokens > 0) {
        status = audit_layer(&call, stream);
    }
    if (status != CKRT_OK) {
        return ckrt_log_failure(library, operation, status);
    }
    for (ckrt_step step = 0; status == CKRT_OK && step < CKRT_STEPS; ++step) {
        status = ckrt_take_step(&call, step, stream);
    }
    return status;
}
