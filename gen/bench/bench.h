/* Times a library's operations on a device, beside its vendor's libraries where they are
 * installed. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "bench/benchmark.h"

typedef struct BenchRequest {
    ContextRequest context;
    FILE *out;
    const TargetPlan *target;
    const Shape *shapes; /* if there are any, they replace the config's */
    size_t shape_count;
    const char *with; /* the rest of each case, as case_parse() takes it; or NULL */
    bool each; /* times every kernel and split count that suits a shape, not only dispatch's pick */
    BenchmarkLimits limits;
} BenchRequest;

typedef struct BenchReport {
    const LibraryPlan *plan;
    const TargetPlan *target;
    const char *device;
    bool modelled; /* the device is cksim */
    uint32_t cus;
    const char *compiler;
    const char *peers[PEER_KINDS]; /* NULL where there is none */
    Benchmark *benchmarks;
    size_t benchmark_count;
    Status status;
} BenchReport;

/* Prints a table as it goes. */
BenchReport bench_library(const BenchRequest *request);

#endif
