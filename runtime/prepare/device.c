/* The calls that prepare an operand on the device, through the target's helper kernels. */
#include "driver/audit.h"
#include "driver/submit.h"
#include "prepare/request.h"

enum {
    HELPER_WORKGROUPS_PER_CU = 32, /* beyond that, each loops over several items */
    TENSOR_PASSES = 3,
    MOST_LANES = 64,
};

static uint64_t count_threads(const ckrt_request *request, uint32_t workgroup_threads) {
    const ckrt_chore *chore = &request->chore;
    const uint64_t batch = (uint64_t)chore->batch;
    const uint64_t rows = batch * (uint64_t)chore->rows;
    switch (request->preparation->kind) {
    case CKRT_PREPARE_PACK:
        return batch * (uint64_t)chore->made.stride * request->operand->element_bits / 8 /
               CKRT_PANEL_VECTOR_BYTES;
    case CKRT_PREPARE_COMPRESS:
        return batch * (uint64_t)chore->partner.stride;
    case CKRT_PREPARE_QUANTIZE_BLOCKS: {
        const uint32_t block_k = ckrt_partner_of(request)->inner_ratio.per;
        return ckrt_times(rows * ckrt_ceil_div((uint64_t)chore->k, block_k),
                          ckrt_sharers_of_block(block_k));
    }
    default:
        return ckrt_times(rows, chore->k <= CKRT_MOST_K_OF_A_WAVE ? MOST_LANES : workgroup_threads);
    }
}

/* The device has been entered. */
static ckrt_status run_helper(const ckrt_library *library, const ckrt_request *request,
                              uint64_t *fault, void *stream) {
    const uint32_t index = request->preparation->helper - 1;
    const ckrt_kernel *kernel = &library->target->kernels[index];
    if (library->logs) {
        ckrt_log_helper(library, request->operation, request->operand, kernel);
    }
    ckrt_chore chore = request->chore;
    chore.fault = fault;
    chore.workgroups =
        (int64_t)ckrt_min(ckrt_ceil_div(count_threads(request, kernel->threads), kernel->threads),
                          (uint64_t)library->device.cus * HELPER_WORKGROUPS_PER_CU);
    ckrt_call call = {
        .library = library,
        .operation = request->operation,
        .kernel = kernel,
        .slot = &library->slots[index],
        .use.counters = fault,
        .units = {[CKRT_UNIT_WORKGROUP] = (uint64_t)chore.workgroups,
                  [CKRT_UNIT_CU] = library->device.cus,
                  [CKRT_UNIT_ZEROED_VECTOR] = fault != NULL},
    };
    const bool whole = request->preparation->kind == CKRT_PREPARE_QUANTIZE_TENSOR;
    ckrt_status status = CKRT_OK;
    for (; status == CKRT_OK && chore.pass < (whole ? TENSOR_PASSES : 1); ++chore.pass) {
        status = ckrt_submit(&call, &chore, stream);
    }
    return status;
}

static ckrt_status run_check(const ckrt_library *library, const ckrt_request *request,
                             void *stream) {
    const ckrt_device *device = &library->device;
    const ckrt_backend *backend = device->driver->backend;
    uint64_t fault = 0;
    void *word = NULL;
    ckrt_status status = backend->allocate(device, CKRT_VECTOR_BYTES, &word);
    if (status != CKRT_OK) {
        return status;
    }
    status = run_helper(library, request, word, stream);
    if (status == CKRT_OK) {
        status = backend->fetch(device, &fault, word, sizeof fault, stream);
    }
    backend->release(device, word);
    return status == CKRT_OK ? ckrt_judge_fault(request, fault) : status;
}

static ckrt_status run_request(const ckrt_library *library, const ckrt_request *request,
                               bool checks, bool writes, void *stream) {
    if (request->preparation->helper == 0) {
        return ckrt_fail(CKRT_NO_KERNEL, "%s was built without the kernel that prepares %s",
                         request->operation->name, request->operand->name);
    }
    /* A row of no elements still has a scale. */
    const ckrt_preparing kind = request->preparation->kind;
    const bool spans_k = kind == CKRT_PREPARE_QUANTIZE_ROWS || kind == CKRT_PREPARE_QUANTIZE_TENSOR;
    if (request->chore.source.data == NULL &&
        (!spans_k || request->chore.rows == 0 || request->chore.partner.data == NULL)) {
        return CKRT_OK;
    }
    ckrt_visit visit;
    ckrt_status status = ckrt_device_enter(&library->device, &visit);
    const ckrt_footprint *footprint = &request->footprint;
    for (unsigned i = 0; status == CKRT_OK && library->checks && i < footprint->count; ++i) {
        status = ckrt_audit_span(&library->device, footprint->names[i],
                                 ckrt_region_span(&footprint->regions[i]));
    }
    if (status == CKRT_OK && checks) {
        status = run_check(library, request, stream);
    }
    if (status == CKRT_OK && writes) {
        status = run_helper(library, request, NULL, stream);
    }
    ckrt_device_leave(&library->device, &visit);
    return status;
}

ckrt_status ckrt_enqueue_request(const ckrt_library *library, const ckrt_request *request,
                                 void *stream) {
    return run_request(library, request, false, true, stream);
}

static ckrt_status request_on_device(const ckrt_library *library, uint32_t index, uint32_t input,
                                     const ckrt_pack_args *args, bool writes,
                                     ckrt_request *request) {
    ckrt_pack_args own;
    const ckrt_operation *operation = NULL;
    ckrt_status status = ckrt_find_operation(library, index, &operation);
    if (status == CKRT_OK) {
        status = ckrt_read_pack_args(args, &own);
    }
    return status == CKRT_OK ? ckrt_request_pack(operation, input, &own, writes, request) : status;
}

ckrt_status ckrt_check(ckrt_library *library, uint32_t operation, uint32_t input,
                       const ckrt_pack_args *args, void *stream) {
    ckrt_request request;
    ckrt_status status = request_on_device(library, operation, input, args, false, &request);
    if (status == CKRT_OK) {
        status = ckrt_need_sparse(&request);
    }
    status = status == CKRT_OK ? run_request(library, &request, true, false, stream) : status;
    return ckrt_log_failure(library, operation, status);
}

static ckrt_status check_aligned(const char *name, const void *data) {
    return ckrt_is_multiple((uintptr_t)data, CKRT_PANEL_VECTOR_BYTES)
               ? CKRT_OK
               : ckrt_fail(CKRT_BAD_ARGUMENT, "%s (%p) is not aligned to %d bytes", name, data,
                           CKRT_PANEL_VECTOR_BYTES);
}

ckrt_status ckrt_pack(ckrt_library *library, uint32_t operation, uint32_t input,
                      const ckrt_pack_args *args, void *stream) {
    ckrt_request request;
    ckrt_status status = request_on_device(library, operation, input, args, true, &request);
    if (status == CKRT_OK) {
        status = check_aligned("packed", request.chore.made.data);
    }
    if (status == CKRT_OK) {
        status = check_aligned("positions", request.chore.partner.data);
    }
    if (status == CKRT_OK) {
        const bool checks = request.preparation->kind == CKRT_PREPARE_COMPRESS && !request.prune;
        status = run_request(library, &request, checks, true, stream);
    }
    return ckrt_log_failure(library, operation, status);
}

ckrt_status ckrt_quantize(ckrt_library *library, uint32_t operation, const ckrt_quantize_args *args,
                          void *stream) {
    ckrt_quantize_args own;
    const ckrt_operation *found = NULL;
    ckrt_request request;
    ckrt_status status = ckrt_find_operation(library, operation, &found);
    if (status == CKRT_OK) {
        status = ckrt_read_quantize_args(args, &own);
    }
    if (status == CKRT_OK) {
        status = ckrt_request_quantize(found, &own, &request);
    }
    status = status == CKRT_OK ? ckrt_enqueue_request(library, &request, stream) : status;
    return ckrt_log_failure(library, operation, status);
}
