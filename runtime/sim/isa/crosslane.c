/* Vector instructions that move values between lanes. */
#include "isa/valu.h"

static unsigned row_broadcast_source(unsigned last, unsigned lane) {
    if (last == 15) {
        return lane >= 16 ? lane / 16 * 16 - 1 : SIM_NO_LANE;
    }
    return lane >= 32 ? 31 : SIM_NO_LANE;
}

unsigned sim_dpp_source(const sim_modifiers *modifiers, unsigned lane) {
    const unsigned value = (unsigned)modifiers->dpp_value;
    const unsigned row = lane & 48;
    switch ((sim_dpp)modifiers->dpp) {
    case SIM_DPP_QUAD_PERM:
        return (lane & 60) + (value >> 2 * (lane % 4) & 3);
    case SIM_DPP_ROW_SHL:
        return lane % 16 + value < 16 ? lane + value : SIM_NO_LANE;
    case SIM_DPP_ROW_SHR:
        return lane % 16 >= value ? lane - value : SIM_NO_LANE;
    case SIM_DPP_ROW_ROR:
        return row + (lane - value) % 16;
    case SIM_DPP_WAVE_SHL:
        return lane < 63 ? lane + 1 : SIM_NO_LANE;
    case SIM_DPP_WAVE_SHR:
        return lane > 0 ? lane - 1 : SIM_NO_LANE;
    case SIM_DPP_WAVE_ROL:
        return (lane + 1) % SIM_LANES;
    case SIM_DPP_WAVE_ROR:
        return (lane - 1) % SIM_LANES;
    case SIM_DPP_ROW_MIRROR:
        return lane ^ 15;
    case SIM_DPP_ROW_HALF_MIRROR:
        return lane ^ 7;
    case SIM_DPP_ROW_BCAST:
        return row_broadcast_source(value, lane);
    case SIM_DPP_ROW_NEWBCAST:
    case SIM_DPP_ROW_SHARE:
        return row + value % 16;
    case SIM_DPP_ROW_XMASK:
        return lane ^ value % 16;
    case SIM_DPP_8:
        return (lane & 56) + (value >> 3 * (lane % 8) & 7);
    default:
        return lane;
    }
}

static void read_from(sim_wave *wave, const sim_inst *inst, uint64_t lane) {
    const sim_operand *source = &inst->operands[1];
    sim_set_scalar(wave, &inst->operands[0],
                   sim_is_vector(source) ? sim_planes(wave, source)[0][lane % wave->arch->lanes]
                                         : sim_scalar(wave, source));
}

static void read_lane(sim_wave *wave, const sim_inst *inst) {
    read_from(wave, inst, sim_scalar(wave, &inst->operands[2]));
}

static void read_first_lane(sim_wave *wave, const sim_inst *inst) {
    read_from(wave, inst, sim_exec(wave) ? (uint64_t)sim_lowest_bit(sim_exec(wave)) : 0);
}

static void write_lane(sim_wave *wave, const sim_inst *inst) {
    sim_planes(wave,
               &inst->operands[0])[0][sim_scalar(wave, &inst->operands[2]) % wave->arch->lanes] =
        (uint32_t)sim_scalar(wave, &inst->operands[1]);
}

/* Swaps the first register's odd runs of `variant` lanes with the second's even runs; with a
 * variant of 0, the whole registers. */
static void swap(sim_wave *wave, const sim_inst *inst) {
    const unsigned run = inst->opcode->variant;
    uint32_t *first = *sim_planes(wave, &inst->operands[0]);
    uint32_t *second = *sim_planes(wave, &inst->operands[1]);
    sim_plane old_first;
    sim_plane old_second;
    memcpy(old_first, first, sizeof old_first);
    memcpy(old_second, second, sizeof old_second);
    SIM_EACH_LANE(lane, sim_exec(wave)) {
        if (!run || lane & run) {
            first[lane] = old_second[lane - run];
        }
        if (!(lane & run)) {
            second[lane] = old_first[lane + run];
        }
    }
}

static void swap_halves(sim_wave *wave, const sim_inst *inst) {
    uint32_t *first = *sim_planes(wave, &inst->operands[0]);
    uint32_t *second = *sim_planes(wave, &inst->operands[1]);
    const unsigned first_shift = inst->operands[0].part == SIM_PART_WORD_1 ? 16 : 0;
    const unsigned second_shift = inst->operands[1].part == SIM_PART_WORD_1 ? 16 : 0;
    SIM_EACH_LANE(lane, sim_exec(wave)) {
        const uint32_t change =
            (first[lane] >> first_shift ^ second[lane] >> second_shift) & 0xffff;
        first[lane] ^= change << first_shift;
        second[lane] ^= change << second_shift;
    }
}

/* Each lane picks one of its own row of 16, or with a variant of 16, one of the other row. A vector
 * operand holds the choice, or else two scalars hold four bits for each lane. The two bits of
 * op_sel are DPP's fi and bound_ctrl. */
static void permute(sim_wave *wave, const sim_inst *inst) {
    const sim_operand *choices = &inst->operands[2];
    const uint64_t nibbles = (uint32_t)sim_scalar(wave, choices) | sim_scalar(wave, choices + 1)
                                                                       << 32;
    const uint64_t readable = inst->modifiers.op_sel & 1 ? wave->lanes : sim_exec(wave);
    const uint32_t *data = *sim_planes(wave, &inst->operands[1]);
    sim_plane result;
    uint64_t written = 0;
    SIM_EACH_LANE(lane, sim_exec(wave)) {
        const uint64_t choice = sim_is_vector(choices) ? sim_planes(wave, choices)[0][lane]
                                                       : nibbles >> 4 * (lane % 16);
        const uint64_t from = ((lane & 48) ^ inst->opcode->variant) + choice % 16;
        const bool valid = readable >> from & 1;
        result[lane] = valid ? data[from] : 0;
        written |= (uint64_t)(valid || inst->modifiers.op_sel & 2) << lane;
    }
    sim_plane_merge(*sim_planes(wave, &inst->operands[0]), result, written);
}

#define PERMUTE(name, row)                     \
    {name,                                     \
     permute,                                  \
     SIM_UNIT_VALU,                            \
     .results = 1,                             \
     .flags = SIM_READS_RESULT | SIM_PERMUTES, \
     .variant = (row)}
#define SWAP(name, run) \
    {name, swap, SIM_UNIT_VALU, .results = 2, .flags = SIM_READS_RESULT, .variant = (run)}

const sim_opcode sim_crosslane_opcodes[] = {
    {"v_readlane_b32", read_lane, SIM_UNIT_VALU, .results = 1, .flags = SIM_IGNORES_EXEC},
    {"v_readfirstlane_b32", read_first_lane, SIM_UNIT_VALU, .results = 1},
    {"v_writelane_b32", write_lane, SIM_UNIT_VALU, .results = 1,
     .flags = SIM_IGNORES_EXEC | SIM_READS_RESULT},
    SWAP("v_swap_b32", 0),
    SWAP("v_permlane16_swap_b32", 16),
    SWAP("v_permlane32_swap_b32", 32),
    {"v_swap_b16", swap_halves, SIM_UNIT_VALU, .results = 2, .flags = SIM_READS_RESULT},
    PERMUTE("v_permlane16_b32", 0),
    PERMUTE("v_permlanex16_b32", 16),
    PERMUTE("v_permlane16_var_b32", 0),
    PERMUTE("v_permlanex16_var_b32", 16),
    {0},
};
