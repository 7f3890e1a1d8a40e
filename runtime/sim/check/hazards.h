/* Finds instructions that follow each other more closely than the hardware allows, and forms that
 * it is known to get wrong. */
#ifndef SIM_CHECK_HAZARDS_H
#define SIM_CHECK_HAZARDS_H

#include "isa/wave.h"

/* No rule asks for more wait states. */
enum { SIM_HAZARD_WINDOW = 20, SIM_HAZARD_RING = 32 };

typedef struct {
    const sim_inst *recent[SIM_HAZARD_RING];
    uint64_t count;
    uint64_t key;        /* a hash of the instructions in the window */
    uint64_t conditions; /* all else that a verdict depends on */
} sim_hazards;

void sim_hazards_start(sim_wave *wave);
/* Before an instruction. False if the wave has faulted. */
bool sim_hazards_check(sim_wave *wave, const sim_inst *inst);

/* How many wait states must lie between the two; 0 if they are independent. */
unsigned sim_wait_states_needed(const sim_arch *arch, const sim_inst *first,
                                const sim_inst *second);
/* The fewest that AMD's shipped kernels leave between the two, if that is under `needed`.
 * `exec_replaced` says that a scalar instruction between them writes EXEC. */
unsigned sim_wait_states_tolerated(const sim_arch *arch, const sim_inst *first,
                                   const sim_inst *second, unsigned needed, bool exec_replaced);
bool sim_replaces_exec(const sim_inst *inst);

bool sim_is_packed_f32(const sim_inst *inst);

#endif
