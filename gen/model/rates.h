/* The cost model's constants. rates.c has a row for each main loop of each target, and is written
 * by the fitter in fitter/. Times are in cycles, and every constant is positive. */
#ifndef MODEL_RATES_H
#define MODEL_RATES_H

#include "plan/plan.h"

typedef struct Rates {
    /* These say how long a K tile keeps each unit busy. */
    double matrix;      /* for each cycle that the instruction table gives */
    double vector;      /* for a vector instruction */
    double issue;       /* for a wave to issue any instruction */
    double mma_issue;   /* for a wave to issue an MMA */
    double lds_read;    /* for a row of all banks */
    double sparse_read; /* likewise, for the short rows of a sparse operand */
    double lds_write;   /* likewise */
    double lds_path;    /* for a wave's write of one word a lane */
    double l1;          /* for a cache line, or for a row of TMA's box */
    double gather;      /* for each 128 bytes of a row that the producer's threads copy */
    double scale_load;  /* for a wave's load of scales */
    double l2;          /* for each cycle that the target's bandwidth gives */
    double l2_thin;     /* likewise, for thin tiles */
    double split;       /* the share that a split K adds to that */
    double received;    /* what a byte costs that another CU of the cluster asked for, as a share */
    double cluster_n;   /* the share that a cluster along N adds */
    double group_cluster; /* the share that a cluster adds to a K tile, where groups are ragged */
    double repeated;   /* the share of a packed B's repeated loads that miss an L1 that it fills */
    double scale_miss; /* the share of the scales' cache lines that miss the L1 */
    double group_miss; /* likewise, for a group's scales */
    double l2_shared;  /* as `l2`, for the requests of all CUs together */
    double ragged, ragged_rows; /* the share that so many rows outside M add to that */
    double straddling;          /* the share that rows add which straddle cache lines */

    /* These say what fails to hide behind the busiest unit. */
    double contention; /* the share that a unit adds which is as busy as the busiest */
    double exposed_vector, exposed_lds, exposed_l2; /* shares of those units' time */
    double serial;        /* the share of a wave's vector instructions that delay its own MMAs */
    double serial_memory; /* likewise, of its loads and its accesses to LDS */
    double exposed_write; /* the share of the LDS writes between two barriers that no MMA covers */
    double unpinned;      /* the share that the compiler's own order adds */
    double barrier_busy;  /* for a barrier, while other workgroups run */
    double barrier;       /* and while none does */
    double wave_barrier;  /* that a barrier adds to one wave's own time */
    double wave_lds;      /* the share of the LDS's time for which one wave waits */
    double wave_fetch;    /* likewise, of the L2's time */
    double wave_scale;    /* that a load of scales adds to one wave's own time */
    double interference;  /* the share of one wave's waits that delay the others on its SIMD */
    double uncovered; /* the share of a workgroup's waits that the others on its CU fail to fill */
    double drain;     /* for a wave to wait for its MMAs, and start the next ones */
    double read_latency;   /* from LDS */
    double copy_latency;   /* from memory, for a copy to LDS */
    double thin_latency;   /* likewise, where thin tiles keep the memory at its limit */
    double load_latency;   /* likewise, for scales */
    double packed_latency; /* likewise, for a packed B */
    double queueing;       /* the share of a K tile's fetching that a load waits behind */

    /* These are for each tile. */
    double tile_busy, tile_latency;
    double split_start, ordered_start; /* for a kernel that can split K, even where it does not */
    double stream_start;               /* for stream-K to find a share's tile */
    double group_start;                /* to find a tile's group and its rows */
    double first_fetch;    /* the share of a K tile's fetching that comes before the first MMA */
    double prologue_fetch; /* likewise, for each further K tile that the prologue loads */
    double prologue_load;  /* for each of a wave's loads in a K tile, to issue it first */
    double direct_store, cshuffle_store, tma_store, sector_store; /* for a cache line of C */
    double store_access;                                          /* for a lane's access to C */
    double narrow_store; /* the share that each further piece of a cache line adds */
    double subtile;      /* for each subtile that a wave stores */
    double late_strip;   /* for each strip of a preloaded matrix that is copied during the store */
    double lds_store;    /* for a store through LDS to get under way */
    double wave_sum,
        wave_partial;        /* for the waves along K to meet, and for each word that a lane adds */
    double epilogue;         /* for an epilogue op on a wave's elements */
    double deferred;         /* the share of a deferred store that stays exposed */
    double drifting;         /* likewise, where three warpgroups promote and so drift apart */
    double pingpong_exposed; /* likewise, of a store behind the other warpgroup's MMAs */

    /* These are for each launch. */
    double launch;
    double round;          /* for each round of workgroups */
    double last_store;     /* for a cache line of the last tile to reach memory */
    double cluster_start;  /* for each workgroup of a cluster */
    double pingpong_start; /* for the second warpgroup */
    double crowding, cluster_crowding, unhidden; /* as in ckrt_cost */
    double idle_gain;                            /* likewise */
    double memory;                               /* for each cycle that the bandwidth gives */
    double short_rows;   /* the share that rows of one cache line add to that */
    double memory_write; /* as `memory`, for C */
    double narrow_write; /* the share that each further piece of a cache line adds to that */
    double refetch_a;    /* as `memory`, for each further block that fetches A again from the L2 */
    double refetch_b;    /* likewise for B */
    double unshared;     /* as `memory`, for the inputs of stream-K shares that start at other K */
    double realign;      /* for the kernel that copies first, besides its bytes */

    /* These are for split K, by the kind of reduction. */
    double separate_partial, ordered_partial, cluster_partial; /* for a cache line of a partial */
    double separate_latency, ordered_latency, cluster_latency;
    double partial_sum; /* that each partial adds to a tile's sum */
} Rates;

typedef struct TargetRates {
    const char *arch;
    Rates loops[2]; /* by Loop */
} TargetRates;

/* In the order of target_get(). */
extern const TargetRates *const target_rates[];

static inline const Rates *rates_of(const Plan *plan) {
    return &target_rates[plan->target - target_get(0)]->loops[plan->loop];
}

#endif
