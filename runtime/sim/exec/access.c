/* Carries out a wave's accesses to memory. Each is complete at once. */
#include "exec/machine.h"

#include <inttypes.h>

static const char *const verbs[] = {"loads", "stores", "updates"};

static bool report_outside(sim_wave *wave, const sim_transfer *transfer, uint64_t lane,
                           const sim_block *near) {
    const uint64_t address = transfer->addresses[lane];
    if (!near) {
        return sim_wave_fail(wave, SIM_FAULT_BOUNDS, lane,
                             "it %s %u bytes at 0x%" PRIx64 ", which is in no allocation",
                             verbs[transfer->kind], transfer->bytes, address);
    }
    return sim_wave_fail(wave, SIM_FAULT_BOUNDS, lane,
                         "it %s %u bytes at offset %" PRId64 " of an allocation of %" PRIu64
                         " bytes",
                         verbs[transfer->kind], transfer->bytes,
                         (int64_t)(address - sim_block_address(near)), near->bytes);
}

static inline void load_lanes(const sim_transfer *transfer, uint8_t *const *places,
                              unsigned bytes) {
    SIM_EACH_LANE(lane, transfer->lanes) {
        uint32_t dwords[4] = {0};
        memcpy(dwords, places[lane], bytes);
        for (unsigned i = 0; i < (bytes + 3) / 4; ++i) {
            transfer->data[i][lane] = dwords[i];
        }
    }
}

static inline void store_lanes(const sim_transfer *transfer, uint8_t *const *places,
                               unsigned bytes) {
    SIM_EACH_LANE(lane, transfer->lanes) {
        for (size_t i = 0; i < (bytes + 3) / 4; ++i) {
            memcpy(places[lane] + 4 * i, &transfer->data[i][lane], bytes < 4 ? bytes : 4);
        }
    }
}

static uint64_t wide_value(sim_plane *planes, uint64_t lane, unsigned bytes) {
    return planes[0][lane] | (bytes > 4 ? (uint64_t)planes[1][lane] << 32 : 0);
}

static bool update_lanes(const sim_transfer *transfer, uint8_t *const *places) {
    bool changed = false;
    SIM_EACH_LANE(lane, transfer->lanes) {
        uint64_t old = 0;
        memcpy(&old, places[lane], transfer->bytes);
        const uint64_t value =
            transfer->update(old, wide_value(transfer->data, lane, transfer->bytes),
                             wide_value(transfer->other, lane, transfer->bytes));
        changed |= memcmp(&value, &old, transfer->bytes) != 0;
        memcpy(places[lane], &value, transfer->bytes);
        transfer->data[0][lane] = (uint32_t)old;
        transfer->data[1][lane] = (uint32_t)(old >> 32);
    }
    return changed;
}

#define BY_WIDTH(function, transfer, places) \
    switch ((transfer)->bytes) {             \
    case 1:                                  \
        function(transfer, places, 1);       \
        break;                               \
    case 2:                                  \
        function(transfer, places, 2);       \
        break;                               \
    case 4:                                  \
        function(transfer, places, 4);       \
        break;                               \
    case 8:                                  \
        function(transfer, places, 8);       \
        break;                               \
    case 12:                                 \
        function(transfer, places, 12);      \
        break;                               \
    default:                                 \
        function(transfer, places, 16);      \
        break;                               \
    }

/* Returns whether memory may have changed. */
static bool move(const sim_transfer *transfer, uint8_t *const *places) {
    if (transfer->kind == SIM_UPDATE) {
        return update_lanes(transfer, places);
    }
    if (transfer->kind == SIM_LOAD) {
        BY_WIDTH(load_lanes, transfer, places)
        return false;
    }
    BY_WIDTH(store_lanes, transfer, places)
    return true;
}

static bool access_global(sim_wave *wave, const sim_transfer *transfer) {
    sim_group *group = wave->group;
    uint8_t *places[SIM_LANES];
    /* A scalar load is of whole dwords, even where the compiler wants less. */
    const unsigned needed = wave->inst->opcode->unit == SIM_UNIT_SMEM ? 1 : transfer->bytes;
    SIM_EACH_LANE(lane, transfer->lanes) {
        const uint64_t address = transfer->addresses[lane];
        sim_block *block = group->last_block;
        if (!block || !sim_block_holds(block, address, needed)) {
            block = sim_block_list_near(&group->launch->memory, address);
            if (!block || !sim_block_holds(block, address, needed)) {
                return report_outside(wave, transfer, lane, block);
            }
            group->last_block = block;
        }
        places[lane] = block->data + (address - sim_block_address(block));
    }
    group->global_writes += move(transfer, places);
    return true;
}

static bool access_local(sim_wave *wave, const sim_transfer *transfer) {
    const sim_launch *launch = wave->group->launch;
    const bool is_lds = transfer->space == SIM_LDS;
    const uint64_t bytes = is_lds ? launch->lds_bytes : launch->scratch_bytes;
    uint8_t *places[SIM_LANES];
    SIM_EACH_LANE(lane, transfer->lanes) {
        const uint64_t address = transfer->addresses[lane];
        if (address + transfer->bytes > bytes) {
            return sim_wave_fail(wave, SIM_FAULT_BOUNDS, lane,
                                 "it %s %u bytes at %" PRIu64 " of %s, which has %" PRIu64 " bytes",
                                 verbs[transfer->kind], transfer->bytes, address,
                                 is_lds ? "LDS" : "scratch", bytes);
        }
        places[lane] = (is_lds ? wave->group->lds : wave->scratch + lane * bytes) + address;
    }
    wave->group->progress += move(transfer, places);
    return true;
}

bool sim_access(sim_wave *wave, const sim_transfer *transfer) {
    return transfer->space == SIM_GLOBAL ? access_global(wave, transfer)
                                         : access_local(wave, transfer);
}
