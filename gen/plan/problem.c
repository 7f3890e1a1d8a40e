/* What an operation computes on a target: its types, and the shape of each operand. */
#include "plan/passes.h"

static const ElementType *type_of(const Spec *spec, KeyId key, const ElementType *otherwise) {
    return spec->keys[key].given ? type_get((TypeId)spec->keys[key].number) : otherwise;
}

static void add_operand(Problem *problem, ckrt_operand row_major, const ElementType *type,
                        bool column_major) {
    ckrt_operand *operand = &problem->operands[problem->operand_count];
    *operand = row_major;
    operand->element_bits = (uint32_t)type->bits;
    if (column_major) {
        operand->outer = row_major.inner;
        operand->inner = row_major.outer;
    }
    problem->types[problem->operand_count++] = type;
}

bool plan_problem(const Spec *spec, const Target *target, Problem *problem, Refusal *refusal) {
    (void)target;
    if (!plan_check_support(spec, 0, KEY_FIRST_KERNEL, refusal)) {
        return false;
    }
    const ElementType *a = type_get((TypeId)spec->keys[KEY_A_TYPE].number);
    const ElementType *b = type_get((TypeId)spec->keys[KEY_B_TYPE].number);
    const ElementType *compute = type_of(spec, KEY_COMPUTE_TYPE, a);
    if (a != b || a != compute) {
        return refuse(refusal, HURDLE_SUPPORT, a != b ? KEY_B_TYPE : KEY_COMPUTE_TYPE,
                      "this version of ckgen does not support mixing %s with %s", a->name,
                      (a != b ? b : compute)->name);
    }
    const Setting *layout = &spec->keys[KEY_LAYOUT];
    *problem = (Problem){
        .fed = {compute, compute},
        .real = type_get(TYPE_F32),
        .accumulator = type_get(TYPE_F32),
        .layout = layout->given ? (int)layout->number : LAYOUT_B_COLUMNS,
    };
    add_operand(problem, (ckrt_operand){"a", "lda", .outer = CKRT_M, .inner = CKRT_K}, a,
                problem->layout & LAYOUT_A_COLUMNS);
    add_operand(problem, (ckrt_operand){"b", "ldb", .outer = CKRT_K, .inner = CKRT_N}, b,
                problem->layout & LAYOUT_B_COLUMNS);
    add_operand(problem,
                (ckrt_operand){"c", "ldc", .outer = CKRT_M, .inner = CKRT_N, .written = true},
                type_of(spec, KEY_C_TYPE, a), problem->layout & LAYOUT_C_COLUMNS);
    return true;
}
