#include "heard.h"

/* An error at the first X. */
static const char *error_in(Arena *arena, const char *text) {
    const Source source = {"in.ini", text, strlen(text)};
    Listener listener;
    diag_error(listen_to(&listener), (Location){&source, strcspn(text, "X")}, "bad %d", 1);
    return heard(&listener, arena);
}

static void an_error_has_its_place_line_and_caret(void **state) {
    assert_string_equal(error_in(arena_of(state), "one\ntwo = X here\nthree"),
                        "in.ini:2:7: error: bad 1\ntwo = X here\n      ^\n");
    assert_string_equal(error_in(arena_of(state), "end"), "in.ini:1:4: error: bad 1\nend\n   ^\n");
    assert_string_equal(error_in(arena_of(state), ""), "in.ini:1:1: error: bad 1\n\n^\n");
}

static void a_column_counts_characters_and_the_caret_follows_tabs(void **state) {
    assert_string_equal(error_in(arena_of(state), "\t\xc3\xa9 X\r\n"),
                        "in.ini:1:4: error: bad 1\n\t\xc3\xa9 X\n\t  ^\n");
}

static void control_characters_do_not_reach_the_terminal(void **state) {
    assert_string_equal(error_in(arena_of(state), "\x1b[2J\xff\xc2\x9bX"),
                        "in.ini:1:7: error: bad 1\n?[2J??X\n      ^\n");
}

static void a_long_line_is_cut_around_the_caret(void **state) {
    Arena *arena = arena_of(state);
    const char *side = repeated(arena, "a", 5000);
    const char *said = error_in(arena, arena_format(arena, "%sX%s", side, side));
    assert_says(said, "in.ini:1:5001: error");
    const char *line = strchr(said, '\n') + 1;
    const char *caret_line = strchr(line, '\n') + 1;
    assert_int_equal(line[strcspn(caret_line, "^")], 'X');
    assert_in_range(strlen(said), 1, 400);
}

static void errors_past_the_limit_are_only_counted(void **state) {
    Listener listener;
    Diagnostics *diag = listen_to(&listener);
    for (int i = 1; i <= DIAG_MAX_PRINTED_ERRORS + 50; ++i) {
        diag_error(diag, NOWHERE, "number %d", i);
    }
    const char *said = heard(&listener, arena_of(state));
    assert_int_equal(diag->errors, DIAG_MAX_PRINTED_ERRORS + 50);
    assert_string_equal(strstr(said, "ckgen: error: number 200"),
                        "ckgen: error: number 200\n"
                        "ckgen: note: only the first 200 errors are shown\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(an_error_has_its_place_line_and_caret),
        FIXTURE_TEST(a_column_counts_characters_and_the_caret_follows_tabs),
        FIXTURE_TEST(control_characters_do_not_reach_the_terminal),
        FIXTURE_TEST(a_long_line_is_cut_around_the_caret),
        FIXTURE_TEST(errors_past_the_limit_are_only_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
