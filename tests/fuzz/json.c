/* The JSON reader. What it accepts must survive the writer, and a second reading. A
 * sweep's report goes on to all that merge does with it. */
#include "fuzz.h"

#include "sweep/report_json.h"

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

static void merge_report(FuzzInput *input) {
    Report *report = report_parse(&input->arena, &input->source, &input->diag);
    Report *whole =
        report ? report_merge(&input->arena, &report, &input->source.path, 1, &input->diag) : NULL;
    REQUIRE((input->diag.errors == 0) == (whole != NULL));
    if (!whole) {
        return;
    }
    report_compare(&input->arena, whole, report, 0);
    for (const ArchReport *arch = whole->archs; arch < whole->archs + whole->arch_count; ++arch) {
        for (size_t i = 0; i < arch->entry_count; ++i) {
            report_print_entry(&arch->entries[i], input->diag.stream);
        }
        report_print_arch(arch, input->diag.stream);
    }
    Text text = {0};
    report_json(whole, &text);
    report_junit(whole, &text);
    text_free(&text);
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
        merge_report(&input);
    }
    fuzz_end(&input);
    return 0;
}
