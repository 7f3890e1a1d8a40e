/* Finds races between workgroups in global memory, and reads that may be stale. Each granule
 * remembers its last write and its first read since: which bytes, and a stamp that says who. */
#ifndef SIM_CHECK_RACES_H
#define SIM_CHECK_RACES_H

#include "check/footprint.h"
#include "check/ordering.h"

/* A cell of a history has its stamp above a flag and a mask of bytes. A stamp counts from the
 * launch's first: in events if the kernel can signal, and otherwise in workgroups. */
enum {
    SIM_CELL_SHARED = 1 << SIM_GRANULE_BYTES, /* in a read: a second workgroup has read them all */
    SIM_CELL_ATOMIC = SIM_CELL_SHARED,        /* in a write: atomics wrote them all */
    SIM_STAMP_SHIFT = SIM_GRANULE_BYTES + 1,
};

/* Before the data moves. A store holds its block's lock until it has moved. False if the wave has
 * faulted. */
bool sim_races_check(sim_wave *wave, sim_history *history, const sim_reach *reach);

/* Whether the present access needs no order with an earlier one: both are atomic, or it stores the
 * bytes that the other stored. */
bool sim_races_is_harmless(const sim_wave *wave, const sim_reach *reach, const sim_piece *piece,
                           const sim_event *earlier);

typedef struct {
    char text[96];
} sim_race_place;

/* For a report: "reads offset 64 of an allocation of 256 bytes", at the first byte in `mask`. */
sim_race_place sim_races_describe(const sim_reach *reach, const sim_piece *piece, uint64_t mask);
const char *sim_races_past_verb(sim_access_kind kind);

#endif
