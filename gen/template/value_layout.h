/* What a value holds. Only the engine looks inside. */
#ifndef TEMPLATE_VALUE_LAYOUT_H
#define TEMPLATE_VALUE_LAYOUT_H

#include "base/arena.h"

#include <stdint.h>

typedef struct Value Value;

typedef enum ValueKind {
    VALUE_NOTHING, /* a NULL string */
    VALUE_INT,
    VALUE_BOOL,
    VALUE_STRING,
    VALUE_LIST,
    VALUE_RECORD,
} ValueKind;

typedef struct Member {
    const char *name; /* NULL in a list */
    const Value *value;
} Member;

struct Value {
    ValueKind kind;
    uint32_t count; /* of members */
    union {
        int64_t number;
        const char *string;
        Member *members;
    };
    Arena *arena;
};

/* NULL if the record has no such field. */
const Value *value_field(const Value *record, const char *name);

/* "an integer", for messages. */
const char *value_kind_name(ValueKind kind);

#endif
