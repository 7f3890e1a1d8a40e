/* The timings of one target's kernels, and the CSV file that holds them. */
#ifndef FITTER_TIMINGS_H
#define FITTER_TIMINGS_H

#include "search/library.h"

typedef struct TimedKernel {
    const char *source;        /* such as "modelled by cksim" */
    const OperationPlan *work; /* its section of work.ini */
    const Plan *plan;
    int registers; /* that the compiler gave a lane */
} TimedKernel;

typedef struct TimedLaunch {
    uint32_t kernel;
    Shape shape;
    uint32_t splits;
    double us;
} TimedLaunch;

typedef struct Timings {
    Arena *arena;
    const char *path;
    const Target *target;
    const Config *config; /* work.ini, for this target alone */
    OperationPlan *works; /* with no tables, and with no problem where the target lacks it */
    TimedKernel *kernels;
    size_t kernel_count;
    TimedLaunch *launches;
    size_t launch_count;
} Timings;

/* Reads FOLDER/work.ini and FOLDER/timings/ARCH.csv, which may be absent. Reports every error.
 * Kernels that can no longer be planned are left out with a note. */
Timings timings_load(Arena *arena, const char *folder, const Target *target, Diagnostics *diag);
bool timings_save(Timings *timings, Diagnostics *diag);

/* NULL if the target has no such work. */
const OperationPlan *timings_work(const Timings *timings, const char *name);

/* All shapes of a work have the first count of its `batches` or `groups`, or 0. */
int64_t timings_batch(const OperationPlan *work);

/* Gives a kernel key its one value, or none for "". False if the text is neither. */
bool timings_read_key(Arena *arena, KeyId key, const char *text, Spec *keys);

/* Returns the index of a kernel, and adds it if it is new. */
uint32_t timings_add_kernel(Timings *timings, const TimedKernel *kernel);
/* NULL if there is none. */
TimedLaunch *timings_find(const Timings *timings, const TimedLaunch *launch);

/* Makes neighbours of the launches that compete: those of one work and one shape. */
void timings_sort(Timings *timings);
/* In sorted timings, the end of the launches that compete with number `first`. */
size_t timings_rivals_end(const Timings *timings, size_t first);

/* A third of the weights are never fitted on, whatever their M and their types. */
bool timings_holds_out(const Shape *shape);

#endif
