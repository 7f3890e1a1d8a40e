#include "config/library_section.h"

#include "base/files.h"
#include "base/suggest.h"
#include "config/archs.h"
#include "config/names.h"
#include "config/ranges.h"
#include "config/section.h"

#include <string.h>

enum { CONFIG_FORMAT = 1 };

enum { LIBRARY_NAME, LIBRARY_ARCH, LIBRARY_TUNING, LIBRARY_FORMAT, LIBRARY_KEYS };
static const char *const library_keys[LIBRARY_KEYS] = {"name", "arch", "tuning", "format"};

/* From the config's folder. */
static const char *tuning_path(Arena *arena, const Config *config, Phrase value) {
    const char *path =
        arena_copy(arena, config->source->text + value.at.offset, strlen(value.text));
    const char *folder = files_folder_of(arena, config->source->path);
    return path[0] == '/' || strcmp(folder, ".") == 0 ? path : files_join(arena, folder, path);
}

/* A config that names no format has the first. */
static void check_format(Phrase value, Diagnostics *diag) {
    Range range;
    if (!ranges_parse(value, (RangeRules){.count = 1, .least = 1, .most = MAX_DIM}, &range, diag)) {
        diag_note(diag, value.at, "`format` is the version of the config's language: %d",
                  CONFIG_FORMAT);
    } else if (range.last > CONFIG_FORMAT) {
        diag_error(
            diag, value.at,
            "this config needs a newer ckgen: it has format %s, and this ckgen reads up to %d",
            value.text, CONFIG_FORMAT);
    }
}

static void read_value(Arena *arena, int key, Phrase value, Config *config, Diagnostics *diag) {
    if (key == LIBRARY_ARCH) {
        config->targets = archs_parse(arena, value, &config->target_count, diag);
    } else if (key == LIBRARY_TUNING) {
        config->tuning_path = tuning_path(arena, config, value);
    } else if (key == LIBRARY_FORMAT) {
        check_format(value, diag);
    } else if (names_check_library(arena, value, diag)) {
        config->name = value.text;
    }
}

/* Returns whether it looks like a misspelling. */
static bool report_unknown_key(Phrase key, Diagnostics *diag) {
    const char *nearest = suggest_nearest(key.text, library_keys, LIBRARY_KEYS);
    if (section_find_word(key.text) >= 0) {
        diag_error(diag, key.at, "'%s' belongs in [gemm.NAME] or [defaults]", key.text);
    } else if (nearest) {
        diag_error(diag, key.at, "unknown key '%s'; did you mean '%s'?", key.text, nearest);
    } else {
        diag_error(diag, key.at, "unknown key '%s'; [library] takes name, arch, tuning and format",
                   key.text);
    }
    return nearest != NULL;
}

void library_section_read(Arena *arena, const IniSection *section, Config *config,
                          Diagnostics *diag) {
    static const char *const examples[LIBRARY_KEYS] = {"llama", "gfx942, sm_90a"};
    const IniEntry *found[LIBRARY_KEYS] = {0};
    bool malformed = section->malformed;
    for (size_t i = 0; i < section->entry_count; ++i) {
        const IniEntry *entry = &section->entries[i];
        int key = 0;
        while (key < LIBRARY_KEYS && strcmp(library_keys[key], entry->key.text) != 0) {
            ++key;
        }
        if (key == LIBRARY_KEYS) {
            malformed |= report_unknown_key(entry->key, diag);
        } else if (found[key]) {
            section_report_duplicate(entry, found[key]->key.at, diag);
        } else {
            found[key] = entry;
            if (entry->value.text) {
                read_value(arena, key, entry->value, config, diag);
            }
        }
    }
    for (int key = 0; key < LIBRARY_TUNING && !malformed; ++key) {
        if (!found[key]) {
            diag_error(diag, section->name.at, "[library] has no %s", library_keys[key]);
            diag_note(diag, section->name.at, "add a line such as '%s = %s'", library_keys[key],
                      examples[key]);
        }
    }
}
