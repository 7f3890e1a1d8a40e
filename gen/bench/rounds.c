#include "bench/rounds.h"

#include "base/progress.h"
#include "device/stopwatch.h"
#include "verify/trial.h"

#include <string.h>

/* A kernel must gain so much to displace the best so far, and to be worth its bytes at the end. */
static const double clear_gain = 1.01;
static const double final_gain = 1.02;

/* The operation alone, with every kernel that the heat may time. They enter as a tuning file's
 * would. */
static const LibraryPlan *plan_heat(const Heat *heat, Arena *arena) {
    const Target *target = heat->request->target->target;
    const Operation *operation = heat->operation->operation;
    Config *config = ARENA_NEW(arena, Config, 1);
    *config = *heat->request->rig.plan->config;
    config->targets = ARENA_NEW(arena, const Target *, 1);
    config->targets[0] = target;
    config->operations += operation - config->operations;
    config->target_count = config->operation_count = 1;
    const char *problem = tuned_problem(arena, operation);
    for (const Contest *contest = heat->contests; contest < heat->contests + heat->count;
         ++contest) {
        const int64_t *extent = contest->test.shape.extent;
        Candidates all = {0};
        tuned_add(arena, contest->best.plan, &all);
        const Candidates *others = heat->final ? heat->kept : &contest->tried;
        for (size_t i = heat->final ? 0 : contest->first_new; i < others->count; ++i) {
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
    const uint32_t kernel = rig_find_kernel(entries->target, plan->entry.name);
    if (kernel < entries->target->kernel_count) {
        race_enter(entries, kernel, splits, false);
    }
}

/* The first of a race is the one to beat. */
static void enter_contest(const Heat *heat, const Entries *entries, const Contest *contest) {
    const Candidates *others = heat->final ? heat->kept : &contest->tried;
    entries->race->test = contest->test;
    if (heat->final) {
        enter(entries, contest->untuned.plan, 0);
    }
    enter(entries, contest->best.plan, contest->best.splits);
    for (size_t i = heat->final ? 0 : contest->first_new; i < others->count; ++i) {
        enter(entries, others->plans[i], 0);
    }
    if (heat->final) {
        race_enter_splits(entries,
                          rig_find_kernel(entries->target, contest->best.plan->entry.name));
    }
}

/* Drops the kernels that spill or have no code. Returns whether all had code. */
static bool drop_unfit(const Rig *rig, Race *race) {
    size_t count = 0;
    bool compiled = true;
    for (size_t i = 0; i < race->our_count; ++i) {
        const BuiltKernel *kernel = &rig->built->kernels[race->ours[i].kernel];
        const bool spills = kernel->resources.spilled_registers || kernel->resources.scratch_bytes;
        compiled &= kernel->code != NULL;
        if (i == 0 || (kernel->code && !spills)) {
            race->ours[count++] = race->ours[i];
        }
    }
    race->our_count = count;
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

static void judge(const Heat *heat, const Rig *rig, const Race *race, Contest *contest) {
    double least = 0;
    contest->best.us = 0;
    for (const Timing *timing = race->ours; timing < race->ours + race->our_count; ++timing) {
        const char *name = rig->plan->kernels[timing->kernel]->entry.name;
        const Plan *kept = find_named(heat->kept, name);
        const Plan *plan = kept ? kept : find_named(&contest->tried, name);
        const bool costs_bytes = heat->final && !kept && plan != contest->untuned.plan;
        const double score = timing->us * (timing == race->ours ? 1
                                           : costs_bytes        ? final_gain
                                                                : clear_gain);
        if (timing->fault) {
            diag_error(heat->request->rig.diag, NOWHERE, "%s on %s, with splits=%u: %s", name,
                       shape_spell(heat->request->rig.arena, &race->test.shape), timing->splits,
                       timing->fault);
        } else if (score > 0 && (least == 0 || score < least)) {
            least = score;
            contest->best = (Standing){plan, timing->splits, timing->us};
        }
    }
    contest->untuned.us = heat->final ? race->ours->us : 0;
}

/* The timing model computes nothing, so the finalists' results are checked apart from it. */
static Status model_race(const Heat *heat, const RigRequest *request, Rig *rig, Race *race) {
    Status status = race_model(request, rig, race);
    for (size_t i = 0; heat->final && status != STATUS_NO_TOOL && i < race->our_count; ++i) {
        Timing *timing = &race->ours[i];
        TrialSpec spec = {.kernel = timing->kernel, .test = race->test, .pass = PASS_EXACT};
        spec.test.splits = timing->splits;
        Arena scratch = {0};
        Trial trial;
        if (trial_run(&trial, rig, &scratch, &spec) != VERDICT_RIGHT) {
            *timing = (Timing){.kernel = timing->kernel,
                               .splits = timing->splits,
                               .fault = arena_format(request->arena, "%s", trial.message)};
            status = STATUS_WRONG;
        }
        arena_free(&scratch);
    }
    return status;
}

static Status run_races(const Heat *heat, const RigRequest *request, Rig *rig, Race *races,
                        bool *wrong) {
    const bool modelled = rig->device.ckrt.simulated;
    if (!modelled && stopwatch_open(&rig->device) != CKRT_OK) {
        diag_error(request->diag, NOWHERE, "cannot time: %s", ckrt_last_error());
        return STATUS_NO_TOOL;
    }
    Status status = STATUS_DONE;
    Progress progress = progress_start(request->diag->stream);
    for (size_t i = 0; status == STATUS_DONE && i < heat->count; ++i) {
        Race *race = &races[i];
        progress_show(&progress, heat->operation->operation->name, i, heat->count,
                      "shapes of this round");
        *wrong |= !drop_unfit(rig, race);
        if (race->our_count == 1 && !heat->final) {
            continue;
        }
        status = modelled ? model_race(heat, request, rig, race)
                          : race_run(request, rig, NULL, heat->request->limits, race);
        progress_clear(&progress);
        judge(heat, rig, race, &heat->contests[i]);
        *wrong |= status == STATUS_WRONG;
        status = rig->device.lost ? STATUS_NO_TOOL : status == STATUS_WRONG ? STATUS_DONE : status;
    }
    progress_clear(&progress);
    stopwatch_close(&rig->device);
    return status;
}

Status heat_run(const Heat *heat, bool *wrong) {
    Arena scratch = {0};
    RigRequest request = heat->request->rig;
    request.arena = &scratch;
    request.plan = plan_heat(heat, &scratch);
    request.found = heat->compiler;
    request.keeps_going = true;
    Rig *rig = heat->rig;
    rig->plan = request.plan->targets;
    Race *races = ARENA_NEW(&scratch, Race, heat->count);
    for (size_t i = 0; i < heat->count; ++i) {
        enter_contest(heat, &(Entries){&scratch, rig->plan, rig->device.ckrt.cus, &races[i]},
                      &heat->contests[i]);
    }
    Status status = race_load(&request, races, heat->count, rig);
    status = status != STATUS_DONE ? status : run_races(heat, &request, rig, races, wrong);
    rig_unload(rig);
    rig->plan = heat->request->target;
    arena_free(&scratch);
    return status;
}
