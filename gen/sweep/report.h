/* What a run of verify found, as plain data: it needs no config, so it can be saved, read again and
 * joined with others. docs/verify.md describes its JSON. */
#ifndef SWEEP_REPORT_H
#define SWEEP_REPORT_H

#include "base/diag.h"
#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

enum { REPORT_VERSION = 1, REPORT_MAX_SHARDS = 100000 };

/* From best to worst. */
typedef enum Outcome { OUTCOME_SKIPPED, OUTCOME_PASSED, OUTCOME_FAILED, OUTCOME_COUNT } Outcome;

typedef struct CaseReport {
    int64_t m, n, k;
    const char *with;   /* the rest of the case, as --with takes it; or NULL */
    const char *kernel; /* that dispatch picked */
    bool plain;         /* it is for the plain plan, whose launch differs from a build's */
    Outcome outcome;
    double exact_share, random_share; /* of C's elements that each pass compared */
    const char *message;              /* why it failed or was skipped */
    const char *command;              /* that repeats a failure */
} CaseReport;

typedef struct Counter {
    const char *name;
    int64_t value;
} Counter;

/* One unit of work: a kernel's own cases, or those of an operation's dispatch. A figure that is not
 * known is 0. */
typedef struct Entry {
    const char *name;
    bool dispatch;
    const char *operation;
    /* A replacement is a kernel that only a build has. It is found by its operation's dispatch
     * unit, which lists it, so it goes to that unit's shard and is not counted in a report's
     * `total`. */
    bool replacement;
    const char **replacements;
    size_t replacement_count;
    Outcome outcome;
    int64_t status;         /* the Status that it calls for */
    const char *message;    /* why it failed or was skipped, where no case is the cause */
    const char *command;    /* that repeats such a failure */
    const char *remarks;    /* of the compiler */
    const char *regression; /* how it is worse than in a baseline */
    double seconds;

    int64_t registers, spilled_registers, scratch_bytes, lds_bytes;
    int64_t loop_instructions, loop_matrix_cycles; /* of the main loop, in AMD's machine code */
    const char *speed_shape;
    double modelled_flops_per_cycle; /* by dispatch */
    double modelled_tflops;          /* by cksim */
    double measured_tflops;
    Counter *counters; /* cksim's, over all of its launches */
    size_t counter_count;

    CaseReport *cases;
    size_t case_count;
} Entry;

/* A combination of alternatives that the planner could not build. */
typedef struct Refused {
    const char *operation, *settings, *reason;
} Refused;

typedef struct ArchReport {
    const char *arch;
    const char *skipped; /* why nothing ran */
    const char *device, *compiler;
    int64_t cus;
    bool simulated;
    Entry *entries; /* kernels come first */
    size_t entry_count;
    Refused *refused;
    size_t refused_count;
} ArchReport;

typedef struct Report {
    const char *library;
    const char *sweep;     /* a hash of all the work; every shard has the same */
    int64_t shard, shards; /* 1 and 1 for a whole sweep */
    int64_t total;         /* of entries, in all shards together */
    ArchReport *archs;
    size_t arch_count;
} Report;

const char *report_outcome_name(Outcome outcome);

/* Its outcome, or a failure if it has regressed. */
Outcome report_verdict(const Entry *entry);
/* Measured, or else modelled, or else 0. */
double report_tflops(const Entry *entry);
/* "dispatch of mlp_up", or a kernel's name. */
const char *report_title(Arena *arena, const Entry *entry);
/* Every failure in full, with its command; or why it was skipped. Each line has the indent. */
void report_details(const Entry *entry, const char *indent, Text *out);

/* The worst that an entry calls for. A whole sweep in which nothing ran is STATUS_NO_TOOL. */
Status report_status(const Report *report);
bool report_ran_anything(const Report *report);

/* Its entries, less the replacements. */
size_t report_count_planned(const ArchReport *arch);

/* Kernels before dispatch, and each by name, so that a merged report equals a whole one. */
void report_sort(ArchReport *arch);

/* In words: a line and then the details; a line of totals for the arch. */
void report_print_entry(const Entry *entry, FILE *out);
void report_print_arch(const ArchReport *arch, FILE *out);

void report_junit(const Report *report, Text *out);
/* False after an error. */
bool report_html(const Report *report, Diagnostics *diag, Text *out);

/* Joins shards. NULL, with errors, if one is missing, repeated or foreign. */
Report *report_merge(Arena *arena, Report *const *shards, const char *const *paths, size_t count,
                     Diagnostics *diag);

/* Sets each entry's `regression`: more spilled registers, or slower by over `slack_percent`.
 * Returns the count of entries that ran in both. */
size_t report_compare(Arena *arena, Report *report, const Report *baseline, double slack_percent);

#endif
