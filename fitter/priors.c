#include "priors.h"

#include <stddef.h>

typedef enum Kind { KIND_MFMA, KIND_MMA_SYNC, KIND_WGMMA, KINDS } Kind;

typedef struct Prior {
    const char *name;
    size_t offset;
    double values[KINDS];
} Prior;

#define PRIOR(name, ...)                \
    {                                   \
        #name, offsetof(Rates, name), { \
            __VA_ARGS__                 \
        }                               \
    }

/* An H100 runs wgmma above its nominal clock, until the traffic from LDS takes it to the power
 * limit. */
static const Prior priors[] = {
    PRIOR(matrix, 1, 1.1, 0.85),
    PRIOR(vector, 4, 1.2, 1),
    PRIOR(issue, 4, 2, 1),
    PRIOR(mma_issue, 4, 8, 20),
    PRIOR(lds_read, 1, 1, 0.85),
    PRIOR(sparse_read, 1, 1, 1.5),
    PRIOR(lds_write, 1, 1, 0.43),
    PRIOR(lds_path, 2, 0.5, 0.5),
    PRIOR(l1, 2.6, 1.5, 1),
    PRIOR(gather, 4, 4, 4),
    PRIOR(scale_load, 16, 8, 4),
    PRIOR(l2, 1, 0.9, 0.7),
    PRIOR(l2_thin, 1, 0.9, 0.8),
    PRIOR(split, 0.02, 0.05, 0.1),
    PRIOR(received, 0.32, 0.32, 0.32),
    PRIOR(cluster_n, 0.08, 0.08, 0.08),
    PRIOR(group_cluster, 0.08, 0.08, 0.08),
    PRIOR(repeated, 0.3, 0.3, 0.3),
    PRIOR(scale_miss, 0.5, 0.3, 0.1),
    PRIOR(group_miss, 0.3, 0.3, 0.1),
    PRIOR(l2_shared, 0.6, 0.6, 0.9),
    PRIOR(ragged, 0.02, 0.02, 0.35),
    PRIOR(ragged_rows, 64, 64, 64),
    PRIOR(straddling, 0.5, 0.25, 0.25),
    PRIOR(contention, 0.05, 0.09, 0.06),
    PRIOR(exposed_vector, 0.1, 0.3, 0.05),
    PRIOR(exposed_lds, 0.08, 0.2, 0.25),
    PRIOR(exposed_l2, 0.06, 0.1, 0.02),
    PRIOR(serial, 0.15, 0.5, 0.1),
    PRIOR(serial_memory, 0.1, 0.5, 0.1),
    PRIOR(exposed_write, 1, 1, 1),
    PRIOR(unpinned, 0.1, 0.01, 0.01),
    PRIOR(barrier_busy, 8, 30, 5),
    PRIOR(barrier, 30, 30, 15),
    PRIOR(wave_barrier, 100, 40, 5),
    PRIOR(wave_lds, 0.15, 0.1, 0.02),
    PRIOR(wave_fetch, 0.1, 0.05, 0.01),
    PRIOR(wave_scale, 30, 10, 10),
    PRIOR(interference, 0.1, 0.1, 0.1),
    PRIOR(uncovered, 0.3, 0.3, 0.05),
    PRIOR(drain, 150, 150, 150),
    PRIOR(read_latency, 64, 30, 30),
    PRIOR(copy_latency, 700, 1000, 1600),
    PRIOR(thin_latency, 700, 1000, 2500),
    PRIOR(load_latency, 800, 1000, 500),
    PRIOR(packed_latency, 700, 1000, 1600),
    PRIOR(queueing, 0.5, 0.5, 0.5),
    PRIOR(tile_busy, 100, 200, 250),
    PRIOR(tile_latency, 1400, 1500, 250),
    PRIOR(split_start, 200, 100, 50),
    PRIOR(ordered_start, 200, 100, 50),
    PRIOR(stream_start, 0.1, 0.1, 400),
    PRIOR(group_start, 0.1, 0.1, 800),
    PRIOR(first_fetch, 0.5, 0.5, 0.05),
    PRIOR(prologue_fetch, 0.1, 0.1, 0.02),
    PRIOR(prologue_load, 25, 10, 10),
    PRIOR(direct_store, 8, 8, 8),
    PRIOR(cshuffle_store, 4, 5, 6),
    PRIOR(tma_store, 5, 5, 5),
    PRIOR(sector_store, 9, 9, 9),
    PRIOR(store_access, 0.1, 0.15, 0.5),
    PRIOR(narrow_store, 0.3, 0.3, 0.3),
    PRIOR(subtile, 100, 100, 30),
    PRIOR(late_strip, 400, 400, 400),
    PRIOR(lds_store, 300, 200, 50),
    PRIOR(wave_sum, 200, 100, 100),
    PRIOR(wave_partial, 8, 4, 4),
    PRIOR(epilogue, 16, 8, 8),
    PRIOR(deferred, 0.3, 0.3, 0.3),
    PRIOR(drifting, 0.8, 0.8, 0.8),
    PRIOR(pingpong_exposed, 0.05, 0.05, 0.05),
    PRIOR(launch, 4500, 1500, 1500),
    PRIOR(round, 50, 50, 500),
    PRIOR(last_store, 1, 1, 4),
    PRIOR(cluster_start, 50, 50, 50),
    PRIOR(pingpong_start, 350, 350, 350),
    PRIOR(crowding, 1200, 1200, 1200),
    PRIOR(cluster_crowding, 150, 150, 150),
    PRIOR(unhidden, 0.18, 0.18, 0.18),
    PRIOR(idle_gain, 0.03, 0.1, 0.1),
    PRIOR(memory, 1, 1, 1),
    PRIOR(short_rows, 0.02, 0.04, 0.04),
    PRIOR(memory_write, 0.44, 0.5, 0.5),
    PRIOR(narrow_write, 0.2, 0.1, 0.1),
    PRIOR(refetch_a, 0.05, 0.1, 0.1),
    PRIOR(refetch_b, 0.05, 0.1, 0.1),
    PRIOR(unshared, 0.4, 0.5, 0.5),
    PRIOR(realign, 4000, 4000, 4000),
    PRIOR(separate_partial, 10, 7.5, 7.5),
    PRIOR(ordered_partial, 10, 7.5, 7.5),
    PRIOR(cluster_partial, 3.7, 3.7, 3.7),
    PRIOR(separate_latency, 4000, 2300, 2300),
    PRIOR(ordered_latency, 7000, 4800, 4800),
    PRIOR(cluster_latency, 300, 300, 300),
    PRIOR(partial_sum, 125, 20, 80),
};

_Static_assert(COUNT_OF(priors) == RATE_COUNT, "each member of Rates needs a prior");

const char *rate_name(size_t index) {
    return priors[index].name;
}

double *rate_at(Rates *rates, size_t index) {
    void *member = (char *)rates + priors[index].offset;
    return member;
}

/* Where another unit is about as busy, the timings cannot tell which of the two sets the pace. */
double rate_firmness(size_t index) {
    return priors[index].offset == offsetof(Rates, matrix) ? 300 : 1;
}

Rates rates_prior(const Target *target, Loop loop) {
    const Kind kind = loop == LOOP_SPECIALISED       ? KIND_WGMMA
                      : target->dialect->cuda_driver ? KIND_MMA_SYNC
                                                     : KIND_MFMA;
    Rates rates;
    for (size_t i = 0; i < RATE_COUNT; ++i) {
        *rate_at(&rates, i) = priors[i].values[kind];
    }
    return rates;
}

/* A wave issues a vector instruction in one cycle, where CDNA takes four, but none beside a WMMA.
 * Memory is as many nanoseconds away, at a clock that is higher by two thirds. */
TargetRates rates_for_rdna(const TargetRates *cdna) {
    TargetRates rdna = {"rdna", {cdna->loops[LOOP_MULTISTAGE]}};
    Rates *rates = &rdna.loops[LOOP_MULTISTAGE];
    rates->matrix = rates->vector = rates->mma_issue = rates->exposed_vector = rates->serial = 1;
    rates->issue = 2;
    rates->lds_path = 0.5;
    rates->epilogue = 3;
    rates->wave_partial = 5;
    rates->prologue_load = 6;
    rates->copy_latency = 1500;
    rates->thin_latency = rates->packed_latency = 1800; /* Thin tiles wait for DRAM itself. */
    rates->load_latency = 1000;
    rates->launch = rates->separate_latency = 6500;
    return rdna;
}
