/* Moves an access's data between registers and the host's memory. */
#include "exec/machine.h"

static inline void load_lanes(unsigned bytes, const sim_transfer *transfer,
                              uint8_t *const *places) {
    sim_plane *data = transfer->data;
    SIM_EACH_LANE(lane, transfer->lanes) {
        uint32_t dwords[4] = {0};
        memcpy(dwords, places[lane], bytes);
        for (unsigned i = 0; i < (bytes + 3) / 4; ++i) {
            data[i][lane] = dwords[i];
        }
    }
}

static inline void store_lanes(unsigned bytes, const sim_transfer *transfer,
                               uint8_t *const *places) {
    sim_plane *data = transfer->data;
    SIM_EACH_LANE(lane, transfer->lanes) {
        uint32_t dwords[4];
        for (size_t i = 0; i < (bytes + 3) / 4; ++i) {
            dwords[i] = data[i][lane];
        }
        memcpy(places[lane], dwords, bytes);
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

/* The commonest access, 16 bytes in every lane, goes four lanes at a time. */
typedef uint32_t quad __attribute__((vector_size(16)));

#ifdef __clang__
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (quad){__VA_ARGS__})
#endif

static inline void transpose(const void *const from[4], void *const to[4]) {
    quad rows[4];
    for (unsigned i = 0; i < 4; ++i) {
        memcpy(&rows[i], from[i], sizeof rows[i]);
    }
    for (unsigned round = 0; round < 2; ++round) {
        const quad old[4] = {rows[0], rows[1], rows[2], rows[3]};
        for (size_t i = 0; i < 2; ++i) {
            rows[2 * i] = SHUFFLE(old[i], old[i + 2], 0, 4, 1, 5);
            rows[2 * i + 1] = SHUFFLE(old[i], old[i + 2], 2, 6, 3, 7);
        }
    }
    for (unsigned i = 0; i < 4; ++i) {
        memcpy(to[i], &rows[i], sizeof rows[i]);
    }
}

static void move_quads(sim_plane *data, uint8_t *const *places, unsigned lanes, bool loads) {
    for (unsigned lane = 0; lane < lanes; lane += 4) {
        void *const memory[] = {places[lane], places[lane + 1], places[lane + 2], places[lane + 3]};
        void *const registers[] = {&data[0][lane], &data[1][lane], &data[2][lane], &data[3][lane]};
        transpose((const void *const *)(loads ? memory : registers), loads ? registers : memory);
    }
}

bool sim_move(const sim_transfer *transfer, uint8_t *const *places) {
    if (transfer->kind == SIM_UPDATE) {
        return update_lanes(transfer, places);
    }
    if (transfer->bytes == sizeof(quad) &&
        (transfer->lanes == SIM_ALL_LANES || transfer->lanes == UINT32_MAX)) {
        move_quads(transfer->data, places, sim_lane_span(transfer->lanes),
                   transfer->kind == SIM_LOAD);
        return transfer->kind != SIM_LOAD;
    }
    if (transfer->kind == SIM_LOAD) {
        SIM_BY_WIDTH(load_lanes, transfer->bytes, transfer, places)
        return false;
    }
    SIM_BY_WIDTH(store_lanes, transfer->bytes, transfer, places)
    return true;
}
