#include "verify/case_list.h"

#include "base/whole.h"
#include "device/format.h"
#include "dispatch/common.h"
#include "verify/sample.h"

#include <string.h>

/* With a fixed K every case is deep. Past this many multiplications in all, only the first of each
 * kind is added. */
static const double allowance = 2e9;

Shape case_fit_shape(const Problem *problem, Shape shape) {
    for (int dim = 0; dim < CKRT_DIMS; ++dim) {
        shape.extent[dim] = problem->fixed[dim] ? problem->fixed[dim] : shape.extent[dim];
    }
    shape.extent[CKRT_N] =
        round_up(shape.extent[CKRT_N],
                 (problem->gated ? 2 : 1) * (int64_t)type_byte_group(problem->types[CKRT_C]));
    return shape;
}

int64_t case_alignment(const CaseList *list, uint32_t operand) {
    const ckrt_access *access = &list->plan->entry.access[operand];
    const ElementType *type = list->operation->problem->types[operand];
    return greatest(type_byte_group(type), (int64_t)access->align_bytes * 8 / type->bits);
}

/* The same for an operand's start. A call makes one promise for its pointers, and those to a packed
 * or sparse operand are aligned whatever it is. */
static int64_t start_alignment(const CaseList *list, uint32_t operand) {
    const Problem *problem = list->operation->problem;
    const ckrt_operand *own = &problem->operands[operand];
    if (!own->by_pointer) {
        return case_alignment(list, operand);
    }
    ckrt_problem call = {.pointer_alignment = 1};
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const uint32_t needed = list->plan->entry.access[i].align_bytes;
        if (problem->operands[i].by_pointer &&
            ckrt_pointer_alignment(&problem->operands[i], &call) < needed) {
            call.pointer_alignment = needed;
        }
    }
    return (int64_t)ckrt_pointer_alignment(own, &call) * 8 / low_bit(own->element_bits);
}

/* Dispatch sends the second fallback only calls that have zero points which the first lacks. */
static bool has_zeros(const CaseList *list, uint32_t side) {
    const Problem *problem = list->operation->problem;
    const int other = problem->extras.zeros[1 - side];
    const bool second = list->plan->problem == problem->with_zeros;
    return (list->count + side) % 3 != 1 ||
           (second && !problem->scales[side].zeros && !problem_lacks_zeros(problem, other));
}

/* Optional operands, negative indices, transposed scales, aliases and beta = 0 vary from case
 * to case. */
static void vary(const CaseList *list, Case *test) {
    const Problem *problem = list->operation->problem;
    const size_t variant = list->count;
    Tensor tensors[CKRT_MAX_OPERANDS];
    tensors_describe(problem, test, tensors);
    test->zero_beta = problem_beta(problem) >= 0 && variant % 4 == 1;
    test->skips = problem->grouped && variant % 3 != 0;
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const Tensor *tensor = &tensors[i];
        Placement *place = &test->places[i];
        place->given =
            problem->operands[i].optional && !list->plan->entry.access[i].absent &&
            (tensor->purpose == FOR_ZERO ? has_zeros(list, tensor->side) : (variant >> i % 2) % 2);
        place->across = (tensor->purpose == FOR_SCALE || tensor->purpose == FOR_C_SCALE) &&
                        tensor->has_ld && (variant + i) % 3 == 0;
        place->alias = tensor->purpose == FOR_MATRIX && !tensor->written &&
                       (variant + i) % 4 == 0 && !test->zero_beta &&
                       tensor->type == tensors[CKRT_C].type &&
                       tensor->columns == tensors[CKRT_C].columns &&
                       case_alignment(list, i) <= case_alignment(list, CKRT_C);
    }
}

void case_space_out(const CaseList *list, Spacing spacing, Case *test) {
    const Problem *problem = list->operation->problem;
    Tensor tensors[CKRT_MAX_OPERANDS];
    tensors_describe(problem, test, tensors);
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const Tensor *tensor = &tensors[i];
        Placement *place = &test->places[i];
        const int64_t unit = case_alignment(list, i);
        const int64_t units =
            divide_up(greatest(tensor->length, list->plan->entry.access[i].min_ld), unit);
        const int64_t ld =
            !tensor->has_ld ? tensor->ld : unit * (spacing == PADDED ? (units + 1 + i) | 1 : units);
        const int64_t stride = round_up(tensor->lines * ld, unit) + (spacing == PADDED ? unit : 0);
        place->offset = tensor->present && spacing == PADDED ? start_alignment(list, i) : 0;
        if (tensor->present && tensor->purpose != FOR_ZERO) {
            place->ld = ld == tensor->ld ? 0 : ld;
            place->stride =
                tensor->planes > 1 && stride != tensor->lines * ld ? stride : place->stride;
        }
    }
}

Case case_sketch(const CaseList *list, int64_t m, int64_t n, int64_t k) {
    const int64_t *multiple = list->multiple;
    const Shape shape = {.extent = {round_up(m, multiple[CKRT_M]), round_up(n, multiple[CKRT_N]),
                                    round_up(k, multiple[CKRT_K])}};
    Case test = {.shape = case_fit_shape(list->operation->problem, shape)};
    vary(list, &test);
    return test;
}

static bool has_extremes(const Case *test) {
    return test->places[CKRT_A].magnitude || test->places[CKRT_B].magnitude;
}

static bool is_repeat(const CaseList *list, const Case *test) {
    for (const Case *known = list->cases; known < list->cases + list->count; ++known) {
        if (memcmp(&known->shape, &test->shape, sizeof test->shape) == 0 && !test->vast &&
            !test->batch && !known->batch && known->splits == test->splits &&
            known->cus == test->cus && !has_extremes(test) &&
            known->places[CKRT_C].offset == test->places[CKRT_C].offset) {
            return true;
        }
    }
    return false;
}

static bool is_accepted(const CaseList *list, const Case *test) {
    ckrt_problem call;
    return case_resolve(test, list->operation, &call) == CKRT_OK &&
           ckrt_accepts(list->operation->table, &list->plan->entry, &call, NULL, 0);
}

void case_keep(CaseList *list, const Case *test) {
    const int64_t fixed_k = list->operation->problem->fixed[CKRT_K];
    if (!is_repeat(list, test) && (list->cost < allowance || list->count == list->kind_start) &&
        is_accepted(list, test)) {
        list->cost += fixed_k ? sample_tile_cost(list->plan, fixed_k) : 0;
        ARENA_PUSH(list->arena, list->cases, list->count, *test);
    }
}

void case_place(CaseList *list, Spacing spacing, Case test) {
    Case varied = test;
    case_space_out(list, spacing, &varied);
    for (size_t i = 0; i < COUNT_OF(test.places); ++i) {
        test.places[i] =
            (Placement){.stride = test.places[i].stride, .magnitude = test.places[i].magnitude};
    }
    case_space_out(list, spacing, &test);
    case_keep(list, is_accepted(list, &varied) ? &varied : &test);
}

void case_add(CaseList *list, Spacing spacing, int64_t m, int64_t n, int64_t k) {
    case_place(list, spacing, case_sketch(list, m, n, k));
}
