/* AITER's machine code gives right products in cksim, and raises no default alarm but those that
 * docs/testing.md shows to be true. CKGEN_AITER names a checkout of AITER. */
#include "aiter.h"
#include "alarms.h"
#include "attention.h"
#include "support.h"

#include <glob.h>
#include <stdlib.h>

static const char *checkout_or_skip(void) {
    const char *folder = getenv("CKGEN_AITER");
    if (!folder || !*folder) {
        print_message("CKGEN_AITER is not set; docs/testing.md says what it names\n");
        skip();
    }
    return folder;
}

static void conclude(const Tally *tally, int least_right) {
    tally_print(tally);
    assert_int_equal(tally->failures, 0);
    assert_true(tally->right >= least_right);
}

typedef struct AiterCall {
    const AiterKernel *kernel;
    AiterProblem problem;
} AiterCall;

static bool attempt_aiter(Product *product, const void *context) {
    const AiterCall *call = context;
    return aiter_run(product, call->kernel, &call->problem);
}

static void run_aiter_file(Tally *tally, const char *path) {
    Product owner = {0};
    AiterKernel kernel;
    if (!aiter_open(&owner, path, 0, &kernel)) {
        fail_msg("%s", owner.failure);
    }
    const int64_t m = kernel.tile_m;
    const int64_t n = kernel.tile_n;
    const int64_t k = kernel.tile_k;
    const AiterProblem problems[] = {
        {m, n, 8 * k, .splits = 1},
        {m + 13, 2 * n, 3 * k, .splits = 1},
        {m + 2, n, 8 * k, .splits = 2},
        {m + 1, n, 8 * k, .splits = 4},
    };
    for (size_t i = 0; i < COUNT_OF(problems); ++i) {
        if (problems[i].splits == 1 || kernel.can_split) {
            tally_attempt(tally, kernel.name, attempt_aiter, &(AiterCall){&kernel, problems[i]});
        }
    }
    tally_end_kernel(tally);
    assert_hip(hipModuleUnload(kernel.module));
    product_close(&owner);
}

static void run_aiter(const char *arch) {
    const char *folder = checkout_or_skip();
    static const char *const families[] = {"bf16gemm", "f4gemm", "fp8gemm_blockscale", "i8gemm"};
    Arena arena = {0};
    glob_t found = {0};
    for (size_t i = 0; i < COUNT_OF(families); ++i) {
        glob(arena_format(&arena, "%s/hsa/%s/%s/*.co", folder, arch, families[i]),
             i ? GLOB_APPEND : 0, NULL, &found);
    }
    Tally tally = {0};
    for (size_t i = 0; i < found.gl_pathc; ++i) {
        run_aiter_file(&tally, found.gl_pathv[i]);
    }
    globfree(&found);
    arena_free(&arena);
    conclude(&tally, 5);
}

typedef struct AttentionCall {
    const char *path;
    int64_t length;
} AttentionCall;

static bool attempt_attention(Product *product, const void *context) {
    const AttentionCall *call = context;
    return attention_run(product, call->path, call->length);
}

static void aiter_gfx950_attention(void **state) {
    (void)state;
    static const char *const files[] = {"fwd_hd128_bf16.co", "fwd_hd128_fp8.co"};
    const char *folder = checkout_or_skip();
    Arena arena = {0};
    Tally tally = {0};
    for (size_t i = 0; i < COUNT_OF(files); ++i) {
        const char *path = arena_format(&arena, "%s/hsa/gfx950/fmha_v3_fwd/%s", folder, files[i]);
        tally_attempt(&tally, files[i], attempt_attention, &(AttentionCall){path, 128});
        tally_attempt(&tally, files[i], attempt_attention, &(AttentionCall){path, 512});
        tally_end_kernel(&tally);
    }
    arena_free(&arena);
    conclude(&tally, COUNT_OF(files));
}

static void aiter_gfx942(void **state) {
    (void)state;
    run_aiter("gfx942");
}

static void aiter_gfx950(void **state) {
    (void)state;
    run_aiter("gfx950");
}

/* An argument picks tests by a pattern, such as 'aiter_gfx950*'. */
int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aiter_gfx942),
        cmocka_unit_test(aiter_gfx950),
        cmocka_unit_test(aiter_gfx950_attention),
    };
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
