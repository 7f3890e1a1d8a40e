/* All that the time of a launch depends on, beside the model's constants. */
#ifndef SIM_TIMING_PROFILE_H
#define SIM_TIMING_PROFILE_H

#include "timing/steps.h"

/* Of one workgroup, or of many together. */
typedef struct {
    double steps;
    double matrix_cycles[SIM_WIDTHS], vector_cycles, lds_cycles;
    double missed_lines[SIM_SOURCES];   /* that L1 lacked */
    double streamed_lines[SIM_SOURCES]; /* those of them that were non-temporal */
    double written_pieces;              /* of 16 bytes */
} sim_totals;

typedef struct {
    double bytes;
    double l2_miss_share; /* of the lines that the workgroups which share an L2 ask of it */
    double lone_share;    /* of those: the lines that are not asked for with the rest of their 256
                             bytes */
    bool cached;          /* the launch before wrote it */
} sim_source;

/* The workgroups that stand for the others. Any of them may have no steps. */
typedef enum {
    SIM_USUAL,
    SIM_LONGEST,
    SIM_IDLE, /* one that issues no matrix instruction, in a kernel that has some */
    /* The epilogues of workgroups that others wait for: of one that waited for none itself, and of
     * one that did. */
    SIM_FIRST_AWAITED,
    SIM_NEXT_AWAITED,
    SIM_ROLES,
} sim_role;

typedef struct {
    uint64_t fill_bytes; /* of a memset, which has no workgroups */
    uint64_t groups, idle_groups;
    unsigned waves, resident; /* waves of a workgroup, and workgroups on a CU at once */
    unsigned waits;           /* the longest chain of workgroups that wait for each other */
    sim_totals totals;        /* of all but the idle workgroups */
    sim_source sources[SIM_SOURCES];
    sim_group_steps roles[SIM_ROLES];
} sim_profile;

#endif
