#include "isa/rdna.h"

#include "isa/matrix.h"
#include "isa/transfer.h"
#include "isa/valu.h"

enum { COUNT_BITS = 63 };

static const char *adapt_wait(sim_inst *inst) {
    const uint32_t counters = inst->opcode->variant;
    if (inst->operands[0].kind == SIM_OPERAND_REGISTER) {
        return "cksim does not model a wait whose count is in a register";
    }
    const uint32_t count = inst->operand_count ? inst->words[0] & COUNT_BITS : 0;
    const uint32_t upper = inst->operand_count ? inst->words[0] >> 8 & COUNT_BITS : 0;
    const int32_t memory_count = (int32_t)(counters & SIM_WAIT_LDS ? upper : count);
    inst->modifiers.vmcnt = counters & SIM_WAIT_LOADS ? memory_count : -1;
    inst->modifiers.vscnt = counters & SIM_WAIT_STORES ? memory_count : -1;
    inst->modifiers.lgkmcnt = counters & SIM_WAIT_LDS ? (int32_t)count : -1;
    inst->modifiers.kmcnt = counters & SIM_WAIT_SCALAR ? (int32_t)count : -1;
    return NULL;
}

static void adapt_vector(sim_inst *inst) {
    const sim_opcode *opcode = inst->opcode;
    sim_modifiers *modifiers = &inst->modifiers;
    if (opcode->execute == sim_valu_execute && sim_type_is_half(opcode->types[0])) {
        inst->flags |= SIM_KEEPS_HALF;
    }
    if (opcode->types[3] == SIM_TYPE_mask && inst->operand_count == 3) { /* v_dual_cndmask_b32 */
        inst->operands[inst->operand_count++] =
            (sim_operand){.kind = SIM_OPERAND_REGISTER, .reg = SIM_VCC, .count = 1};
    }
    if (modifiers->byte_sel) {
        inst->operands[1].part = (uint8_t)(SIM_PART_BYTE_0 + modifiers->byte_sel % 4);
    }
    if (modifiers->dpp == SIM_DPP_8) {
        modifiers->row_mask = modifiers->bank_mask = 15;
        modifiers->bound_ctrl = 1;
    }
}

/* RDNA4 has two modifiers for the two meanings of glc. */
static void adapt_memory(sim_inst *inst, const sim_arch *arch) {
    sim_modifiers *modifiers = &inst->modifiers;
    modifiers->sc0 |=
        inst->flags & SIM_ATOMIC ? modifiers->returns : modifiers->scope >= SIM_SCOPE_DEVICE;
    const bool near = arch->generation == SIM_RDNA4 ? modifiers->scope < SIM_SCOPE_DEVICE
                                                    : inst->opcode->variant == SIM_INVALIDATE_L0;
    if (inst->flags & SIM_FENCE && near) {
        inst->flags |= SIM_WITHIN_GROUP;
    }
    if (inst->flags & SIM_LOADS && inst->opcode->variant & (SIM_LOW_HALF | SIM_HIGH_HALF)) {
        inst->flags |= SIM_KEEPS_HALF;
    }
}

const char *sim_rdna_adapt(sim_inst *inst, const sim_arch *arch) {
    const sim_opcode *opcode = inst->opcode;
    const bool silent_atomic = opcode->flags & SIM_ATOMIC && opcode->unit != SIM_UNIT_LDS &&
                               !inst->modifiers.sc0 && !inst->modifiers.returns;
    for (unsigned i = silent_atomic ? 0 : opcode->results; i < inst->operand_count; ++i) {
        if (inst->operands[i].reg == SIM_NULL) {
            inst->operands[i] = (sim_operand){.kind = SIM_OPERAND_CONSTANT};
        }
    }
    if (inst->flags & SIM_WAITS) {
        return adapt_wait(inst);
    }
    if (opcode->matrix) {
        const bool halves = sim_type_is_half(opcode->types[3]) && arch->generation == SIM_RDNA3;
        inst->flags |= halves ? SIM_READS_RESULT : 0;
    } else if (opcode->unit == SIM_UNIT_VALU) {
        adapt_vector(inst);
    } else if (opcode->unit == SIM_UNIT_SMEM || opcode->unit >= SIM_UNIT_LDS) {
        adapt_memory(inst, arch);
    }
    return NULL;
}
