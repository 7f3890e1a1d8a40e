/* bench_decode CONFIG: how the kernel that dispatch picks for each shape loads its weights. Bytes
 * are counted in a run in cksim, and the workgroups on a CU come from the code object. Exits with 1
 * if a kernel misses a target. */
#include "setup.h"

#include "device/case_text.h"
#include "device/inspect.h"
#include "verify/cases.h"
#include "verify/trial.h"

#include <math.h>

/* Weights that were read twice, or in half lines, would give nearly 2. The scales of a narrow tile
 * are read several times over, by the threads that have no others to load. */
static const double MOST_EXCESS = 1.25;

typedef struct Loads {
    double reads; /* The bytes that lanes move, over those that are needed. */
    double lines; /* The same for the whole cache lines that instructions touch. */
    int resident; /* So many workgroups fit on a CU. */
} Loads;

/* One tile of C takes every row of the call, so another would repeat only the loads of A. */
static bool count_loads(const ContextRequest *request, const TargetPlan *target, TrialSpec spec,
                        Loads *loads) {
    DeviceContext context;
    ContextRequest own = *request;
    own.only = &target->kernels[spec.kernel];
    own.only_count = 1;
    if (context_open(&own, target, &context) != STATUS_DONE) {
        return false;
    }
    spec.test.shape.extent[CKRT_N] = own.only[0]->choices.tile[CKRT_N];
    Trial trial;
    device_take_counters(&context.device, request->arena);
    const bool right = trial_run(&trial, &context, request->arena, &spec) == VERDICT_RIGHT;
    const Counters *counters = device_take_counters(&context.device, request->arena);
    const ckrt_code *code = context.built->kernels[spec.kernel].code;
    const Inspection found = inspect_image(
        &(InspectRequest){request->arena, request->diag, request->program, code->kernel,
                          code->bytes, code->size, .kernel = code->kernel});
    if (right && found.count == 1) {
        const double needed = counters_get(counters, "global_bytes_read_distinct");
        *loads = (Loads){counters_get(counters, "global_bytes_read") / needed,
                         counters_get(counters, "global_bytes_in_cache_lines") / needed,
                         (int)found.kernels->groups_per_cu};
    }
    context_close(&context);
    return right && found.count == 1;
}

static bool bench_shape(const ContextRequest *request, const TargetPlan *target, uint32_t index,
                        const Shape *shape) {
    const OperationPlan *operation = &target->operations[index];
    const Target *chip = target->target;
    TrialSpec spec = {index, .test = case_of_shape(request->arena, operation->problem, shape),
                      .pass = PASS_RANDOM, .budget = INFINITY};
    ckrt_problem call;
    Loads loads = {0};
    spec.test.splits = 1;
    if (case_resolve(&spec.test, operation, &call) != CKRT_OK ||
        ckrt_select(target->table, operation->table, &call, (uint32_t)chip->cus, &spec.kernel) !=
            CKRT_OK ||
        !count_loads(request, target, spec, &loads)) {
        diag_error(request->diag, NOWHERE, "cannot count the loads: %s", ckrt_last_error());
        return false;
    }
    const Plan *plan = target->kernels[spec.kernel];
    const ckrt_size size = ckrt_size_of(operation->table, &call);
    const ckrt_geometry geometry =
        ckrt_cover(&target->table->kernels[spec.kernel], &size, (uint32_t)chip->cus);
    /* A workgroup has a K tile of B on its way to registers throughout. */
    const double k_tile = (double)plan->choices.tile[CKRT_N] * plan->choices.tile[CKRT_K] *
                          operation->problem->types[CKRT_B]->bits / 8;
    const double in_flight = k_tile * fmin(geometry.workgroups, loads.resident * chip->cus);
    const double fill = in_flight / chip->dram_bytes_per_cycle / chip->load_latency_cycles;
    const bool met = fmax(loads.reads, loads.lines) <= MOST_EXCESS && fill >= 1 &&
                     plan->choices.tile[CKRT_M] >= shape->extent[CKRT_M];
    printf("%-8s %-6s %-14s %5.2f %5.2f %10u %5.2f  %s%s\n", chip->name, operation->operation->name,
           shape_spell(request->arena, shape), loads.reads, loads.lines, geometry.workgroups, fill,
           plan->entry.name, met ? "" : "  MISSES");
    return met;
}

static Status bench_config(ContextRequest *request, char **argv) {
    (void)argv;
    const LibraryPlan *plan = request->plan;
    bool met = true;
    puts("arch     work   shape          reads lines workgroups  fill  kernel");
    for (const TargetPlan *target = plan->targets; target < plan->targets + plan->target_count;
         ++target) {
        for (uint32_t i = 0; i < plan->config->operation_count; ++i) {
            size_t count = 0;
            const Shape *shapes = plan_sample_shapes(request->arena, target, &target->operations[i],
                                                     (uint32_t)target->target->cus, &count);
            for (size_t s = 0; s < count; ++s) {
                met &= bench_shape(request, target, i, &shapes[s]);
            }
        }
    }
    return met ? STATUS_DONE : STATUS_WRONG;
}

int main(int argc, char **argv) {
    return bench_main(argc, argv, "CONFIG", 1, 1, bench_config);
}
