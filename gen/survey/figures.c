/* The probes that time a kernel. cksim models the same launch. */
#include "survey/probe.h"

#include "base/random.h"
#include "device/format.h"
#include "device/stopwatch.h"

enum { KB = 1 << 10, MB = 1 << 20, GB = 1 << 30, LINE_BYTES = 128, THREAD_STEP_BYTES = 64 };

static ckrt_status model(ProbeRun *run, double *us) {
    Device *device = run->device;
    if (!run->target->timed) {
        return CKRT_OK;
    }
    ckrt_status status = device_set_simulator(device, "CKSIM_TIMING", "1");
    device_take_counters(device, run->arena);
    if (status == CKRT_OK && (status = probe_enqueue(run, 0)) == CKRT_OK) {
        *us = counters_get(device_take_counters(device, run->arena), "modelled_nanoseconds") / 1e3;
    }
    device_set_simulator(device, "CKSIM_TIMING", "0");
    return status;
}

static ckrt_status measure(ProbeRun *run, int launches, double *us) {
    enum { ROUNDS = 3 };
    Runner runner = {0};
    ckrt_status status = stopwatch_capture(run->device, probe_enqueue, run, launches, &runner);
    if (status == CKRT_OK) {
        status = stopwatch_compare(run->device, &(Runner *){&runner}, 1, ROUNDS, 0.05);
    }
    *us = runner.median_us;
    stopwatch_release(run->device, &runner);
    return status;
}

/* Gives the time of one launch, from a graph of so many. */
static ckrt_status time_launch(ProbeRun *run, const void *data, size_t bytes, int launches,
                               double *us) {
    const size_t threads =
        (size_t)run->argument.workgroups * probe_threads(run->probe, run->target);
    const ckrt_status status = probe_allocate(run, data, bytes, threads * sizeof(uint32_t));
    return status != CKRT_OK             ? status
           : run->device->ckrt.simulated ? model(run, us)
                                         : measure(run, launches, us);
}

/* The figure is the launch's work for each microsecond. */
static ckrt_status time_rate(ProbeRun *run, const void *data, size_t bytes, double work) {
    enum { LAUNCHES = 10 };
    double us = 0;
    const ckrt_status status = time_launch(run, data, bytes, LAUNCHES, &us);
    run->figure = us > 0 ? work / us : 0;
    return status;
}

static ckrt_status launch_cost(ProbeRun *run) {
    enum { LAUNCHES = 500 };
    run->argument.workgroups = run->probe->waves ? run->device->ckrt.cus : 1;
    return time_launch(run, NULL, 0, LAUNCHES, &run->figure);
}

/* cksim's counter counts instructions, so it has no such figure. */
static ckrt_status clock_rate(ProbeRun *run) {
    run->argument = (ProbeArgument){.workgroups = 1, .steps = 1 << 21};
    return run->device->ckrt.simulated ? CKRT_OK : time_rate(run, NULL, 0, run->argument.steps);
}

/* The operands are random, since the clock follows the power that they draw. */
static ckrt_status matrix_rate(ProbeRun *run) {
    enum { MMAS_A_STEP = 8, HELD = 8 };
    const Instruction *mma = &run->instruction;
    const ElementType *type = type_get(mma->a);
    const size_t count = 2 * (size_t)probe_threads(run->probe, run->target);
    ProbeOperands *operands = ARENA_NEW(run->arena, ProbeOperands, count);
    for (size_t i = 0; i < count * 2 * HELD; ++i) {
        ProbeOperands *lane = &operands[i / HELD / 2];
        const double value = (double)random_below(1, (int64_t)i, 1 << 16) / (1 << 15) - 1;
        format_put(type, i / HELD % 2 ? lane->b : lane->a, (int64_t)(i % HELD),
                   format_encode(type, value));
    }
    run->argument = (ProbeArgument){.workgroups = 2 * run->device->ckrt.cus,
                                    .steps = run->device->ckrt.simulated ? 1 << 8 : 1 << 13};
    const double mmas =
        (double)run->argument.workgroups * run->probe->waves * run->argument.steps * MMAS_A_STEP;
    return time_rate(run, operands, count * sizeof *operands,
                     2 * mmas * mma->m * mma->n * mma->k / 1e6);
}

/* The replays that warm up go once round 32 MB. */
static ckrt_status latency(ProbeRun *run) {
    enum { LAUNCHES = 2 };
    const size_t bytes = run->probe->bytes;
    run->argument = (ProbeArgument){.workgroups = 1,
                                    .steps = bytes ? 1 << 16 : 1 << 12,
                                    .mask = (uint32_t)(bytes / LINE_BYTES - 1)};
    const ckrt_status status = time_launch(run, NULL, bytes, LAUNCHES, &run->figure);
    run->figure *= 1e3 / run->argument.steps;
    return status;
}

/* A launch moves about a gigabyte, however few bytes it ranges over. */
static ckrt_status bandwidth(ProbeRun *run) {
    enum { WORKGROUPS_A_CU = 4 };
    const uint32_t step_bytes = probe_threads(run->probe, run->target) * THREAD_STEP_BYTES;
    const uint32_t workgroups = WORKGROUPS_A_CU * run->device->ckrt.cus;
    run->argument = (ProbeArgument){.workgroups = workgroups,
                                    .steps = GB / step_bytes / (workgroups | 1),
                                    .mask = (uint32_t)(run->probe->bytes / step_bytes - 1)};
    return time_rate(run, NULL, run->probe->bytes,
                     (double)workgroups * run->argument.steps * step_bytes / 1e3);
}

static bool overlaps_launches(const Target *target) {
    return target->overlaps_launches;
}

/* RDNA3's counter of cycles has only 20 bits. */
static bool counts_cycles(const Target *target) {
    return !(target->bit & ON_RDNA3);
}

#define LATENCY(size) latency, .unit = "ns", .bytes = (size_t)(size)
#define BANDWIDTH(size) bandwidth, .unit = "GB/s", .waves = 8, .bytes = (size_t)(size)

/* An MI300X has 32 KB of L1, 4 MB of L2 in each XCD, and 256 MB of Infinity Cache. */
const Probe figure_probes[] = {
    {"launch", "empty", launch_cost, .unit = "us"},
    {"launch_on_every_cu", "empty", launch_cost, .unit = "us", .waves = 4},
    {"launch_overlapped", "empty", launch_cost, overlaps_launches, .unit = "us", .overlaps = true},
    {"idle_clock", "clock_rate", clock_rate, counts_cycles, .unit = "MHz"},
    {"bf16_mma_rate", "matrix_rate", matrix_rate, .unit = "TFLOP/s", .waves = 4,
     .mma = &(const ProbeMma){.type = TYPE_BF16}},
    {"latency_lds", "lds_latency", LATENCY(0)},
    {"latency_8kb", "load_latency", LATENCY(8 * KB)},
    {"latency_512kb", "load_latency", LATENCY(512 * KB)},
    {"latency_32mb", "load_latency", LATENCY(32 * MB)},
    {"latency_1gb", "load_latency", LATENCY(GB)},
    {"latency_arrival", "arrival_latency", LATENCY(0)},
    {"read_2mb", "read_rate", BANDWIDTH(2 * MB)},
    {"read_128mb", "read_rate", BANDWIDTH(128 * MB)},
    {"read_1gb", "read_rate", BANDWIDTH(GB)},
    {"read_1gb_nontemporal", "nontemporal_read_rate", BANDWIDTH(GB)},
    {"write_1gb", "write_rate", BANDWIDTH(GB)},
    {0},
};
