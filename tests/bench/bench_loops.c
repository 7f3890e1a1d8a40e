/* bench_loops CONFIG: the main loop of each AMD kernel that dispatch picks for the config's shapes.
 * The mix is counted from machine code, and bank conflicts in a run in cksim. Exits with 1 if a
 * kernel misses a target. */
#include "setup.h"

#include "device/inspect.h"
#include "verify/trial.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Other instructions for each 16 MFMA cycles, in bf16. Only these archs have targets for the mix.
 */
static const struct {
    const char *arch;
    double others;
} limits[] = {{"gfx942", 0.65}, {"gfx950", 1.00}};

enum { SIDE = 256, SHORT_K = 1024 };

static double limit_of(const char *arch) {
    for (size_t i = 0; i < COUNT_OF(limits); ++i) {
        if (strcmp(limits[i].arch, arch) == 0) {
            return limits[i].others;
        }
    }
    return NAN;
}

static bool count_conflicts(Arena *arena, DeviceContext *context, TrialSpec spec, int64_t k,
                            uint64_t *cycles) {
    spec.test.shape = (Shape){.extent = {[CKRT_M] = SIDE, [CKRT_N] = SIDE, [CKRT_K] = k}};
    Trial trial;
    const bool right = trial_run(&trial, context, arena, &spec) == VERDICT_RIGHT;
    const Counters *counters = device_take_counters(&context->device, arena);
    for (size_t i = 0; right && counters && i < counters->count; ++i) {
        if (strcmp(counters->names[i], "lds_conflict_cycles") == 0) {
            *cycles = counters->values[i];
            return true;
        }
    }
    fprintf(stderr, "%s\n", right ? "cksim does not count bank conflicts" : trial.message);
    return false;
}

static bool expect(bool met, const char *target) {
    if (!met) {
        printf("    MISSES: %s\n", target);
    }
    return met;
}

static bool judge(const cksim_kernel_facts *facts, int64_t conflicts, bool is_bf16) {
    const cksim_loop *loop = &facts->loop;
    const double limit = limit_of(facts->arch);
    bool met = expect(!facts->vector_spills && !facts->scratch_bytes, "no spill");
    met &= expect(conflicts == 0, "no bank conflict");
    if (!isnan(limit)) {
        met &= expect(!loop->counts[CKSIM_ACCUMULATOR_MOVE], "no accumulator move");
        met &= expect(loop->load_cover_cycles > 0, "loads in flight across the multiply");
    }
    if (!isnan(limit) && is_bf16) {
        met &= expect(!loop->counts[CKSIM_VECTOR_ALU], "no vector ALU instruction");
        met &= expect(inspect_overhead(loop) <= limit, "the limit on other instructions");
    }
    return met;
}

static void print_row(const cksim_kernel_facts *facts, int64_t conflicts, size_t shapes) {
    static const cksim_kind kinds[] = {CKSIM_MATRIX,      CKSIM_LDS_READ,   CKSIM_LDS_WRITE,
                                       CKSIM_GLOBAL_LOAD, CKSIM_VECTOR_ALU, CKSIM_ACCUMULATOR_MOVE,
                                       CKSIM_SCALAR,      CKSIM_WAIT,       CKSIM_BARRIER};
    printf("%-7s %6zu %6" PRIu32 " %9" PRId64, facts->arch, shapes, facts->vector_spills,
           conflicts);
    for (size_t i = 0; i < COUNT_OF(kinds); ++i) {
        printf(" %6" PRIu64, facts->loop.counts[kinds[i]]);
    }
    printf(" %6" PRIu64 " %6" PRId64 " %6.2f  %s\n", facts->loop.matrix_cycles,
           facts->loop.load_cover_cycles, inspect_overhead(&facts->loop), facts->name);
}

/* What a second stretch of K adds to the conflicts is the main loop's. */
static bool bench_kernel(const ContextRequest *request, const TargetPlan *target,
                         uint32_t operation, uint32_t kernel, size_t shapes) {
    DeviceContext context;
    ContextRequest own = *request;
    own.only = &target->kernels[kernel];
    own.only_count = 1;
    if (context_open(&own, target, &context) != STATUS_DONE) {
        diag_error(request->diag, NOWHERE, "%s",
                   context.missing ? context.missing : "nothing can be run");
        return false;
    }
    const ckrt_code *code = context.built->kernels[kernel].code;
    const Inspection found = inspect_image(
        &(InspectRequest){request->arena, request->diag, request->program, code->kernel,
                          code->bytes, code->size, .kernel = code->kernel});
    const TrialSpec spec = {operation, kernel, .test.splits = 1, .pass = PASS_RANDOM,
                            .budget = INFINITY};
    uint64_t once = 0;
    uint64_t twice = 0;
    bool met = found.count == 1 &&
               count_conflicts(request->arena, &context, spec, SHORT_K, &once) &&
               count_conflicts(request->arena, &context, spec, 2L * SHORT_K, &twice);
    if (met) {
        print_row(found.kernels, (int64_t)(twice - once), shapes);
        met = judge(found.kernels, (int64_t)(twice - once),
                    target->operations[operation].problem->types[CKRT_A] == type_get(TYPE_BF16));
    }
    context_close(&context);
    return met;
}

static bool bench_operation(const ContextRequest *request, const TargetPlan *target,
                            uint32_t index) {
    const OperationPlan *operation = &target->operations[index];
    const uint32_t cus = (uint32_t)target->target->cus;
    size_t *picks = ARENA_NEW(request->arena, size_t, target->kernel_count);
    size_t count = 0;
    const Shape *shapes = plan_sample_shapes(request->arena, target, operation, cus, &count);
    for (size_t i = 0; i < count; ++i) {
        uint32_t kernel = 0;
        if (plan_dispatch(target->table, operation->table, &shapes[i], cus, &kernel) != CKRT_OK) {
            diag_error(request->diag, NOWHERE, "%s", ckrt_last_error());
            return false;
        }
        ++picks[kernel];
    }
    bool met = true;
    for (uint32_t kernel = 0; kernel < target->kernel_count; ++kernel) {
        met &= !picks[kernel] || bench_kernel(request, target, index, kernel, picks[kernel]);
    }
    return met;
}

static Status bench_config(ContextRequest *request, char **argv) {
    (void)argv;
    const LibraryPlan *plan = request->plan;
    bool met = true;
    puts("arch    shapes spills conflicts   MFMA  reads writes  loads   VALU  moves scalar  waits "
         "barrs. cycles  cover others  kernel");
    for (const TargetPlan *target = plan->targets; target < plan->targets + plan->target_count;
         ++target) {
        for (uint32_t i = 0; i < plan->config->operation_count; ++i) {
            if (target->operations[i].problem && !target->target->dialect->cuda_driver) {
                met &= bench_operation(request, target, i);
            }
        }
    }
    return met ? STATUS_DONE : STATUS_WRONG;
}

int main(int argc, char **argv) {
    return bench_main(argc, argv, "CONFIG", 1, 1, bench_config);
}
