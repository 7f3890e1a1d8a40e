/* What the LDS and vector memory opcodes share: widths, 16-bit forms and atomic operations. */
#ifndef SIM_ISA_TRANSFER_H
#define SIM_ISA_TRANSFER_H

#include "isa/wave.h"

/* A memory opcode's variant: its bytes a lane, these flags, and an atomic's operation. */
enum {
    SIM_WIDTH_BYTES = 31,
    SIM_SIGNED = 1 << 5,
    SIM_LOW_HALF = 1 << 6,  /* d16 */
    SIM_HIGH_HALF = 1 << 7, /* d16_hi */
    SIM_ATOMIC_SHIFT = 8,
};

typedef enum {
    SIM_SWAP,
    SIM_COMPARE_SWAP, /* data replaces a value that equals `other` */
    SIM_ADD,
    SIM_SUB,
    SIM_REVERSE_SUB,
    SIM_MIN_I32,
    SIM_MAX_I32,
    SIM_MIN_I64,
    SIM_MAX_I64,
    SIM_MIN_UNSIGNED,
    SIM_MAX_UNSIGNED,
    SIM_AND,
    SIM_OR,
    SIM_XOR,
    SIM_INCREMENT,
    SIM_DECREMENT,
    SIM_SUB_IF_ENOUGH,
    SIM_SUB_SATURATING,
    SIM_ADD_F32, /* from here on, all are of floats */
    SIM_MIN_F32,
    SIM_MAX_F32,
    SIM_ADD_F64,
    SIM_MIN_F64,
    SIM_MAX_F64,
    SIM_ADD_PACKED_F16,
    SIM_ADD_PACKED_BF16,
    SIM_ATOMICS,
} sim_atomic;

#define SIM_ATOMIC_VARIANT(operation, bytes) ((unsigned)(operation) << SIM_ATOMIC_SHIFT | (bytes))

static inline unsigned sim_width_bytes(const sim_inst *inst) {
    return inst->opcode->variant & SIM_WIDTH_BYTES;
}

static inline sim_atomic sim_atomic_of(const sim_inst *inst) {
    return (sim_atomic)(inst->opcode->variant >> SIM_ATOMIC_SHIFT);
}

static inline bool sim_atomic_is_float(sim_atomic operation) {
    return operation >= SIM_ADD_F32;
}

/* The halves of its data register that an instruction moves: 1 for the low, 2 for the high. */
static inline unsigned sim_halves_moved(const sim_inst *inst) {
    const bool narrow =
        inst->flags & SIM_KEEPS_HALF || (inst->flags & SIM_STORES && sim_width_bytes(inst) <= 2);
    return !narrow ? 3 : inst->opcode->variant & SIM_HIGH_HALF ? 2 : 1;
}

sim_update *sim_atomic_update(sim_atomic operation);

/* Whether an operand of a store or an atomic is data, as opposed to part of the address. */
bool sim_is_data_operand(const sim_inst *inst, unsigned index);
unsigned sim_first_data_operand(const sim_inst *inst);

/* Moves a byte or short that was loaded into `plane` to its place in the register. */
void sim_place_narrow(const sim_wave *wave, const sim_inst *inst, sim_plane plane);

/* The planes that a store takes its bytes from. */
sim_plane *sim_store_data(const sim_wave *wave, const sim_inst *inst, const sim_operand *data,
                          sim_plane *spare);

#endif
