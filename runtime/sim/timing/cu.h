/* Replays workgroups on one CU, instruction by instruction. */
#ifndef SIM_TIMING_CU_H
#define SIM_TIMING_CU_H

#include "timing/model.h"
#include "timing/steps.h"

typedef struct {
    const sim_model *model;
    /* The CU runs `count` workgroups, `resident` at a time. All but the last are `usual`. */
    const sim_group_steps *usual, *last;
    unsigned waves, count, resident;
    /* What a line that misses L1 takes of the CU's share of the memory system. */
    double read_cycles, write_cycles;
} sim_cu_work;

typedef struct {
    double cycles;
    /* On the first wave's SIMD, from that wave's first matrix instruction to the end of its last:
     * all cycles, and those in which the matrix unit is busy. */
    double loop_cycles, loop_matrix_cycles;
} sim_cu_time;

sim_cu_time sim_cu_replay(const sim_cu_work *work);

#endif
