/* Operands for which RDNA's guides promise no result. An assembler refuses only some of them. */
#include "check/state.h"

#include "isa/matrix.h"

enum { HALF_WAVE = 16, REGISTER_BANKS = 4, SOURCE_PORTS = 3 };

static bool check_halves(sim_wave *wave, const sim_operand *factor, char name) {
    sim_plane *planes = sim_planes(wave, factor);
    for (unsigned i = 0; i < factor->count; ++i) {
        if (memcmp(planes[i], planes[i] + HALF_WAVE, HALF_WAVE * sizeof(uint32_t)) == 0) {
            continue;
        }
        unsigned lane = 0;
        while (planes[i][lane] == planes[i][lane + HALF_WAVE]) {
            ++lane;
        }
        return sim_wave_fail(wave, SIM_FAULT_OPERANDS, lane + HALF_WAVE,
                             "lanes 16 to 31 must repeat %c from lanes 0 to 15, but %s differs",
                             name, sim_name_register(factor->reg + i).text);
    }
    return true;
}

static bool check_matrix(sim_wave *wave, const sim_inst *inst) {
    for (unsigned i = 0; i < 2; ++i) {
        const sim_operand *factor = &inst->operands[1 + i];
        if ((sim_spans_overlap(sim_span_of(factor), sim_span_of(&inst->operands[0])) &&
             !sim_wave_fail(wave, SIM_FAULT_OPERANDS, SIM_NO_LANE, "its result overlaps %c",
                            "AB"[i])) ||
            (wave->arch->generation == SIM_RDNA3 && !check_halves(wave, factor, "AB"[i]))) {
            return false;
        }
    }
    return true;
}

/* What a half of a dual instruction reads through a port. The last port serves an addend. */
static const sim_operand *source_at(const sim_inst *half, unsigned port) {
    return &half->operands[port == 2 && half->flags & SIM_ACCUMULATES ? 0 : 1 + port];
}

/* RDNA4 lets both halves read one register, and takes the second of two moves through the last
 * port. */
static bool check_dual(sim_wave *wave, const sim_inst *pair) {
    const bool lenient = wave->arch->generation == SIM_RDNA4;
    if (lenient && pair[0].operand_count == 2 && pair[1].operand_count == 2) {
        return true;
    }
    for (unsigned port = 0; port < SOURCE_PORTS; ++port) {
        const sim_operand *x = source_at(&pair[0], port);
        const sim_operand *y = source_at(&pair[1], port);
        const int banks = port == 2 ? 2 : REGISTER_BANKS;
        if (sim_is_vector(x) && sim_is_vector(y) && (x->reg - y->reg) % banks == 0 &&
            !(lenient && x->reg == y->reg)) {
            return sim_wave_fail(
                wave, SIM_FAULT_OPERANDS, SIM_NO_LANE,
                "its two halves read %s and %s, which lie in one bank of registers",
                sim_name_register(x->reg).text, sim_name_register(y->reg).text);
        }
    }
    return true;
}

bool sim_rdna_operands_check(sim_wave *wave, const sim_inst *inst) {
    return inst->pair ? check_dual(wave, inst->pair)
                      : !inst->opcode->matrix || check_matrix(wave, inst);
}
