/* Records what workgroups do in a launch that is timed. It stands where the checks do otherwise. */
#ifndef SIM_TIMING_TRACE_H
#define SIM_TIMING_TRACE_H

#include "check/footprint.h"
#include "exec/machine.h"
#include "timing/census.h"

enum { SIM_L2_FILTER_BITS = 1 << 20, SIM_SIGNAL_SLOTS = 1 << 12 };

/* How far the workgroups that are running go, and what is learnt from them. */
typedef enum {
    SIM_TRACE_PROBES,     /* until it is clear whether they have work */
    SIM_TRACE_SAMPLES,    /* to their end, for the census */
    SIM_TRACE_LOOKOUT,    /* to their end, only to see whether they communicate */
    SIM_TRACE_NEIGHBOURS, /* for a stretch, to see what they ask of the L2 that they share */
    SIM_TRACE_GRID,       /* to their end, for all of that */
} sim_trace_pass;

/* The last store or atomic at one address that another workgroup may be waiting for. */
typedef struct {
    uint64_t address, turn;
    uint64_t multiplied; /* the matrix instructions that came before the address's first signal */
    unsigned waits;      /* the chain of waits that led to it */
} sim_signal;

/* What the launch as a whole has shown. Starts as {0}. */
typedef struct sim_trace {
    sim_trace_pass pass;
    bool multiplies;   /* the kernel has matrix instructions */
    bool may_listen;   /* the kernel has an instruction that listens, and the grid is not running
                          whole */
    bool communicates; /* a workgroup of such a kernel was stopped before it could tell or learn
                          anything */
    bool steered;  /* before its work, a workgroup has read one value for all of a wave's lanes */
    bool had_work; /* of the workgroup that ended last */
    bool out_of_memory;
    sim_profile profile;
    sim_census census;
    sim_block *sources[SIM_SOURCES], *written[SIM_SOURCES];
    /* The lines that neighbours ask of their L2 tell how much of the traffic it serves. */
    uint64_t neighbours;
    double requested_lines[SIM_SOURCES], distinct_lines[SIM_SOURCES], paired_lines[SIM_SOURCES];
    double filter_bits_set;
    uint8_t filter[SIM_L2_FILTER_BITS / 8];
    sim_signal signals[SIM_SIGNAL_SLOTS];
} sim_trace;

/* Whether a workgroup may learn from this instruction what another has done. */
bool sim_trace_listens(const sim_inst *inst, const sim_arch *arch);

bool sim_trace_group_create(sim_group *group);
void sim_trace_group_free(sim_group *group);
void sim_trace_group_start(sim_group *group);
void sim_trace_group_end(sim_group *group);

/* Executes wave->inst, unless it is a matrix instruction. */
void sim_trace_execute(sim_wave *wave);
void sim_trace_global(sim_wave *wave, sim_block *block, const sim_transfer *transfer);
void sim_trace_local(sim_wave *wave, const sim_transfer *transfer, const sim_footprint *where);

#endif
