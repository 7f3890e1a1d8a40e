/* The built-in templates, and folders that replace them. */
#include "emit/templates.h"
#include "heard.h"

static void builtins_read_all_that_they_take_and_nothing_else(void **state) {
    (void)state;
    Diagnostics diag = {.stream = stderr};
    Templates *templates = emit_open_templates(NULL, &diag);
    for (size_t i = 0; i < emit_builtin_templates_count; ++i) {
        if (strstr(emit_builtin_templates[i].path, ".tpl")) {
            templates_check_file(templates, emit_builtin_templates[i].path);
        }
    }
    templates_close(templates);
    assert_int_equal(diag.errors, 0);
}

static void a_value_that_is_never_read_is_named(void **state) {
    static const char text[] = "@takes a, b\n@macro m(b)\n${a}${b}\n@end\n";
    Listener listener;
    Templates *templates =
        templates_open(&(Source){"t.tpl", text, sizeof text - 1}, 1, NULL, listen_to(&listener));
    assert_false(templates_check_file(templates, "t.tpl"));
    templates_close(templates);
    assert_says(heard(&listener, arena_of(state)), "t.tpl:1:11: error: this file takes 'b'");
}

static const char *complaints(void **state, const char *folder) {
    Listener listener;
    Templates *templates = emit_open_templates(folder, listen_to(&listener));
    assert_int_equal(templates == NULL, listener.diag.errors > 0);
    templates_close(templates);
    return heard(&listener, arena_of(state));
}

static void a_file_that_replaces_nothing_names_the_nearest(void **state) {
    static const char *const cases[][2] = {
        {"parts/banner.tpl", "common/banner.tpl"},      {"dialect/hip.tpl", "arch/hip.tpl"},
        {"loop/staged.tpl", "mainloop/multistage.tpl"}, {"store/tma.tpl", "epilogue/store/tma.tpl"},
        {"templates/kernel.tpl", "kernel.tpl"},         {"host/heder.tpl", "host/header.tpl"},
        {"pages/pgae.css", "pages/page.css"},           {"common/banner.tmpl", "common/banner.tpl"},
    };
    Arena *arena = arena_of(state);
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        const char *path = arena_format(arena, "%zu/%s", i, cases[i][0]);
        fixture_write(*state, path, "");
        const char *said = complaints(state, arena_format(arena, "%zu", i));
        assert_says(said, arena_format(arena, "%s replaces no template", path));
        assert_says(said, arena_format(arena, "the nearest built-in path is '%s'", cases[i][1]));
    }
}

static void a_file_that_a_replacement_imports_has_an_effect(void **state) {
    fixture_write(*state, "mine/README.md", "");
    fixture_write(*state, "mine/kernel.tpl~", "");
    fixture_write(*state, "mine/kernel.tpl.orig", "");
    fixture_write(*state, "mine/.git/old.tpl", "");
    fixture_write(*state, "mine/kernel.tpl",
                  "@takes dialect\n@import \"arch/${dialect}.tpl\"\n"
                  "@if false\n@import \"own/a.tpl\"\n@end\n");
    fixture_write(*state, "mine/own/a.tpl", "@takes arch\n@import \"chips/${arch}.tpl\"\n");
    fixture_write(*state, "mine/chips/gfx942.tpl", "@import \"own/a.tpl\"\n");
    assert_string_equal(complaints(state, "mine"), "");

    /* The built-in outline has that first import too, and it never leads here. */
    fixture_write(*state, "mine/arch/amd.tpl", "@import \"own/b.tpl\"\n");
    fixture_write(*state, "mine/own/b.tpl", "");
    assert_says(complaints(state, "mine"), "mine/arch/amd.tpl replaces no template");
    assert_says(complaints(state, "mine"), "mine/own/b.tpl replaces no template");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(builtins_read_all_that_they_take_and_nothing_else),
        FIXTURE_TEST(a_value_that_is_never_read_is_named),
        FIXTURE_TEST(a_file_that_replaces_nothing_names_the_nearest),
        FIXTURE_TEST(a_file_that_a_replacement_imports_has_an_effect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
