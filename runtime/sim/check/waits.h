/* Follows the counters of s_waitcnt, and finds a register that is used while a load into it may
 * still be in flight. Each memory instruction takes a ticket in its queue, from 1 on. */
#ifndef SIM_CHECK_WAITS_H
#define SIM_CHECK_WAITS_H

#include "check/registers.h"
#include "isa/wave.h"

#include <string.h>

/* All but SMEM complete in order. Before RDNA4, LDS and SMEM share lgkmcnt. */
typedef enum {
    SIM_QUEUE_VMEM,
    SIM_QUEUE_LDS,
    SIM_QUEUE_SMEM,
    SIM_QUEUE_STORES, /* RDNA's vector accesses with no result. CDNA has them in VMEM */
    SIM_QUEUES,
} sim_queue;

/* A ticket in each queue. */
typedef struct {
    uint64_t issued[SIM_QUEUES], done[SIM_QUEUES];
} sim_tickets;

/* The counters' widths. A wave stalls rather than overflow them. */
enum { SIM_MAX_COUNT = 63, SIM_MAX_CDNA_LGKMCNT = 15 };

typedef struct {
    const sim_inst *inst;
    uint64_t ticket, lanes;
    sim_queue queue;
    unsigned halves; /* as sim_halves_moved() has them */
} sim_pending_load;

typedef struct {
    uint64_t issued[SIM_QUEUES];
    uint64_t done[SIM_QUEUES]; /* what the wave has waited for */
    sim_register_set loading;  /* those whose entry in `loads` may not be done */
    sim_pending_load loads[SIM_REGISTERS];
} sim_waits;

void sim_waits_start(sim_waits *waits);
/* Before an instruction. False if the wave has faulted. */
bool sim_waits_check(sim_wave *wave, const sim_inst *inst);
/* After a memory instruction. */
void sim_waits_issue(sim_wave *wave, const sim_inst *inst, sim_queue queue);
/* After s_waitcnt. */
void sim_waits_wait(sim_waits *waits, const sim_modifiers *counts);

/* The queue of an instruction's accesses to global memory. */
static inline sim_queue sim_global_queue(const sim_arch *arch, const sim_inst *inst) {
    if (inst->opcode->unit == SIM_UNIT_SMEM) {
        return SIM_QUEUE_SMEM;
    }
    const bool invalidates = inst->flags & SIM_FENCE && !strstr(inst->opcode->name, "_wb");
    return sim_is_rdna(arch) && !inst->results && !invalidates ? SIM_QUEUE_STORES : SIM_QUEUE_VMEM;
}

/* The ticket of the instruction that is being executed. */
static inline uint64_t sim_waits_next(const sim_waits *waits, sim_queue queue) {
    return waits->issued[queue] + 1;
}

#endif
