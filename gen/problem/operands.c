/* How A, B and C lie in memory, and the operands that sparsity and groups bring. */
#include "problem/draft.h"

enum { PACKED_RUN_BITS = 128 };

int problem_add_operand(const Draft *draft, ckrt_operand operand, const ElementType *type) {
    Problem *problem = draft->problem;
    operand.element_bits = (uint32_t)type->bits;
    if (!operand.ld_name) {
        operand.ld_name = arena_format(draft->arena, "ld_%s", operand.name);
    }
    problem->operands[problem->operand_count] = operand;
    problem->types[problem->operand_count] = type;
    return (int)problem->operand_count++;
}

static ckrt_operand oriented(ckrt_operand operand, bool transposed) {
    const ckrt_operand given = operand;
    if (transposed) {
        operand.outer = given.inner;
        operand.inner = given.outer;
        operand.outer_ratio = given.inner_ratio;
        operand.inner_ratio = given.outer_ratio;
    }
    return operand;
}

bool problem_offer_layout(const Draft *draft, int layout) {
    static const char *const layouts[] = {"rrr", "crr", "rcr", "ccr", "rrc", "crc", "rcc", "ccc"};
    return refusal_offer(draft->refusal, KEY_LAYOUT, layouts[layout]);
}

static void add_input(const Draft *draft, int input) {
    const Problem *problem = draft->problem;
    const ElementType *type = problem->types[input];
    ckrt_operand operand = {
        .name = input == CKRT_A ? "a" : "b",
        .ld_name = input == CKRT_A ? "lda" : "ldb",
        .outer = input == CKRT_A ? CKRT_M : CKRT_N,
        .inner = CKRT_K,
        .strided = !problem->grouped_k && (input == CKRT_B || !problem->grouped),
    };
    if (problem->sparse == (input == CKRT_A ? SPARSE_A : SPARSE_B)) {
        operand.form = CKRT_FORM_PACKED;
        operand.inner_ratio = (ckrt_ratio){SPARSE_PAD_K, SPARSE_PAD_K / 2};
    } else if (problem->packed && input == CKRT_B) {
        const uint32_t run = (uint32_t)(PACKED_RUN_BITS / type->bits);
        operand.form = CKRT_FORM_PACKED;
        operand.outer_ratio = (ckrt_ratio){PACKED_ROWS, PACKED_ROWS};
        operand.inner_ratio = (ckrt_ratio){run, run};
    } else {
        operand = oriented(operand, problem_crosses_k(problem, input));
    }
    problem_add_operand(draft, operand, type);
}

static void add_output(const Draft *draft) {
    const Problem *problem = draft->problem;
    const ckrt_operand rows = {
        .name = "c",
        .ld_name = "ldc",
        .outer = CKRT_M,
        .inner = CKRT_N,
        .inner_ratio = {.per = problem->gated ? 2 : 0},
        .written = true,
        .strided = !problem->grouped,
    };
    problem_add_operand(draft, oriented(rows, (problem->layout & LAYOUT_C_COLUMNS) != 0),
                        problem->types[CKRT_C]);
}

static int add_positions(const Draft *draft) {
    const bool of_a = draft->problem->sparse == SPARSE_A;
    const ckrt_operand positions = {
        .name = of_a ? "a_positions" : "b_positions",
        .outer = of_a ? CKRT_M : CKRT_N,
        .inner = CKRT_K,
        .form = CKRT_FORM_PACKED,
        .outer_ratio = {.per = POSITION_ROWS},
        .inner_ratio = {SPARSE_PAD_K, SPARSE_PAD_K / POSITION_K * POSITION_ROWS},
        .strided = true,
    };
    return problem_add_operand(draft, positions, type_get(TYPE_I32));
}

static int add_index(const Draft *draft, const char *name, int indexed) {
    const ckrt_operand index = {
        .name = name, .outer = CKRT_M, .form = CKRT_FORM_VECTOR, .optional = true};
    const int added = problem_add_operand(draft, index, type_get(TYPE_I32));
    draft->problem->operands[indexed].index = (uint32_t)added;
    return added;
}

static void add_groups(const Draft *draft) {
    Extras *extras = &draft->problem->extras;
    const ckrt_operand rows = {.name = "rows", .form = CKRT_FORM_PER_GROUP};
    extras->counts = problem_add_operand(draft, rows, type_get(TYPE_I32));
    extras->a_index = add_index(draft, "a_index", CKRT_A);
    extras->c_index = add_index(draft, "c_index", CKRT_C);
}

/* A group starts at any k, so nothing may be stored in runs along K. */
static bool add_depths(const Draft *draft) {
    Problem *problem = draft->problem;
    const Setting *reorders = &draft->spec->keys[KEY_REORDER_K];
    const char *obstacle = problem->sparse != SPARSE_NONE ? "a sparse operand"
                           : problem->packed              ? "a preshuffled B"
                           : problem->types[CKRT_A]->bits < 8 || problem->types[CKRT_B]->bits < 8
                               ? "an operand of under 8 bits"
                           : problem->scales[CKRT_A].block_k || problem->scales[CKRT_B].block_k
                               ? "scales that change along K"
                           : reorders->given && reorders->number ? "reorder_k"
                                                                 : NULL;
    if (obstacle) {
        DRAFT_REFUSE(draft, KEY_GROUPED,
                     "with grouped = k, a group starts at any k, which rules out %s", obstacle);
        return refusal_offer(draft->refusal, KEY_GROUPED, "no");
    }
    const ckrt_operand depths = {.name = "depths", .form = CKRT_FORM_PER_GROUP};
    problem->extras.counts = problem_add_operand(draft, depths, type_get(TYPE_I32));
    return true;
}

static bool add_k_index(const Draft *draft) {
    Problem *problem = draft->problem;
    const char *obstacle = problem->sparse == SPARSE_A           ? "is sparse"
                           : problem->types[CKRT_A]->bits < 8    ? "has under 8 bits"
                           : problem->scales[CKRT_A].block_k > 0 ? "has scales that change along K"
                                                                 : NULL;
    if (obstacle) {
        DRAFT_REFUSE(draft, KEY_REORDER_K, "A %s, so its columns cannot be reordered", obstacle);
        return refusal_offer(draft->refusal, KEY_REORDER_K, "no");
    }
    const ckrt_operand index = {
        .name = "k_index", .outer = CKRT_K, .form = CKRT_FORM_VECTOR, .strided = true};
    problem->extras.k_index = problem_add_operand(draft, index, type_get(TYPE_I32));
    return true;
}

bool problem_operands(const Draft *draft) {
    Problem *problem = draft->problem;
    if (problem->grouped && problem->sparse == SPARSE_A) {
        DRAFT_REFUSE(draft, KEY_SPARSE,
                     "groups share out the rows of A, so it cannot be compressed beforehand");
        refusal_offer(draft->refusal, KEY_SPARSE, "b");
        return refusal_offer(draft->refusal, KEY_SPARSE, "none");
    }
    for (int input = CKRT_A; input <= CKRT_B; ++input) {
        if (problem->types[input]->bits < 8 && problem_crosses_k(problem, input)) {
            DRAFT_REFUSE(draft, KEY_LAYOUT,
                         "values of %s share their bytes along K, so %s cannot be %s",
                         problem->types[input]->name, input == CKRT_A ? "A" : "B",
                         input == CKRT_A ? "column-major" : "row-major");
            return problem_offer_layout(draft, problem->layout ^ 1 << input);
        }
        add_input(draft, input);
    }
    add_output(draft);
    if (problem->sparse != SPARSE_NONE) {
        problem->extras.positions = add_positions(draft);
    }
    if (problem->grouped) {
        add_groups(draft);
    }
    if (problem->grouped_k && !add_depths(draft)) {
        return false;
    }
    const Setting *reorders = &draft->spec->keys[KEY_REORDER_K];
    return !reorders->given || !reorders->number || add_k_index(draft);
}
