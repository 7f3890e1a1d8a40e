/* The operands and scalars that an epilogue adds to a call. The parser has checked the order of
 * its steps and the names of their inputs. */
#include "problem/draft.h"

#include <inttypes.h>
#include <string.h>

#define REFUSE(draft, ...) DRAFT_REFUSE(draft, KEY_EPILOGUE, __VA_ARGS__)

/* Eight bits are too few for a bias or a residual. */
static const ElementType *tensor_type(const Problem *problem, const StepInput *input) {
    const ElementType *a = problem->types[CKRT_A];
    if (input->kind >= INPUT_COLUMN_SUMS) {
        return type_get(TYPE_F32);
    }
    if (input->real) {
        return problem->scalar;
    }
    if (problem->bias_type && input->kind != INPUT_MATRIX) {
        return problem->bias_type;
    }
    if (problem->types[CKRT_C]->bits > 8) {
        return problem->types[CKRT_C];
    }
    return type_is_half(a) ? a : type_get(TYPE_BF16);
}

/* `halved` is whether a gate has come before. */
static ckrt_operand tensor_of(const Problem *problem, const Step *step, const StepInput *input,
                              bool halved) {
    const ckrt_ratio columns = {.per = halved ? 2 : 0};
    const bool total = step->kind == STEP_TOTAL;
    if (input->kind != INPUT_MATRIX) {
        const bool by_column = input->kind == INPUT_COLUMNS || input->kind == INPUT_COLUMN_SUMS;
        return (ckrt_operand){.name = input->name,
                              .outer = by_column ? CKRT_N : CKRT_M,
                              .outer_ratio = by_column ? columns : (ckrt_ratio){0},
                              .form =
                                  input->kind == INPUT_AMAX ? CKRT_FORM_SINGLE : CKRT_FORM_VECTOR,
                              .written = total,
                              .strided = by_column || !problem->grouped,
                              .outlasts_c = total};
    }
    ckrt_operand matrix = problem->operands[CKRT_C];
    matrix.name = input->name;
    matrix.ld_name = NULL;
    matrix.written = step->kind == STEP_SAVE;
    *(matrix.inner == CKRT_N ? &matrix.inner_ratio : &matrix.outer_ratio) = columns;
    return matrix;
}

static bool check_room(const Draft *draft) {
    enum { MOST_TENSORS = 20 }; /* That leaves room for those which come late. */
    return draft->problem->operand_count < MOST_TENSORS ||
           REFUSE(draft, "this epilogue takes the operation past %d tensors, which is the most",
                  MOST_TENSORS);
}

static bool add_input(const Draft *draft, const Step *step, const StepInput *input, bool halved,
                      int *index) {
    Problem *problem = draft->problem;
    if (input->kind == INPUT_OLD_C) {
        *index = CKRT_C;
        return true;
    }
    if (input->kind != INPUT_SCALAR) {
        if (!check_room(draft)) {
            return false;
        }
        *index = problem_add_operand(draft, tensor_of(problem, step, input, halved),
                                     tensor_type(problem, input));
        return true;
    }
    if (problem->scalar_count == CKRT_MAX_SCALARS) {
        return REFUSE(draft, "this epilogue has over %d scalars, which is the most",
                      CKRT_MAX_SCALARS);
    }
    *index = (int)problem->scalar_count++;
    problem->scalar_names[*index] = input->name;
    return true;
}

static bool add_block_scales(const Draft *draft, const Step *step) {
    Problem *problem = draft->problem;
    const ElementType *c = problem->types[CKRT_C];
    if (c->bits > 8) {
        REFUSE(draft, "%s writes 8 bits or fewer, but C is %s", step->name, c->name);
        return refusal_offer(draft->refusal, KEY_C_TYPE, "fp8");
    }
    if (problem->layout & LAYOUT_C_COLUMNS) {
        DRAFT_REFUSE(draft, KEY_LAYOUT, "%s scales runs along a row, so C cannot be column-major",
                     step->name);
        return problem_offer_layout(draft, problem->layout & ~LAYOUT_C_COLUMNS);
    }
    const bool mx = strcmp(step->name, "quantize_mx") == 0;
    const Setting *size = &draft->spec->keys[KEY_C_BLOCK_SIZE];
    problem->c_block = mx ? MX_BLOCK_K : size->given ? (int)size->number : SCALE_BLOCK_SIDE;
    if (!check_room(draft)) {
        return false;
    }
    ckrt_operand scales = problem->operands[CKRT_C];
    scales.name = "c_scale";
    scales.ld_name = NULL;
    scales.form = CKRT_FORM_SCALES;
    scales.inner_ratio.per = (uint32_t)problem->c_block * (problem->gated ? 2 : 1);
    problem->extras.c_scale = problem_add_operand(
        draft, scales,
        key_type_or(draft->spec, KEY_C_SCALE_TYPE, type_get(mx ? TYPE_E8M0 : TYPE_F32)));
    return true;
}

static bool check_gate(const Draft *draft, const Step *step) {
    const int64_t n = draft->problem->fixed[CKRT_N];
    if (draft->problem->interleaved && draft->problem->layout & LAYOUT_C_COLUMNS) {
        DRAFT_REFUSE(draft, KEY_LAYOUT,
                     "interleaved gates are joined along a row, so C cannot be column-major");
        return problem_offer_layout(draft, draft->problem->layout & ~LAYOUT_C_COLUMNS);
    }
    if (n % 2 == 0) {
        return true;
    }
    DRAFT_REFUSE(draft, KEY_N, "%s pairs the columns, so n must be even; it is %" PRId64,
                 step->name, n);
    return refusal_offer(draft->refusal, KEY_N, "auto");
}

static bool check_block_keys(const Draft *draft) {
    for (KeyId key = KEY_C_SCALE_TYPE; key <= KEY_C_BLOCK_SIZE; ++key) {
        if (draft->spec->keys[key].given &&
            !epilogue_find(&draft->problem->epilogue, "quantize_block")) {
            DRAFT_REFUSE(draft, key, "%s is for the op quantize_block, which the epilogue lacks",
                         key_name(key));
            return refusal_offer(draft->refusal, (int)key, "auto");
        }
    }
    return true;
}

/* Two elements share a byte, which one lane has to write whole. */
static bool check_nibbles(const Draft *draft) {
    const Problem *problem = draft->problem;
    const int64_t unit = problem->gated ? 4 : 2;
    if (problem->types[CKRT_C]->bits >= 8) {
        return true;
    }
    if (!problem->c_block || problem_beta(problem) >= 0) {
        DRAFT_REFUSE(draft, KEY_C_TYPE, "C can be fp4 only after quantize_mx or quantize_block%s",
                     problem->c_block ? ", and with no beta" : "");
        return refusal_offer(draft->refusal, KEY_C_TYPE, problem->c_block ? "fp8" : "auto");
    }
    if (problem->fixed[CKRT_N] % unit != 0) {
        DRAFT_REFUSE(draft, KEY_N,
                     "a row of an fp4 C fills whole bytes, so n must be a multiple of %" PRId64,
                     unit);
        return refusal_offer(draft->refusal, KEY_N, "auto");
    }
    return true;
}

static bool check_output(const Draft *draft) {
    const Problem *problem = draft->problem;
    const ElementType *c = problem->types[CKRT_C];
    const bool quantizes = epilogue_find(&problem->epilogue, "quantize") != NULL;
    if (quantizes && c->bits != 8) {
        REFUSE(draft, "quantize writes 8 bits, but C is %s", c->name);
        refusal_offer(draft->refusal, KEY_C_TYPE, "fp8");
        return refusal_offer(draft->refusal, KEY_C_TYPE, "i8");
    }
    const int *scales = problem->extras.scales;
    if (!quantizes && !problem->c_block && type_is_integer(c) &&
        (scales[CKRT_A] || scales[CKRT_B])) {
        DRAFT_REFUSE(
            draft, KEY_C_TYPE,
            "scaled products are not integers, but C is %s and the epilogue has no quantize",
            c->name);
        refusal_offer(draft->refusal, KEY_C_TYPE, "bf16");
        return refusal_offer(draft->refusal, KEY_C_TYPE, "f32");
    }
    return true;
}

static bool has_input(const Epilogue *epilogue, const char *name) {
    for (const Step *step = epilogue->steps; step < epilogue->steps + epilogue->count; ++step) {
        for (size_t i = 0; i < step->input_count; ++i) {
            if (strcmp(step->inputs[i].name, name) == 0) {
                return true;
            }
        }
    }
    return false;
}

/* Like an input, the flag gets a number if the chain has its name already. */
static const char *name_scalars_flag(const Draft *draft) {
    const char *name = "scalars_set";
    for (int number = 2; has_input(&draft->problem->epilogue, name); ++number) {
        name = arena_format(draft->arena, "scalars_set%d", number);
    }
    return name;
}

/* Only an operation with this key has this field, so any other may have an input of its name. */
static bool check_field(const Draft *draft, bool present, const char *key, const char *name) {
    return !present || !has_input(&draft->problem->epilogue, name) ||
           REFUSE(draft, "with %s, %s is a field of the call, and cannot name an input", key, name);
}

/* A type that changes nothing is no part of the problem, so that it renames no kernel. */
static void settle_bias_type(const Draft *draft) {
    Problem *problem = draft->problem;
    const ElementType *given = problem->bias_type;
    problem->bias_type = NULL;
    for (size_t s = 0; given && s < problem->epilogue.count; ++s) {
        const Step *step = &problem->epilogue.steps[s];
        for (const StepInput *input = step->inputs; input < step->inputs + step->input_count;
             ++input) {
            if ((input->kind == INPUT_ROWS || input->kind == INPUT_COLUMNS) && !input->real) {
                problem->bias_type = given == tensor_type(problem, input) ? NULL : given;
                return;
            }
        }
    }
}

bool problem_epilogue(const Draft *draft) {
    Problem *problem = draft->problem;
    bool halved = false;
    settle_bias_type(draft);
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        const Step *step = &problem->epilogue.steps[s];
        if (step->kind == STEP_GATE && !check_gate(draft, step)) {
            return false;
        }
        halved |= step->kind == STEP_GATE;
        for (size_t i = 0; i < step->input_count; ++i) {
            if (!add_input(draft, step, &step->inputs[i], halved, &problem->step_inputs[s].of[i])) {
                return false;
            }
        }
        if (step->kind == STEP_QUANTIZE_BLOCK && !add_block_scales(draft, step)) {
            return false;
        }
    }
    if (problem->grouped && epilogue_sums(&problem->epilogue)) {
        problem->operands[problem->extras.counts].outlasts_c = true;
    }
    problem->scalars_flag = problem->scalar_count ? name_scalars_flag(draft) : NULL;
    return check_field(draft, problem->batch_pointers, "batch_pointers", "pointer_alignment") &&
           check_field(draft, problem->extras.k_index != 0, "reorder_k", "k_index") &&
           check_field(draft, problem->grouped_k, "grouped = k", "depths") &&
           check_block_keys(draft) && check_nibbles(draft) && check_output(draft);
}
