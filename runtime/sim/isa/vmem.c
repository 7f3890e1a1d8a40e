/* Buffer, global, flat and scratch instructions, after the "Vector Memory Operations" and "Flat
 * Memory Instructions" chapters of the ISA guides. A family works out where each lane goes; the
 * moving of data is common to all. */
#include "isa/bits.h"
#include "isa/transfer.h"

#include <inttypes.h>
#include <string.h>

enum { SPACES = 3 };

typedef struct {
    uint64_t addresses[SIM_LANES];
    uint64_t lanes[SPACES]; /* an active lane that is in no space is out of range */
    uint64_t cut;           /* lanes of which only the first `dwords` are in range */
    uint8_t dwords[SIM_LANES];
} route;

static bool move_cut_lanes(sim_wave *wave, const route *to, sim_transfer transfer) {
    const unsigned dwords = transfer.bytes / 4;
    uint64_t addresses[SIM_LANES] = {0};
    transfer.space = SIM_GLOBAL;
    transfer.bytes = 4;
    transfer.addresses = addresses;
    for (uint64_t dword = 0; dword < dwords; ++dword, ++transfer.data) {
        transfer.lanes = 0;
        SIM_EACH_LANE(lane, to->cut) {
            addresses[lane] = to->addresses[lane] + 4 * dword;
            transfer.lanes |= (uint64_t)(dword < to->dwords[lane]) << lane;
        }
        if (!sim_access(wave, &transfer)) {
            return false;
        }
    }
    return true;
}

static bool move(sim_wave *wave, const route *to, sim_transfer transfer) {
    transfer.addresses = to->addresses;
    for (unsigned space = 0; space < SPACES; ++space) {
        transfer.space = (sim_space)space;
        transfer.lanes = to->lanes[space];
        if (transfer.lanes && !sim_access(wave, &transfer)) {
            return false;
        }
    }
    return !to->cut || move_cut_lanes(wave, to, transfer);
}

/* Lane after lane from M0. Twelve bytes a lane leave a gap of four. */
static void store_in_lds(sim_wave *wave, const sim_inst *inst, sim_plane *data) {
    const unsigned bytes = SIM_MAX(sim_width_bytes(inst), 4);
    const uint32_t first = (wave->s[SIM_M0] & 0x3ffff) + (uint32_t)inst->modifiers.offset;
    uint64_t addresses[SIM_LANES];
    for (uint32_t lane = 0; lane < SIM_LANES; ++lane) {
        addresses[lane] = (uint32_t)(first + lane * (bytes > 4 ? 16 : 4));
    }
    sim_access(wave, &(sim_transfer){.space = SIM_LDS,
                                     .kind = SIM_STORE,
                                     .bytes = bytes,
                                     .lanes = sim_exec(wave),
                                     .addresses = addresses,
                                     .data = data});
}

static void load(sim_wave *wave, const sim_inst *inst, const route *from) {
    const unsigned bytes = sim_width_bytes(inst);
    const size_t dwords = (bytes + 3) / 4;
    sim_plane data[4];
    memset(data, 0, dwords * sizeof data[0]);
    if (!move(wave, from, (sim_transfer){.kind = SIM_LOAD, .bytes = bytes, .data = data})) {
        return;
    }
    sim_place_narrow(wave, inst, data[0]);
    if (inst->flags & SIM_TO_LDS) {
        store_in_lds(wave, inst, data);
        return;
    }
    for (size_t i = 0; i < dwords; ++i) {
        sim_plane_merge(sim_planes(wave, &inst->operands[0])[i], data[i], sim_exec(wave));
    }
}

static void update(sim_wave *wave, const sim_inst *inst, const route *to, const sim_operand *data) {
    const unsigned bytes = sim_width_bytes(inst);
    sim_plane values[2] = {{0}};
    for (unsigned i = 0; i < bytes / 4; ++i) {
        sim_plane_merge(values[i], sim_planes(wave, data)[i],
                        to->lanes[0] | to->lanes[1] | to->lanes[2]);
    }
    move(wave, to,
         (sim_transfer){.kind = SIM_UPDATE,
                        .bytes = bytes,
                        .data = values,
                        .update = sim_atomic_update(sim_atomic_of(inst)),
                        .other = sim_planes(wave, data) + bytes / 4});
    for (unsigned i = 0; inst->results && i < bytes / 4; ++i) {
        sim_plane_merge(sim_planes(wave, &inst->operands[0])[i], values[i], sim_exec(wave));
    }
}

static void perform(sim_wave *wave, const sim_inst *inst, const route *to,
                    const sim_operand *data) {
    sim_plane spare;
    if (inst->flags & SIM_LOADS) {
        load(wave, inst, to);
    } else if (inst->flags & SIM_ATOMIC) {
        update(wave, inst, to, data);
    } else {
        move(wave, to,
             (sim_transfer){.kind = SIM_STORE,
                            .bytes = sim_width_bytes(inst),
                            .data = sim_store_data(wave, inst, data, &spare)});
    }
}

static void start_route(route *to) {
    memset(to->lanes, 0, sizeof to->lanes);
    to->cut = 0;
}

/* A lane is in range if its index is under `indices`, and its offset, with the scalar offset, lies
 * within `bytes`. */
typedef struct {
    uint64_t base, stride, indices, bytes;
    bool swizzled, adds_lane;
    uint32_t scalar_offset;
} resource;

static const uint64_t no_limit = 1ULL << 40;

/* On RDNA, two bits of the descriptor choose the range check ("Buffer Out Of Bounds Selection" in
 * its guides). On RDNA3, a descriptor with no format is unbound. */
static void select_range(const sim_arch *arch, const uint32_t *words, resource *buffer) {
    static const unsigned stride_scales[] = {1, 4, 8, 32};
    const bool unbound = arch->generation == SIM_RDNA3 && !(words[3] >> 12 & 63);
    const uint64_t records = unbound ? 0 : words[2];
    const unsigned rule = words[3] >> 28 & 3;
    buffer->stride *= arch->generation == SIM_RDNA4 ? stride_scales[words[3] >> 18 & 3] : 1;
    buffer->swizzled = words[1] >> 30;
    buffer->indices = rule < 2 || !records ? records : no_limit;
    buffer->bytes = rule == 0   ? buffer->stride + buffer->scalar_offset
                    : rule == 3 ? records
                                : no_limit;
}

/* On gfx950 devices the scalar offset counts in the range check, and a dword must end within the
 * range (ROCm/rocm-systems pull request 10928). Tensile's kernels rely on the former from gfx908
 * on. CDNA's guides say otherwise, so there a strict check reports an access that depends on
 * either. RDNA's guides state both. */
static bool check_raw_range(sim_wave *wave, const sim_inst *inst, const resource *buffer,
                            uint64_t lane, uint64_t offset, route *to) {
    const unsigned bytes = sim_width_bytes(inst);
    const unsigned step = bytes < 4 || inst->flags & SIM_ATOMIC ? bytes : 4;
    unsigned inside = 0;
    while (offset + buffer->scalar_offset + inside + step <= buffer->bytes) {
        inside += step;
    }
    to->dwords[lane] = (uint8_t)(inside / 4);
    to->cut |= (uint64_t)(inside > 0) << lane;
    return offset + inside >= buffer->bytes || sim_is_rdna(wave->arch) ||
           sim_wave_fail(wave, SIM_FAULT_RANGE, lane,
                         "%u bytes at offset %" PRIu64 ", with a scalar offset of %" PRIu32
                         ", in a buffer of %" PRIu64 " bytes: devices and the guides differ on %s",
                         step, offset + inside, buffer->scalar_offset, buffer->bytes,
                         offset + inside + step > buffer->bytes
                             ? "a dword that is partly in range"
                             : "whether the scalar offset counts in the range check");
}

static bool route_buffer(sim_wave *wave, const sim_inst *inst, const resource *buffer,
                         sim_plane *vectors, route *to) {
    const sim_modifiers *modifiers = &inst->modifiers;
    const uint64_t bytes = sim_width_bytes(inst);
    SIM_EACH_LANE(lane, sim_exec(wave)) {
        const uint64_t index = modifiers->idxen ? vectors[0][lane] : 0;
        const uint64_t offset =
            (uint32_t)((uint32_t)modifiers->offset +
                       (modifiers->offen ? vectors[modifiers->idxen][lane] : 0));
        if (buffer->adds_lane) { /* scratch, whose lanes' dwords are interleaved */
            to->addresses[lane] =
                (uint32_t)(offset + (buffer->base + buffer->scalar_offset) / SIM_LANES);
            to->lanes[SIM_SCRATCH] |= 1ULL << lane;
            continue;
        }
        to->addresses[lane] =
            buffer->base + buffer->scalar_offset + index * buffer->stride + offset;
        if (index >= buffer->indices) {
            continue;
        }
        if (offset + buffer->scalar_offset + bytes <= buffer->bytes) {
            to->lanes[SIM_GLOBAL] |= 1ULL << lane;
        } else if (!check_raw_range(wave, inst, buffer, lane, offset, to)) {
            return false;
        }
    }
    return true;
}

/* The common case, in a loop without branches: a raw buffer, and every lane in range. */
static bool route_whole_buffer(const sim_wave *wave, const sim_inst *inst, const resource *buffer,
                               sim_plane *vectors, route *to) {
    if (inst->modifiers.idxen || !inst->modifiers.offen || buffer->adds_lane || !buffer->indices) {
        return false;
    }
    const uint64_t base = buffer->base + buffer->scalar_offset;
    const uint64_t last = buffer->bytes - buffer->scalar_offset - sim_width_bytes(inst);
    const uint32_t immediate = (uint32_t)inst->modifiers.offset;
    const unsigned lanes = sim_lane_span(wave->lanes);
    uint64_t signs = 0;
    for (unsigned lane = 0; lane < lanes; ++lane) {
        const uint32_t offset = vectors[0][lane] + immediate;
        to->addresses[lane] = base + offset;
        signs |= last - offset;
    }
    to->lanes[SIM_GLOBAL] = signs >> 63 ? 0 : sim_exec(wave);
    return !(signs >> 63);
}

/* The last three operands are the vector address, the descriptor and the scalar offset. */
static void buffer(sim_wave *wave, const sim_inst *inst) {
    const sim_operand *address = &inst->operands[SIM_MAX(inst->operand_count, 3) - 3];
    const uint32_t *words = &wave->s[SIM_MIN(address[1].reg, SIM_EXEC - 2)];
    const bool structured = inst->modifiers.idxen && words[1] >> 16 & 0x3fff;
    resource descriptor = {
        .base = words[0] | (uint64_t)(words[1] & 0xffff) << 32,
        .stride = words[1] >> 16 & 0x3fff,
        .swizzled = words[1] >> 31,
        .indices = structured ? words[2] : no_limit,
        .bytes = structured ? no_limit : words[2],
        .adds_lane = words[3] >> 23 & 1,
        .scalar_offset = (uint32_t)sim_scalar(wave, &address[2]),
    };
    if (sim_is_rdna(wave->arch)) {
        select_range(wave->arch, words, &descriptor);
    }
    const bool is_scratch = descriptor.swizzled && descriptor.adds_lane && !sim_is_rdna(wave->arch);
    if ((descriptor.swizzled || descriptor.adds_lane) && !is_scratch && sim_exec(wave)) {
        sim_wave_fail(
            wave, SIM_FAULT_INSTRUCTION, SIM_NO_LANE,
            "cksim models a descriptor's swizzle and ADD_TID only together, as CDNA's scratch");
        return;
    }
    route to;
    start_route(&to);
    if (route_whole_buffer(wave, inst, &descriptor, sim_planes(wave, address), &to) ||
        route_buffer(wave, inst, &descriptor, sim_planes(wave, address), &to)) {
        perform(wave, inst, &to, &inst->operands[0]);
    }
}

/* The sum of the vector address, of 0, 1 or 2 dwords, the scalar address and the offset. */
static void add_addresses(const sim_wave *wave, const sim_inst *inst, route *to) {
    const sim_operand *vector = &inst->operands[inst->results];
    const sim_operand *scalar = vector + (inst->flags & SIM_LOADS ? 1 : 2);
    const uint64_t base = sim_scalar(wave, scalar) + (uint64_t)inst->modifiers.offset;
    sim_plane *planes = sim_planes(wave, vector);
    const uint32_t low_mask = vector->count > 0 ? UINT32_MAX : 0;
    const uint32_t high_mask = vector->count > 1 ? UINT32_MAX : 0;
    start_route(to);
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        to->addresses[lane] =
            base + (planes[0][lane] & low_mask) + ((uint64_t)(planes[1][lane] & high_mask) << 32);
    }
}

static void global(sim_wave *wave, const sim_inst *inst) {
    route to;
    add_addresses(wave, inst, &to);
    to.lanes[SIM_GLOBAL] = sim_exec(wave);
    perform(wave, inst, &to, &inst->operands[inst->results + 1]);
}

/* Eight lanes load eight elements apiece, and exchange them as the columns of a matrix. With 16-bit
 * elements the lanes are neighbours, and with bytes they are alternate fours of 16. The guide
 * leaves that to a figure; hipBLASLt's kernels confirm it. */
static void global_transposed(sim_wave *wave, const sim_inst *inst) {
    if (sim_exec(wave) != wave->lanes) {
        if (sim_exec(wave)) {
            sim_wave_fail(wave, SIM_FAULT_INSTRUCTION, SIM_NO_LANE,
                          "a transposing load needs every lane to be active");
        }
        return;
    }
    global(wave, inst);
    const unsigned bits = sim_width_bytes(inst);
    sim_plane *result = sim_planes(wave, &inst->operands[0]);
    sim_plane loaded[4];
    memcpy(loaded, result, bits / 4 * sizeof loaded[0]);
    SIM_EACH_LANE(lane, wave->lanes) {
        const uint64_t from = lane % 8 * bits;
        uint32_t dwords[4] = {0};
        for (unsigned i = 0; i < 8; ++i) {
            const uint64_t source = bits == 16
                                        ? (lane & 24) + i
                                        : (lane & 16) + (lane & 8) / 2 + (i & 3) + 2ULL * (i & 4);
            const uint32_t element = loaded[from / 32][source] >> from % 32;
            dwords[i * bits / 32] |= (element & ((1U << bits) - 1)) << i * bits % 32;
        }
        for (unsigned i = 0; i < bits / 4; ++i) {
            result[i][lane] = dwords[i];
        }
    }
}

static void scratch(sim_wave *wave, const sim_inst *inst) {
    route to;
    add_addresses(wave, inst, &to);
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        to.addresses[lane] &= UINT32_MAX;
    }
    to.lanes[SIM_SCRATCH] = sim_exec(wave);
    perform(wave, inst, &to, &inst->operands[inst->results + 1]);
}

static void flat(sim_wave *wave, const sim_inst *inst) {
    route to;
    add_addresses(wave, inst, &to);
    SIM_EACH_LANE(lane, sim_exec(wave)) {
        const uint64_t aperture = to.addresses[lane] >> 32;
        const sim_space space = aperture == SIM_LDS_APERTURE       ? SIM_LDS
                                : aperture == SIM_SCRATCH_APERTURE ? SIM_SCRATCH
                                                                   : SIM_GLOBAL;
        to.addresses[lane] &= space == SIM_GLOBAL ? UINT64_MAX : UINT32_MAX;
        to.lanes[space] |= 1ULL << lane;
    }
    perform(wave, inst, &to, &inst->operands[inst->results + 1]);
}

static void write_back(sim_wave *wave, const sim_inst *inst) {
    if (inst->modifiers.sc1 || !wave->arch->scope_bits) {
        sim_wave_fence(wave, SIM_WRITE_BACK_L2);
    }
}

/* Without sc1, buffer_inv has the scope of a workgroup at most. */
static void invalidate(sim_wave *wave, const sim_inst *inst) {
    if (inst->modifiers.sc1 || !wave->arch->scope_bits) {
        sim_wave_fence(wave, (sim_fence)inst->opcode->variant);
    }
}

/* Stores go through to the one L2, so RDNA4's global_wb has nothing to write back. */
static void fence_in_scope(sim_wave *wave, const sim_inst *inst) {
    const int32_t scope = inst->modifiers.scope;
    if (inst->opcode->variant != SIM_WRITE_BACK_L2 && scope > SIM_SCOPE_CU) {
        sim_wave_fence(wave, scope == SIM_SCOPE_SE ? SIM_INVALIDATE_L0 : SIM_INVALIDATE_ALL);
    }
}

/* clang-format off */
#define LOAD(family, name, how) \
    {#family "_load_" name, family, SIM_UNIT_VMEM, .results = 1, .flags = SIM_LOADS, .variant = (how)}
#define STORE(family, name, how) \
    {#family "_store_" name, family, SIM_UNIT_VMEM, .flags = SIM_STORES, .variant = (how)}
#define BOTH(family, name, how) LOAD(family, name, how), STORE(family, name, how)
#define BYTE_LOADS(family, name, how)                    \
    LOAD(family, name, how),                             \
    LOAD(family, name "_d16", (how) | SIM_LOW_HALF),     \
    LOAD(family, name "_d16_hi", (how) | SIM_HIGH_HALF)
#define MOVES(family)                                                                    \
    BOTH(family, "dword", 4), BOTH(family, "dwordx2", 8), BOTH(family, "dwordx3", 12),   \
    BOTH(family, "dwordx4", 16), BOTH(family, "short_d16_hi", 2 | SIM_HIGH_HALF),        \
    BYTE_LOADS(family, "ubyte", 1), BYTE_LOADS(family, "sbyte", 1 | SIM_SIGNED),         \
    LOAD(family, "ushort", 2), LOAD(family, "sshort", 2 | SIM_SIGNED),                   \
    LOAD(family, "short_d16", 2 | SIM_LOW_HALF), STORE(family, "short", 2),              \
    STORE(family, "byte", 1), STORE(family, "byte_d16_hi", 1 | SIM_HIGH_HALF)

#define ATOMIC(family, name, operation, bytes)                                           \
    {#family "_atomic_" name, family, SIM_UNIT_VMEM, .results = 1,                       \
     .flags = SIM_ATOMIC | RESULT_##family, .variant = SIM_ATOMIC_VARIANT(operation, bytes)}
enum { RESULT_buffer = SIM_READS_RESULT, RESULT_global = 0, RESULT_flat = 0 };
#define WIDTHS(family, name, narrow, wide) \
    ATOMIC(family, name, narrow, 4), ATOMIC(family, name "_x2", wide, 8)
#define ALIKE(family, name, operation) WIDTHS(family, name, operation, operation)
#define ATOMICS(family)                                                                   \
    ALIKE(family, "swap", SIM_SWAP), ALIKE(family, "cmpswap", SIM_COMPARE_SWAP),          \
    ALIKE(family, "add", SIM_ADD), ALIKE(family, "sub", SIM_SUB),                         \
    ALIKE(family, "umin", SIM_MIN_UNSIGNED), ALIKE(family, "umax", SIM_MAX_UNSIGNED),     \
    WIDTHS(family, "smin", SIM_MIN_I32, SIM_MIN_I64),                                     \
    WIDTHS(family, "smax", SIM_MAX_I32, SIM_MAX_I64),                                     \
    ALIKE(family, "and", SIM_AND), ALIKE(family, "or", SIM_OR), ALIKE(family, "xor", SIM_XOR), \
    ALIKE(family, "inc", SIM_INCREMENT), ALIKE(family, "dec", SIM_DECREMENT),             \
    ATOMIC(family, "add_f32", SIM_ADD_F32, 4), ATOMIC(family, "add_f64", SIM_ADD_F64, 8), \
    ATOMIC(family, "min_f64", SIM_MIN_F64, 8), ATOMIC(family, "max_f64", SIM_MAX_F64, 8), \
    ATOMIC(family, "min_f32", SIM_MIN_F32, 4), ATOMIC(family, "max_f32", SIM_MAX_F32, 4), \
    ATOMIC(family, "cond_sub_u32", SIM_SUB_IF_ENOUGH, 4),                                 \
    ATOMIC(family, "sub_clamp_u32", SIM_SUB_SATURATING, 4),                               \
    ATOMIC(family, "pk_add_f16", SIM_ADD_PACKED_F16, 4),                                  \
    ATOMIC(family, "pk_add_bf16", SIM_ADD_PACKED_BF16, 4)

#define TO_LDS(name, how) \
    {"global_load_lds_" name, global, SIM_UNIT_VMEM, .flags = SIM_LOADS | SIM_TO_LDS, .variant = (how)}
#define TRANSPOSING(name, bytes) \
    {"global_load_tr_" name, global_transposed, SIM_UNIT_VMEM, .results = 1, .flags = SIM_LOADS, .variant = (bytes)}
#define FENCE(name, function, fence) \
    {name, function, SIM_UNIT_VMEM, .flags = SIM_FENCE, .variant = (fence)}

const sim_opcode sim_vmem_opcodes[] = {
    MOVES(buffer), MOVES(global), MOVES(flat), MOVES(scratch),
    ATOMICS(buffer), ATOMICS(global), ATOMICS(flat),
    TO_LDS("ubyte", 1), TO_LDS("sbyte", 1 | SIM_SIGNED), TO_LDS("ushort", 2),
    TO_LDS("sshort", 2 | SIM_SIGNED), TO_LDS("dword", 4), TO_LDS("dwordx3", 12), TO_LDS("dwordx4", 16),
    FENCE("buffer_wbl2", write_back, SIM_WRITE_BACK_L2),
    FENCE("buffer_inv", invalidate, SIM_INVALIDATE_ALL),
    FENCE("buffer_invl2", invalidate, SIM_INVALIDATE_ALL),
    FENCE("buffer_wbinvl1", invalidate, SIM_INVALIDATE_L1),
    FENCE("buffer_wbinvl1_vol", invalidate, SIM_INVALIDATE_L1),
    FENCE("buffer_gl0_inv", invalidate, SIM_INVALIDATE_L0),
    FENCE("buffer_gl1_inv", invalidate, SIM_INVALIDATE_SHARED_L1),
    FENCE("global_inv", fence_in_scope, SIM_INVALIDATE_ALL),
    FENCE("global_wbinv", fence_in_scope, SIM_INVALIDATE_ALL),
    FENCE("global_wb", fence_in_scope, SIM_WRITE_BACK_L2),
    TRANSPOSING("b64", 8), TRANSPOSING("b128", 16),
    {0},
};
/* clang-format on */
