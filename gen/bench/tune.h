/* Searches for each shape's fastest kernel, and keeps what it finds in a tuning file. */
#ifndef BENCH_TUNE_H
#define BENCH_TUNE_H

#include "bench/request.h"

/* What the file to be written holds so far: no rows if it is missing, empty or a stream. */
Tuning tune_load(Arena *arena, const char *path, Diagnostics *diag);

/* `tuning` is what the file holds so far. Prints a line for each shape. */
Status tune_library(const TuneRequest *request, Tuning *tuning);

#endif
