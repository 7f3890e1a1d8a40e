/* How a kernel covers a problem: its blocks, and the workgroups that they are handed to. */
#include "dispatch/cover.h"

#include <float.h>

enum {
    LEAST_STRETCH_K_TILES = 4, /* a shorter stretch costs more to hand over than to compute */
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
    ckrt_spread spread = {
        .blocks = {along_m, along_n},
        .count = count,
        .whole = count,
        .steps = ckrt_max(ckrt_ceil_div((uint64_t)size->extent[CKRT_K], kernel->tile[CKRT_K]), 1),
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

static void split_blocks(ckrt_spread *spread, uint64_t splits) {
    spread->splits = splits;
    spread->whole = splits > 1 ? 0 : spread->count;
    spread->clusters = ckrt_times(spread->count, splits);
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

/* Tries the count that fills the device, and lowers it for as long as that pays. It never goes past
 * what the device holds, which bounds the workspace. */
static double split_cheapest(const ckrt_kernel *kernel, uint32_t cus, ckrt_spread *spread) {
    const double unsplit = ckrt_spread_cycles(kernel, spread, cus);
    const uint64_t held = ckrt_held(kernel, cus);
    if (spread->count > held / 2) {
        return unsplit;
    }
    const uint64_t size = ckrt_cluster_size(kernel);
    double least = DBL_MAX;
    uint64_t best = 1;
    uint64_t splits =
        ckrt_min(ckrt_min(held / spread->count, spread->steps), ckrt_most_splits(kernel));
    while (ckrt_reduces_in_cluster(kernel) && splits > 1 &&
           spread->count * splits * size > ckrt_usable_cus(kernel, cus, splits * size)) {
        --splits;
    }
    for (int i = 0; i < SPLIT_CANDIDATES && splits > 1;
         ++i, splits = fewer_splits(kernel, cus, spread, splits)) {
        /* Fewer splits do as well if the longest of them is no longer. */
        split_blocks(spread, ckrt_ceil_div(spread->steps, ckrt_ceil_div(spread->steps, splits)));
        const double cycles = ckrt_spread_cycles(kernel, spread, cus);
        if (cycles > least) {
            break;
        }
        least = cycles;
        best = spread->splits;
    }
    split_blocks(spread, least < unsplit ? best : 1);
    return least < unsplit ? least : unsplit;
}

/* The last full round joins the ragged one, so that no stretch is much under a tile. */
static void stream_blocks(ckrt_spread *spread, uint64_t held) {
    const uint64_t count = spread->count;
    uint64_t clusters = held;
    if (count < held) {
        const uint64_t stretches = ckrt_times(count, spread->steps) / LEAST_STRETCH_K_TILES;
        clusters = ckrt_min(held, ckrt_max(stretches, count));
    }
    const uint64_t rounds = count / clusters;
    const uint64_t whole = rounds > 1 ? (rounds - 1) * clusters : 0;
    const bool shares =
        rounds * clusters != count && ckrt_times(count - whole, spread->steps) <= INT32_MAX;
    spread->whole = shares ? whole : count;
    spread->clusters = shares ? clusters : ckrt_min(clusters, count);
}

double ckrt_share(const ckrt_kernel *kernel, const ckrt_size *size, uint32_t cus,
                  ckrt_spread *spread) {
    if (spread->count == 0) {
        return 0;
    }
    if (kernel->grid == CKRT_GRID_PERSISTENT) {
        spread->clusters = ckrt_min(spread->count, ckrt_held(kernel, cus));
    } else if (kernel->grid == CKRT_GRID_STREAMK) {
        stream_blocks(spread, ckrt_held(kernel, cus));
    } else if (kernel->grid == CKRT_GRID_SPLITK) {
        const uint32_t splits = ckrt_given_splits(kernel, size);
        if (splits == 0) {
            return split_cheapest(kernel, cus, spread);
        }
        split_blocks(spread, splits);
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
