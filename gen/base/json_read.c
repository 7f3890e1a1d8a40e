#include "base/json_read.h"

#include "base/map.h"
#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>

typedef struct JsonReader {
    Arena *arena;
    Diagnostics *diag;
    const Source *source;
    size_t offset;
    int depth;
    Text string;
    bool streams;
    JsonVisitor *visit;
    void *context;
} JsonReader;

static bool read_value(JsonReader *reader, JsonValue *value);

static Location here(const JsonReader *reader) {
    return (Location){.source = reader->source, .offset = reader->offset};
}

static bool refuse(const JsonReader *reader, const char *message) {
    diag_error(reader->diag, here(reader), "%s%s", message,
               reader->offset == reader->source->size ? ", but the file ends" : "");
    return false;
}

/* NUL at the end. */
static char peek(const JsonReader *reader) {
    return (char)(reader->offset < reader->source->size ? reader->source->text[reader->offset] : 0);
}

static bool take_one_of(JsonReader *reader, const char *bytes) {
    const bool found = peek(reader) && strchr(bytes, peek(reader));
    reader->offset += found;
    return found;
}

static bool take_all_of(JsonReader *reader, const char *bytes) {
    const size_t start = reader->offset;
    while (take_one_of(reader, bytes)) {
    }
    return reader->offset > start;
}

static void skip_blanks(JsonReader *reader) {
    take_all_of(reader, " \t\r\n");
}

static bool take_token(JsonReader *reader, const char *token) {
    const size_t size = strlen(token);
    const bool found = reader->source->size - reader->offset >= size &&
                       memcmp(reader->source->text + reader->offset, token, size) == 0;
    reader->offset += found ? size : 0;
    return found;
}

static bool take_mark(JsonReader *reader, const char *mark) {
    skip_blanks(reader);
    return take_token(reader, mark);
}

static bool take_code_unit(JsonReader *reader, uint32_t *unit) {
    char digits[5] = "";
    for (size_t i = 0; i < 4; ++i) {
        digits[i] = peek(reader);
        if (!take_one_of(reader, "0123456789abcdefABCDEF")) {
            return false;
        }
    }
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    return true;
}

/* After a backslash. A character past U+FFFF is spelt as a pair of surrogates. */
static bool take_escape(JsonReader *reader, uint32_t *code) {
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char letter = peek(reader);
    if (take_one_of(reader, letters)) {
        *code = (uint32_t)meanings[strchr(letters, letter) - letters];
        return true;
    }
    if (!take_token(reader, "u") || !take_code_unit(reader, code)) {
        return false;
    }
    if (*code < 0xd800 || *code > 0xdfff) {
        return *code != 0;
    }
    uint32_t low = 0;
    const bool paired = *code < 0xdc00 && take_token(reader, "\\u") &&
                        take_code_unit(reader, &low) && low >= 0xdc00 && low <= 0xdfff;
    *code = 0x10000 + ((*code - 0xd800) << 10) + (low - 0xdc00);
    return paired;
}

/* After the opening quote. */
static bool read_string(JsonReader *reader, const char **text) {
    text_clear(&reader->string);
    while (!take_token(reader, "\"")) {
        const size_t start = reader->offset;
        uint32_t code = 0;
        reader->offset +=
            utf8_decode(reader->source->text + start, reader->source->size - start, &code);
        const bool escaped = code == '\\';
        if (code < ' ' || (escaped && !take_escape(reader, &code))) {
            reader->offset = start;
            return refuse(reader, escaped ? "this escape names no character"
                                          : "expected text in UTF-8, or a closing quote");
        }
        if (escaped) {
            utf8_append(&reader->string, code);
        } else {
            text_append(&reader->string, reader->source->text + start, reader->offset - start);
        }
    }
    *text = arena_copy(reader->arena, reader->string.bytes, reader->string.size);
    return true;
}

static bool take_number(JsonReader *reader) {
    static const char digits[] = "0123456789";
    take_token(reader, "-");
    if (!(take_token(reader, "0") || take_all_of(reader, digits)) ||
        (take_token(reader, ".") && !take_all_of(reader, digits))) {
        return false;
    }
    if (!take_one_of(reader, "eE")) {
        return true;
    }
    take_one_of(reader, "+-");
    return take_all_of(reader, digits);
}

static bool read_word(JsonReader *reader, JsonValue *value) {
    const size_t start = reader->offset;
    const bool truth = take_token(reader, "true");
    if (truth || take_token(reader, "false")) {
        value->kind = JSON_BOOL;
    } else if (take_token(reader, "null")) {
        value->kind = JSON_NULL;
    } else if (take_number(reader)) {
        value->kind = JSON_NUMBER;
    } else {
        return refuse(reader, reader->offset > start ? "expected a digit" : "expected a value");
    }
    value->text = arena_copy(reader->arena, reader->source->text + start, reader->offset - start);
    value->number = value->kind == JSON_NUMBER ? strtod(value->text, NULL) : truth;
    return true;
}

static bool read_key(JsonReader *reader, Map *keys, Arena *scratch, JsonValue *member) {
    skip_blanks(reader);
    member->key_at = here(reader);
    if (!take_token(reader, "\"")) {
        return refuse(reader, "expected a key in double quotes");
    }
    if (!read_string(reader, &member->key)) {
        return false;
    }
    if (map_add(keys, scratch, member->key, member->key)) {
        diag_error(reader->diag, member->key_at, "this object has '%s' twice", member->key);
        return false;
    }
    return take_mark(reader, ":") || refuse(reader, "expected ':'");
}

static bool stream_items(JsonReader *reader, const char *key) {
    Arena *lasting = reader->arena;
    Arena scratch = {0};
    bool sound = true;
    reader->arena = &scratch;
    do {
        JsonValue item = {0};
        sound = read_value(reader, &item);
        if (sound && reader->visit) {
            reader->visit(reader->context, key, &item);
        }
        arena_reset(&scratch);
    } while (sound && take_mark(reader, ","));
    reader->arena = lasting;
    arena_free(&scratch);
    return sound && (take_mark(reader, "]") || refuse(reader, "expected ',' or ']'"));
}

/* After the opening bracket. */
static bool read_items(JsonReader *reader, JsonValue *value) {
    const bool is_object = value->kind == JSON_OBJECT;
    const char *closing = is_object ? "}" : "]";
    if (take_mark(reader, closing)) {
        return true;
    }
    if (reader->streams && !is_object && reader->depth <= 2) {
        return stream_items(reader, value->key ? value->key : "");
    }
    Arena scratch = {0};
    Map keys = {0};
    JsonValue *items = NULL;
    bool sound = true;
    do {
        JsonValue item = {0};
        sound =
            (!is_object || read_key(reader, &keys, &scratch, &item)) && read_value(reader, &item);
        ARENA_PUSH(&scratch, items, value->count, item);
    } while (sound && take_mark(reader, ","));
    value->items = memcpy(ARENA_NEW(reader->arena, JsonValue, value->count), items,
                          value->count * sizeof *items);
    arena_free(&scratch);
    return sound && (take_mark(reader, closing) ||
                     refuse(reader, is_object ? "expected ',' or '}'" : "expected ',' or ']'"));
}

static bool read_value(JsonReader *reader, JsonValue *value) {
    skip_blanks(reader);
    value->at = here(reader);
    if (take_token(reader, "\"")) {
        value->kind = JSON_STRING;
        return read_string(reader, &value->text);
    }
    value->kind = peek(reader) == '{' ? JSON_OBJECT : JSON_ARRAY;
    if (!take_one_of(reader, "{[")) {
        return read_word(reader, value);
    }
    if (reader->depth == JSON_MAX_DEPTH) {
        diag_error(reader->diag, value->at, "this nests more than %d deep", JSON_MAX_DEPTH);
        return false;
    }
    ++reader->depth;
    const bool sound = read_items(reader, value);
    --reader->depth;
    return sound;
}

static const JsonValue *parse(JsonReader reader) {
    const Source *source = reader.source;
    JsonValue *value = ARENA_NEW(reader.arena, JsonValue, 1);
    take_token(&reader, "\xef\xbb\xbf");
    bool sound = read_value(&reader, value);
    skip_blanks(&reader);
    if (sound && reader.offset < source->size) {
        sound = refuse(&reader, "expected the end of the file");
    }
    text_free(&reader.string);
    return sound ? value : NULL;
}

const JsonValue *json_parse(Arena *arena, const Source *source, Diagnostics *diag) {
    return parse((JsonReader){.arena = arena, .diag = diag, .source = source});
}

const JsonValue *json_parse_streaming(Arena *arena, const Source *source, JsonVisitor *visit,
                                      void *context, Diagnostics *diag) {
    return parse((JsonReader){.arena = arena,
                              .diag = diag,
                              .source = source,
                              .streams = true,
                              .visit = visit,
                              .context = context});
}

const JsonValue *json_member(const JsonValue *object, const char *key) {
    for (size_t i = 0; object && object->kind == JSON_OBJECT && i < object->count; ++i) {
        if (strcmp(object->items[i].key, key) == 0) {
            return &object->items[i];
        }
    }
    return NULL;
}

bool json_integer(const JsonValue *value, int64_t *number) {
    const double most = 0x1p53;
    if (!value || value->kind != JSON_NUMBER || value->number < -most || value->number > most) {
        return false;
    }
    *number = (int64_t)value->number;
    return (double)*number == value->number;
}

bool json_check_format(const JsonValue *root, const JsonFormat *format, Diagnostics *diag) {
    const JsonValue *name = json_member(root, "format");
    const JsonValue *version = json_member(root, "version");
    int64_t number = 0;
    if (!name || name->kind != JSON_STRING || strcmp(name->text, format->name) != 0) {
        diag_error(diag, name ? name->at : root->at, "this is no %s; `%s` writes those",
                   format->noun, format->writer);
    } else if (!json_integer(version, &number) || number < 1) {
        diag_error(diag, version ? version->at : root->at, "a %s needs a \"version\", such as %d",
                   format->noun, format->version);
    } else if (number > format->version) {
        diag_error(diag, version->at,
                   "this %s needs a newer ckgen: it has version %s, and this ckgen reads up to %d",
                   format->noun, version->text, format->version);
    } else {
        return true;
    }
    return false;
}
