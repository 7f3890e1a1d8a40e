#include "bench/benchmark.h"

#include "bench/rotation.h"
#include "device/case_text.h"
#include "device/stopwatch.h"

#include <math.h>

enum { ROUND_REPLAYS = 3, FINAL_ROUNDS = 5, OURS = PEER_KINDS };

/* Multiplications for checking one result on random data. */
static const double check_budget = 2e8;

/* One library's operands. */
typedef struct Lane {
    Rotation rotation;
    PeerProblem peer;
    ckrt_problem resolved;
    int launches; /* in a replay */
} Lane;

typedef struct Track Track;

typedef struct Contestant {
    Track *track;
    Lane *lane;
    Timing *timing;
    Runner runner;
    bool retired; /* it keeps the time that it has */
} Contestant;

struct Track {
    const ContextRequest *request;
    DeviceContext *context;
    Benchmark *benchmark;
    BenchmarkLimits limits;
    Arena scratch;
    Lane lanes[PEER_KINDS + 1];
    Contestant *contestants;
    size_t count;
};

static void set_fault(const Track *track, Timing *timing, const char *fault) {
    timing->us = 0;
    timing->fault = arena_format(track->request->arena, "%s", fault);
}

static TrialSpec spec_of(const Track *track, Pass pass) {
    const Benchmark *benchmark = track->benchmark;
    return (TrialSpec){.operation = benchmark->operation,
                       .kernel = benchmark->ours->kernel,
                       .test = benchmark->test,
                       .pass = pass,
                       .budget = check_budget,
                       .remembers = benchmark->our_count > 1};
}

/* The exact pass checks all of C, and finds a kernel that faults before it can spoil a benchmark.
 */
static ckrt_status qualify(Track *track) {
    Trial *trial = &track->lanes[OURS].rotation.trial;
    const TrialSpec spec = spec_of(track, PASS_EXACT);
    ckrt_status status =
        trial_status(trial, trial_begin(trial, track->context, &track->scratch, &spec));
    for (size_t i = 0; status == CKRT_OK && i < track->benchmark->our_count; ++i) {
        Timing *timing = &track->benchmark->ours[i];
        trial->spec.kernel = timing->kernel;
        trial->spec.test.splits = trial->stage.call.splits = timing->splits;
        status = i ? trial_status(trial, trial_reset(trial)) : CKRT_OK;
        if (status == CKRT_OK &&
            (trial_launch(trial) != VERDICT_RIGHT || trial_check_output(trial) != VERDICT_RIGHT)) {
            set_fault(track, timing, trial->message);
            status = track->context->device.lost ? trial_status(trial, VERDICT_WRONG) : CKRT_OK;
        }
    }
    trial_end(trial);
    return status;
}

static ckrt_status open_lane(Track *track, Lane *lane, const TrialSpec *spec) {
    const ckrt_status status = rotation_open(&lane->rotation, track->context, &track->scratch, spec,
                                             track->limits.rotated_bytes);
    if (status == CKRT_OK) {
        const Problem *problem = lane->rotation.trial.problem;
        const int copies = lane->rotation.copies;
        /* About the best that any GPU does: 1 PFLOP/s, 4 TB/s, and 3 us for a launch. */
        const double least_us = fmax(
            fmax(case_flops(&spec->test, problem) / 1e9, case_bytes(&spec->test, problem) / 4e6),
            3);
        lane->launches = copies * (int)ceil(track->limits.replay_us / (least_us * copies));
    }
    return status;
}

static ckrt_status enqueue(void *context, int index) {
    const Contestant *contestant = context;
    const Track *track = contestant->track;
    const Lane *lane = contestant->lane;
    const int copy = index % lane->rotation.copies;
    const Timing *timing = contestant->timing;
    ckrt_problem call = rotation_call(&lane->rotation, copy);
    call.splits = timing->splits;
    const ckrt_status status =
        lane->peer.peer ? peer_launch(&lane->peer, (int)timing->kernel, copy, &call)
                        : ckrt_launch_kernel(track->context->library, track->benchmark->operation,
                                             timing->kernel, &call, track->context->device.stream);
    return status == CKRT_OK ? spacer_enqueue(track->limits.spacer) : status;
}

/* The plain launch lets a peer load its code, which it may not do during a capture. */
static void enter(Track *track, Lane *lane, Timing *timing) {
    Device *device = &track->context->device;
    Contestant *contestant = &track->contestants[track->count++];
    *contestant = (Contestant){.track = track, .lane = lane, .timing = timing};
    if (enqueue(contestant, 0) != CKRT_OK || device_finish(device) != CKRT_OK ||
        stopwatch_capture(device, enqueue, contestant, lane->launches, &contestant->runner) !=
            CKRT_OK) {
        set_fault(track, timing, ckrt_last_error());
        stopwatch_release(device, &contestant->runner);
    }
}

/* Times every contestant from `first` on that has a graph. */
static ckrt_status time_from(Track *track, size_t first, int rounds, double seconds) {
    Runner **runners = ARENA_NEW(&track->scratch, Runner *, track->count);
    size_t count = 0;
    for (size_t i = first; i < track->count; ++i) {
        if (track->contestants[i].runner.replay && !track->contestants[i].retired) {
            runners[count++] = &track->contestants[i].runner;
        }
    }
    return stopwatch_compare(&track->context->device, runners, count, rounds, seconds);
}

/* The first stays, as the one to beat. */
static ckrt_status retire_hopeless(Track *track) {
    const ckrt_status status = time_from(track, 0, 1, 0);
    double least_us = INFINITY;
    for (size_t i = 0; i < track->count; ++i) {
        const Runner *runner = &track->contestants[i].runner;
        least_us = runner->replay ? fmin(least_us, runner->median_us) : least_us;
    }
    for (size_t i = 1; i < track->count; ++i) {
        Contestant *contestant = &track->contestants[i];
        contestant->retired =
            contestant->runner.median_us > track->limits.hopeless_ratio * least_us;
    }
    return status;
}

/* Checks what the timed graph itself writes, unless its launches would add to each other. */
static ckrt_status check_contestant(Track *track, Contestant *contestant) {
    Trial *trial = &contestant->lane->rotation.trial;
    Device *device = &track->context->device;
    ckrt_status status = trial_status(trial, trial_reset(trial));
    if (status == CKRT_OK) {
        status = trial->stage.tensors[CKRT_C].read
                     ? enqueue(contestant, 0)
                     : DEVICE_CALL(device, replay, contestant->runner.replay, device->stream);
    }
    if (status != CKRT_OK || (status = device_finish(device)) != CKRT_OK) {
        return status;
    }
    contestant->timing->us = contestant->runner.median_us;
    contestant->timing->spread = contestant->runner.spread;
    if (trial_check_output(trial) != VERDICT_RIGHT) {
        set_fault(track, contestant->timing, trial->message);
    }
    return CKRT_OK;
}

static ckrt_status prepare_peer(Track *track, Peer *peer, PeerKind kind) {
    const Benchmark *benchmark = track->benchmark;
    Lane *lane = &track->lanes[kind];
    Trial *trial = &lane->rotation.trial;
    TrialSpec spec = spec_of(track, PASS_RANDOM);
    spec.stand_in = benchmark->stand_ins[kind];
    spec.test = peer_case(spec.stand_in->problem, &benchmark->test);
    spec.test.pruned = kind == PEER_SPARSE
                           ? track->context->plan->operations[benchmark->operation].problem->sparse
                           : SPARSE_NONE;
    ckrt_status status = open_lane(track, lane, &spec);
    lane->resolved = trial->stage.call;
    if (status != CKRT_OK ||
        (status = ckrt_resolve(spec.stand_in->table, &lane->resolved)) != CKRT_OK) {
        return status;
    }
    const ElementType *c = trial->problem->types[CKRT_C];
    /* A peer may keep the partial sums of a split K in C's type. */
    trial->error_rate += c->exponent_bits ? ldexp(1, -c->mantissa_bits) : 0;
    lane->peer = (PeerProblem){.peer = peer,
                               .problem = trial->problem,
                               .call = &lane->resolved,
                               .pruned = spec.test.pruned,
                               .copies = lane->rotation.copies};
    return peer_prepare(&lane->peer);
}

/* Leaves only the fastest of a peer's choices. A hasty round may pick a slow one, which would
 * flatter us. The last round times it afresh, since the least of several noisy times flatters too.
 */
static ckrt_status hold_round(Track *track, Peer *peer, PeerKind kind) {
    Timing *result = &track->benchmark->peers[kind];
    Lane *lane = &track->lanes[kind];
    if (prepare_peer(track, peer, kind) != CKRT_OK) {
        set_fault(track, result, ckrt_last_error());
        return track->context->device.lost ? CKRT_DRIVER_FAILED : CKRT_OK;
    }
    const size_t first = track->count;
    Timing *timings = ARENA_NEW(&track->scratch, Timing, PEER_MOST_CHOICES);
    for (int i = 0; i < lane->peer.choice_count; ++i) {
        timings[i].kernel = (uint32_t)i;
        enter(track, lane, &timings[i]);
    }
    const ckrt_status status = time_from(track, first, ROUND_REPLAYS, track->limits.seconds / 2);
    Contestant *best = &track->contestants[first];
    for (Contestant *next = best + 1; next < track->contestants + track->count; ++next) {
        const bool faster =
            next->runner.replay &&
            (!best->runner.replay || next->runner.median_us < best->runner.median_us);
        stopwatch_release(&track->context->device, faster ? &best->runner : &next->runner);
        best = faster ? next : best;
    }
    *result = *best->timing;
    best->timing = result;
    return status;
}

static ckrt_status hold_final(Track *track) {
    const Benchmark *benchmark = track->benchmark;
    Lane *lane = &track->lanes[OURS];
    const TrialSpec spec = spec_of(track, PASS_RANDOM);
    size_t workspace_bytes = 0;
    for (size_t i = 0; i < benchmark->our_count; ++i) {
        workspace_bytes = benchmark->ours[i].workspace_bytes > workspace_bytes
                              ? benchmark->ours[i].workspace_bytes
                              : workspace_bytes;
    }
    ckrt_status status = open_lane(track, lane, &spec);
    if (status != CKRT_OK || (status = stage_set_workspace(&lane->rotation.trial.stage,
                                                           workspace_bytes, 0)) != CKRT_OK) {
        return status;
    }
    for (size_t i = 0; i < benchmark->our_count; ++i) {
        if (!benchmark->ours[i].fault) {
            enter(track, lane, &benchmark->ours[i]);
        }
    }
    status = track->limits.hopeless_ratio > 0 ? retire_hopeless(track) : CKRT_OK;
    if (status == CKRT_OK) {
        status = time_from(track, 0, FINAL_ROUNDS, track->limits.seconds);
    }
    for (size_t i = 0; status == CKRT_OK && i < track->count; ++i) {
        if (track->contestants[i].runner.replay) {
            status = check_contestant(track, &track->contestants[i]);
        }
    }
    return status;
}

static void clear_track(Track *track) {
    for (size_t i = 0; i < track->count; ++i) {
        stopwatch_release(&track->context->device, &track->contestants[i].runner);
    }
    for (size_t i = 0; i < COUNT_OF(track->lanes); ++i) {
        peer_forget(&track->lanes[i].peer);
        rotation_close(&track->lanes[i].rotation);
    }
    arena_free(&track->scratch);
}

Status benchmark_run(const ContextRequest *request, DeviceContext *context, Peer *peers,
                     BenchmarkLimits limits, Benchmark *benchmark) {
    Track track = {
        .request = request, .context = context, .benchmark = benchmark, .limits = limits};
    track.contestants = ARENA_NEW(&track.scratch, Contestant,
                                  benchmark->our_count + (size_t)PEER_KINDS * PEER_MOST_CHOICES);
    bool ran = qualify(&track) == CKRT_OK;
    for (PeerKind kind = 0; ran && kind < PEER_KINDS; ++kind) {
        ran = !benchmark->stand_ins[kind] || hold_round(&track, &peers[kind], kind) == CKRT_OK;
    }
    ran = ran && hold_final(&track) == CKRT_OK;
    if (!ran) {
        diag_error(request->diag, NOWHERE, "cannot time %s: %s",
                   shape_spell(request->arena, &benchmark->test.shape), ckrt_last_error());
    }
    clear_track(&track);
    for (size_t i = 0; i < benchmark->our_count; ++i) {
        if (benchmark->ours[i].fault) {
            return STATUS_WRONG;
        }
    }
    return ran ? STATUS_DONE : STATUS_NO_TOOL;
}
