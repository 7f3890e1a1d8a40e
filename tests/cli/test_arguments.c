/* The command line, and the commands that only print. */
#include "program.h"

#include "hw/instructions.h"

static void help_covers_every_command(void **state) {
    static const char *const commands[] = {"generate", "build", "verify", "run",
                                           "explain",  "bench", "import", "list"};
    const char *help = ckgen(0, "--help");
    const char *man = ckgen(0, "--man");
    for (size_t i = 0; i < COUNT_OF(commands); ++i) {
        assert_says(help, commands[i]);
        assert_says(man, arena_format(arena_of(state), "\\fB\\&%s\\fI", commands[i]));
        assert_says(ckgen(0, "%s -h", commands[i]), "--arch LIST");
    }
    assert_string_equal(ckgen(2, "%s", ""), help);
    assert_string_equal(ckgen(0, "help build"), ckgen(0, "build --help"));
    assert_says(ckgen(0, "--version"), "ckgen 0.");
}

static void a_bad_command_line_is_explained(void **state) {
    static const char *const cases[][2] = {
        {"verfy c.ini", "did you mean `ckgen verify`?"},
        {"c.ini --arc gfx942", "unknown flag --arc; did you mean --arch?"},
        {"c.ini --device gpu", "--device does not apply to generate"},
        {"c.ini -o", "-o needs a value"},
        {"c.ini --check=yes", "--check takes no value"},
        {"c.ini --check --depfile d", "takes no --depfile"},
        {"c.ini d.ini", "'d.ini' is one word too many"},
        {"build", "build needs CONFIG"},
        {"build c.ini -j0", "-j takes a count from 1"},
        {"explain c.ini --shape 1x2", "--shape takes MxNxK"},
        {"verify c.ini --device cpu", "auto, sim or gpu"},
        {"c.ini --arch gfx950", "--arch names gfx950, which c.ini does not list"},
        {"c.ini --arch mi9", "unknown arch 'mi9'"},
        {"explain c.ini --shape 16x14,336x4096", "the comma in '14,336'"},
        {"verify c.ini --timeout 1,200", "the comma in '1,200'"},
        {"verify c.ini --slack 2,5", "fractions with a point"},
        {"verify c.ini --with 'rows=5,120 a.ld=4,096'", "the comma in '4,096'"},
        {"verify c.ini --with rows=1,024", "the comma in '1,024'"},
        {"c.ini --arch 'mi355x;gfx950:xnack-'", "--arch names gfx950, which c.ini does not list"},
        {"run c.ini --op up --arch gfx942 a=1,000 b=2 -o c.npy", "the comma in '1,000'"},
        {"c.ini --op side", "it has up, down"},
        {"c.ini --templates none", "cannot read the templates in 'none'"},
        {"c.ini -o c.ini/out", "cannot write c.ini/out: Not a directory"},
        {"none.ini", "cannot read none.ini: No such file"},
        {"/dev/zero", "too large for a config"},
        {"list colours", "try archs, types, instructions or keys"},
        {"list keys tile", "only `list instructions` takes a name"},
        {"list instructions v_mfma_f32_32x32x8_f61", "did you mean 'v_mfma_f32_32x32x8_f16'?"},
        {"list instructions v_mfma_f32_32x32x8_f16 --arch sm_80", "is not on sm_80"},
        {"list archs >/dev/full", "cannot write to standard output"},
    };
    fixture_write(*state, "c.ini", SMALL_CONFIG);
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        assert_says(ckgen(2, "%s", cases[i][0]), cases[i][1]);
    }
    assert_string_equal(shell("ls"), "c.ini\n");
}

static void no_report_replaces_a_users_file(void **state) {
    static const char *const cases[][2] = {
        {"c.ini --depfile ./c.ini", "c.ini, which is an input"},
        {"explain c.ini --html c.ini", "c.ini, which is an input"},
        {"explain --html d.ini c.ini", "--html would replace d.ini"},
        {"verify --junit d.ini c.ini", "--junit would replace d.ini"},
        {"inspect --json a.hsaco b.hsaco", "--json would replace a.hsaco"},
        {"bench c.ini --json t.json", "--json would replace t.json"},
    };
    fixture_write(*state, "c.ini", SMALL_CONFIG);
    fixture_write(*state, "d.ini", SMALL_CONFIG);
    fixture_write(*state, "a.hsaco", "\177ELF");
    fixture_write(*state, "t.json", "{\"format\": \"ckgen-tuning\"}");
    const char *before = shell("cat c.ini d.ini a.hsaco t.json");
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        assert_says(ckgen(2, "%s", cases[i][0]), cases[i][1]);
    }
    assert_string_equal(shell("cat c.ini d.ini a.hsaco t.json"), before);
    shell("touch page.html && echo earlier >log");
    ckgen(0, "explain c.ini --html page.html");
    ckgen(0, "explain c.ini --html page.html");
    ckgen(0, "explain c.ini --html /dev/stdout >>log");
}

static void flags_stand_anywhere_in_any_form(void **state) {
    fixture_write(*state, "-c.ini", SMALL_CONFIG);
    assert_says(ckgen(0, "--arch=GFX942 -oa --op lib_up -- -c.ini"),
                "1 kernel for 1 operation on 1 arch, in a;");
    ckgen(0, "--op up generate --check ./-c.ini --output a --arch gfx942");
}

static void list_prints_lane_maps(void **state) {
    const char *mfma = ckgen(0, "list instructions V_MFMA_F32_32X32X8_F16");
    assert_says(mfma, "D, f32: m = lane / 32 * 4 + e % 4 + e / 4 * 8; n = lane % 32; e < 16");
    assert_says(mfma, "33  A[1][4-7] ");
    assert_says(mfma, " D[4-7,12-15,20-23,28-31][1]\n");
    const char *wgmma = ckgen(0, "list instructions wgmma.m64nNk32.s32.s8.s8");
    assert_says(wgmma, "5  A[1,9][4-7,20-23] ");
    assert_says(wgmma, " D[1,9][2-3,10-11,...,250-251]\n");
    for (size_t i = 0; i < instruction_count(); ++i) {
        assert_says(ckgen(0, "list instructions %s", instruction_get(i)->name), "\n    31  ");
    }
}

static void list_prints_the_tables(void **state) {
    assert_says(ckgen(0, "list archs"), "MI300");
    const char *instructions = ckgen(0, "list instructions --arch gfx942");
    assert_says(instructions, "v_mfma_f32_32x32x8_f16");
    assert_null(strstr(instructions, "wgmma"));
    const char *keys = ckgen(0, "list keys");
    for (int word = 0; word < WORD_COUNT; ++word) {
        assert_says(keys, arena_format(arena_of(state), "\n  %s ", key_info(word)->name));
    }
}

static void explain_gives_the_choice_and_the_refusals(void **state) {
    fixture_write(*state, "c.ini", SMALL_CONFIG "pad_m = no\n");
    assert_says(ckgen(0, "explain c.ini"), "lib_down on gfx942");
    assert_says(ckgen(0, "explain c.ini --op down --shape 256X64X64"), "-> gemm_f16_rcr_128x64x32");
    assert_says(ckgen(0, "explain c.ini --op down --shape 100x64x64"), "multiple of 128");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(help_covers_every_command),
        FIXTURE_TEST(a_bad_command_line_is_explained),
        FIXTURE_TEST(no_report_replaces_a_users_file),
        FIXTURE_TEST(flags_stand_anywhere_in_any_form),
        FIXTURE_TEST(list_prints_the_tables),
        FIXTURE_TEST(list_prints_lane_maps),
        FIXTURE_TEST(explain_gives_the_choice_and_the_refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
