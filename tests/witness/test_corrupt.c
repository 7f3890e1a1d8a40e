/* A truncated or corrupt code object gets an error, or runs to some end. It never crashes the host.
 * CKGEN_TEST_ROUNDS and CKGEN_TEST_SEED make a longer or another search. */
#include "support.h"

#include "base/files.h"
#include "base/random.h"

#include <stdlib.h>
#include <string.h>

enum { BUFFER_BYTES = 256 };

typedef struct Outcomes {
    int refused, faulted, ran;
} Outcomes;

static void ignore(void *context, const cksim_kernel_facts *facts) {
    (void)context, (void)facts;
}

static bool launch(hipModule_t module) {
    /* Corrupt metadata may ask for more arguments than kernelParams would hold. */
    struct {
        void *in, *out;
        int steps;
    } arguments = {witness_upload((char[BUFFER_BYTES]){0}, BUFFER_BYTES), NULL, 3};
    size_t bytes = sizeof arguments;
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &arguments, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                     &bytes, HIP_LAUNCH_PARAM_END};
    assert_hip(hipMalloc(&arguments.out, BUFFER_BYTES));
    hipFunction_t function = NULL;
    const bool ran =
        hipModuleGetFunction(&function, module, "mix") == hipSuccess &&
        hipModuleLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, NULL, NULL, extra) == hipSuccess;
    assert_hip(hipFree(arguments.in));
    assert_hip(hipFree(arguments.out));
    return ran;
}

static void try_image(const char *bytes, size_t size, Outcomes *outcomes) {
    hipModule_t module = NULL;
    cksim_inspect(bytes, size, &(cksim_inspector){.take = ignore});
    assert_int_equal(files_write("tried.co", bytes, size), 0);
    if (hipModuleLoad(&module, "tried.co") != hipSuccess) {
        assert_true(*cksim_last_report());
        ++outcomes->refused;
        return;
    }
    ++*(launch(module) ? &outcomes->ran : &outcomes->faulted);
    assert_hip(hipModuleUnload(module));
}

static uint64_t setting(const char *name, uint64_t usual) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : usual;
}

/* Zeros are mostly padding, so changes go near bytes that are not. */
static void corrupt(char *bytes, size_t size, uint64_t seed) {
    int64_t draw = 0;
    for (int64_t left = 1 + random_below(seed, draw++, 3); left > 0;) {
        const size_t at = (size_t)random_below(seed, draw++, (int64_t)size - 8);
        if (bytes[at]) {
            const uint64_t any = random_at(seed, (uint64_t)draw++);
            char *byte = &bytes[at + any % 8];
            *byte = (char)(any & 8 ? (uint64_t)*byte ^ 1U << (any >> 4) % 8 : any >> 8);
            --left;
        }
    }
}

static void search(Fixture *fixture, const char *arch, const char *flags) {
    Text image = {0};
    const char *path = witness_compile(fixture, witness_program(fixture, "small.hip"), arch, flags);
    assert_int_equal(files_read(path, FILES_NO_LIMIT, &image), 0);
    assert_hip(cksim_set_device(arch, 0));
    assert_hip(cksim_set("CKSIM_LIMIT", "20000"));
    Outcomes outcomes = {0};
    try_image(image.bytes, image.size, &outcomes);
    assert_int_equal(outcomes.ran, 1);

    for (size_t size = 0; size < image.size; size += size < 200 ? 1 : 61) {
        char *cut = memcpy(test_malloc(size + 1), image.bytes, size);
        try_image(cut, size, &outcomes);
        test_free(cut);
    }
    assert_int_equal(outcomes.ran + outcomes.faulted, 1);

    char *copy = arena_alloc(&fixture->arena, image.size, 1);
    const uint64_t seed = random_at(setting("CKGEN_TEST_SEED", 0), 0);
    outcomes = (Outcomes){0};
    for (uint64_t round = setting("CKGEN_TEST_ROUNDS", 300); round > 0; --round) {
        corrupt(memcpy(copy, image.bytes, image.size), image.size, random_at(seed, round));
        try_image(copy, image.size, &outcomes);
    }
    print_message("%d refused, %d faulted, %d ran\n", outcomes.refused, outcomes.faulted,
                  outcomes.ran);
    assert_true(outcomes.refused > 0 && outcomes.ran + outcomes.faulted > 0);
    text_free(&image);
}

/* Each of these crashes LLVM 22's disassembler. */
static void invalid_encodings(void **state) {
    Fixture *fixture = *state;
    fixture_write(
        fixture, "invalid.hip",
        "extern \"C\" __attribute__((global)) void mix() {\n"
        "    asm volatile(\".long 0xd03e2054, 0x25fdfe36, 0x42fa9cf9, 0x9785607c\");\n}\n");
    hipModule_t module = NULL;
    assert_hip(cksim_set_device("gfx908", 0));
    assert_hip(hipModuleLoad(&module, witness_compile(fixture, "invalid.hip", "gfx908", "-O1")));
    assert_false(launch(module));
    assert_says(cksim_last_report(), "the bytes are no valid instruction");
    assert_hip(hipModuleUnload(module));
}

static void bare_object(void **state) {
    search(*state, "gfx950", "-O2 -gline-tables-only");
}

static void bundle(void **state) {
    search(*state, "gfx908", "-O2 --gpu-bundle-output");
}

static void compressed_bundle(void **state) {
    search(*state, "gfx90a", "-O2 --gpu-bundle-output --offload-compress");
}

/* An argument picks tests by a pattern. */
int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(invalid_encodings),
        cmocka_unit_test(bare_object),
        cmocka_unit_test(bundle),
        cmocka_unit_test(compressed_bundle),
    };
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
