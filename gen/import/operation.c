#include "import/operation.h"

#include "config/limits.h"

#include <inttypes.h>
#include <string.h>

enum { USUAL_BLOCK = 128 };

bool imported_is_wide(const char *type) {
    return import_among(type, "f16 bf16 f32 f64 i32");
}

static const char *scale_name(const ImportedInput *input) {
    return input->scale == SCALE_NONE ? NULL : key_info(KEY_A_SCALE)->choices[input->scale];
}

/* NULL where it is the default. */
static const char *scale_type_of(const ImportedInput *input, const ImportedInput *a) {
    const bool follows_a = input->scale == SCALE_GROUP && import_among(a->type, "f16 bf16");
    const char *type = input->scale_type ? input->scale_type : "f32";
    return input->scale == SCALE_NONE || input->scale == SCALE_MX ||
                   strcmp(type, follows_a ? a->type : "f32") == 0
               ? NULL
               : type;
}

void imported_set_inputs(Importer *importer, Imported *operation, const ImportedInput *a,
                         const ImportedInput *b, const char *c_type) {
    const char **keys = operation->keys;
    if (strcmp(a->type, b->type) == 0) {
        keys[WORD_TYPE] = a->type;
    } else {
        keys[KEY_A_TYPE] = a->type;
        keys[KEY_B_TYPE] = b->type;
    }
    const char *usual = imported_is_wide(a->type) ? a->type : a->scale != SCALE_NONE ? "bf16" : "";
    keys[KEY_C_TYPE] = strcmp(c_type, usual) == 0 ? NULL : c_type;
    if (a->scale == b->scale && !imported_is_wide(a->type) && !imported_is_wide(b->type)) {
        keys[WORD_SCALE] = scale_name(a);
    } else {
        keys[KEY_A_SCALE] = scale_name(a);
        keys[KEY_B_SCALE] = scale_name(b);
    }
    keys[KEY_A_SCALE_TYPE] = scale_type_of(a, a);
    keys[KEY_B_SCALE_TYPE] = scale_type_of(b, a);
    if (a->scale == SCALE_GROUP || b->scale == SCALE_GROUP) {
        imported_set_count(importer->arena, operation, KEY_GROUP_SIZE,
                           (b->scale == SCALE_GROUP ? b : a)->k);
    }
    if (b->scale == SCALE_BLOCK && (b->rows != USUAL_BLOCK || b->k != USUAL_BLOCK)) {
        keys[KEY_BLOCK_SIZE] = arena_format(importer->arena, "%" PRId64 "x%" PRId64, b->rows, b->k);
    }
    const bool expects_zeros =
        strcmp(b->type, "i4") == 0 && b->scale == SCALE_GROUP && imported_is_wide(a->type);
    keys[KEY_ZERO_POINTS] = a->zeros        ? (b->zeros ? "both" : "a")
                            : b->zeros      ? "b"
                            : expects_zeros ? "none"
                                            : NULL;
    if (import_among(a->type, "fp8 bf8") || import_among(b->type, "fp8 bf8")) {
        import_remark(
            importer,
            "fp8 is each chip's own form. docs/weights.md shows how to bring OCP's to gfx942.");
    }
}

void imported_set_count(Arena *arena, Imported *operation, int word, int64_t count) {
    operation->keys[word] = arena_format(arena, "%" PRId64, count);
}

void imported_add_op(Arena *arena, Imported *operation, int word, const char *op) {
    const char **chain = &operation->keys[word];
    if (op) {
        *chain = *chain ? arena_format(arena, "%s | %s", *chain, op) : op;
    }
}

/* Adds a value's words, without an op's constants. */
static void add_words(Text *name, const char *value) {
    for (; value && *value; value += strspn(value, "| ")) {
        text_format(name, "%s%.*s", name->size ? "_" : "", (int)strcspn(value, " ("), value);
        value += strcspn(value, "|");
    }
}

const char *imported_name(Arena *arena, const Imported *operation) {
    enum { ROOM_FOR_SUFFIXES = 8 };
    static const int words[] = {WORD_TYPE,   KEY_A_TYPE,       KEY_B_TYPE, WORD_SCALE,
                                KEY_B_SCALE, KEY_COMPUTE_TYPE, KEY_LAYOUT};
    const char *const *keys = operation->keys;
    if (operation->name) {
        return operation->name;
    }
    Text name = {0};
    if (operation->is_layer) {
        text_format(&name, "e%s_top%s_%sx%s", keys[WORD_EXPERTS], keys[WORD_TOP_K],
                    keys[WORD_HIDDEN], keys[WORD_INTERMEDIATE]);
    }
    for (size_t i = 0; i < COUNT_OF(words); ++i) {
        add_words(&name, keys[words[i]]);
    }
    if (keys[KEY_C_TYPE] && strcmp(keys[KEY_C_TYPE], "bf16") != 0) {
        text_format(&name, "_to_%s", keys[KEY_C_TYPE]);
    }
    add_words(&name, keys[KEY_PRESHUFFLE] ? "packed" : NULL);
    add_words(&name, keys[KEY_GROUPED] ? "grouped" : NULL);
    add_words(&name, keys[WORD_BATCHES] ? "batched" : NULL);
    add_words(&name, keys[WORD_ACTIVATION]);
    add_words(&name, keys[KEY_EPILOGUE]);
    if (name.size > CONFIG_MAX_NAME_BYTES - ROOM_FOR_SUFFIXES) {
        text_resize(&name, CONFIG_MAX_NAME_BYTES - ROOM_FOR_SUFFIXES);
    }
    return text_finish(&name, arena);
}

void imported_spell_ops(Text *out, const char *sections) {
    static const char *const ops[][2] = {
        {"geglu_tanh", "gated = g, u\nexpression = gelu_tanh(g) * u"},
        {"clamped_swiglu",
         "gated = g, u\nconstants = limit, slope\nexpression = min(g, limit) * sigmoid(slope * "
         "min(g, limit)) * (clamp(u, -limit, limit) + 1)"},
        {"situ_glu", "gated = g, u\nscalars = gate_cap, up_cap\nexpression = gate_cap * tanh(g / "
                     "gate_cap) * sigmoid(g) * up_cap * tanh(u / up_cap)"},
        {"softcap", "constants = cap\nexpression = cap * tanh(x / cap)"},
        {"global_scale", "per_column = factor\nexpression = x * factor"},
        {"add_scaled", "scalars = weight\ntensors = addend\nexpression = x + weight * addend"},
        {"scale_output", "scalars = output_scale\nexpression = x * output_scale"},
    };
    for (size_t i = 0; i < COUNT_OF(ops); ++i) {
        if (strstr(sections, ops[i][0])) {
            text_format(out, "\n[op.%s]\n%s\n", ops[i][0], ops[i][1]);
        }
    }
}
