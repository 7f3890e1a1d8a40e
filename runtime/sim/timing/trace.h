/* Records what workgroups do in a launch that is timed. It stands where the checks do otherwise. */
#ifndef SIM_TIMING_TRACE_H
#define SIM_TIMING_TRACE_H

#include "check/footprint.h"
#include "exec/machine.h"
#include "timing/steps.h"

enum { SIM_L2_FILTER_BITS = 1 << 22 };

/* What the launch as a whole has shown. */
typedef struct sim_trace {
    sim_group_steps first, longest; /* the latter is empty unless it is longer */
    bool whole;                     /* every workgroup runs to its end */
    /* The workgroups that first share an L2 are each `xcds`th below this. The lines that they
     * ask of it in their first stretch of work tell how much of the traffic it serves. */
    uint64_t neighbours_end;
    uint64_t requested_lines, distinct_lines;
    uint8_t filter[SIM_L2_FILTER_BITS / 8];
    const sim_block *read_blocks[16];
    bool out_of_memory;
} sim_trace;

bool sim_trace_group_create(sim_group *group);
void sim_trace_group_free(sim_group *group);
void sim_trace_group_start(sim_group *group);
void sim_trace_group_end(sim_group *group);

/* Executes wave->inst, unless it is a matrix instruction. */
void sim_trace_execute(sim_wave *wave);
void sim_trace_global(sim_wave *wave, sim_block *block, const sim_transfer *transfer);
void sim_trace_local(sim_wave *wave, const sim_transfer *transfer, const sim_footprint *where);

void sim_steps_free(sim_group_steps *steps);

#endif
