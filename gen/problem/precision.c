/* Keeps integers exact: in the accumulators, and on their way through the epilogue. */
#include "problem/draft.h"

/* Stored integers are summed exactly if the instruction takes integers, or if C holds integers and
 * the MMA type holds every input. */
static bool sums_integers(const Problem *problem) {
    const ElementType *const *types = problem->types;
    return type_is_integer(problem->accumulator) ||
           (type_is_integer(types[CKRT_A]) && type_is_integer(types[CKRT_B]) &&
            type_is_integer(types[CKRT_C]) && problem->mma_types[CKRT_A]->bits > 8);
}

/* The count of products that the accumulator holds, if each is as large as it can be. */
static int64_t exact_depth(const Problem *problem) {
    const ElementType *accumulator = problem->accumulator;
    const int64_t most =
        type_is_integer(accumulator) ? INT32_MAX : INT64_C(2) << accumulator->mantissa_bits;
    return most >> (problem->types[CKRT_A]->bits - 1 + problem->types[CKRT_B]->bits - 1);
}

/* f32 holds neither every i32 nor every integer sum. Scaled accumulators that meet a fitted
 * function cannot come out exact, and f64 would make them slow. */
static const ElementType *epilogue_type(const Problem *problem, bool integers) {
    const ElementType *c = problem->types[CKRT_C];
    const bool exact = integers && type_is_integer(c) &&
                       !(problem_is_scaled(problem) && epilogue_is_fitted(&problem->epilogue));
    if (exact && problem->epilogue.count == 0 && type_is_integer(problem->accumulator)) {
        return problem->accumulator;
    }
    return exact || c->id == TYPE_I32 ? type_get(TYPE_F64) : problem->scalar;
}

static void sum_in_chunks(Problem *problem) {
    problem->chunked = true;
    problem->accumulator = type_get(TYPE_F64);
    problem->real = epilogue_type(problem, true);
}

void problem_precision(const Draft *draft) {
    Problem *problem = draft->problem;
    const bool integers = sums_integers(problem);
    const int64_t fixed_k = problem->fixed[CKRT_K];
    problem->real = epilogue_type(problem, integers);
    /* Each K tile's sums are exact, and promotion adds them up. */
    if ((problem_promotes_zeros(problem, CKRT_A) || problem_promotes_zeros(problem, CKRT_B) ||
         (integers && problem_scales_in(problem, SCALED_AS_PROMOTED))) &&
        type_is_integer(problem->types[CKRT_A]) && type_is_integer(problem->types[CKRT_B]) &&
        type_is_integer(problem->types[CKRT_C])) {
        problem->accumulator = type_get(TYPE_F64);
        problem->real = epilogue_type(problem, true);
        return;
    }
    if (!integers || problem->accumulator->bits == 64 ||
        (fixed_k && fixed_k <= exact_depth(problem))) {
        return;
    }
    problem->exact_k = exact_depth(problem);
    /* Ordinary sizes pass the limit of f32, so there every kernel has to take them. */
    if (fixed_k || !type_is_integer(problem->accumulator)) {
        sum_in_chunks(problem);
        return;
    }
    Problem *deep = ARENA_NEW(draft->arena, Problem, 1);
    *deep = *problem;
    sum_in_chunks(deep);
    problem->deep = deep;
}
