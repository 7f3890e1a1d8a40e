/* Every access is logged, but its pieces enter the hash table only once its block has been stored
 * to. A main loop's loads therefore cost one copy each. */
#include "check/state.h"

#include "isa/bits.h"

#include <inttypes.h>
#include <stdlib.h>

/* A log that passes either limit starts again, which can hide a race but never invents one. */
enum { MAX_ENTRIES = 1 << 18, MAX_STORED_BLOCKS = 16 };
enum { BUCKET_BITS = 13, FIRST_CAPACITY = 1024 };

/* One piece of an access. */
typedef struct {
    const sim_inst *inst;
    uint64_t address; /* of the granule */
    uint64_t time;    /* of the launch's latest signal before it */
    uint32_t next;    /* in its bucket, from 1 on */
    uint16_t mask;
    uint8_t wave;
    uint8_t kind : 2, bytes : 6;
} entry;

struct sim_wave_log {
    entry *entries;
    uint32_t count, capacity;
    const sim_block *stored[MAX_STORED_BLOCKS];
    unsigned stored_count;
    uint32_t buckets[1 << BUCKET_BITS];
};

sim_wave_log *sim_wave_log_create(void) {
    return calloc(1, sizeof(sim_wave_log));
}

void sim_wave_log_free(sim_wave_log *log) {
    free(log ? log->entries : NULL);
    free(log);
}

static uint32_t *bucket_of(sim_wave_log *log, uint64_t address) {
    return &log->buckets[address / SIM_GRANULE_BYTES * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
}

void sim_wave_log_clear(sim_wave_log *log) {
    for (uint32_t i = 0; log->stored_count && i < log->count; ++i) {
        *bucket_of(log, log->entries[i].address) = 0;
    }
    log->count = log->stored_count = 0;
}

/* For one more access. */
static bool make_room(sim_wave_log *log) {
    if (log->count + 2 * SIM_LANES > log->capacity && log->capacity < MAX_ENTRIES) {
        const uint32_t capacity = log->capacity ? 2 * log->capacity : FIRST_CAPACITY;
        entry *grown = realloc(log->entries, capacity * sizeof *grown);
        if (!grown) {
            return false;
        }
        log->entries = grown;
        log->capacity = capacity;
    }
    if (log->count + 2 * SIM_LANES > log->capacity || log->stored_count == MAX_STORED_BLOCKS) {
        sim_wave_log_clear(log);
    }
    return true;
}

/* An entry takes the place of any that says no more, so that a loop keeps its bucket short. */
static void link_entry(sim_wave_log *log, uint32_t index) {
    entry *added = &log->entries[index];
    uint32_t *bucket = bucket_of(log, added->address);
    for (uint32_t *link = bucket; *link;) {
        entry *old = &log->entries[*link - 1];
        if (old->address == added->address && old->wave == added->wave &&
            old->kind == added->kind && !(old->mask & ~added->mask)) {
            *link = old->next;
        } else {
            link = &old->next;
        }
    }
    added->next = *bucket;
    *bucket = index + 1;
}

/* Whether the block has been stored to, counting the present access. */
static bool note_block(sim_wave_log *log, const sim_reach *reach) {
    for (unsigned i = 0; i < log->stored_count; ++i) {
        if (log->stored[i] == reach->block) {
            return true;
        }
    }
    if (reach->transfer->kind == SIM_LOAD) {
        return false;
    }
    log->stored[log->stored_count++] = reach->block;
    for (uint32_t i = 0; i < log->count; ++i) {
        if (sim_block_holds(reach->block, log->entries[i].address, 1)) {
            link_entry(log, i);
        }
    }
    return true;
}

static bool check_piece(sim_wave *wave, const sim_reach *reach, const sim_piece *piece,
                        uint64_t address) {
    sim_wave_log *log = wave->group->checks->waves;
    const sim_access_kind kind = reach->transfer->kind;
    for (uint32_t at = *bucket_of(log, address); at; at = log->entries[at - 1].next) {
        const entry *old = &log->entries[at - 1];
        if (old->address != address || old->wave == wave->index || !(old->mask & piece->mask) ||
            (old->kind == SIM_LOAD && kind == SIM_LOAD)) {
            continue;
        }
        const sim_event earlier = {
            .inst = old->inst, .kind = (sim_access_kind)old->kind, .bytes = old->bytes};
        if (!sim_races_is_harmless(wave, reach, piece, &earlier) &&
            !sim_ordering_has_heard(wave, &wave->group->waves[old->wave], old->time)) {
            return sim_wave_fail(
                wave, SIM_FAULT_WAVE_RACE, piece->lane,
                "it %s, which wave %u %s with no barrier since\n  that access is %s",
                sim_races_describe(reach, piece, old->mask).text, old->wave,
                sim_races_past_verb(earlier.kind), sim_describe(wave, old->inst).text);
        }
    }
    return true;
}

bool sim_wave_races_check(sim_wave *wave, const sim_reach *reach) {
    const sim_launch *launch = wave->group->launch;
    sim_wave_log *log = wave->group->checks->waves;
    if (launch->waves == 1 || !sim_check_is_on(launch, SIM_FAULT_WAVE_RACE)) {
        return true;
    }
    if (!make_room(log)) {
        return sim_wave_fail_memory(wave);
    }
    const bool stored = note_block(log, reach);
    entry added = {.inst = wave->inst,
                   .time = launch->checks->ordering.time,
                   .wave = (uint8_t)wave->index,
                   .kind = reach->transfer->kind & 3,
                   .bytes = reach->transfer->bytes & 63};
    for (const sim_piece *piece = reach->pieces; piece < reach->pieces + reach->count; ++piece) {
        added.address = sim_block_address(reach->block) + piece->granule * SIM_GRANULE_BYTES;
        added.mask = piece->mask;
        if (stored && !check_piece(wave, reach, piece, added.address)) {
            return false;
        }
        log->entries[log->count++] = added;
        if (stored) {
            link_entry(log, log->count - 1);
        }
    }
    return true;
}
