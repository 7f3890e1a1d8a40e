#include "config/tuning.h"

#include "base/files.h"
#include "base/json.h"
#include "base/json_read.h"
#include "base/map.h"
#include "config/values.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 26 };

static const JsonFormat format = {"ckgen-tuning", TUNING_VERSION, "tuning file", "ckgen tune"};

typedef struct TuningReader {
    Arena *arena;
    Diagnostics *diag;
    Arena scratch; /* It lasts for one row. */
    Map texts;     /* Most rows share their texts with others. */
    Tuning tuning;
} TuningReader;

/* Each key's dims, or its number, plus 1. A key on auto has zeros. */
typedef struct TuningKeys {
    int32_t values[KEY_FALLBACK - KEY_FIRST_KERNEL][3];
} TuningKeys;

Spec tuning_row_keys(const TuningRow *row) {
    Spec spec = {0};
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK; ++key) {
        const int32_t *values = row->keys->values[key - KEY_FIRST_KERNEL];
        Setting *setting = &spec.keys[key];
        setting->given = values[0] != 0;
        if (setting->given && key_info((int)key)->form == FORM_DIMS) {
            for (int d = 0; d < 3; ++d) {
                setting->dims[d] = values[d] - 1;
            }
        } else if (setting->given) {
            setting->number = values[0] - 1;
        }
    }
    return spec;
}

void tuning_set_row_keys(Arena *arena, TuningRow *row, const Spec *keys) {
    TuningKeys *kept = ARENA_NEW(arena, TuningKeys, 1);
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK; ++key) {
        const Setting *setting = &keys->keys[key];
        const bool dims = key_info((int)key)->form == FORM_DIMS;
        for (int d = 0; d < (dims ? 3 : 1) && setting->given; ++d) {
            kept->values[key - KEY_FIRST_KERNEL][d] =
                1 + (dims ? setting->dims[d] : (int32_t)setting->number);
        }
    }
    row->keys = kept;
}

static const char *read_text(TuningReader *reader, const JsonValue *row, const char *key) {
    const JsonValue *value = json_member(row, key);
    if (!value || value->kind != JSON_STRING) {
        diag_error(reader->diag, value ? value->at : row->at, "a row needs a string for '%s'", key);
        return "";
    }
    const char *text = map_get(&reader->texts, value->text);
    if (!text) {
        text = arena_copy(reader->arena, value->text, strlen(value->text));
        map_add(&reader->texts, reader->arena, text, text);
    }
    return text;
}

static int64_t read_count(const TuningReader *reader, const JsonValue *row, const char *key,
                          int64_t least, int64_t most) {
    const JsonValue *value = json_member(row, key);
    int64_t count = 0;
    if (!json_integer(value, &count) || count < least || count > most) {
        diag_error(reader->diag, value ? value->at : row->at,
                   "a row needs a count from %" PRId64 " to %" PRId64 " for '%s'", least, most,
                   key);
    }
    return count;
}

static double read_figure(const JsonValue *row, const char *key) {
    const JsonValue *value = json_member(row, key);
    return value ? value->number : 0;
}

static void read_key(TuningReader *reader, const JsonValue *member, Spec *spec) {
    KeyId key = KEY_FIRST_KERNEL;
    while (key < KEY_FALLBACK && strcmp(key_name(key), member->key) != 0) {
        ++key;
    }
    if (key == KEY_FALLBACK || member->kind != JSON_STRING) {
        diag_error(reader->diag, member->key_at, "'%s' must be a kernel key, with a string",
                   member->key);
        return;
    }
    /* A place inside the string would be off wherever it has an escape. */
    Diagnostics unheard = {0};
    const IniEntry entry = {.key = {.text = member->key}, .value = {.text = member->text}};
    const Values *values =
        member->text[0] ? values_parse(&reader->scratch, (int)key, &entry, NULL, &unheard) : NULL;
    if (!values || unheard.errors || values->count != 1) {
        diag_error(reader->diag, member->at, "%s takes one value: %s", member->key,
                   key_values(&reader->scratch, (int)key));
        return;
    }
    spec->keys[key] = values_get(values, 0);
}

static void read_row(void *context, const char *array, const JsonValue *value) {
    TuningReader *reader = context;
    if (strcmp(array, "rows") != 0) {
        return;
    }
    const int errors = reader->diag->errors;
    const JsonValue *keys = json_member(value, "keys");
    if (!keys || keys->kind != JSON_OBJECT) {
        diag_error(reader->diag, value->at, "a row is an object, with an object for 'keys'");
        return;
    }
    TuningRow row = {.at = value->at};
    row.arch = read_text(reader, value, "arch");
    row.operation = read_text(reader, value, "operation");
    row.problem = read_text(reader, value, "problem");
    for (int dim = 0; dim < 3; ++dim) {
        row.extent[dim] = read_count(reader, value, (const char[]){"mnk"[dim], 0}, 1, MAX_EXTENT);
    }
    if (json_member(value, "first_m")) {
        row.first_m = read_count(reader, value, "first_m", 1, row.extent[0] ? row.extent[0] : 1);
    }
    row.batch = read_count(reader, value, "batch", 1, INT32_MAX);
    row.cus = read_count(reader, value, "cus", 1, MAX_DIM);
    row.kernel = read_text(reader, value, "kernel");
    row.splits = read_count(reader, value, "splits", 0, MAX_DIM);
    row.device = read_text(reader, value, "device");
    row.modelled = read_figure(value, "modelled") != 0;
    row.us = read_figure(value, "us");
    row.untuned_us = read_figure(value, "untuned_us");
    Spec spec = {0};
    for (size_t i = 0; i < keys->count; ++i) {
        read_key(reader, &keys->items[i], &spec);
    }
    arena_reset(&reader->scratch);
    if (reader->diag->errors == errors) {
        tuning_set_row_keys(reader->arena, &row, &spec);
        ARENA_PUSH(reader->arena, reader->tuning.rows, reader->tuning.count, row);
    }
}

static int compare_rows(const void *left, const void *right) {
    const TuningRow *a = left;
    const TuningRow *b = right;
    const int64_t differences[] = {
        strcmp(a->arch, b->arch),   strcmp(a->operation, b->operation), a->cus - b->cus,
        a->batch - b->batch,        a->extent[1] - b->extent[1],        a->extent[2] - b->extent[2],
        a->extent[0] - b->extent[0]};
    size_t i = 0;
    while (i + 1 < COUNT_OF(differences) && differences[i] == 0) {
        ++i;
    }
    return (differences[i] > 0) - (differences[i] < 0);
}

bool tuning_same_place(const TuningRow *one, const TuningRow *other) {
    return compare_rows(one, other) == 0;
}

void tuning_sort(Tuning *tuning) {
    if (tuning->count > 0) {
        qsort(tuning->rows, tuning->count, sizeof *tuning->rows, compare_rows);
    }
}

static int compare_owner(const TuningRow *row, const char *arch, const char *operation) {
    const int order = strcmp(row->arch, arch);
    return order ? order : strcmp(row->operation, operation);
}

const TuningRow *tuning_rows_for(const Tuning *tuning, const char *arch, const char *operation,
                                 size_t *count) {
    size_t first = 0;
    for (size_t end = tuning->count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (compare_owner(&tuning->rows[middle], arch, operation) < 0) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    *count = 0;
    while (first + *count < tuning->count &&
           compare_owner(&tuning->rows[first + *count], arch, operation) == 0) {
        ++*count;
    }
    return *count ? &tuning->rows[first] : NULL;
}

/* The first pass skips the rows, since what they mean depends on the format. */
Tuning tuning_parse(Arena *arena, const Source *source, Diagnostics *diag) {
    TuningReader reader = {.arena = arena, .diag = diag, .tuning.source = source};
    const JsonValue *root = json_parse_streaming(arena, source, NULL, NULL, diag);
    if (!root || !json_check_format(root, &format, diag)) {
        return reader.tuning;
    }
    const JsonValue *rows = json_member(root, "rows");
    if (!rows || rows->kind != JSON_ARRAY) {
        diag_error(diag, root->at, "a tuning file needs an array of 'rows'");
    } else {
        json_parse_streaming(arena, source, read_row, &reader, diag);
        arena_free(&reader.scratch);
    }
    Tuning tuning = reader.tuning;
    tuning_sort(&tuning);
    for (size_t i = 1; i < tuning.count; ++i) {
        if (tuning_same_place(&tuning.rows[i - 1], &tuning.rows[i])) {
            diag_error(diag, tuning.rows[i].at,
                       "another row has the same operation, device and shape");
        }
    }
    return tuning;
}

Tuning tuning_load(Arena *arena, const char *path, Diagnostics *diag) {
    Text bytes = {0};
    const int error = files_read(path, MOST_BYTES, &bytes);
    Source *source = ARENA_NEW(arena, Source, 1);
    *source = (Source){.path = path, .size = bytes.size};
    source->text = text_finish(&bytes, arena);
    if (error) {
        diag_error(diag, NOWHERE, "cannot read the tuning file %s: %s", path, strerror(error));
    }
    if (error == ENOENT) {
        diag_note(diag, NOWHERE, "`ckgen tune` writes it; or remove `tuning` from [library]");
    }
    return error ? (Tuning){0} : tuning_parse(arena, source, diag);
}

static void write_row(Json *json, Arena *arena, const TuningRow *row) {
    json_begin_object(json, NULL);
    json_inline(json);
    json_string(json, "arch", row->arch);
    json_string(json, "operation", row->operation);
    if (row->first_m) {
        json_int(json, "first_m", row->first_m);
    }
    json_int(json, "m", row->extent[0]);
    json_int(json, "n", row->extent[1]);
    json_int(json, "k", row->extent[2]);
    json_int(json, "batch", row->batch);
    json_int(json, "cus", row->cus);
    json_double(json, "us", round(row->us * 100) / 100);
    json_double(json, "untuned_us", round(row->untuned_us * 100) / 100);
    json_bool(json, "modelled", row->modelled);
    json_string(json, "device", row->device);
    json_string(json, "problem", row->problem);
    json_string(json, "kernel", row->kernel);
    json_int(json, "splits", row->splits);
    json_begin_object(json, "keys");
    const Spec spec = tuning_row_keys(row);
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK; ++key) {
        if (spec.keys[key].given) {
            json_string(json, key_name(key), key_spell(arena, key, &spec.keys[key]));
        }
    }
    json_end_object(json);
    json_end_object(json);
}

void tuning_write(const Tuning *tuning, Text *out) {
    Arena scratch = {0};
    Json json = {.out = out};
    json_begin_object(&json, NULL);
    json_string(&json, "format", format.name);
    json_int(&json, "version", TUNING_VERSION);
    json_begin_array(&json, "rows");
    for (size_t i = 0; i < tuning->count; ++i) {
        write_row(&json, &scratch, &tuning->rows[i]);
    }
    json_end_array(&json);
    json_end_object(&json);
    arena_free(&scratch);
}
