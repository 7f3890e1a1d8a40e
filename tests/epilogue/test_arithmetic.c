/* The machine code of every function, against its f64 value and within the evaluator's bound. It
 * runs on cksim, and on any GPU that is there. An argument multiplies the count of points. */
#include "base/random.h"
#include "chains.h"
#include "device/device.h"
#include "emit/kernel/epilogue.h"
#include "emit/templates.h"
#include "jit/compiler.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { GROUP = 64, POINTS = 1 << 16 };

static const char ops[] =
    "[op.e]\nexpr = exp(x)\n[op.e2]\nexpr = exp2(x)\n[op.ln]\nexpr = log(x)\n"
    "[op.root]\nexpr = sqrt(x)\n[op.error]\nexpr = erf(x)\n[op.size]\nexpr = abs(x)\n"
    "[op.least]\nexpr = min(x, y)\nscalars = y\n[op.most]\nexpr = max(x, y)\nscalars = y\n"
    "[op.ratio]\nexpr = x / y\ntensors = y\n"
    "[op.mish]\nexpr = x * tanh(log(1 + exp(x)))\n"
    "[op.leaky]\nexpr = x * 3 > y ? x : slope * -x\nconstants = slope\nper_row = y\n"
    "[op.mixed]\nexpr = x - (y - 0.1) / (2 * (y + 3)) - -(x <= y) * (x >= 1e-3)\nscalars = y\n"
    "[op.cap]\nexpr = min(max(x, -inf), 1e300) - -gelu(x * 0.3 + 0.7)\n";

static const char *const chains[] = {
    "relu | gelu | gelu_tanh | silu | sigmoid | tanh | clamp(-6, 0.1) | clamp(-inf, -2) | swiglu | "
    "quantize | alpha | beta | bias",
    "e | e2 | ln | root | error | size | least | most | ratio | mish | leaky(-0.01) | mixed | cap",
};

static const double specials[] = {0,    -0.0,  INFINITY, -INFINITY, NAN,      1,     -1,     6,
                                  9,    1e30,  -1e30,    FLT_MAX,   -FLT_MAX, 1e-40, -1e-40, -88,
                                  -104, 1e300, -1e300,   DBL_MAX,   5e-324,   709.7, -745,   40};

enum { SPECIAL_PAIRS = COUNT_OF(specials) * COUNT_OF(specials) };

typedef struct Sweep {
    Arena arena;
    const char *arch;
    bool f64;
    size_t count;
    const Epilogue *epilogue;
    void *data; /* x, y, and then each step's result */
} Sweep;

static double element(const Sweep *sweep, size_t row, size_t i) {
    const size_t at = row * sweep->count + i;
    return sweep->f64 ? ((const double *)sweep->data)[at] : ((const float *)sweep->data)[at];
}

/* Every pair of specials; then by turns a close grid, where the functions bend, and every size. */
static double point(const Sweep *sweep, size_t row, size_t i) {
    const size_t kinds = COUNT_OF(specials);
    if (i < SPECIAL_PAIRS) {
        return specials[row ? i / kinds : i % kinds];
    }
    const double random = ldexp((double)(random_at(row, i) >> 11), -52) - 1;
    const double place = ((double)i + random) / (double)sweep->count * 2 - 1;
    if (row == 1 || i % 4 == 0) {
        return random * (row == 1 ? 5 : 750);
    }
    const double exponent = sweep->f64 ? place * 1047 - 23 : place * 138 - 10;
    return i % 4 < 3 ? place * 10 : ldexp(random, (int)exponent);
}

static void fill(Sweep *sweep) {
    sweep->data = arena_alloc(&sweep->arena, (2 + MAX_EPILOGUE_STEPS) * sweep->count, 8);
    for (size_t i = 0; i < 2 * sweep->count; ++i) {
        const double value = point(sweep, i / sweep->count, i % sweep->count);
        if (sweep->f64) {
            ((double *)sweep->data)[i] = value;
        } else {
            ((float *)sweep->data)[i] = (float)expression_round(value, false);
        }
    }
}

static void check(ckrt_status status) {
    if (status != CKRT_OK) {
        fail_msg("%s", ckrt_last_error());
    }
}

static ckrt_object compile(Sweep *sweep, const Target *target, const ckrt_compiler *compiler) {
    const Problem problem = {.epilogue = *sweep->epilogue,
                             .real = type_get(sweep->f64 ? TYPE_F64 : TYPE_F32)};
    Value *root = value_record(&sweep->arena);
    value_set_string(root, "dialect", target->dialect->name);
    value_set_string(value_set_record(root, "real"), "name", problem.real->name);
    emit_epilogue_steps(&sweep->arena, root, &problem);
    Diagnostics diag = {.stream = stderr};
    Templates *templates =
        templates_open(emit_builtin_templates, emit_builtin_templates_count, TEST_FOLDER, &diag);
    Text source = {0};
    assert_true(templates_render(templates, "sweep.tpl", root, &source));
    templates_close(templates);
    ckrt_object object = {0};
    if (ckrt_compile(compiler, "sweep", text_string(&source), &object) != CKRT_OK) {
        fail_msg("%s\n%s", text_string(&source), ckrt_object_log(&object));
    }
    text_free(&source);
    return object;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declarator. */
#define DRIVER_CALL(device, name, parameters) \
    ((int(*) parameters)ckrt_device_symbol(   \
        &(device)->ckrt, (device)->ckrt.api == CKRT_API_CUDA ? "cu" name : "hip" name))

/* NOLINTEND(bugprone-macro-parentheses) */

static void run(Sweep *sweep, Device *device, const ckrt_object *object) {
    typedef int Launch(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                       void *, void **, void **);
    Launch *launch = (Launch *)ckrt_device_symbol(&device->ckrt, device->ckrt.api == CKRT_API_CUDA
                                                                     ? "cuLaunchKernel"
                                                                     : "hipModuleLaunchKernel");
    const size_t bytes = (2 + sweep->epilogue->count) * sweep->count * (sweep->f64 ? 8 : 4);
    void *module = NULL;
    void *function = NULL;
    void *data = NULL;
    uint32_t count = (uint32_t)sweep->count;
    void *arguments[] = {(void *)&data, &count};
    int result = DRIVER_CALL(device, "ModuleLoadData", (void **, void *))(&module, object->bytes);
    check(ckrt_device_check(&device->ckrt, "load", result));
    result = DRIVER_CALL(device, "ModuleGetFunction",
                         (void **, void *, const char *))(&function, module, "sweep");
    check(ckrt_device_check(&device->ckrt, "find", result));
    check(device_allocate(device, bytes, &data));
    check(DEVICE_CALL(device, upload, data, sweep->data, bytes));
    result = launch(function, count / GROUP, 1, 1, GROUP, 1, 1, 0, NULL, arguments, NULL);
    check(ckrt_device_check(&device->ckrt, "launch", result));
    check(device_finish(device));
    check(DEVICE_CALL(device, download, sweep->data, data, bytes));
    device_release(device, data);
    assert_int_equal(DRIVER_CALL(device, "ModuleUnload", (void *))(module), 0);
}

static void compare_step(const Sweep *sweep, size_t index) {
    const Step *step = &sweep->epilogue->steps[index];
    double worst = 0;
    size_t unbounded = 0;
    for (size_t i = 0; i < sweep->count; ++i) {
        const Estimate x = {.value = element(sweep, 0, i)};
        const Estimate y = {.value = element(sweep, 1, i)};
        const double got = element(sweep, 2 + index, i);
        const Estimate want = epilogue_evaluate(step, x, (Estimate[]){y, y}, sweep->f64);
        const bool same = got == want.value || (isnan(got) && isnan(want.value));
        unbounded += isinf(want.error) && i >= SPECIAL_PAIRS;
        if (same || isinf(want.error)) {
            continue;
        }
        if (!(fabs(got - want.value) <= want.error)) {
            fail_msg("%s on %s: %s(%.17g, %.17g) gave %.17g, not %.17g within %g",
                     sweep->f64 ? "f64" : "f32", sweep->arch, step->name, x.value, y.value, got,
                     want.value, want.error);
        }
        worst =
            fmax(worst, i < SPECIAL_PAIRS ? 0 : fabs(got - want.value) / (1 + fabs(want.value)));
    }
    assert_true(unbounded < sweep->count / 200);
    print_message("%s %s %-9s errs by at most %.1e x (1 + |result|)\n", sweep->arch,
                  sweep->f64 ? "f64" : "f32", step->name, worst);
}

static void test_arch(const char *arch, size_t points) {
    const Target *target = target_find(arch);
    const ckrt_search search = {.api = target->dialect->cuda_driver ? CKRT_API_CUDA : CKRT_API_HIP,
                                .arch = arch};
    ckrt_compiler compiler;
    if (ckrt_compiler_find(&search, &compiler) != CKRT_OK) {
        print_message("skipped: %s\n", ckrt_last_error());
        skip();
    }
    bool ran = true;
    for (size_t i = 0; i < 2 * COUNT_OF(chains); ++i) {
        Sweep sweep = {.arch = arch, .f64 = i % 2, .count = points};
        sweep.epilogue = sound_chain(&sweep.arena, chains[i / 2], ops);
        ckrt_object object = compile(&sweep, target, &compiler);
        Device device;
        const ckrt_status status = device_open(&sweep.arena, target, DEVICE_AUTO, "", &device);
        ran = status == CKRT_OK;
        if (ran) {
            fill(&sweep);
            run(&sweep, &device, &object);
            for (size_t step = 0; step < sweep.epilogue->count; ++step) {
                compare_step(&sweep, step);
            }
            device_close(&device);
        } else if (!target->dialect->cuda_driver) {
            check(status);
        }
        ckrt_object_free(&object);
        arena_free(&sweep.arena);
    }
    if (!ran) {
        print_message("skipped: the ops compile, but there is no %s GPU to run them\n", arch);
        skip();
    }
}

static void test_gfx90a(void **state) {
    test_arch("gfx90a", *(size_t *)*state);
}

static void test_gfx950(void **state) {
    test_arch("gfx950", *(size_t *)*state);
}

static void test_sm_90a(void **state) {
    test_arch("sm_90a", *(size_t *)*state);
}

int main(int argc, char **argv) {
    size_t points = POINTS * (argc > 1 ? strtoul(argv[1], NULL, 10) : 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(test_gfx90a, &points),
        cmocka_unit_test_prestate(test_gfx950, &points),
        cmocka_unit_test_prestate(test_sm_90a, &points),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
