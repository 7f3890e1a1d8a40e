#include "isa/transfer.h"

#include "isa/bits.h"
#include "isa/floats.h"

static float f32(uint64_t bits) {
    return sim_f32_value((uint32_t)bits);
}

static uint64_t add_f16(uint64_t a, uint64_t b) {
    return sim_f16_round((double)sim_f16_value((uint32_t)a) + sim_f16_value((uint32_t)b));
}

static uint64_t add_bf16(uint64_t a, uint64_t b) {
    return sim_bf16_round(sim_bf16_value((uint32_t)a) + sim_bf16_value((uint32_t)b));
}

#define UPDATES(X)                                                                   \
    X(SIM_SWAP, data)                                                                \
    X(SIM_COMPARE_SWAP, old == other ? data : old)                                   \
    X(SIM_ADD, old + data)                                                           \
    X(SIM_SUB, old - data)                                                           \
    X(SIM_REVERSE_SUB, data - old)                                                   \
    X(SIM_MIN_I32, (int32_t)data < (int32_t)old ? data : old)                        \
    X(SIM_MAX_I32, (int32_t)data > (int32_t)old ? data : old)                        \
    X(SIM_MIN_I64, (int64_t)data < (int64_t)old ? data : old)                        \
    X(SIM_MAX_I64, (int64_t)data > (int64_t)old ? data : old)                        \
    X(SIM_MIN_UNSIGNED, SIM_MIN(old, data))                                          \
    X(SIM_MAX_UNSIGNED, SIM_MAX(old, data))                                          \
    X(SIM_AND, (old & data))                                                         \
    X(SIM_OR, old | data)                                                            \
    X(SIM_XOR, old ^ data)                                                           \
    X(SIM_INCREMENT, old >= data ? 0 : old + 1)                                      \
    X(SIM_DECREMENT, old == 0 || old > data ? data : old - 1)                        \
    X(SIM_SUB_IF_ENOUGH, old >= data ? old - data : old)                             \
    X(SIM_SUB_SATURATING, old >= data ? old - data : 0)                              \
    X(SIM_ADD_F32, sim_f32_bits(f32(old) + f32(data)))                               \
    X(SIM_MIN_F32, sim_f32_bits(fminf(f32(old), f32(data))))                         \
    X(SIM_MAX_F32, sim_f32_bits(fmaxf(f32(old), f32(data))))                         \
    X(SIM_ADD_F64, sim_f64_bits(sim_f64_value(old) + sim_f64_value(data)))           \
    X(SIM_MIN_F64, sim_f64_bits(fmin(sim_f64_value(old), sim_f64_value(data))))      \
    X(SIM_MAX_F64, sim_f64_bits(fmax(sim_f64_value(old), sim_f64_value(data))))      \
    X(SIM_ADD_PACKED_F16, add_f16(old, data) | add_f16(old >> 16, data >> 16) << 16) \
    X(SIM_ADD_PACKED_BF16, add_bf16(old, data) | add_bf16(old >> 16, data >> 16) << 16)

#define FUNCTION(operation, expression)                                               \
    static uint64_t update_##operation(uint64_t old, uint64_t data, uint64_t other) { \
        (void)old, (void)other;                                                       \
        return (expression);                                                          \
    }
UPDATES(FUNCTION)

#define ENTRY(operation, expression) [operation] = update_##operation,

sim_update *sim_atomic_update(sim_atomic operation) {
    static sim_update *const updates[SIM_ATOMICS] = {UPDATES(ENTRY)};
    return updates[operation];
}

/* Buffer and scalar instructions name their data first, and the rest after the address. */
unsigned sim_first_data_operand(const sim_inst *inst) {
    const bool first = inst->opcode->unit == SIM_UNIT_SMEM || inst->opcode->name[0] == 'b';
    return first ? 0 : inst->results + 1U;
}

bool sim_is_data_operand(const sim_inst *inst, unsigned index) {
    const unsigned first = sim_first_data_operand(inst);
    return inst->flags & (SIM_STORES | SIM_ATOMIC) &&
           (inst->opcode->unit == SIM_UNIT_LDS ? index >= first : index == first);
}

/* CDNA has ECC in its registers, so a d16 load zeroes the other half ("16-bit Memory Operations" in
 * its guides). RDNA keeps it. */
void sim_place_narrow(const sim_wave *wave, const sim_inst *inst, sim_plane plane) {
    const uint32_t variant = inst->opcode->variant;
    if (!(variant & (SIM_SIGNED | SIM_LOW_HALF | SIM_HIGH_HALF))) {
        return;
    }
    const unsigned spare_bits = variant & SIM_SIGNED ? 32 - 8 * sim_width_bytes(inst) : 0;
    const uint32_t keep = variant & SIM_LOW_HALF ? 0xffff : UINT32_MAX;
    const unsigned shift = variant & SIM_HIGH_HALF ? 16 : 0;
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        plane[lane] = ((uint32_t)((int32_t)(plane[lane] << spare_bits) >> spare_bits) & keep)
                      << shift;
    }
    if (inst->flags & SIM_KEEPS_HALF) {
        const uint32_t *old = *sim_planes(wave, &inst->operands[0]);
        SIM_EACH_LANE(lane, sim_exec(wave)) {
            plane[lane] |= old[lane] & 0xffff0000 >> shift;
        }
    }
}

sim_plane *sim_store_data(const sim_wave *wave, const sim_inst *inst, const sim_operand *data,
                          sim_plane *spare) {
    sim_plane *planes = sim_planes(wave, data);
    if (!(inst->opcode->variant & SIM_HIGH_HALF)) {
        return planes;
    }
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        spare[0][lane] = planes[0][lane] >> 16;
    }
    return spare;
}
