/* Every access is logged, but its pieces enter the hash table only once its block has been stored
 * to. A main loop's loads therefore cost one copy each. */
#include "check/state.h"

#include "isa/bits.h"

#include <inttypes.h>
#include <stdlib.h>

/* A log that reaches a limit starts again, which can hide a race but never invents one. */
enum { MAX_ACCESSES = 1 << 14, MAX_STORED_BLOCKS = 16 };
enum { BUCKET_BITS = 13, FIRST_CAPACITY = 1024 };

typedef struct {
    const sim_inst *inst;
    uint64_t time; /* of the launch's latest signal before it */
    uint64_t ticket;
    uint64_t ordered_by; /* the number of the barrier that orders it, or 0 */
    uint8_t wave, kind, bytes, queue;
} logged_access;

/* One piece of an access. */
typedef struct {
    uint64_t address; /* of the granule */
    uint32_t next;    /* in its bucket, from 1 on */
    uint16_t access, mask;
} entry;

struct sim_wave_log {
    entry *entries;
    uint32_t count, capacity, access_count;
    uint32_t kept, kept_accesses; /* those from before the last barrier */
    uint32_t first_unordered;     /* of the accesses */
    const sim_block *stored[MAX_STORED_BLOCKS];
    unsigned stored_count;
    uint32_t buckets[1 << BUCKET_BITS];
    logged_access accesses[MAX_ACCESSES];
};

sim_wave_log *sim_wave_log_create(void) {
    sim_wave_log *log = malloc(sizeof *log);
    if (log) {
        memset(log, 0, offsetof(sim_wave_log, accesses));
    }
    return log;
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
    log->count = log->access_count = log->stored_count = 0;
    log->kept = log->kept_accesses = log->first_unordered = 0;
}

/* For one more access. */
static bool make_room(sim_wave_log *log) {
    if (log->access_count == MAX_ACCESSES || log->stored_count == MAX_STORED_BLOCKS) {
        sim_wave_log_clear(log);
    }
    if (log->count + 2 * SIM_LANES > log->capacity) {
        const uint32_t capacity = log->capacity ? 2 * log->capacity : FIRST_CAPACITY;
        entry *grown = realloc(log->entries, capacity * sizeof *grown);
        if (!grown) {
            return false;
        }
        log->entries = grown;
        log->capacity = capacity;
    }
    return true;
}

/* An entry takes the place of any that says no more, so that a loop keeps its bucket short. */
static void link_entry(sim_wave_log *log, uint32_t index) {
    entry *added = &log->entries[index];
    const logged_access *access = &log->accesses[added->access];
    uint32_t *bucket = bucket_of(log, added->address);
    for (uint32_t *link = bucket; *link;) {
        entry *old = &log->entries[*link - 1];
        if (old->address == added->address && !(old->mask & ~added->mask) &&
            log->accesses[old->access].wave == access->wave &&
            log->accesses[old->access].kind == access->kind) {
            *link = old->next;
        } else {
            link = &old->next;
        }
    }
    added->next = *bucket;
    *bucket = index + 1;
}

/* Drops the loads since the last barrier. Their entries lie at the heads of the buckets. */
static void keep_stores(sim_wave_log *log) {
    const uint32_t count = log->count;
    for (uint32_t i = log->kept; i < count; ++i) {
        for (uint32_t *head = bucket_of(log, log->entries[i].address); *head > log->kept;) {
            *head = log->entries[*head - 1].next;
        }
    }
    for (uint32_t i = log->kept, last = UINT32_MAX; i < count; ++i) {
        entry moved = log->entries[i];
        if (log->accesses[moved.access].kind == SIM_LOAD) {
            continue;
        }
        if (moved.access != last) {
            last = moved.access;
            log->accesses[log->kept_accesses++] = log->accesses[last];
        }
        moved.access = (uint16_t)(log->kept_accesses - 1);
        log->entries[log->kept] = moved;
        link_entry(log, log->kept++);
    }
    log->count = log->kept;
    log->access_count = log->kept_accesses;
}

/* On CDNA a barrier orders all before it. On RDNA, a store may come after its wave's arrival. And
 * where the waves have different L0 caches, it must have been waited for, and then be acquired. */
void sim_wave_races_barrier(sim_group *group) {
    sim_wave_log *log = group->checks->waves;
    if (!log->stored_count || !sim_is_rdna(group->launch->settings.arch)) {
        sim_wave_log_clear(log);
        return;
    }
    keep_stores(log);
    for (uint32_t i = log->first_unordered; i < log->access_count; ++i) {
        logged_access *store = &log->accesses[i];
        const sim_wave *wave = &group->waves[store->wave];
        const sim_tickets *passed = &wave->checks->at_barrier;
        const uint64_t *last = group->launch->spans_cus ? passed->done : passed->issued;
        if (!store->ordered_by &&
            (wave->state == SIM_ENDED || store->ticket <= last[store->queue])) {
            store->ordered_by = group->checks->barriers;
        }
        log->first_unordered += i == log->first_unordered && store->ordered_by;
    }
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

static bool check_acquired(sim_wave *wave, const sim_reach *reach, const sim_piece *piece,
                           uint64_t mask, const logged_access *store) {
    const sim_inst *inst = wave->inst;
    return reach->transfer->kind != SIM_LOAD || !wave->group->launch->spans_cus ||
           sim_passes_l0(inst) || inst->opcode->unit == SIM_UNIT_SMEM ||
           wave->checks->invalidated_after >= store->ordered_by ||
           sim_wave_fail(wave, SIM_FAULT_STALE, piece->lane,
                         "it %s, which wave %u %s, and no acquire follows the barrier (%s)\n  that "
                         "access is %s",
                         sim_races_describe(reach, piece, mask).text, store->wave,
                         sim_races_past_verb((sim_access_kind)store->kind),
                         wave->arch->generation == SIM_RDNA3 ? "buffer_gl0_inv or glc loads"
                                                             : "global_inv or loads with SCOPE_SE",
                         sim_describe(wave, store->inst).text);
}

static bool check_piece(sim_wave *wave, const sim_reach *reach, const sim_piece *piece,
                        uint64_t address) {
    sim_wave_log *log = wave->group->checks->waves;
    const sim_access_kind kind = reach->transfer->kind;
    for (uint32_t at = *bucket_of(log, address); at; at = log->entries[at - 1].next) {
        const entry *found = &log->entries[at - 1];
        const logged_access *old = &log->accesses[found->access];
        if (found->address != address || !(found->mask & piece->mask) || old->wave == wave->index ||
            (old->kind == SIM_LOAD && kind == SIM_LOAD)) {
            continue;
        }
        const sim_event earlier = {
            .inst = old->inst, .kind = (sim_access_kind)old->kind, .bytes = old->bytes};
        const sim_wave *other = &wave->group->waves[old->wave];
        if (old->ordered_by) {
            if (!check_acquired(wave, reach, piece, found->mask, old)) {
                return false;
            }
        } else if (!sim_races_is_harmless(wave, reach, piece, &earlier) &&
                   !sim_ordering_has_heard(wave, other, old->time)) {
            return sim_wave_fail(wave, SIM_FAULT_WAVE_RACE, piece->lane,
                                 "it %s, which wave %u %s %s\n  that access is %s",
                                 sim_races_describe(reach, piece, found->mask).text, old->wave,
                                 sim_races_past_verb(earlier.kind),
                                 old->ticket <= other->checks->at_barrier.issued[old->queue]
                                     ? "with no wait before the barrier"
                                     : "with no barrier since",
                                 sim_describe(wave, old->inst).text);
        }
    }
    return true;
}

static void append(sim_wave_log *log, const sim_wave *wave, const sim_reach *reach) {
    const sim_transfer *transfer = reach->transfer;
    const sim_queue queue = sim_global_queue(wave->arch, wave->inst);
    log->accesses[log->access_count] =
        (logged_access){.inst = wave->inst,
                        .time = wave->group->launch->checks->ordering.time,
                        .ticket = sim_waits_next(&wave->checks->waits, queue),
                        .wave = (uint8_t)wave->index,
                        .kind = (uint8_t)transfer->kind,
                        .bytes = (uint8_t)transfer->bytes,
                        .queue = (uint8_t)queue};
    const uint64_t start = sim_block_address(reach->block);
    entry *restrict added = log->entries + log->count;
    for (unsigned i = 0; i < reach->count; ++i) {
        added[i].address = start + reach->pieces[i].granule * SIM_GRANULE_BYTES;
        added[i].access = (uint16_t)log->access_count;
        added[i].mask = reach->pieces[i].mask;
    }
    log->count += reach->count;
    ++log->access_count;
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
    const uint32_t first = log->count;
    append(log, wave, reach);
    for (unsigned i = 0; stored && i < reach->count; ++i) {
        if (!check_piece(wave, reach, &reach->pieces[i], log->entries[first + i].address)) {
            return false;
        }
        link_entry(log, first + i);
    }
    return true;
}
