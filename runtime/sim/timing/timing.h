/* A launch that is timed, instead of computed and checked. */
#ifndef SIM_TIMING_TIMING_H
#define SIM_TIMING_TIMING_H

#include "exec/machine.h"

/* Takes the place of sim_launch_schedule(), and adds the modelled time to the counters. */
void sim_launch_time(sim_launch *launch);

/* Adds the modelled time of a memset to the counters. */
void sim_time_fill(const sim_settings *settings, uint64_t bytes, uint64_t *counters);

#endif
