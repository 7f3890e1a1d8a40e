/* Chooses the workgroups to trace. A few probes show whether all have work, one or a few samples
 * run to their end, and the workgroups that share an L2 run for a stretch. Only if one of them
 * is about to communicate, and so may wait or share out its work, does the whole grid run. */
#include "timing/timing.h"

#include "isa/bits.h"
#include "timing/estimate.h"
#include "timing/trace.h"

#include <stdlib.h>
#include <string.h>

/* If one of the first probes finds no work, probing goes on until so many have found some. That
 * gives their share of the grid within about 2%. A small grid is probed whole. */
enum { FIRST_PROBES = 4, WORKING_PROBES = 128, SMALL_GRID = 1024, MOST_PROBES = 1 << 15 };
/* Where workgroups read what to do from memory, so many run whole, and more if those differ. */
enum { STEERED_SAMPLES = 3, UNEVEN_SAMPLES = 24 };

static _Thread_local sim_profile_observer *observer;
static _Thread_local void *observer_context;

void sim_time_observe(sim_profile_observer *new_observer, void *context) {
    observer = new_observer;
    observer_context = context;
}

static void count_time(const sim_settings *settings, const sim_profile *profile,
                       uint64_t *counters) {
    if (observer) {
        observer(observer_context, profile);
    }
    const sim_model model = sim_model_of(settings->arch, settings->cus);
    const sim_time time = sim_estimate(&model, profile);
    counters[SIM_COUNT_MODELLED_CYCLES] += (uint64_t)time.cycles;
    counters[SIM_COUNT_MODELLED_NANOSECONDS] += (uint64_t)time.nanoseconds;
    counters[SIM_COUNT_MODELLED_LOOP_CYCLES] += (uint64_t)time.loop_cycles;
    counters[SIM_COUNT_MODELLED_MATRIX_CYCLES] += (uint64_t)time.loop_matrix_cycles;
}

void sim_time_fill(const sim_settings *settings, uint64_t bytes, uint64_t *counters) {
    count_time(settings, &(sim_profile){.fill_bytes = bytes}, counters);
}

typedef struct {
    sim_launch *launch;
    sim_trace *trace;
    uint64_t groups;
    sim_group *group;                 /* serves one workgroup after another */
    uint64_t working[WORKING_PROBES]; /* workgroups that have work, spread over the grid */
    uint64_t working_count;           /* of those that were probed; it may exceed the list */
} sampler;

static bool must_stop(const sampler *self) {
    return atomic_load(&self->launch->failed) || self->trace->out_of_memory ||
           self->trace->communicates;
}

/* Returns whether the workgroup had work. */
static bool run_group(sampler *self, sim_trace_pass pass, uint64_t index) {
    self->trace->pass = pass;
    self->trace->had_work = false;
    sim_group_start(self->group, index);
    while (sim_group_run(self->group) == SIM_GROUP_RUNNING) {
    }
    return self->trace->had_work;
}

/* Steps of about the golden ratio of the grid visit all of it, evenly at every count. */
static uint64_t probing_stride(uint64_t groups) {
    for (uint64_t stride = (uint64_t)(0.6180339887 * (double)groups) + 1;; ++stride) {
        uint64_t divisor = groups;
        for (uint64_t rest = stride; rest > 0;) {
            const uint64_t next = divisor % rest;
            divisor = rest;
            rest = next;
        }
        if (divisor == 1) {
            return stride;
        }
    }
}

static bool has_probed_enough(const sampler *self, uint64_t probed, bool last_works) {
    if (last_works && self->working_count == probed) {
        return probed >= FIRST_PROBES;
    }
    return self->groups > SMALL_GRID &&
           (self->working_count >= WORKING_PROBES || probed >= MOST_PROBES);
}

/* The last workgroup is the likeliest to have no work, so it is looked at first. */
static void probe(sampler *self) {
    const uint64_t groups = self->groups;
    const uint64_t stride = probing_stride(groups);
    const bool last_works = run_group(self, SIM_TRACE_PROBES, groups - 1);
    uint64_t probed = 0;
    for (uint64_t index = 0;
         probed < groups && !has_probed_enough(self, probed, last_works) && !must_stop(self);
         index = (index + stride) % groups, ++probed) {
        if (run_group(self, SIM_TRACE_PROBES, index) && self->working_count++ < WORKING_PROBES) {
            self->working[self->working_count - 1] = index;
        }
    }
    /* An estimate errs low, so that its error does not start another round of workgroups. */
    const bool exact = probed == groups || self->working_count == probed;
    const double found = (double)self->working_count * (exact ? 1 : 0.985);
    sim_profile *profile = &self->trace->profile;
    profile->groups = (uint64_t)(found * (double)groups / (double)SIM_MAX(probed, 1) + 0.5);
    profile->idle_groups = groups - profile->groups;
}

static void sample(sampler *self) {
    const uint64_t known = SIM_MIN(self->working_count, WORKING_PROBES);
    const uint64_t stride = probing_stride(self->groups);
    const sim_trace *trace = self->trace;
    for (uint64_t i = 0; i < SIM_MIN(trace->profile.groups, UNEVEN_SAMPLES) && !must_stop(self);
         ++i) {
        if (i >= (trace->steered ? STEERED_SAMPLES : 1) && !sim_census_is_uneven(&trace->census)) {
            return;
        }
        run_group(self, SIM_TRACE_SAMPLES,
                  i < known ? self->working[i] : i * stride % self->groups);
    }
}

/* Workgroup i runs on XCD i mod 8. */
static void run_neighbours(sampler *self) {
    const uint64_t xcds = self->launch->settings.arch->xcds;
    const uint64_t end = SIM_MIN(self->groups, xcds * MOST_PROBES);
    for (uint64_t index = self->working[0] % xcds;
         index < end && self->trace->neighbours * xcds < self->launch->capacity && !must_stop(self);
         index += xcds) {
        run_group(self, SIM_TRACE_NEIGHBOURS, index);
    }
}

static void trace_some(sim_launch *launch) {
    sampler self = {launch, launch->trace, launch->group_count, .group = sim_group_create(launch)};
    if (!self.group) {
        launch->trace->out_of_memory = true;
        return;
    }
    probe(&self);
    if (self.working_count > 0) {
        sample(&self);
        if (self.trace->may_listen && !must_stop(&self)) {
            run_group(&self, SIM_TRACE_LOOKOUT, self.groups - 1);
        }
        run_neighbours(&self);
    }
    sim_group_free(self.group);
}

static void free_roles(sim_profile *profile) {
    for (unsigned role = 0; role < SIM_ROLES; ++role) {
        sim_steps_free(&profile->roles[role]);
    }
}

/* The samples have touched no counter or flag, so the grid leaves those as any launch would. */
static void trace_grid(sim_launch *launch) {
    sim_trace *trace = launch->trace;
    const bool multiplies = trace->multiplies;
    sim_census_close(&trace->census, &trace->profile);
    free_roles(&trace->profile);
    memset(trace, 0, sizeof *trace);
    trace->multiplies = multiplies;
    trace->pass = SIM_TRACE_GRID;
    sim_launch_schedule(launch);
    trace->profile.groups = trace->census.count;
}

static void trace_launch(sim_launch *launch) {
    sim_trace *trace = launch->trace;
    for (size_t i = 0; i < launch->code->count; ++i) {
        const sim_inst *inst = &launch->code->insts[i];
        trace->may_listen |= sim_trace_listens(inst, launch->settings.arch);
        trace->multiplies |= inst->opcode->unit == SIM_UNIT_MATRIX;
    }
    launch->settings.seed = 0;
    launch->settings.threads = 1;
    launch->settings.checks_off = sim_checks_named("all", 3);
    trace_some(launch);
    if (trace->communicates && !atomic_load(&launch->failed)) {
        trace_grid(launch);
    }
}

/* What a launch writes is in the Infinity Cache for the next one, and for no later one. */
static void describe_sources(const sim_launch *launch) {
    sim_trace *trace = launch->trace;
    for (size_t i = 0; i < SIM_SOURCES && trace->sources[i]; ++i) {
        const double requested = trace->requested_lines[i];
        trace->profile.sources[i] = (sim_source){
            .bytes = (double)trace->sources[i]->bytes,
            .l2_miss_share = requested > 0 ? SIM_MIN(trace->distinct_lines[i] / requested, 1) : 1,
            .lone_share = requested > 0 ? SIM_MAX(1 - trace->paired_lines[i] / requested, 0) : 0,
            .cached = atomic_load(&trace->sources[i]->just_written),
        };
    }
    for (size_t i = 0; i < launch->memory.count; ++i) {
        atomic_store(&launch->memory.blocks[i]->just_written, false);
    }
    for (size_t i = 0; i < SIM_SOURCES && trace->written[i]; ++i) {
        atomic_store(&trace->written[i]->just_written, true);
    }
}

void sim_launch_time(sim_launch *launch) {
    sim_trace *trace = launch->trace = calloc(1, sizeof *trace);
    if (trace) {
        sim_profile *profile = &trace->profile;
        trace_launch(launch);
        profile->waves = launch->waves;
        profile->resident = (unsigned)(launch->capacity / launch->settings.cus);
        sim_census_close(&trace->census, profile);
        describe_sources(launch);
        if (!atomic_load(&launch->failed) && !trace->out_of_memory && launch->request.counters) {
            count_time(&launch->settings, profile, launch->request.counters);
        }
        free_roles(profile);
    }
    if (!trace || trace->out_of_memory) {
        sim_error error;
        sim_fail_memory(&error);
        sim_launch_fail(launch, 0, &error);
    }
    free(trace);
}
