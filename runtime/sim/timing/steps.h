/* What a workgroup did, reduced to what its timing depends on. */
#ifndef SIM_TIMING_STEPS_H
#define SIM_TIMING_STEPS_H

#include "exec/limits.h"

typedef enum {
    SIM_STEP_IDLE, /* s_nop, s_sleep and hints */
    SIM_STEP_WAIT,
    SIM_STEP_BARRIER,
    SIM_STEP_PRIORITY,
    SIM_STEP_SCALAR,
    SIM_STEP_JUMP, /* a branch that is taken */
    SIM_STEP_SCALAR_LOAD,
    SIM_STEP_VECTOR,
    SIM_STEP_MATRIX,
    SIM_STEP_LDS_READ,
    SIM_STEP_LDS_WRITE,
    SIM_STEP_LOAD,
    SIM_STEP_STORE,
    SIM_STEP_ATOMIC,
    SIM_STEP_FENCE,
    SIM_STEP_KINDS,
} sim_step_kind;

/* One instruction. */
typedef struct {
    uint8_t kind;
    uint8_t dwords;         /* that a lane moves; for s_setprio, the priority */
    uint16_t cycles;        /* that its unit is busy; for memory instructions, that LDS is */
    uint8_t lines, misses;  /* of L1 */
    uint8_t vmcnt, lgkmcnt; /* that a wait leaves in flight */
} sim_step;

typedef struct {
    sim_step *steps;
    size_t count, capacity;
} sim_wave_steps;

typedef struct {
    sim_wave_steps waves[SIM_MAX_WAVES];
} sim_group_steps;

#endif
