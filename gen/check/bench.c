#include "check/bench.h"

#include "check/bench_report.h"
#include "check/stopwatch.h"
#include "check/suites.h"
#include "check/tensor.h"

#include <stdlib.h>

static void add_timings(const BenchRequest *request, Race *race) {
    const ckrt_operation *operation = request->target->operations[race->operation].table;
    ckrt_problem problem;
    case_resolve(&(Case){.shape = race->shape}, &request->target->operations[race->operation],
                 &problem);
    for (uint32_t i = 0; i < operation->kernel_count; ++i) {
        const uint32_t kernel = operation->kernels[i];
        if (kernel == race->picked ||
            (request->each && ckrt_accepts(operation, &request->target->kernels[kernel]->entry,
                                           &problem, NULL, 0))) {
            ARENA_PUSH(request->rig.arena, race->ours, race->our_count, (Timing){.kernel = kernel});
        }
    }
}

static bool add_races(const BenchRequest *request, uint32_t operation, BenchReport *report) {
    Arena *arena = request->rig.arena;
    const TargetPlan *target = request->target;
    size_t count = request->shape_count;
    const Shape *shapes = count ? request->shapes
                                : plan_sample_shapes(arena, target, &target->operations[operation],
                                                     report->cus, &count);
    for (size_t i = 0; i < count; ++i) {
        Race race = {.operation = operation, .shape = shapes[i]};
        if (race_flops(&race.shape) == 0) {
            continue;
        }
        if (!suites_dispatch(&request->rig, target, operation, &(Case){.shape = shapes[i]},
                             report->cus, &race.picked)) {
            return false;
        }
        add_timings(request, &race);
        ARENA_PUSH(arena, report->races, report->race_count, race);
    }
    return true;
}

static bool list_races(const BenchRequest *request, BenchReport *report) {
    for (uint32_t i = 0; i < report->plan->config->operation_count; ++i) {
        if (request->target->operations[i].problem && !add_races(request, i, report)) {
            return false;
        }
    }
    if (report->race_count == 0) {
        diag_error(request->rig.diag, NOWHERE,
                   "there is nothing to time; list `shapes` in the config, or give --shape");
    }
    return report->race_count > 0;
}

static int compare_timings(const void *left, const void *right) {
    const double a = ((const Timing *)left)->us;
    const double b = ((const Timing *)right)->us;
    return (a > b) - (a < b);
}

static Status run_races(const BenchRequest *request, Rig *rig, Peer *peer, BenchReport *report) {
    Status status = STATUS_DONE;
    bench_print_heading(request, report);
    for (size_t i = 0; i < report->race_count && !rig->device.lost; ++i) {
        Race *race = &report->races[i];
        const Status result = race_run(&request->rig, rig, peer, request->limits, race);
        status = status == STATUS_DONE || result == STATUS_WRONG ? result : status;
        qsort(race->ours, race->our_count, sizeof *race->ours, compare_timings);
        bench_print_race(request, report, race);
    }
    bench_print_means(request, report);
    return status;
}

static bool open_peer(const BenchRequest *request, Device *device, Peer *peer) {
    if (device->ckrt.api != CKRT_API_CUDA && !getenv("CKGEN_CUBLASLT")) {
        return false;
    }
    if (peer_open(request->rig.arena, device, peer) != CKRT_OK) {
        diag_note(request->rig.diag, NOWHERE, "timing without a peer: %s", ckrt_last_error());
        return false;
    }
    return true;
}

static Status bench_on(const BenchRequest *request, Rig *rig, BenchReport *report) {
    report->device = arena_format(request->rig.arena, "%s", rig->device.ckrt.name);
    report->cus = rig->device.ckrt.cus;
    report->compiler = rig->built->compiler;
    if (!list_races(request, report)) {
        return STATUS_BAD_INPUT;
    }
    if (stopwatch_open(&rig->device) != CKRT_OK) {
        diag_error(request->rig.diag, NOWHERE, "cannot time: %s", ckrt_last_error());
        return STATUS_NO_TOOL;
    }
    Peer peer;
    const bool has_peer = open_peer(request, &rig->device, &peer);
    report->peer = has_peer ? peer.name : NULL;
    const Status status = run_races(request, rig, has_peer ? &peer : NULL, report);
    if (has_peer) {
        peer_close(&peer);
    }
    stopwatch_close(&rig->device);
    return status;
}

BenchReport bench_library(const BenchRequest *request) {
    BenchReport report = {.plan = request->rig.plan, .target = request->target};
    Rig rig;
    report.status = rig_open(&request->rig, request->target, NULL, &rig);
    if (rig.missing) {
        diag_error(request->rig.diag, NOWHERE, "cannot time %s: %s", request->target->target->name,
                   rig.missing);
    }
    if (report.status == STATUS_DONE) {
        report.status = bench_on(request, &rig, &report);
        rig_close(&rig);
    }
    return report;
}
