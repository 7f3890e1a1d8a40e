/* Refuses a call that writes what it also reads, or writes twice. Most tensors lie apart, which
 * their spans show; only the others get the exact test. An array of pointers stands for its
 * matrices, since two arrays that share a pointer share a matrix. */
#include "dispatch/problem.h"

#include <inttypes.h>

ckrt_region ckrt_operand_region(const ckrt_operation *operation, const ckrt_problem *problem,
                                uint32_t operand) {
    const ckrt_size size = ckrt_size_of(operation, problem);
    const ckrt_operand *own = &operation->operands[operand];
    if (own->by_pointer) {
        return ckrt_region_of_bytes(problem->tensors[operand].data,
                                    (uint64_t)problem->batch * sizeof(void *));
    }
    return ckrt_region_of(own, &size, ckrt_is_indexed(own, problem), &problem->tensors[operand]);
}

/* The thread that reads an element of such an input is the one that then writes it in C. */
static bool may_be_c(const ckrt_operation *operation, uint32_t operand) {
    const ckrt_operand *input = &operation->operands[operand];
    const ckrt_operand *c = &operation->operands[CKRT_C];
    return operand > CKRT_C && input->form == CKRT_FORM_MATRIX && !input->written &&
           input->element_bits == c->element_bits && input->outer_ratio.per == c->outer_ratio.per &&
           input->inner_ratio.per == c->inner_ratio.per;
}

/* Any other single row has had its ld replaced. */
static bool has_one_row(const ckrt_operand *operand, const ckrt_problem *problem) {
    return operand->keeps_ld && problem->extent[CKRT_M] == 1 && !ckrt_is_indexed(operand, problem);
}

bool ckrt_lies_as_c(const ckrt_operation *operation, const ckrt_problem *problem,
                    uint32_t operand) {
    const ckrt_tensor *input = &problem->tensors[operand];
    const ckrt_tensor *c = &problem->tensors[CKRT_C];
    return input->stride == c->stride && may_be_c(operation, operand) &&
           (input->ld == c->ld || has_one_row(&operation->operands[CKRT_C], problem));
}

bool ckrt_is_in_place(const ckrt_operation *operation, const ckrt_problem *problem,
                      uint32_t operand) {
    return problem->tensors[operand].data == problem->tensors[CKRT_C].data &&
           ckrt_lies_as_c(operation, problem, operand);
}

static ckrt_status refuse_other_layout(const ckrt_operation *operation, const ckrt_problem *problem,
                                       uint32_t operand) {
    const ckrt_operand *own = &operation->operands[operand];
    const ckrt_tensor *input = &problem->tensors[operand];
    const ckrt_tensor *c = &problem->tensors[CKRT_C];
    const bool by_ld = input->ld != c->ld;
    return ckrt_fail(CKRT_BAD_ARGUMENT,
                     "%s is c, but %s%s comes to %" PRId64 " and %s to %" PRId64
                     "; make them equal, or give %s memory of its own",
                     own->name, by_ld ? "" : "stride_", by_ld ? own->ld_name : own->name,
                     by_ld ? input->ld : input->stride, by_ld ? "ldc" : "stride_c",
                     by_ld ? c->ld : c->stride, own->name);
}

static ckrt_status check_pair(const ckrt_operation *operation, const ckrt_problem *problem,
                              uint32_t written, uint32_t other) {
    if (written == CKRT_C && ckrt_is_in_place(operation, problem, other)) {
        return CKRT_OK;
    }
    const ckrt_region a = ckrt_operand_region(operation, problem, written);
    const ckrt_region b = ckrt_operand_region(operation, problem, other);
    if (!ckrt_regions_overlap(&a, &b)) {
        return CKRT_OK;
    }
    const bool could_be_c = written == CKRT_C && may_be_c(operation, other);
    if (could_be_c && a.start == b.start) {
        return refuse_other_layout(operation, problem, other);
    }
    return ckrt_fail(CKRT_BAD_ARGUMENT,
                     "%s (%p) is written, but overlaps %s (%p); give each memory of its own%s",
                     operation->operands[written].name, (void *)a.start,
                     operation->operands[other].name, (void *)b.start,
                     could_be_c ? ", or make them the same tensor" : "");
}

ckrt_status ckrt_check_overlaps(const ckrt_operation *operation, const ckrt_problem *problem,
                                const ckrt_byte_span spans[CKRT_MAX_OPERANDS]) {
    const uint32_t count = operation->operand_count;
    for (uint32_t written = CKRT_C; written < count; ++written) {
        if (!operation->operands[written].written) {
            continue;
        }
        for (uint32_t other = 0; other < count; ++other) {
            if (ckrt_spans_overlap(spans[written], spans[other]) && other != written &&
                check_pair(operation, problem, written, other) != CKRT_OK) {
                return CKRT_BAD_ARGUMENT;
            }
        }
    }
    return CKRT_OK;
}

ckrt_status ckrt_check_workspace(const ckrt_operation *operation, const ckrt_problem *problem,
                                 const ckrt_byte_span spans[CKRT_MAX_OPERANDS], size_t bytes) {
    const ckrt_byte_span span = {(uintptr_t)problem->workspace,
                                 (uintptr_t)problem->workspace + bytes};
    for (uint32_t i = 0; bytes != 0 && i < operation->operand_count; ++i) {
        if (!ckrt_spans_overlap(span, spans[i])) {
            continue;
        }
        const ckrt_region workspace = ckrt_region_of_bytes(problem->workspace, bytes);
        const ckrt_region region = ckrt_operand_region(operation, problem, i);
        if (ckrt_regions_overlap(&workspace, &region)) {
            return ckrt_fail(CKRT_BAD_ARGUMENT,
                             "this call uses %zu bytes of workspace (%p), which overlap %s (%p); "
                             "give each memory of its own",
                             bytes, problem->workspace, operation->operands[i].name,
                             problem->tensors[i].data);
        }
    }
    return CKRT_OK;
}
