/* Follows the counters of s_waitcnt, and finds a register that is used while a load into it may
 * still be in flight. Each memory instruction takes a ticket in its queue, from 1 on. */
#ifndef SIM_CHECK_WAITS_H
#define SIM_CHECK_WAITS_H

#include "check/registers.h"
#include "isa/wave.h"

/* The first two complete in order. The last two share lgkmcnt. */
typedef enum { SIM_QUEUE_VMEM, SIM_QUEUE_LDS, SIM_QUEUE_SMEM, SIM_QUEUES } sim_queue;

/* The counters' widths. A wave stalls rather than overflow them. */
enum { SIM_MAX_VMCNT = 63, SIM_MAX_LGKMCNT = 15 };

typedef struct {
    const sim_inst *inst;
    uint64_t ticket, lanes;
    sim_queue queue;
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

/* The ticket of the instruction that is being executed. */
static inline uint64_t sim_waits_next(const sim_waits *waits, sim_queue queue) {
    return waits->issued[queue] + 1;
}

#endif
