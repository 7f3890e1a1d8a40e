/* The checks on a caller's problem, which come before any kernel is considered. */
#ifndef CKRT_DISPATCH_PROBLEM_H
#define CKRT_DISPATCH_PROBLEM_H

#include "dispatch/common.h"
#include "dispatch/overlap.h"

/* Whether an index picks the operand's places along M. */
static inline bool ckrt_is_indexed(const ckrt_operand *operand, const ckrt_problem *problem) {
    return operand->index != 0 && problem->tensors[operand->index].data != NULL;
}

/* The parts of ckrt_resolve(). The size of a tensor has its batch as the caller gave it, and the
 * distances of a tensor that has a leader are resolved already. Its span is that of its region. */
ckrt_status ckrt_resolve_size(const ckrt_operation *operation, ckrt_problem *problem);
ckrt_status ckrt_check_fp8_form(const ckrt_operation *operation, ckrt_fp8_form given);
ckrt_status ckrt_resolve_tensor(const ckrt_operand *operand, const ckrt_size *size, bool indexed,
                                ckrt_tensor *tensor, ckrt_byte_span *span);
/* What a launch checks, and dispatch alone does not: ckrt_resolve(), then the scalars, then
 * overlaps. It also gives each operand's span. */
ckrt_status ckrt_check_call(const ckrt_operation *operation, ckrt_problem *problem,
                            ckrt_byte_span spans[CKRT_MAX_OPERANDS]);

/* The bytes of a resolved tensor that is not NULL. With an index, that is its first row, since the
 * host does not know how many it has. For an array of pointers, the first takes one of those as the
 * tensor's data, and the second gives the array itself. */
ckrt_region ckrt_region_of(const ckrt_operand *operand, const ckrt_size *size, bool indexed,
                           const ckrt_tensor *tensor);
ckrt_region ckrt_operand_region(const ckrt_operation *operation, const ckrt_problem *problem,
                                uint32_t operand);

ckrt_status ckrt_check_overlaps(const ckrt_operation *operation, const ckrt_problem *problem,
                                const ckrt_byte_span spans[CKRT_MAX_OPERANDS]);
/* The launch uses the first `bytes` of the problem's workspace. */
ckrt_status ckrt_check_workspace(const ckrt_operation *operation, const ckrt_problem *problem,
                                 const ckrt_byte_span spans[CKRT_MAX_OPERANDS], size_t bytes);
/* Whether the operand is an input of the epilogue that would be C, element for element, if both
 * began at one address; and whether they also do. */
bool ckrt_lies_as_c(const ckrt_operation *operation, const ckrt_problem *problem, uint32_t operand);
bool ckrt_is_in_place(const ckrt_operation *operation, const ckrt_problem *problem,
                      uint32_t operand);

#endif
