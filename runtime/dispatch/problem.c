/* Checks what a caller hands over, before any kernel is considered. */
#include "dispatch/problem.h"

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

static ckrt_status resolve_extent(const ckrt_operation *operation, unsigned dim, int64_t *extent) {
    const int64_t fixed = operation->fixed[dim];
    if (*extent < 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "%c is %" PRId64 "; it must not be negative",
                         ckrt_dim_letter(dim), *extent);
    }
    if (fixed != 0 && *extent != 0 && *extent != fixed) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "%c is %" PRId64 ", but %s was generated for %" PRId64,
                         ckrt_dim_letter(dim), *extent, operation->name, fixed);
    }
    *extent = fixed != 0 ? fixed : *extent;
    return CKRT_OK;
}

ckrt_status ckrt_resolve_size(const ckrt_operation *operation, ckrt_problem *problem) {
    const int64_t *extent = problem->extent;
    for (unsigned dim = 0; dim < CKRT_DIMS; ++dim) {
        const ckrt_status status = resolve_extent(operation, dim, &problem->extent[dim]);
        if (status != CKRT_OK) {
            return status;
        }
    }
    if (problem->batch < 0 || problem->batch > INT32_MAX) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "%s is %" PRId64 "; it must be from 0 to 2^31 - 1",
                         ckrt_batch_name(operation), problem->batch);
    }
    if (ckrt_has_groups(operation) && problem->batch == 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "groups is 0; set it to the count of groups, which is the length of %s, "
                         "even if that is 1",
                         operation->grouped_k ? "depths" : "rows");
    }
    if (operation->batch_pointers && problem->batch == 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "batch is 0; set it to the count of pointers in each array, even if that "
                         "is 1");
    }
    problem->batch += problem->batch == 0;
    if (operation->grouped && extent[CKRT_M] > INT32_MAX) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "m is %" PRId64 "; groups count their rows in int32_t",
                         extent[CKRT_M]);
    }
    if (operation->grouped_k && extent[CKRT_K] > INT32_MAX) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "k is %" PRId64 "; groups count their depths in int32_t", extent[CKRT_K]);
    }
    if (operation->gated && extent[CKRT_N] % 2 != 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "n is %" PRId64 "; it must be even, since %s pairs its columns",
                         extent[CKRT_N], operation->name);
    }
    if (problem->cus > CKRT_MAX_CUS) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "cus is %" PRIu32 "; it must be at most %d",
                         problem->cus, CKRT_MAX_CUS);
    }
    return CKRT_OK;
}

ckrt_status ckrt_check_fp8_form(const ckrt_operation *operation, ckrt_fp8_form given) {
    static const char *const names[] = {"not set", "CKRT_FP8_OCP", "CKRT_FP8_FNUZ"};
    if (operation->fp8_form == CKRT_FP8_UNSAID || given == operation->fp8_form) {
        return CKRT_OK;
    }
    return ckrt_fail(CKRT_BAD_ARGUMENT,
                     "fp8_form is %s, but here the 8-bit floats of %s are %s; the same "
                     "bits differ between the two forms by a factor of two",
                     (unsigned)given < CKRT_COUNT_OF(names) ? names[given] : "unknown",
                     operation->name, names[operation->fp8_form]);
}

ckrt_status ckrt_check_packing(int packing) {
    if (packing != 0 && packing != CKRT_PACKING) {
        return ckrt_fail(CKRT_WRONG_VERSION,
                         "packing is %d, but this library reads version %d; pack the weights again",
                         packing, CKRT_PACKING);
    }
    return CKRT_OK;
}

ckrt_size ckrt_size_of(const ckrt_operation *operation, const ckrt_problem *problem) {
    return (ckrt_size){
        .extent = {problem->extent[CKRT_M], problem->extent[CKRT_N], problem->extent[CKRT_K]},
        .batch = problem->batch,
        .grouped = operation->grouped,
        .grouped_k = operation->grouped_k,
        .splits = problem->splits,
    };
}

/* Broadcasting only one of them would pair one matrix's values with another's positions. */
static ckrt_status check_positions(const ckrt_operation *operation, const ckrt_problem *problem,
                                   uint32_t input) {
    const uint32_t partner = operation->prepare[input].partner;
    const int64_t values = problem->tensors[input].stride;
    const int64_t positions = problem->tensors[partner].stride;
    if (operation->prepare[input].kind != CKRT_PREPARE_COMPRESS ||
        problem->tensors[input].data == NULL || (values == 0) == (positions == 0)) {
        return CKRT_OK;
    }
    return ckrt_fail(
        CKRT_BAD_ARGUMENT,
        "only one of stride_%s and stride_%s is CKRT_BROADCAST; broadcast both, or neither",
        operation->operands[input].name, operation->operands[partner].name);
}

/* Only the device sees the pointers. A guess would be wrong on NVIDIA, or slow there. */
static ckrt_status check_pointer_alignment(const ckrt_problem *problem) {
    const uint32_t bytes = problem->pointer_alignment;
    if ((bytes != 0 && (bytes & (bytes - 1)) == 0) || ckrt_is_empty(problem->extent)) {
        return CKRT_OK;
    }
    return ckrt_fail(CKRT_BAD_ARGUMENT,
                     "pointer_alignment is %" PRIu32
                     "; set it to a power of two that the pointers in the arrays are multiples of: "
                     "16 suits every kernel, and 1 promises only their elements' alignment",
                     bytes);
}

static ckrt_status resolve_problem(const ckrt_operation *operation, ckrt_problem *problem,
                                   ckrt_byte_span spans[CKRT_MAX_OPERANDS]) {
    const int64_t given_batch = problem->batch;
    ckrt_status status = ckrt_resolve_size(operation, problem);
    if (status == CKRT_OK) {
        status = ckrt_check_fp8_form(operation, problem->fp8_form);
    }
    if (status == CKRT_OK && operation->batch_pointers) {
        status = check_pointer_alignment(problem);
    }
    ckrt_size size = ckrt_size_of(operation, problem);
    size.batch = given_batch;
    for (uint32_t i = 0; status == CKRT_OK && i < operation->operand_count; ++i) {
        const ckrt_operand *operand = &operation->operands[i];
        ckrt_tensor *tensor = &problem->tensors[i];
        if (operand->leader != 0) {
            const void *data = tensor->data;
            *tensor = problem->tensors[operand->leader];
            tensor->data = data;
        }
        status = ckrt_resolve_tensor(operand, &size, ckrt_is_indexed(operand, problem), tensor,
                                     &spans[i]);
    }
    for (uint32_t input = CKRT_A; status == CKRT_OK && input <= CKRT_B; ++input) {
        status = check_positions(operation, problem, input);
    }
    if (status == CKRT_OK && problem->workspace == NULL && problem->workspace_bytes != 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "workspace is NULL, but its size is %zu",
                         problem->workspace_bytes);
    }
    return status;
}

ckrt_status ckrt_resolve(const ckrt_operation *operation, ckrt_problem *problem) {
    ckrt_byte_span spans[CKRT_MAX_OPERANDS];
    return resolve_problem(operation, problem, spans);
}

static ckrt_status check_scalars(const ckrt_operation *operation, const ckrt_problem *problem) {
    for (uint32_t i = 0; i < operation->scalar_count; ++i) {
        if (problem->scalars[i] == 0 && operation->needed_scalars[i] != NULL &&
            !problem->scalars_set && !ckrt_is_empty(problem->extent)) {
            return ckrt_fail(CKRT_BAD_ARGUMENT,
                             "%s is 0, as if it had been left out; give it its value, or set %s to "
                             "true if 0 is meant",
                             operation->needed_scalars[i], operation->scalars_flag);
        }
    }
    return CKRT_OK;
}

ckrt_status ckrt_check_call(const ckrt_operation *operation, ckrt_problem *problem,
                            ckrt_byte_span spans[CKRT_MAX_OPERANDS]) {
    ckrt_status status = resolve_problem(operation, problem, spans);
    if (status == CKRT_OK) {
        status = check_scalars(operation, problem);
    }
    return status == CKRT_OK ? ckrt_check_overlaps(operation, problem, spans) : status;
}
