/* Finds the constants with which the model best gives the measured times. */
#ifndef TESTS_BENCH_TIMING_FIT_H
#define TESTS_BENCH_TIMING_FIT_H

#include "constants.h"
#include "rows.h"

/* Improves `devices` for at most so many iterations, and prints each. It never looks at a row that
 * is held out or modelled. A device with no other rows keeps the constants that are its own. */
void fit_devices(Devices *devices, const Rows *rows, unsigned iterations, FILE *progress);

#endif
