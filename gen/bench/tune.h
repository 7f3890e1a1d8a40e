/* Searches for each shape's fastest kernel, and keeps what it finds in a tuning file. */
#ifndef BENCH_TUNE_H
#define BENCH_TUNE_H

#include "bench/benchmark.h"

typedef struct TuneRequest {
    ContextRequest context; /* its plan has no tuning; with DEVICE_SIM, times are modelled */
    FILE *out;
    const TargetPlan *target;
    const Shape *shapes; /* if there are any, they replace the config's */
    size_t shape_count;
    const char *with;
    int rounds;   /* of changing one key at a time */
    bool restart; /* tunes again the shapes that the file has already */
    BenchmarkLimits limits;
    const char *path; /* that is written again after every few shapes; a stream, only at the end */
} TuneRequest;

/* What the file to be written holds so far: no rows if it is missing, empty or a stream. */
Tuning tune_load(Arena *arena, const char *path, Diagnostics *diag);

/* `tuning` is what the file holds so far. Prints a line for each shape. */
Status tune_library(const TuneRequest *request, Tuning *tuning);

#endif
