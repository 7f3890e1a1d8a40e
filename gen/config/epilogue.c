#include "config/epilogue.h"

#include "base/hash.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SPELT_BYTES = 40, MAX_SPELT_PREFIX = 27 };

const Step *epilogue_find(const Epilogue *epilogue, const char *op) {
    for (size_t i = 0; epilogue && i < epilogue->count; ++i) {
        if (epilogue->steps[i].builtin && strcmp(epilogue->steps[i].name, op) == 0) {
            return &epilogue->steps[i];
        }
    }
    return NULL;
}

bool epilogue_has_input(const Epilogue *epilogue, InputKind kind) {
    for (size_t s = 0; s < epilogue->count; ++s) {
        for (size_t i = 0; i < epilogue->steps[s].input_count; ++i) {
            if (epilogue->steps[s].inputs[i].kind == kind) {
                return true;
            }
        }
    }
    return false;
}

bool epilogue_is_fitted(const Epilogue *epilogue) {
    for (size_t s = 0; s < epilogue->count; ++s) {
        const Expression *expression = epilogue->steps[s].expression;
        for (size_t i = 0; expression && i < expression->count; ++i) {
            const Term *term = &expression->terms[i];
            if (term->kind == TERM_FUNCTION && term->function->accuracy == ACCURACY_FITTED) {
                return true;
            }
        }
    }
    return false;
}

Estimate epilogue_evaluate(const Step *step, Estimate x, const Estimate *inputs, bool f64) {
    Estimate variables[2 + MAX_STEP_INPUTS + MAX_STEP_CONSTANTS] = {x};
    size_t count = 1;
    for (size_t i = 0; i < step_values(step) - 1 + step->input_count; ++i) {
        variables[count++] = inputs[i];
    }
    for (size_t i = 0; i < step->constant_count; ++i) {
        variables[count++].value = expression_round(step->constants[i], f64);
    }
    return expression_evaluate(step->expression, variables, f64);
}

const char *epilogue_spell_number(Arena *arena, double number, bool f64) {
    number = expression_round(number, f64);
    if (number == trunc(number) && fabs(number) < 1e7) {
        return arena_format(arena, "%.0f", number);
    }
    char digits[32];
    for (int count = 1; count <= 17; ++count) {
        snprintf(digits, sizeof digits, "%.*g", count, number);
        if ((f64 ? strtod(digits, NULL) : strtof(digits, NULL)) == number) {
            break;
        }
    }
    return arena_copy(arena, digits, strlen(digits));
}

const char *epilogue_text(Arena *arena, const Epilogue *epilogue) {
    Text text = {0};
    for (size_t i = 0; i < epilogue->count; ++i) {
        const Step *step = &epilogue->steps[i];
        text_format(&text, "%s%s", i ? " | " : "", step->name);
        for (size_t c = 0; c < step->constant_count; ++c) {
            text_format(&text, "%s%s", c ? ", " : "(",
                        epilogue_spell_number(arena, step->constants[c], true));
        }
        text_add(&text, step->constant_count ? ")" : "");
    }
    return text_finish(&text, arena);
}

static void describe_op(Arena *arena, const Step *step, Text *text) {
    text_add(text, step->kind == STEP_GATE && !step->builtin ? " gated" : "");
    for (size_t i = 0; i < step->input_count; ++i) {
        text_format(text, " %s:%d", step->inputs[i].name, (int)step->inputs[i].kind);
    }
    for (size_t i = 0; step->expression && i < step->expression->count; ++i) {
        const Term *term = &step->expression->terms[i];
        if (term->kind == TERM_FUNCTION) {
            text_format(text, " %s/%d", term->function->name, term->function->argument_count);
        } else if (term->kind == TERM_VARIABLE) {
            text_format(text, " $%zu", term->variable);
        } else {
            text_format(text, " %s", epilogue_spell_number(arena, term->number, true));
        }
    }
}

/* FNV-1a of all that defines the chain. */
static uint64_t hash_chain(Arena *arena, const Epilogue *epilogue) {
    Text text = {0};
    text_add(&text, epilogue_text(arena, epilogue));
    for (size_t i = 0; i < epilogue->count; ++i) {
        text_add(&text, " |");
        describe_op(arena, &epilogue->steps[i], &text);
    }
    const uint64_t hash = hash_bytes(HASH_START, text.bytes, text.size);
    text_free(&text);
    return hash;
}

const char *epilogue_spell(Arena *arena, const Epilogue *epilogue) {
    Text name = {0};
    bool tells_all = true;
    for (size_t i = 0; i < epilogue->count; ++i) {
        const Step *step = &epilogue->steps[i];
        text_add(&name, i ? "_" : "");
        /* Without its own underscores, `gelu_tanh` cannot be taken for `gelu | tanh`. */
        for (const char *c = step->name; *c; ++c) {
            text_append(&name, c, *c != '_');
        }
        tells_all = tells_all && step->constant_count == 0 && step->builtin;
    }
    if (!tells_all || name.size > MAX_SPELT_BYTES) {
        const uint64_t hash = hash_chain(arena, epilogue);
        text_resize(&name, name.size < MAX_SPELT_PREFIX ? name.size : MAX_SPELT_PREFIX);
        text_format(&name, "_%012" PRIx64, (hash ^ hash >> 48) & 0xffffffffffff);
    }
    return text_finish(&name, arena);
}
