/* The drivers of vector opcodes, after the "Vector ALU Operations" chapter of the ISA guides. */
#include "isa/valu.h"

static bool is_wide(sim_type type) {
    return type >= SIM_TYPE_u64 && type <= SIM_TYPE_f64;
}

static unsigned source_count(const sim_opcode *opcode) {
    unsigned count = 0;
    while (count < 3 && opcode->types[count + 1] != SIM_TYPE_none) {
        ++count;
    }
    return count;
}

void sim_plane_merge(sim_plane to, const sim_plane from, uint64_t mask) {
    if (mask == SIM_ALL_LANES) {
        memmove(to, from, sizeof(sim_plane));
        return;
    }
    if (mask == UINT32_MAX) {
        memmove(to, from, sizeof(sim_plane) / 2);
        return;
    }
    SIM_EACH_LANE(lane, mask) {
        to[lane] = from[lane];
    }
}

static const uint32_t *broadcast(sim_plane plane, uint32_t value) {
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        plane[lane] = value;
    }
    return plane;
}

/* Dword 0 or 1 of an operand. */
static const uint32_t *fetch(const sim_wave *wave, const sim_operand *operand, unsigned dword,
                             sim_plane spare) {
    if (sim_is_vector(operand)) {
        return sim_planes(wave, operand)[dword < operand->count ? dword : 0];
    }
    return broadcast(spare, (uint32_t)(sim_scalar(wave, operand) >> 32 * dword));
}

static unsigned part_shift(sim_part part) {
    return part >= SIM_PART_WORD_0 ? 16 * (part - SIM_PART_WORD_0) : 8 * (part - SIM_PART_BYTE_0);
}

static unsigned part_bits(sim_part part) {
    return part >= SIM_PART_WORD_0 ? 16 : 8;
}

static const uint32_t *select_part(const uint32_t *from, sim_part part, bool sext, sim_plane to) {
    const unsigned down = 32 - part_bits(part);
    const unsigned up = down - part_shift(part);
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        const uint32_t top = from[lane] << up;
        to[lane] = sext ? (uint32_t)((int32_t)top >> down) : top >> down;
    }
    return to;
}

static const uint32_t *change_sign(const uint32_t *from, sim_type type, bool abs, bool neg,
                                   sim_plane to) {
    const uint32_t sign = sim_type_is_half(type) ? 0x8000 : 0x80000000;
    const uint32_t keep = abs ? ~sign : UINT32_MAX;
    const uint32_t flip = neg ? sign : 0;
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        to[lane] = (from[lane] & keep) ^ flip;
    }
    return to;
}

static const uint32_t *flush(const uint32_t *from, sim_plane to) {
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        to[lane] = sim_f32_flush(from[lane]);
    }
    return to;
}

static void flush_source(sim_lanes *l, unsigned i, sim_type type) {
    if (type == SIM_TYPE_f32 && !(l->wave->mode & SIM_MODE_F32_DENORMAL_INPUTS)) {
        l->low[i] = flush(l->low[i], l->spare[i][0]);
    }
}

/* Moves the first source between lanes. Returns the lanes that get a result. */
static uint64_t apply_dpp(sim_lanes *l, bool wide) {
    const sim_modifiers *modifiers = &l->inst->modifiers;
    const uint64_t exec = sim_exec(l->wave);
    const uint64_t readable = modifiers->fi ? l->wave->lanes : exec;
    sim_plane moved[2];
    uint64_t enabled = 0;
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        const unsigned from = sim_dpp_source(modifiers, lane);
        const bool valid = from != SIM_NO_LANE && readable >> from & 1;
        moved[0][lane] = valid ? l->low[0][from] : 0;
        moved[1][lane] = valid && wide ? l->high[0][from] : 0;
        const bool chosen =
            modifiers->row_mask >> lane / 16 & modifiers->bank_mask >> lane / 4 % 4 & 1;
        enabled |= (uint64_t)(chosen && (valid || modifiers->bound_ctrl)) << lane;
    }
    memcpy(l->spare[0], moved, sizeof moved);
    l->low[0] = l->spare[0][0];
    l->high[0] = l->spare[0][1];
    return exec & enabled;
}

static void modify_source(sim_lanes *l, unsigned i, const sim_operand *operand, sim_type type) {
    const sim_modifiers *modifiers = &l->inst->modifiers;
    sim_part part = i < 2 ? (sim_part)modifiers->src_sel[i] : SIM_PART_DWORD;
    if (operand->part) {
        part = operand->part;
    } else if (sim_type_is_half(type) && modifiers->op_sel >> i & 1) {
        part = SIM_PART_WORD_1;
    }
    if (part != SIM_PART_DWORD) {
        l->low[i] = select_part(l->low[i], part, operand->sext, l->spare[i][0]);
    }
    if (operand->abs || operand->neg) {
        const uint32_t **top = is_wide(type) ? &l->high[i] : &l->low[i];
        *top = change_sign(*top, type, operand->abs, operand->neg, l->spare[i][is_wide(type)]);
    }
    flush_source(l, i, type);
}

/* Returns the lanes that get a result. */
static uint64_t gather_sources(sim_lanes *l) {
    const sim_inst *inst = l->inst;
    const unsigned count = source_count(inst->opcode);
    uint64_t enabled = sim_exec(l->wave);
    l->mask_in = sim_vcc(l->wave);
    for (unsigned i = 0; i < count; ++i) {
        const sim_type type = inst->opcode->types[i + 1];
        const bool accumulator = inst->flags & SIM_ACCUMULATES && i + 1 == count;
        const sim_operand *operand = &inst->operands[accumulator ? 0 : inst->results + i];
        if (type == SIM_TYPE_mask) {
            l->mask_in = sim_scalar(l->wave, operand);
            continue;
        }
        l->low[i] = fetch(l->wave, operand, 0, l->spare[i][0]);
        l->high[i] = is_wide(type) ? fetch(l->wave, operand, 1, l->spare[i][1]) : l->low[i];
        if (i == 0 && inst->modifiers.dpp) {
            enabled = apply_dpp(l, is_wide(type));
        }
        modify_source(l, i, operand, type);
    }
    return enabled;
}

static double scale_and_clamp(const sim_lanes *l, double value) {
    const sim_modifiers *modifiers = &l->inst->modifiers;
    value *= modifiers->mul ? modifiers->mul : modifiers->div ? 0.5 : 1;
    if (!modifiers->clamp || (isnan(value) && !(l->wave->mode & SIM_MODE_DX10_CLAMP))) {
        return value;
    }
    return value > 1 ? 1 : value > 0 ? value : 0;
}

/* Integer opcodes do their own clamping. */
static void modify_result(sim_lanes *l, sim_type type) {
    const sim_modifiers *modifiers = &l->inst->modifiers;
    for (unsigned lane = 0;
         (modifiers->clamp || modifiers->mul || modifiers->div) && lane < 32 * l->halves; ++lane) {
        const uint32_t low = l->result_low[lane];
        if (type == SIM_TYPE_f16) {
            sim_put_f16(l, lane, scale_and_clamp(l, sim_f16_value(low)));
        } else if (type == SIM_TYPE_f32) {
            sim_put_f32(l, lane, (float)scale_and_clamp(l, sim_f32_value(low)));
        } else if (type == SIM_TYPE_f64) {
            const uint64_t bits = low | (uint64_t)l->result_high[lane] << 32;
            sim_put_f64(l, lane, scale_and_clamp(l, sim_f64_value(bits)));
        }
    }
    if (type == SIM_TYPE_f32 && !(l->wave->mode & SIM_MODE_F32_DENORMAL_RESULTS)) {
        flush(l->result_low, l->result_low);
    }
}

static void place_part(sim_plane result, const sim_plane old, sim_part part, sim_unused unused) {
    const unsigned shift = part_shift(part);
    const uint32_t field = (uint32_t)sim_low_bits(part_bits(part)) << shift;
    const uint32_t keep = unused == SIM_UNUSED_PRESERVE ? ~field : 0;
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        result[lane] = unused == SIM_UNUSED_SEXT
                           ? (uint32_t)sim_sign_extend(result[lane], part_bits(part)) << shift
                           : (result[lane] << shift & field) | (old[lane] & keep);
    }
}

static void store_vector(sim_wave *wave, sim_lanes *l, uint64_t enabled) {
    const sim_inst *inst = l->inst;
    const sim_modifiers *modifiers = &inst->modifiers;
    sim_plane *to = sim_planes(wave, &inst->operands[0]);
    modify_result(l, inst->opcode->types[0]);
    if (modifiers->dst_sel != SIM_PART_DWORD) {
        place_part(l->result_low, to[0], (sim_part)modifiers->dst_sel,
                   (sim_unused)modifiers->dst_unused);
    } else if (inst->flags & SIM_KEEPS_HALF) {
        const bool high = inst->opcode->variant || inst->operands[0].part == SIM_PART_WORD_1 ||
                          modifiers->op_sel >> source_count(inst->opcode) & 1;
        place_part(l->result_low, to[0], high ? SIM_PART_WORD_1 : SIM_PART_WORD_0,
                   SIM_UNUSED_PRESERVE);
    }
    sim_plane_merge(to[0], l->result_low, enabled);
    if (is_wide(inst->opcode->types[0]) && inst->operands[0].count > 1) {
        sim_plane_merge(to[1], l->result_high, enabled);
    }
}

static void start_lanes(sim_lanes *l, const sim_wave *wave, const sim_inst *inst) {
    l->wave = wave;
    l->inst = inst;
    l->halves = inst->mask_registers;
    l->mask_out = 0;
}

/* Returns the lanes that get a result. */
static uint64_t compute(sim_lanes *l, const sim_wave *wave, const sim_inst *inst) {
    start_lanes(l, wave, inst);
    const uint64_t enabled = gather_sources(l);
    inst->opcode->lanes(l);
    return enabled;
}

void sim_valu_execute(sim_wave *wave, const sim_inst *inst) {
    sim_lanes l;
    const uint64_t enabled = compute(&l, wave, inst);
    const bool compares = inst->opcode->types[0] == SIM_TYPE_mask;
    if (!compares) {
        store_vector(wave, &l, enabled);
    }
    if (compares || inst->results == 2) {
        sim_set_scalar(wave, &inst->operands[inst->results - 1], l.mask_out & enabled);
    }
    if (inst->flags & SIM_WRITES_EXEC) {
        sim_set_pair(wave, SIM_EXEC, l.mask_out & enabled);
    }
}

void sim_valu_execute_dual(sim_wave *wave, const sim_inst *inst) {
    sim_lanes halves[2];
    for (unsigned i = 0; i < 2; ++i) {
        compute(&halves[i], wave, &inst->pair[i]);
        sim_note_executed(&inst->pair[i]);
    }
    for (unsigned i = 0; i < 2; ++i) {
        store_vector(wave, &halves[i], sim_exec(wave));
    }
}

/* A 16-bit result clears the rest of its register, and a comparison sets SCC. */
static void execute_on_scalars(sim_wave *wave, const sim_inst *inst) {
    sim_lanes l;
    compute(&l, wave, inst);
    if (inst->results) {
        modify_result(&l, inst->opcode->types[0]);
        sim_set_scalar(wave, &inst->operands[0], l.result_low[0]);
    } else {
        wave->s[SIM_SCC] = l.mask_out & 1;
    }
}

void sim_valu_make_scalar(sim_opcode *opcode) {
    const bool compares = opcode->types[0] == SIM_TYPE_mask;
    opcode->execute = execute_on_scalars;
    opcode->unit = opcode->name[0] == 's' ? SIM_UNIT_SALU : SIM_UNIT_VALU;
    opcode->results = !compares;
    opcode->flags =
        (opcode->flags & SIM_ACCUMULATES) | SIM_SCALAR_RESULT | (compares ? SIM_WRITES_SCC : 0);
}

static void compute_half(sim_lanes *l, int32_t selects, int32_t negates) {
    const sim_opcode *opcode = l->inst->opcode;
    for (unsigned i = 0; i < source_count(opcode); ++i) {
        const sim_type type = opcode->types[i + 1];
        const unsigned high = selects >> i & 1;
        uint32_t *spare = l->spare[i][0];
        l->low[i] =
            fetch(l->wave, &l->inst->operands[1 + i], sim_type_is_half(type) ? 0 : high, spare);
        if (sim_type_is_half(type) && high) {
            l->low[i] = select_part(l->low[i], SIM_PART_WORD_1, false, spare);
        }
        if (negates >> i & 1) {
            l->low[i] = change_sign(l->low[i], type, false, true, spare);
        }
        flush_source(l, i, type);
    }
    opcode->lanes(l);
    modify_result(l, opcode->types[0]);
}

void sim_valu_execute_packed(sim_wave *wave, const sim_inst *inst) {
    sim_lanes l;
    start_lanes(&l, wave, inst);
    sim_plane first;
    compute_half(&l, inst->modifiers.op_sel, inst->modifiers.neg_lo);
    memcpy(first, l.result_low, sizeof first);
    compute_half(&l, inst->modifiers.op_sel_hi, inst->modifiers.neg_hi);
    sim_plane *to = sim_planes(wave, &inst->operands[0]);
    if (inst->operands[0].count == 1) {
        place_part(l.result_low, first, SIM_PART_WORD_1, SIM_UNUSED_PRESERVE);
        sim_plane_merge(to[0], l.result_low, sim_exec(wave));
    } else {
        sim_plane_merge(to[0], first, sim_exec(wave));
        sim_plane_merge(to[1], l.result_low, sim_exec(wave));
    }
}
