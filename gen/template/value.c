#include "template/value.h"

#include "template/value_layout.h"

#include <string.h>

static Value *new_value(Arena *arena, Value value) {
    Value *copy = ARENA_NEW(arena, Value, 1);
    *copy = value;
    return copy;
}

Value *value_int(Arena *arena, int64_t number) {
    return new_value(arena, (Value){.kind = VALUE_INT, .number = number});
}

static Value *value_bool(Arena *arena, bool truth) {
    return new_value(arena, (Value){.kind = VALUE_BOOL, .number = truth});
}

Value *value_string(Arena *arena, const char *string) {
    return new_value(arena,
                     (Value){.kind = string ? VALUE_STRING : VALUE_NOTHING, .string = string});
}

Value *value_list(Arena *arena) {
    return new_value(arena, (Value){.kind = VALUE_LIST, .members = NULL, .arena = arena});
}

Value *value_record(Arena *arena) {
    return new_value(arena, (Value){.kind = VALUE_RECORD, .members = NULL, .arena = arena});
}

void value_push(Value *list, Value *item) {
    ARENA_PUSH(list->arena, list->members, list->count, (Member){.value = item});
}

Value *value_push_record(Value *list) {
    Value *record = value_record(list->arena);
    value_push(list, record);
    return record;
}

static Member *find_member(const Value *record, const char *name) {
    for (uint32_t i = 0; i < record->count; ++i) {
        Member *member = &record->members[i];
        if (member->name[0] == name[0] && strcmp(member->name, name) == 0) {
            return member;
        }
    }
    return NULL;
}

const Value *value_field(const Value *record, const char *name) {
    const Member *member = find_member(record, name);
    return member ? member->value : NULL;
}

void value_set(Value *record, const char *name, Value *field) {
    Member *member = find_member(record, name);
    if (member) {
        member->value = field;
    } else {
        ARENA_PUSH(record->arena, record->members, record->count,
                   (Member){.name = name, .value = field});
    }
}

void value_set_int(Value *record, const char *name, int64_t number) {
    value_set(record, name, value_int(record->arena, number));
}

void value_set_bool(Value *record, const char *name, bool truth) {
    value_set(record, name, value_bool(record->arena, truth));
}

void value_set_string(Value *record, const char *name, const char *string) {
    value_set(record, name, value_string(record->arena, string));
}

void value_set_format(Value *record, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    value_set_string(record, name, arena_vformat(record->arena, format, arguments));
    va_end(arguments);
}

Value *value_set_record(Value *record, const char *name) {
    Value *field = value_record(record->arena);
    value_set(record, name, field);
    return field;
}

Value *value_set_list(Value *record, const char *name) {
    Value *field = value_list(record->arena);
    value_set(record, name, field);
    return field;
}

const char *value_kind_name(ValueKind kind) {
    static const char *const names[] = {
        [VALUE_NOTHING] = "an absent string",
        [VALUE_INT] = "an integer",
        [VALUE_BOOL] = "a boolean",
        [VALUE_STRING] = "a string",
        [VALUE_LIST] = "a list",
        [VALUE_RECORD] = "a record",
    };
    return names[kind];
}
