#include "check/state.h"

#include "isa/bits.h"

#include <inttypes.h>

/* A cell of the history has its stamp above a mask of bytes. A stamp counts from the launch's
 * first: in events if the kernel can signal, and otherwise in workgroups. */
enum { MASK_BITS = SIM_GRANULE_BYTES };

typedef struct {
    sim_wave *wave;
    const sim_reach *reach;
    sim_stamps stamps;
    bool has_events;
    bool recorded;
    uint32_t event;
} visit;

static uint64_t read_cell(const _Atomic uint64_t *cell) {
    return atomic_load_explicit(cell, memory_order_relaxed);
}

static uint64_t number_in(const visit *self, uint64_t cell) {
    return (cell >> MASK_BITS) - self->stamps.first;
}

static bool is_current(const visit *self, uint64_t cell) {
    return number_in(self, cell) < self->stamps.count;
}

static sim_event event_in(const visit *self, uint64_t cell, sim_access_kind kind) {
    return self->has_events
               ? self->wave->group->launch->checks->ordering.events[number_in(self, cell)]
               : (sim_event){.turn = number_in(self, cell), .kind = kind};
}

/* Whether the cell may stand for the present access too. */
static bool is_own(const visit *self, uint64_t cell) {
    const sim_event event = event_in(self, cell, SIM_LOAD);
    return event.turn == self->wave->group->turn && !event.signalled;
}

static void write_cell(visit *self, _Atomic uint64_t *cell, uint64_t mask) {
    if (self->has_events && !self->recorded) {
        self->event = sim_ordering_record(self->wave, self->reach->transfer);
        self->recorded = true;
    }
    const uint64_t number = self->has_events ? self->event : self->wave->group->turn;
    const bool lost = self->has_events && !self->event;
    atomic_store_explicit(cell, lost ? 0 : (self->stamps.first + number) << MASK_BITS | mask,
                          memory_order_relaxed);
}

/* Whether an access may be an atomic of the source language. Before CDNA3, an atomic store is a
 * plain one, so there it takes a coherent load to tell. */
static bool may_be_atomic(const sim_wave *wave, const sim_event *access, const sim_event *other) {
    if (access->kind == SIM_LOAD && other->kind == SIM_UPDATE &&
        wave->group->launch->code->compares_and_swaps) {
        return true; /* the read that starts a loop of compare-and-swap */
    }
    return access->bytes <= 8 && sim_is_coherent(wave->arch, access->inst, access->kind) &&
           (access->kind != SIM_STORE || wave->arch->scope_bits || other->kind == SIM_LOAD);
}

static bool is_harmless(const visit *self, const sim_piece *piece, const sim_event *earlier) {
    const sim_transfer *transfer = self->reach->transfer;
    const sim_event now = {
        .inst = self->wave->inst, .kind = transfer->kind, .bytes = transfer->bytes};
    if (earlier->inst && may_be_atomic(self->wave, earlier, &now) &&
        may_be_atomic(self->wave, &now, earlier)) {
        return true;
    }
    const sim_block *block = self->reach->block;
    bool silent = earlier->kind == SIM_STORE;
    SIM_EACH_LANE(lane, silent ? transfer->lanes : 0) {
        const uint64_t offset = transfer->addresses[lane] - sim_block_address(block);
        if (offset / SIM_GRANULE_BYTES <= piece->granule &&
            piece->granule <= (offset + transfer->bytes - 1) / SIM_GRANULE_BYTES) {
            silent = silent && sim_store_is_silent(transfer, lane, block->data + offset);
        }
    }
    return silent;
}

static sim_fault fault_of(sim_order order) {
    return order == SIM_UNORDERED ? SIM_FAULT_RACE : SIM_FAULT_STALE;
}

static const char *lack_of(const sim_arch *arch, sim_order order) {
    if (order == SIM_UNORDERED) {
        return "and nothing orders the two";
    }
    if (order == SIM_NOT_RELEASED) {
        return arch->scope_bits ? "with no release before its signal (buffer_wbl2 sc1 or sc1 "
                                  "stores, then s_waitcnt)"
                                : "with no release before its signal (s_waitcnt)";
    }
    return arch->scope_bits
               ? "and no acquire follows the signal (s_waitcnt, then buffer_inv sc1 or sc1 loads)"
               : "and no acquire follows the signal (s_waitcnt, then buffer_wbinvl1_vol or glc "
                 "loads)";
}

static bool report(const visit *self, const sim_piece *piece, uint64_t cell,
                   const sim_event *earlier, sim_order order) {
    static const char *const present[] = {"reads", "writes", "updates"};
    static const char *const past[] = {"read", "wrote", "updated"};
    sim_wave *wave = self->wave;
    uint32_t id[3];
    sim_launch_locate(wave->group->launch, earlier->turn, id);
    return sim_wave_fail(
        wave, fault_of(order), piece->lane,
        "it %s offset %" PRIu64 " of an allocation of %" PRIu64 " bytes, which workgroup (%" PRIu32
        ", %" PRIu32 ", %" PRIu32 ") %s, %s%s%s",
        present[self->reach->transfer->kind],
        piece->granule * SIM_GRANULE_BYTES + (unsigned)sim_lowest_bit(cell & piece->mask),
        self->reach->block->bytes, id[0], id[1], id[2], past[earlier->kind],
        lack_of(wave->arch, order), earlier->inst ? "\n  that access is " : "",
        earlier->inst ? sim_describe(wave, earlier->inst).text : "");
}

static bool check_cell(const visit *self, const sim_piece *piece, uint64_t cell,
                       sim_access_kind kind) {
    if (!(cell & piece->mask) || !is_current(self, cell)) {
        return true;
    }
    const sim_event earlier = event_in(self, cell, kind);
    if (earlier.turn == self->wave->group->turn) {
        return true;
    }
    const sim_order order = sim_ordering_judge(self->wave, &earlier, self->reach->transfer->kind);
    return order == SIM_ORDERED || !sim_check_is_on(self->wave->group->launch, fault_of(order)) ||
           is_harmless(self, piece, &earlier) || report(self, piece, cell, &earlier, order);
}

static bool visit_load(visit *self) {
    const sim_reach *reach = self->reach;
    const sim_block *block = reach->block;
    const bool written = read_cell(&block->last_write) >= self->stamps.first;
    uint64_t first_reads = 0;
    for (const sim_piece *piece = reach->pieces; piece < reach->pieces + reach->count; ++piece) {
        if (written &&
            !check_cell(self, piece, read_cell(&block->writes[piece->granule]), SIM_STORE)) {
            return false;
        }
        _Atomic uint64_t *cell = &block->reads[piece->granule];
        const uint64_t old = read_cell(cell);
        if (!is_current(self, old)) {
            ++first_reads;
            write_cell(self, cell, piece->mask);
        } else if (piece->mask & ~old && (!(uint16_t)old || is_own(self, old))) {
            write_cell(self, cell, (uint16_t)old | piece->mask);
        }
    }
    self->wave->group->checks->counters[SIM_COUNT_DISTINCT_BYTES_READ] +=
        first_reads * SIM_GRANULE_BYTES;
    return true;
}

static bool visit_store(visit *self) {
    const sim_reach *reach = self->reach;
    const sim_block *block = reach->block;
    const bool read = read_cell(&block->last_read) >= self->stamps.first;
    uint64_t first_writes = 0;
    for (const sim_piece *piece = reach->pieces; piece < reach->pieces + reach->count; ++piece) {
        _Atomic uint64_t *cell = &block->writes[piece->granule];
        const uint64_t old = read_cell(cell);
        const uint64_t reader = read ? read_cell(&block->reads[piece->granule]) : 0;
        if (!check_cell(self, piece, old, SIM_STORE) ||
            !check_cell(self, piece, reader, SIM_LOAD)) {
            return false;
        }
        if (reader & piece->mask) { /* so that the next read is remembered */
            atomic_store_explicit(&block->reads[piece->granule], reader & ~(uint64_t)piece->mask,
                                  memory_order_relaxed);
        }
        const bool current = is_current(self, old);
        first_writes += !current;
        write_cell(self, cell, piece->mask | (current && is_own(self, old) ? (uint16_t)old : 0));
    }
    self->wave->group->checks->counters[SIM_COUNT_DISTINCT_BYTES_WRITTEN] +=
        first_writes * SIM_GRANULE_BYTES;
    return true;
}

bool sim_races_check(sim_wave *wave, const sim_reach *reach) {
    const sim_launch *launch = wave->group->launch;
    const bool loads = reach->transfer->kind == SIM_LOAD;
    visit self = {.wave = wave,
                  .reach = reach,
                  .stamps = launch->checks->stamps,
                  .has_events = launch->code->communicates};
    /* This spares a look at the other half of the history, and so its pages. */
    _Atomic uint64_t *last = loads ? &reach->block->last_read : &reach->block->last_write;
    if (read_cell(last) < self.stamps.first) {
        atomic_store_explicit(last, self.stamps.first, memory_order_relaxed);
    }
    if (!(loads ? visit_load(&self) : visit_store(&self))) {
        return false;
    }
    if (self.has_events) {
        sim_ordering_communicate(wave, reach->transfer, self.event);
    }
    return true;
}
