/* Carries out a wave's accesses to memory. Each is complete at once; it is the checks that know
 * how late it could have been. */
#include "check/check.h"

#include "isa/bits.h"
#include "isa/transfer.h"
#include "timing/trace.h"

#include <inttypes.h>

enum { HOST_LINE_BYTES = 64 };

static const char *const verbs[] = {"loads", "stores", "updates"};

/* A scalar load is of whole dwords, even where the compiler wants less. */
static unsigned bytes_needed(const sim_wave *wave, const sim_transfer *transfer) {
    return wave->inst->opcode->unit == SIM_UNIT_SMEM && transfer->kind == SIM_LOAD
               ? 1
               : transfer->bytes;
}

static sim_block *find_block(sim_wave *wave, const sim_transfer *transfer, uint64_t lane) {
    const uint64_t address = transfer->addresses[lane];
    sim_block *block = sim_block_list_near(&wave->group->launch->memory, address);
    if (block && sim_block_holds(block, address, bytes_needed(wave, transfer))) {
        return block;
    }
    if (block) {
        sim_wave_fail(wave, SIM_FAULT_BOUNDS, lane,
                      "it %s %u bytes at offset %" PRId64 " of an allocation of %" PRIu64 " bytes",
                      verbs[transfer->kind], transfer->bytes,
                      (int64_t)(address - sim_block_address(block)), block->bytes);
    } else {
        sim_wave_fail(wave, SIM_FAULT_BOUNDS, lane,
                      "it %s %u bytes at 0x%" PRIx64 ", which is in no allocation",
                      verbs[transfer->kind], transfer->bytes, address);
    }
    return NULL;
}

/* Keeps only the lanes that are in the block. */
static void place_in_block(const sim_block *block, unsigned bytes, sim_transfer *transfer,
                           uint8_t **places) {
    const uint64_t start = sim_block_address(block);
    const uint64_t last = block->bytes - bytes;
    uint64_t outside = 0;
    uint64_t line = UINT64_MAX;
    SIM_EACH_LANE(lane, transfer->lanes) {
        const uint64_t offset = transfer->addresses[lane] - start;
        if (offset > last) {
            outside |= 1ULL << lane;
            continue;
        }
        places[lane] = block->data + offset;
        if (offset / HOST_LINE_BYTES != line) {
            line = offset / HOST_LINE_BYTES;
            sim_block_prefetch(block, offset, transfer->kind != SIM_LOAD);
        }
    }
    transfer->lanes &= ~outside;
}

/* LLVM's AMDGPU.td gives agent-scope-fine-grained-remote-memory-atomics only to gfx942 and later
 * CDNA, and to RDNA4. */
static bool check_atomic(sim_wave *wave, const sim_block *block, const sim_transfer *transfer) {
    const sim_arch *arch = wave->arch;
    const bool lost = transfer->kind == SIM_UPDATE && block->kind == SIM_BLOCK_HOST &&
                      arch->loses_host_atomics && sim_atomic_is_float(sim_atomic_of(wave->inst));
    return !lost || sim_wave_fail(wave, SIM_FAULT_HOST_ATOMIC, SIM_NO_LANE,
                                  "on %s, a float atomic does nothing in managed or pinned memory",
                                  arch->name);
}

static bool check_and_move(sim_wave *wave, sim_block *block, const sim_transfer *transfer,
                           uint8_t **places) {
    const bool stores = transfer->kind != SIM_LOAD;
    if (stores) {
        pthread_mutex_lock(&block->storing);
    }
    if (wave->group->trace) {
        sim_trace_global(wave, block, transfer);
    }
    const bool sound = wave->group->trace || sim_check_global(wave, block, transfer);
    if (sound) {
        wave->group->global_writes += sim_move(transfer, places);
    }
    if (stores) {
        pthread_mutex_unlock(&block->storing);
    }
    return sound;
}

static bool access_global(sim_wave *wave, const sim_transfer *transfer) {
    sim_transfer part = *transfer;
    for (uint64_t left = transfer->lanes; left; left &= ~part.lanes) {
        sim_block *block = find_block(wave, transfer, (uint64_t)sim_lowest_bit(left));
        if (!block) {
            return false;
        }
        uint8_t *places[SIM_LANES];
        part.lanes = left;
        place_in_block(block, bytes_needed(wave, transfer), &part, places);
        if (wave->is_twin) {
            sim_unwritten_replay(wave, &part, block, places);
            continue;
        }
        if (!check_atomic(wave, block, &part) || !check_and_move(wave, block, &part, places)) {
            return false;
        }
    }
    return true;
}

/* An address far beyond a CU's LDS is how Tensile idles a lane. A nearer one is an overrun. */
static sim_fault fault_outside(const sim_wave *wave, sim_space space, uint64_t address) {
    if (space != SIM_LDS) {
        return SIM_FAULT_BOUNDS;
    }
    return address < 2ULL * wave->arch->lds_bytes ? SIM_FAULT_LDS_BOUNDS
                                                  : SIM_FAULT_LDS_BOUNDS_STRICT;
}

/* With the check of LDS off, lanes that are out of bounds read zeros, as on a device. */
static bool drop_outside(sim_wave *wave, sim_transfer *transfer, uint64_t size) {
    const bool is_lds = transfer->space == SIM_LDS;
    SIM_EACH_LANE(lane, transfer->lanes) {
        const uint64_t address = transfer->addresses[lane];
        if (address + transfer->bytes <= size) {
            continue;
        }
        if (!sim_wave_fail(wave, fault_outside(wave, transfer->space, address), lane,
                           "it %s %u bytes at %" PRIu64 " of %s, which has %" PRIu64 " bytes",
                           verbs[transfer->kind], transfer->bytes, address,
                           is_lds ? "LDS" : "scratch", size)) {
            return false;
        }
        transfer->lanes &= ~(1ULL << lane);
        for (unsigned i = 0; transfer->kind != SIM_STORE && 4 * i < transfer->bytes; ++i) {
            transfer->data[i][lane] = 0;
        }
    }
    return true;
}

static bool may_be_outside(const sim_transfer *transfer, uint64_t size) {
    const unsigned lanes = sim_lane_span(transfer->lanes);
    uint64_t signs = 0;
    for (unsigned lane = 0; lane < lanes; ++lane) {
        signs |= size - transfer->bytes - transfer->addresses[lane];
    }
    return signs >> 63;
}

/* In scratch, each lane has `lane_bytes` of its own. */
static void find_footprint(const sim_transfer *transfer, uint32_t lane_bytes,
                           sim_footprint *where) {
    where->lanes = transfer->lanes;
    where->bytes = transfer->bytes;
    for (uint32_t lane = 0; lane < SIM_LANES; ++lane) {
        where->offsets[lane] = (uint32_t)transfer->addresses[lane] + lane * lane_bytes;
    }
    const uint32_t active = where->offsets[__builtin_ctzll(transfer->lanes)];
    const unsigned lanes = sim_lane_span(transfer->lanes);
    SIM_EACH_LANE(lane, ~transfer->lanes & sim_low_bits(lanes)) {
        where->offsets[lane] = active;
    }
    for (unsigned lane = lanes; lane < SIM_LANES; ++lane) {
        where->offsets[lane] = active;
    }
}

static bool access_local(sim_wave *wave, sim_transfer transfer) {
    const sim_launch *launch = wave->group->launch;
    const bool is_lds = transfer.space == SIM_LDS;
    const uint32_t size = is_lds ? launch->lds_bytes : launch->scratch_bytes;
    if (may_be_outside(&transfer, size) && !drop_outside(wave, &transfer, size)) {
        return false;
    }
    if (!transfer.lanes) {
        return true;
    }
    sim_footprint where;
    find_footprint(&transfer, is_lds ? 0 : size, &where);
    uint8_t *memory = is_lds ? wave->group->lds : wave->scratch;
    uint8_t *places[SIM_LANES];
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        places[lane] = memory + where.offsets[lane];
    }
    if (wave->is_twin) {
        sim_unwritten_replay(wave, &transfer, NULL, places);
        return true;
    }
    if (wave->group->trace) {
        sim_trace_local(wave, &transfer, &where);
    } else if (!sim_check_local(wave, &transfer, &where)) {
        return false;
    }
    wave->group->progress += sim_move(&transfer, places);
    return true;
}

bool sim_access(sim_wave *wave, const sim_transfer *transfer) {
    return transfer->space == SIM_GLOBAL ? access_global(wave, transfer)
                                         : access_local(wave, *transfer);
}
