/* Compiling costs far more than timing, so every kernel that one shape brings in is also timed on
 * the other shapes that it suits. Results are not checked here; `ckgen verify` does that. */
#include "measure.h"

#include "base/random.h"
#include "bench/benchmark.h"
#include "bench/rotation.h"
#include "device/case_text.h"
#include "device/stopwatch.h"
#include "search/search.h"
#include "search/tuned.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SEED = 1,
    SHORTLIST = 16,   /* of the model's ranking, from which a shape draws kernels */
    GPU_RIVALS = 16,  /* kernels that are timed on each shape, besides its own */
    SIM_RIVALS = 6,   /* likewise, where a timing takes ten times as long */
    GPU_ROUNDS = 3,   /* at least */
    REPLAY_US = 600,  /* at least, to hide the cost of starting a graph */
    MODEL_MHZ = 2000, /* only to size the replays */
};
static const double ROTATED_BYTES = 256e6, GPU_SECONDS = 0.05;
/* cksim runs the whole grid of a kernel that has counters, which beyond this takes too long. */
static const double MOST_WHOLE_GRID_FLOPS = 2e9;
static const double SAMPLE_BUDGET = 1e7; /* a trial wants one, though nothing is compared */

typedef struct Contest {
    Benchmark benchmark;
    Candidates own;
} Contest;

static int64_t draw(const Range *range, uint64_t seed) {
    return range_at_share(*range, random_share(seed, 0));
}

static uint64_t seed_of(const char *name) {
    uint64_t seed = SEED;
    for (; *name; ++name) {
        seed = random_at(seed, (unsigned char)*name);
    }
    return seed;
}

/* Groups are uneven, so that their last blocks are as often full as empty. */
static Case case_of(Arena *arena, const Problem *problem, const Shape *shape, uint64_t seed) {
    Case test = {.shape = *shape, .batch = shape->batch};
    if (problem_has_groups(problem)) {
        int64_t *counts = ARENA_NEW(arena, int64_t, (size_t)shape->batch);
        for (int64_t i = 0; i < shape->extent[case_grouped_dim(problem)]; ++i) {
            const double share = random_share(seed, (uint64_t)i + CKRT_DIMS);
            ++counts[(size_t)(share * (1 + share) / 2 * (double)shape->batch)];
        }
        test.counts = counts;
    }
    return test;
}

static const Plan *draw_plan(const Plan *const *plans, size_t count, uint64_t seed, int index) {
    return count ? plans[random_below(seed, index, (int64_t)count)] : NULL;
}

/* What dispatch picks from the work's library, the model's favourite, and others near that. */
static void add_own(const TunedShape *subject, const TargetPlan *target, uint64_t seed, int draws,
                    Candidates *own) {
    Arena *arena = subject->arena;
    const Spec spec = config_candidate(subject->operation->operation, 0);
    const Request request = search_request(subject->target, subject->operation->problem, &spec);
    size_t count = 0;
    const Plan **ranked = portfolio_rank(arena, &request, &subject->shape, SHORTLIST, &count);
    uint32_t picked = 0;
    if (plan_dispatch(target->table, target->operations->table, &subject->shape,
                      (uint32_t)target->target->cus, &picked) == CKRT_OK &&
        !target->kernels[picked]->entry.fallback) {
        tuned_add(arena, target->kernels[picked], own);
    }
    if (count > 0) {
        Candidates near = {0};
        tuned_add_neighbours(subject, ranked[0], &near);
        tuned_add(arena, ranked[0], own);
        for (int i = 0; i < draws; ++i) {
            tuned_add(arena, draw_plan(ranked, count, seed, i), own);
            tuned_add(arena, draw_plan(near.plans, near.count, seed + 1, i), own);
        }
    }
}

/* The work alone, with these kernels. They enter as a tuning file's would. */
static const LibraryPlan *plan_with(Arena *arena, const Config *whole, const Operation *operation,
                                    const Candidates *kernels) {
    Config *config = ARENA_NEW(arena, Config, 1);
    *config = *whole;
    config->operations += operation - config->operations;
    config->operation_count = 1;
    for (size_t i = 0; i < kernels->count; ++i) {
        const Spec keys = plan_keys(kernels->plans[i]);
        TuningRow row = {.arch = config->targets[0]->name,
                         .operation = operation->name,
                         .problem = tuned_problem(arena, operation),
                         .extent = {1, 1, 1},
                         .kernel = kernels->plans[i]->entry.name};
        tuning_set_row_keys(arena, &row, &keys);
        ARENA_PUSH(arena, config->tuning.rows, config->tuning.count, row);
    }
    Diagnostics unheard = {0};
    return plan_library(arena, config, &unheard);
}

static int compare_cycles(const void *left, const void *right) {
    const double a = ((const Timing *)left)->cycles;
    const double b = ((const Timing *)right)->cycles;
    return (a > b) - (a < b);
}

/* A kernel that splits K also enters with a count that the model did not choose. */
static void enter(const Entries *entries, uint32_t kernel) {
    Benchmark *benchmark = entries->benchmark;
    const size_t before = benchmark->our_count;
    benchmark_enter(entries, kernel, 0, false);
    const ckrt_kernel *entry = &entries->target->kernels[kernel]->entry;
    if (benchmark->our_count > before && benchmark->ours[before].splits > 1) {
        const uint32_t splits = benchmark->ours[before].splits;
        const bool more = kernel % 2 && entry->split.reduction != CKRT_REDUCE_CLUSTER &&
                          2L * splits * entry->tile[CKRT_K] <= benchmark->test.shape.extent[CKRT_K];
        benchmark_enter(entries, kernel, more ? 2 * splits : (splits + 1) / 2, false);
    }
}

/* The launches that have been timed on this shape before. */
static void enter_known(const Entries *entries, const Timings *timings, const OperationPlan *work) {
    for (size_t i = 0; i < timings->launch_count; ++i) {
        const TimedLaunch *launch = &timings->launches[i];
        const TimedKernel *timed = &timings->kernels[launch->kernel];
        if (timed->work == work &&
            memcmp(&launch->shape, &entries->benchmark->test.shape, sizeof launch->shape) == 0) {
            const uint32_t kernel = context_find_kernel(entries->target, timed->plan->entry.name);
            if (kernel < entries->target->kernel_count) {
                benchmark_enter(entries, kernel, launch->splits, false);
            }
        }
    }
}

static void enter_contest(const Entries *entries, const Contest *contest, size_t rivals) {
    const TargetPlan *target = entries->target;
    Benchmark all = {.test = contest->benchmark.test};
    for (uint32_t k = 0; k < target->kernel_count; ++k) {
        if (!target->kernels[k]->entry.fallback) {
            benchmark_enter(&(Entries){entries->arena, target, entries->cus, &all}, k, 0, false);
        }
    }
    for (size_t i = 0; i < contest->own.count; ++i) {
        const uint32_t kernel = context_find_kernel(target, contest->own.plans[i]->entry.name);
        if (kernel < target->kernel_count) {
            enter(entries, kernel);
        }
    }
    if (all.our_count > 0) {
        qsort(all.ours, all.our_count, sizeof *all.ours, compare_cycles);
    }
    for (size_t i = 0; i < rivals && i < all.our_count; ++i) {
        enter(entries, all.ours[i].kernel);
    }
}

typedef struct Replay {
    const Rotation *rotation;
    const Timing *timing;
    const Spacer *spacer;
} Replay;

static ckrt_status enqueue(void *context, int index) {
    const Replay *replay = context;
    const DeviceContext *device = replay->rotation->trial.stage.context;
    ckrt_problem call = rotation_call(replay->rotation, index % replay->rotation->copies);
    call.splits = replay->timing->splits;
    const ckrt_status status = ckrt_launch_kernel(device->library, 0, replay->timing->kernel, &call,
                                                  device->device.stream);
    return status == CKRT_OK ? spacer_enqueue(replay->spacer) : status;
}

static ckrt_status time_rotation(Arena *arena, Rotation *rotation, const Spacer *spacer,
                                 Benchmark *benchmark) {
    Device *device = &rotation->trial.stage.context->device;
    size_t workspace_bytes = 0;
    for (size_t i = 0; i < benchmark->our_count; ++i) {
        const size_t bytes = benchmark->ours[i].workspace_bytes;
        workspace_bytes = bytes > workspace_bytes ? bytes : workspace_bytes;
    }
    ckrt_status status = stage_set_workspace(&rotation->trial.stage, workspace_bytes, 0);
    const double round_us = benchmark->ours->cycles / MODEL_MHZ * rotation->copies;
    const int launches = rotation->copies * (int)ceil(REPLAY_US / round_us);
    Runner **runners = ARENA_NEW(arena, Runner *, benchmark->our_count);
    size_t count = 0;
    for (; status == CKRT_OK && count < benchmark->our_count; ++count) {
        Replay replay = {rotation, &benchmark->ours[count], spacer};
        runners[count] = ARENA_NEW(arena, Runner, 1);
        if ((status = enqueue(&replay, 0)) == CKRT_OK) {
            status = stopwatch_capture(device, enqueue, &replay, launches, runners[count]);
        }
    }
    if (status == CKRT_OK) {
        status = stopwatch_compare(device, runners, count, GPU_ROUNDS, GPU_SECONDS);
    }
    for (size_t i = 0; i < count; ++i) {
        benchmark->ours[i].us = status == CKRT_OK ? runners[i]->median_us : 0;
        stopwatch_release(device, runners[i]);
    }
    return status;
}

static Status time_on_gpu(const ContextRequest *request, DeviceContext *context,
                          const Spacer *spacer, Benchmark *benchmark) {
    const TrialSpec spec = {.kernel = benchmark->ours->kernel,
                            .test = benchmark->test,
                            .pass = PASS_RANDOM,
                            .budget = SAMPLE_BUDGET};
    Arena scratch = {0};
    Rotation rotation = {0};
    const bool timed =
        stopwatch_open(&context->device) == CKRT_OK &&
        rotation_open(&rotation, context, &scratch, &spec, ROTATED_BYTES) == CKRT_OK &&
        time_rotation(&scratch, &rotation, spacer, benchmark) == CKRT_OK;
    if (!timed) {
        diag_error(request->diag, NOWHERE, "cannot time %s: %s",
                   shape_spell(request->arena, &benchmark->test.shape), ckrt_last_error());
    }
    rotation_close(&rotation);
    stopwatch_close(&context->device);
    arena_free(&scratch);
    return timed ? STATUS_DONE : STATUS_NO_TOOL;
}

static TimedLaunch launch_of(const DeviceContext *context, const OperationPlan *work,
                             const Benchmark *benchmark, const Timing *timing, Timings *timings) {
    const ckrt_device *device = &context->device.ckrt;
    const TimedKernel kernel = {
        .source = device->simulated ? "modelled by cksim"
                                    : arena_format(timings->arena, "measured on %s", device->name),
        .work = work,
        .plan = context->plan->kernels[timing->kernel]};
    return (TimedLaunch){timings_add_kernel(timings, &kernel), benchmark->test.shape,
                         timing->splits, timing->us};
}

/* cksim would only repeat itself, but a GPU times all rivals afresh, under the same clocks. */
static void drop_known(const DeviceContext *context, const OperationPlan *work, Timings *timings,
                       Benchmark *benchmark) {
    size_t count = 0;
    for (size_t i = 0; i < benchmark->our_count; ++i) {
        const TimedLaunch launch =
            launch_of(context, work, benchmark, &benchmark->ours[i], timings);
        const bool slow =
            context->plan->kernels[benchmark->ours[i].kernel]->entry.split.tile_counters &&
            case_flops(&benchmark->test, work->problem) > MOST_WHOLE_GRID_FLOPS;
        if (!context->device.ckrt.simulated || !(slow || timings_find(timings, &launch))) {
            benchmark->ours[count++] = benchmark->ours[i];
        }
    }
    benchmark->our_count = count;
}

/* The model is of kernels that come out well, since `ckgen build` keeps no others. */
static void drop_flawed(const ContextRequest *request, const DeviceContext *context,
                        Benchmark *benchmark) {
    size_t count = 0;
    for (size_t i = 0; i < benchmark->our_count; ++i) {
        const BuiltKernel *built = &context->built->kernels[benchmark->ours[i].kernel];
        if (built->code && !reading_is_ruined(&built->reading)) {
            benchmark->ours[count++] = benchmark->ours[i];
        } else {
            diag_note(request->diag, NOWHERE, "%s came out badly or has no code, and is left out",
                      context->plan->kernels[benchmark->ours[i].kernel]->entry.name);
        }
    }
    benchmark->our_count = count;
}

static void record(const DeviceContext *context, const OperationPlan *work,
                   const Benchmark *benchmark, Timings *timings) {
    for (size_t i = 0; i < benchmark->our_count; ++i) {
        const Timing *timing = &benchmark->ours[i];
        const TimedLaunch launch = launch_of(context, work, benchmark, timing, timings);
        TimedLaunch *old = timings_find(timings, &launch);
        timings->kernels[launch.kernel].registers =
            context->built->kernels[timing->kernel].reading.resources.registers;
        if (timing->us > 0 && old) {
            *old = launch;
        } else if (timing->us > 0) {
            ARENA_PUSH(timings->arena, timings->launches, timings->launch_count, launch);
        }
    }
}

Status measure_work(const ContextRequest *request, DeviceContext *context,
                    const OperationPlan *work, Timings *timings) {
    Arena *arena = timings->arena;
    const Operation *operation = work->operation;
    const TargetPlan *target =
        plan_with(arena, timings->config, operation, &(Candidates){0})->targets;
    const bool simulated = context->device.ckrt.simulated;
    Contest *contests = ARENA_NEW(arena, Contest, operation->shape_count);
    Benchmark *benchmarks = ARENA_NEW(arena, Benchmark, operation->shape_count);
    Candidates all = {0};
    for (size_t k = 0; k < timings->kernel_count; ++k) {
        tuned_add(arena, timings->kernels[k].work == work ? timings->kernels[k].plan : NULL, &all);
    }
    for (size_t i = 0; i < operation->shape_count; ++i) {
        const ShapeRange *range = &operation->shapes[i];
        const uint64_t seed = random_at(seed_of(operation->name), i);
        const Shape shape = {
            .extent = {draw(&range->m, seed), draw(&range->n, seed + 1), draw(&range->k, seed + 2)},
            .batch = timings_batch(work)};
        contests[i].benchmark.test = case_of(arena, work->problem, &shape, seed);
        add_own(&(TunedShape){arena, target->target, work, shape}, target, seed + 3,
                simulated ? 1 : 2, &contests[i].own);
        for (size_t k = 0; k < contests[i].own.count; ++k) {
            tuned_add(arena, contests[i].own.plans[k], &all);
        }
    }
    ContextRequest own = *request;
    own.plan = plan_with(arena, timings->config, operation, &all);
    own.keeps_going = own.allows_hazards = true;
    context->plan = own.plan->targets;
    for (size_t i = 0; i < operation->shape_count; ++i) {
        benchmarks[i] = contests[i].benchmark;
        const Entries entries = {arena, context->plan, context->device.ckrt.cus, &benchmarks[i]};
        enter_contest(&entries, &contests[i], simulated ? SIM_RIVALS : GPU_RIVALS);
        enter_known(&entries, timings, work);
        drop_known(context, work, timings, &benchmarks[i]);
    }
    Status status = benchmark_load(&own, benchmarks, operation->shape_count, context);
    Spacer spacer = {0};
    if (status == STATUS_DONE && !simulated) {
        own.found = context_find_compiler(&own, context->plan, &context->device);
        status = own.found && spacer_open(&own, context, &spacer) ? status : STATUS_NO_TOOL;
    }
    for (size_t i = 0; status == STATUS_DONE && i < operation->shape_count; ++i) {
        drop_flawed(&own, context, &benchmarks[i]);
        if (benchmarks[i].our_count > 0) {
            status = simulated ? benchmark_model(&own, context, &benchmarks[i])
                               : time_on_gpu(&own, context, &spacer, &benchmarks[i]);
            record(context, work, &benchmarks[i], timings);
        }
    }
    spacer_close(&spacer);
    context_unload(context);
    return status;
}
