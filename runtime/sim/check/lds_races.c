/* Each wave has a mark of three bits out of seven. No mark contains another, so a byte's marks can
 * be ORed together and still tell whether any wave but one has been there. */
#include "check/state.h"

#include <inttypes.h>

/* A byte's writers may also have these, and its readers the last. Bit 6 serves loads into LDS where
 * waves have 64 lanes, and the marks of the later waves where they have 32 and no such loads. */
enum { IN_FLIGHT = 64 /* from global memory */, ATOMIC = 128, SINCE_BARRIER = 64 };

static const uint8_t marks[SIM_MAX_WAVES] = {
    007, 013, 015, 016, 023,  025,  026,  031,  032,  034,  043,  045,  046,  051,  052,  054,
    061, 062, 064, 070, 0103, 0105, 0106, 0111, 0112, 0114, 0121, 0122, 0124, 0130, 0141, 0142};

static uint8_t mark_bits(const sim_wave *wave) {
    return wave->lanes == SIM_ALL_LANES ? 63 : 127;
}

static sim_lds_access *entry(sim_lds_log *log, uint64_t index) {
    return &log->ring[index % SIM_LDS_RING];
}

static void mark(sim_lds_marks *all, const sim_wave *wave, const sim_lds_access *access,
                 bool since_barrier) {
    if (access->kind == SIM_LOAD) {
        all->any_read = true;
        sim_map_set_bits(all->readers, &access->where,
                         marks[wave->index] |
                             (since_barrier ? SINCE_BARRIER & ~mark_bits(wave) : 0));
        return;
    }
    all->any_written = true;
    sim_map_set_bits(all->writers, &access->where,
                     (uint8_t)(marks[wave->index] |
                               (access->inst->flags & SIM_TO_LDS ? IN_FLIGHT : 0) |
                               (access->kind == SIM_UPDATE ? ATOMIC : 0)));
}

static void retire(sim_wave *wave, sim_queue queue, bool unmark) {
    sim_lds_log *log = &wave->checks->lds[queue];
    const sim_wave_checks *checks = wave->checks;
    const uint64_t done = wave->state == SIM_ENDED ? UINT64_MAX
                          : checks->arrived        ? checks->on_arrival.done[queue]
                                                   : checks->waits.done[queue];
    if (log->count - log->retired > SIM_LDS_RING) {
        log->retired = log->count - SIM_LDS_RING;
    }
    for (; log->retired < log->count && entry(log, log->retired)->ticket <= done; ++log->retired) {
        if (unmark) {
            sim_map_clear_bits(wave->group->checks->lds.writers, &entry(log, log->retired)->where,
                               IN_FLIGHT);
        }
    }
}

void sim_lds_races_restart(sim_group *group) {
    sim_lds_marks *all = &group->checks->lds;
    memset(all->readers, 0, all->any_read ? group->launch->lds_bytes : 0);
    memset(all->writers, 0, all->any_written ? group->launch->lds_bytes : 0);
    all->any_read = all->any_written = false;
    for (sim_wave *wave = group->waves; wave < group->waves + group->launch->waves; ++wave) {
        for (sim_queue queue = SIM_QUEUE_VMEM; queue <= SIM_QUEUE_LDS; ++queue) {
            sim_lds_log *log = &wave->checks->lds[queue];
            retire(wave, queue, false);
            for (uint64_t i = log->retired; i < log->count; ++i) {
                mark(all, wave, entry(log, i), false);
            }
        }
    }
}

typedef struct {
    uint64_t lane;
    uint32_t offset;
    bool with_write; /* the other access */
    uint8_t waves;   /* the marks that it left */
    sim_fault fault;
} conflict;

/* The wave's latest access that fits the conflict; NULL if its logs reach back to none. */
static const sim_lds_access *find_access(const sim_wave *wave, const conflict *found,
                                         bool *in_flight) {
    const sim_lds_access *best = NULL;
    for (sim_queue queue = SIM_QUEUE_VMEM; queue <= SIM_QUEUE_LDS && !*in_flight; ++queue) {
        sim_lds_log *log = &wave->checks->lds[queue];
        for (uint64_t back = 1; back <= log->count && back <= SIM_LDS_RING; ++back) {
            const sim_lds_access *access = entry(log, log->count - back);
            if (access->ticket <= wave->checks->at_barrier.done[queue]) {
                break; /* the barrier ordered it; the marks of several waves can cover another's */
            }
            if ((access->kind != SIM_LOAD) == found->with_write &&
                sim_footprint_covers(&access->where, found->offset)) {
                best = access;
                *in_flight = access->ticket <= wave->checks->at_barrier.issued[queue];
                break;
            }
        }
    }
    return best;
}

/* The marks that the wave's access conflicts with. */
static uint8_t others_of(const sim_wave *wave) {
    const sim_launch *launch = wave->group->launch;
    return sim_check_is_on(launch, SIM_FAULT_LDS_RACE) ||
                   sim_check_is_on(launch, SIM_FAULT_LDS_RACE_STRICT)
               ? mark_bits(wave) ^ marks[wave->index]
               : 0;
}

static const char *verb(const sim_transfer *transfer) {
    return transfer->kind == SIM_LOAD ? "reads" : "writes";
}

static bool report_race(sim_wave *wave, const sim_transfer *transfer, const conflict *found) {
    const sim_group *group = wave->group;
    const char *other_verb = found->with_write ? "wrote" : "read";
    for (const sim_wave *other = group->waves; other < group->waves + group->launch->waves;
         ++other) {
        bool in_flight = false;
        const sim_lds_access *access = other == wave || marks[other->index] & ~found->waves
                                           ? NULL
                                           : find_access(other, found, &in_flight);
        if (access) {
            return sim_wave_fail(wave, found->fault, found->lane,
                                 "it %s byte %" PRIu32 ", which wave %u %s %s\n  that access is %s",
                                 verb(transfer), found->offset, other->index, other_verb,
                                 in_flight ? "with no s_waitcnt before the barrier"
                                           : "with no barrier since",
                                 sim_describe(wave, access->inst).text);
        }
    }
    return sim_wave_fail(wave, found->fault, found->lane,
                         "it %s byte %" PRIu32 ", which another wave %s with no barrier since",
                         verb(transfer), found->offset, other_verb);
}

static bool report_in_flight(sim_wave *wave, const sim_transfer *transfer, uint64_t lane,
                             uint32_t offset) {
    sim_lds_log *log = &wave->checks->lds[SIM_QUEUE_VMEM];
    for (uint64_t i = log->count; i-- > log->retired;) {
        const sim_lds_access *load = entry(log, i);
        if (sim_footprint_covers(&load->where, offset)) {
            return sim_wave_fail(
                wave, SIM_FAULT_WAITCNT, lane,
                "it %s byte %" PRIu32 " of LDS while a load into it may be in "
                "flight; s_waitcnt vmcnt(%" PRIu64 ") must come first\n  the load is %s",
                verb(transfer), offset, wave->checks->waits.issued[SIM_QUEUE_VMEM] - load->ticket,
                sim_describe(wave, load->inst).text);
        }
    }
    return true;
}

/* Atomics do not race with each other, nor with the plain read that starts a loop of
 * compare-and-swap. Waves may also write the same value to one place. */
static bool examine_byte(sim_wave *wave, const sim_transfer *transfer, const sim_footprint *where,
                         uint64_t lane, uint32_t offset) {
    const sim_group *group = wave->group;
    const uint8_t others = others_of(wave);
    const uint8_t readers = group->checks->lds.readers[offset];
    const uint8_t writers = group->checks->lds.writers[offset];
    const bool swaps = group->launch->code->compares_and_swaps;
    const bool both_atomic =
        writers & ATOMIC && (transfer->kind == SIM_UPDATE || (transfer->kind == SIM_LOAD && swaps));
    if (writers & others && !both_atomic && sim_check_is_on(group->launch, SIM_FAULT_LDS_RACE) &&
        !sim_store_is_silent(transfer, lane, group->lds + where->offsets[lane])) {
        return report_race(wave, transfer,
                           &(conflict){lane, offset, true, writers, SIM_FAULT_LDS_RACE});
    }
    /* A load from global memory would have to overtake a read that was issued before the barrier.
     * AITER's fp4 GEMMs count on it that none does. */
    const sim_fault fault = wave->inst->flags & SIM_TO_LDS && !(readers & SINCE_BARRIER)
                                ? SIM_FAULT_LDS_RACE_STRICT
                                : SIM_FAULT_LDS_RACE;
    if (readers & others && transfer->kind != SIM_LOAD &&
        !(transfer->kind == SIM_UPDATE && swaps) && sim_check_is_on(group->launch, fault)) {
        return report_race(wave, transfer, &(conflict){lane, offset, false, readers, fault});
    }
    return !(writers & IN_FLIGHT & ~mark_bits(wave)) ||
           !sim_check_is_on(group->launch, SIM_FAULT_WAITCNT) || wave->inst->flags & SIM_TO_LDS ||
           report_in_flight(wave, transfer, lane, offset);
}

static bool examine(sim_wave *wave, const sim_transfer *transfer, const sim_footprint *where) {
    SIM_EACH_LANE(lane, where->lanes) {
        for (uint32_t i = 0; i < where->bytes; ++i) {
            if (!examine_byte(wave, transfer, where, lane, where->offsets[lane] + i)) {
                return false;
            }
        }
    }
    return true;
}

bool sim_lds_races_check(sim_wave *wave, const sim_transfer *transfer, const sim_footprint *where) {
    sim_lds_marks *all = &wave->group->checks->lds;
    const sim_queue queue = wave->inst->flags & SIM_TO_LDS ? SIM_QUEUE_VMEM : SIM_QUEUE_LDS;
    const uint8_t others = others_of(wave);
    retire(wave, SIM_QUEUE_VMEM, true);
    retire(wave, SIM_QUEUE_LDS, false);
    const bool suspect =
        (all->any_written &&
         sim_map_has_bits(all->writers, where,
                          queue == SIM_QUEUE_LDS ? others | (IN_FLIGHT & ~mark_bits(wave))
                                                 : others)) ||
        (all->any_read && transfer->kind != SIM_LOAD &&
         sim_map_has_bits(all->readers, where, others));
    if (suspect && !examine(wave, transfer, where)) {
        return false;
    }
    sim_lds_log *log = &wave->checks->lds[queue];
    sim_lds_access *access = entry(log, log->count++);
    access->where = *where;
    access->inst = wave->inst;
    access->ticket = sim_waits_next(&wave->checks->waits, queue);
    access->kind = transfer->kind;
    mark(all, wave, access, true);
    return true;
}
