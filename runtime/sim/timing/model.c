#include "timing/model.h"

/* The CU's own constants. Those that were fitted were fitted on gfx950, which has the most data. */
#define CU_CONSTANTS                                                                       \
    .start_cycles = 115, .jump_cycles = 16, .barrier_cycles = 8, .matrix_issue_cycles = 4, \
    .scalar_latency = 300, .lds_latency = 64, .l1_latency = 120, .lds_write_cycles = 4,    \
    .line_cycles = 2.6, .queue_cycles = 70, .atomic_cycles = 23, .write_share = 0.44
#define DEVICE(clock, launch, latency, l2, fabric, memory) \
    {CU_CONSTANTS,                                         \
     .megahertz = (clock),                                 \
     .launch_cycles = (launch),                            \
     .memory_latency = (latency),                          \
     .l2_rate = (l2),                                      \
     .fabric_rate = (fabric),                              \
     .memory_rate = (memory)}

/* Nothing is published for the first two. They have 80% of their peak clock, and the share of
 * their peak bandwidth that was fitted on gfx950. */
static const sim_model usual_devices[SIM_GENERATIONS] = {
    [SIM_CDNA1] = DEVICE(1200, 2480, 716, 31.1, 14.2, 5.1),
    [SIM_CDNA2] = DEVICE(1360, 2480, 716, 31.1, 14.2, 6.9),
    [SIM_CDNA3] = DEVICE(1467, 2480, 716, 31.1, 14.2, 7.5),
    [SIM_CDNA4] = DEVICE(1700, 2480, 716, 31.1, 14.2, 11.0),
};

static const sim_model cdna3_with_80_cus = DEVICE(1420, 2920, 649, 64, 33.4, 20.5);

const sim_model *sim_model_of(const sim_arch *arch, unsigned cus) {
    return arch->generation == SIM_CDNA3 && cus == 80 ? &cdna3_with_80_cus
                                                      : &usual_devices[arch->generation];
}
