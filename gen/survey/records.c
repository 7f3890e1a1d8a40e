#include "survey/records.h"

#include "base/json.h"
#include "base/text.h"
#include "base/version.h"

#include <math.h>
#include <string.h>

const JsonFormat survey_format = {"ckgen-survey", 1, "survey", "ckgen survey"};

static const char *copy_text(Arena *arena, const char *text) {
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

static JsonValue copy_value(Arena *arena, const JsonValue *value) {
    JsonValue *items = ARENA_NEW(arena, JsonValue, value->count);
    for (size_t i = 0; i < value->count; ++i) {
        items[i] = copy_value(arena, &value->items[i]);
    }
    return (JsonValue){.kind = value->kind,
                       .key = copy_text(arena, value->key),
                       .text = copy_text(arena, value->text),
                       .number = value->number,
                       .items = items,
                       .count = value->count};
}

Record *records_find(const Records *records, const char *section, const char *id) {
    for (size_t i = 0; i < records->count; ++i) {
        Record *record = &records->items[i];
        if (strcmp(record->section, section) == 0 && strcmp(record->id, id) == 0) {
            return record;
        }
    }
    return NULL;
}

Record *records_put(Records *records, const char *section, const char *id, const JsonValue *value) {
    Arena *arena = records->arena;
    Record *record = records_find(records, section, id);
    if (!record) {
        ARENA_PUSH(arena, records->items, records->count,
                   (Record){.section = copy_text(arena, section), .id = copy_text(arena, id)});
        record = &records->items[records->count - 1];
    }
    record->value = copy_value(arena, value);
    return record;
}

void records_amend(Record *record, Arena *arena, const JsonValue *value) {
    JsonValue amended = record->value;
    JsonValue *items = ARENA_NEW(arena, JsonValue, amended.count);
    for (size_t i = 0; i < amended.count; ++i) {
        const JsonValue *old = &amended.items[i];
        const JsonValue *given = json_member(value, old->key);
        items[i] = given && starts_with(old->key, "modelled") ? copy_value(arena, given) : *old;
    }
    record->value.items = items;
}

/* Compilers, loaders and drivers name the user's files in their messages. A path may hold blanks,
 * so nothing after its start is kept. */
static void write_fault(Json *json, Arena *arena, const char *fault) {
    size_t size = fault ? strcspn(fault, "/\n") : 0;
    const bool has_path = fault && fault[size] == '/';
    while (has_path && size > 0 && fault[size - 1] != ' ') {
        --size;
    }
    json_string(json, "fault",
                fault ? arena_format(arena, "%.*s%s", (int)size, fault, has_path ? "..." : "")
                      : NULL);
}

static void write_value(Json *json, Arena *arena, const JsonValue *value);

static void write_items(Json *json, Arena *arena, const JsonValue *value) {
    for (size_t i = 0; i < value->count; ++i) {
        write_value(json, arena, &value->items[i]);
    }
}

static void write_value(Json *json, Arena *arena, const JsonValue *value) {
    const char *key = value->key;
    if (value->kind == JSON_OBJECT) {
        json_begin_object(json, key);
        write_items(json, arena, value);
        json_end_object(json);
    } else if (value->kind == JSON_ARRAY) {
        json_begin_array(json, key);
        write_items(json, arena, value);
        json_end_array(json);
    } else if (value->kind == JSON_NUMBER) {
        json_double(json, key, value->number);
    } else if (value->kind == JSON_BOOL) {
        json_bool(json, key, value->number != 0);
    } else if (value->kind == JSON_STRING && key && strcmp(key, "fault") == 0) {
        write_fault(json, arena, value->text);
    } else {
        json_string(json, key, value->kind == JSON_STRING ? value->text : NULL);
    }
}

/* The header's records are members of the file itself, and the objects go by their ids. */
static void write_section(Json *json, const Records *records, const char *section) {
    const bool header = strcmp(section, "header") == 0;
    const bool named = strcmp(section, "objects") == 0;
    if (!header) {
        (named ? json_begin_object : json_begin_array)(json, section);
    }
    for (const Record *record = records->items; record < records->items + records->count;
         ++record) {
        if (strcmp(record->section, section) != 0) {
            continue;
        }
        if (header) {
            write_items(json, records->arena, &record->value);
            continue;
        }
        json_begin_object(json, named ? record->id : NULL);
        json_inline(json);
        write_items(json, records->arena, &record->value);
        if (!named) {
            write_fault(json, records->arena, record->fault);
        }
        json_end_object(json);
    }
    if (!header) {
        (named ? json_end_object : json_end_array)(json);
    }
}

static void write_left_out(Json *json, const Records *records, const Agenda *agenda) {
    json_begin_array(json, "left_out");
    json_inline(json);
    for (size_t unit = 0; unit < agenda_units(agenda); ++unit) {
        const char *section = unit >= agenda->probe_count  ? "operations"
                              : agenda->probes[unit]->unit ? "figures"
                                                           : "facts";
        if (!records_find(records, section, agenda_name(agenda, unit))) {
            json_string(json, NULL, agenda_name(agenda, unit));
        }
    }
    json_end_array(json);
}

void records_write(const Records *records, const SurveyRequest *request, const Agenda *agenda,
                   Text *out) {
    static const char *const sections[] = {"facts",   "figures", "operations",
                                           "kernels", "timed",   "objects"};
    const int major = CKRT_RELEASE(1, 0);
    Json json = {.out = out};
    json_begin_object(&json, NULL);
    json_string(&json, "format", survey_format.name);
    json_int(&json, "version", survey_format.version);
    json_string(&json, "ckgen", CKGEN_VERSION);
    json_int(&json, "status", records->status);
    json_double(&json, "seconds", round(records->seconds));
    json_string(&json, "arch", agenda->target->name);
    json_string(&json, "device", agenda->device);
    json_int(&json, "cus", agenda->cus);
    json_bool(&json, "simulated", request->context.device == DEVICE_SIM);
    json_string(&json, "driver",
                agenda->release ? arena_format(records->arena, "%d.%d", agenda->release / major,
                                               agenda->release % major)
                                : NULL);
    json_bool(&json, "own_templates", request->context.templates != NULL);
    write_section(&json, records, "header");
    write_left_out(&json, records, agenda);
    for (size_t i = 0; i < COUNT_OF(sections); ++i) {
        write_section(&json, records, sections[i]);
    }
    json_end_object(&json);
}
