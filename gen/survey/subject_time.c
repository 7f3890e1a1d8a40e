#include "survey/subject.h"

#include "device/case_text.h"
#include "survey/replay.h"
#include "verify/cases.h"

#include <stdlib.h>

/* A rival is timed if the planner takes it for at most so many times as slow as its choice. */
enum { MOST_RIVALS = 2, RIVAL_RATIO = 3 };

static const BenchmarkLimits limits = {.seconds = 0.1, .rotated_bytes = 512e6, .replay_us = 1500};

/* cksim runs the whole grid of a kernel that has counters, which beyond this takes too long. */
static const double most_whole_grid_flops = 2e9;

static int compare_cycles(const void *left, const void *right) {
    const double a = ((const Timing *)left)->cycles;
    const double b = ((const Timing *)right)->cycles;
    return (a > b) - (a < b);
}

/* The first is dispatch's choice among the kernels that have code. */
static void enter_kernels(const Subject *subject, Benchmark *benchmark) {
    const DeviceContext *context = &subject->surveyor->context;
    const ckrt_target *table = context->built->table.targets;
    const ckrt_operation *loaded = &table->operations[subject->operation];
    const uint32_t cus = context->device.ckrt.cus;
    const Entries entries = {subject->request.arena, context->plan, cus, benchmark};
    ckrt_problem call;
    uint32_t picked = 0;
    if (case_resolve(&benchmark->test, subject_operation(subject), &call) != CKRT_OK ||
        ckrt_select(table, loaded, &call, cus, &picked) != CKRT_OK) {
        return;
    }
    benchmark_enter(&entries, picked, 0, true);
    for (uint32_t i = 0; i < loaded->kernel_count; ++i) {
        benchmark_enter(&entries, loaded->kernels[i], 0, false);
    }
    const Timing *ours = benchmark->ours;
    qsort(benchmark->ours + 1, benchmark->our_count - 1, sizeof *ours, compare_cycles);
    while (benchmark->our_count > 1 + MOST_RIVALS ||
           ours[benchmark->our_count - 1].cycles > RIVAL_RATIO * ours->cycles) {
        --benchmark->our_count;
    }
}

static void write_peer(Json *json, const Benchmark *benchmark, PeerKind kind) {
    const Problem *problem = benchmark->stand_ins[kind]->problem;
    json_begin_object(json, kind == PEER_DENSE ? "dense" : "sparse");
    json_string(json, "a_type", problem->types[CKRT_A]->name);
    surveyor_write_figure(json, "us", benchmark->peers[kind].us);
    json_string(json, "fault", benchmark->peers[kind].fault);
    json_end_object(json);
}

static void begin_record(Message *message, const Subject *subject, const Benchmark *benchmark,
                         const Timing *timing) {
    Arena *arena = subject->request.arena;
    const DeviceContext *context = &subject->surveyor->context;
    const ckrt_device *device = &context->device.ckrt;
    const OperationPlan *operation = subject_operation(subject);
    const char *kernel = context->plan->kernels[timing->kernel]->entry.name;
    const Shape *shape = &benchmark->test.shape;
    Json *json = &message->json;
    surveyor_begin(message, "timed",
                   arena_format(arena, "%s of %s on %s, splits=%u", kernel,
                                operation->operation->name, shape_spell(arena, shape),
                                timing->splits));
    json_string(json, "operation", operation->operation->name);
    for (int dim = 0; dim < CKRT_DIMS; ++dim) {
        json_int(json, (const char[]){"mnk"[dim], 0}, shape->extent[dim]);
    }
    json_string(json, "with", case_spell(arena, &benchmark->test, operation->problem));
    json_string(json, "kernel", kernel);
    json_int(json, "splits", timing->splits);
    json_bool(json, "picked", timing->picked);
    surveyor_write_figure(json, "us", timing->us);
    surveyor_write_figure(json, "spread", timing->spread);
    surveyor_write_figure(json, "planner_us", timing->cycles / context->plan->target->megahertz);
    surveyor_write_figure(json, "modelled_us", device->simulated ? timing->us : 0);
    for (PeerKind kind = 0; timing->picked && kind < PEER_KINDS; ++kind) {
        if (benchmark->stand_ins[kind]) {
            write_peer(json, benchmark, kind);
        }
    }
    json_string(json, "arch", context->plan->target->name);
    json_int(json, "cus", device->cus);
    json_string(json, "code", "compiled");
    json_string(json, "label",
                device->simulated ? "modelled by cksim"
                                  : arena_format(arena, "measured on %s", device->name));
    if (timing->us > 0 && device->api == CKRT_API_HIP) {
        replay_write_launches(json, arena, context, benchmark, timing);
    }
}

static Status model(const Subject *subject, Benchmark *benchmark) {
    DeviceContext *context = &subject->surveyor->context;
    const bool large =
        case_flops(&benchmark->test, subject_operation(subject)->problem) > most_whole_grid_flops;
    Status status = STATUS_DONE;
    for (size_t i = 0; i < benchmark->our_count && status != STATUS_NO_TOOL; ++i) {
        Benchmark one = *benchmark;
        one.ours += i;
        one.our_count = 1;
        if (!large || !context->plan->kernels[one.ours->kernel]->entry.split.tile_counters) {
            status = benchmark_model(&subject->request, context, &one);
        }
    }
    return status;
}

/* Returns whether there are any. */
static bool enter_peers(const Subject *subject, size_t step, Benchmark *benchmark) {
    const Surveyor *surveyor = subject->surveyor;
    const Cursor from = surveyor->from;
    const bool retries = from.retries && from.unit == subject->unit && from.step == step;
    bool any = false;
    for (PeerKind kind = 0; !retries && kind < PEER_KINDS; ++kind) {
        if (subject->peers[kind].name) {
            benchmark->stand_ins[kind] =
                peer_stand_in(subject->request.arena, subject->peers[kind].library,
                              surveyor->agenda->target, subject_operation(subject));
            any |= benchmark->stand_ins[kind] != NULL;
        }
    }
    return any;
}

static void send_object(const Subject *subject, uint32_t kernel) {
    const ckrt_code *code = subject->surveyor->context.built->kernels[kernel].code;
    Message message;
    surveyor_begin(&message, "objects", code->kernel);
    replay_write_object(&message.json, subject->request.arena, code);
    surveyor_tell(subject->surveyor, &message);
}

void subject_time(const Subject *subject, const Shape *shape, size_t step) {
    Surveyor *surveyor = subject->surveyor;
    const ckrt_device *device = &surveyor->context.device.ckrt;
    Arena *arena = subject->request.arena;
    Benchmark benchmark = {.operation = subject->operation,
                           .test =
                               case_of_shape(arena, subject_operation(subject)->problem, shape)};
    enter_kernels(subject, &benchmark);
    if (benchmark.our_count == 0 || (device->simulated && !surveyor->agenda->target->timed)) {
        return;
    }
    const bool has_peers = enter_peers(subject, step, &benchmark);
    Message message;
    begin_record(&message, subject, &benchmark, benchmark.ours);
    surveyor_announce(surveyor, &message,
                      (Cursor){subject->unit, has_peers ? step : step + 1, has_peers});
    const Status status = device->simulated ? model(subject, &benchmark)
                                            : benchmark_run(&subject->request, &surveyor->context,
                                                            subject->peers, limits, &benchmark);
    if (has_peers) {
        surveyor_end_if_lost(surveyor);
    }
    const char *trouble =
        status == STATUS_NO_TOOL ? arena_format(arena, "%s", ckrt_last_error()) : NULL;
    for (const Timing *timing = benchmark.ours; timing < benchmark.ours + benchmark.our_count;
         ++timing) {
        /* A worker that has lost its GPU ends at its first record, which must be the culprit's. */
        if (surveyor->context.device.lost && status == STATUS_WRONG && !timing->fault) {
            continue;
        }
        if (timing->us > 0 && device->api == CKRT_API_HIP && !surveyor->amends) {
            send_object(subject, timing->kernel);
        }
        begin_record(&message, subject, &benchmark, timing);
        surveyor_finish(surveyor, &message,
                        timing->fault ? STATUS_WRONG
                        : trouble     ? STATUS_NO_TOOL
                                      : STATUS_DONE,
                        timing->fault ? timing->fault : trouble);
    }
}
