#include "bench/bench.h"

#include "bench/report.h"
#include "device/stopwatch.h"
#include "device/tensor.h"
#include "verify/suites.h"

#include <stdlib.h>

static void add_timings(const BenchRequest *request, uint32_t cus, uint32_t picked, Race *race) {
    const OperationPlan *operation = &request->target->operations[race->operation];
    const Entries entries = {request->rig.arena, request->target, cus, race};
    race_enter(&entries, picked, case_dispatched(&race->test, operation, picked, cus).splits, true);
    for (uint32_t i = 0; request->each && i < operation->table->kernel_count; ++i) {
        race_enter(&entries, operation->table->kernels[i], 0, false);
        race_enter_splits(&entries, operation->table->kernels[i]);
    }
}

static bool add_races(const BenchRequest *request, uint32_t index, BenchReport *report) {
    Arena *arena = request->rig.arena;
    const TargetPlan *target = request->target;
    const OperationPlan *operation = &target->operations[index];
    size_t count = request->shape_count;
    const Shape *shapes =
        count ? request->shapes : plan_sample_shapes(arena, target, operation, report->cus, &count);
    for (size_t i = 0; i < count; ++i) {
        Race race = {.operation = index};
        uint32_t picked = 0;
        if (!suites_parse_case(&request->rig, operation, &shapes[i], request->with, &race.test) ||
            !rig_dispatch(&request->rig, target, index, &race.test, report->cus, &picked)) {
            return false;
        }
        if (case_flops(&race.test, operation->problem) > 0) {
            add_timings(request, report->cus, picked, &race);
            ARENA_PUSH(arena, report->races, report->race_count, race);
        }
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

static Status run_races(const BenchRequest *request, Rig *rig, Peer *peers, BenchReport *report) {
    Status status = STATUS_DONE;
    bench_print_heading(request, report);
    for (size_t i = 0; i < report->race_count && !rig->device.lost; ++i) {
        Race *race = &report->races[i];
        const Status result = report->modelled
                                  ? race_model(&request->rig, rig, race)
                                  : race_run(&request->rig, rig, peers, request->limits, race);
        status = status == STATUS_DONE || result == STATUS_WRONG ? result : status;
        qsort(race->ours, race->our_count, sizeof *race->ours, compare_timings);
        bench_print_race(request, report, race);
    }
    bench_print_means(request, report);
    return status;
}

/* A peer is opened only if some race has a use for it. */
static void open_peer(const BenchRequest *request, Device *device, PeerKind kind, Peer *peer,
                      BenchReport *report) {
    Arena *arena = request->rig.arena;
    const PeerLibrary *library = peer_library(kind, device);
    for (size_t i = 0; library && i < report->race_count; ++i) {
        Race *race = &report->races[i];
        const OperationPlan *stand_in = peer_stand_in(
            arena, kind, request->target->target, &request->target->operations[race->operation]);
        if (stand_in && !peer->name && peer_open(arena, library, device, peer) != CKRT_OK) {
            diag_note(request->rig.diag, NOWHERE, "timing without %s: %s", peer->library->name,
                      ckrt_last_error());
            return;
        }
        race->stand_ins[kind] = stand_in;
        report->peers[kind] = peer->name;
    }
}

static Status bench_on(const BenchRequest *request, Rig *rig, BenchReport *report) {
    report->device = arena_format(request->rig.arena, "%s", rig->device.ckrt.name);
    report->modelled = rig->device.ckrt.simulated && request->rig.device == DEVICE_SIM;
    report->cus = rig->device.ckrt.cus;
    if (!list_races(request, report)) {
        return STATUS_BAD_INPUT;
    }
    const Status loaded = race_load(&request->rig, report->races, report->race_count, rig);
    if (loaded != STATUS_DONE) {
        return loaded;
    }
    report->compiler = rig->built->compiler;
    if (report->modelled) {
        return run_races(request, rig, NULL, report);
    }
    if (stopwatch_open(&rig->device) != CKRT_OK) {
        diag_error(request->rig.diag, NOWHERE, "cannot time: %s", ckrt_last_error());
        return STATUS_NO_TOOL;
    }
    Peer peers[PEER_KINDS] = {{0}};
    for (PeerKind kind = 0; kind < PEER_KINDS; ++kind) {
        open_peer(request, &rig->device, kind, &peers[kind], report);
    }
    const Status status = run_races(request, rig, peers, report);
    for (PeerKind kind = 0; kind < PEER_KINDS; ++kind) {
        peer_close(&peers[kind]);
    }
    stopwatch_close(&rig->device);
    return status;
}

BenchReport bench_library(const BenchRequest *request) {
    BenchReport report = {.plan = request->rig.plan, .target = request->target};
    Rig rig;
    report.status = rig_open_device(&request->rig, request->target, &rig);
    if (report.status == STATUS_DONE) {
        report.status = bench_on(request, &rig, &report);
        rig_close(&rig);
    }
    if (rig.missing) {
        diag_error(request->rig.diag, NOWHERE, "cannot time %s: %s", request->target->target->name,
                   rig.missing);
    }
    return report;
}
