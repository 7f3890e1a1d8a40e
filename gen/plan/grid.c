/* Which tiles a workgroup computes: the twin of templates/parts/grid.tpl. */
#include "plan/plan.h"

static uint32_t lesser(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

bool plan_work_at(const Plan *plan, const ckrt_geometry *geometry, uint32_t workgroup,
                  uint32_t turn, TileIndex *tile) {
    const uint32_t *cluster = plan->entry.cluster;
    const uint32_t cluster_size = cluster[CKRT_M] * cluster[CKRT_N];
    const uint32_t count = geometry->blocks[CKRT_M] * geometry->blocks[CKRT_N];
    const uint64_t index =
        workgroup / cluster_size + (uint64_t)turn * (geometry->workgroups / cluster_size);
    if (index >= count) {
        return false;
    }
    const uint32_t dies = (uint32_t)plan->target->dies;
    const uint32_t die = (uint32_t)index % dies;
    const uint32_t work = die * (count / dies) + lesser(die, count % dies) + (uint32_t)index / dies;

    const int fast = plan->choices.raster == RASTER_M ? CKRT_M : CKRT_N;
    const int slow = 1 - fast;
    const uint32_t first = work / geometry->blocks[slow] / RASTER_BAND * RASTER_BAND;
    const uint32_t width = lesser(RASTER_BAND, geometry->blocks[fast] - first);
    const uint32_t place = work - first * geometry->blocks[slow];
    uint32_t block[2];
    block[fast] = first + place % width;
    block[slow] = place / width;

    tile->m = block[CKRT_M] * cluster[CKRT_M] + workgroup % cluster[CKRT_M];
    tile->n = block[CKRT_N] * cluster[CKRT_N] + workgroup / cluster[CKRT_M] % cluster[CKRT_N];
    return true;
}
