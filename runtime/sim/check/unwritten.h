/* Finds values that were never written, where they reach a result.
 *
 * Each wave has a twin, in whose world every unwritten bit is inverted. An instruction that
 * touches a register in which the two differ is run for both. So an unwritten value may be
 * copied, masked off or multiplied into a row that nobody stores. It is a fault once it changes
 * an address, a branch, an atomic or what goes to global memory. */
#ifndef SIM_CHECK_UNWRITTEN_H
#define SIM_CHECK_UNWRITTEN_H

#include "check/footprint.h"
#include "check/registers.h"

typedef enum {
    SIM_FROM_GLOBAL = SIM_GLOBAL,
    SIM_FROM_LDS = SIM_LDS,
    SIM_FROM_SCRATCH = SIM_SCRATCH,
    SIM_FROM_REGISTER,
} sim_origin_kind;

/* Where an unwritten value was first read. */
typedef struct {
    const sim_inst *inst;
    sim_origin_kind kind;
    uint64_t place, block_bytes; /* a register's number, or an offset */
} sim_origin;

typedef struct {
    sim_wave twin; /* holds the registers that are in `differs` and not in `untouched` */
    sim_register_set differs;
    sim_register_set untouched; /* since the wave began: all ones, and zeros in the twin */
    bool running;               /* the twin is to run the present instruction */
    uint64_t bad_lanes;         /* whose data for memory differs */
    sim_origin origin;          /* of the present instruction's difference */
    sim_origin origins[SIM_REGISTERS];
    uint8_t *scratch; /* what the twin's scratch differs by, as XOR */
} sim_unwritten;

/* Every register starts unwritten; sim_unwritten_give() is for those that the launch sets. */
void sim_unwritten_start(sim_wave *wave);
void sim_unwritten_give(sim_wave *wave, unsigned reg);

/* Around an instruction, and before its data moves. False if the wave has faulted. */
bool sim_unwritten_before(sim_wave *wave, const sim_inst *inst);
bool sim_unwritten_local(sim_wave *wave, const sim_transfer *transfer, const sim_footprint *where);
bool sim_unwritten_global(sim_wave *wave, const sim_reach *reach);
void sim_unwritten_after(sim_wave *wave, const sim_inst *inst);

/* The twin's side of an access that its wave has made; `places` are the lanes' bytes. */
void sim_unwritten_replay(sim_wave *twin, const sim_transfer *transfer, const sim_block *block,
                          uint8_t *const *places);

#endif
