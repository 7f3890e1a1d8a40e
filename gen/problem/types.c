/* From the types that are stored to those that the matrix instruction takes and gives. */
#include "problem/draft.h"

static const KeyId type_keys[] = {KEY_A_TYPE, KEY_B_TYPE, KEY_C_TYPE};

static const ElementType *own_form(const Target *target, TypeId id) {
    if (id == TYPE_FP8) {
        return type_get(target->fnuz ? TYPE_E4M3FNUZ : TYPE_E4M3);
    }
    if (id == TYPE_BF8) {
        return type_get(target->fnuz ? TYPE_E5M2FNUZ : TYPE_E5M2);
    }
    return type_get(id);
}

/* NULL if the key is not given. */
static const ElementType *type_of(const Draft *draft, KeyId key) {
    const Setting *setting = &draft->spec->keys[key];
    return setting->given ? own_form(draft->target, (TypeId)setting->number) : NULL;
}

static int top_exponent(const ElementType *type) {
    return (1 << type->exponent_bits) - 1 - (type->specials == SPECIALS_IEEE) - type->exponent_bias;
}

static int least_exponent(const ElementType *type) {
    return 1 - type->exponent_bias - type->mantissa_bits;
}

/* Whether every value of `narrow` is one of `wide`. */
static bool holds(const ElementType *wide, const ElementType *narrow) {
    if (type_is_integer(wide)) {
        return type_is_integer(narrow) && narrow->bits <= wide->bits;
    }
    if (type_is_integer(narrow)) {
        return narrow->bits - 1 <= wide->mantissa_bits + 1;
    }
    return narrow->mantissa_bits <= wide->mantissa_bits &&
           top_exponent(narrow) <= top_exponent(wide) &&
           least_exponent(narrow) >= least_exponent(wide) &&
           (narrow->specials != SPECIALS_IEEE || wide->specials == SPECIALS_IEEE);
}

/* The targets that multiply this pair as the problem needs, over at most so much of K at once. A
 * sparse instruction has its sparse operand first. Larger atoms alone do not count, since a
 * fallback has no room for their scales. */
static unsigned targets_for(const Problem *problem, const ElementType *a, const ElementType *b,
                            int most_k) {
    enum { SMALL_ATOM = 16 };
    const bool swapped = problem->sparse == SPARSE_B;
    unsigned targets = 0;
    for (size_t i = 0; i < instruction_count(); ++i) {
        const Instruction *mma = instruction_get(i);
        if (mma->k <= most_k && mma->m <= SMALL_ATOM &&
            instruction_multiplies(mma, (swapped ? b : a)->id, (swapped ? a : b)->id,
                                   problem_form(problem))) {
            targets |= mma->targets;
        }
    }
    return targets;
}

static bool multiplies(const Draft *draft, const ElementType *a, const ElementType *b) {
    return (targets_for(draft->problem, a, b, problem_promoted_k(draft->problem)) &
            draft->target->bit) != 0;
}

/* The narrowest type that the target multiplies and that holds both operands, or NULL. bf16 comes
 * before f16, in which small 8-bit floats would be denormal. */
static const ElementType *common_type_within(const Draft *draft, int most_k) {
    const ElementType *a = draft->problem->types[CKRT_A];
    const ElementType *b = draft->problem->types[CKRT_B];
    const TypeId candidates[] = {a->id, b->id, TYPE_BF16, TYPE_F16, TYPE_F32, TYPE_TF32, TYPE_F64};
    for (size_t i = 0; i < COUNT_OF(candidates); ++i) {
        const ElementType *type = type_get(candidates[i]);
        if (type->bits >= 8 && holds(type, a) && holds(type, b) &&
            targets_for(draft->problem, type, type, most_k) & draft->target->bit) {
            return type;
        }
    }
    return NULL;
}

static const ElementType *common_type(const Draft *draft) {
    return common_type_within(draft, problem_promoted_k(draft->problem));
}

static bool offer_inputs(const Draft *draft, KeyId key) {
    const Problem *problem = draft->problem;
    const ElementType *a = problem->types[CKRT_A];
    const ElementType *common = common_type(draft);
    Refusal *refusal = draft->refusal;
    if (key == KEY_COMPUTE_TYPE) {
        refusal_offer(refusal, KEY_COMPUTE_TYPE, "auto");
    }
    if (a == problem->types[CKRT_B] && a->bits == 8 && !type_is_integer(a)) {
        refusal_offer(refusal, WORD_TYPE, a->exponent_bits == 4 ? "fp8" : "bf8");
    }
    if (common && common->id == TYPE_F64 && a->bits < 64 && problem->types[CKRT_B]->bits < 64 &&
        problem->sparse == SPARSE_NONE) {
        refusal_offer(refusal, KEY_COMPUTE_TYPE, "tf32"); /* which rounds, but f64 is very slow */
    }
    if (common) {
        refusal_offer(refusal, KEY_COMPUTE_TYPE, common->name);
    }
    if (problem->sparse != SPARSE_NONE) {
        refusal_offer(refusal, KEY_SPARSE, "none");
        return refusal_offer(refusal, WORD_TYPE, "bf16");
    }
    if (!common) {
        refusal_offer(refusal, KEY_COMPUTE_TYPE, "f32");
        refusal_offer(refusal, KEY_COMPUTE_TYPE, "tf32");
        refusal_offer(refusal, KEY_COMPUTE_TYPE, "bf16");
    }
    return false;
}

static bool refuse_pair(const Draft *draft, KeyId key, const ElementType *a, const ElementType *b) {
    const Problem *problem = draft->problem;
    const bool sparse = problem->sparse != SPARSE_NONE;
    const ElementType *wide = a != b && sparse ? common_type_within(draft, MAX_DIM) : NULL;
    if (wide || targets_for(problem, a, b, MAX_DIM) & draft->target->bit) {
        DRAFT_REFUSE(draft, sparse ? KEY_SPARSE : key,
                     "the scales change after %d of K, and %s's %sinstructions for %s take more",
                     problem_promoted_k(problem), draft->target->name, sparse ? "2:4 sparse " : "",
                     wide ? wide->name : a->name);
        if (draft->spec->keys[KEY_GROUP_SIZE].given) {
            refusal_offer(draft->refusal, KEY_GROUP_SIZE, "auto");
        }
        return offer_inputs(draft, key);
    }
    const bool dense_works =
        (instruction_targets(a->id, b->id, INSTRUCTION_DENSE) & draft->target->bit) != 0;
    DRAFT_REFUSE(draft, sparse && dense_works ? KEY_SPARSE : key,
                 "%s does not have a %smatrix instruction for %s%s%s", draft->target->name,
                 sparse ? "2:4 sparse " : "", a->name, a == b ? "" : " with ",
                 a == b ? "" : b->name);
    return offer_inputs(draft, key);
}

static bool check_inputs(const Draft *draft) {
    const Problem *problem = draft->problem;
    for (int i = CKRT_A; i <= CKRT_B; ++i) {
        if (problem->types[i]->id == TYPE_I32) {
            DRAFT_REFUSE(draft, type_keys[i], "i32 is only for C");
            return refusal_offer(
                draft->refusal,
                problem->types[!i] == problem->types[i] ? WORD_TYPE : (int)type_keys[i], "i8");
        }
    }
    if (problem->types[CKRT_A]->id == TYPE_I4) {
        DRAFT_REFUSE(draft, KEY_A_TYPE, "i4 is only for B");
        refusal_offer(draft->refusal, KEY_A_TYPE, "f16");
        return refusal_offer(draft->refusal, KEY_A_TYPE, "bf16");
    }
    return true;
}

static bool feed_as_told(const Draft *draft, const ElementType *compute) {
    Problem *problem = draft->problem;
    if (!multiplies(draft, compute, compute)) {
        return refuse_pair(draft, KEY_COMPUTE_TYPE, compute, compute);
    }
    for (int i = CKRT_A; i <= CKRT_B; ++i) {
        const ElementType *stored = problem->types[i];
        if ((type_is_integer(compute) && !type_is_integer(stored)) ||
            (compute->bits < 8 && stored != compute)) {
            DRAFT_REFUSE(draft, KEY_COMPUTE_TYPE,
                         "%s cannot be multiplied as %s: that takes quantising", stored->name,
                         compute->name);
            refusal_offer(draft->refusal, KEY_COMPUTE_TYPE, "auto");
            return refusal_offer(draft->refusal, WORD_TYPE, compute->name);
        }
        problem->mma_types[i] = compute;
    }
    return true;
}

static bool choose_mma_types(const Draft *draft) {
    Problem *problem = draft->problem;
    const ElementType *a = problem->types[CKRT_A];
    const ElementType *b = problem->types[CKRT_B];
    const ElementType *compute = type_of(draft, KEY_COMPUTE_TYPE);
    problem_place_scales(draft, compute);
    if (compute) {
        return feed_as_told(draft, compute);
    }
    if (multiplies(draft, a, b)) {
        problem->mma_types[CKRT_A] = a;
        problem->mma_types[CKRT_B] = b;
        return true;
    }
    const ElementType *common = a == b && a->bits > 8 ? NULL : common_type(draft);
    /* Unasked, f64 would be very slow, and would change the types of the epilogue's inputs. */
    if (common && common->id == TYPE_F64 && common != a && common != b) {
        common = NULL;
    }
    problem->mma_types[CKRT_A] = problem->mma_types[CKRT_B] = common;
    return common || refuse_pair(draft, a == b ? KEY_A_TYPE : KEY_B_TYPE, a, b);
}

/* Operands that are prepared ahead of time go to the instruction with little or no work. */
static bool check_prepared(const Draft *draft) {
    const Problem *problem = draft->problem;
    if (problem->sparse != SPARSE_NONE) {
        const int i = problem->sparse == SPARSE_A ? CKRT_A : CKRT_B;
        if (problem->types[i] != problem->mma_types[i] &&
            (i == CKRT_A || problem->types[i]->bits != 4)) {
            DRAFT_REFUSE(draft, KEY_SPARSE,
                         "a sparse operand is multiplied as it is stored, unless it is a B of 4 "
                         "bits, but %s would become %s",
                         problem->types[i]->name, problem->mma_types[i]->name);
            refusal_offer(draft->refusal, (int)type_keys[i], problem->mma_types[i]->name);
            return refusal_offer(draft->refusal, KEY_SPARSE, "none");
        }
    }
    const ElementType *mma_types = problem->mma_types[CKRT_B];
    if (problem->packed && problem->types[CKRT_B]->bits == 6) {
        DRAFT_REFUSE(draft, KEY_PRESHUFFLE,
                     "a packed B lies in chunks of 16 bytes, which %s does not fill",
                     problem->types[CKRT_B]->name);
        return refusal_offer(draft->refusal, KEY_PRESHUFFLE, "no");
    }
    if (problem->packed && problem->types[CKRT_B]->bits > mma_types->bits) {
        DRAFT_REFUSE(draft, KEY_PRESHUFFLE, "a packed B of %s is wider than the MMA type, %s",
                     problem->types[CKRT_B]->name, mma_types->name);
        refusal_offer(draft->refusal, KEY_PRESHUFFLE, "no");
        return refusal_offer(draft->refusal, KEY_B_TYPE, mma_types->name);
    }
    return true;
}

static const ElementType *usual_output(const Problem *problem) {
    const ElementType *a = problem->types[CKRT_A];
    if (a->bits >= 16) {
        return a->id == TYPE_TF32 ? type_get(TYPE_F32) : a;
    }
    const bool exact = type_is_integer(problem->accumulator) && !problem_is_scaled(problem);
    return type_get(exact ? TYPE_I32 : TYPE_BF16);
}

static bool choose_output(const Draft *draft) {
    Problem *problem = draft->problem;
    const ElementType *mma_types = problem->mma_types[CKRT_A];
    const bool blocks = problem_scales_in(problem, SCALED_AS_PROMOTED);
    problem->accumulator = type_get(type_is_integer(mma_types) && !blocks ? TYPE_I32
                                    : mma_types->bits == 64               ? TYPE_F64
                                                                          : TYPE_F32);
    const ElementType *given = type_of(draft, KEY_C_TYPE);
    const ElementType *c = given ? given : usual_output(problem);
    if (c->id == TYPE_TF32 || c->id == TYPE_I4 || c->bits == 6) {
        DRAFT_REFUSE(draft, KEY_C_TYPE, "C cannot be %s", c->name);
        return refusal_offer(draft->refusal, KEY_C_TYPE, c->id == TYPE_TF32 ? "f32" : "auto");
    }
    problem->types[CKRT_C] = c;
    const bool wide = problem->accumulator->bits == 64 || c->bits == 64;
    problem->scalar = type_get(wide ? TYPE_F64 : TYPE_F32);
    return true;
}

bool problem_types(const Draft *draft) {
    Problem *problem = draft->problem;
    for (int i = CKRT_A; i <= CKRT_C; ++i) {
        const Setting *setting = &draft->spec->keys[type_keys[i]];
        problem->types[i] = own_form(draft->target, (TypeId)setting->number);
        if (setting->given && (setting->number == TYPE_FP8 || setting->number == TYPE_BF8)) {
            problem->fp8_form = draft->target->fnuz ? CKRT_FP8_FNUZ : CKRT_FP8_OCP;
        }
    }
    return check_inputs(draft) && problem_read_scales(draft) && choose_mma_types(draft) &&
           check_prepared(draft) && choose_output(draft);
}
