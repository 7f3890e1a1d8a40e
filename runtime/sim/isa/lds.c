/* The data share instructions, after the "Data Share Operations" chapter of the ISA guides. */
#include "isa/transfer.h"

#include <string.h>

/* Marks read2 and write2 whose offsets count 64 elements, and gives a transposing read's element
 * size in bytes. They share the bits of an atomic's operation. */
#define DETAIL(value) ((value) << SIM_ATOMIC_SHIFT)

static unsigned detail_of(const sim_inst *inst) {
    return inst->opcode->variant >> SIM_ATOMIC_SHIFT;
}

static sim_transfer prepare(const sim_wave *wave, const sim_inst *inst, sim_access_kind kind,
                            int32_t offset, uint64_t *addresses) {
    const uint32_t *bases = *sim_planes(wave, &inst->operands[inst->results]);
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        addresses[lane] = (uint32_t)(bases[lane] + (uint32_t)offset);
    }
    return (sim_transfer){.space = SIM_LDS,
                          .kind = kind,
                          .bytes = sim_width_bytes(inst),
                          .lanes = sim_exec(wave),
                          .addresses = addresses};
}

static int32_t paired_offset(const sim_inst *inst, unsigned which) {
    const int32_t elements = which ? inst->modifiers.offset1 : inst->modifiers.offset0;
    return elements * (int32_t)(sim_width_bytes(inst) * detail_of(inst));
}

static void read_one(sim_wave *wave, const sim_inst *inst) {
    uint64_t addresses[SIM_LANES];
    sim_transfer transfer = prepare(wave, inst, SIM_LOAD, inst->modifiers.offset, addresses);
    sim_plane *result = sim_planes(wave, &inst->operands[0]);
    if (transfer.bytes >= 4) {
        transfer.data = result;
        sim_access(wave, &transfer);
        return;
    }
    sim_plane narrow = {0};
    transfer.data = &narrow;
    sim_access(wave, &transfer);
    sim_place_narrow(wave, inst, narrow);
    sim_plane_merge(*result, narrow, transfer.lanes);
}

static void read_two(sim_wave *wave, const sim_inst *inst) {
    const size_t dwords = sim_width_bytes(inst) / 4;
    sim_plane read[4];
    for (unsigned i = 0; i < 2; ++i) {
        uint64_t addresses[SIM_LANES];
        sim_transfer transfer = prepare(wave, inst, SIM_LOAD, paired_offset(inst, i), addresses);
        transfer.data = read + i * dwords;
        if (!sim_access(wave, &transfer)) {
            return;
        }
    }
    for (size_t i = 0; i < 2 * dwords; ++i) {
        sim_plane_merge(sim_planes(wave, &inst->operands[0])[i], read[i], sim_exec(wave));
    }
}

/* Each 16 lanes read 8 bytes apiece, and exchange them as the columns of a matrix. */
static void read_transposed(sim_wave *wave, const sim_inst *inst) {
    if (sim_exec(wave) != SIM_ALL_LANES) {
        sim_wave_fail(wave, SIM_FAULT_INSTRUCTION, SIM_NO_LANE,
                      "a transposing read needs every lane to be active");
        return;
    }
    uint64_t addresses[SIM_LANES];
    sim_transfer transfer = prepare(wave, inst, SIM_LOAD, inst->modifiers.offset, addresses);
    sim_plane read[2] = {{0}};
    transfer.data = read;
    sim_access(wave, &transfer);
    const unsigned bits = 8 * detail_of(inst);
    const unsigned count = 64 / bits;
    sim_plane *result = sim_planes(wave, &inst->operands[0]);
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        uint64_t value = 0;
        for (unsigned i = 0; i < count; ++i) {
            const unsigned from = (lane & 48) + 16 / count * i + lane % 16 / count;
            const unsigned first = lane % count * bits;
            value |= (uint64_t)(read[first / 32][from] >> first % 32 & ((1U << bits) - 1))
                     << i * bits;
        }
        result[0][lane] = (uint32_t)value;
        result[1][lane] = (uint32_t)(value >> 32);
    }
}

static bool write_at(sim_wave *wave, const sim_inst *inst, int32_t offset, unsigned operand) {
    uint64_t addresses[SIM_LANES];
    sim_plane spare;
    sim_transfer transfer = prepare(wave, inst, SIM_STORE, offset, addresses);
    transfer.data = sim_store_data(wave, inst, &inst->operands[operand], &spare);
    return sim_access(wave, &transfer);
}

static void write_one(sim_wave *wave, const sim_inst *inst) {
    write_at(wave, inst, inst->modifiers.offset, 1);
}

static void write_two(sim_wave *wave, const sim_inst *inst) {
    if (write_at(wave, inst, paired_offset(inst, 0), 1) &&
        inst->modifiers.offset0 != inst->modifiers.offset1) {
        write_at(wave, inst, paired_offset(inst, 1), 2);
    }
}

/* CDNA's ds_cmpst takes what it compares with first, and RDNA's ds_cmpstore takes that second. */
static void atomic(sim_wave *wave, const sim_inst *inst) {
    uint64_t addresses[SIM_LANES];
    sim_transfer transfer = prepare(wave, inst, SIM_UPDATE, inst->modifiers.offset, addresses);
    const sim_operand *first = &inst->operands[inst->results + 1];
    sim_plane data[2];
    const bool reversed = sim_atomic_of(inst) == SIM_COMPARE_SWAP && !sim_is_rdna(wave->arch);
    memcpy(data, sim_planes(wave, first + reversed), sizeof data);
    transfer.data = data;
    transfer.other = sim_planes(wave, first + !reversed);
    transfer.update = sim_atomic_update(sim_atomic_of(inst));
    sim_access(wave, &transfer);
    for (unsigned i = 0; inst->results && i < transfer.bytes / 4; ++i) {
        sim_plane_merge(sim_planes(wave, &inst->operands[0])[i], data[i], transfer.lanes);
    }
}

/* What a lane does with the lane that it addresses. An inactive one gives 0, except to PULL_ANY. */
enum { PULL, PUSH, PULL_ANY };

static void permute(sim_wave *wave, const sim_inst *inst) {
    const uint32_t *addresses = *sim_planes(wave, &inst->operands[1]);
    const uint32_t *data = *sim_planes(wave, &inst->operands[2]);
    const uint64_t exec = sim_exec(wave);
    sim_plane result = {0};
    SIM_EACH_LANE(lane, exec) {
        const uint32_t other =
            (addresses[lane] + (uint32_t)inst->modifiers.offset) / 4 & (wave->arch->lanes - 1);
        if (inst->opcode->variant == PUSH) {
            result[other] = data[lane];
        } else if (exec >> other & 1 || inst->opcode->variant == PULL_ANY) {
            result[lane] = data[other];
        }
    }
    sim_plane_merge(*sim_planes(wave, &inst->operands[0]), result, exec);
}

static void swizzle(sim_wave *wave, const sim_inst *inst) {
    const uint32_t pattern = inst->words[0] & 0xffff;
    if (pattern >= 0xc000) {
        sim_wave_fail(wave, SIM_FAULT_INSTRUCTION, SIM_NO_LANE,
                      "cksim does not know the rotate and FFT swizzles");
        return;
    }
    const uint32_t *data = *sim_planes(wave, &inst->operands[1]);
    const uint64_t exec = sim_exec(wave);
    sim_plane result = {0};
    SIM_EACH_LANE(lane, exec) {
        const uint64_t from =
            pattern & 0x8000
                ? (lane & 60) + (pattern >> 2 * (lane % 4) & 3)
                : (lane & 32) + ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
        result[lane] = exec >> from & 1 ? data[from] : 0;
    }
    sim_plane_merge(*sim_planes(wave, &inst->operands[0]), result, exec);
}

/* clang-format off */
#define READ(name, function, how) \
    {"ds_read" name, function, SIM_UNIT_LDS, .results = 1, .flags = SIM_LOADS, .variant = (how)}
#define WRITE(name, function, how) \
    {"ds_write" name, function, SIM_UNIT_LDS, .flags = SIM_STORES, .variant = (how)}
#define BOTH(name, bytes) READ(name, read_one, bytes), WRITE(name, write_one, bytes)
#define PAIRS(name, bytes, step) \
    READ(name, read_two, (bytes) | DETAIL(step)), WRITE(name, write_two, (bytes) | DETAIL(step))
#define NARROW(name, how)                                \
    READ(name, read_one, how),                           \
    READ(name "_d16", read_one, (how) | SIM_LOW_HALF),   \
    READ(name "_d16_hi", read_one, (how) | SIM_HIGH_HALF)
#define ATOMIC_ROW(name, result_count, operation, bytes)                                   \
    {"ds_" name, atomic, SIM_UNIT_LDS, .results = (result_count), .flags = SIM_ATOMIC,     \
     .variant = SIM_ATOMIC_VARIANT(operation, bytes)}
#define ATOMIC(name, type, operation, bytes) \
    ATOMIC_ROW(name "_" type, 0, operation, bytes), ATOMIC_ROW(name "_rtn_" type, 1, operation, bytes)
#define ATOMICS(name, letter, operation) \
    ATOMIC(name, letter "32", operation, 4), ATOMIC(name, letter "64", operation, 8)

const sim_opcode sim_lds_opcodes[] = {
    BOTH("_b32", 4), BOTH("_b64", 8), BOTH("_b96", 12), BOTH("_b128", 16),
    PAIRS("2_b32", 4, 1), PAIRS("2_b64", 8, 1), PAIRS("2st64_b32", 4, 64), PAIRS("2st64_b64", 8, 64),
    NARROW("_u8", 1), NARROW("_i8", 1 | SIM_SIGNED), NARROW("_u16", 2),
    READ("_i16", read_one, 2 | SIM_SIGNED),
    READ("_b64_tr_b8", read_transposed, 8 | DETAIL(1)),
    READ("_b64_tr_b16", read_transposed, 8 | DETAIL(2)),
    WRITE("_b8", write_one, 1), WRITE("_b8_d16_hi", write_one, 1 | SIM_HIGH_HALF),
    WRITE("_b16", write_one, 2), WRITE("_b16_d16_hi", write_one, 2 | SIM_HIGH_HALF),
    ATOMICS("add", "u", SIM_ADD), ATOMICS("sub", "u", SIM_SUB), ATOMICS("rsub", "u", SIM_REVERSE_SUB),
    ATOMICS("inc", "u", SIM_INCREMENT), ATOMICS("dec", "u", SIM_DECREMENT),
    ATOMICS("min", "u", SIM_MIN_UNSIGNED), ATOMICS("max", "u", SIM_MAX_UNSIGNED),
    ATOMICS("and", "b", SIM_AND), ATOMICS("or", "b", SIM_OR), ATOMICS("xor", "b", SIM_XOR),
    ATOMIC("cond_sub", "u32", SIM_SUB_IF_ENOUGH, 4), ATOMIC("sub_clamp", "u32", SIM_SUB_SATURATING, 4),
    ATOMICS("cmpst", "b", SIM_COMPARE_SWAP),
    ATOMIC_ROW("wrxchg_rtn_b32", 1, SIM_SWAP, 4), ATOMIC_ROW("wrxchg_rtn_b64", 1, SIM_SWAP, 8),
    ATOMIC("min", "i32", SIM_MIN_I32, 4), ATOMIC("max", "i32", SIM_MAX_I32, 4),
    ATOMIC("min", "i64", SIM_MIN_I64, 8), ATOMIC("max", "i64", SIM_MAX_I64, 8),
    ATOMIC("add", "f32", SIM_ADD_F32, 4), ATOMIC("add", "f64", SIM_ADD_F64, 8),
    ATOMIC("min", "f32", SIM_MIN_F32, 4), ATOMIC("max", "f32", SIM_MAX_F32, 4),
    ATOMIC("min", "f64", SIM_MIN_F64, 8), ATOMIC("max", "f64", SIM_MAX_F64, 8),
    ATOMIC("pk_add", "f16", SIM_ADD_PACKED_F16, 4), ATOMIC("pk_add", "bf16", SIM_ADD_PACKED_BF16, 4),
    {"ds_bpermute_b32", permute, SIM_UNIT_LDS, .results = 1, .variant = PULL},
    {"ds_bpermute_fi_b32", permute, SIM_UNIT_LDS, .results = 1, .variant = PULL_ANY},
    {"ds_permute_b32", permute, SIM_UNIT_LDS, .results = 1, .variant = PUSH},
    {"ds_swizzle_b32", swizzle, SIM_UNIT_LDS, .results = 1},
    {0},
};
/* clang-format on */
