/* Which tiles a workgroup computes: the twin of templates/scheduler/grid.tpl. Where the device
 * counts the blocks, it deals the same tiles to other workgroups. */
#include "plan/plan.h"

static uint32_t lesser(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* Where share number `share` starts, when `total` things are cut into `shares` runs. */
static uint32_t share_start(uint32_t total, uint32_t shares, uint32_t share) {
    return share * (total / shares) + lesser(share, total % shares);
}

/* Workgroups are dealt to the XCDs round-robin; this gives each XCD one range of the work. */
static uint32_t by_xcd(const Plan *plan, uint32_t count, uint32_t index) {
    const uint32_t xcds = (uint32_t)plan_xcds(plan);
    return share_start(count, xcds, index % xcds) + index / xcds;
}

static TileIndex tile_of(const Plan *plan, const ckrt_geometry *geometry, uint32_t workgroup,
                         uint32_t block) {
    const uint32_t *cluster = plan->entry.cluster;
    const uint32_t *blocks = geometry->blocks;
    const uint32_t in_batch = block % (blocks[CKRT_M] * blocks[CKRT_N]);
    const int fast = plan->choices.raster == RASTER_M ? CKRT_M : CKRT_N;
    const int slow = 1 - fast;
    const uint32_t first = in_batch / blocks[slow] / TILE_GROUP * TILE_GROUP;
    const uint32_t width = lesser(TILE_GROUP, blocks[fast] - first);
    const uint32_t place = in_batch - first * blocks[slow];
    uint32_t at[2];
    at[fast] = first + place % width;
    at[slow] = place / width;
    return (TileIndex){
        .m = at[CKRT_M] * cluster[CKRT_M] + workgroup % cluster[CKRT_M],
        .n = at[CKRT_N] * cluster[CKRT_N] + workgroup / cluster[CKRT_M] % cluster[CKRT_N],
        .batch = block / (blocks[CKRT_M] * blocks[CKRT_N]),
    };
}

/* These two count `shared` and `first_slot` as if a cluster were one workgroup. */
static Work split_work(const ckrt_geometry *geometry, uint32_t index) {
    const uint32_t part = index % geometry->splits;
    return (Work){
        .first_k_tile = share_start(geometry->steps, geometry->splits, part),
        .end_k_tile = share_start(geometry->steps, geometry->splits, part + 1),
        .part = part,
        .parts = geometry->splits,
        .shared = index / geometry->splits,
        .first_slot = index - part,
    };
}

static bool stream_work(const ckrt_geometry *geometry, uint32_t share, uint32_t item, Work *work) {
    const uint32_t steps = geometry->steps;
    const uint32_t shares = geometry->splits;
    const uint32_t total = (geometry->count - geometry->whole) * steps;
    const uint32_t start = share * total / shares;
    const uint32_t end = (share + 1) * total / shares;
    const uint32_t shared = start / steps + item;
    if ((uint64_t)shared * steps >= end) {
        return false;
    }
    const uint32_t first = ((shared * steps + 1) * shares - 1) / total;
    *work = (Work){
        .first_k_tile = item == 0 ? start % steps : 0,
        .end_k_tile = lesser(end - shared * steps, steps),
        .part = share - first,
        .parts = ((shared + 1) * steps * shares - 1) / total - first + 1,
        .shared = shared,
        .first_slot = shared + first,
    };
    return true;
}

int plan_xcds(const Plan *plan) {
    /* Blocks that groups leave unused, or a run of shallow groups, would idle whole XCDs. */
    return problem_has_groups(plan->problem) ? 1 : plan->target->xcds;
}

bool plan_work_at(const Plan *plan, const ckrt_geometry *geometry, uint32_t workgroup,
                  uint32_t item, Work *work) {
    const uint32_t size = plan->entry.cluster[CKRT_M] * plan->entry.cluster[CKRT_N];
    const uint32_t clusters = geometry->workgroups / size;
    const uint32_t cluster = workgroup / size;
    const uint64_t index = cluster + (uint64_t)item * clusters;
    const Grid grid = plan->choices.grid;
    uint32_t block = 0;
    if (grid == GRID_SPLITK) {
        if (item > 0) {
            return false;
        }
        *work = split_work(geometry, by_xcd(plan, clusters, cluster));
        block = work->shared;
    } else if (index < geometry->whole) {
        *work = (Work){.end_k_tile = geometry->steps, .parts = 1};
        block = by_xcd(plan, geometry->whole, (uint32_t)index);
    } else if (grid == GRID_STREAMK && cluster < geometry->splits &&
               stream_work(geometry, by_xcd(plan, geometry->splits, cluster),
                           item - geometry->whole / clusters, work)) {
        block = geometry->whole + work->shared;
    } else {
        return false;
    }
    work->tile = tile_of(plan, geometry, workgroup, block);
    work->shared = work->shared * size + workgroup % size;
    work->first_slot = work->first_slot * size + workgroup % size * work->parts;
    return true;
}
