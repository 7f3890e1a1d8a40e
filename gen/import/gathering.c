#include "import/gathering.h"

#include "import/spell.h"
#include "search/library.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SECTIONS = 1000, COMMENT_COLUMN = 32 };

Gathered *gathering_add(Arena *arena, Gathering *gathering, const Imported *operation) {
    Text identity = {0};
    text_add(&identity, operation->name ? operation->name : "");
    for (int word = 0; word < WORD_COUNT; ++word) {
        if (operation->keys[word]) {
            text_format(&identity, "\n%d %s", word, operation->keys[word]);
        }
    }
    Gathered *section = (Gathered *)map_get(&gathering->known, text_string(&identity));
    if (!section) {
        section = ARENA_NEW(arena, Gathered, 1);
        section->operation = *operation;
        map_add(&gathering->known, arena, arena_copy(arena, text_string(&identity), identity.size),
                section);
        ARENA_PUSH(arena, gathering->sections, gathering->count, section);
    }
    text_free(&identity);
    return section;
}

/* The shorthands stand before the keys that they set. */
static void spell_keys(Text *out, const char *const *keys, const char *const *defaults) {
    for (int key = 0; key < WORD_COUNT; ++key) {
        const int shorthand = key == KEY_A_TYPE ? WORD_TYPE : key == KEY_A_SCALE ? WORD_SCALE : -1;
        if (shorthand >= 0 && keys[shorthand] && !defaults[shorthand]) {
            spell_item(out, shorthand, keys[shorthand], 0, 1);
        }
        if (keys[key] && !defaults[key] && (key < KEY_COUNT || key >= WORD_FIRST_OF_LAYER)) {
            spell_item(out, key, keys[key], 0, 1);
        }
    }
}

static void spell_layers(Text *out, const Gathered *section) {
    const int *layers = section->layers;
    text_add(out, section->layer_count > 1 ? "; Layers " : "; Layer ");
    for (size_t first = 0, last = 0; first < section->layer_count; first = ++last) {
        while (last + 1 < section->layer_count && layers[last + 1] == layers[last] + 1) {
            ++last;
        }
        text_format(out, "%s%d", first ? ", " : "", layers[first]);
        if (last > first) {
            text_format(out, "..%d", layers[last]);
        }
    }
    text_add(out, ".\n");
}

static void spell_section(Arena *arena, Text *out, const Gathering *gathering,
                          const Gathered *section, const char *const *defaults) {
    const Imported *operation = &section->operation;
    text_add_char(out, '\n');
    if (section->layer_count > 0 && section->layer_count < gathering->layer_count) {
        spell_layers(out, section);
    }
    const char *header =
        arena_format(arena, "[%s.%s]", operation->is_layer ? "moe" : "gemm", operation->name);
    if (operation->comment) {
        text_format(out, "%-*s ", COMMENT_COLUMN - 1, header);
        import_add_comment(out, operation->comment);
    } else {
        text_format(out, "%s\n", header);
    }
    spell_keys(out, operation->keys, defaults);
    shapes_spell(arena, out, &section->shapes);
    extents_spell(arena, out,
                  operation->is_layer            ? WORD_TOKENS
                  : operation->keys[KEY_GROUPED] ? WORD_GROUPS
                                                 : WORD_BATCHES,
                  &section->counts);
}

/* Returns whether there is any key that all sections share. */
static bool find_defaults(Gathered *const *sections, size_t count, const char **defaults) {
    bool any = false;
    for (int word = 0; count > 1 && word < WORD_SHAPES; ++word) {
        const char *value = word == KEY_EPILOGUE ? NULL : sections[0]->operation.keys[word];
        for (size_t i = 1; value && i < count; ++i) {
            const char *other = sections[i]->operation.keys[word];
            value = other && strcmp(other, value) == 0 ? value : NULL;
        }
        defaults[word] = value;
        any |= value != NULL;
    }
    return any;
}

static const char *spell_config(Arena *arena, const Gathering *gathering, unsigned targets,
                                Gathered *const *sections, size_t count) {
    const char *defaults[WORD_COUNT] = {0};
    Text out = {0};
    spell_library(&out, gathering->name, targets);
    if (find_defaults(sections, count, defaults)) {
        text_add(&out, "\n[defaults]\n");
        spell_keys(&out, defaults, (const char *[WORD_COUNT]){0});
    }
    for (size_t i = 0; i < count; ++i) {
        spell_section(arena, &out, gathering, sections[i], defaults);
    }
    imported_spell_ops(&out, arena_copy(arena, text_string(&out), out.size));
    return text_finish(&out, arena);
}

/* Plans a config of this section alone. Its first error becomes the reason for a refusal. */
static bool generates(Importer *importer, const Gathering *gathering, Gathered *section,
                      ImportResult *result) {
    static const char opening[] = "error: ";
    Arena scratch = {0};
    char *messages = NULL;
    size_t size = 0;
    Diagnostics diag = {.stream = open_memstream(&messages, &size)};
    const char *text = spell_config(&scratch, gathering, import_targets(importer), &section, 1);
    const Source source = {.path = "", .text = text, .size = strlen(text)};
    const LibraryPlan *plan = plan_outline(&scratch, config_parse(&scratch, &source, &diag), &diag);
    if (diag.stream) {
        fclose(diag.stream);
    }
    if (diag.errors) {
        const char *error = messages ? strstr(messages, opening) : NULL;
        const char *reason = error ? error + strlen(opening) : "it does not generate";
        import_refuse(importer, section->operation.at, "%s: %.*s", section->operation.name,
                      (int)strcspn(reason, "\n"), reason);
    }
    for (size_t t = 0; !diag.errors && t < plan->target_count; ++t) {
        result->kernels += plan->targets[t].kernel_count;
    }
    free(messages);
    arena_free(&scratch);
    return !diag.errors;
}

static void name_section(Arena *arena, Gathered *section, Map *names) {
    const char *stem = imported_name(arena, &section->operation);
    const char *name = stem;
    for (int number = 2; map_add(names, arena, name, name); ++number) {
        name = arena_format(arena, "%s_%d", stem, number);
    }
    section->operation.name = name;
}

void gathering_finish(Importer *importer, const Gathering *gathering, ImportResult *result) {
    Arena *arena = importer->arena;
    if (gathering->count > MAX_SECTIONS) {
        diag_error(importer->diag, gathering->sections[MAX_SECTIONS]->operation.at,
                   "this takes the import past %d operations, which is the limit", MAX_SECTIONS);
        return;
    }
    Gathered **kept = ARENA_NEW(arena, Gathered *, gathering->count);
    size_t count = 0;
    Map names = {0};
    for (size_t i = 0; i < gathering->count; ++i) {
        name_section(arena, gathering->sections[i], &names);
        if (generates(importer, gathering, gathering->sections[i], result)) {
            kept[count++] = gathering->sections[i];
        }
    }
    if (count == 0 && !importer->diag->errors) {
        diag_error(importer->diag, NOWHERE, "%s has no operation %sto import",
                   importer->request->paths[0], importer->refused ? "left " : "");
    }
    result->body = spell_config(arena, gathering, import_targets(importer), kept, count);
}
