#include "config/config.h"

#include "base/map.h"
#include "base/suggest.h"
#include "config/encoding.h"
#include "config/library_section.h"
#include "config/names.h"
#include "config/section.h"

#include <string.h>

typedef struct ConfigReader {
    Arena *arena;
    Diagnostics *diag;
    Config *config;
    Map headers;
    EpilogueOps ops;
    const Section *defaults;
    Section **gemms;
    size_t gemm_count;
    bool has_library;
    bool has_gemm;
} ConfigReader;

static bool is_first_of_its_name(ConfigReader *reader, const char *name,
                                 const IniSection *section) {
    const IniSection *first = map_add(&reader->headers, reader->arena, name, section);
    if (first) {
        diag_error(reader->diag, section->name.at, "there is already a section [%s]", name);
        diag_note(reader->diag, first->name.at, "it is here; join the two, or rename one");
    }
    return !first;
}

static void read_gemm(ConfigReader *reader, const IniSection *ini, const char *kind, Phrase name) {
    const bool sound =
        names_check_section(reader->arena, name, reader->diag) &&
        is_first_of_its_name(reader, arena_format(reader->arena, "%s.%s", kind, name.text), ini);
    Section *section = section_read(reader->arena, ini, &reader->ops, reader->diag);
    section->name = name.text;
    section->is_layer = strcmp(kind, "moe") == 0;
    reader->has_gemm = true;
    if (sound) {
        ARENA_PUSH(reader->arena, reader->gemms, reader->gemm_count, section);
    }
}

static void report_unknown_section(ConfigReader *reader, Phrase header, const char *kind) {
    static const char *const kinds[] = {"library", "defaults", "gemm"};
    const char *nearest = suggest_nearest(kind, kinds, COUNT_OF(kinds));
    if (strcmp(kind, "op") == 0) {
        diag_error(reader->diag, header.at, "an op needs a name, as in [op.softcap]");
        return;
    }
    diag_error(reader->diag, header.at, "unknown section [%s]", header.text);
    if (nearest && nearest != kinds[2]) {
        diag_note(reader->diag, header.at, "did you mean [%s]?", nearest);
    } else {
        diag_note(reader->diag, header.at,
                  "the sections are [library], [defaults], [gemm.NAME], [moe.NAME] and [op.NAME]");
    }
    /* What this was meant to be is not reported as missing too. */
    reader->has_library |= nearest == kinds[0];
    reader->has_gemm |= nearest != kinds[0] && nearest != kinds[1];
    if (nearest == kinds[1] && !reader->defaults) {
        Section *unread = ARENA_NEW(reader->arena, Section, 1);
        unread->malformed = true;
        reader->defaults = unread;
    }
}

static void read_section(ConfigReader *reader, const IniSection *section) {
    const Phrase header = section->name;
    const size_t dot = strcspn(header.text, ".");
    const char *kind = span_part(reader->arena, header, 0, dot).text;
    if (strcmp(header.text, "library") == 0) {
        reader->has_library = true;
        if (is_first_of_its_name(reader, kind, section)) {
            library_section_read(reader->arena, section, reader->config, reader->diag);
        }
    } else if (strcmp(header.text, "defaults") == 0) {
        if (is_first_of_its_name(reader, kind, section)) {
            reader->defaults = section_read(reader->arena, section, &reader->ops, reader->diag);
        }
    } else if ((strcmp(kind, "gemm") == 0 || strcmp(kind, "moe") == 0) && header.text[dot]) {
        read_gemm(reader, section, kind,
                  span_part(reader->arena, header, dot + 1, strlen(header.text)));
    } else if (strcmp(kind, "op") != 0 || !header.text[dot]) {
        report_unknown_section(reader, header, kind);
    }
}

/* Before the other sections, so that an op may be defined after its use. */
static void read_ops(ConfigReader *reader, const Ini *ini) {
    reader->ops = epilogue_builtin_ops(reader->arena);
    for (size_t i = 0; i < ini->section_count; ++i) {
        const IniSection *section = &ini->sections[i];
        const Phrase header = section->name;
        const size_t dot = strcspn(header.text, ".");
        if (!header.text[dot] || strcmp(span_part(reader->arena, header, 0, dot).text, "op") != 0) {
            continue;
        }
        const Phrase name = span_part(reader->arena, header, dot + 1, strlen(header.text));
        if (names_check_section(reader->arena, name, reader->diag) &&
            is_first_of_its_name(reader, arena_format(reader->arena, "op.%s", name.text),
                                 section)) {
            epilogue_read_op(reader->arena, section, name, &reader->ops, reader->diag);
        }
    }
}

static bool is_within_limit(const ConfigReader *reader, const Section *section, double count,
                            int limit, const char *what) {
    if (count <= limit) {
        return true;
    }
    const Values *widest = NULL;
    for (int word = 0; word < WORD_SHAPES; ++word) {
        const Values *values = section->values[word];
        widest = values && (!widest || values->count > widest->count) ? values : widest;
    }
    diag_error(reader->diag, section->at, "[%s.%s] takes this config to %.15g %s; the limit is %d",
               section_kind(section), section->name, count, what, limit);
    if (widest && widest->count > 1) {
        diag_note(reader->diag, widest->at, "%s has the most alternatives: %.15g",
                  key_info(widest->word)->name, widest->count);
    }
    return false;
}

/* All are counted first, so that a refusal waits for nothing. */
static void expand_sections(const ConfigReader *reader) {
    Config *config = reader->config;
    const double archs = config->target_count ? (double)config->target_count : 1;
    bool *complete = ARENA_NEW(reader->arena, bool, reader->gemm_count);
    double operations = 0;
    double combinations = 0;
    for (size_t i = 0; i < reader->gemm_count; ++i) {
        Section *section = reader->gemms[i];
        complete[i] = section_complete(reader->arena, section, reader->defaults, reader->diag);
        if (!complete[i]) {
            continue;
        }
        operations += section_operation_count(section);
        combinations += section_operation_count(section) * section_candidate_count(section) * archs;
        if (!is_within_limit(reader, section, combinations, CONFIG_MAX_COMBINATIONS,
                             "combinations") ||
            !is_within_limit(reader, section, operations, CONFIG_MAX_OPERATIONS, "operations")) {
            return;
        }
    }
    config->operations = ARENA_NEW(reader->arena, Operation, (size_t)operations);
    for (size_t i = 0; i < reader->gemm_count; ++i) {
        if (complete[i]) {
            section_expand(reader->arena, reader->gemms[i], config, reader->diag);
        }
    }
}

static Config *read_config(Arena *arena, const Source *decoded, Diagnostics *diag) {
    Config *config = ARENA_NEW(arena, Config, 1);
    *config = (Config){.source = decoded, .name = "NAME"};
    if (!decoded) {
        return config;
    }
    ConfigReader reader = {.arena = arena, .diag = diag, .config = config};
    const Ini ini = ini_parse(arena, config->source, diag);
    read_ops(&reader, &ini);
    for (size_t i = 0; i < ini.section_count; ++i) {
        read_section(&reader, &ini.sections[i]);
    }
    const Location start = {.source = config->source};
    if (!reader.has_library) {
        diag_error(diag, start, "there is no [library] section, with the keys name and arch");
    }
    if (!reader.has_gemm) {
        diag_error(
            diag, start,
            "there is no [gemm.NAME] or [moe.NAME] section, so there is nothing to generate");
    }
    expand_sections(&reader);
    names_check_operations(config, diag);
    return config;
}

bool config_ends_section(const Config *config, size_t operation) {
    const Operation *operations = config->operations;
    return operation + 1 == config->operation_count ||
           strcmp(operations[operation + 1].section, operations[operation].section) != 0 ||
           !operations[operation + 1].layer != !operations[operation].layer;
}

Config *config_parse(Arena *arena, const Source *source, Diagnostics *diag) {
    return read_config(arena, encoding_decode(arena, source, diag), diag);
}

Config *config_load(Arena *arena, const char *path, Diagnostics *diag) {
    return read_config(arena, encoding_load(arena, path, diag), diag);
}
