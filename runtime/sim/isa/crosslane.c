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
        return row + value % 16;
    default:
        return lane;
    }
}

static void read_from(sim_wave *wave, const sim_inst *inst, uint64_t lane) {
    const sim_operand *source = &inst->operands[1];
    sim_set_scalar(wave, &inst->operands[0],
                   sim_is_vector(source) ? sim_planes(wave, source)[0][lane % SIM_LANES]
                                         : sim_scalar(wave, source));
}

static void read_lane(sim_wave *wave, const sim_inst *inst) {
    read_from(wave, inst, sim_scalar(wave, &inst->operands[2]));
}

static void read_first_lane(sim_wave *wave, const sim_inst *inst) {
    read_from(wave, inst, sim_exec(wave) ? (uint64_t)sim_lowest_bit(sim_exec(wave)) : 0);
}

static void write_lane(sim_wave *wave, const sim_inst *inst) {
    sim_planes(wave, &inst->operands[0])[0][sim_scalar(wave, &inst->operands[2]) % SIM_LANES] =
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
    {0},
};
