/* UTF-8, suggestions and quoting. */
#include "base/quote.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "heard.h"

static void every_character_reads_back(void **state) {
    (void)state;
    Text text = {0};
    for (uint32_t code = 0; code <= 0x10ffff; code += code == 0xd7ff ? 0x801 : 1) {
        uint32_t read = 0;
        text_clear(&text);
        utf8_append(&text, code);
        if (utf8_decode(text.bytes, text.size, &read) != text.size || read != code ||
            utf8_decode(text.bytes, text.size - 1, &read) != 0) {
            fail_msg("U+%x", code);
        }
    }
    text_free(&text);
}

static void malformed_utf8_is_refused(void **state) {
    (void)state;
    static const char *const cases[] = {"\x80",         "\xc0\xaf",         "\xe0\x80\xaf", "\xc3(",
                                        "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xff"};
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        uint32_t code = 0;
        assert_int_equal(utf8_decode(cases[i], strlen(cases[i]), &code), 0);
    }
}

static void only_a_near_word_is_suggested(void **state) {
    static const char *const words[] = {"tile", "type", "stages", "shapes", "k"};
    assert_string_equal(suggest_nearest("tiel", words, COUNT_OF(words)), "tile");
    assert_string_equal(suggest_nearest("SHAPE", words, COUNT_OF(words)), "shapes");
    assert_null(suggest_nearest("colour", words, COUNT_OF(words)));
    assert_null(suggest_nearest("x", words, COUNT_OF(words)));
    assert_null(suggest_nearest(repeated(arena_of(state), "tile", 99), words, COUNT_OF(words)));
}

static void a_shell_reads_a_quoted_word_back(void **state) {
    static const char *const words[] = {"plain", "", "a b", "it's", "$HOME `id` \\ \"*\"", "a\nb;"};
    Text command = {0};
    Text wanted = {0};
    text_add(&command, "printf '<%s>'");
    for (size_t i = 0; i < COUNT_OF(words); ++i) {
        quote_shell_word(&command, words[i]);
        text_format(&wanted, "<%s>", words[i]);
    }
    assert_string_equal(fixture_run(*state, 0, "%s", text_finish(&command, arena_of(state))),
                        text_finish(&wanted, arena_of(state)));
}

static void make_reads_a_quoted_path_back(void **state) {
    static const char path[] = "a b#c:d$(e)\xc3\xa9.ini";
    Text rule = {0};
    text_add(&rule, "all: ");
    assert_true(quote_make_path(&rule, path));
    text_add(&rule, "\n\t@:$(info $<)\n");
    fixture_write(*state, path, "");
    fixture_write(*state, "Makefile", text_string(&rule));
    assert_says(fixture_run(*state, 0, "make"), path);
    assert_false(quote_make_path(&rule, "a;b") || quote_make_path(&rule, "a\nb") ||
                 quote_make_path(&rule, "a!=b") || quote_make_path(&rule, "a\\"));
    text_free(&rule);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_character_reads_back),    FIXTURE_TEST(malformed_utf8_is_refused),
        FIXTURE_TEST(only_a_near_word_is_suggested), FIXTURE_TEST(a_shell_reads_a_quoted_word_back),
        FIXTURE_TEST(make_reads_a_quoted_path_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
