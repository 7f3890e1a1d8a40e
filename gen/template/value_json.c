#include "template/value_json.h"

#include "template/value_layout.h"

static bool is_pair(const Value *value) {
    return value->kind == VALUE_RECORD && value->count == 2 && value_field(value, "name") &&
           value_field(value, "value");
}

static void write_members(Json *json, const char *key, const Value *value) {
    const bool pairs =
        value->kind == VALUE_LIST && value->count > 0 && is_pair(value->members[0].value);
    const bool object = pairs || value->kind == VALUE_RECORD;
    (object ? json_begin_object : json_begin_array)(json, key);
    json_inline(json);
    for (uint32_t i = 0; i < value->count; ++i) {
        const Member *member = &value->members[i];
        if (pairs) {
            value_write_field(json, value_field(member->value, "name")->string, member->value,
                              "value");
        } else if (!object || member->value->kind != VALUE_NOTHING) {
            value_write_json(json, member->name, member->value);
        }
    }
    (object ? json_end_object : json_end_array)(json);
}

void value_write_json(Json *json, const char *key, const Value *value) {
    if (value->kind == VALUE_LIST || value->kind == VALUE_RECORD) {
        write_members(json, key, value);
    } else if (value->kind == VALUE_INT) {
        json_int(json, key, value->number);
    } else if (value->kind == VALUE_BOOL) {
        json_bool(json, key, value->number != 0);
    } else {
        json_string(json, key, value->kind == VALUE_STRING ? value->string : NULL);
    }
}

void value_write_field(Json *json, const char *key, const Value *record, const char *name) {
    value_write_json(json, key, value_field(record, name));
}
