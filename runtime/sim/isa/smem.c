/* Scalar loads, stores and atomics. Each dword goes to memory as if a lane of its own had asked for
 * it. */
#include "isa/bits.h"
#include "isa/transfer.h"

#include <string.h>

enum { MAX_DWORDS = 16 };

static bool move_dwords(sim_wave *wave, sim_transfer transfer, uint64_t address, uint64_t count) {
    uint64_t addresses[SIM_LANES] = {0};
    for (uint64_t i = 0; i < MAX_DWORDS; ++i) {
        addresses[i] = (address & -(uint64_t)SIM_MIN(transfer.bytes, 4)) + 4 * i;
    }
    transfer.addresses = addresses;
    transfer.lanes = sim_low_bits(count);
    return sim_access(wave, &transfer);
}

static void load_dwords(sim_wave *wave, const sim_inst *inst, uint64_t address, uint64_t dwords) {
    const sim_operand *result = &inst->operands[0];
    sim_plane data = {0};
    const sim_transfer transfer = {.kind = SIM_LOAD, .bytes = sim_width_bytes(inst), .data = &data};
    if (move_dwords(wave, transfer, address, SIM_MIN(dwords, result->count)) &&
        !sim_is_vector(result)) {
        sim_place_narrow(wave, inst, data);
        memcpy(&wave->s[result->reg], data, result->count * sizeof data[0]);
    }
}

static uint64_t offset_of(const sim_wave *wave, const sim_inst *inst) {
    return sim_scalar(wave, &inst->operands[2]) + (uint64_t)inst->modifiers.offset;
}

static uint64_t address_of(const sim_wave *wave, const sim_inst *inst) {
    return sim_scalar(wave, &inst->operands[1]) + offset_of(wave, inst);
}

static void load(sim_wave *wave, const sim_inst *inst) {
    load_dwords(wave, inst, address_of(wave, inst), MAX_DWORDS);
}

static uint32_t data_dword(const sim_wave *wave, const sim_inst *inst, unsigned index) {
    return wave->s[(inst->operands[0].reg + index) % SIM_V0];
}

static void store(sim_wave *wave, const sim_inst *inst) {
    const unsigned count = sim_width_bytes(inst) / 4;
    sim_plane data = {0};
    for (unsigned i = 0; i < count; ++i) {
        data[i] = data_dword(wave, inst, i);
    }
    move_dwords(wave, (sim_transfer){.kind = SIM_STORE, .bytes = 4, .data = &data},
                address_of(wave, inst), count);
}

static void update(sim_wave *wave, const sim_inst *inst) {
    const unsigned bytes = sim_width_bytes(inst);
    sim_plane data[4] = {{0}};
    for (unsigned i = 0; i < inst->operands[0].count && i < 4; ++i) {
        data[i][0] = data_dword(wave, inst, i);
    }
    const sim_transfer transfer = {.kind = SIM_UPDATE,
                                   .bytes = bytes,
                                   .data = data,
                                   .update = sim_atomic_update(sim_atomic_of(inst)),
                                   .other = data + bytes / 4};
    if (move_dwords(wave, transfer, address_of(wave, inst), 1) && inst->results) {
        sim_operand result = inst->operands[0];
        result.count = (uint8_t)(bytes / 4);
        sim_set_scalar(wave, &result, data[0][0] | (uint64_t)data[1][0] << 32);
    }
}

static void buffer_load(sim_wave *wave, const sim_inst *inst) {
    const uint64_t first = sim_scalar(wave, &inst->operands[1]);
    const uint64_t stride = first >> 48 & 0x3fff;
    const uint64_t bytes = wave->s[(inst->operands[1].reg + 2) % SIM_V0] * (stride ? stride : 1);
    const uint64_t offset = offset_of(wave, inst);
    load_dwords(wave, inst, (first & sim_low_bits(48)) + offset,
                offset < bytes ? (bytes - offset) / sim_width_bytes(inst) : 0);
}

static void read_clock(sim_wave *wave, const sim_inst *inst) {
    sim_set_scalar(wave, &inst->operands[0], wave->clock);
}

static void invalidate(sim_wave *wave, const sim_inst *inst) {
    (void)inst;
    sim_wave_fence(wave, SIM_INVALIDATE_SCALAR);
}

#define LOAD(name, function, how) \
    {name, function, SIM_UNIT_SMEM, .results = 1, .flags = SIM_LOADS, .variant = (how)}
#define LOADS_OF(width, how) \
    LOAD("s_load_" width, load, how), LOAD("s_buffer_load_" width, buffer_load, how)
#define LOADS(width) LOADS_OF(width, 4)
#define STORE(width, bytes) \
    {"s_store_" width, store, SIM_UNIT_SMEM, .flags = SIM_STORES, .variant = (bytes)}
#define ATOMIC(name, operation, bytes)       \
    {"s_atomic_" name,                       \
     update,                                 \
     SIM_UNIT_SMEM,                          \
     .results = 1,                           \
     .flags = SIM_ATOMIC | SIM_READS_RESULT, \
     .variant = SIM_ATOMIC_VARIANT(operation, bytes)}
#define ATOMICS(name, narrow, wide) ATOMIC(name, narrow, 4), ATOMIC(name "_x2", wide, 8)

const sim_opcode sim_smem_opcodes[] = {
    LOADS("dword"),
    LOADS("dwordx2"),
    LOADS("dwordx4"),
    LOADS("dwordx8"),
    LOADS("dwordx16"),
    LOADS_OF("u8", 1),
    LOADS_OF("i8", 1 | SIM_SIGNED),
    LOADS_OF("u16", 2),
    LOADS_OF("i16", 2 | SIM_SIGNED),
    STORE("dword", 4),
    STORE("dwordx2", 8),
    STORE("dwordx4", 16),
    ATOMICS("swap", SIM_SWAP, SIM_SWAP),
    ATOMICS("cmpswap", SIM_COMPARE_SWAP, SIM_COMPARE_SWAP),
    ATOMICS("add", SIM_ADD, SIM_ADD),
    ATOMICS("sub", SIM_SUB, SIM_SUB),
    ATOMICS("smin", SIM_MIN_I32, SIM_MIN_I64),
    ATOMICS("smax", SIM_MAX_I32, SIM_MAX_I64),
    ATOMICS("umin", SIM_MIN_UNSIGNED, SIM_MIN_UNSIGNED),
    ATOMICS("umax", SIM_MAX_UNSIGNED, SIM_MAX_UNSIGNED),
    ATOMICS("and", SIM_AND, SIM_AND),
    ATOMICS("or", SIM_OR, SIM_OR),
    ATOMICS("xor", SIM_XOR, SIM_XOR),
    ATOMICS("inc", SIM_INCREMENT, SIM_INCREMENT),
    ATOMICS("dec", SIM_DECREMENT, SIM_DECREMENT),
    {"s_memtime", read_clock, SIM_UNIT_SMEM, .results = 1},
    {"s_memrealtime", read_clock, SIM_UNIT_SMEM, .results = 1},
    {"s_dcache_inv", invalidate, SIM_UNIT_SMEM, .flags = SIM_FENCE},
    {"s_dcache_inv_vol", invalidate, SIM_UNIT_SMEM, .flags = SIM_FENCE},
    {0},
};
