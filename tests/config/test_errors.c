/* Bad configs: each fault is reported once, at its place, with a way out. */
#include "reading.h"

typedef struct Fault {
    const char *config;
    const char *error; /* after "c.ini:" */
    const char *hint;
} Fault;

static const Fault faults[] = {
    {GEMM "tiel = 64x64x32", "6:1: error: unknown key 'tiel'", "did you mean 'tile'?"},
    {GEMM "colour = red", "6:1: error: unknown key 'colour'", "`ckgen list keys`"},
    {GEMM "TYPE = bf16", "6:1: error: 'type' is set twice", "5:1: note: it is first set here"},
    {GEMM "arch = gfx90a", "6:1: error: 'arch' belongs in [library]", ""},
    {GEMM "stages", "6:1: error: expected 'key = value'", ""},
    {GEMM "stages =", "6:9: error: 'stages' has no value", ""},
    {GEMM "layout = \"rcr", "6:10: error: this quote is never closed", ""},
    {GEMM "layout = rcx", "6:10: error: 'rcx' is no value of layout", "three letters, each r or c"},
    {GEMM "layout = rcr;why", "6:10: error:", "a comment needs a blank before it"},
    {GEMM "c_type = f16 f32", "6:10: error:", "alternatives need commas"},
    {GEMM "c_type = f16, bf61", "6:15: error: 'bf61' is no value", "did you mean 'bf16'?"},
    {GEMM "scheduler = intrawav", "6:13: error:", "did you mean 'intrawave'?"},
    {GEMM "pad_m = maybe", "6:9: error:", "pad_m takes yes or no"},
    {GEMM "tile = 64x64", "6:13: error: expected 3 numbers", "such as 256x256x64"},
    {GEMM "tile = 64x0x32", "6:11: error: 0 is not from 1 to 65536", ""},
    {GEMM "stages = 99999999999999999999", "6:10: error: 99999999999999999999 is not from 1", ""},
    {GEMM "stages = 1-2", "6:11: error: unexpected '-'", "a range is written 1..8"},
    {GEMM "stages = 4..2", "6:10: error: this range is empty", "did you mean 2..4?"},
    {GEMM "stages = 1,,2", "6:12: error: expected a value before this comma", ""},
    {GEMM "vector_a = 3", "6:12: error:", "1, 2, 4, 8, 16 or 32"},
    {GEMM "n = 4,096", "6:6: error:", "no separators"},
    {GEMM "shapes = 1x1x1,\n  2x2x", "7:7: error: expected a whole number", "a list of MxNxK"},
    {GEMM "fallback = yes, no", "6:17: error: fallback takes no alternatives", ""},
    {GEMM "scale = tensor", "6:9: error: scale is for operands of under 16 bits", "a_scale"},
    {GEMM "[gemm.op]\ntype = f16", "6:2: error: there is already a section",
     "4:2: note: it is here"},
    {GEMM "[gemm.op_args]\ntype = f16", "6:2: error:", "both need the C name lib_op_args"},
    {GEMM "[gemm.open]\ntype = f16", "6:2: error:", "lib_open, which is reserved"},
    {GEMM "[gemm.up-proj]\ntype = f16", "6:9: error:", "'up_proj' would do"},
    {GEMM "[gemm.../../x]\ntype = f16", "6:7: error: '../../x' cannot be part of a C name", ""},
    {GEMM "[gemm.two\ntype = f16", "6:10: error: expected ']'", ""},
    {GEMM "[default]", "6:2: error: unknown section [default]", "did you mean [defaults]?"},
    {GEMM "c_type = f16, fp16", "4:2: error: two operations", "listed twice?"},
    {"type = f16\n" GEMM, "1:1: error: 'type' stands before the first section", "[library]"},
    {LIBRARY, "1:1: error: there is no [gemm.NAME] or [moe.NAME] section", ""},
    {LIBRARY "[gemm.op]\na_type = f16", "4:2: error: [gemm.op] has no b_type", "'b_type = bf16'"},
    {LIBRARY "[gemm.op]\ntpye = f16", "5:1: error:", "did you mean 'type'?"},
    {"[gemm.op]\ntype = f16", "1:1: error: there is no [library] section", ""},
};

static const Fault library_faults[] = {
    {"name = lib", "1:2: error: [library] has no arch", "'arch = gfx942, sm_90a'"},
    {"name = lib\narchs = gfx942", "3:1: error:", "did you mean 'arch'?"},
    {"name = lib\narch = gfx942, gfx1030", "3:16: error: unknown arch 'gfx1030'", "gfx950 ("},
    {"name = lib\narch = gfx942, GFX942", "3:16: error: gfx942 is listed twice", ""},
    {"name = ../lib\narch = gfx942", "2:8: error: '../lib' cannot be part of a C name", ""},
    {"name = a*/b\narch = gfx942", "2:9: error:", "'a__b' would do"},
    {"name = 7b\narch = gfx942", "2:8: error: the name '7b' does not begin", "'my_7b' would do"},
    {"name = class\narch = gfx942", "2:8: error: the name 'class' is reserved", "'my_class'"},
    {"name = math\narch = gfx942", "2:8: error:", "hides the system's"},
    {"name = ckrt\narch = gfx942", "2:8: error:", "reserved for ckgen's own code"},
};

static void expect_one_error(Arena *arena, const char *config, const Fault *fault) {
    const Reading reading = read_text(arena, config);
    assert_says(reading.said, arena_format(arena, "c.ini:%s", fault->error));
    assert_says(reading.said, fault->hint);
    assert_says(reading.said, "^\n");
    if (reading.errors != 1) {
        fail_msg("one fault gave %d errors:\n%s", reading.errors, reading.said);
    }
}

static void each_fault_gives_one_error(void **state) {
    Arena *arena = arena_of(state);
    for (size_t i = 0; i < COUNT_OF(faults); ++i) {
        expect_one_error(arena, faults[i].config, &faults[i]);
    }
    for (size_t i = 0; i < COUNT_OF(library_faults); ++i) {
        const Fault *fault = &library_faults[i];
        expect_one_error(arena,
                         arena_format(arena, "[library]\n%s\n[gemm.op]\ntype = f16", fault->config),
                         fault);
    }
}

static void binary_input_is_refused(void **state) {
    assert_says(read_bytes(arena_of(state), "[\0l\0", 4).said, "1:2: error: a NUL byte");
    assert_says(read_bytes(arena_of(state), "\xff\xfe[\0l", 5).said, "save it as UTF-8");
}

static void each_limit_refuses_before_anything_is_built(void **state) {
    Arena *arena = arena_of(state);
    const char *const cases[][2] = {
        {GEMM "tile = 1..10000 x 1..10000 x 1..10000", "1000000000000 combinations; the limit is"},
        {GEMM "n = 1..10001", "10001 operations; the limit is 10000"},
        {arena_format(arena, GEMM "shapes = %s", repeated(arena, "1..9 x 1 x 1, ", 1001)),
         "hold a range; the limit is 1000"},
        {arena_format(arena, GEMM "%s", repeated(arena, "\n", 1 << 20)),
         "the limit is 1048576 bytes"},
        {arena_format(arena, LIBRARY "[gemm.%s]", repeated(arena, "a", 65)), "from 1 to 64"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        const Reading reading = read_text(arena, cases[i][0]);
        assert_says(reading.said, cases[i][1]);
        assert_int_equal(reading.config->operation_count, 0);
    }
}

static void a_damaged_config_is_read_or_refused_with_a_place(void **state) {
    static const char sound[] = LIBRARY
        "[defaults] ; shared\ntype = 'f16', bf16\n[gemm.op]\nepilogue = clamp(-6, 6) | relu\n"
        "shapes = 1..64 step 8 x 64 x 64,\n 8x8x8\ntile: 64 x 32..64 step 32 x 32\n";
    uint64_t seed = 3;
    int refused = 0;
    for (int round = 0; round < 3000; ++round) {
        Arena arena = {0};
        const Reading reading = read_text(&arena, mutated(&arena, sound, &seed));
        if (reading.errors > 0) {
            assert_memory_equal(reading.said, "c.ini:", strlen("c.ini:"));
        } else {
            assert_true(reading.config->operation_count > 0 && reading.config->target_count > 0);
        }
        refused += reading.errors > 0;
        arena_free(&arena);
    }
    assert_int_equal(read_text(arena_of(state), sound).errors, 0);
    assert_in_range(refused, 1000, 2999);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(each_fault_gives_one_error),
        FIXTURE_TEST(binary_input_is_refused),
        FIXTURE_TEST(each_limit_refuses_before_anything_is_built),
        FIXTURE_TEST(a_damaged_config_is_read_or_refused_with_a_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
