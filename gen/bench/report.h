/* What bench measured, as a table and as JSON. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "base/text.h"
#include "bench/request.h"
#include "layer/layer.h"
#include "verify/layer.h"

enum { BENCH_REPORT_VERSION = 1 };

typedef struct LayerTiming {
    const Layer *layer;
    int64_t tokens;
    Routing routing;
    const char *kernels[CKRT_PRODUCTS];
    double us;
    double step_us[CKRT_STEPS]; /* Only the model gives these. */
} LayerTiming;

typedef struct BenchReport {
    const LibraryPlan *plan;
    const TargetPlan *target;
    const char *device;
    bool drawn; /* Some M was, with this seed. */
    uint32_t seed;
    bool spaced;   /* The times include a spacer's. */
    bool modelled; /* the device is cksim */
    uint32_t cus;
    const char *compiler;
    const char *peers[PEER_KINDS]; /* NULL where there is none */
    Benchmark *benchmarks;
    size_t benchmark_count;
    LayerTiming *layers;
    size_t layer_count;
    Status status;
} BenchReport;

void bench_print_heading(const BenchRequest *request, const BenchReport *report);
void bench_print_benchmark(const BenchRequest *request, const BenchReport *report,
                           const Benchmark *benchmark);
/* The geometric means, for each operation and for all. */
void bench_print_means(const BenchRequest *request, const BenchReport *report);

void bench_print_layer_heading(const BenchRequest *request, const BenchReport *report,
                               const Layer *layer);
void bench_print_layer(const BenchRequest *request, const BenchReport *report,
                       const LayerTiming *timing);

void bench_json(const BenchReport *report, Text *out);

#endif
