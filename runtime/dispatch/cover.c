/* How a kernel covers a problem: its blocks, and the workgroups that they are handed to. */
#include "dispatch/cover.h"

#include <float.h>

enum {
    LEAST_SHARE_K_TILES = 4, /* a shorter share costs more to hand over than to compute */
    SPLIT_CANDIDATES = 4,
};

static uint64_t blocks_along(const ckrt_kernel *kernel, const ckrt_size *size, unsigned dim) {
    const uint64_t extent = (uint64_t)size->extent[dim];
    const uint64_t side = (uint64_t)kernel->tile[dim] * ckrt_cluster(kernel, dim);
    if (dim != CKRT_M || !size->grouped || size->batch <= 1) {
        return ckrt_ceil_div(extent, side);
    }
    /* The most blocks come when each group has a single row in its last one. */
    const uint64_t groups = (uint64_t)size->batch;
    return extent <= groups ? extent : groups - 1 + ckrt_ceil_div(extent - groups + 1, side);
}

ckrt_spread ckrt_tile(const ckrt_kernel *kernel, const ckrt_size *size) {
    const uint64_t along_m = blocks_along(kernel, size, CKRT_M);
    const uint64_t along_n = blocks_along(kernel, size, CKRT_N);
    const uint64_t batches = size->grouped || size->batch <= 1 ? 1 : (uint64_t)size->batch;
    const uint64_t count = ckrt_times(ckrt_times(along_m, along_n), batches);
    const uint64_t depth =
        ckrt_ceil_div((uint64_t)size->extent[CKRT_K], size->grouped_k ? batches : 1);
    ckrt_spread spread = {
        .blocks = {along_m, along_n},
        .count = count,
        .whole = count,
        .steps = ckrt_max(ckrt_ceil_div(depth, kernel->tile[CKRT_K]), 1),
        .splits = 1,
        .clusters = count,
    };
    ckrt_weigh(kernel, size, &spread);
    return spread;
}

uint64_t ckrt_held(const ckrt_kernel *kernel, uint32_t cus) {
    const uint32_t size = ckrt_cluster_size(kernel);
    const uint64_t workgroups = (uint64_t)ckrt_usable_cus(kernel, cus, size) * kernel->resident;
    return ckrt_max(size == 1 ? workgroups : workgroups / size, 1);
}

/* The blocks that a launch may share out: with stream-K, those of a ragged last round. */
static uint64_t ragged_blocks(const ckrt_kernel *kernel, const ckrt_spread *spread, uint64_t held) {
    return kernel->grid == CKRT_GRID_STREAMK ? spread->count % held : spread->count;
}

/* Cuts the K tiles of the last `blocks` into `shares`. A stream-K kernel multiplies a share's
 * number by those K tiles in 32 bits, and takes no empty share. */
static void share_blocks(const ckrt_kernel *kernel, uint64_t held, uint64_t blocks, uint64_t shares,
                         ckrt_spread *spread) {
    const bool streams = kernel->grid == CKRT_GRID_STREAMK;
    if (streams) {
        const uint64_t k_tiles = ckrt_times(blocks, spread->steps);
        shares = ckrt_min(ckrt_min(shares, held), k_tiles);
        shares = ckrt_times(shares, k_tiles) <= UINT32_MAX ? shares : 0;
    }
    spread->shares = shares > blocks ? shares : 0;
    spread->whole = spread->count - (spread->shares ? blocks : 0);
    spread->splits = spread->shares == 0 ? 1 : streams ? shares : shares / blocks;
    spread->clusters = ckrt_min(spread->whole + spread->shares, streams ? held : UINT64_MAX);
}

/* Half as many, or in a cluster the most that leave room for the next launch. */
static uint64_t fewer_splits(const ckrt_kernel *kernel, uint32_t cus, const ckrt_spread *spread,
                             uint64_t splits) {
    const uint64_t size = ckrt_cluster_size(kernel);
    uint64_t fewer = ckrt_reduces_in_cluster(kernel) ? splits - 1 : splits / 2;
    while (fewer > splits / 2 &&
           2 * spread->count * fewer * size > ckrt_usable_cus(kernel, cus, fewer * size)) {
        --fewer;
    }
    return fewer;
}

/* Tries the count of splits that fills the device, and lowers it for as long as that pays. It never
 * goes past what the device holds, which bounds the workspace. Returns the shares, or 0. */
static uint64_t cheapest_splits(const ckrt_kernel *kernel, uint32_t cus, uint64_t held,
                                uint64_t blocks, ckrt_spread *spread, double *least) {
    const uint64_t size = ckrt_cluster_size(kernel);
    uint64_t splits = ckrt_min(ckrt_min(held / blocks, spread->steps), ckrt_most_splits(kernel));
    while (ckrt_reduces_in_cluster(kernel) && splits > 1 &&
           blocks * splits * size > ckrt_usable_cus(kernel, cus, splits * size)) {
        --splits;
    }
    uint64_t best = 0;
    double last = DBL_MAX;
    for (int i = 0; i < SPLIT_CANDIDATES && splits > 1;
         ++i, splits = fewer_splits(kernel, cus, spread, splits)) {
        /* Fewer splits do as well if the longest of them is no longer. */
        const uint64_t enough = ckrt_ceil_div(spread->steps, ckrt_ceil_div(spread->steps, splits));
        share_blocks(kernel, held, blocks, blocks * enough, spread);
        const double cycles = ckrt_spread_cycles(kernel, spread, cus);
        if (cycles > last) {
            break;
        }
        last = cycles;
        if (cycles < *least) {
            *least = cycles;
            best = spread->shares;
        }
    }
    return best;
}

/* Stream-K may also give every cluster a share, which then runs on from one block into the next. */
static double share_cheapest(const ckrt_kernel *kernel, uint32_t cus, uint64_t held,
                             ckrt_spread *spread) {
    const uint64_t blocks = ragged_blocks(kernel, spread, held);
    share_blocks(kernel, held, blocks, 0, spread);
    double least = ckrt_spread_cycles(kernel, spread, cus);
    if (blocks == 0 || blocks >= held) {
        return least;
    }
    uint64_t best = cheapest_splits(kernel, cus, held, blocks, spread, &least);
    if (kernel->grid == CKRT_GRID_STREAMK) {
        share_blocks(kernel, held, blocks, ckrt_times(blocks, spread->steps) / LEAST_SHARE_K_TILES,
                     spread);
        const double cycles = ckrt_spread_cycles(kernel, spread, cus);
        if (cycles < least) {
            least = cycles;
            best = spread->shares;
        }
    }
    share_blocks(kernel, held, blocks, best, spread);
    return least;
}

double ckrt_share(const ckrt_kernel *kernel, const ckrt_size *size, uint32_t cus,
                  ckrt_spread *spread) {
    if (spread->count == 0) {
        return 0;
    }
    if (kernel->grid == CKRT_GRID_PERSISTENT) {
        spread->clusters = ckrt_min(spread->count, ckrt_held(kernel, cus));
    } else if (kernel->grid != CKRT_GRID_TILED) {
        const uint64_t held = ckrt_held(kernel, cus);
        const uint64_t splits = ckrt_given_splits(kernel, size);
        if (splits == 0) {
            return share_cheapest(kernel, cus, held, spread);
        }
        const uint64_t blocks = ragged_blocks(kernel, spread, held);
        share_blocks(kernel, held, blocks,
                     kernel->grid == CKRT_GRID_STREAMK ? splits : ckrt_times(blocks, splits),
                     spread);
    }
    return ckrt_spread_cycles(kernel, spread, cus);
}

ckrt_geometry ckrt_geometry_of(const ckrt_kernel *kernel, const ckrt_spread *spread) {
    return (ckrt_geometry){
        .blocks = {(uint32_t)spread->blocks[CKRT_M], (uint32_t)spread->blocks[CKRT_N]},
        .workgroups = (uint32_t)(spread->clusters * ckrt_cluster_size(kernel)),
        .count = (uint32_t)spread->count,
        .whole = (uint32_t)spread->whole,
        .steps = (uint32_t)spread->steps,
        .splits = (uint32_t)spread->splits,
    };
}

ckrt_geometry ckrt_cover(const ckrt_kernel *kernel, const ckrt_size *size, uint32_t cus) {
    ckrt_spread spread = ckrt_tile(kernel, size);
    ckrt_share(kernel, size, cus, &spread);
    return ckrt_geometry_of(kernel, &spread);
}

double ckrt_cycles(const ckrt_kernel *kernel, const ckrt_size *size, uint32_t cus) {
    ckrt_spread spread = ckrt_tile(kernel, size);
    return ckrt_share(kernel, size, cus, &spread);
}
