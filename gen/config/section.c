#include "config/section.h"

#include "base/suggest.h"

#include <string.h>

/* Whether a section of this kind takes the word. [defaults] takes them all. */
static bool allows_word(bool of_layer, int word) {
    static const int gemm_only[] = {KEY_N,
                                    KEY_K,
                                    KEY_GROUPED,
                                    KEY_BATCH_POINTERS,
                                    KEY_C_SCALE_TYPE,
                                    KEY_C_BLOCK_SIZE,
                                    WORD_SHAPES,
                                    WORD_BATCHES,
                                    WORD_GROUPS};
    for (size_t i = 0; of_layer && i < COUNT_OF(gemm_only); ++i) {
        if (gemm_only[i] == word) {
            return false;
        }
    }
    return of_layer || word < WORD_FIRST_OF_LAYER;
}

/* Reports the words that the section may not have, and those that a layer lacks. */
static bool check_words(const Section *section, Diagnostics *diag) {
    bool sound = true;
    for (int word = 0; word < WORD_COUNT; ++word) {
        const Values *values = section->values[word];
        const char *name = key_info(word)->name;
        if (values && !allows_word(section->is_layer, word)) {
            diag_error(diag, values->at, "'%s' is for [%s.NAME] sections", name,
                       section->is_layer ? "gemm" : "moe");
            sound = false;
        } else if (section->is_layer && word >= WORD_EXPERTS && word <= WORD_INTERMEDIATE &&
                   !values_are_set(values)) {
            if (!section->malformed) {
                diag_error(diag, section->at, "[moe.%s] has no %s", section->name, name);
                diag_note(diag, section->at, "%s: %s", name, key_info(word)->help);
            }
            sound = false;
        }
    }
    return sound;
}

int section_find_word(const char *name) {
    for (int word = 0; word < WORD_COUNT; ++word) {
        if (strcmp(key_info(word)->name, name) == 0) {
            return word;
        }
    }
    return -1;
}

void section_report_duplicate(const IniEntry *entry, Location first, Diagnostics *diag) {
    diag_error(diag, entry->key.at, "'%s' is set twice in this section", entry->key.text);
    diag_note(diag, first, "it is first set here; keep one, or list both values with a comma");
}

/* Returns the word that was probably meant, or -1. */
static int report_unknown_key(Phrase key, Diagnostics *diag) {
    if (strcmp(key.text, "name") == 0 || strcmp(key.text, "arch") == 0) {
        diag_error(diag, key.at, "'%s' belongs in [library]", key.text);
        return -1;
    }
    if (strcmp(key.text, "bias") == 0) {
        diag_error(diag, key.at, "unknown key 'bias'");
        diag_note(
            diag, key.at,
            "bias is an op, as in 'epilogue = bias', or a layer's 'activation = bias | swiglu'");
        return -1;
    }
    Suggestion suggestion = {.word = key.text};
    for (int word = WORD_COUNT - 1; word >= 0; --word) {
        suggest_consider(&suggestion, key_info(word)->name);
    }
    if (!suggestion.nearest) {
        diag_error(diag, key.at, "unknown key '%s'", key.text);
        diag_note(diag, key.at, "`ckgen list keys` shows the keys");
        return -1;
    }
    diag_error(diag, key.at, "unknown key '%s'; did you mean '%s'?", key.text, suggestion.nearest);
    return section_find_word(suggestion.nearest);
}

Section *section_read(Arena *arena, const IniSection *ini, const EpilogueOps *ops,
                      Diagnostics *diag) {
    Section *section = ARENA_NEW(arena, Section, 1);
    *section = (Section){.at = ini->name.at, .malformed = ini->malformed};
    for (size_t i = 0; i < ini->entry_count; ++i) {
        const IniEntry *entry = &ini->entries[i];
        const int word = section_find_word(entry->key.text);
        if (word < 0) {
            section->malformed |= report_unknown_key(entry->key, diag) >= 0;
        } else if (section->values[word]) {
            section_report_duplicate(entry, section->values[word]->at, diag);
        } else {
            section->values[word] = values_parse(arena, word, entry, ops, diag);
        }
    }
    return section;
}

/* The shorthand that also sets this key, or the key itself. */
static int shorthand_of(int word) {
    if (word == KEY_A_TYPE || word == KEY_B_TYPE) {
        return WORD_TYPE;
    }
    return word == KEY_A_SCALE || word == KEY_B_SCALE ? WORD_SCALE : word;
}

/* What follows a plain product is hardly meant for an expert's. */
static void inherit(Section *section, const Section *defaults) {
    const Section own = *section;
    for (int word = 0; word < WORD_COUNT; ++word) {
        const bool suits =
            allows_word(own.is_layer, word) && !(own.is_layer && word == KEY_EPILOGUE);
        if (suits && !own.values[word] && !own.values[shorthand_of(word)]) {
            section->values[word] = defaults->values[word];
            section->inherits[word] = true;
        }
    }
    section->malformed |= defaults->malformed;
}

static bool names_a_type(const Values *values) {
    return values && !values->is_auto;
}

static bool names_any_type(const Section *section) {
    const Values *const *values = section->values;
    return names_a_type(values[WORD_TYPE]) || names_a_type(values[KEY_A_TYPE]) ||
           names_a_type(values[KEY_B_TYPE]);
}

/* An input whose type is on auto takes `type`, or else the other input's. If auto leaves no type at
 * all, the defaults are all that there is to go by. */
static void resolve_auto_types(Section *section, const Section *defaults) {
    static const int words[] = {WORD_TYPE, KEY_A_TYPE, KEY_B_TYPE};
    const Values **values = section->values;
    const bool restores = defaults && !names_any_type(section);
    bool has_auto = false;
    for (size_t i = 0; i < COUNT_OF(words); ++i) {
        const Values *own = restores ? defaults->values[words[i]] : values[words[i]];
        has_auto |= own && own->is_auto;
        values[words[i]] = names_a_type(own) ? own : NULL;
    }
    if (has_auto && !values[WORD_TYPE] && !(values[KEY_A_TYPE] && values[KEY_B_TYPE])) {
        values[WORD_TYPE] = values[KEY_A_TYPE] ? values[KEY_A_TYPE] : values[KEY_B_TYPE];
        values[KEY_A_TYPE] = values[KEY_B_TYPE] = NULL;
    }
}

static bool check_types(const Section *section, Diagnostics *diag) {
    const Values *const *values = section->values;
    if (values[WORD_TYPE] || (values[KEY_A_TYPE] && values[KEY_B_TYPE])) {
        return true;
    }
    if (!section->malformed) {
        const char *key = values[KEY_A_TYPE] ? "b_type" : values[KEY_B_TYPE] ? "a_type" : "type";
        diag_error(diag, section->at, "[%s.%s] has no %s", section_kind(section), section->name,
                   key);
        diag_note(diag, section->at, "add a line such as '%s = bf16', here or in [defaults]", key);
    }
    return false;
}

bool section_complete(Arena *arena, Section *section, const Section *defaults, Diagnostics *diag) {
    Section *written = ARENA_NEW(arena, Section, 1);
    *written = *section;
    section->written = written;
    section->defaults = defaults;
    const Values **values = section->values;
    if (defaults) {
        inherit(section, defaults);
    }
    resolve_auto_types(section, defaults);
    bool sound = check_types(section, diag);
    sound = check_words(section, diag) && sound;
    for (int word = 0; word < WORD_COUNT; ++word) {
        sound = sound && (!values[word] || values[word]->sound);
    }
    /* A shorthand that sets nothing must not multiply the operations. */
    if (values[KEY_A_TYPE] && values[KEY_B_TYPE]) {
        values[WORD_TYPE] = NULL;
    }
    if (values[KEY_A_SCALE] && values[KEY_B_SCALE]) {
        values[WORD_SCALE] = NULL;
    }
    return sound;
}
