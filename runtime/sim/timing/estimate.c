/* The busiest CU decides. It gets the share of the device's bandwidth that it has of the work. */
#include "timing/estimate.h"

#include "isa/bits.h"

#include <math.h>

/* Beyond this many rounds of resident workgroups, time is taken to grow in proportion. */
enum { REPLAYED_ROUNDS = 2 };

static double lines_read(const sim_profile *profile) {
    uint64_t lines = 0;
    for (unsigned i = 0; i < profile->waves; ++i) {
        const sim_wave_steps *wave = &profile->usual->waves[i];
        for (size_t j = 0; j < wave->count; ++j) {
            lines += wave->steps[j].kind == SIM_STEP_LOAD ? wave->steps[j].misses : 0;
        }
    }
    return (double)lines * (double)profile->groups;
}

/* `share` is of the bandwidth, in CUs' worth. What several XCDs read comes from HBM once, and then
 * from the cache behind the L2s. */
static void price_lines(const sim_profile *profile, double share, sim_cu_work *work) {
    const sim_model *model = work->model;
    const double line = profile->arch->line_bytes;
    const double once = profile->input_bytes / fmax(lines_read(profile) * line, 1);
    const bool fits_l2 = profile->input_bytes <= profile->arch->l2_bytes;
    const double from_fabric =
        fmin(profile->l2_miss_share, fits_l2 ? once * profile->arch->xcds : 1);
    const double from_memory = fmin(from_fabric, once);
    const double beyond_l2 =
        fmax(from_fabric / model->fabric_rate, from_memory / model->memory_rate);
    work->read_cycles = line * fmax(1 / model->l2_rate, beyond_l2 / share);
    work->write_cycles =
        line * fmax(1 / model->l2_rate, model->write_share / model->memory_rate / share);
}

sim_cu_time sim_estimate(const sim_model *model, const sim_profile *profile) {
    const uint64_t most = (profile->groups + profile->cus - 1) / profile->cus;
    sim_cu_work work = {
        .model = model,
        .usual = profile->usual,
        .last = profile->longest,
        .waves = profile->waves,
        .count = (unsigned)SIM_MIN(most, (uint64_t)REPLAYED_ROUNDS * profile->resident),
        .resident = profile->resident,
    };
    price_lines(profile, (double)most * profile->cus / (double)profile->groups, &work);
    sim_cu_time time = sim_cu_replay(&work);
    time.cycles = time.cycles * (double)most / work.count + model->launch_cycles;
    return time;
}
