/* Sorts the workgroups that ran to their end by length, and finds those that stand for them. */
#ifndef SIM_TIMING_CENSUS_H
#define SIM_TIMING_CENSUS_H

#include "timing/profile.h"

enum { SIM_LENGTH_CLASSES = 16 };

/* Starts as {0}. */
typedef struct {
    sim_group_steps classes[SIM_LENGTH_CLASSES]; /* one workgroup of each */
    sim_group_steps longest;
    size_t shortest_length;
    unsigned class_count;
    uint64_t count;
    sim_totals totals;
} sim_census;

/* False if memory runs out. */
bool sim_census_add(sim_census *census, const sim_group_steps *steps);

/* Whether the lengths differ by more than a ragged edge would explain. */
bool sim_census_is_uneven(const sim_census *census);

/* Gives the profile its usual and longest workgroups, and the totals of `profile->groups`
 * workgroups like those that were counted. Frees the rest. */
void sim_census_close(sim_census *census, sim_profile *profile);

#endif
