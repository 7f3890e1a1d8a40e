/* Times a whole layer, with even routing and with skewed. */
#ifndef BENCH_LAYER_H
#define BENCH_LAYER_H

#include "bench/report.h"

/* Adds its timings to the report, and prints them. The context has no kernels loaded, before or
 * after. */
Status bench_layer(const BenchRequest *request, DeviceContext *context, uint32_t operation,
                   size_t each_range, BenchReport *report);

#endif
