/* Expressions are spelt from their terms, so no text of the user's but a checked name gets into a
 * kernel. */
#include "emit/kernel/epilogue.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

typedef struct Speller {
    Arena *arena;
    const Step *step;
    bool f64;
    const char *parameters[2 + MAX_STEP_INPUTS];
    size_t parameter_count;
    Text text;
} Speller;

static void spell_term(Speller *speller, size_t index, Binding least);

static void spell_number(Speller *speller, double number, Binding least) {
    const bool wrap = signbit(number) && least > BINDING_SIGN;
    text_format(&speller->text, "%s%s", wrap ? "(" : "", signbit(number) ? "-" : "");
    if (isinf(expression_round(number, speller->f64))) {
        text_add(&speller->text, "math::infinity()");
    } else {
        const char *digits = epilogue_spell_number(speller->arena, fabs(number), speller->f64);
        text_format(&speller->text, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0",
                    speller->f64 ? "" : "f");
    }
    text_add(&speller->text, wrap ? ")" : "");
}

static void spell_function(Speller *speller, const Term *term) {
    const Function *function = term->function;
    const size_t *arguments = term->arguments;
    Text *text = &speller->text;
    if (function->binding == BINDING_CALL) {
        text_format(text, "math::%s(", function->name);
        for (int i = 0; i < function->argument_count; ++i) {
            text_add(text, i ? ", " : "");
            spell_term(speller, arguments[i], BINDING_CHOICE);
        }
        text_add(text, ")");
    } else if (function->binding == BINDING_SIGN) {
        text_add(text, function->name);
        spell_term(speller, arguments[0], BINDING_CALL);
    } else if (function->binding == BINDING_CHOICE) {
        spell_function(speller, &speller->step->expression->terms[arguments[0]]);
        text_add(text, " ? ");
        spell_term(speller, arguments[1], BINDING_COMPARISON);
        text_add(text, " : ");
        spell_term(speller, arguments[2], BINDING_CHOICE);
    } else {
        spell_term(speller, arguments[0], function->binding);
        text_format(text, " %s ", function->name);
        spell_term(speller, arguments[1], function->binding + 1);
    }
}

/* In parentheses, if it binds less tightly than `least`. */
static void spell_term(Speller *speller, size_t index, Binding least) {
    const Term *term = &speller->step->expression->terms[index];
    if (term->kind == TERM_NUMBER) {
        spell_number(speller, term->number, least);
    } else if (term->kind == TERM_FUNCTION) {
        const bool compares = term->function->binding == BINDING_COMPARISON;
        const bool wrap = compares || term->function->binding < least;
        text_add(&speller->text, compares ? "Real(" : wrap ? "(" : "");
        spell_function(speller, term);
        text_add(&speller->text, wrap ? ")" : "");
    } else if (term->variable < speller->parameter_count) {
        text_add(&speller->text, speller->parameters[term->variable]);
    } else {
        spell_number(speller, speller->step->constants[term->variable - speller->parameter_count],
                     least);
    }
}

static void set_step(Arena *arena, Value *record, const Step *step, bool f64) {
    Speller speller = {.arena = arena,
                       .step = step,
                       .f64 = f64,
                       .parameters = {"x", "y"},
                       .parameter_count = step_values(step)};
    for (size_t i = 0; i < step->input_count; ++i) {
        speller.parameters[speller.parameter_count++] = step->inputs[i].name;
    }
    Value *parameters = value_set_list(record, "parameters");
    for (size_t i = 0; i < speller.parameter_count; ++i) {
        value_push(parameters, value_string(arena, speller.parameters[i]));
    }
    spell_term(&speller, step->expression->count - 1, BINDING_CHOICE);
    value_set_string(record, "op", step->name);
    value_set_string(record, "value", text_finish(&speller.text, arena));
}

void emit_epilogue_steps(Arena *arena, Value *root, const Problem *problem) {
    Value *steps = value_set_list(root, "steps");
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        const Step *step = &problem->epilogue.steps[s];
        if (step->expression) {
            Value *record = value_push_record(steps);
            value_set_int(record, "number", (int64_t)s);
            set_step(arena, record, step, problem->real->id == TYPE_F64);
        }
    }
}
