/* The guides give the rule for WMMA, and RDNA4's for scalar registers. The others, and what ends
 * each, are from LLVM's GCNHazardRecognizer and AMDGPUWaitSGPRHazards. Every kernel of hipBLASLt's
 * ignores the rules for transcendental results and for scalar registers, so those are strict. */
#include "check/state.h"

#include "isa/matrix.h"

/* The fields of s_waitcnt_depctr and s_wait_alu. A wave waits for those that are zero. */
enum { SA_SDST = 1, VA_VCC = 2, VA_SDST = 7 << 9, VA_VDST = 15 << 12 };
enum { TRANSCENDENTAL_SHADOW = 5 }; /* in vector instructions */

static bool report(sim_wave *wave, sim_fault fault, const char *problem, const char *cure,
                   const sim_inst *first) {
    return sim_wave_fail(wave, fault, SIM_NO_LANE,
                         "%s; %s must come between\n  that instruction is %s", problem, cure,
                         sim_describe(wave, first).text);
}

static bool operands_meet(const sim_operand *a, const sim_operand *b) {
    return sim_spans_overlap(sim_span_of(a), sim_span_of(b)) &&
           !(a->part && b->part && a->part != b->part);
}

/* Whether one of the first `count` sources is the result of `first`. */
static bool takes_result(const sim_inst *inst, unsigned count, const sim_inst *first) {
    bool found =
        inst->flags & SIM_ACCUMULATES && operands_meet(&inst->operands[0], &first->operands[0]);
    for (unsigned i = inst->results; i < inst->operand_count && i < inst->results + count; ++i) {
        found |= operands_meet(&inst->operands[i], &first->operands[0]);
    }
    return found;
}

static bool check_matrix(sim_wave *wave, const sim_rdna_hazards *self, const sim_inst *inst) {
    const sim_inst *last = self->last_vector;
    return !last || !last->opcode->matrix ||
           !takes_result(inst, inst->opcode->matrix->sparse ? 3 : 2, last) ||
           report(wave, SIM_FAULT_HAZARD,
                  "its A, B or index is the last matrix instruction's result",
                  "v_nop or another vector instruction", last);
}

/* gfx1100 to gfx1103 may forward an old value in place of either of the last two such results. */
static bool check_transcendentals(sim_wave *wave, const sim_rdna_hazards *self,
                                  const sim_inst *inst) {
    for (size_t i = 0; i < SIM_COUNT(self->transcendentals); ++i) {
        const sim_inst *first = self->transcendentals[i].inst;
        if (!first || self->vectors - self->transcendentals[i].at > TRANSCENDENTAL_SHADOW) {
            continue;
        }
        const bool takes = inst->pair ? takes_result(&inst->pair[0], 3, first) ||
                                            takes_result(&inst->pair[1], 3, first)
                                      : takes_result(inst, 3, first);
        if (takes && !report(wave, SIM_FAULT_HAZARD_STRICT,
                             "it reads the result of a transcendental instruction",
                             "s_waitcnt_depctr depctr_va_vdst(0)", first)) {
            return false;
        }
    }
    return true;
}

static bool check_vector(sim_wave *wave, sim_rdna_hazards *self, const sim_inst *inst) {
    if ((inst->opcode->matrix && !check_matrix(wave, self, inst)) ||
        (wave->arch->forwards_stale_transcendentals && !check_transcendentals(wave, self, inst)) ||
        (inst->flags & SIM_PERMUTES && self->exec_writer &&
         !report(wave, SIM_FAULT_HAZARD, "it follows a v_cmpx",
                 "a vector instruction other than v_nop", self->exec_writer))) {
        return false;
    }
    self->last_vector = inst;
    self->exec_writer = inst->flags & SIM_WRITES_EXEC ? inst : NULL;
    ++self->vectors;
    if (inst->flags & SIM_TRANSCENDENTAL) {
        self->transcendentals[1] = self->transcendentals[0];
        self->transcendentals[0].inst = inst;
        self->transcendentals[0].at = self->vectors;
    }
    return true;
}

static void settle(sim_rdna_hazards *self, sim_scalar_write kind) {
    self->unsettled[kind][0] = self->unsettled[kind][1] = 0;
}

static bool check_scalar_read(sim_wave *wave, sim_rdna_hazards *self, unsigned reg,
                              bool by_vector) {
    static const char *const cures[SIM_SCALAR_WRITES] = {"s_wait_alu depctr_sa_sdst(0)",
                                                         "s_wait_alu depctr_va_sdst(0)",
                                                         "s_wait_alu depctr_va_vcc(0)"};
    if (by_vector) {
        self->read_pairs |= 1ULL << reg / 2;
    } else { /* the scalar unit waits for the vector unit's writes by itself */
        settle(self, reg / 2 == SIM_VCC / 2 ? SIM_WRITTEN_VCC : SIM_WRITTEN_BY_VALU);
    }
    for (unsigned kind = 0; kind < SIM_SCALAR_WRITES; ++kind) {
        if (self->unsettled[kind][reg / 64] >> reg % 64 & 1 &&
            !report(wave, SIM_FAULT_HAZARD_STRICT,
                    "it reads a scalar register that was written after the vector unit had read "
                    "its pair",
                    cures[kind], self->scalar_writers[reg])) {
            return false;
        }
    }
    return true;
}

/* On RDNA4, once the vector unit has read a pair of scalar registers, a later read of either may
 * get the old value unless the write has been waited for. */
static bool check_scalars(sim_wave *wave, sim_rdna_hazards *self, const sim_inst *inst,
                          bool by_vector) {
    for (const sim_span *read = inst->reads; read < inst->reads + inst->read_count; ++read) {
        for (unsigned reg = read->first; reg < SIM_M0 && reg < read->first + read->count; ++reg) {
            if (!check_scalar_read(wave, self, reg, by_vector)) {
                return false;
            }
        }
    }
    for (const sim_span *write = inst->writes; write < inst->writes + inst->write_count; ++write) {
        /* As in LLVM, VCC has one writer, even where its halves serve apart. */
        for (unsigned kind = 0; write->first / 2 == SIM_VCC / 2 && kind < SIM_SCALAR_WRITES;
             ++kind) {
            self->unsettled[kind][SIM_VCC / 64] &= ~(3ULL << SIM_VCC % 64);
        }
        for (unsigned reg = write->first; reg < SIM_M0 && reg < write->first + write->count;
             ++reg) {
            const sim_scalar_write own = !by_vector               ? SIM_WRITTEN_BY_SALU
                                         : reg / 2 == SIM_VCC / 2 ? SIM_WRITTEN_VCC
                                                                  : SIM_WRITTEN_BY_VALU;
            for (unsigned kind = 0; kind < SIM_SCALAR_WRITES; ++kind) {
                self->unsettled[kind][reg / 64] &= ~(1ULL << reg % 64);
            }
            self->unsettled[own][reg / 64] |= (self->read_pairs >> reg / 2 & 1) << reg % 64;
            self->scalar_writers[reg] = inst;
        }
    }
    return true;
}

static void wait_for(sim_rdna_hazards *self, uint32_t fields) {
    static const uint32_t field_of[SIM_SCALAR_WRITES] = {SA_SDST, VA_SDST, VA_VCC};
    for (unsigned kind = 0; kind < SIM_SCALAR_WRITES; ++kind) {
        if (!(fields & field_of[kind])) {
            settle(self, (sim_scalar_write)kind);
        }
    }
    if (!(fields & VA_VDST)) {
        self->transcendentals[0].inst = self->transcendentals[1].inst = NULL;
    }
}

bool sim_rdna_hazards_check(sim_wave *wave, const sim_inst *inst) {
    sim_rdna_hazards *self = &wave->checks->rdna_hazards;
    const bool tracks_scalars = wave->arch->generation == SIM_RDNA4;
    switch (inst->opcode->unit) {
    case SIM_UNIT_CONTROL:
        if (inst->flags & SIM_WAITS_FOR_ALU) {
            wait_for(self, inst->words[0]);
        } else if (inst->opcode->name[0] == 'v') {
            self->last_vector = inst;
            ++self->vectors;
        }
        return true;
    case SIM_UNIT_BRANCH:
    case SIM_UNIT_SALU:
        return !tracks_scalars || check_scalars(wave, self, inst, false);
    case SIM_UNIT_VALU:
    case SIM_UNIT_MATRIX:
        return check_vector(wave, self, inst) &&
               (!tracks_scalars || check_scalars(wave, self, inst, true));
    case SIM_UNIT_SMEM:
        wait_for(self, VA_VDST);
        return true;
    case SIM_UNIT_LDS:
        wait_for(self, ~(uint32_t)VA_VDST);
        return true;
    default:
        wait_for(self, 0);
        return true;
    }
}
