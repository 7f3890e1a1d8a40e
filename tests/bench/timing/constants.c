#include "constants.h"

#include "timing/estimate.h"

#include <math.h>
#include <string.h>

#define SHARED(name, prior, spread) {#name, offsetof(sim_model, name), spread, true},
#define OWN(name, spread) {#name, offsetof(sim_model, name), spread, false},
const Constant constants[] = {SIM_SHARED_CONSTANTS(SHARED) SIM_DEVICE_CONSTANTS(OWN)};
const size_t constant_count = COUNT_OF(constants);

#define PRIOR(name, prior, spread) prior,
static const double shared_priors[] = {SIM_SHARED_CONSTANTS(PRIOR)};

/* In the order of sim_devices. The latencies and rates of the first three are those of
 * RRZE-HPC/gpu-benches (gpu-latency, gpu-cache, gpu-l2-cache and gpu-stream), but for the MI300X's
 * HBM, which AITER's expert layers read faster. The other two take the MI300X's latencies. The
 * launch, and the MI355X's HBM, are as reported for that device. The rest are estimates. */
/* clang-format off */
static const double own_priors[SIM_DEVICES][COUNT_OF(constants) - COUNT_OF(shared_priors)] = {
    /* MHz droop   8  4  launch  L1   L2 fabric HBM L2's rate fabric's HBM's writes' */
    {1502, 0.2,   1, 1, 1570,  133, 265,    0, 254,     15.8,    2700, 1000,    800},
    {1700, 0.2,   1, 1, 1570,  133, 250,    0, 251,       28,    4950, 1370,   1510},
    {2100, 0.4,   1, 1, 1570,  119, 213,  117, 201,       42,    6600, 4400,   4600},
    {1420, 0.02,  1, 1, 1570,  119, 213,  117, 201,       42,    3500, 3000,   3000},
    {2400, 0.4,   1, 1, 1570,  119, 213,  117, 201,       42,    9000, 6500,   6000},
};
/* clang-format on */

/* The first is the MI300X's reported limit. The next two are those of HipKittens' eight-wave
 * kernels, and the last is the upper quartile of AITER's rows with M and N from 4096 and K from
 * 8192. */
const Sustained sustained_rates[] = {
    {"gfx942", SIM_WIDTH_16, 708},
    {"gfx950", SIM_WIDTH_16, 1610},
    {"gfx950", SIM_WIDTH_8, 3222},
    {"gfx950", SIM_WIDTH_4, 5513},
};
const size_t sustained_count = COUNT_OF(sustained_rates);

/* Such a kernel has eight waves on a 256x256 tile, with 128 bytes of K at a time, and keeps the
 * matrix units about this busy from its launch to its end. */
#define BEST_BUSY 0.93

double constants_sustained_error(const Devices *devices, const Sustained *rate) {
    enum { TILE_BYTES = 2 * 256 * 128, READS_OF_A_BYTE = 3, BANK_BYTES = 4, WRITE_BANKS = 32 };
    const sim_arch *arch = sim_arch_by_name(rate->arch);
    const sim_model model =
        sim_model_resize(&devices->items[sim_device_index(arch, arch->cus)], arch, arch->cus);
    const double flops = 2. * 256 * 256 * (64 << rate->width);
    const double tiles = 100. * model.cus;
    sim_totals totals = {.lds_cycles =
                             tiles * TILE_BYTES / BANK_BYTES *
                             ((double)READS_OF_A_BYTE / arch->lds_banks + 1. / WRITE_BANKS),
                         .missed_lines = {tiles * TILE_BYTES / arch->line_bytes}};
    totals.matrix_cycles[rate->width] = tiles * flops / sim_flops_a_cycle(arch, rate->width);
    const double cycles = totals.matrix_cycles[rate->width] / SIM_SIMDS / model.cus / BEST_BUSY;
    return log(1e3 * rate->teraflops /
               (tiles * flops / cycles * sim_gigahertz(&model, &totals, cycles)));
}

Devices constants_priors(void) {
    Devices devices;
    memcpy(devices.items, sim_devices, sizeof devices.items);
    for (size_t device = 0; device < SIM_DEVICES; ++device) {
        const Constant *constant = constants;
        for (size_t i = 0; i < COUNT_OF(shared_priors); ++i) {
            *constant_in(&devices.items[device], constant++) = shared_priors[i];
        }
        for (size_t i = 0; i < COUNT_OF(own_priors[0]); ++i) {
            *constant_in(&devices.items[device], constant++) = own_priors[device][i];
        }
    }
    return devices;
}

void constants_spell(Devices devices, Text *out) {
    text_add(out,
             "/* Written by `bench_timing --fit`. timing/model.h says what each constant is. */\n"
             "#include \"timing/model.h\"\n\n/* clang-format off */\n#define SHARED");
    for (size_t i = 0; i < COUNT_OF(shared_priors); ++i) {
        text_format(out, "%s \\\n    .%s = %g", i ? "," : "", constants[i].name,
                    *constant_in(devices.items, &constants[i]));
    }
    text_add(out, "\n\nconst sim_model sim_devices[SIM_DEVICES] = {\n");
    for (sim_model *device = devices.items; device < devices.items + SIM_DEVICES; ++device) {
        text_format(out, "    {.name = \"%s\", .generation = SIM_CDNA%d, .cus = %u, SHARED,",
                    device->name, (int)device->generation + 1, device->cus);
        for (size_t i = COUNT_OF(shared_priors); i < constant_count; ++i) {
            text_format(out, "%s.%s = %g,", (i - COUNT_OF(shared_priors)) % 3 ? " " : "\n     ",
                        constants[i].name, *constant_in(device, &constants[i]));
        }
        text_format(out, "\n     .bias = {%.3f, %.3f, %.3f}},\n", device->bias[0], device->bias[1],
                    device->bias[2]);
    }
    text_add(out, "};\n/* clang-format on */\n");
}
