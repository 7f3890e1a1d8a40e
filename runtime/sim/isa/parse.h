/* Turns the text that LLVM prints for an instruction into its decoded form. */
#ifndef SIM_ISA_PARSE_H
#define SIM_ISA_PARSE_H

#include "isa/inst.h"

/* Sets the opcode, operands and modifiers as the text spells them. Returns NULL, or what is wrong.
 */
const char *sim_parse_inst(sim_inst *inst, const char *text, size_t length);

#endif
