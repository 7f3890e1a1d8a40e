/* The template language: what it renders, and how it refuses. */
#include "heard.h"
#include "template/template.h"

#include <inttypes.h>

static const Value *make_globals(Arena *arena) {
    Value *globals = value_record(arena);
    value_set_int(globals, "n", 12);
    value_set_string(globals, "lines", "one\n\ntwo");
    value_set_string(globals, "hostile", "${n} @end");
    value_set_int(value_set_record(globals, "tile"), "m", 64);
    Value *words = value_set_list(globals, "words");
    value_push(words, value_string(arena, "a"));
    value_push(words, value_string(arena, "b"));
    return globals;
}

/* Gives the output, or else the errors. The text starts on line 2. */
static const char *render_from(Arena *arena, const char *folder, const char *text) {
    static const char library[] = "@macro greet(who)\n    hello ${who}\n@end\n";
    text = arena_format(arena, "@takes n, lines, hostile, tile, words, nothing, tiel\n%s", text);
    const Source files[] = {{"t.tpl", text, strlen(text)},
                            {"parts/lib.tpl", library, sizeof library - 1}};
    Listener listener;
    Templates *templates = templates_open(files, COUNT_OF(files), folder, listen_to(&listener));
    Text out = {0};
    const bool sound = templates_render(templates, "t.tpl", make_globals(arena), &out);
    templates_close(templates);
    const char *said = heard(&listener, arena);
    const char *output = text_finish(&out, arena);
    assert_int_equal(listener.diag.errors, !sound);
    return sound ? output : said;
}

static const char *render(void **state, const char *text) {
    return render_from(arena_of(state), NULL, text);
}

static void directives_render(void **state) {
    static const char *const cases[][2] = {
        {"${tile.m / 4 + -n % 5 * 2} ${0x10} ${min(n, 3, 7)} ${len(words)} ${words[1]}",
         "12 16 3 2 b\n"},
        {"${n > 3 and not (n == 4) ? \"y\\\"\" : \"n\"} ${words[0] != \"a\"}", "y\" false\n"},
        {"${false and nothing} ${true or nothing}", "false true\n"},
        {"$${n} {%} $n ${hostile}\n@@end", "${n} {%} $n ${n} @end\n@end\n"},
        {"@# gone\na  \r\n", "a\n"},
        {"@if n < 3\n  a\n@elif n < 20\n  b\n@else\n  c\n@end", "b\n"},
        {"@for i in range(2, 4)\n  ${i} ${loop.index} ${loop.first}\n@end",
         "2 0 true\n3 1 false\n"},
        {"@for i in range(0)\n  never\n@end", ""},
        {"f(\\\n@for w in words\n  ${w}${loop.last ? \"\" : \", \"}\\\n@end\n);", "f(a, b);\n"},
        {"#define A \\\\\n  b", "#define A \\\n  b\n"},
        {"{\n    @if true\n        a\n          b\n    @end\n}", "{\n    a\n      b\n}\n"},
        {"{\n  @call m(n,\n    2)\n}\n@macro m(a, n)\n    x ${a * n}\n      y\n@end",
         "{\n  x 24\n    y\n}\n"},
        {"@macro m(w)\n  ${w} {\n    @body\n  }\n@end\n@for w in words\n  @within m(n)\n"
         "    @within m(0)\n      ${w}\n    @end\n  @end\n@end\n@call m(1)",
         "12 {\n  0 {\n    a\n  }\n}\n12 {\n  0 {\n    b\n  }\n}\n1 {\n}\n"},
        {"{\n  ${lines}\n}", "{\n  one\n\n  two\n}\n"},
        {"@import \"parts/lib.tpl\"\n@import \"parts/${\"lib\"}.tpl\"\n@call greet(n)",
         "hello 12\n"},
        {"@require n > 0, \"never\"\nok", "ok\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        assert_string_equal(render(state, cases[i][0]), cases[i][1]);
    }
}

static void errors_name_their_place(void **state) {
    static const char *const cases[][2] = {
        {"a\n  ${tiel.m}", "t.tpl:3:5: error: unknown name 'tiel'\n  ${tiel.m}\n    ^\n"},
        {"${tiel.m}", "note: did you mean 'tile'?"},
        {"@if false\n${word}\n@end",
         "3:3: error: 'word' is no parameter, and is not in this file's @takes"},
        {"${word}", "note: did you mean 'words'?"},
        {"@macro m()\n@takes n\n@end", "3:1: error: @takes speaks for the whole file"},
        {"@takes n,", "2:10: error: expected a name"},
        {"${tile.k}", "2:8: error: unknown field 'k'"},
        {"${n / 5}", "2:5: error: 12 / 5 is not exact"},
        {"${n % 0}", "2:5: error: division of 12 by zero"},
        {"${0x7fffffffffffffff + 1}", "2:22: error: the result does not fit"},
        {"${words[2]}", "error: index 2 is outside a list of 2"},
        {"${words}", "2:3: error: cannot print"},
        {"${n == \"12\"}", "2:5: error: cannot compare"},
        {"${n", "2:4: error: expected '}'"},
        {"@if n\n@end", "2:5: error: expected"},
        {"a\n@if true\nb", "3:1: error: this block has no @end"},
        {"@end", "2:1: error: this @end belongs to no block"},
        {"@fro i in words", "2:1: error: unknown directive @fro; did you mean @for?"},
        {"@body", "2:1: error: @body belongs in a macro"},
        {"@within none()\n  a", "error: this block has no @end"},
        {"@call none()", "2:7: error: no file imported so far defines a macro 'none'"},
        {"@import \"parts/lib.tpl\"\n@call greet()", "3:7: error: macro 'greet' takes 1 argument"},
        {"@import \"parts/lib.tpl\"\n@call greet(words)", "t.tpl:3:7: note: called from here"},
        {"@import \"parts/lib.tpl\"\n@macro greet()\n@end", "'greet' is defined twice"},
        {"@import \"part/lib.tpl\"", "did you mean 'parts/lib.tpl'?"},
        {"@import \"../t.tpl\"", "2:1: error: '../t.tpl' is no path inside"},
        {"@require n < 0, \"n is ${n}\"", "2:1: error: n is 12"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        assert_says(render(state, cases[i][0]), cases[i][1]);
    }
}

static void limits_stop_a_template_that_would_not(void **state) {
    Arena *arena = arena_of(state);
    assert_says(render(state, "@macro m()\n@call m()\n@end\n@call m()"), "nest more than 64 deep");
    assert_says(render(state, repeated(arena, "@if true\n", 10000)), "nest more than 32 deep");
    assert_says(render(state, arena_format(arena, "${%s", repeated(arena, "(", 100000))),
                "more than 256 terms");
    assert_says(render(state, "@for i in range(0x7fffffffffffffff)\n@end"),
                "limit of 16777216 iterations");
}

static void a_folder_replaces_single_files(void **state) {
    static const char text[] = "@import \"parts/lib.tpl\"\n@call greet(n)";
    fixture_write(*state, "mine/parts/lib.tpl",
                  "\xef\xbb\xbf@macro greet(a)\r\n  hi ${a}\r\n@end\r\n");
    assert_string_equal(render_from(arena_of(state), "mine", text), "hi 12\n");
    fixture_write(*state, "mine/parts/lib.tpl", "@macro greet(a)\n${b}\n@end\n");
    assert_says(render_from(arena_of(state), "mine", text), "mine/parts/lib.tpl:2:3: error");
    fixture_write(*state, "mine/parts/lib.tpl", repeated(arena_of(state), "\n", (1 << 20) + 1));
    assert_says(render_from(arena_of(state), "mine", text), "the limit is 1048576 bytes");
}

static void arithmetic_follows_c(void **state) {
    Arena *arena = arena_of(state);
    uint64_t seed = 5;
    for (int round = 0; round < 300; ++round) {
        int64_t v[5];
        for (size_t i = 0; i < COUNT_OF(v); ++i) {
            v[i] = 2 * (int64_t)pick_below(&seed, 200) - 199;
        }
        const char *text = arena_format(
            arena, "${%" PRId64 " - %" PRId64 " - %" PRId64 " * %" PRId64 " %% %" PRId64 "}", v[0],
            v[1], v[2], v[3], v[4]);
        assert_string_equal(render(state, text),
                            arena_format(arena, "%" PRId64 "\n", v[0] - v[1] - v[2] * v[3] % v[4]));
    }
}

/* render_from() asserts that a failure has exactly one error. */
static void a_damaged_template_renders_or_has_one_error(void **state) {
    static const char sound[] = "@import \"parts/lib.tpl\"\n@macro m(a)\n  @for w in words\n"
                                "    @if loop.last\n      ${w}\\\n    @else\n      @call greet(a)\n"
                                "    @end\n  @end\n@end\n@call m(max(tile.m / 2, n))\n";
    assert_string_equal(render(state, sound), "hello 32\nb");
    uint64_t seed = 6;
    for (int round = 0; round < 3000; ++round) {
        Arena arena = {0};
        render_from(&arena, NULL, mutated(&arena, sound, &seed));
        arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(directives_render),
        FIXTURE_TEST(errors_name_their_place),
        FIXTURE_TEST(limits_stop_a_template_that_would_not),
        FIXTURE_TEST(a_folder_replaces_single_files),
        FIXTURE_TEST(arithmetic_follows_c),
        FIXTURE_TEST(a_damaged_template_renders_or_has_one_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
