#include "bench/rounds.h"

#include "base/progress.h"
#include "device/case_text.h"
#include "device/stopwatch.h"
#include "verify/trial.h"

#include <string.h>

/* A kernel must gain so much to displace the best so far, and to be worth its bytes at the end. */
static const double clear_gain = 1.01;
static const double final_gain = 1.02;
/* A final leaves out the library's kernels that are modelled so much slower than the untuned one.
 */
static const double hopeless_model = 1.3;

/* Plans the operation alone, with every kernel that the round may time. They enter as a tuning
 * file's would. */
static const LibraryPlan *plan_round(const Round *round_plan, Arena *arena) {
    const Target *target = round_plan->request->target->target;
    const Operation *operation = round_plan->operation->operation;
    Config *config = ARENA_NEW(arena, Config, 1);
    *config = *round_plan->request->context.plan->config;
    config->targets = ARENA_NEW(arena, const Target *, 1);
    config->targets[0] = target;
    config->operations += operation - config->operations;
    config->target_count = config->operation_count = 1;
    const char *problem = tuned_problem(arena, operation);
    for (const ShapeSearch *search = round_plan->searches;
         search < round_plan->searches + round_plan->count; ++search) {
        const int64_t *extent = search->test.shape.extent;
        Candidates all = {0};
        tuned_add(arena, search->best.plan, &all);
        const Candidates *others = round_plan->final ? round_plan->kept : &search->tried;
        for (size_t i = round_plan->final ? 0 : search->first_new; i < others->count; ++i) {
            tuned_add(arena, others->plans[i], &all);
        }
        for (size_t i = 0; i < all.count; ++i) {
            const Spec keys = plan_keys(all.plans[i]);
            TuningRow row = {.arch = target->name,
                             .operation = operation->name,
                             .problem = problem,
                             .extent = {extent[CKRT_M], extent[CKRT_N], extent[CKRT_K]},
                             .kernel = all.plans[i]->entry.name};
            tuning_set_row_keys(arena, &row, &keys);
            ARENA_PUSH(arena, config->tuning.rows, config->tuning.count, row);
        }
    }
    Diagnostics unheard = {0};
    return plan_library(arena, config, &unheard);
}

static void enter(const Entries *entries, const Plan *plan, uint32_t splits) {
    const uint32_t kernel = context_find_kernel(entries->target, plan->entry.name);
    if (kernel < entries->target->kernel_count) {
        benchmark_enter(entries, kernel, splits, false);
    }
}

/* A benchmark's first kernel is the one to beat. */
static void enter_search(const Round *round_plan, const Entries *entries,
                         const ShapeSearch *search) {
    const Candidates *others = round_plan->final ? round_plan->kept : &search->tried;
    entries->benchmark->test = search->test;
    if (round_plan->final) {
        enter(entries, search->untuned.plan, 0);
    }
    enter(entries, search->best.plan, search->best.splits);
    for (size_t i = round_plan->final ? 0 : search->first_new; i < others->count; ++i) {
        Benchmark *benchmark = entries->benchmark;
        const size_t before = benchmark->our_count;
        enter(entries, others->plans[i], 0);
        if (round_plan->final && benchmark->our_count > before &&
            benchmark->ours[before].cycles > hopeless_model * benchmark->ours->cycles) {
            benchmark->our_count = before;
        }
    }
    if (round_plan->final) {
        benchmark_enter_splits(entries,
                               context_find_kernel(entries->target, search->best.plan->entry.name));
    }
}

/* Drops the kernels that spill, lack a wait state or have no code. Returns whether all had code. */
static bool drop_unfit(const DeviceContext *context, Benchmark *benchmark) {
    size_t count = 0;
    bool compiled = true;
    for (size_t i = 0; i < benchmark->our_count; ++i) {
        const BuiltKernel *kernel = &context->built->kernels[benchmark->ours[i].kernel];
        const bool flawed = reading_spills(&kernel->reading) || kernel->reading.hazard;
        compiled &= kernel->code != NULL;
        if (i == 0 || (kernel->code && !flawed)) {
            benchmark->ours[count++] = benchmark->ours[i];
        }
    }
    benchmark->our_count = count;
    return compiled;
}

static const Plan *find_named(const Candidates *candidates, const char *name) {
    for (size_t i = 0; i < candidates->count; ++i) {
        if (strcmp(candidates->plans[i]->entry.name, name) == 0) {
            return candidates->plans[i];
        }
    }
    return NULL;
}

static void judge(const Round *round_plan, const DeviceContext *context, const Benchmark *benchmark,
                  ShapeSearch *search) {
    double least = 0;
    search->best.us = 0;
    for (const Timing *timing = benchmark->ours; timing < benchmark->ours + benchmark->our_count;
         ++timing) {
        const char *name = context->plan->kernels[timing->kernel]->entry.name;
        const Plan *kept = find_named(round_plan->kept, name);
        const Plan *plan = kept ? kept : find_named(&search->tried, name);
        const bool costs_bytes = round_plan->final && !kept && plan != search->untuned.plan;
        const double score = timing->us * (timing == benchmark->ours ? 1
                                           : costs_bytes             ? final_gain
                                                                     : clear_gain);
        if (timing->fault) {
            diag_error(round_plan->request->context.diag, NOWHERE, "%s on %s, with splits=%u: %s",
                       name,
                       shape_spell(round_plan->request->context.arena, &benchmark->test.shape),
                       timing->splits, timing->fault);
        } else if (score > 0 && (least == 0 || score < least)) {
            least = score;
            search->best = (Standing){plan, timing->splits, timing->us};
        }
    }
    search->untuned.us = round_plan->final ? benchmark->ours->us : 0;
}

/* The timing model computes nothing, so the finalists' results are checked apart from it. */
static Status model_benchmark(const Round *round_plan, const ContextRequest *request,
                              DeviceContext *context, Benchmark *benchmark) {
    Status status = benchmark_model(request, context, benchmark);
    for (size_t i = 0; round_plan->final && status != STATUS_NO_TOOL && i < benchmark->our_count;
         ++i) {
        Timing *timing = &benchmark->ours[i];
        TrialSpec spec = {.kernel = timing->kernel, .test = benchmark->test, .pass = PASS_EXACT};
        spec.test.splits = timing->splits;
        Arena scratch = {0};
        Trial trial;
        if (trial_run(&trial, context, &scratch, &spec) != VERDICT_RIGHT) {
            *timing = (Timing){.kernel = timing->kernel,
                               .splits = timing->splits,
                               .fault = arena_format(request->arena, "%s", trial.message)};
            status = STATUS_WRONG;
        }
        arena_free(&scratch);
    }
    return status;
}

static Status run_benchmarks(const Round *round_plan, const ContextRequest *request,
                             DeviceContext *context, Benchmark *benchmarks, bool *wrong) {
    const bool modelled = context->device.ckrt.simulated;
    if (!modelled && stopwatch_open(&context->device) != CKRT_OK) {
        diag_error(request->diag, NOWHERE, "cannot time: %s", ckrt_last_error());
        return STATUS_NO_TOOL;
    }
    Status status = STATUS_DONE;
    Progress progress = progress_start(request->diag->stream);
    for (size_t i = 0; status == STATUS_DONE && i < round_plan->count; ++i) {
        Benchmark *benchmark = &benchmarks[i];
        progress_show(&progress, round_plan->operation->operation->name, i, round_plan->count,
                      "shapes of this round");
        *wrong |= !drop_unfit(context, benchmark);
        if (benchmark->our_count == 1 && !round_plan->final) {
            continue;
        }
        status = modelled ? model_benchmark(round_plan, request, context, benchmark)
                          : benchmark_run(request, context, NULL, round_plan->request->limits,
                                          benchmark);
        progress_clear(&progress);
        judge(round_plan, context, benchmark, &round_plan->searches[i]);
        *wrong |= status == STATUS_WRONG;
        status = context->device.lost     ? STATUS_NO_TOOL
                 : status == STATUS_WRONG ? STATUS_DONE
                                          : status;
    }
    progress_clear(&progress);
    stopwatch_close(&context->device);
    return status;
}

Status round_run(const Round *round_plan, bool *wrong) {
    Arena scratch = {0};
    ContextRequest request = round_plan->request->context;
    request.arena = &scratch;
    request.plan = plan_round(round_plan, &scratch);
    request.keeps_going = request.allows_hazards = true;
    DeviceContext *context = round_plan->context;
    context->plan = request.plan->targets;
    /* The candidates get the occupancy that they would have in a build. */
    Status status = context_settle(&request, context);
    Benchmark *benchmarks = ARENA_NEW(&scratch, Benchmark, round_plan->count);
    for (size_t i = 0; status == STATUS_DONE && i < round_plan->count; ++i) {
        enter_search(round_plan,
                     &(Entries){&scratch, context->plan, context->device.ckrt.cus, &benchmarks[i]},
                     &round_plan->searches[i]);
    }
    status = status != STATUS_DONE
                 ? status
                 : benchmark_load(&request, benchmarks, round_plan->count, context);
    status = status != STATUS_DONE
                 ? status
                 : run_benchmarks(round_plan, &request, context, benchmarks, wrong);
    context_unload(context);
    context->plan = round_plan->request->target;
    arena_free(&scratch);
    return status;
}
