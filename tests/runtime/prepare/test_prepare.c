/* Packing, compressing and quantising on the host, against the formats as docs/weights.md has them.
 */
#include "../../plan/described.h"
#include "device/format.h"
#include "fixture.h"
#include "jit/hash.h"

#include <math.h>

enum { GARBAGE = 0xa5 };

/* A batch of dense matrices with gaps, and room for what is made of it. */
typedef struct Sample {
    const Described *described;
    uint32_t input;
    const ElementType *type;
    int64_t rows, row_stride, k_stride;
    ckrt_pack_args args;
    ckrt_pack_sizes sizes;
    unsigned char *source;
} Sample;

static int64_t draw(uint64_t *seed, int64_t bound) {
    return (int64_t)(random_next(seed) % (uint64_t)bound);
}

static void *garbage(Arena *arena, size_t bytes) {
    return memset(arena_alloc(arena, bytes + 1, 1), GARBAGE, bytes + 1);
}

static Sample make_sample(Arena *arena, const Described *described, int64_t batch, int64_t rows,
                          int64_t k) {
    const uint32_t input = described->problem.sparse == SPARSE_A ? CKRT_A : CKRT_B;
    const bool across_k = described->operation.prepare[input].across_k;
    const int64_t ld = ((across_k ? rows : k) + 3) / 2 * 2;
    const int64_t stride = ld * (across_k ? k : rows) + 6;
    Sample sample = {described,
                     input,
                     described->problem.types[input],
                     rows,
                     across_k ? 1 : ld,
                     .k_stride = across_k ? ld : 1};
    sample.source = garbage(arena, (size_t)format_bytes(sample.type, batch * stride));
    sample.args = (ckrt_pack_args){.size = sizeof sample.args,
                                   .k = k,
                                   .batch = batch,
                                   .source = sample.source,
                                   .ld_source = ld,
                                   .stride_source = stride,
                                   .fp8_form = described->operation.fp8_form};
    *(input == CKRT_A ? &sample.args.m : &sample.args.n) = rows;
    assert_ok(ckrt_pack_size(&described->table, 0, input, &sample.args, &sample.sizes));
    sample.args.packed = garbage(arena, sample.args.packed_bytes = sample.sizes.packed_bytes);
    sample.args.positions =
        garbage(arena, sample.args.positions_bytes = sample.sizes.positions_bytes);
    return sample;
}

static int64_t index_of(const Sample *sample, int64_t batch, int64_t row, int64_t k) {
    return batch * sample->args.stride_source + row * sample->row_stride + k * sample->k_stride;
}

static uint64_t source_at(const Sample *sample, int64_t batch, int64_t row, int64_t k) {
    return row < sample->rows && k < sample->args.k
               ? format_get(sample->type, sample->source, index_of(sample, batch, row, k))
               : 0;
}

static void fill(const Sample *sample, uint64_t *seed, int zeros_in_four) {
    const int64_t k = sample->args.k;
    for (int64_t i = 0; i < sample->args.batch * sample->rows * k; ++i) {
        const uint64_t code = random_next(seed) >> (64 - sample->type->bits);
        format_put(sample->type, sample->source,
                   index_of(sample, i / k / sample->rows, i / k % sample->rows, i % k),
                   draw(seed, 4) < zeros_in_four ? 0 : code);
    }
}

static ckrt_status pack(const Sample *sample) {
    return ckrt_pack_host(&sample->described->table, 0, sample->input, &sample->args);
}

static Sample draw_sample(Arena *arena, const char *arch, const char *keys, uint64_t *seed) {
    const int64_t batch = 1 + draw(seed, 2);
    const int64_t rows = 1 + draw(seed, 40);
    return make_sample(arena, describe(arena, arch, keys), batch, rows, 1 + draw(seed, 300));
}

static void assert_as_aiter(const Sample *sample) {
    const int64_t t = 16;
    const int64_t p = 128 / sample->type->bits;
    const int64_t padded_n = (sample->rows + t - 1) / t * t;
    const int64_t padded_k = (sample->args.k + p - 1) / p * p;
    assert_int_equal(sample->sizes.packed_stride, padded_n * padded_k);
    for (int64_t i = 0; i < sample->args.batch * padded_n * padded_k; ++i) {
        const int64_t batch = i / padded_k / padded_n;
        const int64_t n = i / padded_k % padded_n;
        const int64_t k = i % padded_k;
        const int64_t at = ((n / t) * (padded_k / p) + k / p) * t * p + (n % t) * p + k % p;
        if (format_get(sample->type, sample->args.packed, batch * padded_n * padded_k + at) !=
            source_at(sample, batch, n, k)) {
            fail_msg("%s: n %d, k %d", sample->type->name, (int)n, (int)k);
        }
    }
    assert_int_equal(((unsigned char *)sample->args.packed)[sample->sizes.packed_bytes], GARBAGE);
}

static void packed_b_follows_aiters_formula(void **state) {
    static const char *const types[] = {"type = f64",
                                        "type = f32",
                                        "type = bf16",
                                        "type = fp8",
                                        "type = i8",
                                        "a_type = f16; b_type = i4",
                                        "a_type = bf16; b_type = fp4"};
    Arena *arena = &((Fixture *)*state)->arena;
    uint64_t seed = 21;
    for (size_t round = 0; round < 98; ++round) {
        const char *type = types[round % COUNT_OF(types)];
        const char *keys = arena_format(arena, "%s; preshuffle = yes; layout = %s", type,
                                        round % 2 && !strstr(type, "b_type") ? "rrr" : "rcr");
        const Sample sample = draw_sample(arena, "gfx942", keys, &seed);
        fill(&sample, &seed, 0);
        assert_ok(pack(&sample));
        assert_as_aiter(&sample);
    }
}

static double size_of(const Sample *sample, uint64_t code) {
    const double value = format_decode(sample->type, code);
    return isnan(value) ? INFINITY : fabs(value);
}

/* The four from `k` on keep their two largest, and `pruned` has just those. */
static void assert_quad(const Sample *sample, int64_t batch, int64_t row, int64_t k) {
    const int64_t padded_k = (sample->args.k + 255) / 256 * 256;
    const uint32_t word =
        ((const uint32_t *)
             sample->args.positions)[batch * sample->sizes.positions_stride +
                                     (row / 16 * (padded_k / 32) + k / 32) * 16 + row % 16];
    const uint32_t at[2] = {word >> k % 32 & 3, word >> (k % 32 + 2) & 3};
    assert_true(at[0] < at[1]);
    assert_true((row < sample->rows && k < sample->args.k) || at[1] == 1);
    double least_kept = INFINITY;
    for (int i = 0; i < 2 && row < sample->rows; ++i) {
        const uint64_t code =
            format_get(sample->type, sample->args.packed,
                       batch * sample->sizes.packed_stride + (row * padded_k + k) / 2 + i);
        assert_true(code == source_at(sample, batch, row, k + at[i]));
        least_kept = fmin(least_kept, size_of(sample, code));
    }
    for (uint32_t i = 0; i < 4 && row < sample->rows && k + i < sample->args.k; ++i) {
        const bool kept = i == at[0] || i == at[1];
        const uint64_t code = source_at(sample, batch, row, k + i);
        assert_true(kept || size_of(sample, code) <= least_kept);
        assert_true(format_get(sample->type, sample->args.pruned,
                               index_of(sample, batch, row, k + i)) == (kept ? code : 0));
    }
}

static void pruning_keeps_the_two_largest_of_four(void **state) {
    static const char *const types[] = {"f16", "bf16", "i8", "fp8", "bf8"};
    static const char *const sides[] = {"a; layout = rcr", "a; layout = ccr", "b; layout = rcr",
                                        "b; layout = rrr"};
    Arena *arena = &((Fixture *)*state)->arena;
    uint64_t seed = 22;
    for (size_t round = 0; round < 96; ++round) {
        const char *keys = round < 80 ? arena_format(arena, "type = %s; sparse = %s",
                                                     types[round % 5], sides[round % 4])
                                      : arena_format(arena, "a_type = f16; b_type = %s; sparse = b",
                                                     round % 2 ? "i4" : "fp4");
        Sample sample = draw_sample(arena, round < 40 ? "gfx942" : "gfx950", keys, &seed);
        fill(&sample, &seed, (int)draw(&seed, 4));
        sample.args.prune = true;
        sample.args.pruned =
            garbage(arena, (size_t)(2 * sample.args.batch * sample.args.stride_source));
        assert_ok(pack(&sample));
        const int64_t quads = (sample.args.k + 255) / 256 * 64;
        const int64_t rows = (sample.rows + 15) / 16 * 16;
        for (int64_t i = 0; i < sample.args.batch * rows * quads; ++i) {
            assert_quad(&sample, i / quads / rows, i / quads % rows, i % quads * 4);
        }
        sample.args.source = sample.args.pruned;
        assert_ok(ckrt_check_host(&sample.described->table, 0, sample.input, &sample.args));
    }
}

static void put_quad(const Sample *sample, int64_t batch, int64_t row, int64_t k,
                     const uint64_t codes[4]) {
    for (int i = 0; i < 4; ++i) {
        format_put(sample->type, sample->source, index_of(sample, batch, row, k + i), codes[i]);
    }
}

static void three_non_zeros_are_refused_by_place(void **state) {
    Arena *arena = &((Fixture *)*state)->arena;
    uint64_t seed = 23;
    const Sample sample =
        make_sample(arena, describe(arena, "gfx942", "type = f16; sparse = a"), 2, 20, 63);
    fill(&sample, &seed, 4);
    put_quad(&sample, 0, 1, 4, (uint64_t[]){0x8000, 1, 0x8000, 0x3c00});
    assert_ok(ckrt_check_host(&sample.described->table, 0, CKRT_A, &sample.args));
    put_quad(&sample, 1, 18, 0, (uint64_t[]){1, 1, 1, 1});
    put_quad(&sample, 1, 17, 60, (uint64_t[]){1, 0x7e00, 1, 0});
    assert_refused(pack(&sample), CKRT_BAD_ARGUMENT,
                   "a is not 2:4 sparse: row 17 has over two non-zeros in k = 60..62, in matrix 1");
    assert_int_equal(*(unsigned char *)sample.args.packed, GARBAGE);
    assert_int_equal(*(unsigned char *)sample.args.positions, GARBAGE);
}

static void the_sign_bit_alone_is_zero_only_in_ocp(void **state) {
    Arena *arena = &((Fixture *)*state)->arena;
    const char *keys = "type = fp8; sparse = b";
    const uint64_t codes[] = {0x80, 1, 0, 1};
    Sample sample = make_sample(arena, describe(arena, "gfx950", keys), 1, 1, 4);
    put_quad(&sample, 0, 0, 0, codes);
    assert_ok(pack(&sample));
    sample = make_sample(arena, describe(arena, "gfx942", keys), 1, 1, 4);
    put_quad(&sample, 0, 0, 0, codes);
    assert_refused(pack(&sample), CKRT_BAD_ARGUMENT, "b is not 2:4 sparse");
    sample.args.fp8_form = CKRT_FP8_OCP;
    assert_refused(pack(&sample), CKRT_BAD_ARGUMENT, "fp8_form is CKRT_FP8_OCP");
}

/* Users store these bytes. A form that changes needs a new CKRT_PACKING, beside this one. */
static void version_1_keeps_its_bytes(void **state) {
    static const struct {
        const char *keys;
        uint64_t packed, positions;
    } forms[] = {
        {"type = bf16; preshuffle = yes", 0xab6fe20f4630e432, 0},
        {"a_type = f16; b_type = i4; preshuffle = yes", 0x74440c217a16ee74, 0},
        {"type = f16; sparse = a", 0x0f08c8fc8aa52fcf, 0x19ffb02b1f19b338},
        {"type = i8; sparse = b", 0x02e6ffdea74f8858, 0x19ffb02b1f19b338},
    };
    Arena *arena = &((Fixture *)*state)->arena;
    assert_ok(ckrt_check_packing(1));
    assert_int_equal(ckrt_check_packing(CKRT_PACKING + 1), CKRT_WRONG_VERSION);
    for (size_t i = 0; i < COUNT_OF(forms); ++i) {
        Sample sample = make_sample(arena, describe(arena, "gfx942", forms[i].keys), 1, 19, 70);
        for (int64_t at = 0; at < sample.rows * sample.args.k; ++at) {
            format_put(sample.type, sample.source, index_of(&sample, 0, at / 70, at % 70),
                       (uint64_t)(at * 37 % 101) % (UINT64_C(1) << sample.type->bits));
        }
        sample.args.prune = sample.sizes.positions_bytes > 0;
        assert_ok(pack(&sample));
        assert_int_equal(ckrt_hash(sample.args.packed, sample.sizes.packed_bytes), forms[i].packed);
        assert_int_equal(
            sample.args.prune ? ckrt_hash(sample.args.positions, sample.sizes.positions_bytes) : 0,
            forms[i].positions);
    }
}

static void bad_requests_name_their_field(void **state) {
    Arena *arena = &((Fixture *)*state)->arena;
    const Described *described = describe(arena, "gfx942", "type = f16; preshuffle = yes; k = 16");
    const Sample good = make_sample(arena, described, 2, 5, 16);
#define REFUSES(change, part)                                   \
    do {                                                        \
        Sample sample = good;                                   \
        sample.change;                                          \
        assert_refused(pack(&sample), CKRT_BAD_ARGUMENT, part); \
    } while (0)
    REFUSES(args.size = 0, "args.size is 0");
    REFUSES(args.n = -1, "n is -1");
    REFUSES(args.n = INT64_MAX, "b does not fit in memory");
    REFUSES(args.k = 24, "k is 24, but x was generated for 16");
    REFUSES(args.source = NULL, "source is NULL");
    REFUSES(args.ld_source = 15, "ld_source is 15");
    REFUSES(args.stride_source = 0, "stride_source is 0, but there are 2 batches");
    REFUSES(args.batch = 0, "batch is 0, but stride_source is");
    REFUSES(args.packed = good.source, "is written, but overlaps source");
    REFUSES(args.packed = good.source + 2, "is written, but overlaps source");
    REFUSES(args.packed_bytes = 1023, "packed_bytes is 1023, but these sizes need 1024");
    REFUSES(args.prune = true, "x has no sparse B");
    REFUSES(input = CKRT_A, "x has no packed or sparse A");
    const ckrt_pack_args empty = {.size = sizeof empty};
    assert_ok(ckrt_pack_host(&described->table, 0, CKRT_B, &empty));
    ckrt_pack_args unsure = {.size = sizeof unsure, .m = 5, .k = 16};
    ckrt_pack_sizes sizes;
    assert_refused(ckrt_pack_size(&described->table, 0, CKRT_B, &unsure, &sizes), CKRT_BAD_ARGUMENT,
                   "n is 0 and m is 5, but n counts the rows of b");
    unsure.n = 5;
    described = describe(arena, "gfx942", "type = f16; preshuffle = yes; grouped = yes");
    assert_refused(ckrt_pack_size(&described->table, 0, CKRT_B, &unsure, &sizes), CKRT_BAD_ARGUMENT,
                   "batch is 0, but x is grouped");
}

static void only_pruned_may_be_the_source(void **state) {
    Arena *arena = &((Fixture *)*state)->arena;
    Sample good = make_sample(arena, describe(arena, "gfx942", "type = f16; sparse = b"), 2, 5, 16);
    good.args.prune = true;
    good.args.pruned = good.source;
    assert_ok(pack(&good));
    REFUSES(args.pruned = good.source + 2, "is written, but overlaps source");
    REFUSES(args.pruned = good.source + 1, "not aligned to its 2-byte elements");
    REFUSES(args.pruned = good.args.packed, "is written, but overlaps packed");
    REFUSES(args.positions = good.args.packed, "is written, but overlaps packed");
    REFUSES(args.stride_source = CKRT_BROADCAST, "its 2 batches overlap");
    good.args.pruned = NULL;
    good.args.stride_source = CKRT_BROADCAST;
    assert_ok(pack(&good));
    const size_t half = good.sizes.packed_bytes / 2;
    assert_memory_equal(good.args.packed, (char *)good.args.packed + half, half);
}

static void quantising_may_write_beside_its_source_but_not_over_it(void **state) {
    const Described *described =
        describe(&((Fixture *)*state)->arena, "gfx950", "type = e4m3; scale = block");
    struct {
        uint16_t source[256];
        unsigned char a[256];
        float scales[2];
    } rows[2] = {{.source = {0x43e0}}, {.source = {[128] = 0x4460}}};
    const ckrt_quantize_args good = {.size = sizeof good,
                                     .m = 2,
                                     .k = 256,
                                     .source = rows->source,
                                     .ld_source = sizeof *rows / sizeof(uint16_t),
                                     .a = rows->a,
                                     .lda = sizeof *rows,
                                     .a_scale = rows->scales,
                                     .ld_a_scale = sizeof *rows / sizeof(float)};
    assert_ok(ckrt_quantize_host(&described->table, 0, &good));
    assert_true(rows[0].scales[0] == 1 && rows[1].scales[1] == 2 && rows[1].a[128] == 0x7e);
    ckrt_quantize_args bad[] = {good, good, good};
    bad[0].a = rows->source;
    bad[1].a_scale = rows->scales - 1;
    bad[2].ld_a_scale = 1;
    const char *const parts[] = {"overlaps source", "overlaps a", "step_a_scale is 0"};
    for (size_t i = 0; i < COUNT_OF(bad); ++i) {
        assert_refused(ckrt_quantize_host(&described->table, 0, &bad[i]), CKRT_BAD_ARGUMENT,
                       parts[i]);
    }
}

/* Each row is one run that holds `peak` and then neighbouring bit patterns of at most its size. */
static void assert_quantizes(Arena *arena, const char *arch, const char *keys, uint16_t peak) {
    enum { K = 128, ROWS = 65536 / (K - 1) + 1 };
    const Described *described = describe(arena, arch, keys);
    const ElementType *type = described->problem.types[CKRT_A];
    const ElementType *bf16 = type_get(TYPE_BF16);
    uint16_t *source = ARENA_NEW(arena, uint16_t, (size_t)ROWS *K);
    for (int i = 0; i < ROWS * K; ++i) {
        const uint16_t code = (uint16_t)(i - i / K);
        source[i] = i % K == K - 1 ? peak : (code & 0x7fff) <= peak ? code : 0;
    }
    const ckrt_quantize_args args = {.size = sizeof args,
                                     .m = ROWS,
                                     .k = K,
                                     .source = source,
                                     .a = garbage(arena, (size_t)ROWS * K),
                                     .a_scale = ARENA_NEW(arena, float, ROWS),
                                     .fp8_form = described->operation.fp8_form};
    assert_ok(ckrt_quantize_host(&described->table, 0, &args));
    const float scale =
        fmaxf((float)format_decode(bf16, peak), 1e-10F) / (float)format_largest(type);
    for (int i = 0; i < ROWS * K; ++i) {
        const float scaled = (float)format_decode(bf16, source[i]) / scale;
        if (args.a_scale[i / K] != scale ||
            format_get(type, args.a, i) != format_encode(type, scaled)) {
            fail_msg("%s: %g became 0x%x", type->name, scaled, (int)format_get(type, args.a, i));
        }
    }
}

static void quantising_rounds_every_bit_pattern(void **state) {
    static const char *const cases[][2] = {{"gfx942", "i8"},   {"gfx942", "fp8"}, {"gfx942", "bf8"},
                                           {"gfx950", "fp8"},  {"gfx950", "bf8"}, {"gfx950", "fp4"},
                                           {"gfx950", "e2m3"}, {"gfx950", "e3m2"}};
    /* Each type's largest, which gives a scale of 1 and so ties; then 0, 3 and bf16's largest. */
    static const uint16_t peaks[] = {0x42fe, 0x4370, 0x43e0, 0x4760, 0x40c0,
                                     0x40f0, 0x41e0, 0,      0x4040, 0x7f7f};
    Arena *arena = &((Fixture *)*state)->arena;
    for (size_t i = 0; i < COUNT_OF(cases) * COUNT_OF(peaks); ++i) {
        const char *keys = arena_format(arena, "type = %s; scale = %s",
                                        cases[i % COUNT_OF(cases)][1], i % 3 ? "block" : "channel");
        assert_quantizes(arena, cases[i % COUNT_OF(cases)][0], keys, peaks[i / COUNT_OF(cases)]);
    }
}

static void blocks_have_their_own_scales_and_nan_is_seen(void **state) {
    const Described *described =
        describe(&((Fixture *)*state)->arena, "gfx950", "type = e4m3; scale = block; layout = ccr");
    uint16_t source[130][2] = {[5] = {0xc3e0, 0x7fc0}, [129] = {0x4460, 0x4360}};
    unsigned char a[130][2] = {{0}};
    float scales[2][2] = {{0}};
    const ckrt_quantize_args args = {.size = sizeof args,
                                     .m = 2,
                                     .k = 130,
                                     .source = source,
                                     .a = a,
                                     .a_scale = scales[0],
                                     .ld_a_scale = 1,
                                     .step_a_scale = 2};
    assert_ok(ckrt_quantize_host(&described->table, 0, &args));
    assert_true(scales[0][0] == 1 && isnan(scales[0][1]) && scales[1][0] == 2 &&
                scales[1][1] == 0.5);
    assert_true(a[5][0] == 0xfe && a[5][1] == 0x7f && a[129][0] == 0x7e && a[128][1] == 0);
}

/* Checks one form against the definition, with the types' own codecs. */
static void assert_rounds_scales_up(Arena *arena, const char *keys) {
    enum { ROWS = 300, K = 101, LD = 102 };
    const Described *described = describe(arena, "gfx950", keys);
    const Scaling *scaling = &described->problem.scales[CKRT_A];
    const ElementType *type = described->problem.types[CKRT_A];
    const ElementType *bf16 = type_get(TYPE_BF16);
    const int blocks = (K + scaling->block_k - 1) / scaling->block_k;
    uint16_t *source = ARENA_NEW(arena, uint16_t, (size_t)ROWS *K);
    uint64_t seed = 5;
    for (int i = 0; i < ROWS * K; ++i) {
        source[i] =
            (uint16_t)((draw(&seed, 1 << 16) & 0x807f) | (90 + i / K / 4 - draw(&seed, 4)) << 7);
    }
    const ckrt_quantize_args args = {.size = sizeof args,
                                     .m = ROWS,
                                     .k = K,
                                     .source = source,
                                     .a = garbage(arena, (size_t)ROWS * LD),
                                     .lda = LD,
                                     .a_scale = ARENA_NEW(arena, float, (size_t)(ROWS * blocks))};
    assert_ok(ckrt_quantize_host(&described->table, 0, &args));
    for (int i = 0; i < ROWS * blocks; ++i) {
        const int row = i / blocks;
        const int first = i % blocks * scaling->block_k;
        const int end = first + scaling->block_k < K ? first + scaling->block_k : K;
        float peak = 1e-10F;
        for (int k = first; k < end; ++k) {
            peak = fmaxf(peak, fabsf((float)format_decode(bf16, source[row * K + k])));
        }
        const float least = peak / (float)format_largest(type);
        const uint64_t code = format_get(scaling->type, args.a_narrow_scale, i);
        const float scale = (float)format_decode(scaling->type, code);
        if (least > format_largest(scaling->type)) {
            assert_true(isnan(scale));
            continue;
        }
        assert_true(scale >= least && format_decode(scaling->type, code - 1) < least);
        for (int k = first; k < end; ++k) {
            const float scaled = (float)format_decode(bf16, source[row * K + k]) / scale;
            assert_int_equal(format_get(type, args.a, row * LD + k), format_encode(type, scaled));
        }
    }
}

static void narrow_scales_are_rounded_up(void **state) {
    static const char *const forms[] = {
        "type = mxfp4", "type = mxfp8",
        "type = fp4; scale = group; group_size = 16; a_scale_type = e4m3",
        "type = i8; scale = group; group_size = 48; a_scale_type = f16",
        "type = e5m2; scale = block; block_size = 64x64; a_scale_type = bf16"};
    for (size_t i = 0; i < COUNT_OF(forms); ++i) {
        assert_rounds_scales_up(&((Fixture *)*state)->arena, forms[i]);
    }
}

static void a_tensor_has_one_scale_for_each_batch(void **state) {
    const Described *described =
        describe(&((Fixture *)*state)->arena, "gfx950", "type = i8; scale = tensor");
    const uint16_t source[2][2][2] = {{{0x4040, 0}, {0, 0xc2fe}}, {{0x437e, 0}, {0x4080, 0}}};
    signed char a[2][2][2] = {{{0}}};
    float scales[2] = {0};
    const ckrt_quantize_args args = {.size = sizeof args,
                                     .m = 2,
                                     .k = 2,
                                     .batch = 2,
                                     .source = source,
                                     .stride_source = 4,
                                     .a = a,
                                     .stride_a = 4,
                                     .a_scale = scales,
                                     .stride_a_scale = 1};
    assert_ok(ckrt_quantize_host(&described->table, 0, &args));
    assert_true(scales[0] == 1 && scales[1] == 2);
    assert_memory_equal(a, ((signed char[]){3, 0, 0, -127, 127, 0, 2, 0}), sizeof a);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(packed_b_follows_aiters_formula),
        FIXTURE_TEST(pruning_keeps_the_two_largest_of_four),
        FIXTURE_TEST(three_non_zeros_are_refused_by_place),
        FIXTURE_TEST(the_sign_bit_alone_is_zero_only_in_ocp),
        FIXTURE_TEST(version_1_keeps_its_bytes),
        FIXTURE_TEST(bad_requests_name_their_field),
        FIXTURE_TEST(only_pruned_may_be_the_source),
        FIXTURE_TEST(quantising_may_write_beside_its_source_but_not_over_it),
        FIXTURE_TEST(quantising_rounds_every_bit_pattern),
        FIXTURE_TEST(blocks_have_their_own_scales_and_nan_is_seen),
        FIXTURE_TEST(narrow_scales_are_rounded_up),
        FIXTURE_TEST(a_tensor_has_one_scale_for_each_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
