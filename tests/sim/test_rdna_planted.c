/* Compiles a product for RDNA, which must be right with every check on. Then it breaks the machine
 * code, one way for each thing that these targets leave to the program. */
#include "base/random.h"
#include "device/format.h"
#include "snippet.h"

enum { TILE = 32, K = 192, PARTS = 3, THREADS = 128 };

typedef struct Fault {
    const char *edit; /* for sed -E, on the kernel's assembly */
    const char *report;
} Fault;

static double element(unsigned operand, unsigned row, unsigned k) {
    return (double)random_below(operand, row * K + k, 7) - 3;
}

static void *upload_operand(unsigned operand) {
    uint16_t halves[TILE * K];
    for (unsigned i = 0; i < TILE * K; ++i) {
        halves[i] = (uint16_t)format_encode(type_get(TYPE_F16), element(operand, i / K, i % K));
    }
    return witness_upload(halves, sizeof halves);
}

static void expect_exact(const void *result) {
    float d[TILE * TILE];
    assert_hip(hipMemcpyDtoH(d, (void *)result, sizeof d));
    for (unsigned i = 0; i < TILE * TILE; ++i) {
        double sum = 0;
        for (unsigned k = 0; k < K; ++k) {
            sum += element(0, i / TILE, k) * element(1, i % TILE, k);
        }
        assert_true(d[i] == sum);
    }
}

/* Returns cksim's report, or "" after a right result. */
static const char *run(Fixture *fixture, const char *arch, const char *assembly, const char *edit) {
    fixture_run(fixture, 0,
                "sed -E '%s' %s > edited.s && '%s' -target amdgcn-amd-amdhsa -mcpu=%s edited.s -o "
                "edited.co",
                edit, assembly, find_clang(fixture, arch), arch);
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    assert_hip(hipModuleLoad(&module, "edited.co"));
    assert_hip(hipModuleGetFunction(&function, module, "product"));
    unsigned numbers[] = {K / 8, PARTS, 0};
    void *buffers[] = {upload_operand(0), upload_operand(1), NULL, NULL,
                       witness_upload(&numbers[2], 4)};
    assert_hip(hipMalloc(&buffers[2], sizeof(float[TILE][TILE])));
    assert_hip(hipMalloc(&buffers[3], sizeof(float[PARTS][TILE][TILE])));
    void *arguments[] = {&buffers[0], &buffers[1], &buffers[2], &buffers[3],
                         &buffers[4], &numbers[0], &numbers[1]};
    const hipError_t status =
        hipModuleLaunchKernel(function, 1, PARTS, 1, THREADS, 1, 1, 0, NULL, arguments, NULL);
    if (status == hipSuccess) {
        expect_exact(buffers[2]);
    }
    for (size_t i = 0; i < COUNT_OF(buffers); ++i) {
        assert_hip(hipFree(buffers[i]));
    }
    assert_hip(hipModuleUnload(module));
    return status == hipSuccess ? "" : cksim_last_report();
}

static void expect_caught(Fixture *fixture, const char *arch, const Fault *faults, size_t count) {
    const char *assembly = witness_compile(fixture, WMMA_SOURCE, arch, "-O3 -S");
    assert_hip(cksim_set_device(arch, 0));
    assert_hip(cksim_set("CKSIM_CHECKS", "all"));
    assert_string_equal(run(fixture, arch, assembly, ""), "");
    for (const Fault *fault = faults; fault < faults + count; ++fault) {
        assert_says(run(fixture, arch, assembly, fault->edit), fault->report);
    }
}

/* clang-format off */
static void faults_on_rdna3(void **state) {
    static const Fault faults[] = {
        {"/s_waitcnt vmcnt/d", "s_waitcnt vmcnt("},
        {"0,/s_barrier/!{/s_barrier/d}", "LDS race"},
        {"/s_waitcnt_vscnt/d", "with no release before its signal"},
        {"/buffer_gl1_inv/d", "no acquire follows the signal"},
        /* The first wave's invalidation does not reach the other CU's L0. */
        {"/s_barrier/{n; /buffer_gl0_inv/d}", "no acquire follows the signal"},
        {"s/^\\s*v_wmma\\w+ (v[^ ]+) (v[^ ]+) .*/&\\nv_wmma_f32_16x16x16_f16 v[200:207], \\1 \\2 0/", "v_nop or another"},
        {"s/^\\s*v_wmma\\w+ v[^ ]+ v\\[([0-9]+).*/s_waitcnt 0\\nv_writelane_b32 v\\1, 1, 20\\n&/", "must repeat A"},
        {"s/(amdhsa_group_segment_fixed_size) .*/\\1 1024/", "which has 1024"},
    };
    expect_caught(*state, "gfx1100", faults, COUNT_OF(faults));
}

static void faults_on_rdna4(void **state) {
    static const Fault faults[] = {
        {"/s_wait_loadcnt /d", "s_wait_loadcnt"},
        {"/s_wait_kmcnt/d", "s_wait_kmcnt 0 must"},
        {"/s_barrier_signal/d", "has not signalled"},
        {"/s_barrier_wait/d", "signals the barrier again"},
        {"/s_wait_storecnt/d", "with no release before its signal"},
        {"s/(global_inv scope:SCOPE)_DEV/\\1_SE/", "no acquire follows the signal"},
        {"/global_inv scope:SCOPE_SE/d", "no acquire follows the signal"},
        {"/s_wait_alu/d", "this check is strict"},
    };
    expect_caught(*state, "gfx1201", faults, COUNT_OF(faults));
}
/* clang-format on */

static void waves_of_64_are_refused(void **state) {
    const char *path = witness_compile(*state, witness_program(*state, "loops.hip"), "gfx1100",
                                       "-O1 -mwavefrontsize64");
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    assert_hip(cksim_set_device("gfx1100", 0));
    assert_hip(hipModuleLoad(&module, path));
    assert_hip(hipModuleGetFunction(&function, module, "spilling"));
    assert_refused(hipModuleLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, NULL, NULL, NULL),
                   hipErrorNotSupported, "cksim runs only waves of 32");
    assert_hip(hipModuleUnload(module));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_on_rdna3),
        cmocka_unit_test(faults_on_rdna4),
        cmocka_unit_test(waves_of_64_are_refused),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
