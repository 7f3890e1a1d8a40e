#include "check/race.h"

#include "check/format.h"
#include "check/stopwatch.h"
#include "check/trial.h"

#include <math.h>

enum { MOST_COPIES = 512, COPY_ALIGNMENT = 4096, HEAT_ROUNDS = 3, FINAL_ROUNDS = 5 };

/* Multiplications for checking one result on random data. */
static const double check_budget = 2e8;

typedef struct Track Track;

typedef struct Contestant {
    Track *track;
    Timing *timing;
    bool is_peer;
    Runner runner;
} Contestant;

struct Track {
    const RigRequest *request;
    Rig *rig;
    Race *race;
    Arena scratch;
    Trial trial;
    PeerProblem peer;
    /* Copy 0 of an operand is the trial's, and the others lie in its slab. */
    int copies;
    void *slabs[CKRT_MAX_OPERANDS];
    size_t copy_bytes[CKRT_MAX_OPERANDS];
    int launches; /* in a replay */
    Contestant *contestants;
    size_t count;
};

static int64_t operand_bytes(const Problem *problem, const Shape *shape, uint32_t i) {
    const ckrt_operand *operand = &problem->operands[i];
    return shape->extent[operand->outer] *
           format_bytes(problem->types[i], shape->extent[operand->inner]);
}

double race_bytes(const Problem *problem, const Shape *shape) {
    double bytes = 0;
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        bytes += (double)operand_bytes(problem, shape, i);
    }
    return bytes;
}

double race_flops(const Shape *shape) {
    const int64_t *extent = shape->extent;
    return 2 * (double)extent[CKRT_M] * (double)extent[CKRT_N] * (double)extent[CKRT_K];
}

static void set_fault(const Track *track, Timing *timing, const char *fault) {
    timing->us = 0;
    timing->fault = arena_format(track->request->arena, "%s", fault);
}

/* For a trial's steps that only the device can fail. */
static ckrt_status status_of(const Track *track, Verdict verdict) {
    return verdict == VERDICT_RIGHT ? CKRT_OK
                                    : ckrt_fail(CKRT_DRIVER_FAILED, "%s", track->trial.message);
}

static ckrt_status begin_pass(Track *track, Pass pass) {
    const TrialSpec spec = {.operation = track->race->operation,
                            .kernel = track->race->picked,
                            .test = {.shape = track->race->shape},
                            .pass = pass,
                            .budget = check_budget};
    return status_of(track, trial_begin(&track->trial, track->rig, &track->scratch, &spec));
}

/* The exact pass checks all of C, and finds a kernel that faults before it can spoil a race. */
static ckrt_status qualify(Track *track) {
    Trial *trial = &track->trial;
    ckrt_status status = begin_pass(track, PASS_EXACT);
    for (size_t i = 0; status == CKRT_OK && i < track->race->our_count; ++i) {
        Timing *timing = &track->race->ours[i];
        trial->spec.kernel = timing->kernel;
        status = i ? status_of(track, trial_reset(trial)) : CKRT_OK;
        if (status == CKRT_OK &&
            (trial_launch(trial) != VERDICT_RIGHT || trial_check_output(trial) != VERDICT_RIGHT)) {
            set_fault(track, timing, trial->message);
            status = track->rig->device.lost ? status_of(track, VERDICT_WRONG) : CKRT_OK;
        }
    }
    trial_end(trial);
    return status;
}

static ckrt_problem call_on_copy(const Track *track, int copy) {
    ckrt_problem call = track->trial.stage.call;
    for (uint32_t i = 0; copy > 0 && i < track->trial.problem->operand_count; ++i) {
        call.tensors[i].data =
            (const void *)((uintptr_t)track->slabs[i] + (size_t)(copy - 1) * track->copy_bytes[i]);
    }
    return call;
}

static ckrt_status copy_operand(Track *track, uint32_t i) {
    Device *device = &track->rig->device;
    const size_t bytes = (size_t)operand_bytes(track->trial.problem, &track->race->shape, i);
    track->copy_bytes[i] = (bytes / COPY_ALIGNMENT + 1) * COPY_ALIGNMENT;
    ckrt_status status = device_allocate(device, track->copy_bytes[i] * (size_t)(track->copies - 1),
                                         &track->slabs[i]);
    for (int copy = 1; status == CKRT_OK && bytes && copy < track->copies; ++copy) {
        status = DEVICE_CALL(device, copy, (void *)call_on_copy(track, copy).tensors[i].data,
                             track->trial.stage.buffers[i].address, bytes);
    }
    return status;
}

static ckrt_status make_copies(Track *track, RaceLimits limits) {
    const Shape *shape = &track->race->shape;
    const double bytes = race_bytes(track->trial.problem, shape);
    track->copies = (int)fmin(ceil(limits.rotated_bytes / bytes), MOST_COPIES);
    /* About the best that any GPU does: 1 PFLOP/s, 4 TB/s, and 3 us for a launch. */
    const double least_us = fmax(fmax(race_flops(shape) / 1e9, bytes / 4e6), 3);
    track->launches = track->copies * (int)ceil(limits.replay_us / (least_us * track->copies));
    ckrt_status status = CKRT_OK;
    for (uint32_t i = 0; status == CKRT_OK && i < track->trial.problem->operand_count; ++i) {
        status = copy_operand(track, i);
    }
    return status;
}

static ckrt_status enqueue(void *context, int index) {
    const Contestant *contestant = context;
    const Track *track = contestant->track;
    const ckrt_problem call = call_on_copy(track, index % track->copies);
    const uint32_t kernel = contestant->timing->kernel;
    return contestant->is_peer ? peer_launch(&track->peer, (int)kernel, &call)
                               : ckrt_launch_kernel(track->rig->library, track->race->operation,
                                                    kernel, &call, track->rig->device.stream);
}

/* The plain launch lets the peer load its code, which it may not do during a capture. */
static void enter(Track *track, Timing *timing, bool is_peer) {
    Device *device = &track->rig->device;
    Contestant *contestant = &track->contestants[track->count++];
    *contestant = (Contestant){.track = track, .timing = timing, .is_peer = is_peer};
    if (enqueue(contestant, 0) != CKRT_OK || device_finish(device) != CKRT_OK ||
        stopwatch_capture(device, enqueue, contestant, track->launches, &contestant->runner) !=
            CKRT_OK) {
        set_fault(track, timing, ckrt_last_error());
        stopwatch_release(device, &contestant->runner);
    }
}

/* Times every contestant that has a graph. */
static ckrt_status time_all(Track *track, int rounds, double seconds) {
    Runner **runners = ARENA_NEW(&track->scratch, Runner *, track->count);
    size_t count = 0;
    for (size_t i = 0; i < track->count; ++i) {
        if (track->contestants[i].runner.replay) {
            runners[count++] = &track->contestants[i].runner;
        }
    }
    return stopwatch_race(&track->rig->device, runners, count, rounds, seconds);
}

/* Leaves only the fastest of the peer's choices. The final times it afresh, since the least of
 * several noisy times flatters. */
static ckrt_status hold_heat(Track *track, Peer *peer) {
    Timing *result = &track->race->peer;
    if (peer_prepare(peer, track->trial.problem, &track->trial.stage.call, &track->peer) !=
        CKRT_OK) {
        set_fault(track, result, ckrt_last_error());
        return CKRT_OK;
    }
    Timing *timings = ARENA_NEW(&track->scratch, Timing, PEER_MOST_CHOICES);
    for (int i = 0; i < track->peer.choice_count; ++i) {
        timings[i].kernel = (uint32_t)i;
        enter(track, &timings[i], true);
    }
    const ckrt_status status = time_all(track, HEAT_ROUNDS, 0);
    Contestant *best = track->contestants;
    for (Contestant *next = best + 1; next < track->contestants + track->count; ++next) {
        const bool faster =
            next->runner.replay &&
            (!best->runner.replay || next->runner.median_us < best->runner.median_us);
        stopwatch_release(&track->rig->device, faster ? &best->runner : &next->runner);
        best = faster ? next : best;
    }
    *result = *best->timing;
    best->timing = result;
    return status;
}

/* Checks what the timed graph itself writes. */
static ckrt_status check_contestant(Track *track, const Contestant *contestant) {
    Trial *trial = &track->trial;
    Device *device = &track->rig->device;
    ckrt_status status = status_of(track, trial_reset(trial));
    if (status != CKRT_OK ||
        (status = DEVICE_CALL(device, replay, contestant->runner.replay, device->stream)) !=
            CKRT_OK ||
        (status = device_finish(device)) != CKRT_OK) {
        return status;
    }
    contestant->timing->us = contestant->runner.median_us;
    contestant->timing->spread = contestant->runner.spread;
    const double our_rate = trial->error_rate;
    const ElementType *c = trial->problem->types[CKRT_C];
    /* The peer may keep the partial sums of a split K in C's type. */
    trial->error_rate += contestant->is_peer && c->exponent_bits ? ldexp(1, -c->mantissa_bits) : 0;
    if (trial_check_output(trial) != VERDICT_RIGHT) {
        set_fault(track, contestant->timing, trial->message);
    }
    trial->error_rate = our_rate;
    return CKRT_OK;
}

static ckrt_status hold_final(Track *track, double seconds) {
    for (size_t i = 0; i < track->race->our_count; ++i) {
        if (!track->race->ours[i].fault) {
            enter(track, &track->race->ours[i], false);
        }
    }
    ckrt_status status = time_all(track, FINAL_ROUNDS, seconds);
    for (size_t i = 0; status == CKRT_OK && i < track->count; ++i) {
        if (track->contestants[i].runner.replay) {
            status = check_contestant(track, &track->contestants[i]);
        }
    }
    return status;
}

static void clear_track(Track *track) {
    Device *device = &track->rig->device;
    for (size_t i = 0; i < track->count; ++i) {
        stopwatch_release(device, &track->contestants[i].runner);
    }
    for (size_t i = 0; i < COUNT_OF(track->slabs); ++i) {
        device_release(device, track->slabs[i]);
    }
    peer_forget(&track->peer);
    trial_end(&track->trial);
    arena_free(&track->scratch);
}

Status race_run(const RigRequest *request, Rig *rig, Peer *peer, RaceLimits limits, Race *race) {
    Track track = {.request = request, .rig = rig, .race = race};
    track.contestants = ARENA_NEW(&track.scratch, Contestant, race->our_count + PEER_MOST_CHOICES);
    const bool ran = qualify(&track) == CKRT_OK && begin_pass(&track, PASS_RANDOM) == CKRT_OK &&
                     make_copies(&track, limits) == CKRT_OK &&
                     (!peer || hold_heat(&track, peer) == CKRT_OK) &&
                     hold_final(&track, limits.seconds) == CKRT_OK;
    if (!ran) {
        diag_error(request->diag, NOWHERE, "cannot time %s: %s",
                   shape_spell(request->arena, &race->shape), ckrt_last_error());
    }
    clear_track(&track);
    for (size_t i = 0; i < race->our_count; ++i) {
        if (race->ours[i].fault) {
            return STATUS_WRONG;
        }
    }
    return ran ? STATUS_DONE : STATUS_NO_TOOL;
}
