/* The names that other tools print, and numbers as people write them. */
#include "reading.h"

#include "hw/spellings.h"

static const char *archs_of(Arena *arena, const char *list) {
    const Reading reading = read_text(
        arena, arena_format(arena, "[library]\nname = l\narch = %s\n[gemm.op]\ntype = f16", list));
    assert_string_equal(reading.said, "");
    Text names = {0};
    for (size_t i = 0; i < reading.config->target_count; ++i) {
        text_format(&names, "%s%s", i ? " " : "", reading.config->targets[i]->name);
    }
    return text_finish(&names, arena);
}

static const char *keys_of(Arena *arena, const char *lines) {
    return spell_config(arena, read_text(arena, arena_format(arena, LIBRARY "%s", lines)));
}

static void archs_go_by_many_names(void **state) {
    static const char *const cases[][2] = {
        {"gfx942:sramecc+:xnack-", "gfx942"},
        {"gfx908:xnack-;gfx90a:xnack+;gfx90a:xnack-;gfx942", "gfx908 gfx90a gfx942"},
        {"gfx90a,\n  gfx942:sramecc+:xnack-", "gfx90a gfx942"},
        {"\"gfx90a; gfx942;\" ; gfx950", "gfx90a gfx942"},
        {"amdgcn-amd-amdhsa--gfx950", "gfx950"},
        {"MI300X, mi325x, MI250X, MI-100, AMD Instinct MI355X", "gfx942 gfx90a gfx908 gfx950"},
        {"NVIDIA H100 80GB HBM3, NVIDIA A100-SXM4-80GB", "sm_90a sm_80"},
        {"NVIDIA GeForce RTX 4090", "sm_80"},
        {"8.0 8.6 9.0+PTX", "sm_80 sm_90a"},
        {"80-real;90a-virtual", "sm_80 sm_90a"},
        {"sm_90, sm90, 90a, 9.0, 9.0a, compute_90a, h200, hopper", "sm_90a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        assert_string_equal(archs_of(arena_of(state), cases[i][0]), cases[i][1]);
    }
    for (size_t i = 0; i < target_count(); ++i) {
        assert_string_equal(archs_of(arena_of(state), target_get(i)->name), target_get(i)->name);
    }
}

static void other_chips_are_not_taken_for_ours(void **state) {
    Arena *arena = arena_of(state);
    static const char *const names[] = {"gfx940", "gfx942:fast+",  "sm_100", "7.5",
                                        "b200",   "mi50",          "nvidia", ";",
                                        "9",      "gfx9-4-generic"};
    for (size_t i = 0; i < COUNT_OF(names); ++i) {
        assert_says(read_text(arena, arena_format(arena, "[library]\narch =%s", names[i])).said,
                    "error: unknown arch");
    }
}

static void values_go_by_many_names(void **state) {
    Arena *arena = arena_of(state);
    static const char *const cases[][2] = {
        {"type = torch.bfloat16", "type = bf16"},
        {"type = torch.float8_e4m3fnuz", "type = e4m3fnuz"},
        {"type = torch.float4_e2m1fn_x2", "type = fp4"},
        {"type = np.float32, tl.float8e4nv,\n ck::half_t", "type = f32, e4m3, f16"},
        {"type = __nv_bfloat16, int8_t, fp8-e5m2", "type = bf16, i8, e5m2"},
        {"type = MXFP4", "type = fp4\nscale = mx"},
        {"type = mxfp4\nscale = mx", "type = fp4\nscale = mx"},
        {"a_type = mxfp8\nb_type = mxfp4", "a_type = e4m3\nb_type = fp4\nscale = mx"},
        {"type = mxfp4\n[defaults]\nscale = block", "type = fp4\nscale = mx"},
        {"type = i8\nscale = per_token", "type = i8\nscale = channel"},
        {"type = i8\na_scale = per-tensor\nb_scale = Per Channel",
         "type = i8\na_scale = tensor\nb_scale = channel"},
        {"type = f16\ngrid = stream-k\nsparse = no", "type = f16\ngrid = streamk\nsparse = none"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        assert_string_equal(keys_of(arena, arena_format(arena, "[gemm.op]\n%s", cases[i][0])),
                            keys_of(arena, arena_format(arena, "[gemm.op]\n%s", cases[i][1])));
    }
    for (TypeId id = 0; id < TYPE_COUNT; ++id) {
        assert_ptr_equal(type_find(type_get(id)->name), type_get(id));
    }
    assert_string_equal(keys_of(arena, "[gemm.op]\ntype = e4m3, mxfp8"),
                        "op_e4m3 a_type=e4m3 b_type=e4m3\n"
                        "op_mxfp8 a_type=e4m3 b_type=e4m3 a_scale=mx b_scale=mx\n");
    assert_says(read_text(arena, LIBRARY "[gemm.op]\ntype = mxfp4\nscale = block").said,
                "6:9: error: mxfp4 has mx scales");
    assert_says(read_text(arena, GEMM "c_type = mxfp8").said, "'mxfp8' is no value of c_type");
    assert_says(read_text(arena, GEMM "pad_m = -1").said, "'-1' is no value of pad_m");
}

static void auto_undoes_a_default_type(void **state) {
    Arena *arena = arena_of(state);
    static const char *const cases[][3] = {
        {"type = bf16", "type = auto\na_type = f16\nb_type = i4", "op a_type=f16 b_type=i4\n"},
        {"type = bf16", "type = auto\na_type = f16", "op a_type=f16 b_type=f16\n"},
        {"type = bf16", "type = auto", "op a_type=bf16 b_type=bf16\n"},
        {"type = bf16\nb_type = i4", "b_type = auto", "op a_type=bf16 b_type=bf16\n"},
        {"a_type = f16\nb_type = i4", "b_type = auto", "op a_type=f16 b_type=f16\n"},
        {"type = auto", "type = i8", "op a_type=i8 b_type=i8\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        assert_string_equal(keys_of(arena, arena_format(arena, "[defaults]\n%s\n[gemm.op]\n%s",
                                                        cases[i][0], cases[i][1])),
                            cases[i][2]);
    }
    assert_says(read_text(arena, LIBRARY "[gemm.op]\ntype = auto").said, "[gemm.op] has no type");
    const Reading reading = read_text(arena, GEMM "shapes = auto\n[defaults]\nshapes = 1x2x3");
    assert_string_equal(reading.said, "");
    assert_int_equal(reading.config->operations[0].shape_count, 0);
}

static void a_separator_is_named_where_it_stands(void **state) {
    Arena *arena = arena_of(state);
    static const char *const cases[][2] = {
        {"n = 14,336", "6:7: error: the comma in '14,336'"},
        {"n = 128,256", "for a list, put a blank after each comma"},
        {"k = 4096, 16,777,216", "6:13: error: the comma in '16,777,216'"},
        {"n = 4096,14,336", "6:12: error: the comma"},
        {"n = 1..8,192", "the comma in '8,192'"},
        {"n = 1,00,000", "the comma in '1,00,000'"},
        {"n = 14.336", "the point in '14.336'"},
        {"n = 14 336", "the blank in '14 336'"},
        {"n = 14\xe2\x80\xaf"
         "336",
         "the blank in"},
        {"n = 14_336", "the underscore in '14_336'"},
        {"n = 14'336", "the apostrophe in '14'336'"},
        {"tile = 16x1,024x64", "the comma in '1,024'"},
        {"shapes = 1..8,192 x 14,336 x 4096", "6:14: error: the comma in '8,192'"},
        {"shapes = 1x2x3,1x2x14,336", "the comma in '14,336'"},
        {"epilogue = clamp(-1,000)", "the comma in '1,000'"},
        {"epilogue = clamp(0, 65,504)", "the comma in '65,504'"},
        {"epilogue = clamp(0, 0,5)", "fractions with a point"},
        {"epilogue = clamp(0, 65_504)", "the underscore in '65_504'"},
        {"[op.o]\nexpr = x / 1,500", "the comma in '1,500'"},
        {"[op.o]\nexpr = clamp(x, 1,000)", "the comma in '1,000'"},
        {"[op.o]\nexpr = min(65,504, x)", "the comma in '65,504'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        const Reading reading = read_text(arena, arena_format(arena, GEMM "%s", cases[i][0]));
        assert_says(reading.said, cases[i][1]);
        assert_int_equal(reading.errors, 1);
    }
}

static void a_list_needs_no_blanks(void **state) {
    Arena *arena = arena_of(state);
    static const char *const lists[] = {
        "stages = 1,2",
        "n = 1024,512",
        "n = 16,32,64,128",
        "tile = 128x128x64,256x256x64",
        "shapes = 16x4096x512,128x4096x512",
        "epilogue = clamp(-128,127)",
        "epilogue = o\n[op.o]\nexpr = clamp(x,0,255)",
    };
    for (size_t i = 0; i < COUNT_OF(lists); ++i) {
        Text spaced = {0};
        for (const char *c = lists[i]; *c; ++c) {
            text_format(&spaced, "%c%s", *c, *c == ',' ? " " : "");
        }
        assert_string_equal(
            keys_of(arena, arena_format(arena, "[gemm.op]\ntype = f16\n%s", lists[i])),
            keys_of(arena, arena_format(arena, "[gemm.op]\ntype = f16\n%s", text_string(&spaced))));
        text_free(&spaced);
    }
}

static void no_grouped_number_is_read_as_a_list(void **state) {
    Arena *arena = arena_of(state);
    static const char *const places[][2] = {
        {"n = ", ""},          {"k = 64, ", ", 8"},         {"n = 1..", " step 8"},
        {"shapes = ", "x8x8"}, {"shapes = 8x8x", ",8x8x8"}, {"epilogue = clamp(0, ", ")"}};
    uint64_t seed = 5;
    for (int round = 0; round < 300; ++round) {
        const char *number = arena_format(arena, "%zu", 1 + pick_below(&seed, 999));
        for (size_t groups = 1 + pick_below(&seed, 3); groups > 0; --groups) {
            number = arena_format(arena, "%s,%03zu", number, pick_below(&seed, 1000));
        }
        const char *const *place = places[pick_below(&seed, COUNT_OF(places))];
        assert_says(
            read_text(arena, arena_format(arena, GEMM "%s%s%s", place[0], number, place[1])).said,
            "error: the comma in");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(archs_go_by_many_names),
        FIXTURE_TEST(other_chips_are_not_taken_for_ours),
        FIXTURE_TEST(values_go_by_many_names),
        FIXTURE_TEST(auto_undoes_a_default_type),
        FIXTURE_TEST(a_separator_is_named_where_it_stands),
        FIXTURE_TEST(a_list_needs_no_blanks),
        FIXTURE_TEST(no_grouped_number_is_read_as_a_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
