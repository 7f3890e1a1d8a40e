#include "emit/host/arithmetic.h"

#include "problem/draft.h"

bool arithmetic_has_gradient(const Problem *problem) {
    for (int input = CKRT_A; input <= CKRT_B; ++input) {
        if (!type_is_half(problem->types[input]) || problem->scales[input].kind != SCALE_NONE ||
            problem->operands[input].form != CKRT_FORM_MATRIX) {
            return false;
        }
    }
    return problem->types[CKRT_C]->bits >= 16 && problem->types[CKRT_C]->exponent_bits > 0;
}

static const char *input_name(const Problem *problem, size_t step, size_t input) {
    const int index = problem->step_inputs[step].of[input];
    return problem->epilogue.steps[step].inputs[input].kind == INPUT_SCALAR
               ? problem->scalar_names[index]
               : problem->operands[index].name;
}

static const char *spell_number(Arena *arena, double number) {
    return arena_format(arena, "number %s", epilogue_spell_number(arena, number, true));
}

/* "value 0", "input bias", "number 0.5", or a function and the earlier terms that it takes. */
static const char *spell_term(Arena *arena, const Problem *problem, size_t s, const Term *term) {
    const Step *step = &problem->epilogue.steps[s];
    if (term->kind == TERM_NUMBER) {
        return spell_number(arena, term->number);
    }
    if (term->kind == TERM_FUNCTION) {
        const char *text = term->function->name;
        for (int i = 0; i < term->function->argument_count; ++i) {
            text = arena_format(arena, "%s %zu", text, term->arguments[i]);
        }
        return text;
    }
    if (term->variable < step_values(step)) {
        return arena_format(arena, "value %zu", term->variable);
    }
    const size_t input = term->variable - step_values(step);
    return input < step->input_count
               ? arena_format(arena, "input %s", input_name(problem, s, input))
               : spell_number(arena, step->constants[input - step->input_count]);
}

static void describe_step(Arena *arena, const Problem *problem, size_t s, Value *record) {
    const Step *step = &problem->epilogue.steps[s];
    if (step->kind == STEP_GATE) {
        value_set_string(record, "gate", problem->interleaved ? "interleaved" : "halves");
    } else if (step->kind == STEP_SAVE) {
        value_set_string(record, "saves", input_name(problem, s, 0));
    } else if (step->kind == STEP_TOTAL) {
        const InputKind kind = step->inputs[0].kind;
        value_set_string(record, "saves", input_name(problem, s, 0));
        value_set_string(record, "total",
                         kind == INPUT_AMAX       ? "amax"
                         : kind == INPUT_ROW_SUMS ? "rows"
                                                  : "columns");
    }
    Value *terms = value_set_list(record, "terms");
    for (size_t i = 0; step->expression && i < step->expression->count; ++i) {
        const char *term = spell_term(arena, problem, s, &step->expression->terms[i]);
        value_push(terms, value_string(arena, term));
    }
}

void arithmetic_describe(Arena *arena, const Problem *problem, Value *record) {
    value_set_string(record, "a", problem->operands[CKRT_A].name);
    value_set_string(record, "b", problem->operands[CKRT_B].name);
    value_set_string(record, "c", problem->operands[CKRT_C].name);
    if (problem->extras.k_index) {
        value_set_string(record, "k_index", problem->operands[problem->extras.k_index].name);
    }
    Value *steps = value_set_list(record, "steps");
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        describe_step(arena, problem, s, value_push_record(steps));
    }
}
