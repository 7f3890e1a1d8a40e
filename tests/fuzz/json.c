/* The JSON reader. What it accepts must survive the writer, and a second reading. */
#include "fuzz.h"

#include "base/json.h"
#include "base/json_read.h"

#include <string.h>

static void write_value(Json *json, const JsonValue *value) {
    int64_t number = 0;
    if (value->kind == JSON_ARRAY || value->kind == JSON_OBJECT) {
        (value->kind == JSON_ARRAY ? json_begin_array : json_begin_object)(json, value->key);
        for (size_t i = 0; i < value->count; ++i) {
            write_value(json, &value->items[i]);
        }
        (value->kind == JSON_ARRAY ? json_end_array : json_end_object)(json);
    } else if (json_integer(value, &number)) {
        json_int(json, value->key, number);
    } else {
        json_string(json, value->key, value->text);
    }
}

static const JsonValue *rewrite(FuzzInput *input, const JsonValue *value, Source *copy) {
    Text text = {0};
    write_value(&(Json){.out = &text}, value);
    *copy = (Source){.path = "copy", .size = text.size};
    copy->text = text_finish(&text, &input->arena);
    return json_parse(&input->arena, copy, &input->diag);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FuzzInput input;
    fuzz_begin(&input, data, size);
    const JsonValue *value = json_parse(&input.arena, &input.source, &input.diag);
    REQUIRE(input.diag.errors == !value);
    if (value) {
        Source copies[2];
        value = rewrite(&input, value, &copies[0]);
        REQUIRE(value && rewrite(&input, value, &copies[1]));
        REQUIRE(strcmp(copies[0].text, copies[1].text) == 0);
    }
    fuzz_end(&input);
    return 0;
}
