/* What a call writes may overlap nothing else, and nothing that lies apart is refused. */
#include "calls.h"

enum { ARENA_BYTES = 1 << 13, BASE = 0x10000 };

static uint64_t below(uint64_t *seed, uint64_t limit) {
    return random_next(seed) % limit;
}

/* Marks each of its bytes with `own`. Returns the marks that it found there. */
static unsigned mark(const ckrt_region *region, unsigned char own, unsigned char *marks) {
    const ckrt_axis *axes = region->axes;
    unsigned found = 0;
    for (uint64_t i = 0; i < axes[0].count * axes[1].count * axes[2].count; ++i) {
        const uint64_t at = region->start - BASE + i % axes[0].count * axes[0].pitch_bytes +
                            i / axes[0].count % axes[1].count * axes[1].pitch_bytes +
                            i / axes[0].count / axes[1].count * axes[2].pitch_bytes;
        for (uint64_t byte = at; byte < at + region->element_bytes; ++byte) {
            found |= marks[byte];
            marks[byte] |= own;
        }
    }
    return found;
}

/* Its pitches are often those of `like`, as in slices of one buffer. */
static ckrt_region draw_region(uint64_t *seed, const ckrt_region *like) {
    ckrt_region region = {BASE + below(seed, 200), 1 + below(seed, 3), {{0}}};
    for (int i = 0; i < CKRT_AXES; ++i) {
        region.axes[i].count = 1 + below(seed, UINT64_C(1) << below(seed, 4));
        region.axes[i].pitch_bytes =
            like && below(seed, 3) == 0
                ? like->axes[below(seed, CKRT_AXES)].pitch_bytes
                : below(seed, UINT64_C(4) << below(seed, 5)) * (1 + below(seed, 4));
    }
    return region;
}

/* Growing every distance alike changes no answer, and tries the arithmetic near 2^63. */
static ckrt_region magnified(ckrt_region region) {
    const uint64_t factor = INT64_MAX / ARENA_BYTES;
    region.start = (region.start - BASE) * factor + BASE;
    region.element_bytes *= factor;
    for (int i = 0; i < CKRT_AXES; ++i) {
        region.axes[i].pitch_bytes *= factor;
    }
    return region;
}

static void regions_overlap_exactly_where_their_bytes_do(void **state) {
    (void)state;
    uint64_t seed = 12;
    int interleaved[2] = {0};
    int repeating = 0;
    for (int round = 0; round < 200000; ++round) {
        unsigned char marks[ARENA_BYTES] = {0};
        const ckrt_region a = draw_region(&seed, NULL);
        const ckrt_region b = draw_region(&seed, &a);
        const bool repeats = mark(&a, 1, marks) != 0;
        const bool shared = (mark(&b, 2, marks) & 1) != 0;
        const ckrt_region large[] = {magnified(a), magnified(b)};
        assert_int_equal(ckrt_regions_overlap(&a, &b), shared);
        assert_int_equal(ckrt_regions_overlap(&b, &a), shared);
        assert_int_equal(ckrt_regions_overlap(&large[0], &large[1]), shared);
        assert_int_equal(ckrt_region_overlaps_itself(&a), repeats);
        assert_int_equal(ckrt_region_overlaps_itself(&large[0]), repeats);
        interleaved[shared] += ckrt_spans_overlap(ckrt_region_span(&a), ckrt_region_span(&b));
        repeating += repeats;
    }
    assert_true(interleaved[false] > 20000 && interleaved[true] > 20000 && repeating > 20000);
}

/* Rows whose pitches differ by one byte drift together, and first meet after 2^30 - 63 of them. */
static void long_regions_are_not_searched_row_by_row(void **state) {
    (void)state;
    const uint64_t pitch = UINT64_C(1) << 31;
    const uint64_t apart = (UINT64_C(1) << 30) - 63;
    ckrt_region a = {BASE, 64, {{apart, pitch + 1}, {1, 0}, {1, 0}}};
    const ckrt_region b = {BASE + pitch / 2, 64, {{pitch, pitch}, {1, 0}, {1, 0}}};
    assert_false(ckrt_regions_overlap(&a, &b));
    ++a.axes[0].count;
    assert_true(ckrt_regions_overlap(&a, &b));
}

static const void *past(const void *data, int64_t bytes) {
    return (const void *)((uintptr_t)data + (uintptr_t)bytes);
}

static void outputs_lie_apart_from_everything(void **state) {
    const Call first = start_call(state, "type = f16; epilogue = bias | save | relu", 4, 6, 8);
    const void *c = first.problem.tensors[CKRT_C].data;
    static const struct {
        const char *name, *refusal;
        int64_t bytes;
    } others[] = {{"a", "overlaps a", 64},
                  {"b", "overlaps b", 96},
                  {"bias", "overlaps bias", 12},
                  {"save", "overlaps save", 48}};
    for (size_t i = 0; i < COUNT_OF(others); ++i) {
        const int64_t offsets[] = {-others[i].bytes, 48, 2 - others[i].bytes, 0, 46};
        for (size_t j = 0; j < COUNT_OF(offsets); ++j) {
            Call call = first;
            tensor(&call, others[i].name)->data = past(c, offsets[j]);
            j < 2 ? assert_good(call) : assert_bad(call, others[i].refusal);
        }
    }
    Call call = first;
    tensor(&call, "b")->data = tensor(&call, "a")->data;
    assert_good(call);
    tensor(&call, "save")->data = tensor(&call, "a")->data;
    assert_bad(call, "save (0x10000000000) is written, but overlaps a");

    call = start_call(state, "type = f16; c_type = e4m3; epilogue = quantize_block", 4, 256, 8);
    tensor(&call, "c_scale")->data = past(tensor(&call, "b")->data, 4092);
    assert_bad(call, "c_scale (0x20000000ffc) is written, but overlaps b");
}

static void slices_of_one_buffer_lie_apart(void **state) {
    Call call = start_call(state, "type = f16", 100000, 64, 32);
    const void *buffer = tensor(&call, "a")->data;
    *tensor(&call, "a") = (ckrt_tensor){.data = buffer, .ld = 96};
    *tensor(&call, "c") = (ckrt_tensor){.data = past(buffer, 64), .ld = 96};
    assert_good(call);
    tensor(&call, "c")->ld = 97;
    assert_bad(call, "overlaps a");

    call.problem.batch = 12;
    tensor(&call, "b")->stride = CKRT_BROADCAST;
    tensor(&call, "a")->stride = tensor(&call, "c")->stride = 96;
    tensor(&call, "a")->ld = tensor(&call, "c")->ld = 12 * INT64_C(96);
    assert_good(call);
    tensor(&call, "c")->data = past(buffer, 66);
    assert_bad(call, "overlaps a");
}

static void an_input_of_the_epilogue_may_be_exactly_c(void **state) {
    Call call = start_call(state, "type = f16; epilogue = add | mul", 4, 6, 8);
    const void *c = tensor(&call, "c")->data;
    tensor(&call, "add")->data = tensor(&call, "mul")->data = c;
    tensor(&call, "mul")->ld = 6;
    assert_good(call);
    tensor(&call, "c")->ld = tensor(&call, "mul")->ld = 8;
    assert_bad(call, "add is c, but ld_add comes to 6 and ldc to 8");
    call.problem.extent[CKRT_M] = 1;
    assert_good(call);
    call.problem.batch = 2;
    for (uint32_t i = 0; i < call.described->problem.operand_count; ++i) {
        call.problem.tensors[i].stride = 64;
    }
    assert_good(call);
    tensor(&call, "mul")->stride = CKRT_BROADCAST;
    assert_bad(call, "mul is c, but stride_mul comes to 0 and stride_c to 64");
    *tensor(&call, "mul") = (ckrt_tensor){.data = past(c, 2), .stride = 64};
    assert_bad(call, "or make them the same tensor");

    /* These have C's address and distances, but other elements. */
    static const char *const unlike[] = {"type = f16; epilogue = add | swiglu",
                                         "type = f16; c_type = e4m3; epilogue = add"};
    for (size_t i = 0; i < COUNT_OF(unlike); ++i) {
        call = start_call(state, unlike[i], 4, 6, 8);
        tensor(&call, "c")->ld = 8;
        *tensor(&call, "add") = *tensor(&call, "c");
        assert_bad(call, "overlaps add");
    }
}

static void an_index_leaves_only_the_first_row_known(void **state) {
    Call call = start_call(state, "type = f16; grouped = yes", 400, 6, 8);
    call.problem.batch = 1;
    const void *a = tensor(&call, "a")->data;
    tensor(&call, "c")->data = past(a, 16);
    assert_bad(call, "overlaps a");
    tensor(&call, "a_index")->data = &call;
    assert_good(call);
    tensor(&call, "c")->data = past(a, -12);
    assert_bad(call, "overlaps a");
    tensor(&call, "c_index")->data = &call;
    assert_good(call);
    tensor(&call, "c")->data = a;
    assert_bad(call, "overlaps a");
    tensor(&call, "c")->data = tensor(&call, "rows")->data;
    assert_bad(call, "overlaps rows");
}

static void the_workspace_lies_apart_from_every_tensor(void **state) {
    Call call = start_call(state, "type = f16", 4, 6, 8);
    call.problem.workspace_bytes = 100;
    call.problem.workspace = (void *)past(tensor(&call, "b")->data, -100);
    assert_good(call);
    ++call.problem.workspace_bytes;
    assert_bad(call, "101 bytes of workspace (0x1ffffffff9c), which overlap b");
    call.problem.workspace = (void *)past(tensor(&call, "c")->data, 12);
    assert_bad(call, "which overlap c");
    tensor(&call, "c")->ld = 57;
    assert_good(call);
}

typedef struct Laid {
    const char *name;
    int64_t lines, length, bits;
} Laid;

/* Draws a place for a tensor, and marks its nibbles. Returns the marks that it found there. */
static unsigned lay(uint64_t *seed, Call *call, Laid laid, unsigned char own,
                    unsigned char *marks) {
    const int64_t unit = laid.bits < 8 ? 2 : 1;
    const int64_t first = (int64_t)below(seed, 40) * 4;
    ckrt_tensor *place = tensor(call, laid.name);
    *place = (ckrt_tensor){.data = (const void *)(uintptr_t)(BASE + first / 2),
                           .ld = (laid.length + unit - 1 + (int64_t)below(seed, 30)) / unit * unit,
                           .stride = (1 + (int64_t)below(seed, 40)) * unit};
    unsigned found = 0;
    for (int64_t i = 0; i < call->problem.batch * laid.lines * laid.length; ++i) {
        const int64_t element = i / laid.length / laid.lines * place->stride +
                                i / laid.length % laid.lines * place->ld + i % laid.length;
        for (int64_t nibble = 0; nibble < laid.bits / 4; ++nibble) {
            found |= marks[first + element * laid.bits / 4 + nibble];
            marks[first + element * laid.bits / 4 + nibble] |= own;
        }
    }
    return found;
}

static void a_call_is_refused_exactly_where_elements_overlap(void **state) {
    const Call first = start_call(state, "a_type = f16; b_type = i4; layout = ccr", 0, 0, 0);
    uint64_t seed = 7;
    int counts[2] = {0};
    for (int round = 0; round < 50000; ++round) {
        unsigned char marks[1024] = {0};
        Call call = first;
        const int64_t m = call.problem.extent[CKRT_M] = 1 + (int64_t)below(&seed, 3);
        const int64_t n = call.problem.extent[CKRT_N] = 1 + (int64_t)below(&seed, 3);
        const int64_t k = call.problem.extent[CKRT_K] = 1 + (int64_t)below(&seed, 5);
        call.problem.batch = 1 + (int64_t)below(&seed, 3);
        lay(&seed, &call, (Laid){"a", k, m, 16}, 1, marks);
        lay(&seed, &call, (Laid){"b", n, k, 4}, 1, marks);
        const bool overlaps = lay(&seed, &call, (Laid){"c", m, n, 16}, 2, marks) != 0;
        overlaps ? assert_bad(call, "overlap") : assert_good(call);
        ++counts[overlaps];
    }
    assert_true(counts[false] > 10000 && counts[true] > 10000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_overlap_exactly_where_their_bytes_do),
        cmocka_unit_test(long_regions_are_not_searched_row_by_row),
        FIXTURE_TEST(outputs_lie_apart_from_everything),
        FIXTURE_TEST(slices_of_one_buffer_lie_apart),
        FIXTURE_TEST(an_input_of_the_epilogue_may_be_exactly_c),
        FIXTURE_TEST(an_index_leaves_only_the_first_row_known),
        FIXTURE_TEST(the_workspace_lies_apart_from_every_tensor),
        FIXTURE_TEST(a_call_is_refused_exactly_where_elements_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
