/* What follows from a kernel's row of the table. */
#ifndef CKRT_DISPATCH_KERNEL_H
#define CKRT_DISPATCH_KERNEL_H

#include "dispatch/common.h"

/* A kernel's cluster along M or N. */
static inline uint32_t ckrt_cluster(const ckrt_kernel *kernel, unsigned dim) {
    return kernel->cluster[dim] > 1 ? kernel->cluster[dim] : 1;
}

static inline uint32_t ckrt_cluster_size(const ckrt_kernel *kernel) {
    return ckrt_cluster(kernel, CKRT_M) * ckrt_cluster(kernel, CKRT_N);
}

/* The CUs that clusters of this size can fill. */
static inline uint32_t ckrt_usable_cus(const ckrt_kernel *kernel, uint32_t cus, uint64_t cluster) {
    const ckrt_cluster_fill *fill = &kernel->cluster_fill;
    return cluster > 1 && fill->filled[cluster] != 0 && cus > 4 * cluster
               ? (uint32_t)((uint64_t)cus * fill->filled[cluster] / fill->cus)
               : cus;
}

static inline bool ckrt_shares_tiles(const ckrt_kernel *kernel) {
    return kernel->grid == CKRT_GRID_STREAMK ||
           (kernel->grid == CKRT_GRID_SPLITK && kernel->split.splits != 1);
}

/* Whether it reads a copy of A or B. */
static inline bool ckrt_realigns(const ckrt_kernel *kernel) {
    return (kernel->access[CKRT_A].realigned_bytes | kernel->access[CKRT_B].realigned_bytes) != 0;
}

/* Whether it writes totals, which are launches of their own and come last among the units. */
static inline bool ckrt_has_totals(const ckrt_kernel *kernel) {
    bool found = false;
    for (uint32_t i = 0; i < kernel->launch_count; ++i) {
        found |= kernel->launches[i].unit >= CKRT_UNIT_MATRIX;
    }
    return found;
}

/* Counts one of those units, for so many blocks along M and N. */
static inline uint64_t ckrt_total_units(ckrt_unit unit, const ckrt_size *size,
                                        const uint64_t blocks[2]) {
    const uint64_t planes = ckrt_max((uint64_t)size->batch, 1);
    return unit == CKRT_UNIT_COLUMN_BLOCK
               ? ckrt_times(planes, blocks[CKRT_N])
               : ckrt_times(size->grouped ? 1 : planes,
                            unit == CKRT_UNIT_ROW_BLOCK ? blocks[CKRT_M] : 1);
}

static inline bool ckrt_reduces_in_cluster(const ckrt_kernel *kernel) {
    return kernel->grid == CKRT_GRID_SPLITK && kernel->split.reduction == CKRT_REDUCE_CLUSTER;
}

static inline uint32_t ckrt_most_splits(const ckrt_kernel *kernel) {
    return ckrt_reduces_in_cluster(kernel) ? CKRT_MAX_CLUSTER / ckrt_cluster_size(kernel)
                                           : UINT32_MAX;
}

/* The split count that the table or the call has set; 0 if the launch chooses it. */
static inline uint32_t ckrt_given_splits(const ckrt_kernel *kernel, const ckrt_size *size) {
    return kernel->split.splits != 0 ? kernel->split.splits
                                     : (uint32_t)ckrt_min(size->splits, ckrt_most_splits(kernel));
}

#endif
