#include "check/footprint.h"

#include <string.h>

/* Each map function is compiled once for each width, which turns memcpy into one move. */
typedef uint64_t chunk __attribute__((vector_size(16)));

static inline chunk spread(uint8_t bits) {
    const uint64_t half = bits * 0x0101010101010101ULL;
    return (chunk){half, half};
}

static inline chunk load(const uint8_t *from, unsigned bytes) {
    chunk value = {0};
    if (bytes == sizeof value) {
        memcpy(&value, from, sizeof value);
        return value;
    }
    uint64_t halves[2] = {0};
    memcpy(halves, from, bytes);
    return (chunk){halves[0], halves[1]};
}

static inline void gather(unsigned bytes, const uint8_t *map, const sim_footprint *where,
                          chunk *all) {
    const unsigned lanes = sim_lane_span(where->lanes);
    chunk found = {0};
    for (unsigned lane = 0; lane < lanes; ++lane) {
        found |= load(map + where->offsets[lane], bytes);
    }
    *all = found;
}

static inline void change(unsigned bytes, uint8_t *map, const sim_footprint *where, chunk keep,
                          chunk add) {
    const unsigned lanes = sim_lane_span(where->lanes);
    for (unsigned lane = 0; lane < lanes; ++lane) {
        uint8_t *place = map + where->offsets[lane];
        const chunk value = (load(place, bytes) & keep) | add;
        memcpy(place, &value, bytes);
    }
}

bool sim_map_has_bits(const uint8_t *map, const sim_footprint *where, uint8_t bits) {
    chunk found;
    SIM_BY_WIDTH(gather, where->bytes, map, where, &found)
    return ((found[0] | found[1]) & spread(bits)[0]) != 0;
}

void sim_map_set_bits(uint8_t *map, const sim_footprint *where, uint8_t bits) {
    SIM_BY_WIDTH(change, where->bytes, map, where, spread(0xff), spread(bits))
}

void sim_map_clear_bits(uint8_t *map, const sim_footprint *where, uint8_t bits) {
    SIM_BY_WIDTH(change, where->bytes, map, where, ~spread(bits), spread(0))
}

bool sim_footprint_covers(const sim_footprint *where, uint32_t offset) {
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        if (offset - where->offsets[lane] < where->bytes) {
            return true;
        }
    }
    return false;
}

void sim_reach_find(sim_reach *reach, sim_block *block, const sim_transfer *transfer) {
    const uint64_t start = sim_block_address(block);
    const uint32_t width_mask = (1U << transfer->bytes) - 1;
    sim_piece *next = reach->pieces;
    uint64_t last = UINT64_MAX;
    SIM_EACH_LANE(lane, transfer->lanes) {
        const uint64_t offset = transfer->addresses[lane] - start;
        const uint32_t mask = width_mask << offset % SIM_GRANULE_BYTES;
        if (offset / SIM_GRANULE_BYTES == last) {
            next[-1].mask |= (uint16_t)mask;
        } else {
            last = offset / SIM_GRANULE_BYTES;
            *next++ = (sim_piece){last, (uint16_t)mask, (uint8_t)lane};
        }
        if (mask >> SIM_GRANULE_BYTES) {
            *next++ = (sim_piece){++last, (uint16_t)(mask >> SIM_GRANULE_BYTES), (uint8_t)lane};
        }
    }
    reach->block = block;
    reach->transfer = transfer;
    reach->count = (unsigned)(next - reach->pieces);
}

bool sim_store_is_silent(const sim_transfer *transfer, uint64_t lane, const uint8_t *place) {
    uint32_t dwords[4];
    for (unsigned i = 0; i < (transfer->bytes + 3) / 4; ++i) {
        dwords[i] = transfer->data[i][lane];
    }
    return transfer->kind == SIM_STORE && memcmp(dwords, place, transfer->bytes) == 0;
}

bool sim_piece_is_silent(const sim_reach *reach, const sim_piece *piece) {
    const sim_transfer *transfer = reach->transfer;
    const sim_block *block = reach->block;
    SIM_EACH_LANE(lane, transfer->lanes) {
        const uint64_t offset = transfer->addresses[lane] - sim_block_address(block);
        if (offset / SIM_GRANULE_BYTES <= piece->granule &&
            piece->granule <= (offset + transfer->bytes - 1) / SIM_GRANULE_BYTES &&
            !sim_store_is_silent(transfer, lane, block->data + offset)) {
            return false;
        }
    }
    return true;
}
