/* A launch that is timed, instead of computed and checked. */
#ifndef SIM_TIMING_TIMING_H
#define SIM_TIMING_TIMING_H

#include "exec/machine.h"
#include "timing/profile.h"

/* Takes the place of sim_launch_schedule(), and adds the modelled time to the counters. */
void sim_launch_time(sim_launch *launch);

/* Adds the modelled time of a memset to the counters. */
void sim_time_fill(const sim_settings *settings, uint64_t bytes, uint64_t *counters);

/* For the fitter: shows it the profile of each of this thread's later launches. NULL stops that. */
typedef void sim_profile_observer(void *context, const sim_profile *profile);
void sim_time_observe(sim_profile_observer *observer, void *context);

#endif
