/* What RDNA's hardware leaves to the program, in a wave of 32. Unlike CDNA's hazards, these are not
 * counted in wait states: each ends with some kind of instruction. */
#ifndef SIM_CHECK_RDNA_H
#define SIM_CHECK_RDNA_H

#include "isa/wave.h"

typedef enum {
    SIM_WRITTEN_BY_SALU,
    SIM_WRITTEN_BY_VALU,
    SIM_WRITTEN_VCC,
    SIM_SCALAR_WRITES
} sim_scalar_write;

/* It starts as {0}. */
typedef struct {
    const sim_inst *last_vector; /* the last instruction of the vector or matrix unit */
    const sim_inst *exec_writer; /* a v_cmpx, until a vector instruction other than v_nop follows */
    uint64_t vectors;            /* how many such instructions have run */
    struct {
        const sim_inst *inst;
        uint64_t at; /* the count of `vectors` after it */
    } transcendentals[2];
    uint64_t read_pairs; /* the pairs of scalar registers that the vector unit has read */
    uint64_t unsettled[SIM_SCALAR_WRITES][2]; /* a bit for each scalar register */
    const sim_inst *scalar_writers[SIM_M0];
} sim_rdna_hazards;

/* Before an instruction. Each is false if the wave has faulted. */
bool sim_rdna_hazards_check(sim_wave *wave, const sim_inst *inst);
bool sim_rdna_operands_check(sim_wave *wave, const sim_inst *inst);

#endif
