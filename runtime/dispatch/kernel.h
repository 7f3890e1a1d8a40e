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

/* The CUs that clusters of this size can fill. Each lies within one group of CUs. */
static inline uint32_t ckrt_usable_cus(uint32_t cus, uint64_t cluster) {
    /* cuOccupancyMaxActiveClusters on an H100 with 132 CUs, times the cluster's size. */
    static const uint8_t of_132[CKRT_MAX_CLUSTER + 1] = {132, 132, 132, 117, 120,
                                                         110, 102, 105, 120};
    return cluster > 2 && cus > 4 * cluster ? (uint32_t)((uint64_t)cus * of_132[cluster] / 132)
                                            : cus;
}

static inline bool ckrt_shares_tiles(const ckrt_kernel *kernel) {
    return kernel->grid == CKRT_GRID_STREAMK ||
           (kernel->grid == CKRT_GRID_SPLITK && kernel->split.splits != 1);
}

/* Whether its code object also holds NAME_realign. */
static inline bool ckrt_realigns(const ckrt_kernel *kernel) {
    return (kernel->access[CKRT_A].realigned_bytes | kernel->access[CKRT_B].realigned_bytes) != 0;
}

/* Whether its code object also holds NAME_sum. */
static inline bool ckrt_has_sum(const ckrt_kernel *kernel) {
    return ckrt_shares_tiles(kernel) && kernel->split.reduction == CKRT_REDUCE_SEPARATE;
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
