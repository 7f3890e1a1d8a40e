/* Replays workgroups on one CU, instruction by instruction. */
#ifndef SIM_TIMING_CU_H
#define SIM_TIMING_CU_H

#include "timing/model.h"
#include "timing/steps.h"

/* What a line that misses L1 costs, in cycles. */
typedef struct {
    double l2;     /* of the CU's path from the L2 */
    double fabric; /* of the CU's share of the fabric and HBM */
    double latency;
} sim_line_cost;

typedef struct {
    const sim_model *model;
    double gigahertz;
    /* The CU runs `count` workgroups, `resident` at a time. All but the last are `usual`. */
    const sim_group_steps *usual, *last;
    unsigned waves, count, resident;
    sim_line_cost reads[SIM_SOURCES];
    double write_cycles; /* of the CU's share of the fabric, for 16 bytes */
} sim_cu_work;

typedef struct {
    double cycles; /* until the last store has left the L2 */
    /* On the first wave's SIMD, from that wave's first matrix instruction to the end of its last:
     * all cycles, and those in which the matrix unit is busy. */
    double loop_cycles, loop_matrix_cycles;
} sim_cu_time;

sim_cu_time sim_cu_replay(const sim_cu_work *work);

#endif
