/* Traces a row's launches once, so that the fitter need only replay them. */
#ifndef TESTS_BENCH_TIMING_PROFILES_H
#define TESTS_BENCH_TIMING_PROFILES_H

#include "rows.h"

/* Sets `row->profiles`, or reports why a launch failed. `cache` is a folder that keeps them between
 * runs, or NULL. */
bool profiles_find(Row *row, Arena *arena, const char *cache, Diagnostics *diag);

/* The modelled time of a row that has its profiles. `device` is its entry in a table of devices. */
double profiles_microseconds(const Row *row, const sim_model *device);

#endif
