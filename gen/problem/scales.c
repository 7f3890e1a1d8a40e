/* Which scales go with which types, and the operands that hold them. */
#include "problem/draft.h"

static const KeyId scale_keys[] = {KEY_A_SCALE, KEY_B_SCALE};

static const char *spell_types(const Draft *draft) {
    const Problem *problem = draft->problem;
    const ElementType *const *types = problem->types;
    const char *stored =
        arena_format(draft->arena, "A is %s and B is %s", types[CKRT_A]->name, types[CKRT_B]->name);
    if (problem->mma_types[CKRT_A] == types[CKRT_A] &&
        problem->mma_types[CKRT_B] == types[CKRT_B]) {
        return stored;
    }
    return arena_format(draft->arena, "%s, which %s multiplies as %s", stored, draft->target->name,
                        problem->mma_types[CKRT_A]->name);
}

/* The finest scales that may go with these types come first. */
static bool offer_scales(const Draft *draft, KeyId key) {
    const Problem *problem = draft->problem;
    const int word = problem->scales[CKRT_A] == problem->scales[CKRT_B] ? WORD_SCALE : (int)key;
    if (draft->spec->keys[KEY_COMPUTE_TYPE].given) {
        refusal_offer(draft->refusal, KEY_COMPUTE_TYPE, "auto");
    }
    if (key == KEY_B_SCALE && problem->types[CKRT_B]->id == TYPE_I4) {
        refusal_offer(draft->refusal, word, "group");
    } else if (problem->scales[key - KEY_A_SCALE] != SCALE_BLOCK) {
        refusal_offer(draft->refusal, word, "block");
    }
    return refusal_offer(draft->refusal, word, "channel");
}

static bool check_block(const Draft *draft, KeyId key) {
    const Problem *problem = draft->problem;
    for (int i = CKRT_A; i <= CKRT_B; ++i) {
        if (problem->types[i]->bits != 8 || problem->mma_types[i] != problem->types[i]) {
            DRAFT_REFUSE(
                draft, key,
                "block scales need two 8-bit operands that are multiplied as stored, but %s",
                spell_types(draft));
            return offer_scales(draft, key);
        }
    }
    return true;
}

static bool check_group(const Draft *draft, KeyId key) {
    const Problem *problem = draft->problem;
    const ElementType *a = problem->types[CKRT_A];
    if (key == KEY_A_SCALE) {
        DRAFT_REFUSE(draft, key, "group scales are only for B");
        return offer_scales(draft, key);
    }
    if (problem->types[CKRT_B]->id != TYPE_I4 || !type_is_half(a) ||
        problem->mma_types[CKRT_A] != a) {
        DRAFT_REFUSE(draft, key,
                     "group scales need a B of i4, and an A of f16 or bf16 that is multiplied as "
                     "stored, but %s",
                     spell_types(draft));
        offer_scales(draft, key);
        return type_is_half(a) ? refusal_offer(draft->refusal, KEY_B_TYPE, "i4")
                               : refusal_offer(draft->refusal, KEY_A_TYPE, "bf16");
    }
    return true;
}

static bool check_mx(const Draft *draft, KeyId key) {
    const Problem *problem = draft->problem;
    const ElementType *const *types = problem->types;
    const TypeId fp8 = TYPE_E4M3;
    if (!(instruction_targets(fp8, fp8, INSTRUCTION_SCALED) & draft->target->bit)) {
        DRAFT_REFUSE(draft, key, "%s does not have a matrix instruction with mx scales",
                     draft->target->name);
        return offer_scales(draft, key);
    }
    if (!instruction_targets(types[CKRT_A]->id, types[CKRT_B]->id, INSTRUCTION_SCALED) ||
        problem->mma_types[CKRT_A] != types[CKRT_A] ||
        problem->mma_types[CKRT_B] != types[CKRT_B]) {
        DRAFT_REFUSE(draft, key,
                     "mx scales need two operands of fp4, e4m3 or e5m2 that are multiplied as "
                     "stored, but %s",
                     spell_types(draft));
        refusal_offer(draft->refusal, key == KEY_A_SCALE ? KEY_B_TYPE : KEY_A_TYPE, "mxfp8");
        return offer_scales(draft, key);
    }
    if (problem->scales[CKRT_A] != problem->scales[CKRT_B]) {
        DRAFT_REFUSE(draft, key, "mx scales are for both operands, but only %s has them",
                     key == KEY_A_SCALE ? "A" : "B");
        return refusal_offer(draft->refusal, key == KEY_A_SCALE ? KEY_B_SCALE : KEY_A_SCALE, "mx");
    }
    if (problem->sparse != SPARSE_NONE) {
        DRAFT_REFUSE(draft, KEY_SPARSE, "no sparse instruction takes mx scales");
        refusal_offer(draft->refusal, KEY_SPARSE, "none");
        return offer_scales(draft, key);
    }
    return true;
}

static bool check_scale(const Draft *draft, int input) {
    switch (draft->problem->scales[input]) {
    case SCALE_BLOCK:
        return check_block(draft, scale_keys[input]);
    case SCALE_GROUP:
        return check_group(draft, scale_keys[input]);
    case SCALE_MX:
        return check_mx(draft, scale_keys[input]);
    default:
        return true;
    }
}

static int add_scales(const Draft *draft, int input) {
    const Problem *problem = draft->problem;
    const ElementType *type = type_get(TYPE_F32);
    ckrt_operand scales = {
        .name = input == CKRT_A ? "a_scale" : "b_scale",
        .outer = input == CKRT_A ? CKRT_M : CKRT_N,
        .inner = CKRT_K,
        .form = CKRT_FORM_SCALES,
        .strided = problem->operands[input].strided,
        .index = problem->operands[input].index,
    };
    switch (problem->scales[input]) {
    case SCALE_NONE:
        return 0;
    case SCALE_TENSOR:
        scales.form = CKRT_FORM_SINGLE;
        scales.index = 0;
        break;
    case SCALE_CHANNEL:
        scales.form = CKRT_FORM_VECTOR;
        break;
    case SCALE_BLOCK:
        scales.outer_ratio.per = input == CKRT_B ? SCALE_BLOCK_SIDE : 0;
        scales.inner_ratio.per = SCALE_BLOCK_SIDE;
        break;
    case SCALE_GROUP:
        scales.inner_ratio.per = (uint32_t)problem->group_size;
        type = problem->types[CKRT_A];
        break;
    case SCALE_MX:
        scales.inner_ratio.per = MX_BLOCK_K;
        type = type_get(TYPE_E8M0);
        break;
    }
    return problem_add_operand(draft, scales, type);
}

static int add_zero_points(const Draft *draft) {
    const Problem *problem = draft->problem;
    const int scales = problem->extras.scales[CKRT_B];
    ckrt_operand zero = problem->operands[scales];
    zero.name = "b_zero";
    zero.ld_name = NULL;
    zero.optional = true;
    zero.leader = (uint32_t)scales;
    return problem_add_operand(draft, zero, problem->types[scales]);
}

bool problem_scales(const Draft *draft) {
    Problem *problem = draft->problem;
    for (int input = CKRT_A; input <= CKRT_B; ++input) {
        if (!check_scale(draft, input)) {
            return false;
        }
        problem->extras.scales[input] = add_scales(draft, input);
    }
    if (problem->scales[CKRT_B] == SCALE_GROUP) {
        problem->extras.zero = add_zero_points(draft);
    } else if (draft->spec->keys[KEY_GROUP_SIZE].given) {
        DRAFT_REFUSE(draft, KEY_GROUP_SIZE, "B has no group scales, so they have no size");
        refusal_offer(draft->refusal, KEY_B_SCALE, "group");
        return refusal_offer(draft->refusal, KEY_GROUP_SIZE, "auto");
    }
    return true;
}
