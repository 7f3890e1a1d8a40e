/* A generated library as its user calls it, on cksim: operands are prepared by its own calls, and
 * results are held to sums over the dense originals. All values are small integers. */
#include "device/format.h"
#include "fixture.h"
#include "model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The program links cksim, which is how ckrt comes to use it. */
int hipMalloc(void **memory, size_t size);
int hipFree(void *memory);
int hipMemcpyHtoD(void *to, const void *from, size_t size);
int hipMemcpyDtoH(void *to, const void *from, size_t size);
int hipStreamCreate(void **stream);
int hipStreamDestroy(void *stream);

typedef struct Session {
    Arena arena;
    model_library *library;
    void **allocations;
    size_t allocation_count;
    uint64_t seed;
} Session;

static int open_session(void **state) {
    Session *session = *state = test_calloc(1, sizeof(Session));
    session->seed = 41;
    assert_ok(model_open(0, NULL, &session->library));
    return 0;
}

static int close_session(void **state) {
    Session *session = *state;
    for (size_t i = 0; i < session->allocation_count; ++i) {
        hipFree(session->allocations[i]);
    }
    model_close(session->library);
    arena_free(&session->arena);
    test_free(session);
    return 0;
}

/* With NULL, it holds garbage. */
static void *on_device(Session *session, const void *bytes, size_t size) {
    void *memory = NULL;
    assert_int_equal(hipMalloc(&memory, size + !size), 0);
    assert_true(bytes == NULL || hipMemcpyHtoD(memory, bytes, size) == 0);
    ARENA_PUSH(&session->arena, session->allocations, session->allocation_count, memory);
    return memory;
}

static void *on_host(Session *session, const void *memory, size_t size) {
    void *copy = arena_alloc(&session->arena, size, 1);
    assert_int_equal(hipMemcpyDtoH(copy, memory, size), 0);
    return copy;
}

static double *draw_integers(Session *session, size_t count, int most) {
    double *values = ARENA_NEW(&session->arena, double, count);
    for (size_t i = 0; i < count; ++i) {
        values[i] = (double)(random_next(&session->seed) % (uint64_t)(2 * most + 1)) - most;
    }
    return values;
}

static void *encode(Session *session, TypeId type, const double *values, size_t count) {
    void *codes = arena_alloc(&session->arena, count, (size_t)type_get(type)->bits / 8);
    for (size_t i = 0; i < count; ++i) {
        format_put(type_get(type), codes, (int64_t)i, format_encode(type_get(type), values[i]));
    }
    return codes;
}

static void *upload(Session *session, TypeId type, const double *values, size_t count) {
    return on_device(session, encode(session, type, values, count),
                     count * (size_t)type_get(type)->bits / 8);
}

static double dot(const double *a, const double *b, size_t b_step, size_t count) {
    double sum = 0;
    for (size_t k = 0; k < count; ++k) {
        sum += a[k] * b[k * b_step];
    }
    return sum;
}

/* As docs/weights.md has it. */
static void move_to_fnuz(uint8_t *weights, size_t count, double *scales, size_t scale_count) {
    for (size_t i = 0; i < count; ++i) {
        weights[i] = weights[i] == 0x80 ? 0 : (weights[i] & 0x7f) == 0x7f ? 0x80 : weights[i];
    }
    for (size_t i = 0; i < scale_count; ++i) {
        scales[i] *= 2;
    }
}

static void every_ocp_value_survives_the_move_to_fnuz(void **state) {
    (void)state;
    for (int code = 0; code < 256; ++code) {
        uint8_t bits = (uint8_t)code;
        double scale = 1;
        move_to_fnuz(&bits, 1, &scale, 1);
        const double before = format_decode(type_get(TYPE_E4M3), (uint64_t)code);
        const double after = format_decode(type_get(TYPE_E4M3FNUZ), bits) * scale;
        assert_true(before == after || (isnan(before) && isnan(after)));
    }
}

enum { TOKENS = 50, EXPERTS = 6, PAIRS = 3268, EXPERT_N = 40, EXPERT_K = 256, BLOCKS = 2 };

/* Each block holds 240 times a power of two, which is then its scale: so nothing is rounded. */
static double *quantize_tokens(Session *session, model_experts_args *args) {
    const size_t count = (size_t)TOKENS * EXPERT_K;
    double *x = draw_integers(session, count, 7);
    for (size_t i = 0; i < count; ++i) {
        x[i] = (i % 128 == 77 ? 240 : x[i]) * (1 << i / 128 % 3);
    }
    const ckrt_quantize_args quantize = {
        .size = sizeof quantize,
        .m = TOKENS,
        .source = upload(session, TYPE_BF16, x, count),
        .a = on_device(session, NULL, count),
        .a_scale = on_device(session, NULL, sizeof(float) * TOKENS * BLOCKS),
        .fp8_form = model_fp8_form(session->library),
    };
    assert_ok(model_experts_quantize_a(session->library, &quantize, NULL));
    args->a = quantize.a;
    args->a_scale = quantize.a_scale;
    return x;
}

/* From an OCP checkpoint, whose scales are 1 and 4. Returns the weights that it stands for. */
static double *pack_experts(Session *session, model_experts_args *args) {
    const size_t count = (size_t)EXPERTS * EXPERT_N * EXPERT_K;
    double *w = draw_integers(session, count, 5);
    uint8_t *codes = encode(session, TYPE_E4M3, w, count);
    double scales[EXPERTS * BLOCKS];
    for (size_t i = 0; i < count; ++i) {
        w[i] *= scales[i / EXPERT_K / EXPERT_N * BLOCKS + i / 128 % BLOCKS] = i / 128 % 2 ? 4 : 1;
    }
    move_to_fnuz(codes, count, scales, COUNT_OF(scales));
    ckrt_pack_args pack = {.size = sizeof pack,
                           .n = EXPERT_N,
                           .batch = EXPERTS,
                           .source = on_device(session, codes, count),
                           .stride_source = (int64_t)EXPERT_N * EXPERT_K};
    ckrt_pack_sizes sizes;
    assert_ok(model_experts_pack_b_size(&pack, &sizes));
    args->b = pack.packed = on_device(session, NULL, pack.packed_bytes = sizes.packed_bytes);
    assert_ok(model_experts_pack_b(session->library, &pack, NULL));
    args->stride_b = sizes.packed_stride;
    args->b_scale = upload(session, TYPE_F32, scales, COUNT_OF(scales));
    args->stride_b_scale = BLOCKS;
    return w;
}

static void experts_gather_scale_and_scatter(void **state) {
    static const int32_t rows[EXPERTS] = {162, 0, 2577, 446, 0, 83};
    Session *session = *state;
    int32_t tokens[PAIRS];
    int32_t places[PAIRS];
    for (int32_t r = 0; r < PAIRS; ++r) {
        tokens[r] = (int32_t)(random_next(&session->seed) % TOKENS);
        places[r] = r * 5 % PAIRS;
    }
    const double *weights = draw_integers(session, PAIRS, 3);
    model_experts_args args = {.size = sizeof args,
                               .m = PAIRS,
                               .n = EXPERT_N,
                               .groups = EXPERTS,
                               .c = on_device(session, NULL, sizeof(float) * PAIRS * EXPERT_N),
                               .rows = on_device(session, rows, sizeof rows),
                               .a_index = on_device(session, tokens, sizeof tokens),
                               .c_index = on_device(session, places, sizeof places),
                               .mul_m = upload(session, TYPE_F32, weights, PAIRS),
                               .alpha = 0.5F,
                               .fp8_form = CKRT_FP8_OCP,
                               .packing = CKRT_PACKING + 1};
    const double *x = quantize_tokens(session, &args);
    const double *w = pack_experts(session, &args);
    assert_refused(model_experts(session->library, &args, NULL), CKRT_WRONG_VERSION,
                   "packing is 2");
    args.packing = CKRT_PACKING;
    assert_refused(model_experts(session->library, &args, NULL), CKRT_BAD_ARGUMENT,
                   "CKRT_FP8_FNUZ");
    args.fp8_form = CKRT_FP8_FNUZ;
    assert_ok(model_experts(session->library, &args, NULL));
    const float *y = on_host(session, args.c, sizeof(float) * PAIRS * EXPERT_N);
    for (size_t expert = 0, r = 0; expert < EXPERTS; ++expert) {
        for (const size_t end = r + (size_t)rows[expert]; r < end; ++r) {
            for (size_t n = 0; n < EXPERT_N; ++n) {
                const double sum = dot(x + (size_t)tokens[r] * EXPERT_K,
                                       w + (expert * EXPERT_N + n) * EXPERT_K, 1, EXPERT_K);
                assert_true(y[(size_t)places[r] * EXPERT_N + n] == sum * 0.5 * weights[r]);
            }
        }
    }
}

enum { BATCH = 2, M = 37, N = 72, K = 328 };

/* Returns the weights that are left. */
static double *prune_weights(Session *session, model_pruned_args *args) {
    const size_t count = (size_t)BATCH * K * N;
    double *w = draw_integers(session, count, 9);
    w[0] = w[N] = w[(size_t)2 * N] = 1;
    void *dense = upload(session, TYPE_F16, w, count);
    ckrt_pack_args pack = {.size = sizeof pack,
                           .n = N,
                           .k = K,
                           .batch = BATCH,
                           .source = dense,
                           .stride_source = (int64_t)K * N};
    ckrt_pack_sizes sizes;
    assert_ok(model_pruned_pack_b_size(&pack, &sizes));
    args->b = pack.packed = on_device(session, NULL, pack.packed_bytes = sizes.packed_bytes);
    args->b_positions = pack.positions =
        on_device(session, NULL, pack.positions_bytes = sizes.positions_bytes);
    args->stride_b = sizes.packed_stride;
    args->stride_b_positions = sizes.positions_stride;
    assert_refused(model_pruned_pack_b(session->library, &pack, NULL), CKRT_BAD_ARGUMENT,
                   "row 0 of the weights (that column of B) has over two non-zeros in k = 0..3");
    pack.prune = true;
    pack.pruned = dense;
    assert_ok(model_pruned_pack_b(session->library, &pack, NULL));
    assert_ok(model_pruned_check_b(session->library, &pack, NULL));
    pack.source = on_host(session, dense, 2 * count);
    assert_ok(model_pruned_check_b_host(&pack));
    format_load(type_get(TYPE_F16), pack.source, 0, (int64_t)count, w);
    return w;
}

/* Each call has a C of its own, and takes several launches. */
static void expect_a_workspace_for_each_stream(Session *session, const model_pruned_args *args) {
    void *streams[2];
    model_pruned_args calls[2] = {*args, *args};
    for (size_t i = 0; i < 2; ++i) {
        assert_int_equal(hipStreamCreate(&streams[i]), 0);
        calls[i].c = on_device(session, NULL, sizeof(float) * BATCH * M * N);
        calls[i].workspace = on_device(session, NULL, args->workspace_bytes);
        assert_ok(model_pruned(session->library, &calls[i], streams[i]));
    }
    calls[1].workspace = calls[0].workspace;
    assert_refused(model_pruned(session->library, &calls[1], streams[1]), CKRT_DRIVER_FAILED,
                   "race between streams");
    assert_int_equal(hipStreamDestroy(streams[0]), 0);
    assert_ok(model_pruned(session->library, &calls[1], streams[1]));
    assert_int_equal(hipStreamDestroy(streams[1]), 0);
}

static void a_sparse_batch_splits_k(void **state) {
    Session *session = *state;
    const double *x = draw_integers(session, (size_t)M * K, 9);
    const double *bias = draw_integers(session, (size_t)BATCH * N, 99);
    model_pruned_args args = {.size = sizeof args,
                              .m = M,
                              .n = N,
                              .k = K,
                              .batch = BATCH,
                              .a = upload(session, TYPE_F16, x, (size_t)M * K),
                              .stride_a = CKRT_BROADCAST,
                              .c = on_device(session, NULL, sizeof(float) * BATCH * M * N),
                              .stride_c = (int64_t)M * N,
                              .bias = upload(session, TYPE_F32, bias, (size_t)BATCH * N),
                              .stride_bias = N};
    const double *w = prune_weights(session, &args);
    assert_refused(model_pruned(session->library, &args, NULL), CKRT_BAD_ARGUMENT,
                   "workspace_bytes is 0");
    size_t bound = 0;
    assert_ok(model_pruned_workspace(session->library, &args, &args.workspace_bytes));
    assert_ok(model_pruned_workspace_bound(session->library, &args, &bound));
    assert_int_equal(bound, args.workspace_bytes);
    args.workspace = (char *)on_device(session, NULL, args.workspace_bytes + 1) + 1;
    assert_ok(model_pruned(session->library, &args, NULL));
    const float *y = on_host(session, args.c, sizeof(float) * BATCH * M * N);
    for (size_t i = 0; i < (size_t)BATCH * M * N; ++i) {
        const size_t batch = i / N / M;
        assert_true(y[i] == dot(x + i / N % M * K, w + batch * K * N + i % N, N, K) +
                                bias[batch * N + i % N]);
    }
    expect_a_workspace_for_each_stream(session, &args);
}

static void weights_packed_once_suit_every_kernel(void **state) {
    enum { MOST_M = 1024 };
    Session *session = *state;
    const double *x = draw_integers(session, (size_t)MOST_M * K, 9);
    const double *w = draw_integers(session, (size_t)N * K, 9);
    ckrt_pack_args pack = {.size = sizeof pack,
                           .n = N,
                           .k = K,
                           .source = encode(session, TYPE_BF16, w, (size_t)N * K)};
    ckrt_pack_sizes sizes;
    assert_ok(model_flat_pack_b_size(&pack, &sizes));
    pack.packed = arena_alloc(&session->arena, pack.packed_bytes = sizes.packed_bytes, 1);
    assert_ok(model_flat_pack_b_host(&pack));
    model_flat_args args = {.size = sizeof args,
                            .n = N,
                            .k = K,
                            .a = upload(session, TYPE_BF16, x, (size_t)MOST_M * K),
                            .b = on_device(session, pack.packed, pack.packed_bytes)};
    const char *first = NULL;
    const char *last = NULL;
    for (args.m = 1; args.m <= MOST_M; args.m *= 32) {
        const size_t count = (size_t)args.m * N;
        args.c = on_device(session, NULL, sizeof(float) * count);
        assert_ok(model_flat_kernel(session->library, &args, &last));
        assert_ok(model_flat(session->library, &args, NULL));
        first = first ? first : last;
        const float *y = on_host(session, args.c, sizeof(float) * count);
        for (size_t i = 0; i < count; ++i) {
            assert_true(y[i] == dot(x + i / N * K, w + i % N * K, 1, K));
        }
    }
    assert_string_not_equal(first, last);
}

/* Packs the weights of all batches at once, and points to them from the last to the first. */
static const void *pack_backwards(Session *session, const double *w) {
    ckrt_pack_args pack = {.size = sizeof pack,
                           .n = N,
                           .k = K,
                           .batch = BATCH,
                           .source = upload(session, TYPE_F16, w, (size_t)BATCH * N * K),
                           .stride_source = (int64_t)N * K};
    ckrt_pack_sizes sizes;
    assert_ok(model_scattered_pack_b_size(&pack, &sizes));
    pack.packed = on_device(session, NULL, pack.packed_bytes = sizes.packed_bytes);
    assert_ok(model_scattered_pack_b(session->library, &pack, NULL));
    const void *pointers[BATCH];
    for (int64_t i = 0; i < BATCH; ++i) {
        pointers[i] = (const uint16_t *)pack.packed + (BATCH - 1 - i) * sizes.packed_stride;
    }
    return on_device(session, pointers, sizeof pointers);
}

/* Each A and C is an allocation of its own, `add` is C, and all batches share one bias. */
static void a_batch_goes_by_arrays_of_pointers(void **state) {
    Session *session = *state;
    const double *x = draw_integers(session, (size_t)BATCH * M * K, 9);
    const double *w = draw_integers(session, (size_t)BATCH * N * K, 9);
    const double *old = draw_integers(session, (size_t)BATCH * M * N, 99);
    const double *bias = draw_integers(session, N, 99);
    void *a[BATCH], *c[BATCH], *biases[BATCH];
    for (size_t i = 0; i < BATCH; ++i) {
        a[i] = upload(session, TYPE_F16, x + i * M * K, (size_t)M * K);
        c[i] = upload(session, TYPE_F32, old + i * M * N, (size_t)M * N);
        biases[i] = i ? biases[0] : upload(session, TYPE_F32, bias, N);
    }
    void *outputs = on_device(session, c, sizeof c);
    model_scattered_args args = {.size = sizeof args,
                                 .m = M,
                                 .n = N,
                                 .k = K,
                                 .batch = BATCH,
                                 .a = on_device(session, a, sizeof a),
                                 .b = pack_backwards(session, w),
                                 .c = outputs,
                                 .bias = on_device(session, biases, sizeof biases),
                                 .add = outputs};
    assert_ok(model_scattered_workspace(session->library, &args, &args.workspace_bytes));
    args.workspace = on_device(session, NULL, args.workspace_bytes);
    assert_refused(model_scattered(session->library, &args, NULL), CKRT_BAD_ARGUMENT,
                   "pointer_alignment is 0");
    args.pointer_alignment = 16;
    assert_ok(model_scattered(session->library, &args, NULL));
    for (size_t batch = 0; batch < BATCH; ++batch) {
        const float *y = on_host(session, c[batch], sizeof(float) * M * N);
        const double *weights = w + (BATCH - 1 - batch) * N * K;
        for (size_t i = 0; i < (size_t)M * N; ++i) {
            assert_true(y[i] == dot(x + (batch * M + i / N) * K, weights + i % N * K, 1, K) +
                                    bias[i % N] + old[batch * M * N + i]);
        }
    }
}

/* `add` is C. Returns how many elements are not alpha * A * B + the old C, or -1 after a refusal.
 */
static int wrong_in_place(Session *session, model_residual_args args, int64_t m) {
    enum { LDC = N + 8 };
    const double *x = draw_integers(session, (size_t)m * K, 9);
    const double *w = draw_integers(session, (size_t)N * K, 9);
    const double *old = draw_integers(session, (size_t)m * LDC, 99);
    args.m = m;
    args.a = upload(session, TYPE_F16, x, (size_t)m * K);
    args.b = upload(session, TYPE_F16, w, (size_t)N * K);
    args.add = args.c = upload(session, TYPE_F32, old, (size_t)m * LDC);
    args.ldc = LDC;
    if (model_residual(session->library, &args, NULL) != CKRT_OK) {
        return -1;
    }
    const float *y = on_host(session, args.c, sizeof(float) * (size_t)m * LDC);
    int wrong = 0;
    for (int64_t i = 0; i < m * LDC; ++i) {
        const double sum = i % LDC < N ? dot(x + i / LDC * K, w + i % LDC * K, 1, K) : 0;
        wrong += y[i] != args.alpha * sum + old[i];
    }
    return wrong;
}

static void a_call_is_right_or_refused_whatever_it_leaves_out(void **state) {
    Session *session = *state;
    model_residual_args args = {.size = sizeof args, .n = N, .k = K, .ld_add = N + 8};
    assert_int_equal(wrong_in_place(session, args, M), -1);
    assert_contains(model_last_error(), "alpha is 0");
    args.scalars_set = true;
    assert_int_equal(wrong_in_place(session, args, M), 0);

    /* The struct once ended before the flag, so the bytes after that are not the caller's word. */
    args.size = offsetof(model_residual_args, scalars_set);
    assert_int_equal(wrong_in_place(session, args, M), -1);
    args.alpha = 2;
    assert_int_equal(wrong_in_place(session, args, M), 0);

    args.ld_add = 0;
    assert_int_equal(wrong_in_place(session, args, M), -1);
    assert_contains(model_last_error(), "add is c, but ld_add comes to 72 and ldc to 80");
    args.lda = 1;
    assert_int_equal(wrong_in_place(session, args, 1), 0);
}

static void the_environment_turns_on_checks_of_what_is_on_the_device(void **state) {
    static const int32_t rows[EXPERTS] = {1, 0, 0, 1};
    static const int32_t tokens[] = {TOKENS - 1, TOKENS};
    Session *session = *state;
    model_experts_args args = {.size = sizeof args,
                               .m = 2,
                               .n = EXPERT_N,
                               .groups = EXPERTS,
                               .c = on_device(session, NULL, sizeof(float) * 2 * EXPERT_N),
                               .rows = on_device(session, rows, sizeof rows),
                               .mul_m = upload(session, TYPE_F32, (const double[]){1, 1}, 2),
                               .alpha = 1,
                               .fp8_form = CKRT_FP8_FNUZ};
    quantize_tokens(session, &args);
    pack_experts(session, &args);
    model_library *checked = NULL;
    setenv("CKRT_CHECK", "1", 1);
    assert_ok(model_open(0, NULL, &checked));
    unsetenv("CKRT_CHECK");
    assert_ok(model_experts(checked, &args, NULL));
    args.a_index = on_device(session, tokens, sizeof tokens);
    assert_refused(model_experts(checked, &args, NULL), CKRT_BAD_ARGUMENT,
                   "a_index[1] is 50, and with that row a (");
    const ckrt_quantize_args quantize = {.size = sizeof quantize,
                                         .m = TOKENS,
                                         .source = on_device(session, NULL, 1000),
                                         .a = (void *)args.a,
                                         .a_scale = (float *)args.a_scale,
                                         .fp8_form = CKRT_FP8_FNUZ};
    assert_refused(model_experts_quantize_a(checked, &quantize, NULL), CKRT_BAD_ARGUMENT,
                   "spans 25600 bytes, but its allocation ends after 1000");
    model_close(checked);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_ocp_value_survives_the_move_to_fnuz),
        cmocka_unit_test(experts_gather_scale_and_scatter),
        cmocka_unit_test(a_sparse_batch_splits_k),
        cmocka_unit_test(weights_packed_once_suit_every_kernel),
        cmocka_unit_test(a_batch_goes_by_arrays_of_pointers),
        cmocka_unit_test(a_call_is_right_or_refused_whatever_it_leaves_out),
        cmocka_unit_test(the_environment_turns_on_checks_of_what_is_on_the_device),
    };
    return cmocka_run_group_tests(tests, open_session, close_session);
}
