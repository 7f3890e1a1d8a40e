/* What a launch is modelled to cost, in cycles. */
#ifndef CKRT_DISPATCH_COST_H
#define CKRT_DISPATCH_COST_H

#include "dispatch/kernel.h"

/* A ckrt_geometry that is wide enough for sizes which the kernel does not accept. */
typedef struct ckrt_spread {
    uint64_t blocks[2], count, whole, steps, splits, clusters;
    uint64_t shares;    /* into which the K tiles of the shared blocks are cut, or 0 */
    double used;        /* the share of the blocks that groups are expected to have rows for */
    double k_tile_busy; /* as in ckrt_cost, for this K */
    double memory_cycles, l2_cycles, realign_cycles; /* on a device of one CU */
} ckrt_spread;

/* Fills in what of `spread` does not depend on how the blocks are shared out. */
void ckrt_weigh(const ckrt_kernel *kernel, const ckrt_size *size, ckrt_spread *spread);
double ckrt_spread_cycles(const ckrt_kernel *kernel, const ckrt_spread *spread, uint32_t cus);
/* A quick figure that ckrt_share() never goes under, for blocks that are not yet shared out. It
 * counts the cycles of all CUs together. */
double ckrt_least_work(const ckrt_kernel *kernel, const ckrt_spread *spread);

#endif
