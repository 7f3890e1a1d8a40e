/* Scalar loads. Each dword goes to memory as if a lane of its own had asked for it. */
#include "isa/bits.h"
#include "isa/wave.h"

#include <string.h>

enum { MAX_DWORDS = 16 };

static void load_dwords(sim_wave *wave, const sim_inst *inst, uint64_t address, uint64_t dwords) {
    const sim_operand *result = &inst->operands[0];
    uint64_t addresses[SIM_LANES] = {0};
    for (uint64_t i = 0; i < MAX_DWORDS; ++i) {
        addresses[i] = (address & ~3ULL) + 4 * i;
    }
    sim_plane data = {0};
    const sim_transfer transfer = {
        .kind = SIM_LOAD,
        .bytes = 4,
        .lanes = sim_low_bits(SIM_MIN(dwords, result->count)),
        .addresses = addresses,
        .data = &data,
    };
    if (sim_access(wave, &transfer) && !sim_is_vector(result)) {
        memcpy(&wave->s[result->reg], data, result->count * sizeof data[0]);
    }
}

static uint64_t offset_of(const sim_wave *wave, const sim_inst *inst) {
    return sim_scalar(wave, &inst->operands[2]) + (uint64_t)inst->modifiers.offset;
}

static void load(sim_wave *wave, const sim_inst *inst) {
    load_dwords(wave, inst, sim_scalar(wave, &inst->operands[1]) + offset_of(wave, inst),
                MAX_DWORDS);
}

static void buffer_load(sim_wave *wave, const sim_inst *inst) {
    const uint64_t first = sim_scalar(wave, &inst->operands[1]);
    const uint64_t stride = first >> 48 & 0x3fff;
    const uint64_t bytes = wave->s[(inst->operands[1].reg + 2) % SIM_V0] * (stride ? stride : 1);
    const uint64_t offset = offset_of(wave, inst);
    load_dwords(wave, inst, (first & sim_low_bits(48)) + offset,
                offset < bytes ? (bytes - offset) / 4 : 0);
}

static void read_clock(sim_wave *wave, const sim_inst *inst) {
    sim_set_scalar(wave, &inst->operands[0], wave->clock);
}

static void invalidate(sim_wave *wave, const sim_inst *inst) {
    (void)inst;
    sim_wave_fence(wave, SIM_INVALIDATE_SCALAR);
}

#define LOAD(name, function) {name, function, SIM_UNIT_SMEM, .results = 1, .flags = SIM_LOADS}
#define LOADS(width) LOAD("s_load_" width, load), LOAD("s_buffer_load_" width, buffer_load)

const sim_opcode sim_smem_opcodes[] = {
    LOADS("dword"),
    LOADS("dwordx2"),
    LOADS("dwordx4"),
    LOADS("dwordx8"),
    LOADS("dwordx16"),
    {"s_memtime", read_clock, SIM_UNIT_SMEM, .results = 1},
    {"s_memrealtime", read_clock, SIM_UNIT_SMEM, .results = 1},
    {"s_dcache_inv", invalidate, SIM_UNIT_SMEM, .flags = SIM_FENCE},
    {"s_dcache_inv_vol", invalidate, SIM_UNIT_SMEM, .flags = SIM_FENCE},
    {0},
};
