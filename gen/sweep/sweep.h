/* `verify`: tests a library's kernels and its dispatch against the reference. Each is a unit of
 * work, done in a worker process, so that one that crashes or hangs costs only itself. The calling
 * process never opens a device, since no driver survives a fork.
 *
 * The units are listed from the plain plan, so that all shards agree on them with no compiler. An
 * operation's dispatch unit settles it as `build` would, and its replacements then become units. */
#ifndef SWEEP_SWEEP_H
#define SWEEP_SWEEP_H

#include "sweep/journal.h"
#include "verify/suites.h"

typedef struct SweepRequest {
    SuiteRequest cases;
    FILE *out;
    const char *kernel;     /* if not NULL, only this one is tested, and dispatch is not */
    bool whole;             /* runs and compares every tile, however long that takes */
    bool timed;             /* also measures each unit's speed, or has cksim model it */
    bool need_every_target; /* one that must be skipped is a failure */
    const char *command;    /* the start of the command that repeats a failure */
    int shard, shards;      /* from 1 */
    int timeout_seconds;    /* for compiling, or for one case; 0 for none */
} SweepRequest;

/* A kernel's own cases, or those of an operation's dispatch. */
typedef struct Unit {
    bool dispatch;
    bool layer; /* A dispatch unit may instead be that of the layer which its operation begins. */
    uint32_t operation;
    uint32_t kernel; /* in the plain plan; a replacement is known by its entry's name */
} Unit;

/* This shard's work on one target. units[i] fills in report->entries[i]. */
typedef struct ArchWork {
    const TargetPlan *plan;
    Unit *units;
    ArchReport *report;
} ArchWork;

typedef struct Sweep {
    const SweepRequest *request;
    ArchWork *archs;
    Report report;
} Sweep;

/* Lists the work. NULL after an error, which means STATUS_BAD_INPUT. */
Sweep *sweep_plan(const SweepRequest *request);

void sweep_add_unit(Arena *arena, ArchWork *work, Unit unit, Entry entry);

/* Does what the journal lacks, and adds it there. Prints a line for each unit, in order, and each
 * failure in full. */
void sweep_run(Sweep *sweep, Journal *journal);

#endif
