/* Reads JSON (RFC 8259) into a tree whose values keep their places, for later errors. */
#ifndef BASE_JSON_READ_H
#define BASE_JSON_READ_H

#include "base/diag.h"

#include <stdbool.h>
#include <stdint.h>

enum { JSON_MAX_DEPTH = 64 };

typedef enum JsonKind {
    JSON_NULL,
    JSON_BOOL,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
} JsonKind;

typedef struct JsonValue {
    JsonKind kind;
    Location at;
    const char *key; /* It is NULL but for an object's member. */
    Location key_at;
    const char *text; /* a string, decoded; a number, true, false or null, as it is spelt */
    double number;    /* 0 or 1 for a bool */
    const struct JsonValue *items; /* An array or an object has these, in the file's order. */
    size_t count;
} JsonValue;

/* The source must outlive the tree. Stops at the first error, and then returns NULL. A key that an
 * object has twice is an error, and so is a NUL in a string. */
const JsonValue *json_parse(Arena *arena, const Source *source, Diagnostics *diag);

/* Takes an item of an array that is the root's member `key`. The item does not outlive the call. */
typedef void JsonVisitor(void *context, const char *key, const JsonValue *item);

/* For a file whose tree would be too large. The arrays that are members of the root come back
 * empty, and their items go to `visit` one by one, unless that is NULL. */
const JsonValue *json_parse_streaming(Arena *arena, const Source *source, JsonVisitor *visit,
                                      void *context, Diagnostics *diag);

/* NULL unless `object`, which may be NULL, is an object with that member. */
const JsonValue *json_member(const JsonValue *object, const char *key);

/* False unless `value`, which may be NULL, is a whole number from -2^53 to 2^53. */
bool json_integer(const JsonValue *value, int64_t *number);

/* One of our stored formats. Every version from 1 to `version` is read. */
typedef struct JsonFormat {
    const char *name; /* the value of the member "format" */
    int version;
    const char *noun;   /* "tuning file" */
    const char *writer; /* "ckgen tune" */
} JsonFormat;

/* Reports a file of another format, or of a version that this ckgen does not know. */
bool json_check_format(const JsonValue *root, const JsonFormat *format, Diagnostics *diag);

#endif
