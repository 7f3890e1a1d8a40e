/* Times a library's operations on a device, beside its vendor's libraries where they are
 * installed. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "bench/report.h"

/* Prints a table as it goes. */
BenchReport bench_library(const BenchRequest *request);

#endif
