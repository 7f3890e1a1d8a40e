#include "base/json_read.h"
#include "program.h"

static const char *snapshot(void **state) {
    return shell("find out -type f -printf '%%p %%T@ %%s\\n' | sort");
}

static void every_config_generates_c_that_compiles(void **state) {
    shell("for config in \"$CONFIGS\"/*.ini; do rm -rf out && \"$CKGEN\" \"$config\" --vendor && "
          "cc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only out/*.c || exit; done");
}

static void the_manifest_describes_the_files(void **state) {
    fixture_write(*state, "c.ini", SMALL_CONFIG "stages = 1, 64\n");
    assert_says(ckgen(0, "c.ini"), "4 kernels for 2 operations on 2 archs, in out; 2 combinations");
    const char *text = fixture_read(*state, "out/manifest.json");
    const Source source = {"manifest.json", text, strlen(text)};
    const JsonValue *root = json_parse(arena_of(state), &source, &(Diagnostics){.stream = stderr});
    assert_string_equal(json_member(root, "version")->text, "1");
    const JsonValue *target = &json_member(root, "targets")->items[1];
    const JsonValue *file = json_member(&json_member(target, "kernels")->items[1], "source");
    const char *path = json_member(file, "path")->text;
    assert_says(path, "kernels/gfx942/gemm_f16_rcr_128x64x32_");
    assert_string_equal(strrchr(path, '.'), ".hip");
    assert_says(shell("sha256sum out/%s", path), json_member(file, "sha256")->text);
    const JsonValue *skipped = json_member(&json_member(target, "operations")->items[1], "skipped");
    assert_string_equal(json_member(skipped->items, "settings")->text,
                        "tile = 128x64x32, stages = 64");
}

static void a_bad_config_gets_every_error_and_the_output_stays(void **state) {
    fixture_write(*state, "c.ini", SMALL_CONFIG);
    ckgen(0, "c.ini");
    const char *before = snapshot(state);
    fixture_write(*state, "c.ini",
                  SMALL_CONFIG "stagse = 2\n[gemm.big]\ntile = 256x256x64\nstages = 2\n"
                               "[gemm.odd]\nlayout = abc\n");
    const char *said = ckgen(2, "c.ini");
    assert_says(said, "c.ini:11:1: error: unknown key 'stagse'; did you mean 'stages'?\n"
                      "stagse = 2\n^\n");
    assert_says(said,
                "c.ini:13:8: error: tile 256x256x64 with stages = 2 needs 131072 bytes of LDS");
    assert_says(said, "c.ini:16:10: error: 'abc' is no value of layout");
    assert_string_equal(snapshot(state), before);
}

static void a_failure_half_way_leaves_the_output(void **state) {
    fixture_write(*state, "c.ini", SMALL_CONFIG);
    ckgen(0, "c.ini --op up");
    const char *before = snapshot(state);
    fixture_write(*state, "mine/host/header.tpl", "@macro header()\n${nmae}\n@end\n@takes nmae\n");
    assert_says(ckgen(2, "c.ini --templates mine"),
                "mine/host/header.tpl:2:3: error: unknown name");
    assert_says(fixture_run(*state, 2, "ulimit -f 8; \"$CKGEN\" c.ini"), "File too large");
    assert_says(ckgen(2, "c.ini --depfile 'a;b'"), "a depfile cannot name 'a;b'");
    assert_string_equal(snapshot(state), before);
    ckgen(2, "c.ini --templates mine -o new/folder");
    shell("! test -e new");
}

static void the_bytes_depend_on_nothing_but_the_config(void **state) {
    static const char place[] = "\"\\$(x) d\xc3\xa9j\xc3\xa0 vu */\"";
    fixture_write(*state, "c.ini", SMALL_CONFIG);
    ckgen(0, "c.ini");
    shell("mkdir %s && cd %s && (echo '; */ \"<&'; cat ../c.ini) | tr a-z A-Z | sed 's/$/\\r/' | "
          "iconv -t UTF-16 >other.ini && LC_ALL=C \"$CKGEN\" \"$PWD/other.ini\" -o \"$PWD/o\" && "
          "diff -r o ../out",
          place, place);
}

static void check_follows_the_config(void **state) {
    fixture_write(*state, "c.ini", SMALL_CONFIG);
    ckgen(0, "c.ini --vendor -o 'our gemms'");
    assert_says(fixture_read(*state, "our gemms/README.md"),
                "    ckgen generate c.ini --vendor -o 'our gemms'\n");
    assert_says(fixture_read(*state, "our gemms/LICENSE"), "Permission is hereby granted");
    shell("cp -R 'our gemms' out");
    assert_string_equal(ckgen(0, "./c.ini --vendor --check"), "out is up to date\n");
    fixture_write(*state, "c.ini", SMALL_CONFIG "pad_m = no\n");
    const char *before = snapshot(state);
    const char *said = ckgen(1, "c.ini --vendor --check");
    assert_says(said, "out/lib.c differs");
    assert_says(said, ".inc is no longer made");
    assert_null(strstr(said, "lib.h"));
    assert_string_equal(snapshot(state), before);
}

static void check_names_an_edited_readme(void **state) {
    static const char *const edits[] = {"$a Mine.", "3i Mine.", "/^    ckgen/a Mine.",
                                        "/^    ckgen/d"};
    fixture_write(*state, "c.ini", SMALL_CONFIG);
    for (size_t i = 0; i < COUNT_OF(edits); ++i) {
        ckgen(0, "c.ini --vendor");
        shell("sed -i '%s' out/README.md", edits[i]);
        assert_says(ckgen(1, "c.ini --vendor --check"), "out/README.md differs");
    }
}

static void no_file_of_the_library_replaces_another(void **state) {
    static const char *const cases[][3] = {
        {"true", "c.ini --depfile out/lib.h", "--depfile and the library would both be written"},
        {"true", "c.ini --depfile out/.lib.ckgen", "would both be written"},
        {"true", "c.ini --depfile out/kernels", "where the library needs to write"},
        {"true", "c.ini --depfile out", "where the library needs to write"},
        {"ln -s out/lib.c link", "c.ini --depfile link", "where the library needs to write"},
        {"mkdir out && echo mine >out/README.md", "c.ini --vendor", "would replace out/README.md"},
        {"mkdir out && echo mine >out/.lib.ckgen", "c.ini", "would replace out/.lib.ckgen"},
        {"mkdir out && ln c.ini out/lib.h", "c.ini", "c.ini, which is an input"},
        {"mkdir mine", "c.ini --templates mine --depfile mine/kernel.tpl", "which is an input"},
        {"\"$CKGEN\" c.ini --vendor && echo mine >out/LICENSE", "c.ini --vendor",
         "replace out/LICENSE"},
        /* With this compiler, the status would be 3 if the build began. */
        {"\"$CKGEN\" c.ini && for f in out/kernels/*/*; do echo mine >\"${f%.hip}.hsaco\"; done",
         "build c.ini --compiler /no/clang", ".hsaco, which is not a file that ckgen generated"},
    };
    static const char listing[] = "find . -type f -exec cksum {} + -o -print | sort";
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        fixture_write(*state, "c.ini", SMALL_CONFIG);
        shell("rm -rf out link mine && %s", cases[i][0]);
        const char *before = shell("%s", listing);
        assert_says(ckgen(2, "%s", cases[i][1]), cases[i][2]);
        assert_string_equal(shell("%s", listing), before);
    }
}

static void files_without_the_notice_are_still_ours(void **state) {
    fixture_write(*state, "c.ini", SMALL_CONFIG);
    fixture_write(*state, "mine/host/notice.tpl",
                  "@macro notice()\n@end\n@macro allow_long_strings()\n@end\n");
    ckgen(0, "c.ini --templates mine --vendor");
    ckgen(0, "c.ini --templates mine --vendor --op up");
    ckgen(0, "c.ini");
    assert_string_equal(shell("LC_ALL=C ls out"), "kernels\nlib.c\nlib.h\nmanifest.json\n");
}

static void the_depfile_names_every_input(void **state) {
    fixture_write(*state, "a $b#.ini", SMALL_CONFIG);
    fixture_write(*state, "mine/host/notice.tpl",
                  "@macro notice()\n/* Ours. */\n@end\n@macro allow_long_strings()\n@end\n");
    ckgen(0, "'a $b#.ini' --templates mine/ --depfile deps/lib.d");
    const char *rule = fixture_read(*state, "deps/lib.d");
    assert_says(rule, "deps/lib.d out/lib.h out/lib.c: \\\n  a\\ $$b\\#.ini \\\n");
    assert_says(rule, "  mine/host/notice.tpl \\\n");
    assert_says(rule, "/ckgen:\n");
    assert_says(fixture_read(*state, "out/lib.h"), "/* Ours. */");

    /* Make's answer to -q is whether anything is to be done. A new template counts. */
    fixture_write(*state, "Makefile", "include deps/lib.d\nout/lib.c:\n\tfalse\n");
    shell("make -q out/lib.c && find . -exec touch -r out/lib.c {} + && sleep 0.05");
    fixture_write(*state, "mine/scheduler/grid.tpl", "");
    fixture_run(*state, 1, "make -q out/lib.c");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_config_generates_c_that_compiles),
        FIXTURE_TEST(the_manifest_describes_the_files),
        FIXTURE_TEST(a_bad_config_gets_every_error_and_the_output_stays),
        FIXTURE_TEST(a_failure_half_way_leaves_the_output),
        FIXTURE_TEST(the_bytes_depend_on_nothing_but_the_config),
        FIXTURE_TEST(check_follows_the_config),
        FIXTURE_TEST(check_names_an_edited_readme),
        FIXTURE_TEST(no_file_of_the_library_replaces_another),
        FIXTURE_TEST(files_without_the_notice_are_still_ours),
        FIXTURE_TEST(the_depfile_names_every_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
