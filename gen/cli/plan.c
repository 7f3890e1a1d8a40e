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
    size_t kept = 0;
    for (size_t i = 0; i < config->target_count; ++i) {
        if (wanted & config->targets[i]->bit) {
            wanted &= ~(unsigned)config->targets[i]->bit;
            config->targets[kept++] = config->targets[i];
        }
    }
    config->target_count = kept;
    for (size_t i = 0; i < target_count() && sound; ++i) {
        if (wanted & target_get(i)->bit) {
            diag_error(invocation->diag, NOWHERE, "--arch names %s, which %s does not list",
                       target_get(i)->name, config->source->path);
            diag_note(invocation->diag, NOWHERE, "add it to `arch`, in [library]");
        }
    }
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

/* An operation's own name comes first, then a section's, then the C function's. */
static bool mark_operations(Arena *arena, const Config *config, const char *name, bool *marks) {
    bool found = false;
    for (int kind = 0; kind < 3 && !found; ++kind) {
        for (size_t i = 0; i < config->operation_count; ++i) {
            const Operation *operation = &config->operations[i];
            const char *spelt = kind == 0 ? operation->name
                                : kind == 1
                                    ? operation->section
                                    : arena_format(arena, "%s_%s", config->name, operation->name);
            if (strcmp(spelt, name) == 0) {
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
    size_t kept = 0;
    for (size_t i = 0; i < config->operation_count; ++i) {
        if (marks[i]) {
            config->operations[kept++] = config->operations[i];
        }
    }
    config->operation_count = kept;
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

static const LibraryPlan *plan_config(const Invocation *invocation, bool tuned) {
    Diagnostics *diag = invocation->diag;
    Config *config = config_load(invocation->arena, invocation->operands[0], diag);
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
    const LibraryPlan *plan = plan_library(invocation->arena, config, diag);
    return diag->errors ? NULL : plan;
}

const LibraryPlan *cli_plan(const Invocation *invocation) {
    return plan_config(invocation, true);
}

const LibraryPlan *cli_plan_untuned(const Invocation *invocation) {
    return plan_config(invocation, false);
}
