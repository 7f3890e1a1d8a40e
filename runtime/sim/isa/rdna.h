/* Where RDNA spells an operand or a modifier in its own way, or a shared opcode differs there. */
#ifndef SIM_ISA_RDNA_H
#define SIM_ISA_RDNA_H

#include "core/arch.h"
#include "isa/inst.h"

/* Puts a parsed instruction in the terms that the opcodes' rows and the checks use. Returns NULL,
 * or why it cannot run. */
const char *sim_rdna_adapt(sim_inst *inst, const sim_arch *arch);

#endif
