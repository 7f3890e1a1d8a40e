/* The first workgroup runs whole, and those that share its L2 for a stretch. Only where workgroups
 * listen to each other, and so may wait or do unequal work, does the whole grid run. */
#include "timing/timing.h"

#include "isa/bits.h"
#include "timing/estimate.h"
#include "timing/trace.h"

#include <math.h>
#include <stdlib.h>

static void count_cycles(const sim_model *model, double cycles, uint64_t *counters) {
    counters[SIM_COUNT_MODELLED_CYCLES] += (uint64_t)cycles;
    counters[SIM_COUNT_MODELLED_NANOSECONDS] += (uint64_t)(1e3 * cycles / model->megahertz);
}

void sim_time_fill(const sim_settings *settings, uint64_t bytes, uint64_t *counters) {
    const sim_model *model = sim_model_of(settings->arch, settings->cus);
    const double writing = (double)bytes / (model->memory_rate * settings->cus);
    count_cycles(model, model->launch_cycles + model->memory_latency + writing, counters);
}

static void count_time(const sim_launch *launch, uint64_t groups) {
    const sim_trace *trace = launch->trace;
    sim_profile profile = {
        .arch = launch->settings.arch,
        .usual = &trace->first,
        .longest = trace->whole && trace->longest.waves[0].count ? &trace->longest : &trace->first,
        .groups = groups,
        .waves = launch->waves,
        .cus = launch->settings.cus,
        .resident = (unsigned)(launch->capacity / launch->settings.cus),
        .l2_miss_share = (double)trace->distinct_lines / fmax((double)trace->requested_lines, 1),
    };
    for (size_t i = 0; i < SIM_COUNT(trace->read_blocks) && trace->read_blocks[i]; ++i) {
        profile.input_bytes += (double)trace->read_blocks[i]->bytes;
    }
    const sim_model *model = sim_model_of(profile.arch, profile.cus);
    const sim_cu_time time = sim_estimate(model, &profile);
    uint64_t *counters = launch->request.counters;
    count_cycles(model, time.cycles, counters);
    counters[SIM_COUNT_MODELLED_LOOP_CYCLES] += (uint64_t)time.loop_cycles;
    counters[SIM_COUNT_MODELLED_MATRIX_CYCLES] += (uint64_t)time.loop_matrix_cycles;
}

static void run(sim_launch *launch, uint64_t *neighbours) {
    sim_trace *trace = launch->trace;
    const uint64_t xcds = launch->settings.arch->xcds;
    const uint64_t groups = launch->group_count;
    trace->whole = launch->code->listens;
    trace->neighbours_end = SIM_MIN(groups, launch->capacity);
    if (!trace->whole) {
        launch->group_count = (trace->neighbours_end + xcds - 1) / xcds;
        launch->request.selection = neighbours;
        for (uint64_t i = 0; i < launch->group_count; ++i) {
            neighbours[i] = i * xcds;
        }
    }
    launch->settings.seed = 0;
    launch->settings.threads = 1;
    launch->settings.checks_off = sim_checks_named("all", 3);
    sim_launch_schedule(launch);
    if (!atomic_load(&launch->failed) && !trace->out_of_memory && launch->request.counters) {
        count_time(launch, groups);
    }
}

void sim_launch_time(sim_launch *launch) {
    sim_trace *trace = launch->trace = calloc(1, sizeof *trace);
    uint64_t *neighbours = calloc(launch->capacity, sizeof *neighbours);
    if (trace && neighbours) {
        run(launch, neighbours);
        sim_steps_free(&trace->first);
        sim_steps_free(&trace->longest);
    }
    if (!trace || !neighbours || trace->out_of_memory) {
        sim_error error;
        sim_fail_memory(&error);
        sim_launch_fail(launch, 0, &error);
    }
    free(neighbours);
    free(trace);
}
