#include "emit/report/page.h"

#include "base/quote.h"
#include "emit/templates.h"

#include <string.h>

/* Styles and scripts are carried among the templates, but go into the page as they are. */
static const char *asset(Arena *arena, const char *name) {
    const char *path = arena_format(arena, "pages/%s", name);
    for (size_t i = 0; i < emit_builtin_templates_count; ++i) {
        const Source *source = &emit_builtin_templates[i];
        if (strcmp(source->path, path) == 0) {
            return arena_copy(arena, source->text, source->size);
        }
    }
    return "";
}

/* JSON has a '<' only inside strings, where it might otherwise end the script's element. */
static const char *defused(Arena *arena, const char *json) {
    Text text = {0};
    for (const char *rest = json; *rest;) {
        const size_t plain = strcspn(rest, "<");
        text_append(&text, rest, plain);
        text_add(&text, rest[plain] ? "\\u003c" : "");
        rest += plain + (rest[plain] == '<');
    }
    return text_finish(&text, arena);
}

bool emit_page(const char *name, const char *title, const char *json, Diagnostics *diag,
               Text *out) {
    Arena arena = {0};
    Text quoted = {0};
    quote_markup(&quoted, title);
    Value *root = value_record(&arena);
    value_set_string(root, "title", text_finish(&quoted, &arena));
    value_set_string(root, "data", defused(&arena, json));
    value_set_string(root, "style", asset(&arena, "page.css"));
    value_set_string(root, "helpers", asset(&arena, "page.js"));
    value_set_string(root, "script", asset(&arena, arena_format(&arena, "%s.js", name)));
    Templates *templates = emit_open_templates(NULL, diag);
    const bool sound = templates_render(templates, "pages/page.tpl", root, out);
    templates_close(templates);
    arena_free(&arena);
    return sound;
}
