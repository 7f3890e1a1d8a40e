/* The writer and the reader. */
#include "base/json.h"
#include "base/json_read.h"
#include "base/utf8.h"
#include "heard.h"

#include <math.h>

static const JsonValue *parse(Arena *arena, const char *text, const char **said) {
    Source *source = ARENA_NEW(arena, Source, 1);
    /* Without its NUL, so that a read past the end is caught. */
    *source = (Source){"in.json", memcpy(arena_alloc(arena, strlen(text), 1), text, strlen(text)),
                       strlen(text)};
    Listener listener;
    const JsonValue *value = json_parse(arena, source, listen_to(&listener));
    *said = heard(&listener, arena);
    assert_int_equal(listener.diag.errors, value == NULL);
    return value;
}

static void the_writer_indents_and_escapes(void **state) {
    Text text = {0};
    Json json = {.out = &text};
    json_begin_object(&json, NULL);
    json_string(&json, "a\"", "\\\n\x01\xff\xc3\xa9");
    json_begin_array(&json, "line");
    json_inline(&json);
    json_double(&json, NULL, 0.1);
    json_double(&json, NULL, NAN);
    json_bool(&json, NULL, true);
    json_end_array(&json);
    json_begin_array(&json, "empty");
    json_end_array(&json);
    json_end_object(&json);
    assert_string_equal(text_finish(&text, arena_of(state)),
                        "{\n  \"a\\\"\": \"\\\\\\n\\u0001\\ufffd\xc3\xa9\",\n"
                        "  \"line\": [0.1, null, true],\n  \"empty\": []\n}\n");
}

static void the_reader_gives_values_and_their_places(void **state) {
    const char *said = NULL;
    const JsonValue *root = parse(
        arena_of(state),
        "{\"n\": [-1.5e2, 2.5, 1e30, true, null],\r\n \"s\": \"\\ud83d\\ude00\\t\\/\"}", &said);
    const JsonValue *items = json_member(root, "n")->items;
    int64_t number = 0;
    assert_true(json_integer(&items[0], &number) && number == -150);
    assert_false(json_integer(&items[1], &number) || json_integer(&items[2], &number) ||
                 json_integer(&items[3], &number) || json_integer(NULL, &number));
    assert_true(items[3].kind == JSON_BOOL && items[3].number == 1 && items[4].kind == JSON_NULL);
    assert_string_equal(json_member(root, "s")->text, "\xf0\x9f\x98\x80\t/");
    assert_int_equal(diag_line_number(json_member(root, "s")->at), 2);
    assert_null(json_member(json_member(root, "none"), "none"));
}

static void the_reader_names_each_fault(void **state) {
    static const char *const cases[][2] = {
        {"", "1:1: error: expected a value, but the file ends"},
        {"[1,]", "1:4: error: expected a value"},
        {"[01]", "1:3: error: expected ',' or ']'"},
        {"[1.]", "1:4: error: expected a digit"},
        {"[NaN]", "1:2: error: expected a value"},
        {"{\"a\": 1,}", "1:9: error: expected a key"},
        {"{\"a\" 1}", "1:6: error: expected ':'"},
        {"{\"a\": 1, \"a\": 2}", "1:10: error: this object has 'a' twice"},
        {"\"abc", "1:5: error: expected text in UTF-8, or a closing quote, but the file ends"},
        {"\"a\xff\"", "1:3: error: expected text in UTF-8"},
        {"\"\\ud800x\"", "1:2: error: this escape names no character"},
        {"\"\\u0000\"", "1:2: error: this escape"},
        {"\"\\u12", "1:2: error: this escape"},
        {"{} {}", "1:4: error: expected the end of the file"},
    };
    const char *said = NULL;
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        assert_null(parse(arena_of(state), cases[i][0], &said));
        assert_says(said, cases[i][1]);
    }
    assert_null(parse(arena_of(state), repeated(arena_of(state), "[", 1000000), &said));
    assert_says(said, "1:65: error: this nests more than 64 deep");
}

static void what_is_written_reads_back(void **state) {
    Arena *arena = arena_of(state);
    uint64_t seed = 2;
    for (int round = 0; round < 500; ++round) {
        Text text = {0};
        for (size_t i = pick_below(&seed, 12); i > 0; --i) {
            utf8_append(&text, (uint32_t)(1 + pick_below(&seed, i % 2 ? 0x80 : 0xd000)));
        }
        const char *string = text_finish(&text, arena);
        const double number = ldexp((double)pick_below(&seed, 1U << 30) / 3, round * 4 - 1020);
        Json json = {.out = &text};
        json_begin_object(&json, NULL);
        json_double(&json, string, number);
        json_end_object(&json);
        const char *written = text_finish(&text, arena);
        const char *said = NULL;
        const JsonValue *member = json_member(parse(arena, written, &said), string);
        assert_true(member && member->number == number);
        parse(arena, mutated(arena, written, &seed), &said);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_writer_indents_and_escapes),
        FIXTURE_TEST(the_reader_gives_values_and_their_places),
        FIXTURE_TEST(the_reader_names_each_fault),
        FIXTURE_TEST(what_is_written_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
