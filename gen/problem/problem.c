/* What an operation computes on a target: its types, and the shape of each operand. */
#include "problem/draft.h"

enum { USUAL_GROUP_SIZE = 128 };

static int64_t number_or(const Spec *spec, KeyId key, int64_t otherwise) {
    return spec->keys[key].given ? spec->keys[key].number : otherwise;
}

static Problem read_keys(const Spec *spec) {
    Problem problem = {
        .layout = (int)number_or(spec, KEY_LAYOUT, LAYOUT_B_COLUMNS),
        .fixed = {0, number_or(spec, KEY_N, 0), number_or(spec, KEY_K, 0)},
        .grouped = number_or(spec, KEY_GROUPED, 0) != 0,
        .batch_invariant = number_or(spec, KEY_BATCH_INVARIANT, 0) != 0,
        .may_flush = number_or(spec, KEY_SUBNORMALS, SUBNORMALS_KEEP) == SUBNORMALS_FLUSH,
        .sparse = (Sparse)number_or(spec, KEY_SPARSE, SPARSE_NONE),
        .scales = {(Scale)number_or(spec, KEY_A_SCALE, SCALE_NONE),
                   (Scale)number_or(spec, KEY_B_SCALE, SCALE_NONE)},
    };
    /* A compressed B is packed already. */
    problem.packed = number_or(spec, KEY_PRESHUFFLE, 0) != 0 && problem.sparse != SPARSE_B;
    if (problem.scales[CKRT_B] == SCALE_GROUP) {
        problem.group_size = (int)number_or(spec, KEY_GROUP_SIZE, USUAL_GROUP_SIZE);
    }
    const Setting *epilogue = &spec->keys[KEY_EPILOGUE];
    if (epilogue->given) {
        problem.epilogue = *epilogue->epilogue;
    }
    for (size_t s = 0; s < problem.epilogue.count; ++s) {
        problem.gated |= problem.epilogue.steps[s].kind == STEP_GATE;
    }
    return problem;
}

bool plan_problem(Arena *arena, const Spec *spec, const Target *target, Problem *problem,
                  Refusal *refusal) {
    const Draft draft = {arena, spec, target, problem, refusal};
    *problem = read_keys(spec);
    if (!problem_types(&draft) || !problem_operands(&draft) || !problem_scales(&draft) ||
        !problem_epilogue(&draft)) {
        return false;
    }
    /* An ld that TMA cannot take leads to the fallback, which sums in another order than wgmma. */
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        ckrt_operand *operand = &problem->operands[i];
        operand->keeps_ld = problem->batch_invariant && target->tensor_maps &&
                            operand->form == CKRT_FORM_MATRIX && operand->outer == CKRT_M;
    }
    problem_precision(&draft);
    return true;
}

static ckrt_element element_of(const ElementType *type) {
    switch (type->id) {
    case TYPE_I8:
        return CKRT_ELEMENT_I8;
    case TYPE_E4M3:
        return CKRT_ELEMENT_E4M3;
    case TYPE_E5M2:
        return CKRT_ELEMENT_E5M2;
    case TYPE_E4M3FNUZ:
        return CKRT_ELEMENT_E4M3FNUZ;
    case TYPE_E5M2FNUZ:
        return CKRT_ELEMENT_E5M2FNUZ;
    default:
        return CKRT_ELEMENT_OTHER;
    }
}

static ckrt_preparation preparation_of(const Problem *problem, int input) {
    const Scale scale = problem->scales[input];
    ckrt_preparation preparation = {.element = element_of(problem->types[input]),
                                    .across_k = problem_crosses_k(problem, input)};
    if (problem->sparse == (input == CKRT_A ? SPARSE_A : SPARSE_B)) {
        preparation.kind = CKRT_PREPARE_COMPRESS;
        preparation.partner = (uint32_t)problem->extras.positions;
    } else if (input == CKRT_B && problem->packed) {
        preparation.kind = CKRT_PREPARE_PACK;
    } else if (input == CKRT_A && problem->types[input]->bits == 8 &&
               (scale == SCALE_CHANNEL || scale == SCALE_BLOCK)) {
        preparation.kind =
            scale == SCALE_BLOCK ? CKRT_PREPARE_QUANTIZE_BLOCKS : CKRT_PREPARE_QUANTIZE_ROWS;
        preparation.partner = (uint32_t)problem->extras.scales[input];
    }
    return preparation;
}

/* A factor of the old C that is left out has one meaning, as in BLAS: C is only written. */
static void list_needed_scalars(const Problem *problem, const char **names) {
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        const Step *step = &problem->epilogue.steps[s];
        for (size_t i = 0; i < step->input_count; ++i) {
            if (step->inputs[i].kind == INPUT_SCALAR &&
                step->inputs[step->input_count - 1].kind != INPUT_OLD_C) {
                names[problem->step_inputs[s].of[i]] = step->inputs[i].name;
            }
        }
    }
}

ckrt_operation problem_operation(const Problem *problem) {
    ckrt_operation operation = {
        .operands = problem->operands,
        .operand_count = problem->operand_count,
        .scalar_count = problem->scalar_count,
        .fixed = {0, problem->fixed[CKRT_N], problem->fixed[CKRT_K]},
        .grouped = problem->grouped,
        .gated = problem->gated,
        .fp8_form = problem->fp8_form,
        .prepare = {preparation_of(problem, CKRT_A), preparation_of(problem, CKRT_B)},
        .scalars_flag = problem->scalars_flag,
    };
    list_needed_scalars(problem, operation.needed_scalars);
    return operation;
}
