/* What clang emits for ordinary code gives in cksim what the same code gives on the host. */
#include "cases_host.h"
#include "support.h"

#include "base/random.h"
#include "device/format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Run {
    hipModule_t module;
    CaseTarget target;
    u64 seed;
    u64 inputs[3 * CASE_INPUTS], outputs[2 * CASE_INPUTS];
} Run;

static u64 low_bits(unsigned count) {
    return count < 64 ? (1ULL << count) - 1 : UINT64_MAX;
}

static const ElementType *float_type(CaseType type) {
    return type_get(type.element_bits == 16   ? TYPE_F16
                    : type.element_bits == 32 ? TYPE_F32
                                              : TYPE_F64);
}

/* Small numbers, neighbours of powers of two, and any bits at all. */
static u64 random_integer(u64 seed, unsigned bits) {
    const u64 any = random_at(seed, 0);
    const u64 shift = random_at(seed, 1) % bits;
    const u64 choices[] = {any % 9 - 4, (1ULL << shift) + any % 3 - 1, any >> (63 - shift), any};
    return choices[random_at(seed, 2) % COUNT_OF(choices)];
}

/* Ordinary sizes, halves and whole numbers, the ends of the range, and any bits at all. */
static u64 random_float(u64 seed, CaseType type) {
    const ElementType *format = float_type(type);
    const u64 any = random_at(seed, 0);
    const double unit = random_share(seed, 0);
    const double sign = any % 2 ? -1 : 1;
    const double ordinary = sign * ldexp(1 + unit, (int)random_below(seed, 1, 16) - 8);
    const double ends[] = {
        0, 1, INFINITY, NAN, format_largest(format) * unit, format_least_normal(format) * unit * 4};
    const u64 choices[] = {
        format_encode(format, ordinary),
        format_encode(format, rint(ordinary) / 2),
        format_encode(format, ldexp(ordinary, (int)random_below(seed, 3, 60))),
        format_encode(format, sign * ends[random_at(seed, 3) % COUNT_OF(ends)]),
        any,
    };
    return choices[type.kind == CASE_TAME ? 0 : random_at(seed, 2) % COUNT_OF(choices)];
}

static u64 random_value(u64 seed, CaseType type) {
    u64 value = 0;
    for (unsigned i = 0; i < type.elements; ++i) {
        const u64 own = random_at(seed, i);
        const u64 element = type.kind == CASE_INTEGER ? random_integer(own, type.element_bits)
                                                      : random_float(own, type);
        value |= (element & low_bits(type.element_bits)) << i * type.element_bits;
    }
    return value;
}

static bool agree(const Case *test, u64 got, u64 expected) {
    const CaseType type = test->result;
    for (unsigned i = 0; i < type.elements; ++i) {
        const u64 a = got >> i * type.element_bits & low_bits(type.element_bits);
        const u64 b = expected >> i * type.element_bits & low_bits(type.element_bits);
        const bool both_nan = type.kind != CASE_INTEGER &&
                              isnan(format_decode(float_type(type), a)) &&
                              isnan(format_decode(float_type(type), b));
        if (!both_nan && (a > b ? a - b : b - a) > test->ulps) {
            return false;
        }
    }
    return true;
}

static bool launch(Run *run, const Case *test) {
    for (size_t i = 0; i < COUNT_OF(run->inputs); ++i) {
        run->inputs[i] = random_value(++run->seed, test->operands[i / CASE_INPUTS]);
    }
    void *buffers[3] = {witness_upload(run->inputs, sizeof run->inputs)};
    assert_hip(hipMalloc(&buffers[1], sizeof run->outputs));
    assert_hip(hipMalloc(&buffers[2], CASE_INPUTS * sizeof(u32x4)));
    hipFunction_t function = NULL;
    assert_hip(hipModuleGetFunction(&function, run->module, test->kernel));
    const hipError_t status =
        hipModuleLaunchKernel(function, CASE_GROUPS, 1, 1, CASE_THREADS, 1, 1, 0, NULL,
                              (void *[]){&buffers[0], &buffers[1], &buffers[2]}, NULL);
    if (status == hipSuccess) {
        assert_hip(hipMemcpyDtoH(run->outputs, buffers[1], sizeof run->outputs));
    } else {
        print_error("%s\n", cksim_last_report());
    }
    for (size_t i = 0; i < COUNT_OF(buffers); ++i) {
        assert_hip(hipFree(buffers[i]));
    }
    return status == hipSuccess;
}

static bool check(const Run *run, const Case *test) {
    const unsigned count = CASE_INPUTS + (test->has_uniform_pass ? CASE_UNIFORM_INPUTS : 0);
    for (unsigned i = 0; i < count; ++i) {
        const u64 *inputs = &run->inputs[i % CASE_INPUTS];
        const u64 expected = test->expect(inputs, i % CASE_THREADS, &run->target);
        if (!agree(test, run->outputs[i], expected)) {
            print_error("%s, %s %u: a = %llx, b = %llx and c = %llx give %llx, not %llx\n",
                        test->kernel, i < CASE_INPUTS ? "thread" : "uniform input", i % CASE_INPUTS,
                        inputs[0], inputs[CASE_INPUTS], inputs[2L * CASE_INPUTS], run->outputs[i],
                        expected);
            return false;
        }
    }
    return true;
}

static int count_failures(Run *run, const Case *tests) {
    int failures = 0;
    for (const Case *test = tests; test->kernel; ++test) {
        failures += !(launch(run, test) && check(run, test));
    }
    return failures;
}

static void run_cases(Fixture *fixture, const char *arch, int level) {
    const char *path = witness_compile(
        fixture, witness_program(fixture, "cases.hip"), arch,
        arena_format(&fixture->arena, "-O%d -ffp-contract=off -fno-strict-aliasing", level));
    const char *seed = getenv("CKGEN_TEST_SEED");
    Run *run = ARENA_NEW(&fixture->arena, Run, 1);
    const bool is_gfx950 = strcmp(arch, "gfx950") == 0;
    const bool is_rdna = arch[3] == '1';
    const bool is_rdna4 = is_rdna && arch[4] == '2';
    run->target = (CaseTarget){.lanes = is_rdna ? 32 : 64, .fnuz = strcmp(arch, "gfx942") == 0};
    run->seed = random_at(seed ? strtoull(seed, NULL, 10) : 0, (u64)level + (u64)arch[4] * 4);
    assert_hip(cksim_set_device(arch, 0));
    assert_hip(hipModuleLoad(&run->module, path));
    const int failures =
        count_failures(run, common_cases) + count_failures(run, is_rdna ? rdna_cases : cdna_cases) +
        (is_rdna4 ? count_failures(run, rdna4_cases) : 0) +
        (run->target.fnuz || is_gfx950 || is_rdna4 ? count_failures(run, fp8_cases) : 0) +
        (is_gfx950 ? count_failures(run, gfx950_cases) : 0);
    assert_hip(hipModuleUnload(run->module));
    assert_int_equal(failures, 0);
}

#define TEST(arch, level)                       \
    static void arch##_O##level(void **state) { \
        run_cases(*state, #arch, level);        \
    }
#define ROW(arch, level) cmocka_unit_test(arch##_O##level),
#define LEVELS(X, arch) X(arch, 1) X(arch, 2) X(arch, 3)
#define BUILDS(X)     \
    LEVELS(X, gfx908) \
    LEVELS(X, gfx90a) \
    LEVELS(X, gfx942) LEVELS(X, gfx950) LEVELS(X, gfx1100) LEVELS(X, gfx1151) LEVELS(X, gfx1201)
BUILDS(TEST)

/* An argument picks tests by a pattern, such as gfx942_O2 or '*O3'. */
int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {BUILDS(ROW)};
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
