/* Writes indented JSON as it goes. Between calls, the caller may write the text out and clear it.
 *
 * `key` names a member of the enclosing object; it is NULL in an array and at the top. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

/* Starts as {.out = &text}. */
typedef struct Json {
    Text *out;
    int depth;
    /* The outermost open container that stays on one line is so deep; 0 means none. */
    int inline_depth;
    bool has_members;
} Json;

void json_begin_object(Json *json, const char *key);
void json_end_object(Json *json);
void json_begin_array(Json *json, const char *key);
void json_end_array(Json *json);
/* Keeps the container that has just begun on one line. */
void json_inline(Json *json);

/* NULL gives null. Bytes that are not UTF-8 become U+FFFD. */
void json_string(Json *json, const char *key, const char *string);
void json_int(Json *json, const char *key, int64_t number);
/* Infinities and NaN give null. */
void json_double(Json *json, const char *key, double number);
void json_bool(Json *json, const char *key, bool truth);

#endif
