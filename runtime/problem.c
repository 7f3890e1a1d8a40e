/* Checks what a caller hands over, before any kernel is considered. */
#include "ckrt_internal.h"

#include <inttypes.h>
#include <string.h>

ckrt_status ckrt_read_struct(void *into, size_t size, size_t least_size, const void *from,
                             const char *name) {
    /* No struct of ours will come near this, so a larger size is an uninitialised one. */
    const size_t most_size = 4096;
    if (from == NULL) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "%s is NULL", name);
    }
    size_t given = 0;
    memcpy(&given, from, sizeof given);
    if (given < least_size || given > most_size) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "%s.size is %zu; set it to the struct's size, %zu",
                         name, given, size);
    }
    for (size_t i = size; i < given; ++i) {
        if (((const unsigned char *)from)[i] != 0) {
            return ckrt_fail(CKRT_WRONG_VERSION,
                             "%s sets a field at byte %zu, which this library is too old to know",
                             name, i);
        }
    }
    if (given < size) {
        memset(into, 0, size);
    }
    memcpy(into, from, given < size ? given : size);
    return CKRT_OK;
}

ckrt_status ckrt_check_extents(const int64_t extent[CKRT_DIMS]) {
    for (unsigned dim = 0; dim < CKRT_DIMS; ++dim) {
        if (extent[dim] < 0) {
            return ckrt_fail(CKRT_BAD_ARGUMENT, "%c is %" PRId64 "; it must not be negative",
                             ckrt_dim_letter(dim), extent[dim]);
        }
    }
    return CKRT_OK;
}

/* Whether every byte of a matrix has an address, and an offset that fits in int64_t. */
static bool fits_address_space(const ckrt_operand *operand, const ckrt_tensor *tensor,
                               int64_t outer, int64_t inner) {
    int64_t elements = 0;
    int64_t bytes = 0;
    uintptr_t end = 0;
    int64_t element_bytes = (operand->element_bits + 7) / 8;
    return !__builtin_mul_overflow(outer - 1, tensor->ld, &elements) &&
           !__builtin_add_overflow(elements, inner, &elements) &&
           !__builtin_mul_overflow(elements, element_bytes, &bytes) &&
           !__builtin_add_overflow((uintptr_t)tensor->data, bytes, &end);
}

static ckrt_status check_storage(const ckrt_operand *operand, const ckrt_tensor *tensor,
                                 int64_t outer, int64_t inner) {
    if (tensor->data == NULL) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s is NULL, but has %" PRId64 " x %" PRId64 " elements", operand->name,
                         outer, inner);
    }
    uint32_t element_bytes = operand->element_bits / 8;
    if (element_bytes > 1 && !ckrt_is_multiple((uintptr_t)tensor->data, element_bytes)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s (%p) is not aligned to its %" PRIu32 "-byte elements", operand->name,
                         tensor->data, element_bytes);
    }
    if (!fits_address_space(operand, tensor, outer, inner)) {
        return ckrt_fail(
            CKRT_BAD_ARGUMENT, "%s does not fit in memory: %c is %" PRId64 " and %s is %" PRId64,
            operand->name, ckrt_dim_letter(operand->outer), outer, operand->ld_name, tensor->ld);
    }
    return CKRT_OK;
}

static ckrt_status resolve_tensor(const ckrt_operand *operand, const int64_t extent[CKRT_DIMS],
                                  ckrt_tensor *tensor) {
    int64_t outer = extent[operand->outer];
    int64_t inner = extent[operand->inner];
    if (tensor->ld == 0) {
        tensor->ld = inner;
    }
    if (tensor->ld < inner) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s is %" PRId64 "; it must be at least %c (%" PRId64 "), or 0 for dense",
                         operand->ld_name, tensor->ld, ckrt_dim_letter(operand->inner), inner);
    }
    /* As in BLAS, an empty result reads nothing. */
    if (ckrt_is_empty(extent) || outer == 0 || inner == 0) {
        return CKRT_OK;
    }
    return check_storage(operand, tensor, outer, inner);
}

ckrt_status ckrt_resolve(const ckrt_operation *operation, ckrt_problem *problem) {
    ckrt_status status = ckrt_check_extents(problem->extent);
    for (uint32_t i = 0; status == CKRT_OK && i < operation->operand_count; ++i) {
        status = resolve_tensor(&operation->operands[i], problem->extent, &problem->tensors[i]);
    }
    if (status == CKRT_OK && problem->workspace == NULL && problem->workspace_bytes != 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "workspace is NULL, but its size is %zu",
                         problem->workspace_bytes);
    }
    return status;
}
