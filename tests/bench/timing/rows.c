#include "rows.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/json_read.h"
#include "base/map.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const JsonFormat own_format = {"cksim-timed", 1, "list of timed launches", "a benchmark"};
static const JsonFormat survey_format = {"ckgen-survey", 1, "survey", "ckgen survey"};

enum { MOST_CUS = 4096 };
#define MOST_BYTES (INT64_C(1) << 40)

typedef struct Reader {
    Arena *arena;
    Diagnostics *diag;
    const char *folder;
    const JsonValue *objects;
    Map loaded; /* of ckrt_bytes, by their name in `objects` */
} Reader;

/* After an error, gives an empty value of that kind. */
static const JsonValue *member(Reader *self, const JsonValue *object, const char *key,
                               JsonKind kind) {
    static const char *const kinds[] = {[JSON_NUMBER] = "a number",
                                        [JSON_STRING] = "a string",
                                        [JSON_ARRAY] = "an array",
                                        [JSON_OBJECT] = "an object"};
    const JsonValue *value = json_member(object, key);
    if (value && value->kind == kind) {
        return value;
    }
    diag_error(self->diag, value ? value->at : object->at, "\"%s\" must be there, and be %s", key,
               kinds[kind]);
    JsonValue *empty = ARENA_NEW(self->arena, JsonValue, 1);
    *empty = (JsonValue){.kind = JSON_NULL, .at = object->at, .text = ""};
    return empty;
}

static size_t whole(Reader *self, const JsonValue *value, int64_t least, int64_t most) {
    int64_t number = 0;
    if (json_integer(value, &number) && number >= least && number <= most) {
        return (size_t)number;
    }
    if (value->kind != JSON_NULL || value->text[0]) {
        diag_error(self->diag, value->at,
                   "this must be a whole number from %" PRId64 " to %" PRId64, least, most);
    }
    return (size_t)least;
}

static size_t whole_member(Reader *self, const JsonValue *object, const char *key, int64_t least,
                           int64_t most) {
    return whole(self, member(self, object, key, JSON_NUMBER), least, most);
}

static ckrt_bytes hex_member(Reader *self, const JsonValue *object, const char *key) {
    const JsonValue *value = member(self, object, key, JSON_STRING);
    const size_t digits = strlen(value->text);
    uint8_t *bytes = ARENA_NEW(self->arena, uint8_t, digits / 2 + 1);
    if (digits % 2 || strspn(value->text, "0123456789abcdefABCDEF") < digits) {
        diag_error(self->diag, value->at, "\"%s\" must be pairs of hexadecimal digits", key);
    }
    for (size_t i = 0; i < digits / 2; ++i) {
        bytes[i] =
            (uint8_t)strtoul((char[]){value->text[2 * i], value->text[2 * i + 1], 0}, NULL, 16);
    }
    return (ckrt_bytes){bytes, digits / 2};
}

static ckrt_bytes read_file(Reader *self, const char *path, Location at) {
    Text text = {0};
    const int error = files_read(path, FILES_NO_LIMIT, &text);
    if (error) {
        diag_error(self->diag, at, "cannot read %s: %s", path, strerror(error));
    }
    const size_t size = text.size;
    return (ckrt_bytes){(const uint8_t *)text_finish(&text, self->arena), size};
}

static ckrt_bytes read_object(Reader *self, const JsonValue *name) {
    const ckrt_bytes *known = map_get(&self->loaded, name->text);
    if (known) {
        return *known;
    }
    ckrt_bytes *bytes = ARENA_NEW(self->arena, ckrt_bytes, 1);
    const JsonValue *object = json_member(self->objects, name->text);
    if (!object) {
        diag_error(self->diag, name->at, "\"objects\" has no \"%s\"", name->text);
    } else if (json_member(object, "hex")) {
        *bytes = hex_member(self, object, "hex");
    } else {
        const JsonValue *path = member(self, object, "path", JSON_STRING);
        *bytes = read_file(self,
                           *path->text == '/' ? path->text
                                              : files_join(self->arena, self->folder, path->text),
                           path->at);
    }
    map_add(&self->loaded, self->arena, name->text, bytes);
    return *bytes;
}

static void read_triple(Reader *self, const JsonValue *object, const char *key, unsigned *triple) {
    const JsonValue *array = member(self, object, key, JSON_ARRAY);
    if (array->kind == JSON_ARRAY && array->count != 3) {
        diag_error(self->diag, array->at, "\"%s\" must have three numbers", key);
    }
    for (size_t i = 0; i < 3 && i < array->count; ++i) {
        triple[i] = (unsigned)whole(self, &array->items[i], 1, UINT32_MAX);
    }
}

static Pointer read_place(Reader *self, const Row *row, const JsonValue *object,
                          const char *buffer_key, const char *offset_key) {
    const size_t buffer = whole_member(self, object, buffer_key, 0, (int64_t)row->buffer_count - 1);
    const size_t size = row->buffer_count ? row->buffers[buffer].size : 0;
    return (Pointer){0, buffer, whole_member(self, object, offset_key, 0, (int64_t)size)};
}

static RowLaunch read_launch(Reader *self, const Row *row, const JsonValue *item) {
    if (json_member(item, "fill")) {
        return (RowLaunch){.fill = read_place(self, row, item, "fill", "bytes")};
    }
    RowLaunch launch = {
        .object = read_object(self, member(self, item, "object", JSON_STRING)),
        .arguments = hex_member(self, item, "arguments"),
        .symbol = member(self, item, "symbol", JSON_STRING)->text,
        .lds_bytes = (unsigned)whole_member(self, item, "lds_bytes", 0, UINT32_MAX),
    };
    read_triple(self, item, "groups", launch.groups);
    read_triple(self, item, "threads", launch.threads);
    const JsonValue *pointers = member(self, item, "pointers", JSON_ARRAY);
    for (size_t i = 0; i < pointers->count; ++i) {
        Pointer pointer = read_place(self, row, &pointers->items[i], "buffer", "offset");
        pointer.at = whole_member(self, &pointers->items[i], "at", 0,
                                  (int64_t)launch.arguments.size - (int64_t)sizeof(uint64_t));
        ARENA_PUSH(self->arena, launch.pointers, launch.pointer_count, pointer);
    }
    return launch;
}

static ckrt_bytes repeat(Arena *arena, ckrt_bytes pattern, size_t size) {
    uint8_t *bytes = ARENA_NEW(arena, uint8_t, size);
    for (size_t i = 0; pattern.size > 0 && i < size; ++i) {
        bytes[i] = pattern.data[i % pattern.size];
    }
    return (ckrt_bytes){bytes, size};
}

static void read_call(Reader *self, Row *row, const JsonValue *item) {
    const JsonValue *buffers = member(self, item, "buffers", JSON_ARRAY);
    for (size_t i = 0; i < buffers->count; ++i) {
        const JsonValue *own = &buffers->items[i];
        const ckrt_bytes opening =
            json_member(own, "hex") ? hex_member(self, own, "hex") : (ckrt_bytes){0};
        const size_t size = whole_member(self, own, "bytes", (int64_t)opening.size, MOST_BYTES);
        const JsonValue *repeats = json_member(own, "repeats");
        ARENA_PUSH(self->arena, row->buffers, row->buffer_count,
                   (RowBuffer){size, repeats && repeats->number != 0
                                         ? repeat(self->arena, opening, size)
                                         : opening});
    }
    const JsonValue *launches = member(self, item, "launches", JSON_ARRAY);
    for (size_t i = 0; i < launches->count; ++i) {
        const RowLaunch launch = read_launch(self, row, &launches->items[i]);
        ARENA_PUSH(self->arena, row->launches, row->launch_count, launch);
    }
}

/* By the name alone, so that a kernel stays in its half when rows are added. */
static bool is_held_out(const char *kernel) {
    return __builtin_parityll(hash_bytes(HASH_START, kernel, strlen(kernel)));
}

static Row read_row(Reader *self, const JsonValue *item) {
    const JsonValue *arch = member(self, item, "arch", JSON_STRING);
    const JsonValue *code = member(self, item, "code", JSON_STRING);
    const JsonValue *us = member(self, item, "us", JSON_NUMBER);
    Row row = {
        .at = item->at,
        .arch = sim_arch_by_name(arch->text),
        .cus = (unsigned)whole_member(self, item, "cus", 1, MOST_CUS),
        .kernel = member(self, item, "kernel", JSON_STRING)->text,
        .is_assembly = strcmp(code->text, "assembly") == 0,
        .is_measured = strncmp(member(self, item, "label", JSON_STRING)->text, "measured",
                               strlen("measured")) == 0,
        .m = (int64_t)whole_member(self, item, "m", 0, INT32_MAX),
        .n = (int64_t)whole_member(self, item, "n", 0, INT32_MAX),
        .k = (int64_t)whole_member(self, item, "k", 0, INT32_MAX),
        .us = us->number,
    };
    row.is_held_out = is_held_out(row.kernel);
    if (arch->kind == JSON_STRING && !row.arch) {
        diag_error(self->diag, arch->at, "cksim simulates " SIM_ARCH_NAMES);
    }
    if (code->kind == JSON_STRING && !row.is_assembly && strcmp(code->text, "compiled") != 0) {
        diag_error(self->diag, code->at, "\"code\" is \"compiled\" or \"assembly\"");
    }
    if (us->kind == JSON_NUMBER && !(row.us > 0)) {
        diag_error(self->diag, us->at, "a time must be above 0");
    }
    read_call(self, &row, item);
    return row;
}

static bool was_timed(const JsonValue *item) {
    const JsonValue *us = json_member(item, "us");
    const JsonValue *launches = json_member(item, "launches");
    return !(us && us->kind == JSON_NULL) && launches &&
           (launches->kind != JSON_ARRAY || launches->count > 0);
}

void rows_read(Rows *rows, Arena *arena, const char *path, Diagnostics *diag) {
    Reader self = {arena, diag, .folder = files_folder_of(arena, path)};
    const int errors = diag->errors;
    const ckrt_bytes text = read_file(&self, path, NOWHERE);
    Source *source = ARENA_NEW(arena, Source, 1);
    *source = (Source){path, (const char *)text.data, text.size};
    const JsonValue *root = diag->errors == errors ? json_parse(arena, source, diag) : NULL;
    const JsonValue *format = json_member(root, "format");
    const bool is_survey =
        format && format->kind == JSON_STRING && strcmp(format->text, survey_format.name) == 0;
    if (!root || !json_check_format(root, is_survey ? &survey_format : &own_format, diag)) {
        return;
    }
    self.objects = member(&self, root, "objects", JSON_OBJECT);
    const JsonValue *timed = member(&self, root, "timed", JSON_ARRAY);
    for (size_t i = 0; i < timed->count; ++i) {
        if (was_timed(&timed->items[i])) {
            const Row row = read_row(&self, &timed->items[i]);
            ARENA_PUSH(arena, rows->items, rows->count, row);
        }
    }
}

static int compare_rows(const void *left, const void *right) {
    const Row *a = left;
    const Row *b = right;
    const int by_kernel = strcmp(a->kernel, b->kernel);
    return row_device(a) != row_device(b) ? (int)row_device(a) - (int)row_device(b)
           : by_kernel                    ? by_kernel
                                          : (a->us > b->us) - (a->us < b->us);
}

void rows_sort(Rows *rows) {
    qsort(rows->items, rows->count, sizeof *rows->items, compare_rows);
}
