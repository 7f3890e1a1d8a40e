/* How close the modelled times are to those of the rows. */
#ifndef TESTS_BENCH_TIMING_ACCURACY_H
#define TESTS_BENCH_TIMING_ACCURACY_H

#include "constants.h"
#include "rows.h"

/* Prints a table, and with `each` every row before it. Sets the devices' bias in each band that has
 * held-out rows which were measured. Returns whether those meet the targets. */
bool accuracy_report(Devices *devices, const Rows *rows, bool each, FILE *out);

#endif
