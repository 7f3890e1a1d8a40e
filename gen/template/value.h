/* The values that templates read. They live in an arena, and strings are not copied. */
#ifndef TEMPLATE_VALUE_H
#define TEMPLATE_VALUE_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct Value Value;

Value *value_int(Arena *arena, int64_t number);
Value *value_string(Arena *arena, const char *string);
/* A list or a record remembers its arena, and grows in it. */
Value *value_list(Arena *arena);
Value *value_record(Arena *arena);

void value_push(Value *list, Value *item);
/* Appends a new record to a list, and returns it. */
Value *value_push_record(Value *list);

void value_set(Value *record, const char *name, Value *field);
void value_set_int(Value *record, const char *name, int64_t number);
void value_set_bool(Value *record, const char *name, bool truth);
void value_set_string(Value *record, const char *name, const char *string);
void value_set_format(Value *record, const char *name, const char *format, ...) PRINTF_LIKE(3, 4);
/* These add an empty field, and return it. */
Value *value_set_record(Value *record, const char *name);
Value *value_set_list(Value *record, const char *name);

#endif
