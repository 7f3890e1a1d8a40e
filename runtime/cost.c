/* How a kernel covers a problem, and what that is modelled to cost. */
#include "ckrt_internal.h"

static uint32_t cluster_size(const ckrt_kernel *kernel) {
    return ckrt_cluster(kernel, CKRT_M) * ckrt_cluster(kernel, CKRT_N);
}

/* With those of a cluster that overhang C. */
static uint64_t tile_count(const ckrt_kernel *kernel, const int64_t extent[CKRT_DIMS]) {
    return ckrt_blocks(kernel, extent, CKRT_M) * ckrt_blocks(kernel, extent, CKRT_N) *
           cluster_size(kernel);
}

ckrt_geometry ckrt_cover(const ckrt_kernel *kernel, const int64_t extent[CKRT_DIMS], uint32_t cus) {
    uint64_t workgroups = tile_count(kernel, extent);
    if (kernel->grid == CKRT_GRID_PERSISTENT) {
        uint64_t clusters = (uint64_t)cus * kernel->resident / cluster_size(kernel);
        uint64_t held = (clusters > 1 ? clusters : 1) * cluster_size(kernel);
        workgroups = workgroups < held ? workgroups : held;
    }
    const uint32_t count = (uint32_t)(tile_count(kernel, extent) / cluster_size(kernel));
    const uint64_t steps = ckrt_ceil_div((uint64_t)extent[CKRT_K], kernel->tile[CKRT_K]);
    return (ckrt_geometry){
        .blocks = {(uint32_t)ckrt_blocks(kernel, extent, CKRT_M),
                   (uint32_t)ckrt_blocks(kernel, extent, CKRT_N)},
        .workgroups = (uint32_t)workgroups,
        .count = count,
        .whole = count,
        .steps = (uint32_t)(steps > 1 ? steps : 1),
        .splits = 1,
    };
}

/* The busiest CU is bound either by its throughput, or by the latency of each round of tiles. */
double ckrt_cycles(const ckrt_kernel *kernel, const int64_t extent[CKRT_DIMS], uint32_t cus) {
    const ckrt_cost *cost = &kernel->cost;
    double steps = (double)ckrt_ceil_div((uint64_t)extent[CKRT_K], kernel->tile[CKRT_K]);
    uint64_t per_cu = ckrt_ceil_div(tile_count(kernel, extent), cus);
    uint64_t rounds = ckrt_ceil_div(per_cu, kernel->resident);
    double busy = (double)per_cu * (steps * cost->step_busy + cost->tile_busy);
    double latency = (double)rounds * (steps * cost->step_latency + cost->tile_latency);
    return busy > latency ? busy : latency;
}
