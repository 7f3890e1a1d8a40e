/* Reads the problem keys, and takes the draft through each pass. */
#include "problem/draft.h"

static int64_t number_or(const Spec *spec, KeyId key, int64_t otherwise) {
    return spec->keys[key].given ? spec->keys[key].number : otherwise;
}

static Problem read_keys(const Spec *spec) {
    Problem problem = {
        .layout = (int)number_or(spec, KEY_LAYOUT, LAYOUT_B_COLUMNS),
        .fixed = {0, number_or(spec, KEY_N, 0), number_or(spec, KEY_K, 0)},
        .grouped = number_or(spec, KEY_GROUPED, GROUPED_NOT) == GROUPED_M,
        .grouped_k = number_or(spec, KEY_GROUPED, GROUPED_NOT) == GROUPED_K,
        .batch_pointers = number_or(spec, KEY_BATCH_POINTERS, 0) != 0,
        .batch_invariant = number_or(spec, KEY_BATCH_INVARIANT, 0) != 0,
        .may_flush = number_or(spec, KEY_SUBNORMALS, SUBNORMALS_KEEP) == SUBNORMALS_FLUSH,
        .sparse = (Sparse)number_or(spec, KEY_SPARSE, SPARSE_NONE),
        .bias_type = key_type_or(spec, KEY_BIAS_TYPE, NULL),
    };
    /* A compressed B is packed already. */
    problem.packed = number_or(spec, KEY_PRESHUFFLE, 0) != 0 && problem.sparse != SPARSE_B;
    const Setting *epilogue = &spec->keys[KEY_EPILOGUE];
    if (epilogue->given) {
        problem.epilogue = *epilogue->epilogue;
    }
    for (size_t s = 0; s < problem.epilogue.count; ++s) {
        problem.gated |= problem.epilogue.steps[s].kind == STEP_GATE;
    }
    problem.interleaved = problem.gated && number_or(spec, KEY_GATE_LAYOUT, 0) == GATE_INTERLEAVED;
    return problem;
}

static bool take_passes(const Draft *draft) {
    Problem *problem = draft->problem;
    *problem = read_keys(draft->spec);
    if (!problem_types(draft) || !problem_operands(draft)) {
        return false;
    }
    problem_add_scales(draft);
    if (!problem_epilogue(draft)) {
        return false;
    }
    problem_add_zero_points(draft);
    /* An ld that TMA cannot take leads to the fallback, which sums in another order than wgmma. */
    const bool keeps_lds =
        problem->batch_invariant && draft->target->tensor_maps && !problem->batch_pointers;
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        ckrt_operand *operand = &problem->operands[i];
        operand->keeps_ld =
            keeps_lds && operand->form == CKRT_FORM_MATRIX && operand->outer == CKRT_M;
        operand->by_pointer = operand->strided && problem->batch_pointers && !operand->outlasts_c;
        operand->strided &= !operand->by_pointer;
    }
    problem_precision(draft);
    return true;
}

bool plan_problem(Arena *arena, const Spec *spec, const Target *target, Problem *problem,
                  Refusal *refusal) {
    Draft draft = {arena, spec, target, problem, refusal, false};
    if (!take_passes(&draft)) {
        return false;
    }
    if (!problem_lacks_zeros(problem, problem->extras.zeros[CKRT_A]) &&
        !problem_lacks_zeros(problem, problem->extras.zeros[CKRT_B])) {
        return true;
    }
    problem->with_zeros = draft.problem = ARENA_NEW(arena, Problem, 1);
    draft.all_zeros = true;
    return take_passes(&draft);
}
