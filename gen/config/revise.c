#include "config/revise.h"

#include "config/names.h"
#include "config/section.h"

/* A key that loses its alternatives renames the operations, which may then clash with others. */
static void check_names(Arena *arena, const Config *config, const Config *revised,
                        const Section *section, Diagnostics *diag) {
    Config whole = *revised;
    whole.operations =
        ARENA_NEW(arena, Operation, config->operation_count + revised->operation_count);
    for (size_t i = 0; i < revised->operation_count; ++i) {
        whole.operations[i] = revised->operations[i];
    }
    for (size_t i = 0; i < config->operation_count; ++i) {
        if (config->operations[i].alternatives != section) {
            whole.operations[whole.operation_count++] = config->operations[i];
        }
    }
    names_check_operations(&whole, diag);
}

const Config *config_revise(Arena *arena, const Config *config, const Operation *operation,
                            const Change *changes, size_t count) {
    const Section *before = operation->alternatives;
    Diagnostics unheard = {0};
    Section *section = ARENA_NEW(arena, Section, 1);
    *section = *before->written;
    for (const Change *change = changes; change < changes + count; ++change) {
        const IniEntry entry = {.key.at = section->at, .value = {change->value, section->at}};
        section->values[change->word] = values_parse(arena, change->word, &entry, NULL, &unheard);
    }
    if (!section_complete(arena, section, before->defaults, &unheard)) {
        return NULL;
    }
    Config *revised = ARENA_NEW(arena, Config, 1);
    *revised = (Config){.source = config->source,
                        .name = config->name,
                        .operations =
                            ARENA_NEW(arena, Operation, (size_t)section_operation_count(section)),
                        .targets = config->targets,
                        .target_count = config->target_count};
    section_expand(arena, section, revised, &unheard);
    if (section_operation_count(section) != section_operation_count(before)) {
        check_names(arena, config, revised, before, &unheard);
    }
    return unheard.errors ? NULL : revised;
}

bool config_has_word(const Operation *operation, int word) {
    return operation->alternatives->values[word] != NULL;
}
