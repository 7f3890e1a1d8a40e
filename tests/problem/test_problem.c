/* What each problem key means on each target, and why some are refused. */
#include "../plan/described.h"
#include "../plan/planning.h"

#include "base/text.h"
#include "device/format.h"
#include "search/search.h"

#include <math.h>

static int open_arena(void **state) {
    *state = test_calloc(1, sizeof(Arena));
    return 0;
}

static int close_arena(void **state) {
    arena_free(*state);
    test_free(*state);
    return 0;
}

static void types_follow_from_the_keys(void **state) {
    /* The MMA types of A and B, the accumulator, the epilogue's type, and C. */
    static const char *const cases[][3] = {
        {"gfx942", "type = f16", "f16 f16 f32 f32 f16"},
        {"gfx90a", "type = f64", "f64 f64 f64 f64 f64"},
        {"sm_80", "type = tf32", "tf32 tf32 f32 f32 f32"},
        {"sm_80", "type = f32; compute_type = tf32", "tf32 tf32 f32 f32 f32"},
        {"gfx908", "type = i8", "i8 i8 i32 i32 i32"},
        {"gfx908", "type = i8; c_type = f32", "i8 i8 i32 f32 f32"},
        {"gfx908", "type = i8; epilogue = relu", "i8 i8 i32 f64 i32"},
        {"gfx908", "type = i8; scale = channel", "i8 i8 i32 f32 bf16"},
        {"gfx942", "type = fp8", "e4m3fnuz e4m3fnuz f32 f32 bf16"},
        {"gfx950", "a_type = fp8; b_type = bf8; c_type = fp8", "e4m3 e5m2 f32 f32 e4m3"},
        {"gfx942", "a_type = e4m3; b_type = e5m2", "bf16 bf16 f32 f32 bf16"},
        {"gfx942", "a_type = f16; b_type = i8", "f16 f16 f32 f32 f16"},
        {"gfx942", "a_type = i8; b_type = f16", "f16 f16 f32 f32 bf16"},
        {"gfx942", "a_type = f16; b_type = bf16", "f32 f32 f32 f32 f16"},
        {"sm_90a", "a_type = f16; b_type = bf16", "tf32 tf32 f32 f32 f16"},
        {"gfx942", "a_type = bf16; b_type = i4; scale = group", "bf16 bf16 f32 f32 bf16"},
        {"gfx950", "a_type = e4m3; b_type = fp4; scale = mx", "e4m3 fp4 f32 f32 bf16"},
        {"gfx942", "type = bf16; compute_type = fp8", "e4m3fnuz e4m3fnuz f32 f32 bf16"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        const Problem *p = &describe(*state, cases[i][0], cases[i][1])->problem;
        assert_string_equal(arena_format(*state, "%s %s %s %s %s", p->mma_types[0]->name,
                                         p->mma_types[1]->name, p->accumulator->name, p->real->name,
                                         p->types[CKRT_C]->name),
                            cases[i][2]);
    }
}

static void assert_exact(const ElementType *stored, const ElementType *mma_types) {
    assert_true(stored->bits <= mma_types->bits);
    for (uint64_t code = 0; stored->bits <= 16 && code >> stored->bits == 0; ++code) {
        const double value = format_decode(stored, code);
        if (stored != mma_types && !isnan(value) && format_round(mma_types, value) != value) {
            fail_msg("%s does not hold %s's %g", mma_types->name, stored->name, value);
        }
    }
}

static void a_derived_type_loses_no_value(void **state) {
    int accepted = 0;
    bool seen[TYPE_COUNT][TYPE_COUNT] = {{false}};
    for (size_t t = 0; t < target_count(); ++t) {
        for (TypeId pair = 0; pair < TYPE_COUNT * TYPE_COUNT; ++pair) {
            const char *keys =
                arena_format(*state, "a_type = %s; b_type = %s", type_get(pair / TYPE_COUNT)->name,
                             type_get(pair % TYPE_COUNT)->name);
            const Described *made = try_describe(*state, target_get(t)->name, keys);
            const Problem *p = &made->problem;
            assert_true(made->accepted || made->refusal.text[0]);
            for (int i = CKRT_A; made->accepted && i <= CKRT_B; ++i) {
                if (!seen[p->types[i]->id][p->mma_types[i]->id]) {
                    assert_exact(p->types[i], p->mma_types[i]);
                }
                seen[p->types[i]->id][p->mma_types[i]->id] = true;
            }
            accepted += made->accepted;
        }
    }
    assert_true(accepted > 700);
}

static void refusals_name_the_key_and_offer_changes(void **state) {
    static const struct {
        const char *arch, *keys;
        KeyId key;
        const char *text;
    } cases[] = {
        {"gfx950", "type = tf32", KEY_A_TYPE, "for tf32; compute_type = f32"},
        {"gfx908", "type = f64", KEY_A_TYPE, "for f64; compute_type = f32"},
        {"sm_80", "a_type = f32; b_type = f16", KEY_B_TYPE,
         "; compute_type = tf32; compute_type = f64"},
        {"gfx90a", "type = f16; sparse = b", KEY_SPARSE, "2:4 sparse matrix instruction for f16"},
        {"gfx942", "type = f32; sparse = a", KEY_SPARSE, "for f32; "},
        {"gfx942", "a_type = f16; b_type = i8; sparse = b", KEY_SPARSE, "; b_type = f16"},
        {"gfx942", "type = f16; sparse = a; grouped = yes", KEY_SPARSE, "; sparse = b"},
        {"gfx942", "type = f32; compute_type = f16; preshuffle = yes", KEY_PRESHUFFLE, "wider"},
        {"gfx942", "type = f16; compute_type = i8", KEY_COMPUTE_TYPE,
         "f16 cannot be multiplied as i8"},
        {"gfx942", "type = i32", KEY_A_TYPE, "i32 is only for C"},
        {"gfx942", "type = i4", KEY_A_TYPE, "i4 is only for B"},
        {"gfx942", "type = f16; c_type = tf32", KEY_C_TYPE, "C cannot be tf32"},
        {"gfx942", "a_type = f16; b_type = i4; layout = rrr", KEY_LAYOUT,
         "B cannot be row-major; layout = rcr"},
        {"gfx942", "type = f16; group_size = 64", KEY_GROUP_SIZE,
         "; b_scale = group; group_size = auto"},
        {"gfx942", "type = fp8; scale = mx; b_scale_type = f32", KEY_B_SCALE_TYPE,
         "; b_scale = group"},
        {"gfx942", "type = fp8; scale = channel; zero_points = a", KEY_ZERO_POINTS,
         "A has no zero"},
        {"gfx942", "type = i8; scale = group; reorder_k = yes", KEY_REORDER_K, "change along K"},
        {"gfx950", "type = e2m3; preshuffle = yes", KEY_PRESHUFFLE, "; preshuffle = no"},
        {"gfx950", "type = bf16; c_type = fp4", KEY_C_TYPE, "only after quantize_mx"},
        {"gfx950", "type = bf16; c_type = fp4; n = 6; epilogue = swiglu | quantize_mx", KEY_N,
         "multiple of 4"},
        {"gfx950", "type = bf16; c_block_size = 32", KEY_C_BLOCK_SIZE, "the epilogue lacks"},
        {"gfx942", "type = i8; scale = tensor; c_type = i32", KEY_C_TYPE,
         "no quantize; c_type = bf16"},
        {"gfx942", "type = f16; epilogue = quantize", KEY_EPILOGUE, "; c_type = fp8; c_type = i8"},
        {"gfx942", "type = f16; epilogue = quantize_block", KEY_EPILOGUE, "; c_type = fp8"},
        {"gfx942", "type = fp8; c_type = fp8; layout = rcc; epilogue = quantize_block", KEY_LAYOUT,
         "column-major; layout = rcr"},
        {"gfx942", "type = f16; n = 7; epilogue = swiglu", KEY_N, "must be even; it is 7"},
        {"gfx942",
         "type = i8; scale = channel; grouped = yes; epilogue = add | add | add | add | add | add "
         "| "
         "add | add | add | add | add | add | add",
         KEY_EPILOGUE, "past 20 tensors"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        const Described *made = try_describe(*state, cases[i].arch, cases[i].keys);
        const Refusal *refusal = &made->refusal;
        const char *text = refusal->text;
        for (size_t o = 0; o < refusal->offer_count; ++o) {
            text = arena_format(*state, "%s; %s = %s", text,
                                key_info(refusal->offers[o].word)->name, refusal->offers[o].value);
        }
        if (made->accepted || refusal->key != cases[i].key || !strstr(text, cases[i].text)) {
            fail_msg("%s: %s, for %s", cases[i].keys, text, key_name(refusal->key));
        }
    }
}

/* Each operand as "name:type:lines x elements", with + if it has a stride and @ if an index. */
static const char *spell_operands(Arena *arena, const char *arch, const char *keys) {
    const Problem *problem = &describe(arena, arch, keys)->problem;
    const ckrt_size size = {.extent = {33, 300, 261}, .batch = 5};
    Text text = {0};
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const ckrt_operand *operand = &problem->operands[i];
        const ckrt_lines lines = ckrt_lines_of(operand, &size);
        text_format(&text, "%s%s:%s:%dx%d%s%s", i ? " " : "", operand->name,
                    problem->types[i]->name, (int)lines.outer, (int)lines.inner,
                    operand->strided ? "+" : "", operand->index ? "@" : "");
    }
    return text_finish(&text, arena);
}

static void operands_have_their_documented_sizes(void **state) {
    static const char *const cases[][2] = {
        {"type = f16; layout = crc", "a:f16:261x33+ b:f16:261x300+ c:f16:300x33+"},
        {"type = f16; layout = rrr; preshuffle = yes",
         "a:f16:33x261+ b:f16:304x264+ c:f16:33x300+"},
        {"type = i8; layout = ccr; sparse = a; a_scale = tensor; b_scale = channel",
         "a:i8:33x256+ b:i8:300x261+ c:bf16:33x300+ a_positions:i32:3x256+ a_scale:f32:1x1+ "
         "b_scale:f32:300x1+ b_zero:f32:300x1+"},
        {"a_type = f16; b_type = i4; scale = group; group_size = 64; preshuffle = yes",
         "a:f16:33x261+ b:i4:304x288+ c:f16:33x300+ b_scale:f16:300x5+ b_zero:f16:300x5+"},
        {"type = fp4; scale = mx",
         "a:fp4:33x261+ b:fp4:300x261+ c:bf16:33x300+ a_scale:e8m0:33x9+ b_scale:e8m0:300x9+"},
        {"type = fp8; c_type = fp8; scale = block; grouped = yes; "
         "epilogue = bias | save | swiglu | mul_m | add | bias | quantize_block",
         "a:e4m3:33x261@ b:e4m3:300x261+ c:e4m3:33x150@ rows:i32:5x1 a_index:i32:33x1 "
         "c_index:i32:33x1 a_scale:f32:33x3@ b_scale:f32:3x3+ bias:bf16:300x1+ save:bf16:33x300@ "
         "mul_m:f32:33x1 add:bf16:33x150@ bias2:bf16:150x1+ c_scale:f32:33x2@"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        assert_string_equal(spell_operands(*state, "gfx950", cases[i][0]), cases[i][1]);
    }
}

static void steps_find_their_inputs(void **state) {
    const Described *made =
        describe(*state, "gfx942", "type = f16; epilogue = alpha | bias | beta | alpha");
    const Problem *problem = &made->problem;
    assert_int_equal(problem->scalar_count, 3);
    assert_string_equal(problem->scalar_names[problem->step_inputs[3].of[0]], "alpha2");
    assert_string_equal(problem->scalar_names[problem->step_inputs[2].of[0]], "beta");
    assert_int_equal(problem->step_inputs[2].of[1], CKRT_C);
    assert_int_equal(problem->step_inputs[1].of[0], operand_named(made, "bias"));
    assert_int_equal(problem->operand_count, 4);
}

static const char *spell_samples(Arena *arena, const char *keys) {
    const Planned planned = plan_section(arena, "gfx942", keys);
    size_t count = 0;
    const Shape *shapes =
        plan_sample_shapes(arena, planned.target, planned.target->operations, 304, &count);
    Text text = {0};
    for (size_t i = 0; i < count; ++i) {
        text_format(&text, "%dx%dx%d ", (int)shapes[i].extent[CKRT_M],
                    (int)shapes[i].extent[CKRT_N], (int)shapes[i].extent[CKRT_K]);
    }
    return text_finish(&text, arena);
}

static void shapes_keep_to_what_the_operation_takes(void **state) {
    assert_string_equal(
        spell_samples(*state, "type = f16\nn = 96\nshapes = 1x64x64, 2 x 32..128 step 32 x 8\n"),
        "2x96x8 ");
    assert_string_equal(spell_samples(*state, "type = f16\nk = 40\nshapes = 3x64x64\n"),
                        "3x64x40 ");
    assert_string_equal(
        spell_samples(*state, "type = f16\nepilogue = swiglu\nshapes = 1 x 1..5 x 8\n"),
        "1x2x8 1x4x8 1x6x8 ");
    const Planned planned = plan_section(*state, "gfx942", "type = f16\nn = 128\nk = 64\n");
    const SampledCalls samples = samples_to_steer(*state, planned.target->operations->operation);
    assert_true(samples.count > 10);
    for (size_t i = 0; i < samples.count; ++i) {
        const int64_t *extent = samples.items[i].shape.extent;
        assert_true(extent[CKRT_N] == 128 && extent[CKRT_K] == 64);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_follow_from_the_keys),
        cmocka_unit_test(a_derived_type_loses_no_value),
        cmocka_unit_test(refusals_name_the_key_and_offer_changes),
        cmocka_unit_test(operands_have_their_documented_sizes),
        cmocka_unit_test(shapes_keep_to_what_the_operation_takes),
        cmocka_unit_test(steps_find_their_inputs),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
