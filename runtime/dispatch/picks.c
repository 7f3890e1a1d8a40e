/* The kernels that tuning has picked for some sizes. */
#include "dispatch/select.h"
#include "dispatch/workspace.h"

static bool pick_is_before(const ckrt_pick *pick, const ckrt_size *size, uint32_t cus) {
    const int64_t differences[] = {(int64_t)pick->cus - cus,
                                   pick->batch - (size->batch != 0 ? size->batch : 1),
                                   pick->n - size->extent[CKRT_N], pick->k - size->extent[CKRT_K],
                                   pick->last_m - size->extent[CKRT_M]};
    size_t i = 0;
    while (i + 1 < CKRT_COUNT_OF(differences) && differences[i] == 0) {
        ++i;
    }
    return differences[i] < 0;
}

static bool pick_suits_some_m(const ckrt_pick *pick, const ckrt_size *size, uint32_t cus) {
    return pick->cus == cus && pick->batch == (size->batch != 0 ? size->batch : 1) &&
           pick->n == size->extent[CKRT_N] && pick->k == size->extent[CKRT_K];
}

const ckrt_pick *ckrt_find_pick(const ckrt_operation *operation, const ckrt_size *size,
                                uint32_t cus) {
    uint32_t low = 0;
    for (uint32_t high = operation->pick_count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (pick_is_before(&operation->picks[middle], size, cus)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const ckrt_pick *pick = low < operation->pick_count ? &operation->picks[low] : NULL;
    return pick != NULL && pick_suits_some_m(pick, size, cus) &&
                   size->extent[CKRT_M] >= pick->first_m
               ? pick
               : NULL;
}

ckrt_size ckrt_picked_size(const ckrt_pick *pick, ckrt_size size) {
    size.splits = size.splits != 0 ? size.splits : pick->splits;
    return size;
}

size_t ckrt_pick_workspace(const ckrt_target *target, const ckrt_pick *pick, const ckrt_size *size,
                           uint32_t cus) {
    const ckrt_kernel *kernel = &target->kernels[pick->kernel];
    const ckrt_size picked = ckrt_picked_size(pick, *size);
    if (!ckrt_accepts_size(kernel, &picked)) {
        return 0;
    }
    const ckrt_geometry geometry = ckrt_cover(kernel, &picked, cus);
    return ckrt_workspace_bytes(kernel, &geometry);
}

size_t ckrt_picks_bound(const ckrt_target *target, const ckrt_operation *operation,
                        const ckrt_size *size, uint32_t cus) {
    size_t most = 0;
    for (uint32_t i = 0; i < operation->pick_count; ++i) {
        const ckrt_pick *pick = &operation->picks[i];
        ckrt_size largest = *size;
        largest.extent[CKRT_M] = pick->last_m;
        most = pick_suits_some_m(pick, size, cus)
                   ? ckrt_max(most, ckrt_pick_workspace(target, pick, &largest, cus))
                   : most;
    }
    return most;
}
