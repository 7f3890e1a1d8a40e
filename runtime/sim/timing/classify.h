/* From an instruction that has just run to its step. */
#ifndef SIM_TIMING_CLASSIFY_H
#define SIM_TIMING_CLASSIFY_H

#include "isa/wave.h"
#include "timing/steps.h"

/* `accesses` holds what the instruction's accesses have cost. `next` is the instruction after it.
 */
sim_step sim_classify(const sim_wave *wave, const sim_inst *inst, const sim_inst *next,
                      sim_step accesses);

/* Whether an access has the scope of the device, or a wider one. */
static inline bool sim_is_coherent(const sim_inst *inst, const sim_arch *arch) {
    return inst->modifiers.sc1 ||
           (inst->modifiers.sc0 && (!arch->scope_bits || inst->opcode->unit == SIM_UNIT_SMEM));
}

#endif
