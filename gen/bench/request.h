/* What `bench` and `tune` are asked to do. */
#ifndef BENCH_REQUEST_H
#define BENCH_REQUEST_H

#include "bench/benchmark.h"

typedef struct BenchRequest {
    ContextRequest context;
    FILE *out;
    const TargetPlan *target;
    const Shape *shapes; /* if there are any, they replace the config's */
    size_t shape_count;
    const int64_t *tokens; /* likewise for a layer */
    size_t token_count;
    const char *with; /* the rest of each case, as case_parse() takes it; or NULL */
    bool each; /* times every kernel and split count that suits a shape, not only dispatch's pick */
    size_t draws; /* of M, from all ranges together; each range gets as many, and at least one */
    uint32_t seed;
    bool back_to_back; /* no spacer runs between products */
    BenchmarkLimits limits;
} BenchRequest;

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

#endif
