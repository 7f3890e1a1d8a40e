/* What orders the global accesses of different workgroups, after the memory model in LLVM's
 * AMDGPUUsage.
 *
 * A wave signals with an integer atomic or a narrow write-through store, which leaves what it
 * knows at that address. Another learns it with a coherent load or an atomic that returns. Data
 * gets across if it had reached memory before the signal, and is read coherently or after an
 * invalidation that follows the learning. */
#ifndef SIM_CHECK_ORDERING_H
#define SIM_CHECK_ORDERING_H

#include "check/waits.h"
#include "exec/limits.h"

/* The latest signal that is known, and the workgroups whose signals are. It may overstate, since
 * workgroups share bits: that can hide a fault, but never invents one. */
typedef struct {
    uint64_t time;
    uint64_t groups[8];
} sim_knowledge;

/* One instruction's access. A time of 0 means not yet. */
typedef struct {
    const sim_inst *inst; /* NULL in a kernel that cannot signal, which keeps no events */
    uint64_t turn, ticket;
    uint64_t signalled, visible; /* the first signal after it, and after it reached memory */
    uint32_t next[2];            /* in the lists of those that await each */
    uint8_t wave, queue;         /* the latter is the ticket's */
    sim_access_kind kind;
    unsigned bytes;
} sim_event;

enum { SIM_MAX_EVENTS = 1 << 22, SIM_SIGNAL_SLOTS = 1 << 14 };

typedef struct {
    uint64_t time;
    sim_event *events; /* from 1 on */
    uint32_t event_count, event_capacity;
    sim_knowledge *signals; /* by a hash of the address */
} sim_launch_ordering;

typedef struct {
    uint32_t first, last;
} sim_event_list;

typedef struct {
    sim_knowledge seen;
    sim_knowledge acquired, acquired_in_l0; /* only RDNA can have one without the other */
    sim_knowledge arriving;                 /* with a load that has not been waited for */
    uint64_t arriving_ticket;
    sim_queue arriving_queue;
    /* For each wave of the workgroup, the last ticket that is known to be written back, and the
     * last that will be once `flush_ticket` is done. */
    uint64_t flushed[SIM_MAX_WAVES], flushing[SIM_MAX_WAVES], flush_ticket;
    uint64_t last_signal; /* the time of the wave's own */
    sim_event_list unsignalled, dirty;
    sim_event_list in_flight[2]; /* by whether the queue is SIM_QUEUE_STORES */
} sim_ordering;

bool sim_is_coherent(const sim_arch *arch, const sim_inst *inst, sim_access_kind kind);

/* Whether a load goes past the L0 of RDNA, which the waves of a workgroup may not share. */
static inline bool sim_passes_l0(const sim_inst *inst) {
    return inst->modifiers.sc0 || inst->modifiers.scope > SIM_SCOPE_CU;
}

/* Records the present access, and returns its number; 0 once there are too many. */
uint32_t sim_ordering_record(sim_wave *wave, const sim_transfer *transfer);
/* Signals and learns, if the access is of a kind that does. `event` is its number, or 0. */
void sim_ordering_communicate(sim_wave *wave, const sim_transfer *transfer, uint32_t event);
void sim_ordering_fence(sim_wave *wave, sim_fence fence);
void sim_ordering_barrier(struct sim_group *group);

typedef enum { SIM_ORDERED, SIM_UNORDERED, SIM_NOT_RELEASED, SIM_NOT_ACQUIRED } sim_order;

/* How another workgroup's access stands to the one that the wave is making. */
sim_order sim_ordering_judge(sim_wave *wave, const sim_event *earlier, sim_access_kind kind);
/* Whether the wave has learnt of a signal that another of its workgroup sent after `time`. */
bool sim_ordering_has_heard(sim_wave *wave, const sim_wave *other, uint64_t time);

#endif
