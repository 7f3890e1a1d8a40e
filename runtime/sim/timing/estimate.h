/* From what a few workgroups did to the time of the whole launch. */
#ifndef SIM_TIMING_ESTIMATE_H
#define SIM_TIMING_ESTIMATE_H

#include "timing/model.h"
#include "timing/profile.h"

typedef struct {
    double cycles, nanoseconds;             /* with the cost of launching */
    double loop_cycles, loop_matrix_cycles; /* as in sim_cu_time */
} sim_time;

sim_time sim_estimate(const sim_model *model, const sim_profile *profile);

/* The clock of a launch that does so much in so many cycles. */
double sim_gigahertz(const sim_model *model, const sim_totals *totals, double cycles);

/* What one SIMD's matrix unit computes in a cycle, with dense operands. */
double sim_flops_a_cycle(const sim_arch *arch, sim_matrix_width width);

/* The model's roofline: no launch is faster that computes so much, and reads so much from HBM. */
double sim_least_nanoseconds(const sim_model *model, sim_matrix_width width, double flops,
                             double bytes);

#endif
