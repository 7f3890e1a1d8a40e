/* What every command that takes a config begins with. */
#include "cli/cli.h"

#include "base/map.h"
#include "base/text.h"
#include "config/archs.h"
#include "config/values.h"

#include <string.h>

enum { MAX_NAMES_SHOWN = 20 };

static Phrase *split_list(const Invocation *invocation, const char *list, size_t *count) {
    const Phrase whole = {.text = cli_lower_case(invocation->arena, list)};
    return values_split(invocation->arena, whole, count);
}

unsigned cli_arch_bits(const Invocation *invocation) {
    if (!invocation->arch) {
        return ~0U;
    }
    unsigned bits = 0;
    size_t count = 0;
    const Phrase list = {.text = cli_lower_case(invocation->arena, invocation->arch)};
    const Target **targets = archs_parse(invocation->arena, list, &count, invocation->diag);
    for (size_t i = 0; i < count; ++i) {
        bits |= targets[i]->bit;
    }
    return bits;
}

static void narrow_targets(const Invocation *invocation, Config *config, bool sound) {
    unsigned wanted = cli_arch_bits(invocation);
    const Config *whole = config->whole;
    Text listed = {0};
    config->targets = NULL;
    config->target_count = 0;
    for (size_t i = 0; i < whole->target_count; ++i) {
        text_format(&listed, "%s%s", i ? ", " : "", whole->targets[i]->name);
        if (wanted & whole->targets[i]->bit) {
            wanted &= ~(unsigned)whole->targets[i]->bit;
            ARENA_PUSH(invocation->arena, config->targets, config->target_count, whole->targets[i]);
        }
    }
    for (size_t i = 0; i < target_count() && sound; ++i) {
        if (wanted & target_get(i)->bit) {
            diag_error(invocation->diag, NOWHERE, "--arch names %s, which %s does not list",
                       target_get(i)->name, config->source->path);
            diag_note(invocation->diag, NOWHERE, "its `arch` has %s", text_string(&listed));
        }
    }
    text_free(&listed);
}

static void report_unknown_operation(const Invocation *invocation, const Config *config,
                                     const char *name) {
    Text known = {0};
    for (size_t i = 0; i < config->operation_count && i < MAX_NAMES_SHOWN; ++i) {
        text_format(&known, "%s%s", i ? ", " : "", config->operations[i].name);
    }
    text_add(&known, config->operation_count > MAX_NAMES_SHOWN ? ", ..." : "");
    diag_error(invocation->diag, NOWHERE, "%s has no operation '%s'", config->source->path, name);
    diag_note(invocation->diag, NOWHERE, "it has %s", text_finish(&known, invocation->arena));
}

/* An operation's own name comes first, then a section's, then the C function's. A layer's name
 * stands for both of its products. */
static bool mark_operations(Arena *arena, const Config *config, const char *name, bool *marks) {
    bool found = false;
    for (int kind = 0; kind < 3 && !found; ++kind) {
        for (size_t i = 0; i < config->operation_count; ++i) {
            const Operation *operation = &config->operations[i];
            const char *layer = operation->layer ? operation->layer->name : NULL;
            const char *spelt = kind == 0 ? operation->name
                                : kind == 1
                                    ? operation->section
                                    : arena_format(arena, "%s_%s", config->name, operation->name);
            layer = layer && kind == 2 ? arena_format(arena, "%s_%s", config->name, layer) : layer;
            if (strcmp(spelt, name) == 0 || (layer && strcmp(layer, name) == 0)) {
                found = marks[i] = true;
            }
        }
    }
    return found;
}

static void narrow_operations(const Invocation *invocation, Config *config, bool sound) {
    bool *marks = ARENA_NEW(invocation->arena, bool, config->operation_count);
    size_t count = 0;
    const Phrase *names = split_list(invocation, invocation->operation, &count);
    for (size_t i = 0; i < count; ++i) {
        if (!mark_operations(invocation->arena, config, names[i].text, marks) && sound) {
            report_unknown_operation(invocation, config, names[i].text);
        }
    }
    const Config *whole = config->whole;
    config->operations = NULL;
    config->operation_count = 0;
    for (size_t i = 0; i < whole->operation_count; ++i) {
        if (marks[i]) {
            ARENA_PUSH(invocation->arena, config->operations, config->operation_count,
                       whole->operations[i]);
        }
    }
}

/* A section that is renamed would otherwise lose its tuning unnoticed. */
static void note_orphaned_rows(const Invocation *invocation, const Config *config) {
    Map known = {0};
    for (size_t i = 0; config->tuning.count > 0 && i < config->operation_count; ++i) {
        map_add(&known, invocation->arena, config->operations[i].name, config);
    }
    for (size_t i = 0; i < config->tuning.count; ++i) {
        const TuningRow *row = &config->tuning.rows[i];
        if (!target_find(row->arch)) {
            if (!map_add(&known, invocation->arena,
                         arena_format(invocation->arena, "arch %s", row->arch), row)) {
                diag_note(invocation->diag, row->at,
                          "there is no arch '%s', so its rows are left out", row->arch);
            }
        } else if (!map_add(&known, invocation->arena, row->operation, row)) {
            diag_note(invocation->diag, row->at,
                      "%s has no operation '%s', so its rows are left out", config->source->path,
                      row->operation);
        }
    }
}

static const Config *read_config(const Invocation *invocation, bool tuned) {
    Diagnostics *diag = invocation->diag;
    const Config *whole = config_load(invocation->arena, invocation->operands[0], diag);
    Config *config = ARENA_NEW(invocation->arena, Config, 1);
    *config = *whole;
    config->whole = whole;
    /* What a flag names may be missing only because of an error that has been reported. */
    const bool sound = diag->errors == 0;
    if (tuned && config->tuning_path) {
        config->tuning = tuning_load(invocation->arena, config->tuning_path, diag);
    }
    if (sound) {
        note_orphaned_rows(invocation, config);
    }
    if (invocation->arch) {
        narrow_targets(invocation, config, sound);
    }
    if (invocation->operation) {
        narrow_operations(invocation, config, sound);
    }
    return config;
}

static const LibraryPlan *if_sound(const Invocation *invocation, const LibraryPlan *plan) {
    return invocation->diag->errors ? NULL : plan;
}

const LibraryPlan *cli_plan(const Invocation *invocation) {
    const Config *config = read_config(invocation, true);
    return if_sound(invocation, plan_library(invocation->arena, config, invocation->diag));
}

const LibraryPlan *cli_plan_untuned(const Invocation *invocation) {
    const Config *config = read_config(invocation, false);
    return if_sound(invocation, plan_library(invocation->arena, config, invocation->diag));
}

const LibraryPlan *cli_outline(const Invocation *invocation) {
    const Config *config = read_config(invocation, true);
    return if_sound(invocation, plan_outline(invocation->arena, config, invocation->diag));
}
