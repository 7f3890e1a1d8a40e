#include "timing/classify.h"

#include "isa/bits.h"
#include "isa/matrix.h"

#include <string.h>

enum { SLEEP_CYCLES = 64, NO_WAIT = 255 };
/* The opcodes in bits 31:16 of SOPP instructions. */
enum { S_SLEEP = 0xbf8e, S_SETPRIO = 0xbf8f };

static sim_step control_step(const sim_wave *wave, const sim_inst *inst) {
    const sim_modifiers *counts = &inst->modifiers;
    const uint32_t opcode = inst->words[0] >> 16;
    if (wave->state == SIM_AT_BARRIER) {
        return (sim_step){.kind = SIM_STEP_BARRIER};
    }
    if (counts->vmcnt >= 0 || counts->lgkmcnt >= 0) {
        return (sim_step){.kind = SIM_STEP_WAIT,
                          .vmcnt = counts->vmcnt < 0 ? NO_WAIT : (uint8_t)counts->vmcnt,
                          .lgkmcnt = counts->lgkmcnt < 0 ? NO_WAIT : (uint8_t)counts->lgkmcnt};
    }
    if (opcode == S_SETPRIO) {
        return (sim_step){.kind = SIM_STEP_PRIORITY, .priority = inst->words[0] & 3};
    }
    const unsigned asleep = opcode == S_SLEEP ? SLEEP_CYCLES * (inst->words[0] & 127) : 0;
    return (sim_step){.kind = SIM_STEP_IDLE,
                      .cycles = (uint16_t)(asleep + SIM_SLOT_CYCLES * sim_wait_states(inst))};
}

static sim_step_kind memory_kind(const sim_inst *inst) {
    if (inst->opcode->unit == SIM_UNIT_LDS) {
        return inst->flags & (SIM_STORES | SIM_ATOMIC) ? SIM_STEP_LDS_WRITE : SIM_STEP_LDS_READ;
    }
    return inst->flags & SIM_LOADS    ? SIM_STEP_LOAD
           : inst->flags & SIM_STORES ? SIM_STEP_STORE
           : inst->flags & SIM_ATOMIC ? SIM_STEP_ATOMIC
                                      : SIM_STEP_FENCE;
}

static sim_step memory_step(const sim_wave *wave, const sim_inst *inst, sim_step step) {
    step.kind = (uint8_t)memory_kind(inst);
    step.dwords = SIM_MAX(step.dwords, 1);
    const bool coherent = step.kind == SIM_STEP_FENCE
                              ? strcmp(inst->opcode->name, "buffer_wbl2") == 0
                              : sim_is_coherent(inst, wave->arch);
    step.flags |= (coherent ? SIM_STEP_COHERENT : 0) | (inst->modifiers.nt ? SIM_STEP_STREAMS : 0);
    return step;
}

static sim_step vector_step(const sim_inst *inst) {
    const char *name = inst->opcode->name;
    const bool packed = name[2] == 'p' && name[3] == 'k' && strstr(name, "_f32");
    return (sim_step){.kind = packed ? SIM_STEP_PACKED : SIM_STEP_VECTOR,
                      .cycles =
                          inst->flags & SIM_TRANSCENDENTAL ? 4 * SIM_SLOT_CYCLES : SIM_SLOT_CYCLES};
}

static sim_matrix_width width_of(const sim_inst *inst) {
    switch (inst->opcode->matrix->a) {
    case SIM_MATRIX_F8F6F4: /* Formats 0 and 1 have eight bits. */
        return inst->modifiers.cbsz < 2 || inst->modifiers.blgp < 2 ? SIM_WIDTH_8 : SIM_WIDTH_4;
    case SIM_MATRIX_I8:
    case SIM_MATRIX_FP8:
    case SIM_MATRIX_BF8:
        return SIM_WIDTH_8;
    default:
        return SIM_WIDTH_16;
    }
}

sim_step sim_classify(const sim_wave *wave, const sim_inst *inst, const sim_inst *next,
                      sim_step accesses) {
    switch (inst->opcode->unit) {
    case SIM_UNIT_CONTROL:
        return control_step(wave, inst);
    case SIM_UNIT_BRANCH:
        return (sim_step){.kind = wave->next == next ? SIM_STEP_IDLE : SIM_STEP_JUMP,
                          .cycles = SIM_SLOT_CYCLES};
    case SIM_UNIT_SALU:
        return (sim_step){.kind = SIM_STEP_SCALAR};
    case SIM_UNIT_SMEM:
        accesses.kind = SIM_STEP_SCALAR_LOAD;
        return accesses;
    case SIM_UNIT_VALU:
        return vector_step(inst);
    case SIM_UNIT_MATRIX:
        return (sim_step){.kind = SIM_STEP_MATRIX,
                          .width = (uint8_t)width_of(inst),
                          .cycles =
                              (uint16_t)(SIM_SLOT_CYCLES * sim_matrix_passes(inst, wave->arch))};
    default:
        return memory_step(wave, inst, accesses);
    }
}
