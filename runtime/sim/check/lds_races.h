/* Finds accesses to LDS that nothing orders. An access is ordered before another wave's once its
 * own wave has waited for it and both have then passed a barrier. */
#ifndef SIM_CHECK_LDS_RACES_H
#define SIM_CHECK_LDS_RACES_H

#include "check/footprint.h"
#include "check/waits.h"

typedef struct {
    sim_footprint where;
    const sim_inst *inst;
    uint64_t ticket;
    sim_access_kind kind;
} sim_lds_access;

/* An instruction makes up to two accesses. */
enum { SIM_LDS_RING = 2 * (SIM_MAX_COUNT + 1) };

/* A wave's latest accesses in one queue. Those from `retired` on have not been waited for. */
typedef struct {
    uint64_t count, retired;
    sim_lds_access ring[SIM_LDS_RING];
} sim_lds_log;

/* For each byte of LDS, the waves whose accesses no barrier has ordered yet. */
typedef struct {
    uint8_t *readers, *writers;
    bool any_read, any_written;
} sim_lds_marks;

/* Before the data moves. False if the wave has faulted. */
bool sim_lds_races_check(sim_wave *wave, const sim_transfer *transfer, const sim_footprint *where);
/* When the workgroup starts, and whenever it passes a barrier. */
void sim_lds_races_restart(struct sim_group *group);

#endif
