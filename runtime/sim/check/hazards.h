/* Finds instructions that follow each other more closely than the hardware allows. */
#ifndef SIM_CHECK_HAZARDS_H
#define SIM_CHECK_HAZARDS_H

#include "isa/wave.h"

/* No rule asks for more wait states. */
enum { SIM_HAZARD_WINDOW = 20, SIM_HAZARD_RING = 32 };

typedef struct {
    const sim_inst *recent[SIM_HAZARD_RING];
    uint64_t count;
    uint64_t key; /* a hash of the instructions in the window */
} sim_hazards;

/* Before an instruction. False if the wave has faulted. */
bool sim_hazards_check(sim_wave *wave, const sim_inst *inst);

/* How many wait states must lie between the two; 0 if they are independent. */
unsigned sim_wait_states_needed(const sim_arch *arch, const sim_inst *first,
                                const sim_inst *second);

#endif
