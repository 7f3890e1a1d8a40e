#include "check/state.h"

#include "isa/bits.h"

#include <inttypes.h>
#include <stdio.h>

/* Host threads store to a block one at a time, but load at will. So an access enters its own half
 * of the history before it looks at the other: of two that meet, at least one sees the other. */
typedef struct {
    sim_wave *wave;
    const sim_history *history;
    const sim_reach *reach;
    sim_stamps stamps;
    bool has_events;
    bool recorded;
    uint32_t event;
} visit;

static uint64_t read_cell(const _Atomic uint64_t *cell) {
    return atomic_load_explicit(cell, memory_order_relaxed);
}

static void write_cell(_Atomic uint64_t *cell, uint64_t value) {
    atomic_store_explicit(cell, value, memory_order_relaxed);
}

static uint64_t number_in(const visit *self, uint64_t cell) {
    return (cell >> SIM_STAMP_SHIFT) - self->stamps.first;
}

static bool is_current(const visit *self, uint64_t cell) {
    return number_in(self, cell) < self->stamps.count;
}

static sim_event event_in(const visit *self, uint64_t cell, sim_access_kind kind) {
    return self->has_events
               ? self->wave->group->launch->checks->ordering.events[number_in(self, cell)]
               : (sim_event){.turn = number_in(self, cell), .kind = kind};
}

/* Whether the cell may stand for the present access too. Each wave may signal for itself. */
static bool is_own(const visit *self, uint64_t cell) {
    const sim_event event = event_in(self, cell, SIM_LOAD);
    return event.turn == self->wave->group->turn && !event.signalled &&
           (!self->has_events || event.wave == self->wave->index);
}

static uint64_t own_cell(visit *self, uint64_t mask) {
    if (self->has_events && !self->recorded) {
        self->event = sim_ordering_record(self->wave, self->reach->transfer);
        self->recorded = true;
    }
    const uint64_t number = self->has_events ? self->event : self->wave->group->turn;
    const bool lost = self->has_events && !self->event;
    return lost ? 0 : (self->stamps.first + number) << SIM_STAMP_SHIFT | mask;
}

/* Whether an access may be an atomic of the source language. Before CDNA3 and on RDNA3, an
 * atomic store is a plain one, so there it takes a coherent load to tell. */
static bool may_be_atomic(const sim_wave *wave, const sim_event *access, const sim_event *other) {
    if (access->kind == SIM_LOAD && other->kind == SIM_UPDATE &&
        wave->group->launch->code->compares_and_swaps) {
        return true; /* the read that starts a loop of compare-and-swap */
    }
    if (access->kind == SIM_STORE && wave->arch->generation == SIM_RDNA4) {
        return access->bytes <= 8 && access->inst->modifiers.sc0;
    }
    return access->bytes <= 8 && sim_is_coherent(wave->arch, access->inst, access->kind) &&
           (access->kind != SIM_STORE || wave->arch->scope_bits || other->kind == SIM_LOAD);
}

bool sim_races_is_harmless(const sim_wave *wave, const sim_reach *reach, const sim_piece *piece,
                           const sim_event *earlier) {
    const sim_transfer *transfer = reach->transfer;
    const sim_event now = {.inst = wave->inst, .kind = transfer->kind, .bytes = transfer->bytes};
    return (earlier->inst && may_be_atomic(wave, earlier, &now) &&
            may_be_atomic(wave, &now, earlier)) ||
           (earlier->kind == SIM_STORE && sim_piece_is_silent(reach, piece));
}

sim_race_place sim_races_describe(const sim_reach *reach, const sim_piece *piece, uint64_t mask) {
    static const char *const verbs[] = {"reads", "writes", "updates"};
    sim_race_place place;
    snprintf(place.text, sizeof place.text,
             "%s offset %" PRIu64 " of an allocation of %" PRIu64 " bytes",
             verbs[reach->transfer->kind],
             piece->granule * SIM_GRANULE_BYTES + (unsigned)sim_lowest_bit(mask & piece->mask),
             reach->block->bytes);
    return place;
}

const char *sim_races_past_verb(sim_access_kind kind) {
    static const char *const verbs[] = {"read", "wrote", "updated"};
    return verbs[kind];
}

static sim_fault fault_of(sim_order order) {
    return order == SIM_UNORDERED ? SIM_FAULT_RACE : SIM_FAULT_STALE;
}

#define LACKS(release, acquire)                         \
    {"with no release before its signal (" release ")", \
     "and no acquire follows the signal (" acquire ")"}
#define ONE_L2 LACKS("s_waitcnt", "s_waitcnt, then buffer_wbinvl1_vol or glc loads")
#define SEVERAL_L2S                                        \
    LACKS("buffer_wbl2 sc1 or sc1 stores, then s_waitcnt", \
          "s_waitcnt, then buffer_inv sc1 or sc1 loads")

static const char *lack_of(const sim_arch *arch, sim_order order) {
    static const char *const lacks[SIM_GENERATIONS][2] = {
        [SIM_CDNA1] = ONE_L2,
        [SIM_CDNA2] = ONE_L2,
        [SIM_CDNA3] = SEVERAL_L2S,
        [SIM_CDNA4] = SEVERAL_L2S,
        [SIM_RDNA3] = LACKS("s_waitcnt_vscnt",
                            "s_waitcnt, then buffer_gl1_inv and buffer_gl0_inv, or glc loads"),
        [SIM_RDNA4] =
            LACKS("s_wait_storecnt", "s_wait_loadcnt, then global_inv or loads with SCOPE_DEV"),
    };
    return order == SIM_UNORDERED ? "and nothing orders the two"
                                  : lacks[arch->generation][order == SIM_NOT_ACQUIRED];
}

static bool report(const visit *self, const sim_piece *piece, uint64_t cell,
                   const sim_event *earlier, sim_order order) {
    sim_wave *wave = self->wave;
    uint32_t id[3];
    char who[64] = "another workgroup";
    if (earlier->turn != wave->group->turn) {
        sim_launch_locate(wave->group->launch, earlier->turn, id);
        snprintf(who, sizeof who, "workgroup (%" PRIu32 ", %" PRIu32 ", %" PRIu32 ")", id[0], id[1],
                 id[2]);
    }
    return sim_wave_fail(wave, fault_of(order), piece->lane, "it %s, which %s %s, %s%s%s",
                         sim_races_describe(self->reach, piece, cell).text, who,
                         sim_races_past_verb(earlier->kind), lack_of(wave->arch, order),
                         earlier->inst ? "\n  that access is " : "",
                         earlier->inst ? sim_describe(wave, earlier->inst).text : "");
}

static bool check_cell(const visit *self, const sim_piece *piece, uint64_t cell,
                       sim_access_kind kind) {
    if (!(cell & piece->mask) || !is_current(self, cell)) {
        return true;
    }
    const sim_event earlier = event_in(self, cell, kind);
    const bool shared = kind == SIM_LOAD && cell & SIM_CELL_SHARED;
    if (earlier.turn == self->wave->group->turn && !shared) {
        return true;
    }
    const sim_order order =
        shared ? SIM_UNORDERED
               : sim_ordering_judge(self->wave, &earlier, self->reach->transfer->kind);
    return order == SIM_ORDERED || !sim_check_is_on(self->wave->group->launch, fault_of(order)) ||
           sim_races_is_harmless(self->wave, self->reach, piece, &earlier) ||
           report(self, piece, cell, &earlier, order);
}

/* What a cell of reads becomes. */
static uint64_t with_read(visit *self, uint64_t old, uint64_t mask) {
    const uint64_t known = (uint16_t)old;
    if (!is_current(self, old) || !known) {
        return own_cell(self, mask);
    }
    if (is_own(self, old)) {
        return mask & ~known ? own_cell(self, known | mask) : old;
    }
    return self->has_events || known & ~mask ? old : old | SIM_CELL_SHARED;
}

static bool visit_load(visit *self) {
    const sim_reach *reach = self->reach;
    const sim_history *history = self->history;
    const sim_piece *end = reach->pieces + reach->count;
    uint64_t first_reads = 0;
    for (const sim_piece *piece = reach->pieces; piece < end; ++piece) {
        _Atomic uint64_t *cell = &history->reads[piece->granule];
        uint64_t old = read_cell(cell);
        uint64_t next = with_read(self, old, piece->mask);
        while (next != old && !atomic_compare_exchange_weak(cell, &old, next)) {
            next = with_read(self, old, piece->mask);
        }
        first_reads += !is_current(self, old);
    }
    self->wave->group->checks->counters[SIM_COUNT_DISTINCT_BYTES_READ] +=
        first_reads * SIM_GRANULE_BYTES;
    atomic_thread_fence(memory_order_seq_cst);
    const bool written = read_cell(&history->last_write) >= self->stamps.first;
    for (const sim_piece *piece = reach->pieces; written && piece < end; ++piece) {
        if (!check_cell(self, piece, read_cell(&history->writes[piece->granule]), SIM_STORE)) {
            return false;
        }
    }
    return true;
}

static bool visit_store(visit *self) {
    const sim_reach *reach = self->reach;
    const sim_history *history = self->history;
    const sim_piece *end = reach->pieces + reach->count;
    uint64_t first_writes = 0;
    for (const sim_piece *piece = reach->pieces; piece < end; ++piece) {
        _Atomic uint64_t *cell = &history->writes[piece->granule];
        const uint64_t old = read_cell(cell);
        if (!check_cell(self, piece, old, SIM_STORE)) {
            return false;
        }
        const bool current = is_current(self, old);
        const uint64_t kept = current && is_own(self, old) ? (uint16_t)old : 0;
        first_writes += !current;
        const bool atomic = reach->transfer->kind == SIM_UPDATE && (!kept || old & SIM_CELL_ATOMIC);
        write_cell(cell, own_cell(self, piece->mask | kept | (atomic ? SIM_CELL_ATOMIC : 0)));
    }
    self->wave->group->checks->counters[SIM_COUNT_DISTINCT_BYTES_WRITTEN] +=
        first_writes * SIM_GRANULE_BYTES;
    atomic_thread_fence(memory_order_seq_cst);
    const bool read = read_cell(&history->last_read) >= self->stamps.first;
    for (const sim_piece *piece = reach->pieces; read && piece < end; ++piece) {
        _Atomic uint64_t *cell = &history->reads[piece->granule];
        const uint64_t reader = read_cell(cell);
        if (!check_cell(self, piece, reader, SIM_LOAD)) {
            return false;
        }
        if (reader & piece->mask) { /* so that the next read is remembered */
            atomic_fetch_and(cell, ~(uint64_t)piece->mask);
        }
    }
    return true;
}

bool sim_races_check(sim_wave *wave, sim_history *history, const sim_reach *reach) {
    const sim_launch *launch = wave->group->launch;
    const bool loads = reach->transfer->kind == SIM_LOAD;
    visit self = {.wave = wave,
                  .history = history,
                  .reach = reach,
                  .stamps = launch->checks->stamps,
                  .has_events = launch->code->communicates};
    /* This spares a look at the other half of the history, and so its pages. */
    _Atomic uint64_t *last = loads ? &history->last_read : &history->last_write;
    if (read_cell(last) < self.stamps.first) {
        write_cell(last, self.stamps.first);
    }
    if (!(loads ? visit_load(&self) : visit_store(&self))) {
        return false;
    }
    if (self.has_events) {
        sim_ordering_communicate(wave, reach->transfer, self.event);
    }
    return true;
}
