/* The call that a case makes, and how much it moves and multiplies. */
#include "base/whole.h"
#include "device/format.h"
#include "device/tensor.h"

#include <string.h>

enum { ANY_ALIGNMENT = 4096 };

int64_t tensor_bytes(const Tensor *tensor) {
    if (tensor->shuffle) {
        return format_bytes(tensor->type, tensor->planes * tensor->stride);
    }
    const int64_t last = (tensor->planes - 1) * tensor->stride + (tensor->lines - 1) * tensor->ld;
    return tensor->lines ? format_bytes(tensor->type, last + tensor->length) : 0;
}

double case_bytes(const Case *test, const Problem *problem) {
    Tensor tensors[CKRT_MAX_OPERANDS];
    tensors_describe(problem, test, tensors);
    int64_t busy_planes = 0;
    for (int64_t plane = 0; plane < case_planes(test); ++plane) {
        busy_planes += case_rows(test, problem, plane) > 0;
    }
    double bytes = 0;
    for (const Tensor *tensor = tensors; tensor < tensors + problem->operand_count; ++tensor) {
        const int64_t lines = least(tensor->planes, busy_planes) * tensor->lines;
        bytes += (double)lines * (double)format_bytes(tensor->type, tensor->length) *
                 tensor->present * (tensor->read + tensor->written);
    }
    return bytes;
}

double case_flops(const Case *test, const Problem *problem) {
    double of_a = 0;
    for (int64_t plane = 0; plane < case_planes(test); ++plane) {
        of_a += (double)case_rows(test, problem, plane) * (double)case_depth(test, problem, plane);
    }
    return 2 * of_a * (double)test->shape.extent[CKRT_N];
}

/* Where the runtime can find a dense ld by itself, it is left to. */
static ckrt_tensor call_tensor(const Problem *problem, const Tensor *tensor, const Placement *place,
                               bool batched, const void *address) {
    const int64_t ld = place->ld ? place->ld : tensor->ld;
    const bool dense = ld == tensor->length && !(problem->grouped && tensor->column_major);
    const bool stepped = tensor->column_major && tensor->purpose != FOR_FACTOR &&
                         tensor->purpose != FOR_MATRIX && tensor->has_ld;
    const bool empty = !tensor->written && tensor->lines * tensor->length == 0;
    return (ckrt_tensor){.data = tensor->present && !empty ? address : NULL,
                         .ld = stepped                    ? 1
                               : dense || !tensor->has_ld ? 0
                                                          : ld,
                         .step = stepped ? ld : 0,
                         .stride = !batched             ? 0
                                   : tensor->planes > 1 ? tensor->stride
                                                        : CKRT_BROADCAST};
}

/* The most that the call may promise. Scales that are read singly have no say. */
static uint32_t pointer_alignment(const Problem *problem, const Tensor *tensors) {
    int64_t bytes = ANY_ALIGNMENT;
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const ckrt_form form = problem->operands[i].form;
        if (tensors[i].by_pointer && tensors[i].present &&
            (form == CKRT_FORM_MATRIX || form == CKRT_FORM_VECTOR)) {
            const int64_t grain = format_bytes(tensors[i].type, tensors[i].grain);
            bytes = least(bytes, low_bit(grain)); /* Six bits bring a factor of three. */
        }
    }
    return problem->batch_pointers ? (uint32_t)bytes : 0;
}

ckrt_problem tensors_call(const Problem *problem, const Case *test, const Tensor *tensors,
                          void *const *addresses) {
    ckrt_problem call = {.batch = problem_has_groups(problem) || problem->batch_pointers
                                      ? case_planes(test)
                                      : test->batch,
                         .fp8_form = problem->fp8_form,
                         .splits = test->splits,
                         .pointer_alignment = pointer_alignment(problem, tensors),
                         .cus = test->cus,
                         .scalars_set = true};
    memcpy(call.extent, test->shape.extent, sizeof call.extent);
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const uint32_t own = test->places[i].alias ? CKRT_C : i;
        const Tensor *tensor = &tensors[own];
        const int64_t offset = tensor->by_pointer ? 0 : tensor->offset;
        const uintptr_t pretend =
            (uintptr_t)(ANY_ALIGNMENT + offset * problem->types[own]->bits / 8);
        call.tensors[i] = call_tensor(problem, tensor, &test->places[own], test->batch > 1,
                                      addresses ? addresses[own] : (const void *)pretend);
    }
    return call;
}

ckrt_status case_resolve(const Case *test, const OperationPlan *operation, ckrt_problem *call) {
    Tensor tensors[CKRT_MAX_OPERANDS];
    tensors_describe(operation->problem, test, tensors);
    *call = tensors_call(operation->problem, test, tensors, NULL);
    return ckrt_resolve(operation->table, call);
}

Case case_dispatched(const Case *test, const OperationPlan *operation, uint32_t kernel,
                     uint32_t cus) {
    Case dispatched = *test;
    ckrt_problem call;
    if (case_resolve(test, operation, &call) == CKRT_OK) {
        const ckrt_size size = ckrt_size_of(operation->table, &call);
        const ckrt_pick *pick =
            ckrt_find_pick(operation->table, &size, test->cus ? test->cus : cus);
        dispatched.splits =
            pick && pick->kernel == kernel ? ckrt_picked_size(pick, size).splits : test->splits;
    }
    return dispatched;
}

ckrt_status case_cover(const Case *test, const OperationPlan *operation, const ckrt_kernel *kernel,
                       uint32_t cus, ckrt_geometry *geometry) {
    ckrt_problem call;
    const ckrt_status status = case_resolve(test, operation, &call);
    if (status == CKRT_OK) {
        const ckrt_size size = ckrt_size_of(operation->table, &call);
        *geometry = ckrt_cover(kernel, &size, test->cus ? test->cus : cus);
    }
    return status;
}

bool case_select(const TargetPlan *target, uint32_t operation, const Case *test, uint32_t cus,
                 uint32_t *kernel) {
    const OperationPlan *plan = &target->operations[operation];
    ckrt_problem problem;
    return case_resolve(test, plan, &problem) == CKRT_OK &&
           ckrt_select(target->table, plan->table, &problem, test->cus ? test->cus : cus, kernel) ==
               CKRT_OK;
}
