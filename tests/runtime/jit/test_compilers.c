/* The real compilers. One that is not installed is skipped with a notice. */
#include "build/resources.h"
#include "fixture.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* With LIVE values held across a loop, in a workgroup so large that each thread has few registers.
 */
static const char *make_source(Fixture *fixture, ckrt_api api, int live) {
    return arena_format(
        &fixture->arena,
        "constexpr int LIVE = %d;\n"
        "static __attribute__((device)) float mix(float a, float b) { return a * b + 1; }\n"
        "extern \"C\" __attribute__((global, %s)) void kernel(float *data, int steps) {\n"
        "    float held[LIVE];\n"
        "    data += %s * LIVE;\n"
        "#pragma unroll\n"
        "    for (int i = 0; i < LIVE; ++i) held[i] = data[i];\n"
        "#pragma unroll 1\n"
        "    for (int step = 0; step < steps; ++step) {\n"
        "#pragma unroll\n"
        "        for (int i = 0; i < LIVE; ++i) held[i] = mix(held[i], held[(i + 1) %% LIVE]);\n"
        "    }\n"
        "#pragma unroll\n"
        "    for (int i = 0; i < LIVE; ++i) data[i] = held[i];\n"
        "}\n",
        live,
        api == CKRT_API_HIP ? "amdgpu_flat_work_group_size(1024, 1024)" : "launch_bounds(1024)",
        api == CKRT_API_HIP ? "__builtin_amdgcn_workitem_id_x()" : "threadIdx.x");
}

static void find_or_skip(ckrt_search search, ckrt_compiler *compiler) {
    if (ckrt_compiler_find(&search, compiler) != CKRT_OK) {
        /* One that is there has to work. */
        assert_null(strstr(ckrt_last_error(), "cannot compile"));
        assert_null(strstr(ckrt_last_error(), "does not run"));
        print_message("skipped: %s\n", ckrt_last_error());
        skip();
    }
    print_message("%s\n", compiler->name);
}

static Resources compile(const ckrt_compiler *compiler, ckrt_api api, const char *source,
                         ckrt_digest *digest) {
    ckrt_object object;
    if (ckrt_compile(compiler, "kernel", source, &object) != CKRT_OK) {
        fail_msg("%s", ckrt_object_log(&object));
    }
    Resources resources;
    Text remarks = {0};
    assert_true(build_read_resources(api, &object, &resources));
    build_read_remarks(ckrt_object_log(&object), &remarks);
    assert_string_equal(text_string(&remarks), "");
    const int needed = api == CKRT_API_CUDA ? (compiler->major > 12 ? compiler->major * 100 : 0)
                                            : (compiler->major > 15 ? CKRT_RELEASE(5, 2) : 0);
    assert_int_equal(ckrt_object_needs(&object), needed);
    assert_null(object.ptx);
    *digest = ckrt_sha256(object.bytes, object.size);
    ckrt_object_free(&object);
    return resources;
}

static void check_compiler(Fixture *fixture, ckrt_api api, const char *arch, const char *path) {
    ckrt_compiler compiler;
    find_or_skip((ckrt_search){.api = api, .arch = arch, .path = path}, &compiler);
    ckrt_digest first;
    ckrt_digest second;
    Resources heavy = compile(&compiler, api, make_source(fixture, api, 160), &first);
    assert_true(heavy.spilled_registers > 0 && heavy.scratch_bytes > 0);
    Resources light = compile(&compiler, api, make_source(fixture, api, 24), &first);
    assert_in_range(light.registers, 24, 64);
    assert_true(light.spilled_registers == 0 && light.scratch_bytes == 0);

    assert_int_equal(mkdir(fixture_path(fixture, "tmp/elsewhere"), 0700), 0);
    setenv("TMPDIR", fixture_path(fixture, "tmp/elsewhere"), 1);
    compile(&compiler, api, make_source(fixture, api, 24), &second);
    assert_memory_equal(&first, &second, sizeof first);

    ckrt_object object;
    assert_int_equal(ckrt_compile(&compiler, "kernel", "\nint x = unheard_of;\n", &object),
                     CKRT_COMPILE_FAILED);
    assert_contains(ckrt_object_log(&object), "unheard_of");
    ckrt_object_free(&object);
    assert_int_equal(rmdir(fixture_path(fixture, "tmp/elsewhere")), 0);
}

static void best_amd_compiler(void **state) {
    check_compiler(*state, CKRT_API_HIP, "gfx950", NULL);
}

static void hipcc(void **state) {
    check_compiler(*state, CKRT_API_HIP, "gfx90a", "hipcc");
}

static void hiprtc(void **state) {
    check_compiler(*state, CKRT_API_HIP, "gfx90a", HIPRTC_LIBRARY);
}

static void hiprtc_is_not_handed_an_arch_that_would_crash_it(void **state) {
    (void)state;
    ckrt_compiler compiler;
    ckrt_search search = {.api = CKRT_API_HIP, .arch = "gfx908", .path = HIPRTC_LIBRARY};
    find_or_skip(search, &compiler);
    if (compiler.major >= 20) {
        print_message("skipped: %s knows every arch\n", compiler.name);
        skip();
    }
    search.arch = "gfx950";
    assert_refused(ckrt_compiler_find(&search, &compiler), CKRT_NO_COMPILER,
                   "is too old for gfx950; install");
}

static void check_ptx(Fixture *fixture, const char *path) {
    ckrt_compiler compiler;
    find_or_skip((ckrt_search){.api = CKRT_API_CUDA, .arch = "sm_80", .path = path}, &compiler);
    const char *source = make_source(fixture, CKRT_API_CUDA, 8);
    ckrt_object made;
    assert_ok(ckrt_compile(&compiler, "kernel", source, &made));
    assert_contains(made.ptx, ".target sm_80");
    assert_contains(made.ptx, ".entry kernel(");
    assert_int_equal(ckrt_ptx_needs(made.ptx), CKRT_RELEASE(compiler.major, compiler.minor));

    ckrt_object cached;
    ckrt_cache cache = ckrt_cache_open(NULL);
    assert_int_equal(ckrt_cache_store(&cache, &compiler, source, &made), 0);
    assert_true(ckrt_cache_find(&cache, &compiler, source, &cached));
    assert_string_equal(cached.ptx, made.ptx);
    assert_string_equal(cached.log, made.log);
    ckrt_cache_close(&cache);
    ckrt_object_free(&cached);
    ckrt_object_free(&made);
}

static void sm_80_comes_with_ptx(void **state) {
    check_ptx(*state, "nvcc");
    check_ptx(*state, NVRTC_LIBRARY);
}

static void nvcc(void **state) {
    check_compiler(*state, CKRT_API_CUDA, "sm_90a", "nvcc");
}

static void nvrtc(void **state) {
    check_compiler(*state, CKRT_API_CUDA, "sm_90a", NVRTC_LIBRARY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(best_amd_compiler),
        FIXTURE_TEST(hipcc),
        FIXTURE_TEST(hiprtc),
        FIXTURE_TEST(hiprtc_is_not_handed_an_arch_that_would_crash_it),
        FIXTURE_TEST(nvcc),
        FIXTURE_TEST(nvrtc),
        FIXTURE_TEST(sm_80_comes_with_ptx),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
