/* The busiest CU decides. It gets the share of the device's bandwidth that it has of the work. The
 * clock and the memory's latency depend on how fast the launch runs, so a first replay finds that.
 */
#include "timing/estimate.h"

#include "isa/bits.h"
#include "timing/cu.h"

#include <math.h>

enum { INFINITY_CACHE_BYTES = 256 << 20 };

/* Of the lines of one source that miss L1. */
typedef struct {
    double fabric_share, hbm_share;
    double nanoseconds; /* that the whole device's fabric or HBM takes for each */
} route;

typedef struct {
    const sim_model *model;
    const sim_profile *profile;
    route routes[SIM_SOURCES];
    double memory_ns;     /* for which the fabric or HBM is busy */
    uint64_t most;        /* workgroups on the busiest CU */
    double busiest_steps; /* of those: the longest workgroup, and others of the mean length */
} launch;

/* What several XCDs read comes from HBM once, and then from the Infinity Cache, which non-temporal
 * loads leave nothing in. A source that fits the L2 stays there from one round to the next. */
static route route_of(const sim_model *model, const sim_profile *profile, unsigned index) {
    const sim_arch *arch = model->arch;
    const sim_source *source = &profile->sources[index];
    const double lines = fmax(profile->totals.missed_lines[index], 1);
    const double streamed = profile->totals.streamed_lines[index] / lines;
    const double once = source->bytes / (lines * arch->line_bytes);
    const bool has_cache = model->fabric_ns > 0;
    const double missed = source->l2_miss_share + model->drift * (1 - source->l2_miss_share);
    const double fabric = fmin(missed, 2 * source->bytes <= arch->l2_bytes
                                           ? once * fmin(arch->xcds, (double)profile->groups)
                                           : 1);
    const double cold =
        source->cached && source->bytes <= INFINITY_CACHE_BYTES ? 0 : fmin(fabric, once);
    const double hbm =
        has_cache ? cold + (source->cached ? 0 : streamed) * (fabric - cold) : fabric;
    const double hbm_rate = model->hbm_bytes_a_ns * (1 + streamed * (model->streaming_gain - 1)) /
                            (1 + source->lone_share * model->lone_line_cost);
    return (route){fabric, hbm,
                   arch->line_bytes * fmax(fabric / model->fabric_bytes_a_ns, hbm / hbm_rate)};
}

/* The power that the launch draws, as the cycles for which every matrix unit of the device would
 * have to multiply 16-bit operands to draw as much. */
static double load_of(const sim_model *model, const sim_totals *totals) {
    double lines = 0;
    for (unsigned i = 0; i < SIM_SOURCES; ++i) {
        lines += totals->missed_lines[i];
    }
    const double simd_cycles = totals->matrix_cycles[SIM_WIDTH_16] +
                               totals->matrix_cycles[SIM_WIDTH_8] * model->load_8_bit +
                               totals->matrix_cycles[SIM_WIDTH_4] * model->load_4_bit +
                               totals->vector_cycles * model->load_vector;
    return (simd_cycles / SIM_SIMDS + totals->lds_cycles * model->load_lds +
            lines * model->arch->line_bytes / 64 * model->load_l2) /
           model->cus;
}

/* The clock's period grows with the load. A short launch is over before that has its full effect.
 */
double sim_gigahertz(const sim_model *model, const sim_totals *totals, double cycles) {
    const double peak = 1e-3 * model->megahertz;
    return peak / (1 + model->droop * load_of(model, totals) / (cycles + model->onset_ns * peak));
}

/* A line that is on its way keeps waiting all who ask for it, so more loads see a miss's latency
 * than miss. That holds less for a CU that has more workgroups than the others, and falls behind.
 */
static double waiting_share(const launch *self, double miss_share) {
    const double groups = (double)self->profile->groups;
    const double in_step = fmin(pow(miss_share, self->model->sharing), miss_share * groups);
    const double pace = self->most > 1 ? groups / self->model->cus / (double)self->most : 1;
    return miss_share + pace * (in_step - miss_share);
}

static sim_cu_work work_of(const launch *self, double gigahertz, double use) {
    const sim_model *model = self->model;
    const sim_profile *profile = self->profile;
    const double line = model->arch->line_bytes;
    const double sharers = fmax(profile->totals.steps / fmax(self->busiest_steps, 1), 1);
    /* After the first round the CUs are out of step, so fewer of them store at once. */
    const double later_share = fmax(1 - profile->resident / fmax((double)self->most, 1), 0);
    sim_cu_work work = {
        .model = model,
        .gigahertz = gigahertz,
        .usual = &profile->roles[SIM_USUAL],
        .last = &profile->roles[SIM_LONGEST],
        .waves = profile->waves,
        .resident = profile->resident,
        .write_cycles = SIM_PIECE_BYTES / model->write_bytes_a_ns * gigahertz * sharers *
                        (1 - fmin(model->staggering, 1) * (1 - use) * later_share),
    };
    for (unsigned i = 0; i < SIM_SOURCES && profile->sources[i].bytes > 0; ++i) {
        const route *own = &self->routes[i];
        const double beyond_l2 =
            waiting_share(self, own->fabric_share) * (model->fabric_ns + use * model->queueing_ns) +
            waiting_share(self, own->hbm_share) *
                (model->hbm_ns + use * profile->sources[i].lone_share * model->lone_line_ns);
        const double latency = model->l2_cycles + beyond_l2 * gigahertz;
        work.reads[i] = (sim_line_cost){
            .l2 = fmax(line / model->l2_bytes_a_cycle, latency / model->lines_in_flight),
            .fabric = own->nanoseconds * gigahertz * sharers,
            .latency = latency};
    }
    return work;
}

static sim_cu_time replay_rounds(const launch *self, sim_cu_work work, unsigned rounds) {
    work.count = (unsigned)SIM_MIN(self->most, (uint64_t)rounds * work.resident);
    return sim_cu_replay(&work);
}

/* What the busiest CU has beyond so many rounds, counted in usual workgroups. That takes in the
 * difference between their length and the mean, so it may be negative. */
static double groups_beyond(const launch *self, unsigned rounds) {
    const sim_group_steps *roles = self->profile->roles;
    const uint64_t count = SIM_MIN(self->most, (uint64_t)rounds * self->profile->resident);
    return (self->busiest_steps - (double)sim_steps_length(&roles[SIM_LONGEST])) /
               (double)sim_steps_length(&roles[SIM_USUAL]) -
           (double)(count - 1);
}

/* One round, taken in proportion to the steps. */
static sim_cu_time replay_roughly(const launch *self, const sim_cu_work *work) {
    sim_cu_time time = replay_rounds(self, *work, 1);
    const double beyond = groups_beyond(self, 1) * (double)sim_steps_length(work->usual);
    time.cycles *= self->busiest_steps / (self->busiest_steps - beyond);
    return time;
}

/* Two rounds. Each further one adds what the second has added, which is less than the first: that
 * starts cold. */
static sim_cu_time replay(const launch *self, const sim_cu_work *work) {
    if (self->most <= work->resident) {
        return replay_roughly(self, work);
    }
    sim_cu_time time = replay_rounds(self, *work, 2);
    const double beyond = groups_beyond(self, 2);
    if (fabs(beyond) > 0.01) {
        const double second = (double)SIM_MIN(self->most - work->resident, work->resident);
        time.cycles +=
            beyond * fmax(time.cycles - replay_rounds(self, *work, 1).cycles, 0) / second;
    }
    return time;
}

static double replay_alone(sim_cu_work work, const sim_group_steps *steps) {
    work.usual = work.last = steps;
    work.count = 1;
    return sim_steps_length(steps) > 0 ? sim_cu_replay(&work).cycles : 0;
}

/* Workgroups with no work hold their places on the CUs for a while, and each link of a chain of
 * waits takes as long as the epilogue that is waited for. */
static double cycles_beside(const launch *self, const sim_cu_work *work) {
    const sim_model *model = self->model;
    const sim_profile *profile = self->profile;
    const double places = (double)model->cus * profile->resident;
    const double all = (double)(profile->groups + profile->idle_groups);
    const double starting = model->dispatch_cycles * profile->waves / model->arch->xcds;
    const double idle_rounds =
        profile->groups > 0 ? fmin((double)profile->idle_groups, fmax(all - places, 0)) / places
                            : ceil(all / places);
    double cycles =
        fmin(all, places) * starting + idle_rounds * replay_alone(*work, &profile->roles[SIM_IDLE]);
    if (profile->waits > 0) {
        cycles += replay_alone(*work, &profile->roles[SIM_FIRST_AWAITED]) +
                  (profile->waits - 1) * replay_alone(*work, &profile->roles[SIM_NEXT_AWAITED]);
    }
    return cycles;
}

static sim_time with_launch(const sim_model *model, sim_cu_time time, double gigahertz) {
    const double cycles = time.cycles + model->launch_ns * gigahertz;
    return (sim_time){cycles, cycles / gigahertz, time.loop_cycles, time.loop_matrix_cycles};
}

/* A memset's kernel reads its arguments, and stores. */
static sim_time estimate_fill(const sim_model *model, double bytes) {
    const double peak = 1e-3 * model->megahertz;
    const double cycles = model->start_cycles + model->l2_cycles +
                          (model->argument_ns + bytes / model->write_bytes_a_ns) * peak;
    return with_launch(model, (sim_cu_time){.cycles = cycles}, peak);
}

sim_time sim_estimate(const sim_model *model, const sim_profile *profile) {
    if (profile->groups + profile->idle_groups == 0) {
        return estimate_fill(model, (double)profile->fill_bytes);
    }
    launch self = {model, profile,
                   .memory_ns =
                       profile->totals.written_pieces * SIM_PIECE_BYTES / model->write_bytes_a_ns,
                   .most = (profile->groups + model->cus - 1) / model->cus};
    for (unsigned i = 0; i < SIM_SOURCES; ++i) {
        self.routes[i] = route_of(model, profile, i);
        self.memory_ns += self.routes[i].nanoseconds * profile->totals.missed_lines[i];
    }
    self.busiest_steps =
        (double)sim_steps_length(&profile->roles[SIM_LONGEST]) +
        fmax((double)self.most - 1, 0) * profile->totals.steps / fmax((double)profile->groups, 1);
    double gigahertz =
        sim_gigahertz(model, &profile->totals, 1.5 * load_of(model, &profile->totals));
    sim_cu_work work = work_of(&self, gigahertz, 0.5);
    sim_cu_time time = {0};
    if (profile->groups > 0) {
        const double cycles = replay_roughly(&self, &work).cycles;
        const double use = fmin(self.memory_ns * gigahertz / cycles, 1);
        gigahertz = sim_gigahertz(model, &profile->totals, cycles);
        work = work_of(&self, gigahertz, use);
        time = replay(&self, &work);
    }
    time.cycles += cycles_beside(&self, &work);
    return with_launch(model, time, gigahertz);
}

/* By the passes in the ISA guides. A target with no instruction of a width uses a wider one. */
double sim_flops_a_cycle(const sim_arch *arch, sim_matrix_width width) {
    static const double rates[SIM_GENERATIONS][SIM_WIDTHS] = {
        {256, 256, 256}, {256, 256, 256}, {512, 1024, 1024}, {1024, 2048, 4096}};
    return rates[arch->generation][width];
}

double sim_least_nanoseconds(const sim_model *model, sim_matrix_width width, double flops,
                             double bytes) {
    sim_totals totals = {0};
    totals.matrix_cycles[width] = flops / sim_flops_a_cycle(model->arch, width);
    const double cycles = totals.matrix_cycles[width] / SIM_SIMDS / model->cus;
    return model->launch_ns + fmax(cycles / sim_gigahertz(model, &totals, cycles),
                                   bytes / (model->hbm_bytes_a_ns * model->streaming_gain));
}
