/* The template reader and renderer. A template that would run for long is only read. */
#include "fuzz.h"

#include "template/syntax.h"
#include "template/template.h"

#include <ctype.h>
#include <string.h>

static bool is_quick(const char *text) {
    int loops = 0;
    int calls = 0;
    for (const char *c = text; *c; ++c) {
        loops += strncmp(c, "for", 3) == 0;
        calls += strncmp(c, "call", 4) == 0;
        if (loops > 0 && isdigit((unsigned char)c[0]) && isalnum((unsigned char)c[1])) {
            return false;
        }
    }
    return loops <= 3 && calls <= 3;
}

static Value *make_globals(Arena *arena) {
    Value *globals = value_record(arena);
    value_set_int(globals, "n", 3);
    value_set_bool(globals, "on", true);
    value_set_string(globals, "name", "text");
    value_set_int(value_set_record(globals, "tile"), "m", INT64_MIN);
    Value *rows = value_set_list(globals, "rows");
    value_set_int(value_push_record(rows), "m", 0);
    value_set_string(value_push_record(rows), "m", "");
    return globals;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char other[] = "@macro twice(x)\n    ${x}${x}\n@end\n";
    FuzzInput input;
    fuzz_begin(&input, data, size);
    Map symbols = {0};
    Node *nodes = NULL;
    const Expr *unread = NULL;
    bool sound =
        template_parse(&input.arena, &input.source, &symbols, &input.diag, &nodes, &unread);
    if (sound && is_quick(input.source.text)) {
        const Source files[] = {input.source, {"other", other, sizeof other - 1}};
        Templates *templates = templates_open(files, COUNT_OF(files), NULL, &input.diag);
        Text out = {0};
        sound = templates_render(templates, input.source.path, make_globals(&input.arena), &out);
        text_free(&out);
        templates_close(templates);
    }
    REQUIRE(sound == (input.diag.errors == 0));
    fuzz_end(&input);
    return 0;
}
