/* A config as people and their editors write it means the same as the clean one. */
#include "reading.h"

#include <ctype.h>

static const char clean[] = GEMM "tile = 256x128x64, 64x64x32\npad_m = yes\npad_n = no\n";

static void expect_clean(Arena *arena, const char *bytes, size_t size) {
    const Reading reading = read_bytes(arena, bytes, size);
    assert_string_equal(spell_config(arena, reading), spell_config(arena, read_text(arena, clean)));
    assert_string_equal(reading.config->name, "lib");
    assert_string_equal(reading.config->targets[0]->name, "gfx942");
}

static const char *replaced(Arena *arena, const char *from, const char *to) {
    Text text = {0};
    const char *rest = clean;
    assert_non_null(strstr(clean, from));
    for (const char *at = strstr(rest, from); at; at = strstr(rest, from)) {
        text_format(&text, "%.*s%s", (int)(at - rest), rest, to);
        rest = at + strlen(from);
    }
    text_add(&text, rest);
    return text_finish(&text, arena);
}

static void habits_make_no_difference(void **state) {
    static const char *const habits[][2] = {
        {"[library]", "\xef\xbb\xbf[library]"},
        {"\n", "\r\n"},
        {"\n", "\r"},
        {"\n", " \t\n\n\t"},
        {"\n", " ; it's = [a] comment, caf\xe9\n"},
        {"\n", "\t# \"another\n"},
        {"no\n", "no"},
        {" = ", "="},
        {" = ", ": "},
        {" = ", "\t=\t"},
        {" = ", "\xc2\xa0=\xc2\xa0"},
        {"[gemm.op]", "[ gemm . op ]"},
        {"= lib", "= \"lib\""},
        {"f16", "'float16'"},
        {"f16", "\xe2\x80\x9c"
                "fp16\xe2\x80\x9d"},
        {"256x128x64, 64x64x32", "\"256x128x64\", \"64x64x32\""},
        {"256x128x64, 64x64x32", "\"256x128x64, 64x64x32\""},
        {"256x128x64", "256 X 128 X 64"},
        {"256x128x64", "256\xc3\x97"
                       "128*64"},
        {", ", ", ; large\n    "},
        {"tile = ", "tile =\n    "},
        {"x32", "x32,"},
        {"yes", "True"},
        {"yes", "on"},
        {"yes", "1"},
        {"= no", "= FALSE"},
        {"= no", "= off"},
        {"= no", "= 0"},
    };
    for (size_t i = 0; i < COUNT_OF(habits); ++i) {
        const char *text = replaced(arena_of(state), habits[i][0], habits[i][1]);
        expect_clean(arena_of(state), text, strlen(text));
    }
}

static void letter_case_makes_no_difference(void **state) {
    char upper[sizeof clean];
    for (size_t i = 0; i < sizeof clean; ++i) {
        upper[i] = (char)toupper(clean[i]);
    }
    expect_clean(arena_of(state), upper, strlen(upper));
}

static void utf16_of_either_order_is_read(void **state) {
    const char *text = replaced(arena_of(state), "\n", "\r\n");
    const size_t size = 2 * (strlen(text) + 1);
    for (size_t low = 0; low < 2; ++low) {
        char *bytes = arena_alloc(arena_of(state), size, 1);
        bytes[low] = '\xff';
        bytes[1 - low] = '\xfe';
        for (size_t i = 0; text[i]; ++i) {
            bytes[2 * (i + 1) + low] = text[i];
        }
        expect_clean(arena_of(state), bytes, size);
    }
}

static void an_error_keeps_its_place_in_a_windows_file(void **state) {
    assert_says(read_text(arena_of(state), "\xef\xbb\xbf[library]\r\n\tNmae = lib\r\n").said,
                "c.ini:2:2: error: unknown key 'nmae'; did you mean 'name'?\n\tNmae = lib\n\t^\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(habits_make_no_difference),
        FIXTURE_TEST(letter_case_makes_no_difference),
        FIXTURE_TEST(utf16_of_either_order_is_read),
        FIXTURE_TEST(an_error_keeps_its_place_in_a_windows_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
