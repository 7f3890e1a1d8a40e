/* Finds races in global memory between the waves of one workgroup.
 *
 * The waves share their CU's L1, which takes their accesses in order. So a barrier orders them with
 * no s_waitcnt, and so does a signal with no release or acquire (LLVM's AMDGPUUsage, the memory
 * models of gfx90a and gfx942 outside tgsplit mode). */
#ifndef SIM_CHECK_WAVE_RACES_H
#define SIM_CHECK_WAVE_RACES_H

#include "check/footprint.h"

/* A workgroup's accesses since its last barrier. */
typedef struct sim_wave_log sim_wave_log;

/* NULL where the host is out of memory. */
sim_wave_log *sim_wave_log_create(void);
void sim_wave_log_free(sim_wave_log *log);
/* When the workgroup starts, and whenever it passes a barrier. */
void sim_wave_log_clear(sim_wave_log *log);

/* Before the data moves, and before the access signals. False if the wave has faulted. */
bool sim_wave_races_check(sim_wave *wave, const sim_reach *reach);

/* When the workgroup passes a barrier. */
void sim_wave_races_barrier(struct sim_group *group);

#endif
