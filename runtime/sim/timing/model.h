/* The timing model's constants. docs/timing.md says where each comes from. */
#ifndef SIM_TIMING_MODEL_H
#define SIM_TIMING_MODEL_H

#include "core/arch.h"

/* Times are in cycles, and rates in bytes a cycle. */
typedef struct {
    double megahertz;     /* under a GEMM's load, which is below the peak */
    double launch_cycles; /* for a launch, beside its workgroups */
    double start_cycles;  /* for a workgroup, before its first instruction */
    double jump_cycles, barrier_cycles;
    double matrix_issue_cycles; /* that a matrix instruction keeps vector ones from issuing */
    double scalar_latency, lds_latency, l1_latency, memory_latency;
    double lds_write_cycles; /* a dword, on the path that two SIMDs share */
    double line_cycles;      /* that L1 takes to look up a line */
    double atomic_cycles;    /* the same for an atomic */
    double queue_cycles;     /* of work that a memory unit accepts before a wave must wait */
    double l2_rate;          /* to one CU */
    double fabric_rate;      /* to all L2s together, for each CU that the device has */
    double write_share;      /* of a line's bytes, that writing to it costs */
    double memory_rate;      /* likewise, from HBM */
} sim_model;

const sim_model *sim_model_of(const sim_arch *arch, unsigned cus);

#endif
