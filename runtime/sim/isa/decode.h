/* Decodes a stretch of machine code once, for any number of waves to run. */
#ifndef SIM_ISA_DECODE_H
#define SIM_ISA_DECODE_H

#include "core/arch.h"
#include "core/error.h"
#include "isa/inst.h"

typedef struct {
    sim_inst *insts; /* one more than `count`: the last reports running off the end */
    size_t count;
    unsigned vgprs, agprs; /* one more than the highest that it names */
    bool calls;
    bool multiplies; /* has a matrix instruction */
    bool compares_and_swaps;
    bool listens;                  /* as sim_inst_listens() has it */
    _Atomic uint64_t *clean_paths; /* for all of the instructions */
    bool communicates; /* has what workgroups need to talk: atomics, fences or coherent loads */
} sim_code;

/* Decodes `module[start..end)`. An instruction that cannot run is an error only when a wave
 * reaches it; until then it has a `problem`. NULL on failure. */
sim_code *sim_code_decode(const sim_arch *arch, const uint8_t *module, uint64_t start, uint64_t end,
                          sim_error *error);
void sim_code_free(sim_code *code);

/* Decodes one instruction from its `text` and `words`. One that cannot run gets a `problem`. False
 * if memory runs out. The caller frees its `pair`. */
bool sim_inst_decode(sim_inst *inst, const sim_arch *arch);

/* Works out `reads` and `writes` from the operands and flags. */
void sim_inst_declare_registers(sim_inst *inst);

/* Makes the instruction one that stops a wave with this reason. */
void sim_inst_make_unrunnable(sim_inst *inst, const char *problem);

/* NULL if no instruction starts there. */
const sim_inst *sim_code_at(const sim_code *code, uint64_t offset);

#endif
