#include "program.h"

/* These have ' for each double quote. */
#define WARPS "'warp_m': 2, 'warp_n': 2, 'warp_k': 1, "
#define WARP_TILE "'warp_tile_m': 32, 'warp_tile_n': 32, 'warp_tile_k': 16"
#define SIZES "'tile_m': 64, 'tile_n': 64, 'tile_k': 32, " WARPS WARP_TILE

static void write_json(void **state, const char *path, const char *text) {
    char *json = arena_copy(arena_of(state), text, strlen(text));
    for (char *c = strchr(json, '\''); c; c = strchr(c, '\'')) {
        *c = '"';
    }
    fixture_write(*state, path, json);
}

static void groups_lists_and_ranges_carry_over(void **state) {
    write_json(
        state, "ck.json",
        "{'problem': {'datatype': {'values': ['BF16']}, 'layout_b': {'values': ['c']}},"
        " 'tile_config': {'tile_m': {'min': 64, 'max': 200, 'step': 64},"
        "  'tile_n': {'min': 64, 'max': 192, 'step': 64, 'exclude': [128]},"
        "  'tile_k': {'values': [32, 32]}, " WARPS WARP_TILE "},"
        " 'trait_config': {'pipeline': {'values': ['compv4', 'compv3']},"
        "  'scheduler': {'values': ['intrawave']}, 'epilogue': {'values': ['default']},"
        "  'kPadM': false, 'pad_k': {'values': [true]}, 'persistent': {'values': [false]}}}");
    write_json(state, "sizes.json", "{'problems': [{'M': 1, 'N': 2, 'K': 3}]}");
    assert_string_equal(ckgen(0, "import ck.json sizes.json -o c.ini"),
                        "ckgen: note: kernels: 13; combinations skipped: 0; not carried over: 0\n");
    assert_string_equal(strchr(fixture_read(*state, "c.ini"), '\n') + 1,
                        "; Imported from ck.json.\n; Imported from sizes.json.\n\n"
                        "[library]\nname = ck\narch = gfx942\n\n[gemm.gemm]\n"
                        "type = bf16\nlayout = rcr\nshapes = 1x2x3\n"
                        "tile = 64..192 step 64 x 64 x 32, 64..192 step 64 x 192 x 32\n"
                        "waves = 2 x 2\nmma = 32x32x8\npad_m = no\npad_k = yes\n"
                        "scheduler = intrawave\nstages = 2, 1\nstore = direct\ngrid = tiled\n");
    assert_says(ckgen(0, "c.ini"), "13 kernels");
}

static void a_warp_tile_becomes_the_deepest_instruction_that_fits(void **state) {
    write_json(state, "ck.json", "{" SIZES "}");
    assert_says(ckgen(0, "import ck.json --arch gfx950"), "mma = 32x32x16\n");
    assert_says(ckgen(0, "import ck.json --arch gfx908 --type bf16"), "mma = 32x32x4\n");
}

static void each_loss_is_named_and_stays_a_comment(void **state) {
    write_json(state, "ck.json",
               "{'tile_m': [64, 65], 'tile_n': 64, 'tile_k': 32,\n"
               " 'warp_m': 2, 'warp_n': 2, 'warp_k': [1, 2],\n"
               " 'warp_tile_m': [5, 32], 'warp_tile_n': 32, 'warp_tile_k': 8,\n"
               " 'pipeline': ['compv3', 'mem'], 'k_block_per_cu': 2, 'permute_n': true}");
    const char *said = ckgen(0, "import ck.json -o c.ini");
    static const char *const losses[] = {"tile_m = 65",    "warp_k = 2",     "warp_tile_m = 5",
                                         "pipeline = mem", "k_block_per_cu", "permute_n"};
    for (size_t i = 0; i < COUNT_OF(losses); ++i) {
        assert_says(said, arena_format(arena_of(state), "not carried over: %s:", losses[i]));
        assert_says(fixture_read(*state, "c.ini"),
                    arena_format(arena_of(state), ";   %s:", losses[i]));
    }
    assert_says(said, "ck.json:4:25: note: not carried over: pipeline = mem");
    assert_says(ckgen(0, "c.ini"), "for 1 operation");
}

static void each_type_gets_the_c_that_it_gets_alone(void **state) {
    write_json(state, "ck.json", "{" SIZES "}");
    ckgen(0, "import ck.json --type fp16,bf16,fp8 --layout rcr,rrr -o c.ini");
    const char *list = ckgen(0, "c.ini --op gemm_fp8_rrr,gemm_bf16_rcr");
    assert_says(list, "for 2 operations");
    assert_says(shell("\"$CKGEN\" c.ini --op gemm_fp8_rcr && cat out/kernels/*/*"),
                "C is M x N, f16,");
    assert_says(shell("\"$CKGEN\" c.ini --op gemm_bf16_rcr && cat out/kernels/*/*"),
                "C is M x N, bf16,");
    write_json(state, "ck.json",
               "{'tile_m': 64, 'tile_n': 64, 'tile_k': 64, " WARPS
               "'warp_tile_m': 32, 'warp_tile_n': 32, 'warp_tile_k': 8}");
    assert_says(ckgen(0, "import ck.json --type fp16,fp8"),
                "type = fp8\nc_type = f16\nmma = auto\n");
}

static void stream_k_and_preshuffling_carry_over(void **state) {
    static const char *const cases[][3] = {
        {"ck.json", "'persistent': true, 'streamk_config': {'reduction_strategy': ['tree']}",
         "grid = streamk\nreduction = ordered\n"},
        {"ck.json", "'streamk_config': {}, '_comment': ['Text.']", "grid = streamk\n"},
        {"ck.json", "'pipeline': ['mem', 'preshufflev2']", "preshuffle = yes, no\n"},
        {"gemm_streamk/configs/ck.json", "'persistent': false", "grid = streamk\n"},
        {"gemm_preshuffle/configs/ck.json", "'kPadM': 0", "preshuffle = yes\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        write_json(state, cases[i][0],
                   arena_format(arena_of(state), "{" SIZES ", %s}", cases[i][1]));
        assert_says(ckgen(0, "import %s", cases[i][0]), cases[i][2]);
    }
}

static void another_computation_is_never_written(void **state) {
    static const char *const cases[][3] = {
        {"'pad_m': true", "--type mxfp8", "has mx scales"},
        {"'group_size_k': 128", "", "group_size_k is for a GEMM with scales"},
        {"'trait_config': {'b_preshuffle_quant': false}", "", "is for a GEMM with scales"},
        {"'pipeline': ['compv3', 'regv1']", "", "pipeline = regv1 is unknown"},
        {"'pipeline': 'weight_preshuffle'", "", "is for a GEMM with MX scales"},
        {"'epilogue': 'relu'", "", "epilogue = relu is unknown"},
        {"'structured_sparsity': 'b'", "", "structured_sparsity = b is unknown"},
        {"'multi_abd_config': {'num_d_tensors': 2}", "", "unknown setting 'multi_abd_config'"},
        {"'pad_mm': true", "", "did you mean pad_m?"},
        {"'description': {'scale': 2}", "", "unknown setting 'description'"},
        {"'problems': [{'M': 1, 'N': 2, 'K': 3, 'beta': 1}]", "", "unknown setting 'beta'"},
        {"'datatype': {'values': ['fp16'], 'scale': 2}", "", "unknown setting 'scale'"},
        {"'datatype_a': 'fp8'", "", "datatype_a needs datatype_b"},
        {"'datatype': 'tf32'", "--arch gfx908", "no config is written"},
        {"'datatype': ['fp16', 'tf32']", "--arch gfx908", "gemm_tf32 cannot be built"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        write_json(state, "ck.json", arena_format(arena_of(state), "{" SIZES ", %s}", cases[i][0]));
        assert_says(ckgen(2, "import ck.json %s -o c.ini", cases[i][1]), cases[i][2]);
        fixture_run(*state, 2, "\"$CKGEN\" import ck.json %s >printed", cases[i][1]);
        shell("! test -e c.ini && ! test -s printed");
    }
    write_json(state, "gemm_rowcolquant/configs/ck.json", "{" SIZES "}");
    assert_says(fixture_run(*state, 2, "cd gemm_rowcolquant/configs && \"$CKGEN\" import ck.json"),
                "CK's gemm_rowcolquant, which has scales");
    write_json(state, "tile_engine/ops/new/configs/ck.json", "{" SIZES "}");
    assert_says(ckgen(2, "import tile_engine/ops/new/configs/ck.json"), "ckgen does not know");
}

static void assert_edits_are_kept(void **state, const char *command) {
    static const char *const edits[] = {"$a epilogue = bias", "s/= ck/= mine/", "/^waves/d",
                                        "2i ; Mine.", "s/= rcr/= rrr/"};
    for (size_t i = 0; i < COUNT_OF(edits); ++i) {
        shell("sed '%s' c.ini >mine.ini && cp mine.ini before", edits[i]);
        assert_says(ckgen(2, "%s -o mine.ini", command), "not an unedited config");
        shell("cmp mine.ini before");
    }
}

static void only_an_unedited_import_is_replaced(void **state) {
    write_json(state, "ck.json", "{" SIZES "}");
    ckgen(0, "import ck.json --type bf16 -o c.ini");
    ckgen(0, "import ck.json -o c.ini");
    assert_says(fixture_read(*state, "c.ini"), "type = f16");
    assert_edits_are_kept(state, "import ck.json");
}

static void one_with_no_checksum_is_kept(void **state) {
    write_json(state, "ck.json", "{" SIZES "}");
    ckgen(0, "import ck.json -o c.ini");
    shell("sed -i 1d c.ini && cp c.ini before");
    assert_says(ckgen(2, "import ck.json -o c.ini"), "not an unedited config");
    shell("cmp c.ini before");
}

static void bad_input_writes_nothing(void **state) {
    static const char *const cases[][2] = {
        {"[]", "ck.json:1:1: error: expected an object"},
        {"{'tile_m': 64,}", "ck.json:1:15: error: expected a key"},
        {"{'tile_m': 64}", "ck.json has no tile_n"},
        {"{'tile_m': ['64']}", "1:13: error: expected a whole number"},
        {"{'tile_m': {'min': 1, 'max': 9, 'step': 0}}", "expected a whole number from 1"},
        {"{'tile_m': {'min': 9, 'max': 1}}", "tile_m is left with no value"},
        {"{'tile_m': {'value': [64]}}", "tile_m needs \"values\""},
        {"{'M_tile': 64, " SIZES "}", "tile_m is set twice"},
        {"{'datatype': 'fp17', " SIZES "}", "unknown type 'fp17'"},
        {"{'layout_a': 'x', " SIZES "}", "a layout is \"r\" or \"c\""},
        {"{'problems': [{'M': 1}], " SIZES "}", "a problem needs"},
        {"{'tile_m': {'min': 1, 'max': 10000}, 'tile_n': {'min': 1, 'max': 10000},"
         " 'tile_k': {'min': 1, 'max': 10000}, " WARPS WARP_TILE "}",
         "1000000000000 combinations"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        write_json(state, "ck.json", cases[i][0]);
        assert_says(ckgen(2, "import ck.json -o c.ini"), cases[i][1]);
    }
    write_json(state, "ck.json", "{" SIZES "}");
    assert_says(ckgen(2, "import ck.json -o ./ck.json"), "which is an input");
    assert_says(ckgen(2, "import ck.json --arch sm_90a"), "for AMD's chips");
    assert_says(ckgen(2, "import ck.json --type bf61"), "did you mean 'bf16'?");
    assert_string_equal(shell("ls"), "ck.json\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(groups_lists_and_ranges_carry_over),
        FIXTURE_TEST(a_warp_tile_becomes_the_deepest_instruction_that_fits),
        FIXTURE_TEST(each_loss_is_named_and_stays_a_comment),
        FIXTURE_TEST(each_type_gets_the_c_that_it_gets_alone),
        FIXTURE_TEST(stream_k_and_preshuffling_carry_over),
        FIXTURE_TEST(another_computation_is_never_written),
        FIXTURE_TEST(only_an_unedited_import_is_replaced),
        FIXTURE_TEST(one_with_no_checksum_is_kept),
        FIXTURE_TEST(bad_input_writes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
