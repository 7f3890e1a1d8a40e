/* An [op.NAME] section: an expression, and the names that it uses besides x. */
#include "config/epilogue_ops.h"

#include "base/suggest.h"
#include "config/names.h"
#include "config/section.h"

#include <string.h>

/* The first four are InputKinds, and give the order of the inputs. */
enum { OP_CONSTANTS = INPUT_MATRIX + 1, OP_GATED, OP_EXPRESSION, OP_KEYS };

static const char *const op_keys[OP_KEYS] = {
    [INPUT_SCALAR] = "scalars",     [INPUT_COLUMNS] = "per_column", [INPUT_ROWS] = "per_row",
    [INPUT_MATRIX] = "tensors",     [OP_CONSTANTS] = "constants",   [OP_GATED] = "gated",
    [OP_EXPRESSION] = "expression",
};

typedef struct OpReader {
    Arena *arena;
    Diagnostics *diag;
    const IniEntry *entries[OP_KEYS];
    EpilogueOp op;
    Phrase names[2 + MAX_STEP_INPUTS + MAX_STEP_CONSTANTS];
    size_t name_count;
} OpReader;

static bool sort_entry(OpReader *reader, const IniEntry *entry) {
    const char *key = strcmp(entry->key.text, "expr") == 0 ? "expression" : entry->key.text;
    for (int i = 0; i < OP_KEYS; ++i) {
        if (strcmp(key, op_keys[i]) != 0) {
            continue;
        }
        if (reader->entries[i]) {
            section_report_duplicate(entry, reader->entries[i]->key.at, reader->diag);
            return false;
        }
        reader->entries[i] = entry;
        return entry->value.text != NULL;
    }
    const char *nearest = suggest_nearest(key, op_keys, OP_KEYS);
    diag_error(reader->diag, entry->key.at, "unknown key '%s'%s", key,
               nearest ? arena_format(reader->arena, "; did you mean '%s'?", nearest) : "");
    diag_note(reader->diag, entry->key.at,
              "an op takes expression, gated, scalars, tensors, per_column, per_row and constants");
    return false;
}

/* Kernels call the values x and y, whatever a gated op calls them. */
static bool is_free(const OpReader *reader, int key, Phrase name) {
    const Function *function = function_find(name.text, 0);
    const bool is_value =
        strcmp(name.text, "x") == 0 || (reader->entries[OP_GATED] && strcmp(name.text, "y") == 0);
    const char *holder = function                        ? "a function"
                         : is_value && key != OP_GATED   ? "the value so far"
                         : strcmp(name.text, "inf") == 0 ? "infinity"
                                                         : NULL;
    for (size_t i = 0; i < reader->name_count; ++i) {
        holder = strcmp(reader->names[i].text, name.text) == 0 ? "listed twice" : holder;
    }
    if (holder) {
        diag_error(reader->diag, name.at, "'%s' is %s; choose another name", name.text, holder);
    }
    return !holder;
}

static bool add_name(OpReader *reader, int key, Phrase name) {
    Step *step = &reader->op.step;
    const bool constant = key == OP_CONSTANTS;
    const bool sound = constant ? names_check_section(reader->arena, name, reader->diag)
                                : names_check_field(reader->arena, name, reader->diag);
    if (!sound || !is_free(reader, key, name)) {
        return false;
    }
    if (constant ? step->constant_count == MAX_STEP_CONSTANTS
                 : step->input_count == MAX_STEP_INPUTS) {
        diag_error(reader->diag, name.at, "an op has at most %d inputs and %d constants",
                   MAX_STEP_INPUTS, MAX_STEP_CONSTANTS);
        return false;
    }
    if (constant) {
        reader->op.constant_names[step->constant_count++] = name.text;
    } else {
        step->inputs[step->input_count++] = (StepInput){.name = name.text, .kind = (InputKind)key};
    }
    reader->names[reader->name_count++] = name;
    return true;
}

static bool read_gated(OpReader *reader, const IniEntry *entry) {
    size_t count = 0;
    const Phrase *names = values_split(reader->arena, entry->value, &count);
    if (count != COUNT_OF(reader->op.gated_names)) {
        diag_error(reader->diag, entry->value.at,
                   "gated takes two names, the gate's and its partner's, as in 'gated = g, u'");
        return false;
    }
    for (size_t i = 0; i < count; ++i) {
        if (!names_check_section(reader->arena, names[i], reader->diag) ||
            !is_free(reader, OP_GATED, names[i])) {
            return false;
        }
        reader->op.gated_names[i] = names[i].text;
        reader->names[reader->name_count++] = names[i];
    }
    reader->op.step.kind = STEP_GATE;
    return true;
}

static bool read_names(OpReader *reader) {
    if (reader->entries[OP_GATED] && !read_gated(reader, reader->entries[OP_GATED])) {
        return false;
    }
    for (int key = 0; key <= OP_CONSTANTS; ++key) {
        size_t count = 0;
        const IniEntry *entry = reader->entries[key];
        const Phrase *names = entry ? values_split(reader->arena, entry->value, &count) : NULL;
        for (size_t i = 0; i < count; ++i) {
            if (!add_name(reader, key, names[i])) {
                return false;
            }
        }
    }
    return true;
}

/* A name that is not used is likely a slip, and would cost the caller an argument. */
static void check_uses(const OpReader *reader, const Expression *expression) {
    const size_t first_named = reader->entries[OP_GATED] ? 0 : 1;
    if (first_named > 0 && !expression_uses(expression, 0)) {
        diag_error(reader->diag, reader->entries[OP_EXPRESSION]->value.at,
                   "this expression does not use x, so it would throw the product away");
    }
    for (size_t i = 0; i < reader->name_count; ++i) {
        if (!expression_uses(expression, first_named + i)) {
            diag_error(reader->diag, reader->names[i].at, "the expression does not use '%s'",
                       reader->names[i].text);
        }
    }
}

void epilogue_read_op(Arena *arena, const IniSection *section, Phrase name, EpilogueOps *ops,
                      Diagnostics *diag) {
    if (strcmp(name.text, "none") == 0 || strcmp(name.text, "auto") == 0) {
        diag_error(diag, name.at, "'%s' is built in; give this op another name", name.text);
        return;
    }
    OpReader reader = {.arena = arena, .diag = diag, .op.step.name = name.text};
    bool sound = !section->malformed;
    for (size_t i = 0; i < section->entry_count; ++i) {
        sound = sort_entry(&reader, &section->entries[i]) && sound;
    }
    const IniEntry *expression = reader.entries[OP_EXPRESSION];
    if (sound && !expression) {
        diag_error(diag, name.at, "[op.%s] has no expression", name.text);
        diag_note(diag, name.at, "add a line such as 'expression = 30 * tanh(x / 30)'");
    }
    reader.op.sound = sound && expression && read_names(&reader);
    epilogue_add_op(arena, reader.op, reader.op.sound ? expression->value : (Phrase){0}, ops, diag);
    const EpilogueOp *op = epilogue_op_named(ops, name.text);
    if (expression && op->sound) {
        check_uses(&reader, op->step.expression);
    }
}
