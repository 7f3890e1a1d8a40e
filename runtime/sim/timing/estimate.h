/* From what a few workgroups did to the time of the whole launch. */
#ifndef SIM_TIMING_ESTIMATE_H
#define SIM_TIMING_ESTIMATE_H

#include "timing/cu.h"

typedef struct {
    const sim_arch *arch;
    const sim_group_steps *usual, *longest;
    uint64_t groups;
    unsigned waves, cus, resident;
    double l2_miss_share; /* of the lines that miss L1 */
    double input_bytes;   /* of the allocations that are read */
} sim_profile;

/* With the cost of launching. */
sim_cu_time sim_estimate(const sim_model *model, const sim_profile *profile);

#endif
