/* The bytes that one access touches, in the forms that the checks work on. */
#ifndef SIM_CHECK_FOOTPRINT_H
#define SIM_CHECK_FOOTPRINT_H

#include "core/memory.h"
#include "isa/wave.h"

/* In LDS or scratch. An idle lane repeats an active lane's offset, so that loops need no mask. */
typedef struct {
    sim_plane offsets;
    uint64_t lanes;
    unsigned bytes;
} sim_footprint;

/* These work on a map that has a byte for each byte of memory. */
bool sim_map_has_bits(const uint8_t *map, const sim_footprint *where, uint8_t bits);
void sim_map_set_bits(uint8_t *map, const sim_footprint *where, uint8_t bits);
void sim_map_clear_bits(uint8_t *map, const sim_footprint *where, uint8_t bits);

bool sim_footprint_covers(const sim_footprint *where, uint32_t offset);

/* Bytes of one granule of a block, and the first lane that touches them. */
typedef struct {
    uint64_t granule;
    uint16_t mask;
    uint8_t lane;
} sim_piece;

/* In one block of global memory. */
typedef struct {
    sim_block *block;
    const sim_transfer *transfer; /* all of whose lanes are in the block */
    unsigned count;
    sim_piece pieces[2 * SIM_LANES];
} sim_reach;

void sim_reach_find(sim_reach *reach, sim_block *block, const sim_transfer *transfer);

/* Whether a store's lane brings the bytes that `place` already holds. */
bool sim_store_is_silent(const sim_transfer *transfer, uint64_t lane, const uint8_t *place);
/* Whether all of the lanes that touch the piece do. */
bool sim_piece_is_silent(const sim_reach *reach, const sim_piece *piece);

#endif
