#include "base/files.h"
#include "emit/host/literal.h"
#include "heard.h"

/* Mostly the bytes that mean something in a literal, so that they meet each other. */
static void a_compiler_reads_the_same_bytes_back(void **state) {
    static const char awkward[] = "?\?/=\\\"\n\r01789*";
    char bytes[20000];
    uint64_t seed = 7;
    for (size_t i = 0; i < sizeof bytes; ++i) {
        bytes[i] = (char)(i % 4 ? (size_t)awkward[pick_below(&seed, sizeof awkward)]
                                : pick_below(&seed, 256));
    }
    Text program = {0};
    text_add(&program, "#include <stdio.h>\nconst char none[] = ");
    literal_spell(&program, "", 0);
    text_add(&program, ", all[] =\n");
    literal_spell(&program, bytes, sizeof bytes);
    text_add(&program,
             ";\nint main(void) { return !fwrite(all, sizeof all - sizeof none, 1, stdout); }");
    fixture_write(*state, "echo.c", text_finish(&program, arena_of(state)));
    fixture_run(*state, 0, "cc -std=c11 -trigraphs -Wall -Werror echo.c -o echo && ./echo >bytes");
    assert_true(files_equal("bytes", bytes, sizeof bytes));
}

int main(void) {
    const struct CMUnitTest tests[] = {FIXTURE_TEST(a_compiler_reads_the_same_bytes_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
