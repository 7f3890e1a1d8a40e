/* How a kernel covers a problem. */
#ifndef CKRT_DISPATCH_COVER_H
#define CKRT_DISPATCH_COVER_H

#include "dispatch/cost.h"

/* One cluster for each block. */
ckrt_spread ckrt_tile(const ckrt_kernel *kernel, const ckrt_size *size);
/* Shares those blocks out as the kernel's grid does, and returns the modelled cycles. */
double ckrt_share(const ckrt_kernel *kernel, const ckrt_size *size, uint32_t cus,
                  ckrt_spread *spread);
ckrt_geometry ckrt_geometry_of(const ckrt_kernel *kernel, const ckrt_spread *spread);

/* The clusters that the device holds at once; at least 1. */
uint64_t ckrt_held(const ckrt_kernel *kernel, uint32_t cus);

#endif
