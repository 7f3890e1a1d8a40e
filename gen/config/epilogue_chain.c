/* The value of the key `epilogue`. */
#include "config/epilogue_ops.h"

#include "base/separators.h"
#include "base/suggest.h"
#include "base/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct ChainReader {
    Arena *arena;
    Diagnostics *diag;
    const EpilogueOps *ops;
    Step *steps;
    size_t count;
    Map input_names;
} ChainReader;

static const EpilogueOp *find_op(const ChainReader *reader, Phrase name) {
    const EpilogueOps *ops = reader->ops;
    const EpilogueOp *op = epilogue_op_named(ops, name.text);
    if (op) {
        return op->sound ? op : NULL;
    }
    /* Past so many errors none is printed, and a search for each would take quadratic time. */
    const size_t count = reader->diag->errors < DIAG_MAX_PRINTED_ERRORS ? ops->count : 0;
    const char *nearest = suggest_nearest(name.text, ops->names, count);
    if (nearest) {
        diag_error(reader->diag, name.at, "unknown op '%s'; did you mean '%s'?", name.text,
                   nearest);
        return NULL;
    }
    Text known = {0};
    for (size_t i = 0; i < count && i < ops->builtins.count; ++i) {
        text_format(&known, "%s, ", ops->names[i]);
    }
    diag_error(reader->diag, name.at, "unknown op '%s'", name.text);
    diag_note(reader->diag, name.at, "the ops are %sand each [op.NAME]", text_string(&known));
    text_free(&known);
    return NULL;
}

static bool refuse_constants(const ChainReader *reader, const EpilogueOp *op, Location at) {
    const Step *step = &op->step;
    if (step->constant_count == 0) {
        diag_error(reader->diag, at, "%s takes no constants", step->name);
        if (step->input_count > 0) {
            diag_note(reader->diag, at, "the call gives '%s'", step->inputs[0].name);
        }
        return false;
    }
    Text names = {0};
    for (size_t i = 0; i < step->constant_count; ++i) {
        text_format(&names, "%s%s", i ? ", " : "", op->constant_names[i]);
    }
    diag_error(reader->diag, at, "%s takes %zu constant%s: %s(%s)", step->name,
               step->constant_count, step->constant_count == 1 ? "" : "s", step->name,
               text_string(&names));
    text_free(&names);
    return false;
}

static bool read_constant(const ChainReader *reader, Phrase text, double *number) {
    char *end = NULL;
    errno = 0;
    *number = strtod(text.text, &end);
    if (separator_size(text.text, (size_t)(end - text.text))) {
        return separator_report(reader->diag, text.at, text.text, (size_t)(end - text.text));
    }
    if (end == text.text || *end || isnan(*number) || (isinf(*number) && errno == ERANGE)) {
        diag_error(reader->diag, text.at, "expected a number, such as -6, 0.5, 1e-3 or inf");
        return false;
    }
    return true;
}

/* `rest` is what follows the op's name. */
static bool read_constants(const ChainReader *reader, const EpilogueOp *op, Phrase rest,
                           Step *step) {
    const size_t size = strlen(rest.text);
    if (size > 0 && rest.text[0] != '(') {
        diag_error(reader->diag, rest.at, "expected '|' before the next op");
        return false;
    }
    const size_t closing = strcspn(rest.text, ")");
    if (size > 0 && closing != size - 1) {
        diag_error(reader->diag, span_location(rest, closing + (closing < size)),
                   closing < size ? "expected '|' before the next op" : "expected ')'");
        return false;
    }
    const Phrase inside = size > 0 ? span_part(reader->arena, rest, 1, closing) : rest;
    size_t count = 0;
    const Phrase *parts = *inside.text ? span_split(reader->arena, inside, ',', &count) : NULL;
    /* The count tells clamp(0,255) from clamp(0, 1,000). */
    const size_t mark = count > step->constant_count && step->constant_count > 0
                            ? separator_find(inside.text)
                            : separator_find_certain(inside.text);
    if (mark) {
        separator_report(reader->diag, inside.at, inside.text, mark);
        diag_note(reader->diag, inside.at, "%s takes %zu constant%s", step->name,
                  step->constant_count, step->constant_count == 1 ? "" : "s");
        return false;
    }
    if (count != step->constant_count) {
        return refuse_constants(reader, op, size > 0 ? rest.at : step->at);
    }
    for (size_t i = 0; i < count; ++i) {
        if (!read_constant(reader, parts[i], &step->constants[i])) {
            return false;
        }
        if (op->ascending && i > 0 && step->constants[i] < step->constants[i - 1]) {
            diag_error(reader->diag, parts[i].at, "%s's %s is less than its %s", step->name,
                       op->constant_names[i], op->constant_names[i - 1]);
            return false;
        }
    }
    return true;
}

static bool reads_old_c(const Step *step) {
    return step->input_count > 0 && step->inputs[step->input_count - 1].kind == INPUT_OLD_C;
}

static bool may_follow(const ChainReader *reader, const Step *earlier, const Step *step) {
    if (earlier->kind == STEP_QUANTIZE_BLOCK) {
        diag_error(reader->diag, step->at, "%s must be the last op", earlier->name);
    } else if (step->kind == STEP_GATE && earlier->kind == STEP_GATE) {
        diag_error(reader->diag, step->at, "a chain can have only one gated op, and %s is one",
                   earlier->name);
    } else if (step->kind == STEP_GATE && reads_old_c(earlier)) {
        diag_error(reader->diag, earlier->at,
                   "%s must come after %s, since C has only half of the columns", earlier->name,
                   step->name);
    } else {
        return true;
    }
    return false;
}

/* A name that the chain has already gets a number: add, add2, add3. */
static void name_inputs(ChainReader *reader, Step *step) {
    for (size_t i = 0; i < step->input_count; ++i) {
        const char *plain = step->inputs[i].name;
        const char *name = plain;
        for (int n = 2; map_add(&reader->input_names, reader->arena, name, name); ++n) {
            name = arena_format(reader->arena, "%s%d", plain, n);
        }
        step->inputs[i].name = name;
    }
}

static bool add_step(ChainReader *reader, Phrase text) {
    const size_t name_size = strspn(text.text, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (name_size == 0) {
        diag_error(reader->diag, text.at, "expected an op, such as silu or clamp(-6, 6)");
        return false;
    }
    if (reader->count == MAX_EPILOGUE_STEPS) {
        diag_error(reader->diag, text.at, "a chain has at most %d ops", MAX_EPILOGUE_STEPS);
        return false;
    }
    const EpilogueOp *op = find_op(reader, span_part(reader->arena, text, 0, name_size));
    if (!op) {
        return false;
    }
    Step step = op->step;
    step.at = text.at;
    const Phrase rest = span_part(reader->arena, text, name_size, strlen(text.text));
    bool sound = read_constants(reader, op, rest, &step);
    for (size_t i = 0; i < reader->count && sound; ++i) {
        sound = may_follow(reader, &reader->steps[i], &step);
    }
    name_inputs(reader, &step);
    ARENA_PUSH(reader->arena, reader->steps, reader->count, step);
    return sound;
}

const Epilogue *epilogue_parse(Arena *arena, Phrase chain, const EpilogueOps *ops,
                               Diagnostics *diag) {
    ChainReader reader = {.arena = arena, .diag = diag, .ops = ops};
    size_t count = 0;
    const Phrase *parts = span_split(arena, chain, '|', &count);
    for (size_t i = 0; i < count; ++i) {
        if (!add_step(&reader, parts[i])) {
            return NULL;
        }
    }
    Epilogue *epilogue = ARENA_NEW(arena, Epilogue, 1);
    *epilogue = (Epilogue){.steps = reader.steps, .count = reader.count};
    return epilogue;
}
