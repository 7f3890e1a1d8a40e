/* Times one case: our kernels and the peers, each with its result checked. */
#ifndef BENCH_BENCHMARK_H
#define BENCH_BENCHMARK_H

#include "bench/peer.h"
#include "bench/spacer.h"

typedef struct Timing {
    uint32_t kernel; /* of a peer, the fastest one's place in its list */
    uint32_t splits; /* 1 but for split-K */
    bool picked;     /* by dispatch */
    double cycles;   /* modelled */
    size_t workspace_bytes;
    double us;          /* the median; 0 where it was not timed */
    double spread;      /* between the quartiles, as a share of the median */
    double matrix_busy; /* the share of the main loop, where cksim modelled the time */
    const char *fault;  /* why it was not timed, or is wrong */
} Timing;

typedef struct Benchmark {
    /* The caller sets these, and each timing up to its `us`. */
    uint32_t operation;
    Case test;
    Timing *ours;
    size_t our_count;
    const OperationPlan *stand_ins[PEER_KINDS]; /* NULL for a peer that stays out */

    Timing peers[PEER_KINDS];
} Benchmark;

typedef struct Entries {
    Arena *arena;
    const TargetPlan *target;
    uint32_t cus;
    Benchmark *benchmark; /* with its operation and its case */
} Entries;

/* Enters a kernel, unless it refuses the case or is in already. With 0, the splits are the
 * runtime's. */
void benchmark_enter(const Entries *entries, uint32_t kernel, uint32_t splits, bool picked);
/* The same with each sensible count, if the kernel leaves that to the launch. */
void benchmark_enter_splits(const Entries *entries, uint32_t kernel);
/* MxNxK, and then *BATCH if the config lists such counts. */
const char *benchmark_spell(Arena *arena, const OperationPlan *operation, const Case *test);
/* context_load() for the kernels that are entered. */
Status benchmark_load(const ContextRequest *request, const Benchmark *benchmarks, size_t count,
                      DeviceContext *context);

/* How long a benchmark lasts, how much memory it turns over, and what runs between launches. */
typedef struct BenchmarkLimits {
    double seconds;
    double rotated_bytes; /* well past the largest cache */
    double replay_us;     /* at least, to hide the cost of starting a graph */
    /* If not 0, one of ours whose first time is so many times the fastest is not timed again. */
    double hopeless_ratio;
    const Spacer *spacer; /* if not NULL, it follows each launch, and its time counts */
} BenchmarkLimits;

/* STATUS_WRONG if one of ours has a fault; STATUS_NO_TOOL has been reported. */
Status benchmark_run(const ContextRequest *request, DeviceContext *context, Peer *peers,
                     BenchmarkLimits limits, Benchmark *benchmark);

/* The same for our kernels alone, with times from cksim's model. */
Status benchmark_model(const ContextRequest *request, DeviceContext *context, Benchmark *benchmark);

#endif
