/* The calls that prepare an operand on the host. */
#include "prepare/request.h"

#include <inttypes.h>

/* With no device, any target that has the operation will do; best is one with the caller's fp8. */
static ckrt_status find_in_table(const ckrt_table *table, uint32_t index, ckrt_fp8_form form,
                                 const ckrt_operation **found) {
    *found = NULL;
    for (uint32_t t = 0; index < table->operation_count && t < table->target_count; ++t) {
        const ckrt_operation *operation = &table->targets[t].operations[index];
        if (operation->operand_count != 0 && (*found == NULL || operation->fp8_form == form)) {
            *found = operation;
        }
    }
    if (*found == NULL) {
        ckrt_fail(CKRT_BAD_ARGUMENT, "%s has no operation %" PRIu32, table->name, index);
        return CKRT_BAD_ARGUMENT;
    }
    return CKRT_OK;
}

static ckrt_status request_on_host(const ckrt_table *table, uint32_t index, uint32_t input,
                                   const ckrt_pack_args *args, bool writes, ckrt_request *request) {
    ckrt_pack_args own;
    const ckrt_operation *operation = NULL;
    ckrt_status status = ckrt_read_pack_args(args, &own);
    if (status == CKRT_OK) {
        status = find_in_table(table, index, own.fp8_form, &operation);
    }
    return status == CKRT_OK ? ckrt_request_pack(operation, input, &own, writes, request) : status;
}

ckrt_status ckrt_pack_size(const ckrt_table *table, uint32_t operation, uint32_t input,
                           const ckrt_pack_args *args, ckrt_pack_sizes *sizes) {
    if (sizes == NULL) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "sizes is NULL");
    }
    *sizes = (ckrt_pack_sizes){0};
    ckrt_pack_args own;
    const ckrt_operation *found = NULL;
    ckrt_status status = ckrt_read_pack_args(args, &own);
    if (status == CKRT_OK) {
        status = find_in_table(table, operation, own.fp8_form, &found);
    }
    return status == CKRT_OK ? ckrt_size_pack(found, input, &own, sizes) : status;
}

ckrt_status ckrt_check_host(const ckrt_table *table, uint32_t operation, uint32_t input,
                            const ckrt_pack_args *args) {
    ckrt_request request;
    ckrt_status status = request_on_host(table, operation, input, args, false, &request);
    if (status == CKRT_OK) {
        status = ckrt_need_sparse(&request);
    }
    return status == CKRT_OK ? ckrt_judge_fault(&request, ckrt_find_fault(&request)) : status;
}

ckrt_status ckrt_pack_host(const ckrt_table *table, uint32_t operation, uint32_t input,
                           const ckrt_pack_args *args) {
    ckrt_request request;
    ckrt_status status = request_on_host(table, operation, input, args, true, &request);
    if (status != CKRT_OK || request.chore.source.data == NULL) {
        return status;
    }
    if (request.preparation->kind == CKRT_PREPARE_PACK) {
        ckrt_pack_panels(&request);
        return CKRT_OK;
    }
    if (!request.prune) {
        status = ckrt_judge_fault(&request, ckrt_find_fault(&request));
    }
    if (status == CKRT_OK) {
        ckrt_compress_rows(&request);
    }
    return status;
}

ckrt_status ckrt_quantize_host(const ckrt_table *table, uint32_t operation,
                               const ckrt_quantize_args *args) {
    ckrt_quantize_args own;
    const ckrt_operation *found = NULL;
    ckrt_request request;
    ckrt_status status = ckrt_read_quantize_args(args, &own);
    if (status == CKRT_OK) {
        status = find_in_table(table, operation, own.fp8_form, &found);
    }
    if (status == CKRT_OK) {
        status = ckrt_request_quantize(found, &own, &request);
    }
    if (status == CKRT_OK) {
        ckrt_quantize_rows(&request);
    }
    return status;
}
