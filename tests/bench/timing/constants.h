/* The timing model's constants as a list, with what is known of each before any fit. */
#ifndef TESTS_BENCH_TIMING_CONSTANTS_H
#define TESTS_BENCH_TIMING_CONSTANTS_H

#include "base/text.h"
#include "timing/model.h"
#include "timing/steps.h"

typedef struct Devices {
    sim_model items[SIM_DEVICES];
} Devices;

typedef struct Constant {
    const char *name;
    size_t offset; /* in sim_model */
    double spread; /* the factor by which a fit may be expected to move it */
    bool is_shared;
} Constant;

extern const Constant constants[];
extern const size_t constant_count;

static inline double *constant_in(sim_model *model, const Constant *constant) {
    return (double *)((char *)model + constant->offset);
}

/* Published figures, and estimates where there are none. A fit is drawn towards these. */
Devices constants_priors(void);

/* The rate at which the best kernels multiply large matrices on a target's usual
 * device. Power limits it, so it tells the clock under a load that few rows reach. */
typedef struct Sustained {
    const char *arch;
    sim_matrix_width width;
    double teraflops;
} Sustained;

extern const Sustained sustained_rates[];
extern const size_t sustained_count;

/* The logarithm of such a kernel's modelled time over its known one. */
double constants_sustained_error(const Devices *devices, const Sustained *rate);

/* Spells runtime/sim/timing/fitted.c. */
void constants_spell(Devices devices, Text *out);

#endif
