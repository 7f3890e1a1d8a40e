/* Finds races between workgroups in global memory, and reads that may be stale. Each granule
 * remembers its last write and its first read since: which bytes, and a stamp that says who. */
#ifndef SIM_CHECK_RACES_H
#define SIM_CHECK_RACES_H

#include "check/footprint.h"

/* The stamps of one launch. They are never used again, so nothing has to be cleared. */
typedef struct {
    uint64_t first, count;
} sim_stamps;

/* Before the data moves. A store holds its block's lock until it has moved. False if the wave has
 * faulted. */
bool sim_races_check(sim_wave *wave, const sim_reach *reach);

#endif
