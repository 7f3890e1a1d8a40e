/* One table of fields for each struct serves both the writer and the reader. */
#include "sweep/report_json.h"

#include "base/files.h"

#include <errno.h>
#include <string.h>

static const JsonFormat format = {"ckgen-verify", REPORT_VERSION, "report", "ckgen verify --json"};
#define MAX_REPORT_BYTES ((size_t)1 << 30)

typedef enum FieldKind { FIELD_TEXT, FIELD_COUNT, FIELD_REAL, FIELD_BOOL, FIELD_OUTCOME } FieldKind;

/* One that is not required is left out where it is 0 or NULL. */
typedef struct Field {
    const char *key;
    size_t offset;
    FieldKind kind;
    bool required;
} Field;

#define MUST(Type, name, kind) {#name, offsetof(Type, name), FIELD_##kind, true}
#define MAY(Type, name, kind) {#name, offsetof(Type, name), FIELD_##kind, false}

/* clang-format off */
static const Field case_fields[] = {
    MUST(CaseReport, m, COUNT), MUST(CaseReport, n, COUNT), MUST(CaseReport, k, COUNT),
    MAY(CaseReport, with, TEXT), MAY(CaseReport, kernel, TEXT), MUST(CaseReport, outcome, OUTCOME),
    MUST(CaseReport, exact_share, REAL), MUST(CaseReport, random_share, REAL),
    MAY(CaseReport, message, TEXT), MAY(CaseReport, command, TEXT),
    MAY(CaseReport, plain, BOOL), {0}};
static const Field entry_fields[] = {
    MUST(Entry, name, TEXT), MAY(Entry, dispatch, BOOL), MUST(Entry, operation, TEXT),
    MUST(Entry, outcome, OUTCOME), MUST(Entry, status, COUNT), MAY(Entry, message, TEXT),
    MAY(Entry, command, TEXT), MAY(Entry, remarks, TEXT), MAY(Entry, regression, TEXT),
    MAY(Entry, seconds, REAL), MAY(Entry, registers, COUNT), MUST(Entry, spilled_registers, COUNT),
    MAY(Entry, scratch_bytes, COUNT), MAY(Entry, lds_bytes, COUNT),
    MAY(Entry, loop_instructions, COUNT), MAY(Entry, loop_matrix_cycles, COUNT),
    MAY(Entry, speed_shape, TEXT), MAY(Entry, modelled_flops_per_cycle, REAL),
    MAY(Entry, modelled_tflops, REAL), MAY(Entry, measured_tflops, REAL),
    MAY(Entry, replacement, BOOL), {0}};
static const Field refused_fields[] = {
    MUST(Refused, operation, TEXT), MUST(Refused, settings, TEXT), MUST(Refused, reason, TEXT), {0}};
static const Field arch_fields[] = {
    MUST(ArchReport, arch, TEXT), MAY(ArchReport, skipped, TEXT), MAY(ArchReport, device, TEXT),
    MAY(ArchReport, cus, COUNT), MUST(ArchReport, simulated, BOOL), MAY(ArchReport, compiler, TEXT),
    {0}};
static const Field report_fields[] = {
    MUST(Report, library, TEXT), MUST(Report, sweep, TEXT), MUST(Report, shard, COUNT),
    MUST(Report, shards, COUNT), MUST(Report, total, COUNT), {0}};
/* clang-format on */

static void write_fields(Json *json, const Field *fields, const void *record) {
    for (const Field *field = fields; field->key; ++field) {
        const void *place = (const char *)record + field->offset;
        if (field->kind == FIELD_TEXT && (field->required || *(const char *const *)place)) {
            json_string(json, field->key, *(const char *const *)place);
        } else if (field->kind == FIELD_COUNT && (field->required || *(const int64_t *)place)) {
            json_int(json, field->key, *(const int64_t *)place);
        } else if (field->kind == FIELD_REAL && (field->required || *(const double *)place != 0)) {
            json_double(json, field->key, *(const double *)place);
        } else if (field->kind == FIELD_BOOL && (field->required || *(const bool *)place)) {
            json_bool(json, field->key, *(const bool *)place);
        } else if (field->kind == FIELD_OUTCOME) {
            json_string(json, field->key, report_outcome_name(*(const Outcome *)place));
        }
    }
}

static void write_line(Json *json, const char *key, const Field *fields, const void *record) {
    json_begin_object(json, key);
    json_inline(json);
    write_fields(json, fields, record);
    json_end_object(json);
}

void report_write_case(Json *json, const char *key, const CaseReport *test) {
    write_line(json, key, case_fields, test);
}

void report_write_arch(Json *json, const char *key, const ArchReport *arch) {
    write_line(json, key, arch_fields, arch);
}

void report_write_entry(Json *json, const char *key, const Entry *entry) {
    json_begin_object(json, key);
    write_fields(json, entry_fields, entry);
    if (entry->replacement_count > 0) {
        json_begin_array(json, "replacements");
        for (size_t i = 0; i < entry->replacement_count; ++i) {
            json_string(json, NULL, entry->replacements[i]);
        }
        json_end_array(json);
    }
    if (entry->counter_count > 0) {
        json_begin_object(json, "counters");
        json_inline(json);
        for (size_t i = 0; i < entry->counter_count; ++i) {
            json_int(json, entry->counters[i].name, entry->counters[i].value);
        }
        json_end_object(json);
    }
    json_begin_array(json, "cases");
    for (size_t i = 0; i < entry->case_count; ++i) {
        report_write_case(json, NULL, &entry->cases[i]);
    }
    json_end_array(json);
    json_end_object(json);
}

static const char *const entry_lists[] = {"kernels", "operations"};

static void write_whole_arch(Json *json, const ArchReport *arch) {
    json_begin_object(json, NULL);
    write_fields(json, arch_fields, arch);
    for (size_t dispatch = 0; dispatch < COUNT_OF(entry_lists); ++dispatch) {
        json_begin_array(json, entry_lists[dispatch]);
        for (size_t i = 0; i < arch->entry_count; ++i) {
            if (arch->entries[i].dispatch == dispatch) {
                report_write_entry(json, NULL, &arch->entries[i]);
            }
        }
        json_end_array(json);
    }
    json_begin_array(json, "refused");
    for (size_t i = 0; i < arch->refused_count; ++i) {
        write_line(json, NULL, refused_fields, &arch->refused[i]);
    }
    json_end_array(json);
    json_end_object(json);
}

void report_json(const Report *report, Text *out) {
    Json json = {.out = out};
    json_begin_object(&json, NULL);
    json_string(&json, "format", format.name);
    json_int(&json, "version", REPORT_VERSION);
    write_fields(&json, report_fields, report);
    json_int(&json, "status", report_status(report));
    json_begin_array(&json, "targets");
    for (size_t i = 0; i < report->arch_count; ++i) {
        write_whole_arch(&json, &report->archs[i]);
    }
    json_end_array(&json);
    json_end_object(&json);
}

static bool read_value(Arena *arena, FieldKind kind, const JsonValue *value, void *place) {
    switch (kind) {
    case FIELD_TEXT:
        *(const char **)place =
            value->kind == JSON_STRING ? arena_copy(arena, value->text, strlen(value->text)) : NULL;
        return value->kind == JSON_STRING;
    case FIELD_COUNT:
        return json_integer(value, place) && *(int64_t *)place >= 0;
    case FIELD_REAL:
        *(double *)place = value->number;
        return value->kind == JSON_NUMBER && value->number >= 0 && value->number < 1e300;
    case FIELD_BOOL:
        *(bool *)place = value->number != 0;
        return value->kind == JSON_BOOL;
    case FIELD_OUTCOME:
        for (Outcome outcome = 0; outcome < OUTCOME_COUNT && value->kind == JSON_STRING;
             ++outcome) {
            if (strcmp(value->text, report_outcome_name(outcome)) == 0) {
                *(Outcome *)place = outcome;
                return true;
            }
        }
    }
    return false;
}

static bool read_fields(Arena *arena, const JsonValue *object, const Field *fields,
                        Diagnostics *diag, void *record) {
    static const char *const wanted[] = {[FIELD_TEXT] = "a string",
                                         [FIELD_COUNT] = "a count",
                                         [FIELD_REAL] = "a number, 0 or more",
                                         [FIELD_BOOL] = "true or false",
                                         [FIELD_OUTCOME] = "passed, failed or skipped"};
    for (const Field *field = fields; field->key; ++field) {
        const JsonValue *value = json_member(object, field->key);
        if (!value && field->required) {
            diag_error(diag, object->at, "expected an object with \"%s\"", field->key);
            return false;
        }
        if (value && !read_value(arena, field->kind, value, (char *)record + field->offset)) {
            diag_error(diag, value->at, "\"%s\" must be %s", field->key, wanted[field->kind]);
            return false;
        }
    }
    return true;
}

static const JsonValue *find_list(const JsonValue *object, const char *key, Diagnostics *diag) {
    const JsonValue *list = json_member(object, key);
    if (!list || list->kind != JSON_ARRAY) {
        diag_error(diag, list ? list->at : object->at, "expected an array \"%s\"", key);
        return NULL;
    }
    return list;
}

bool report_read_case(Arena *arena, const JsonValue *object, Diagnostics *diag, CaseReport *test) {
    *test = (CaseReport){0};
    return read_fields(arena, object, case_fields, diag, test);
}

bool report_read_arch(Arena *arena, const JsonValue *object, Diagnostics *diag, ArchReport *arch) {
    *arch = (ArchReport){0};
    return read_fields(arena, object, arch_fields, diag, arch);
}

static bool read_counters(Arena *arena, const JsonValue *object, Diagnostics *diag, Entry *entry) {
    for (size_t i = 0; object && i < object->count; ++i) {
        Counter counter = {.name = object->items[i].key};
        if (!counter.name || !json_integer(&object->items[i], &counter.value)) {
            diag_error(diag, object->items[i].at, "expected a counter's name and a count");
            return false;
        }
        counter.name = arena_copy(arena, counter.name, strlen(counter.name));
        ARENA_PUSH(arena, entry->counters, entry->counter_count, counter);
    }
    return true;
}

static bool read_replacements(Arena *arena, const JsonValue *list, Diagnostics *diag,
                              Entry *entry) {
    for (size_t i = 0; list && i < list->count; ++i) {
        const char *name = NULL;
        if (!read_value(arena, FIELD_TEXT, &list->items[i], (void *)&name)) {
            diag_error(diag, list->items[i].at, "expected a kernel's name");
            return false;
        }
        ARENA_PUSH(arena, entry->replacements, entry->replacement_count, name);
    }
    return true;
}

bool report_read_entry(Arena *arena, const JsonValue *object, Diagnostics *diag, Entry *entry) {
    *entry = (Entry){0};
    const JsonValue *cases = read_fields(arena, object, entry_fields, diag, entry)
                                 ? find_list(object, "cases", diag)
                                 : NULL;
    if (cases && entry->status > STATUS_NO_TOOL) {
        diag_error(diag, json_member(object, "status")->at, "\"status\" must be from 0 to 3");
        return false;
    }
    bool sound = cases && read_counters(arena, json_member(object, "counters"), diag, entry) &&
                 read_replacements(arena, json_member(object, "replacements"), diag, entry);
    for (size_t i = 0; sound && i < cases->count; ++i) {
        CaseReport test;
        sound = report_read_case(arena, &cases->items[i], diag, &test);
        ARENA_PUSH(arena, entry->cases, entry->case_count, test);
    }
    return sound;
}

static bool read_whole_arch(Arena *arena, const JsonValue *object, Diagnostics *diag,
                            ArchReport *arch) {
    bool sound = report_read_arch(arena, object, diag, arch);
    for (size_t dispatch = 0; sound && dispatch < COUNT_OF(entry_lists); ++dispatch) {
        const JsonValue *list = find_list(object, entry_lists[dispatch], diag);
        sound = list != NULL;
        for (size_t i = 0; sound && i < list->count; ++i) {
            Entry entry;
            sound = report_read_entry(arena, &list->items[i], diag, &entry);
            entry.dispatch = dispatch;
            ARENA_PUSH(arena, arch->entries, arch->entry_count, entry);
        }
    }
    const JsonValue *list = sound ? find_list(object, "refused", diag) : NULL;
    sound = list != NULL;
    for (size_t i = 0; sound && i < list->count; ++i) {
        Refused refused = {0};
        sound = read_fields(arena, &list->items[i], refused_fields, diag, &refused);
        ARENA_PUSH(arena, arch->refused, arch->refused_count, refused);
    }
    return sound;
}

static Report *read_report(Arena *arena, const JsonValue *root, Diagnostics *diag) {
    Report *report = ARENA_NEW(arena, Report, 1);
    if (!json_check_format(root, &format, diag) ||
        !read_fields(arena, root, report_fields, diag, report)) {
        return NULL;
    }
    if (report->shard < 1 || report->shard > report->shards || report->shards > REPORT_MAX_SHARDS) {
        diag_error(diag, json_member(root, "shard")->at,
                   "\"shard\" must be from 1 to \"shards\", and that at most %d",
                   REPORT_MAX_SHARDS);
        return NULL;
    }
    const JsonValue *list = find_list(root, "targets", diag);
    bool sound = list != NULL;
    for (size_t i = 0; sound && i < list->count; ++i) {
        ArchReport arch;
        sound = read_whole_arch(arena, &list->items[i], diag, &arch);
        ARENA_PUSH(arena, report->archs, report->arch_count, arch);
    }
    return sound ? report : NULL;
}

Report *report_parse(Arena *arena, const Source *source, Diagnostics *diag) {
    Arena tree = {0};
    const JsonValue *root = json_parse(&tree, source, diag);
    Report *report = root ? read_report(arena, root, diag) : NULL;
    arena_free(&tree);
    return report;
}

Report *report_load(Arena *arena, const char *path, Diagnostics *diag) {
    Text bytes = {0};
    const int error = files_read(path, MAX_REPORT_BYTES, &bytes);
    if (error) {
        diag_error(diag, NOWHERE, "cannot read %s: %s", path,
                   error == EFBIG ? "a report has at most 1 GiB" : strerror(error));
        text_free(&bytes);
        return NULL;
    }
    const Source source = {.path = path, .text = text_string(&bytes), .size = bytes.size};
    Report *report = report_parse(arena, &source, diag);
    text_free(&bytes);
    return report;
}
