#include "check/state.h"

#include "isa/bits.h"
#include "isa/transfer.h"

#include <stdlib.h>

enum { AWAITS_SIGNAL, AWAITS_MEMORY };

static void join(sim_knowledge *to, const sim_knowledge *from) {
    to->time = SIM_MAX(to->time, from->time);
    for (size_t i = 0; i < SIM_COUNT(to->groups); ++i) {
        to->groups[i] |= from->groups[i];
    }
}

static bool knows(const sim_knowledge *known, uint64_t turn, uint64_t time) {
    return time && time <= known->time &&
           known->groups[turn / 64 % SIM_COUNT(known->groups)] >> turn % 64 & 1;
}

static void join_tickets(uint64_t *to, const uint64_t *from) {
    for (unsigned i = 0; i < SIM_MAX_WAVES; ++i) {
        to[i] = SIM_MAX(to[i], from[i]);
    }
}

/* Takes in what the wave's waits have completed. */
static sim_ordering *settle(const sim_wave *wave) {
    sim_ordering *self = &wave->checks->ordering;
    const sim_waits *waits = &wave->checks->waits;
    if (self->arriving_ticket && self->arriving_ticket <= waits->done[self->arriving_queue]) {
        join(&self->seen, &self->arriving);
        self->arriving_ticket = 0;
    }
    if (self->flush_ticket && self->flush_ticket <= waits->done[SIM_QUEUE_VMEM]) {
        join_tickets(self->flushed, self->flushing);
        self->flush_ticket = 0;
    }
    return self;
}

/* Before CDNA3, and on RDNA, there is one L2, and every store goes through to it. */
bool sim_is_coherent(const sim_arch *arch, const sim_inst *inst, sim_access_kind kind) {
    if (kind == SIM_UPDATE || (kind == SIM_STORE && !arch->scope_bits)) {
        return true;
    }
    return arch->scope_bits && inst->opcode->unit != SIM_UNIT_SMEM ? inst->modifiers.sc1
                                                                   : inst->modifiers.sc0;
}

static void append(sim_event *events, sim_event_list *list, unsigned link, uint32_t event) {
    *(list->first ? &events[list->last].next[link] : &list->first) = event;
    list->last = event;
}

static bool make_room(sim_launch_ordering *all) {
    if (all->event_count + 1 < all->event_capacity) {
        return true;
    }
    const uint32_t capacity = all->event_capacity ? 2 * all->event_capacity : 1024;
    sim_event *grown =
        capacity <= SIM_MAX_EVENTS ? realloc(all->events, capacity * sizeof *grown) : NULL;
    if (grown) {
        all->events = grown;
        all->event_capacity = capacity;
    }
    return grown != NULL;
}

uint32_t sim_ordering_record(sim_wave *wave, const sim_transfer *transfer) {
    sim_launch_ordering *all = &wave->group->launch->checks->ordering;
    sim_ordering *self = &wave->checks->ordering;
    if (!make_room(all)) {
        return 0;
    }
    const uint32_t number = ++all->event_count;
    const sim_queue queue = sim_global_queue(wave->arch, wave->inst);
    all->events[number] = (sim_event){
        .inst = wave->inst,
        .turn = wave->group->turn,
        .ticket = queue == SIM_QUEUE_SMEM ? 0 : sim_waits_next(&wave->checks->waits, queue),
        .queue = (uint8_t)queue,
        .wave = (uint8_t)wave->index,
        .kind = transfer->kind,
        .bytes = transfer->bytes,
    };
    append(all->events, &self->unsignalled, AWAITS_SIGNAL, number);
    if (transfer->kind != SIM_LOAD) {
        const bool through = sim_is_coherent(wave->arch, wave->inst, transfer->kind);
        append(all->events, through ? &self->in_flight[queue == SIM_QUEUE_STORES] : &self->dirty,
               AWAITS_MEMORY, number);
    }
    return number;
}

static void stamp(sim_launch_ordering *all, sim_event_list *list, unsigned link,
                  const uint64_t tickets[SIM_QUEUES]) {
    while (list->first &&
           all->events[list->first].ticket <= tickets[all->events[list->first].queue]) {
        sim_event *event = &all->events[list->first];
        uint64_t *time = link == AWAITS_SIGNAL ? &event->signalled : &event->visible;
        *time = *time ? *time : all->time;
        list->first = event->next[link];
    }
}

/* The last accesses of `other` that come before the wave's present instruction. */
static const uint64_t *last_before(const sim_wave *wave, const sim_wave *other) {
    return other == wave ? wave->checks->waits.issued : other->checks->at_barrier.issued;
}

/* A CU's waves share the path to L2. With one L2, LLVM therefore has only the wave that signals
 * wait, and its wait covers what the others issued before a barrier. On RDNA each waits for its
 * own. */
static const uint64_t *last_waited(const sim_wave *wave, const sim_wave *other) {
    return other == wave                                       ? wave->checks->waits.done
           : wave->arch->scope_bits || sim_is_rdna(wave->arch) ? other->checks->at_barrier.done
                                                               : last_before(wave, other);
}

static sim_knowledge release(sim_wave *wave) {
    const sim_group *group = wave->group;
    sim_launch_ordering *all = &group->launch->checks->ordering;
    sim_ordering *self = settle(wave);
    sim_knowledge known = self->seen;
    known.time = self->last_signal = ++all->time;
    known.groups[group->turn / 64 % SIM_COUNT(known.groups)] |= 1ULL << group->turn % 64;
    for (const sim_wave *other = group->waves; other < group->waves + group->launch->waves;
         ++other) {
        sim_ordering *lists = &other->checks->ordering;
        stamp(all, &lists->unsignalled, AWAITS_SIGNAL, last_before(wave, other));
        const uint64_t flushed[SIM_QUEUES] = {[SIM_QUEUE_VMEM] = self->flushed[other->index]};
        stamp(all, &lists->in_flight[0], AWAITS_MEMORY, flushed);
        stamp(all, &lists->in_flight[0], AWAITS_MEMORY, last_waited(wave, other));
        stamp(all, &lists->in_flight[1], AWAITS_MEMORY, last_waited(wave, other));
        stamp(all, &lists->dirty, AWAITS_MEMORY, flushed);
    }
    return known;
}

static sim_knowledge *slot_of(const sim_launch_ordering *all, uint64_t address) {
    return &all->signals[(address / 4 + (address >> 24) * 977) % SIM_SIGNAL_SLOTS];
}

static void learn(sim_wave *wave, const sim_transfer *transfer) {
    sim_ordering *self = settle(wave);
    SIM_EACH_LANE(lane, transfer->lanes) {
        join(&self->arriving,
             slot_of(&wave->group->launch->checks->ordering, transfer->addresses[lane]));
    }
    if (!self->arriving_ticket) {
        self->arriving_queue = sim_global_queue(wave->arch, wave->inst);
        self->arriving_ticket = sim_waits_next(&wave->checks->waits, self->arriving_queue);
    }
}

static void send_signal(sim_wave *wave, const sim_transfer *transfer, uint32_t event) {
    sim_launch_ordering *all = &wave->group->launch->checks->ordering;
    const sim_knowledge known = release(wave);
    SIM_EACH_LANE(lane, transfer->lanes) {
        join(slot_of(all, transfer->addresses[lane]), &known);
    }
    /* A store by many lanes is more likely data than a flag. */
    if (event && (transfer->kind == SIM_UPDATE || !(transfer->lanes & (transfer->lanes - 1)))) {
        all->events[event].visible = known.time;
    }
    if (event) {
        all->events[event].signalled = known.time;
    }
}

void sim_ordering_communicate(sim_wave *wave, const sim_transfer *transfer, uint32_t event) {
    const sim_inst *inst = wave->inst;
    if (transfer->bytes > 8 || !sim_is_coherent(wave->arch, inst, transfer->kind) ||
        (transfer->kind == SIM_UPDATE && sim_atomic_of(inst) >= SIM_ADD_F32)) {
        return;
    }
    if (transfer->kind == SIM_LOAD || inst->results) {
        learn(wave, transfer);
    }
    if (transfer->kind != SIM_LOAD) {
        send_signal(wave, transfer, event);
    }
}

void sim_ordering_fence(sim_wave *wave, sim_fence fence) {
    const sim_group *group = wave->group;
    sim_ordering *self = settle(wave);
    if (fence == SIM_WRITE_BACK_L2) {
        for (unsigned i = 0; i < group->launch->waves; ++i) {
            self->flushing[i] = last_before(wave, &group->waves[i])[SIM_QUEUE_VMEM];
        }
        self->flush_ticket = sim_waits_next(&wave->checks->waits, SIM_QUEUE_VMEM);
    } else if (fence != SIM_INVALIDATE_SCALAR) {
        self->acquired = fence == SIM_INVALIDATE_L0 ? self->acquired : self->seen;
        self->acquired_in_l0 =
            fence == SIM_INVALIDATE_SHARED_L1 ? self->acquired_in_l0 : self->seen;
    }
}

void sim_ordering_barrier(sim_group *group) {
    const bool share_l0 = !group->launch->spans_cus;
    sim_ordering *first = settle(&group->waves[0]);
    for (unsigned i = 1; i < group->launch->waves; ++i) {
        const sim_ordering *other = settle(&group->waves[i]);
        join(&first->seen, &other->seen);
        join(&first->acquired, &other->acquired);
        join(&first->acquired_in_l0, share_l0 ? &other->acquired_in_l0 : &first->acquired_in_l0);
        join_tickets(first->flushed, other->flushed);
    }
    for (unsigned i = 1; i < group->launch->waves; ++i) {
        sim_ordering *other = &group->waves[i].checks->ordering;
        other->seen = first->seen;
        other->acquired = first->acquired;
        other->acquired_in_l0 = share_l0 ? first->acquired_in_l0 : other->acquired_in_l0;
        join_tickets(other->flushed, first->flushed);
    }
}

sim_order sim_ordering_judge(sim_wave *wave, const sim_event *earlier, sim_access_kind kind) {
    const sim_ordering *self = settle(wave);
    if (!knows(&self->seen, earlier->turn, earlier->signalled)) {
        return SIM_UNORDERED;
    }
    if (earlier->kind == SIM_LOAD ||
        (kind == SIM_STORE && sim_is_coherent(wave->arch, earlier->inst, earlier->kind))) {
        return SIM_ORDERED;
    }
    if (!knows(&self->seen, earlier->turn, earlier->visible)) {
        return SIM_NOT_RELEASED;
    }
    return kind != SIM_LOAD || sim_is_coherent(wave->arch, wave->inst, kind) ||
                   (knows(&self->acquired, earlier->turn, earlier->visible) &&
                    (sim_passes_l0(wave->inst) ||
                     knows(&self->acquired_in_l0, earlier->turn, earlier->visible)))
               ? SIM_ORDERED
               : SIM_NOT_ACQUIRED;
}

bool sim_ordering_has_heard(sim_wave *wave, const sim_wave *other, uint64_t time) {
    return other->checks->ordering.last_signal > time &&
           knows(&settle(wave)->seen, wave->group->turn, time + 1);
}
