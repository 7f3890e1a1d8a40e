#include "bench/bench.h"

#include "bench/draws.h"
#include "bench/layer.h"
#include "device/stopwatch.h"
#include "device/tensor.h"
#include "verify/suites.h"

#include <stdlib.h>

static void add_timings(const BenchRequest *request, uint32_t cus, uint32_t picked,
                        Benchmark *benchmark) {
    const OperationPlan *operation = &request->target->operations[benchmark->operation];
    const Entries entries = {request->context.arena, request->target, cus, benchmark};
    benchmark_enter(&entries, picked,
                    case_dispatched(&benchmark->test, operation, picked, cus).splits, true);
    for (uint32_t i = 0; request->each && i < operation->table->kernel_count; ++i) {
        benchmark_enter(&entries, operation->table->kernels[i], 0, false);
        benchmark_enter_splits(&entries, operation->table->kernels[i]);
    }
}

static bool add_benchmarks(const BenchRequest *request, uint32_t index, size_t each_range,
                           BenchReport *report) {
    Arena *arena = request->context.arena;
    const TargetPlan *target = request->target;
    const OperationPlan *operation = &target->operations[index];
    size_t count = request->shape_count;
    const Shape *shapes =
        count ? request->shapes : draws_shapes(arena, operation, request->seed, each_range, &count);
    for (size_t i = 0; i < count; ++i) {
        Benchmark benchmark = {.operation = index};
        uint32_t picked = 0;
        if (!suites_parse_case(&request->context, operation, &shapes[i], request->with,
                               &benchmark.test) ||
            !context_dispatch(&request->context, target, index, &benchmark.test, report->cus,
                              &picked)) {
            return false;
        }
        if (case_flops(&benchmark.test, operation->problem) > 0) {
            add_timings(request, report->cus, picked, &benchmark);
            ARENA_PUSH(arena, report->benchmarks, report->benchmark_count, benchmark);
        }
    }
    return true;
}

/* A layer is timed whole, and its products are only where --shape asks for them. */
static bool times_layer(const BenchRequest *request, size_t index) {
    return request->shape_count == 0 && request->target->operations[index].table->layer.name;
}

static bool times_operation(const BenchRequest *request, size_t index) {
    return request->target->operations[index].problem && !times_layer(request, index) &&
           !(index > 0 && times_layer(request, index - 1)) &&
           (request->token_count == 0 || request->shape_count > 0);
}

static size_t draws_for_each_range(const BenchRequest *request, BenchReport *report) {
    size_t ranges = 0;
    for (size_t i = 0; request->shape_count == 0 && i < report->plan->config->operation_count;
         ++i) {
        if (times_operation(request, i) || times_layer(request, i)) {
            ranges += draws_ranges(request->target->operations[i].operation);
        }
    }
    report->drawn = ranges > 0;
    report->seed = request->seed;
    return ranges ? (request->draws + ranges - 1) / ranges : 0;
}

static bool list_benchmarks(const BenchRequest *request, size_t each_range, BenchReport *report) {
    bool has_layer = false;
    for (uint32_t i = 0; i < report->plan->config->operation_count; ++i) {
        has_layer |= times_layer(request, i);
        if (times_operation(request, i) && !add_benchmarks(request, i, each_range, report)) {
            return false;
        }
    }
    if (request->token_count > 0 && !has_layer) {
        diag_error(request->context.diag, NOWHERE,
                   "--tokens is for a [moe.NAME] layer, with no --shape");
        return false;
    }
    if (report->benchmark_count == 0 && !has_layer) {
        diag_error(request->context.diag, NOWHERE,
                   "there is nothing to time; list `shapes` in the config, or give --shape");
    }
    return report->benchmark_count > 0 || has_layer;
}

static int compare_timings(const void *left, const void *right) {
    const double a = ((const Timing *)left)->us;
    const double b = ((const Timing *)right)->us;
    return (a > b) - (a < b);
}

static Status run_benchmarks(const BenchRequest *request, DeviceContext *context, Peer *peers,
                             BenchReport *report) {
    Status status = STATUS_DONE;
    bench_print_heading(request, report);
    for (size_t i = 0; i < report->benchmark_count && !context->device.lost; ++i) {
        Benchmark *benchmark = &report->benchmarks[i];
        const Status result =
            report->modelled
                ? benchmark_model(&request->context, context, benchmark)
                : benchmark_run(&request->context, context, peers, request->limits, benchmark);
        status = status == STATUS_DONE || result == STATUS_WRONG ? result : status;
        qsort(benchmark->ours, benchmark->our_count, sizeof *benchmark->ours, compare_timings);
        bench_print_benchmark(request, report, benchmark);
    }
    bench_print_means(request, report);
    return status;
}

/* A peer is opened only if some benchmark has a use for it. */
static void open_peer(const BenchRequest *request, Device *device, PeerKind kind, Peer *peer,
                      BenchReport *report) {
    Arena *arena = request->context.arena;
    const PeerLibrary *library = peer_library(kind, device);
    for (size_t i = 0; library && i < report->benchmark_count; ++i) {
        Benchmark *benchmark = &report->benchmarks[i];
        const OperationPlan *stand_in =
            peer_stand_in(arena, library, request->target->target,
                          &request->target->operations[benchmark->operation]);
        if (stand_in && !peer->name && peer_open(arena, library, device, peer) != CKRT_OK) {
            diag_note(request->context.diag, NOWHERE, "timing without %s: %s", peer->library->name,
                      ckrt_last_error());
            return;
        }
        benchmark->stand_ins[kind] = stand_in;
        report->peers[kind] = peer->name;
    }
}

static Status bench_operations(const BenchRequest *request, DeviceContext *context,
                               BenchReport *report) {
    const Status loaded =
        benchmark_load(&request->context, report->benchmarks, report->benchmark_count, context);
    if (loaded != STATUS_DONE) {
        return loaded;
    }
    report->compiler = context->built->compiler;
    if (report->modelled) {
        return run_benchmarks(request, context, NULL, report);
    }
    Peer peers[PEER_KINDS] = {{0}};
    for (PeerKind kind = 0; kind < PEER_KINDS; ++kind) {
        open_peer(request, &context->device, kind, &peers[kind], report);
    }
    Spacer spacer = {0};
    BenchRequest spaced = *request;
    spaced.limits.spacer = request->back_to_back ? NULL : &spacer;
    report->spaced = !request->back_to_back;
    const Status status = !report->spaced || spacer_open(&request->context, context, &spacer)
                              ? run_benchmarks(&spaced, context, peers, report)
                              : STATUS_NO_TOOL;
    spacer_close(&spacer);
    for (PeerKind kind = 0; kind < PEER_KINDS; ++kind) {
        peer_close(&peers[kind]);
    }
    return status;
}

static Status bench_on(const BenchRequest *request, DeviceContext *context, BenchReport *report) {
    report->device = arena_format(request->context.arena, "%s", context->device.ckrt.name);
    report->modelled = context->device.ckrt.simulated && request->context.device == DEVICE_SIM;
    report->cus = context->device.ckrt.cus;
    const size_t each_range = draws_for_each_range(request, report);
    if (!list_benchmarks(request, each_range, report)) {
        return STATUS_BAD_INPUT;
    }
    if (!report->modelled && stopwatch_open(&context->device) != CKRT_OK) {
        diag_error(request->context.diag, NOWHERE, "cannot time: %s", ckrt_last_error());
        return STATUS_NO_TOOL;
    }
    Status status = STATUS_DONE;
    if (report->benchmark_count > 0) {
        status = bench_operations(request, context, report);
        context_unload(context);
    }
    for (uint32_t i = 0; status == STATUS_DONE && i < report->plan->config->operation_count; ++i) {
        status =
            times_layer(request, i) ? bench_layer(request, context, i, each_range, report) : status;
    }
    stopwatch_close(&context->device);
    return status;
}

BenchReport bench_library(const BenchRequest *request) {
    BenchReport report = {.plan = request->context.plan, .target = request->target};
    DeviceContext context;
    report.status = context_open_device(&request->context, request->target, &context);
    if (report.status == STATUS_DONE) {
        BenchRequest settled = *request;
        report.status = context_settle(&settled.context, &context);
        report.plan = settled.context.plan;
        report.target = settled.target = context.plan;
        if (report.status == STATUS_DONE) {
            report.status = bench_on(&settled, &context, &report);
        }
        context_close(&context);
    }
    if (context.missing) {
        diag_error(request->context.diag, NOWHERE, "cannot time %s: %s",
                   request->target->target->name, context.missing);
    }
    return report;
}
