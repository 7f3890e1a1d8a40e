/* A problem as the dispatch table describes it. */
#include "problem/problem.h"

#include "base/whole.h"
#include "layer/fields.h"

static ckrt_element element_of(const ElementType *type) {
    switch (type->id) {
    case TYPE_I4:
        return CKRT_ELEMENT_I4;
    case TYPE_FP4:
        return CKRT_ELEMENT_FP4;
    case TYPE_E2M3:
        return CKRT_ELEMENT_E2M3;
    case TYPE_E3M2:
        return CKRT_ELEMENT_E3M2;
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

ckrt_scale_type scaling_codes(const ElementType *type) {
    if (type->id == TYPE_F32) {
        return (ckrt_scale_type){0};
    }
    const uint32_t ones = (1U << (type->exponent_bits + type->mantissa_bits)) - 1;
    const uint32_t unusable = type->specials == SPECIALS_IEEE ? 1U << type->mantissa_bits : 1;
    return (ckrt_scale_type){.mantissa_bits = (uint32_t)type->mantissa_bits,
                             .bias = (uint32_t)type->exponent_bias,
                             .largest_code = ones - unusable,
                             .nan_code = ones};
}

/* Workgroups find a tensor's scale with atomics, which take whole words. */
static bool can_be_found(const Scaling *scaling) {
    return scaling->kind != SCALE_NONE &&
           (scaling->kind != SCALE_TENSOR || scaling->type->id == TYPE_F32);
}

static ckrt_preparation preparation_of(const Problem *problem, int input) {
    const Scaling *scaling = &problem->scales[input];
    ckrt_preparation preparation = {.element = element_of(problem->types[input]),
                                    .across_k = problem_crosses_k(problem, input)};
    if (problem->sparse == (input == CKRT_A ? SPARSE_A : SPARSE_B)) {
        preparation.kind = CKRT_PREPARE_COMPRESS;
        preparation.partner = (uint32_t)problem->extras.positions;
    } else if (input == CKRT_B && problem->packed) {
        preparation.kind = CKRT_PREPARE_PACK;
    } else if (input == CKRT_A && preparation.element != CKRT_ELEMENT_OTHER &&
               can_be_found(scaling) && !problem->grouped_k) {
        preparation.kind = scaling->block_k                ? CKRT_PREPARE_QUANTIZE_BLOCKS
                           : scaling->kind == SCALE_TENSOR ? CKRT_PREPARE_QUANTIZE_TENSOR
                                                           : CKRT_PREPARE_QUANTIZE_ROWS;
        preparation.partner = (uint32_t)problem->extras.scales[input];
        preparation.scale_type = scaling_codes(scaling->type);
    } else {
        return (ckrt_preparation){0};
    }
    return preparation;
}

int problem_promoted_k(const Problem *problem) {
    int blocks = MAX_DIM;
    for (int input = CKRT_A; input <= CKRT_B; ++input) {
        const Scaling *scaling = &problem->scales[input];
        blocks |= scaling->place == SCALED_AS_PROMOTED ? scaling->block_k : 0;
    }
    return (int)low_bit(blocks);
}

int problem_beta(const Problem *problem) {
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        const Step *step = &problem->epilogue.steps[s];
        for (size_t i = 0; i < step->input_count; ++i) {
            if (step->inputs[i].kind == INPUT_OLD_C) {
                return problem->step_inputs[s].of[0];
            }
        }
    }
    return -1;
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
        .grouped_k = problem->grouped_k,
        .batch_pointers = problem->batch_pointers,
        .gated = problem->gated,
        .interleaved = problem->interleaved,
        .k_index = (uint32_t)problem->extras.k_index,
        .fp8_form = problem->fp8_form,
        .prepare = {preparation_of(problem, CKRT_A), preparation_of(problem, CKRT_B)},
        .scalars_flag = problem->scalars_flag,
    };
    list_needed_scalars(problem, operation.needed_scalars);
    return operation;
}

const Problem *problem_in_layer(Arena *arena, const Problem *problem, uint32_t product) {
    Problem *renamed = ARENA_NEW(arena, Problem, 1);
    *renamed = *problem;
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        ckrt_operand *operand = &renamed->operands[i];
        if (operand->strided) {
            operand->name =
                arena_format(arena, "%s", ckrt_layer_field(product, operand->name).text);
            operand->ld_name = arena_format(arena, "ld_%s", operand->name);
        }
    }
    for (uint32_t i = 0; i < problem->scalar_count; ++i) {
        renamed->scalar_names[i] =
            arena_format(arena, "%s", ckrt_layer_field(product, problem->scalar_names[i]).text);
    }
    return renamed;
}
