/* What is removed from a kernel's text, and what never is. */
#include "emit/kernel/prune.h"
#include "heard.h"

#include "base/random.h"

static const char *pruned(Arena *arena, const char *source) {
    Text out = {0};
    prune_source(arena, source, &out);
    return text_finish(&out, arena);
}

static void what_nothing_names_goes(void **state) {
    static const char *const cases[][2] = {
        {"// One.\nDEVICE int f() { return g(); } // f\n\nDEVICE int g() {\n    return f();\n}\n"
         "\nvoid k() {}\n",
         "void k() {}\n"},
        {"constexpr int A = 1, B = f<1, 2>(3, 4), C = 2, D = C;\nint x = B;\n",
         "constexpr int B = f<1, 2>(3, 4);\nint x = B;\n"},
        {"constexpr int A = 1, B = 2, C = 3, D = A;\nint x = D;\n",
         "constexpr int A = 1, D = A;\nint x = D;\n"},
        {"using T = int;\nvoid k() { asm(\"T\"); /* T */ } // T\n",
         "void k() { asm(\"T\"); /* T */ } // T\n"},
        {"struct S {\n    int a;\n\n    DEVICE int f() const { return a; }\n};\nS s;\n",
         "struct S {\n    int a;\n};\nS s;\n"},
        {"template <class T, int N = 2> struct alignas(8) S {\n    T a;\n};\nint x;\n", "int x;\n"},
        {"DEVICE int f() { return 1; }\nint x = s.f;\n", "int x = s.f;\n"},
        {"constexpr int N = 1;\nvoid k() {\n    constexpr int N = 2, M = 3;\n    f(N);\n}\nM m;\n",
         "void k() {\n    constexpr int N = 2;\n    f(N);\n}\nM m;\n"},
        {"DEVICE int f(const P &p, int a, const Q, int b, int c = 2 * d) { return a; }\nint x = "
         "f;\n",
         "DEVICE int f(const P &, int a, const Q, int, int c = 2 * d) { return a; }\nint x = f;\n"},
        {"namespace n {\nconstexpr int a = 1, b = 2;\n}\nint x = a + n::b;\n",
         "namespace n {\nconstexpr int b = 2;\n}\nint x = a + n::b;\n"},
        {"// Old.\n#if OLD\n#define U(x) \\\n    x\n#else\n#define U(x) 1\n#endif\nint x;\n",
         "int x;\n"},
        {"int x;\n\nnamespace math {\nDEVICE int f() { return 1; }\n} // namespace math\n\nint "
         "y;\n",
         "int x;\n\nint y;\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        assert_string_equal(pruned(arena_of(state), cases[i][0]), cases[i][1]);
    }
}

static void what_may_be_used_unnamed_stays(void **state) {
    static const char *const cases[] = {
        "struct S {\n    DEVICE S() : a{1}, b(2) {}\n    DEVICE operator bool() {}\n};\nS s;\n",
        "struct Piece {\n    int a;\n} pieces[2];\n",
        "namespace n {\nconstexpr int a = 1;\n}\nusing namespace n;\nint x = a;\n",
        "void k() {\n    const int unread = arrive();\n}\n",
        "template <int N>\nextern \"C\" void k() {}\n",
        "#define SWITCH 1\n#include \"mine.h\"\n",
        "DEVICE int f() { return 1; } int x;\n",
        "DEVICE int f() { return 1;\n",
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        assert_string_equal(pruned(arena_of(state), cases[i]), cases[i]);
    }
}

/* Each function calls two others, above or below it, and the kernel calls the first. */
static void exactly_what_is_reached_stays(void **state) {
    enum { FUNCTIONS = 16 };
    Arena *arena = arena_of(state);
    for (int round = 0; round < 200; ++round) {
        int calls[FUNCTIONS][2];
        bool reached[FUNCTIONS] = {true};
        for (int i = 0; i < FUNCTIONS * 2; ++i) {
            calls[i / 2][i % 2] = (int)(random_below((uint64_t)round, i, FUNCTIONS));
        }
        for (int i = 0; i < FUNCTIONS * FUNCTIONS * 2; ++i) {
            reached[calls[i / 2 % FUNCTIONS][i % 2]] |= reached[i / 2 % FUNCTIONS];
        }
        const char *all = "void k() { f0(); }\n";
        const char *wanted = all;
        for (int i = 0; i < FUNCTIONS; ++i) {
            const char *function = arena_format(arena, "// f%d.\nDEVICE void f%d() { f%d(f%d); }\n",
                                                calls[i][0], i, calls[i][0], calls[i][1]);
            all = arena_format(arena, "%s%s", function, all);
            wanted = arena_format(arena, "%s%s", reached[i] ? function : "", wanted);
        }
        assert_string_equal(pruned(arena, all), wanted);
    }
}

static void damaged_text_only_shrinks(void **state) {
    static const char sound[] = "#define D 'x'\n// c\ntemplate <int N> struct S {\n"
                                "    static constexpr int A = N, B = A;\n};\nint x = S<1>::A;\n";
    uint64_t seed = 7;
    for (int round = 0; round < 3000; ++round) {
        const char *text = mutated(arena_of(state), sound, &seed);
        assert_true(strlen(pruned(arena_of(state), text)) <= strlen(text));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(what_nothing_names_goes),
        FIXTURE_TEST(what_may_be_used_unnamed_stays),
        FIXTURE_TEST(exactly_what_is_reached_stays),
        FIXTURE_TEST(damaged_text_only_shrinks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
