/* What a workgroup did, reduced to what its timing depends on. */
#ifndef SIM_TIMING_STEPS_H
#define SIM_TIMING_STEPS_H

#include "exec/limits.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* From SIM_STEP_LDS_READ on, a step uses what the CU's SIMDs share. */
typedef enum {
    SIM_STEP_IDLE,  /* s_nop, s_sleep and hints */
    SIM_STEP_FETCH, /* no instruction: the wave enters a line of code for the first time */
    SIM_STEP_WAIT,
    SIM_STEP_BARRIER,
    SIM_STEP_PRIORITY,
    SIM_STEP_SCALAR,
    SIM_STEP_JUMP, /* a branch that is taken */
    SIM_STEP_SCALAR_LOAD,
    SIM_STEP_VECTOR,
    SIM_STEP_PACKED, /* packed f32 arithmetic */
    SIM_STEP_MATRIX,
    SIM_STEP_LDS_READ,
    SIM_STEP_LDS_WRITE,
    SIM_STEP_LOAD,
    SIM_STEP_STORE,
    SIM_STEP_ATOMIC,
    SIM_STEP_FENCE,
} sim_step_kind;

enum {
    SIM_STEP_COHERENT = 1,  /* it goes past the XCD's L2; of a fence, it writes the L2 back */
    SIM_STEP_STREAMS = 2,   /* it is non-temporal */
    SIM_STEP_ARGUMENTS = 4, /* it reads the kernel's arguments */
    SIM_STEP_NARROW = 8,    /* a lane moves less than a dword */
};

/* A SIMD issues once in a slot, and stores are counted in pieces. */
enum { SIM_SLOT_CYCLES = 4, SIM_PIECE_BYTES = 16 };

/* The allocations that a launch reads are its sources. Any after the last count as that one. */
enum { SIM_SOURCES = 16 };

/* By the bits of their wider operand. */
typedef enum { SIM_WIDTH_16, SIM_WIDTH_8, SIM_WIDTH_4, SIM_WIDTHS } sim_matrix_width;

/* One instruction. */
typedef struct {
    uint8_t kind;
    union {
        uint8_t dwords; /* that a lane moves */
        uint8_t priority;
        uint8_t width; /* a sim_matrix_width */
    };
    uint16_t cycles; /* that its unit is busy; for memory instructions, that LDS is */
    union {
        struct {
            uint8_t vmcnt, lgkmcnt; /* that a wait leaves in flight */
        };
        struct {
            uint8_t lookups; /* in L1: one for each run of lanes in one line */
            union {
                uint8_t misses; /* of a load: the lines that L1 lacks */
                uint8_t pieces; /* of a store or an atomic: the 16-byte pieces that it touches */
            };
            uint8_t source, flags;
        };
    };
} sim_step;

typedef struct {
    sim_step *steps;
    size_t count, capacity;
} sim_wave_steps;

/* Starts as {0}. */
typedef struct {
    sim_wave_steps waves[SIM_MAX_WAVES];
} sim_group_steps;

/* These two return false if memory runs out. */
bool sim_steps_reserve(sim_wave_steps *steps, size_t count);
/* Copies the steps of each wave: all, or only those after its last matrix instruction. */
bool sim_steps_copy(sim_group_steps *to, const sim_group_steps *from, bool only_epilogue);

size_t sim_steps_length(const sim_group_steps *steps);
void sim_steps_free(sim_group_steps *steps);

#endif
