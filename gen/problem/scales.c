/* An input's scales: what each covers, where a kernel applies it, and the operands that hold them.
 */
#include "problem/draft.h"

enum { USUAL_GROUP_SIZE = 128 };

static const KeyId scale_keys[] = {KEY_A_SCALE, KEY_B_SCALE};
static const KeyId type_keys[] = {KEY_A_SCALE_TYPE, KEY_B_SCALE_TYPE};

const ElementType *scaling_usual_type(const Problem *problem, int input) {
    const ElementType *a = problem->types[CKRT_A];
    const Scale kind = problem->scales[input].kind;
    return kind == SCALE_MX                         ? type_get(TYPE_E8M0)
           : kind == SCALE_GROUP && type_is_half(a) ? a
                                                    : type_get(TYPE_F32);
}

static void read_scaling(const Draft *draft, int input) {
    const Setting *keys = draft->spec->keys;
    const Setting *block = &keys[KEY_BLOCK_SIZE];
    Scaling *scaling = &draft->problem->scales[input];
    *scaling = (Scaling){
        .kind = keys[scale_keys[input]].given ? (Scale)keys[scale_keys[input]].number : SCALE_NONE,
        .block_rows = 1};
    scaling->type =
        key_type_or(draft->spec, type_keys[input], scaling_usual_type(draft->problem, input));
    if (scaling->kind == SCALE_BLOCK) {
        scaling->block_k = block->given ? block->dims[1] : SCALE_BLOCK_SIDE;
        scaling->block_rows = input == CKRT_A ? 1
                              : block->given  ? block->dims[0]
                                              : SCALE_BLOCK_SIDE;
    } else if (scaling->kind == SCALE_GROUP) {
        scaling->block_k =
            keys[KEY_GROUP_SIZE].given ? (int)keys[KEY_GROUP_SIZE].number : USUAL_GROUP_SIZE;
    } else if (scaling->kind == SCALE_MX) {
        scaling->block_k = MX_BLOCK_K;
    }
}

static bool check_size(const Draft *draft, KeyId key, Scale kind) {
    const Scaling *scales = draft->problem->scales;
    const char *name = key_info(KEY_B_SCALE)->choices[kind];
    if (!draft->spec->keys[key].given || scales[CKRT_A].kind == kind ||
        scales[CKRT_B].kind == kind) {
        return true;
    }
    DRAFT_REFUSE(draft, key, "neither A nor B has %s scales, so they have no size", name);
    refusal_offer(draft->refusal, KEY_B_SCALE, name);
    return refusal_offer(draft->refusal, (int)key, "auto");
}

static bool check_type(const Draft *draft, int input) {
    const Scaling *scaling = &draft->problem->scales[input];
    if (scaling->kind == SCALE_NONE && draft->spec->keys[type_keys[input]].given) {
        DRAFT_REFUSE(draft, type_keys[input], "%c has no scales, so they have no type",
                     "AB"[input]);
        return refusal_offer(draft->refusal, (int)type_keys[input], "auto");
    }
    if (scaling->kind == SCALE_MX && scaling->type->id != TYPE_E8M0) {
        DRAFT_REFUSE(draft, type_keys[input], "mx scales are of e8m0; those of %s are a group's",
                     scaling->type->name);
        refusal_offer(draft->refusal, (int)scale_keys[input], "group");
        return refusal_offer(draft->refusal, (int)type_keys[input], "auto");
    }
    return true;
}

/* A sparse operand's zeros are zeros. Zero points have the scales' type, which has to hold each of
 * the operand's values. */
static bool may_have_zeros(const Problem *problem, int input) {
    const Scaling *scaling = &problem->scales[input];
    return type_is_integer(problem->types[input]) && scaling->kind != SCALE_NONE &&
           problem->types[input]->bits - 1 <= scaling->type->mantissa_bits + 1 &&
           problem->sparse != (input == CKRT_A ? SPARSE_A : SPARSE_B);
}

static bool asks_for_zeros(const Draft *draft, int input) {
    const Setting *setting = &draft->spec->keys[KEY_ZERO_POINTS];
    return setting->given && setting->number >> input & 1;
}

static bool check_zeros(const Draft *draft, int input) {
    if (!asks_for_zeros(draft, input) || may_have_zeros(draft->problem, input)) {
        return true;
    }
    DRAFT_REFUSE(
        draft, KEY_ZERO_POINTS,
        "%c has no zero points: those are for dense integers, with scales whose type holds "
        "each of those integers",
        "AB"[input]);
    return refusal_offer(draft->refusal, KEY_ZERO_POINTS, "auto");
}

bool problem_read_scales(const Draft *draft) {
    read_scaling(draft, CKRT_A);
    read_scaling(draft, CKRT_B);
    return check_type(draft, CKRT_A) && check_type(draft, CKRT_B) && check_zeros(draft, CKRT_A) &&
           check_zeros(draft, CKRT_B) && check_size(draft, KEY_GROUP_SIZE, SCALE_GROUP) &&
           check_size(draft, KEY_BLOCK_SIZE, SCALE_BLOCK);
}

static bool is_mx(const Scaling *scaling) {
    return scaling->type->id == TYPE_E8M0 && scaling->block_k == MX_BLOCK_K &&
           scaling->block_rows == 1;
}

/* The scaled instructions take so much of K, over which any other scale has to hold. */
static bool suits_instruction(const Draft *draft, const ElementType *compute) {
    enum { SCALED_K = 128 };
    const Problem *problem = draft->problem;
    const ElementType *const *types = problem->types;
    bool suits = problem->sparse == SPARSE_NONE &&
                 (instruction_targets(types[CKRT_A]->id, types[CKRT_B]->id, INSTRUCTION_SCALED) &
                  draft->target->bit);
    for (int input = CKRT_A; input <= CKRT_B; ++input) {
        const Scaling *scaling = &problem->scales[input];
        suits &= (!compute || compute == types[input]) &&
                 (is_mx(scaling) || scaling->block_k % SCALED_K == 0);
    }
    return suits;
}

/* fp4 times e4m3 is exact in either 16-bit type, and times e8m0 in bf16. In f16, a column's weights
 * in a k-block, which has at least 32 of K, need one scale. */
static bool suits_widening(const Problem *problem, const ElementType *compute) {
    enum { WIDENED_K = 32 };
    const ElementType *a = problem->types[CKRT_A];
    const Scaling *scaling = &problem->scales[CKRT_B];
    const TypeId scale = scaling->type->id;
    const bool suits =
        problem->types[CKRT_B]->id == TYPE_I4
            ? scale == a->id && (scale == TYPE_BF16 || scaling->block_k % WIDENED_K == 0)
            : problem->types[CKRT_B]->id == TYPE_FP4 &&
                  (scale == TYPE_E4M3 || (scale == TYPE_E8M0 && a->id == TYPE_BF16));
    return suits && type_is_half(a) && (!compute || compute == a) && scaling->block_rows == 1 &&
           problem->sparse != SPARSE_B && problem->scales[CKRT_A].block_k == 0;
}

void problem_place_scales(const Draft *draft, const ElementType *compute) {
    Problem *problem = draft->problem;
    const bool native = suits_instruction(draft, compute);
    for (int input = CKRT_A; input <= CKRT_B; ++input) {
        Scaling *scaling = &problem->scales[input];
        const bool widens =
            input == CKRT_B && scaling->block_k > 0 && suits_widening(problem, compute);
        /* Unasked, kernels take only those zero points which cost them little. */
        scaling->zeros = may_have_zeros(problem, input) &&
                         (draft->all_zeros || asks_for_zeros(draft, input) ||
                          (widens && !draft->spec->keys[KEY_ZERO_POINTS].given));
        scaling->place = scaling->kind == SCALE_NONE                ? SCALED_NOWHERE
                         : scaling->block_k == 0 && !scaling->zeros ? SCALED_IN_EPILOGUE
                         : native && is_mx(scaling)                 ? SCALED_BY_MMA
                         : widens                                   ? SCALED_AS_WIDENED
                                                                    : SCALED_AS_PROMOTED;
    }
}

static int add_scales(const Draft *draft, int input) {
    const Problem *problem = draft->problem;
    const Scaling *scaling = &problem->scales[input];
    const bool single = scaling->kind == SCALE_TENSOR;
    const ckrt_operand scales = {
        .name = input == CKRT_A ? "a_scale" : "b_scale",
        .outer = input == CKRT_A ? CKRT_M : CKRT_N,
        .inner = CKRT_K,
        .outer_ratio = {.per = scaling->block_rows > 1 ? (uint32_t)scaling->block_rows : 0},
        .inner_ratio = {.per = (uint32_t)scaling->block_k},
        .form = single                 ? CKRT_FORM_SINGLE
                : scaling->block_k > 0 ? CKRT_FORM_SCALES
                                       : CKRT_FORM_VECTOR,
        .strided = problem->operands[input].strided || problem->grouped_k,
        .index = single ? 0 : problem->operands[input].index,
    };
    return problem_add_operand(draft, scales, scaling->type);
}

static void add_zero_points(const Draft *draft, int input) {
    Problem *problem = draft->problem;
    const int scales = problem->extras.scales[input];
    if (!may_have_zeros(problem, input) || problem->extras.zeros[input]) {
        return;
    }
    ckrt_operand zero = problem->operands[scales];
    zero.name = input == CKRT_A ? "a_zero" : "b_zero";
    zero.ld_name = NULL;
    zero.optional = true;
    zero.leader = (uint32_t)scales;
    problem->extras.zeros[input] = problem_add_operand(draft, zero, problem->types[scales]);
}

/* Only one kind of zero point has its field beside its scales': see Problem.first_late. */
void problem_add_scales(const Draft *draft) {
    Problem *problem = draft->problem;
    for (int input = CKRT_A; input <= CKRT_B; ++input) {
        if (problem->scales[input].kind != SCALE_NONE) {
            problem->extras.scales[input] = add_scales(draft, input);
        }
    }
    if (problem->types[CKRT_B]->id == TYPE_I4 && problem->scales[CKRT_B].kind == SCALE_GROUP &&
        type_is_half(problem->types[CKRT_A])) {
        add_zero_points(draft, CKRT_B);
    }
}

void problem_add_zero_points(const Draft *draft) {
    draft->problem->first_late = draft->problem->operand_count;
    add_zero_points(draft, CKRT_A);
    add_zero_points(draft, CKRT_B);
}
