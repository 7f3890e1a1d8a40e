/* Building a library with the real compiler. */
#include "build/resources.h"
#include "fixture.h"

#include "base/files.h"
#include "build/build.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CONFIG                                         \
    "[library]\nname = small\narch = gfx90a, gfx942\n" \
    "[gemm.op]\ntype = f16\ntile = 64x64x32\n"

typedef struct Attempt {
    Status status;
    Build build;
    const char *messages;
} Attempt;

static const LibraryPlan *make_plan(Fixture *fixture) {
    static const Source source = {"small.ini", CONFIG, sizeof CONFIG - 1};
    Diagnostics diag = {.stream = stderr};
    const LibraryPlan *plan =
        plan_library(&fixture->arena, config_parse(&fixture->arena, &source, &diag), &diag);
    assert_int_equal(diag.errors, 0);
    assert_int_equal(plan->targets[1].kernel_count, 2);
    unsetenv("CKGEN_COMPILER");
    return plan;
}

static Attempt attempt(Fixture *fixture, BuildRequest request) {
    char *messages = NULL;
    size_t size = 0;
    Diagnostics diag = {.stream = open_memstream(&messages, &size)};
    Attempt result;
    request.jobs = 2;
    request.options.claims = &(Claims){.arena = &fixture->arena, .diag = &diag};
    result.status = build_library(&fixture->arena, &request, &diag, &result.build);
    fclose(diag.stream);
    result.messages = arena_copy(&fixture->arena, messages, size);
    free(messages);
    return result;
}

static void skip_if_missing(const BuiltTarget *target) {
    if (target->missing != NULL) {
        print_message("skipped: %s\n", target->missing);
        skip();
    }
}

static void writes_objects_and_reuses_them(void **state) {
    Fixture *fixture = *state;
    BuildRequest request = {.plan = make_plan(fixture), .output = fixture_path(fixture, "my out")};
    for (int round = 0; round < 2; ++round) {
        Attempt result = attempt(fixture, request);
        const BuiltTarget *target = &result.build.targets[1];
        skip_if_missing(target);
        assert_int_equal(result.status, STATUS_DONE);
        for (size_t i = 0; i < 2; ++i) {
            const BuiltKernel *kernel = &target->kernels[i];
            const char *path = arena_format(&fixture->arena, "%s/kernels/gfx942/%s.hsaco",
                                            request.output, kernel->code->kernel);
            assert_true(files_equal(path, kernel->code->bytes, kernel->code->size));
            assert_int_equal(kernel->reused, round);
            assert_in_range(kernel->reading.resources.registers, 16, 512);
            assert_int_equal(kernel->reading.resources.scratch_bytes, 0);
        }
    }
}

static void one_kernel_builds_and_opens_alone(void **state) {
    Fixture *fixture = *state;
    const LibraryPlan *whole = make_plan(fixture);
    const LibraryPlan *plan = plan_narrowed(&fixture->arena, whole, &whole->targets[1], NULL);
    Attempt result = attempt(
        fixture, (BuildRequest){.plan = plan, .only = &plan->targets->kernels[1], .only_count = 1});
    const BuiltTarget *target = result.build.targets;
    skip_if_missing(target);
    assert_int_equal(result.status, STATUS_DONE);
    assert_true(target->kernels[0].code == NULL && target->code.count == 1);

    Mock mock = mock_load(MOCK_ROCM6);
    ckrt_options options = {.size = sizeof options, .driver = mock.path, .never_compile = true};
    ckrt_library *library = NULL;
    ckrt_problem problem = toy_problem(64, 64, 64);
    assert_ok(ckrt_open(&target->table, &target->code, 1, &options, &library));
    assert_ok(ckrt_launch_kernel(library, 0, 1, &problem, NULL));
    assert_string_equal(mock.thread()->kernel, plan->targets->kernels[1]->entry.name);
    ckrt_close(library);
}

static void a_missing_compiler_skips_or_fails(void **state) {
    Fixture *fixture = *state;
    BuildRequest request = {.plan = make_plan(fixture)};
    setenv("CKGEN_COMPILER", "no-such-clang", 1);
    Attempt result = attempt(fixture, request);
    assert_int_equal(result.status, STATUS_DONE);
    assert_contains(result.build.targets[0].missing, "no program no-such-clang; install clang");

    request.need_every_target = true;
    request.output = fixture_path(fixture, "out");
    request.compiler = fixture_compiler(fixture, "clang", "14.0.6", "");
    result = attempt(fixture, request);
    assert_int_equal(result.status, STATUS_NO_TOOL);
    assert_contains(result.messages, "too old for gfx90a");
    assert_contains(result.messages, "too old for gfx942");
    assert_int_not_equal(access(request.output, F_OK), 0);
}

static void a_compile_error_is_shown_whole_and_writes_nothing(void **state) {
    Fixture *fixture = *state;
    BuildRequest request = {
        .plan = make_plan(fixture),
        .output = fixture_path(fixture, "out"),
        .compiler = fixture_compiler(fixture, "clang", "22.1.0", "seq 9000; exit 1"),
    };
    Attempt result = attempt(fixture, request);
    assert_int_equal(result.status, STATUS_NO_TOOL);
    assert_contains(result.messages, " for gfx90a:\n1\n2\n");
    assert_contains(result.messages, "\n9000\n");
    assert_in_range(fixture_compiles(fixture), 1, 2);
    assert_int_not_equal(access(request.output, F_OK), 0);
}

static void scratch_counts_in_either_kernel_of_an_object(void **state) {
    static const char *const kernels[] = {
        "extern \"C\" __attribute__((global)) void lean() {}\n",
        "extern \"C\" __attribute__((global)) void fat(int i) { volatile int a[64]; a[i] = 1; }\n"};
    ckrt_compiler compiler;
    if (ckrt_compiler_find(&(ckrt_search){.api = CKRT_API_HIP, .arch = "gfx90a"}, &compiler) !=
        CKRT_OK) {
        skip();
    }
    for (int first = 0; first < 2; ++first) {
        const char *source =
            arena_format(&((Fixture *)*state)->arena, "%s%s", kernels[first], kernels[!first]);
        ckrt_object object;
        Resources used;
        assert_ok(ckrt_compile(&compiler, "two", source, &object));
        assert_true(build_read_resources(CKRT_API_HIP, &object, &used));
        assert_true(used.scratch_bytes >= 256);
        ckrt_object_free(&object);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(writes_objects_and_reuses_them),
        FIXTURE_TEST(one_kernel_builds_and_opens_alone),
        FIXTURE_TEST(scratch_counts_in_either_kernel_of_an_object),
        FIXTURE_TEST(a_missing_compiler_skips_or_fails),
        FIXTURE_TEST(a_compile_error_is_shown_whole_and_writes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
