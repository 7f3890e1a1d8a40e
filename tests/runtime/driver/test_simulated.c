/* Generated kernels, compiled at open and launched on cksim from many threads. */
#include "cksim.h"
#include "emit/kernel/kernel.h"
#include "emit/templates.h"
#include "fixture.h"
#include "jit/compiler.h"
#include "search/library.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The program links cksim, which is how ckrt comes to use it. */
int hipMalloc(void **memory, size_t size);
int hipMallocManaged(void **memory, size_t size, unsigned flags);
int hipFree(void *memory);
int hipMemcpyHtoD(void *to, const void *from, size_t size);
int hipMemcpyDtoH(void *to, const void *from, size_t size);

#define CONFIG "[library]\nname = small\narch = gfx90a\n[gemm.op]\ntype = bf16\ntile = 64x64x32\n"

enum { THREADS = 6, MOST_ELEMENTS = 128 * 128 };

static ckrt_table table_with_sources(Arena *arena, const char *text) {
    const Source config = {"small.ini", text, strlen(text)};
    Diagnostics diag = {.stream = stderr};
    const LibraryPlan *plan = plan_library(arena, config_parse(arena, &config, &diag), &diag);
    assert_int_equal(diag.errors, 0);
    Templates *templates = emit_open_templates(NULL, &diag);
    ckrt_target *target = ARENA_NEW(arena, ckrt_target, 1);
    *target = plan->table.targets[0];
    ckrt_kernel *kernels = ARENA_NEW(arena, ckrt_kernel, target->kernel_count);
    for (size_t i = 0; i < target->kernel_count; ++i) {
        Text source = {0};
        assert_true(emit_kernel(templates, plan->targets[0].kernels[i], arena, &source));
        kernels[i] = target->kernels[i];
        kernels[i].source = text_finish(&source, arena);
    }
    templates_close(templates);
    target->kernels = kernels;
    ckrt_table table = plan->table;
    table.jit = ckrt_jit;
    table.targets = target;
    return table;
}

typedef struct Caller {
    pthread_t thread;
    ckrt_library *library;
    int m, n, k;
    void *workspace;
    size_t workspace_bytes;
    int values[2][MOST_ELEMENTS];
    uint16_t stored[3][MOST_ELEMENTS];
    char failure[512];
} Caller;

/* Exact for integers up to 256. */
static uint16_t to_bf16(int value) {
    float number = (float)value;
    uint32_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return (uint16_t)(bits >> 16);
}

static void compare_result(Caller *caller) {
    for (int i = 0; i < caller->m * caller->n; ++i) {
        int sum = 0;
        for (int k = 0; k < caller->k; ++k) {
            sum += caller->values[0][i / caller->n * caller->k + k] *
                   caller->values[1][i % caller->n * caller->k + k];
        }
        if (caller->stored[CKRT_C][i] != to_bf16(sum)) {
            snprintf(caller->failure, sizeof caller->failure, "c[%d] is not %d", i, sum);
        }
    }
}

static void *multiply(void *argument) {
    Caller *caller = argument;
    const size_t bytes = sizeof caller->stored[0];
    uint64_t seed = (uint64_t)caller->m;
    for (int i = 0; i < 2 * MOST_ELEMENTS; ++i) {
        int value = (int)(random_next(&seed) % 3) - 1;
        caller->values[i % 2][i / 2] = value;
        caller->stored[i % 2][i / 2] = to_bf16(value);
    }
    memset(caller->stored[CKRT_C], 0xff, bytes);
    void *buffers[3] = {0};
    ckrt_problem problem = {.extent = {caller->m, caller->n, caller->k},
                            .workspace = caller->workspace,
                            .workspace_bytes = caller->workspace_bytes};
    for (int i = 0; i < 3; ++i) {
        hipMalloc(&buffers[i], bytes);
        hipMemcpyHtoD(buffers[i], caller->stored[i], bytes);
        problem.tensors[i].data = i == CKRT_C || caller->k > 0 ? buffers[i] : NULL;
    }
    if (ckrt_launch(caller->library, 0, &problem, NULL) == CKRT_OK) {
        hipMemcpyDtoH(caller->stored[CKRT_C], buffers[CKRT_C], bytes);
        compare_result(caller);
    } else {
        snprintf(caller->failure, sizeof caller->failure, "%.500s", ckrt_last_error());
    }
    for (int i = 0; i < 3; ++i) {
        hipFree(buffers[i]);
    }
    return NULL;
}

static void simulate(const char *arch, const char *path) {
    ckrt_compiler compiler;
    ckrt_search search = {.api = CKRT_API_HIP, .arch = arch, .path = path};
    if (ckrt_compiler_find(&search, &compiler) != CKRT_OK) {
        print_message("skipped: %s\n", ckrt_last_error());
        skip();
    }
    assert_int_equal(cksim_set_device(search.arch, 0), 0);
}

static void check_compiled_by(Fixture *fixture, const char *path) {
    simulate("gfx90a", path);
    ckrt_table table = table_with_sources(&fixture->arena, CONFIG);
    ckrt_library *library = NULL;
    ckrt_options options = {.size = sizeof options, .compiler = path};
    assert_ok(ckrt_open(&table, NULL, 0, &options, &library));

    static const int depths[THREADS] = {64, 33, 0, 128, 1, 72};
    Caller *callers = ARENA_NEW(&fixture->arena, Caller, THREADS);
    for (int i = 0; i < THREADS; ++i) {
        callers[i] =
            (Caller){.library = library, .m = 1 + 25 * i, .n = 128 - 8 * i, .k = depths[i]};
        assert_int_equal(pthread_create(&callers[i].thread, NULL, multiply, &callers[i]), 0);
    }
    for (int i = 0; i < THREADS; ++i) {
        pthread_join(callers[i].thread, NULL);
    }
    ckrt_close(library);
    for (int i = 0; i < THREADS; ++i) {
        assert_string_equal(callers[i].failure, "");
    }
}

static void whatever_is_installed(void **state) {
    check_compiled_by(*state, NULL);
}

static void hiprtc(void **state) {
    check_compiled_by(*state, HIPRTC_LIBRARY);
}

static void hipcc(void **state) {
    check_compiled_by(*state, "hipcc");
}

/* cksim reports a float atomic that the chip would lose in such memory. */
static void check_managed_workspace(Fixture *fixture, const char *arch, const char *reduction) {
    simulate(arch, NULL);
    const ckrt_table table = table_with_sources(
        &fixture->arena,
        arena_format(&fixture->arena,
                     "[library]\nname = small\narch = %s\n[gemm.op]\ntype = bf16\n"
                     "tile = 32x32x32\nsplit_k = 3\nreduction = %s\nfallback = no\n",
                     arch, reduction));
    Caller *caller = ARENA_NEW(&fixture->arena, Caller, 1);
    *caller = (Caller){.m = 40, .n = 72, .k = 128};
    assert_ok(ckrt_open(&table, NULL, 0, NULL, &caller->library));
    const ckrt_problem problem = {.extent = {caller->m, caller->n, caller->k}};
    assert_ok(ckrt_workspace(caller->library, 0, &problem, &caller->workspace_bytes));
    assert_int_not_equal(caller->workspace_bytes, 0);
    assert_int_equal(hipMallocManaged(&caller->workspace, caller->workspace_bytes, 1), 0);
    memset(caller->workspace, 0x7a, caller->workspace_bytes);
    multiply(caller);
    hipFree(caller->workspace);
    ckrt_close(caller->library);
    assert_string_equal(caller->failure, "");
}

static void a_managed_workspace_full_of_garbage_loses_nothing(void **state) {
    check_managed_workspace(*state, "gfx908", "unordered");
    check_managed_workspace(*state, "gfx90a", "unordered");
    check_managed_workspace(*state, "gfx90a", "ordered");
    check_managed_workspace(*state, "gfx942", "unordered");
}

/* The compiler counts no wait states inside assembly, so a gap can be planted there. */
static void a_kernel_that_lacks_a_wait_state_is_not_loaded(void **state) {
    Fixture *fixture = *state;
    simulate("gfx90a", NULL);
    const ckrt_table table = table_with_sources(&fixture->arena, CONFIG "fallback = no\n");
    ckrt_kernel *kernel = (ckrt_kernel *)table.targets[0].kernels;
    kernel->source = arena_format(
        &fixture->arena,
        "%s\nextern \"C\" __attribute__((global)) void hasty() { int x;\n"
        "asm volatile(\"v_mov_b32 %%0, 0\\nv_mov_b32_dpp %%0, %%0 row_mirror\" : \"=v\"(x)); }\n",
        kernel->source);
    /* The second finds the object in the cache. */
    const ckrt_options options[] = {{.size = sizeof *options},
                                    {.size = sizeof *options, .never_compile = true}};
    for (size_t i = 0; i < COUNT_OF(options); ++i) {
        ckrt_library *library = NULL;
        assert_int_equal(ckrt_open(&table, NULL, 0, &options[i], &library), CKRT_COMPILE_FAILED);
        assert_non_null(strstr(ckrt_last_error(), kernel->name));
        assert_non_null(strstr(ckrt_last_error(), "needs 2 wait states"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(whatever_is_installed),
        FIXTURE_TEST(hiprtc),
        FIXTURE_TEST(hipcc),
        FIXTURE_TEST(a_kernel_that_lacks_a_wait_state_is_not_loaded),
        FIXTURE_TEST(a_managed_workspace_full_of_garbage_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
