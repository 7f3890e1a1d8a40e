/* LDS serves a wave in phases, and lanes conflict only within one. The phases are those of AMD's
 * kernel optimisation guide (nod-ai/amd-shark-ai). It gives none for writes on gfx950, which are
 * taken to be as on gfx942. Its measurements of RDNA (docs/empirical-lds) cover only reads too:
 * RDNA3 is as gfx942, and RDNA4 serves runs of lanes. */
#include "check/costs.h"

#include "isa/bits.h"

#include <string.h>

enum { MAX_BANKS = 64 };

/* The lanes of each phase of ds_read_b128 in the wave's lower half, for 32 and 64 banks. */
static const uint32_t narrow_phases[] = {0x00f0000f, 0x000f00f0, 0xf0000f00, 0x0f00f000};
static const uint32_t wide_phases[] = {0x0ff0f00f, 0xf00f0ff0};

/* Lanes that read one dword share its cycle. */
static unsigned deepest_bank(const sim_footprint *where, uint64_t lanes, unsigned banks) {
    uint32_t rows[MAX_BANKS][SIM_LANES / 2];
    uint8_t depths[MAX_BANKS] = {0};
    unsigned deepest = 0;
    SIM_EACH_LANE(lane, lanes) {
        const uint32_t first = where->offsets[lane] / 4;
        for (uint32_t dword = first; dword < first + (where->bytes + 3) / 4; ++dword) {
            const unsigned bank = dword & (banks - 1);
            unsigned at = 0;
            while (at < depths[bank] && rows[bank][at] != dword) {
                ++at;
            }
            rows[bank][at] = dword;
            depths[bank] = (uint8_t)SIM_MAX(depths[bank], at + 1);
            deepest = SIM_MAX(deepest, at + 1);
        }
    }
    return deepest;
}

static unsigned phase_cycles(const sim_footprint *where, uint64_t lanes, unsigned banks) {
    const uint64_t run = sim_low_bits((where->bytes + 3) / 4);
    const uint64_t pattern = banks == MAX_BANKS ? run : run | run << 32;
    uint64_t busy = 0;
    uint64_t clashes = 0;
    SIM_EACH_LANE(lane, lanes) {
        const unsigned bank = where->offsets[lane] / 4 % MAX_BANKS;
        const uint64_t wanted = pattern << bank | pattern >> (-bank % MAX_BANKS);
        clashes |= busy & wanted;
        busy |= wanted;
    }
    return clashes ? deepest_bank(where, lanes, banks) : busy != 0;
}

static sim_bank_cost count_cycles(const sim_arch *arch, const sim_footprint *where,
                                  sim_access_kind kind) {
    const unsigned banks = kind == SIM_LOAD && where->bytes != 12 ? arch->lds_banks : 32;
    const unsigned lane_banks = where->bytes > 8 ? 4 : where->bytes > 4 ? 2 : 1;
    const unsigned lanes = SIM_MIN(banks / lane_banks, SIM_LANES / 2);
    const uint32_t *special =
        kind != SIM_LOAD || where->bytes != 16 || arch->generation == SIM_RDNA4 ? NULL
        : banks == MAX_BANKS                                                    ? wide_phases
                                                                                : narrow_phases;
    sim_bank_cost cost = {0};
    for (unsigned half = 0; half < SIM_LANES; half += SIM_LANES / 2) {
        for (unsigned i = 0; i * lanes < SIM_LANES / 2; ++i) {
            const uint64_t phase = special ? special[i] : sim_low_bits(lanes) << i * lanes;
            const unsigned cycles = phase_cycles(where, where->lanes & phase << half, banks);
            cost.cycles += cycles;
            cost.conflicts += cycles - (cycles > 0);
        }
    }
    return cost;
}

/* A shift by whole dwords only renames the banks. */
static bool is_shifted(const sim_footprint *a, const sim_footprint *b) {
    const uint32_t shift = a->offsets[0] - b->offsets[0];
    if (a->lanes != b->lanes || a->bytes != b->bytes || shift % 4 ||
        a->offsets[SIM_LANES - 1] - b->offsets[SIM_LANES - 1] != shift) {
        return false;
    }
    uint32_t different = 0;
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        different |= a->offsets[lane] - b->offsets[lane] - shift;
    }
    return !different;
}

sim_bank_cost sim_count_bank_cycles(const sim_arch *arch, sim_bank_memo *memo,
                                    const sim_footprint *where, sim_access_kind kind) {
    for (size_t i = 0; i < SIM_COUNT(memo->patterns); ++i) {
        if (memo->patterns[i].kind == kind && is_shifted(where, &memo->patterns[i].where)) {
            return memo->patterns[i].cost;
        }
    }
    const size_t oldest = memo->count++ % SIM_COUNT(memo->patterns);
    memo->patterns[oldest].where = *where;
    memo->patterns[oldest].kind = kind;
    return memo->patterns[oldest].cost = count_cycles(arch, where, kind);
}

unsigned sim_list_lines(const sim_arch *arch, const sim_reach *reach,
                        uint64_t lines[2 * SIM_LANES]) {
    const uint64_t start = sim_block_address(reach->block);
    uint64_t filter = 0;
    unsigned count = 0;
    for (const sim_piece *piece = reach->pieces; piece < reach->pieces + reach->count; ++piece) {
        const uint64_t line =
            (start + piece->granule * SIM_GRANULE_BYTES) & -(uint64_t)arch->line_bytes;
        const uint64_t bit = 1ULL << (line * 0x9e3779b97f4a7c15 >> 58);
        unsigned at = filter & bit ? count : 0;
        while (at > 0 && lines[at - 1] != line) {
            --at;
        }
        if (at == 0) {
            lines[count++] = line;
            filter |= bit;
        }
    }
    return count;
}
