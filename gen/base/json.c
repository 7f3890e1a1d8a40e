#include "base/json.h"

#include "base/utf8.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_plain(unsigned char byte) {
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

/* Returns the bytes that it took. */
static size_t add_special(Text *out, const char *text, size_t size) {
    uint32_t code = 0xfffd;
    const size_t bytes = utf8_decode(text, size, &code);
    if (code == '"' || code == '\\') {
        text_format(out, "\\%c", text[0]);
    } else if (code == '\n') {
        text_add(out, "\\n");
    } else if (bytes > 1) {
        text_append(out, text, bytes);
    } else {
        text_format(out, "\\u%04" PRIx32, code);
    }
    return bytes ? bytes : 1;
}

static void add_quoted(Text *out, const char *string) {
    const char *end = string + strlen(string);
    text_add_char(out, '"');
    while (string < end) {
        size_t plain = 0;
        while (is_plain((unsigned char)string[plain])) {
            ++plain;
        }
        text_append(out, string, plain);
        string += plain;
        if (string < end) {
            string += add_special(out, string, (size_t)(end - string));
        }
    }
    text_add_char(out, '"');
}

static void new_line(const Json *json) {
    text_add_char(json->out, '\n');
    text_repeat(json->out, ' ', 2 * (size_t)json->depth);
}

static void begin_member(Json *json, const char *key) {
    if (json->has_members) {
        text_add(json->out, json->inline_depth ? ", " : ",");
    }
    if (json->depth > 0 && !json->inline_depth) {
        new_line(json);
    }
    if (key) {
        add_quoted(json->out, key);
        text_add(json->out, ": ");
    }
    json->has_members = true;
}

static void begin_container(Json *json, const char *key, char bracket) {
    begin_member(json, key);
    text_add_char(json->out, bracket);
    ++json->depth;
    json->has_members = false;
}

static void end_container(Json *json, char bracket) {
    --json->depth;
    if (json->has_members && !json->inline_depth) {
        new_line(json);
    }
    if (json->inline_depth > json->depth) {
        json->inline_depth = 0;
    }
    text_add_char(json->out, bracket);
    json->has_members = json->depth > 0;
    if (json->depth == 0) {
        text_add_char(json->out, '\n');
    }
}

void json_begin_object(Json *json, const char *key) {
    begin_container(json, key, '{');
}

void json_end_object(Json *json) {
    end_container(json, '}');
}

void json_begin_array(Json *json, const char *key) {
    begin_container(json, key, '[');
}

void json_end_array(Json *json) {
    end_container(json, ']');
}

void json_inline(Json *json) {
    if (!json->inline_depth) {
        json->inline_depth = json->depth;
    }
}

void json_string(Json *json, const char *key, const char *string) {
    begin_member(json, key);
    if (string) {
        add_quoted(json->out, string);
    } else {
        text_add(json->out, "null");
    }
}

void json_int(Json *json, const char *key, int64_t number) {
    begin_member(json, key);
    text_format(json->out, "%" PRId64, number);
}

void json_double(Json *json, const char *key, double number) {
    char digits[32] = "null";
    /* The fewest digits that read back as the same number. */
    for (int precision = 15; precision <= 17 && isfinite(number); ++precision) {
        snprintf(digits, sizeof digits, "%.*g", precision, number);
        if (strtod(digits, NULL) == number) {
            break;
        }
    }
    begin_member(json, key);
    text_add(json->out, digits);
}

void json_bool(Json *json, const char *key, bool truth) {
    begin_member(json, key);
    text_add(json->out, truth ? "true" : "false");
}
