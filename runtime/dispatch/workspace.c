/* The workspace: counters, slots, realigned copies and partial totals, each from a multiple of
 * CKRT_WORKSPACE_ALIGN. */
#include "dispatch/workspace.h"
#include "dispatch/select.h"

#include <inttypes.h>

uint32_t ckrt_shared_tiles(const ckrt_kernel *kernel, const ckrt_geometry *geometry) {
    return (geometry->count - geometry->whole) * ckrt_cluster_size(kernel);
}

/* The workgroups that take a share of some tile. */
static uint64_t sharers_of(const ckrt_kernel *kernel, const ckrt_geometry *geometry) {
    return kernel->grid == CKRT_GRID_STREAMK
               ? (uint64_t)geometry->splits * ckrt_cluster_size(kernel)
               : geometry->workgroups;
}

/* With stream-K, each workgroup's share starts a new partial, and so does each tile. */
static uint64_t slots_for(const ckrt_kernel *kernel, uint64_t shared, uint64_t workgroups) {
    if (shared == 0 || kernel->split.reduction == CKRT_REDUCE_UNORDERED) {
        return shared;
    }
    return kernel->grid == CKRT_GRID_STREAMK ? shared + workgroups : workgroups;
}

uint64_t ckrt_slots(const ckrt_kernel *kernel, const ckrt_geometry *geometry) {
    return slots_for(kernel, ckrt_shared_tiles(kernel, geometry), sharers_of(kernel, geometry));
}

static size_t workspace_aligned(size_t bytes) {
    return (bytes + CKRT_WORKSPACE_ALIGN - 1) / CKRT_WORKSPACE_ALIGN * CKRT_WORKSPACE_ALIGN;
}

static size_t counter_bytes(const ckrt_kernel *kernel, uint64_t shared) {
    return workspace_aligned(shared * kernel->split.tile_counters * sizeof(uint32_t));
}

static size_t bytes_for(const ckrt_kernel *kernel, uint64_t shared, uint64_t workgroups) {
    if (shared == 0 || ckrt_reduces_in_cluster(kernel)) {
        return 0;
    }
    return CKRT_WORKSPACE_ALIGN + counter_bytes(kernel, shared) +
           slots_for(kernel, shared, workgroups) * kernel->split.slot_bytes;
}

/* Whole tiles, padded either way round. */
static size_t copy_size(const ckrt_kernel *kernel, unsigned input, uint64_t blocks, uint64_t steps,
                        uint64_t batches) {
    const uint64_t rows =
        ckrt_times(blocks, (uint64_t)kernel->tile[input] * ckrt_cluster(kernel, input));
    const uint64_t depth = ckrt_times(steps, kernel->tile[CKRT_K]);
    const uint64_t squares = ckrt_times(ckrt_ceil_div(rows, CKRT_REALIGN_BYTES),
                                        ckrt_ceil_div(depth, CKRT_REALIGN_BYTES));
    const uint64_t square_bytes =
        (uint64_t)kernel->access[input].realigned_bytes * CKRT_REALIGN_BYTES * CKRT_REALIGN_BYTES;
    return ckrt_min(ckrt_times(ckrt_times(squares, batches), square_bytes), SIZE_MAX / 4);
}

static size_t copy_bytes(const ckrt_kernel *kernel, const ckrt_geometry *geometry, unsigned input) {
    if (kernel->access[input].realigned_bytes == 0 || geometry->count == 0) {
        return 0;
    }
    const uint64_t batches = geometry->count / geometry->blocks[CKRT_M] / geometry->blocks[CKRT_N];
    return copy_size(kernel, input, geometry->blocks[input], geometry->steps, batches);
}

static size_t reduction_bytes(const ckrt_kernel *kernel, const ckrt_geometry *geometry) {
    return bytes_for(kernel, ckrt_shared_tiles(kernel, geometry), sharers_of(kernel, geometry));
}

static size_t totals_bytes(const ckrt_kernel *kernel, uint64_t blocks) {
    return ckrt_min(ckrt_times(blocks, (uint64_t)ckrt_cluster_size(kernel) * kernel->total_bytes),
                    SIZE_MAX / 4);
}

size_t ckrt_workspace_bytes(const ckrt_kernel *kernel, const ckrt_geometry *geometry) {
    if (geometry->whole == geometry->count && !ckrt_realigns(kernel) && kernel->total_bytes == 0) {
        return 0;
    }
    const size_t rest = copy_bytes(kernel, geometry, CKRT_A) +
                        copy_bytes(kernel, geometry, CKRT_B) +
                        totals_bytes(kernel, geometry->count);
    const size_t split = reduction_bytes(kernel, geometry);
    return rest + (rest && !split ? CKRT_WORKSPACE_ALIGN : split);
}

ckrt_status ckrt_place_workspace(const ckrt_kernel *kernel, const ckrt_geometry *geometry,
                                 const ckrt_problem *problem, ckrt_workspace_use *use) {
    const size_t needed = ckrt_workspace_bytes(kernel, geometry);
    *use = (ckrt_workspace_use){.bytes = needed};
    if (needed == 0) {
        return CKRT_OK;
    }
    if (problem->workspace_bytes < needed) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "workspace_bytes is %zu, but %s needs %zu for this problem; the "
                         "operation's _workspace() gives a size that is enough",
                         problem->workspace_bytes, kernel->name, needed);
    }
    const uintptr_t address = (uintptr_t)problem->workspace;
    const size_t split =
        ckrt_max(reduction_bytes(kernel, geometry), CKRT_WORKSPACE_ALIGN) - CKRT_WORKSPACE_ALIGN;
    const size_t counters = counter_bytes(kernel, ckrt_shared_tiles(kernel, geometry));
    use->counters = (char *)problem->workspace + (workspace_aligned(address) - address);
    use->partials = (char *)use->counters + counters;
    use->copies[CKRT_A] = (char *)use->counters + split;
    use->copies[CKRT_B] = (char *)use->copies[CKRT_A] + copy_bytes(kernel, geometry, CKRT_A);
    use->totals = (char *)use->copies[CKRT_B] + copy_bytes(kernel, geometry, CKRT_B);
    if (kernel->split.reduction == CKRT_REDUCE_ORDERED) {
        use->zeroed_bytes = counters;
    } else if (kernel->split.reduction == CKRT_REDUCE_UNORDERED) {
        use->zeroed_bytes = split;
    }
    return CKRT_OK;
}

/* Whether `lax` takes all tensors that `strict` does. */
static bool asks_no_more(const ckrt_access *lax, const ckrt_access *strict) {
    return lax->align_bytes <= ckrt_max(strict->align_bytes, 1) && lax->min_ld <= strict->min_ld &&
           (lax->max_ld == 0 || (strict->max_ld != 0 && strict->max_ld <= lax->max_ld)) &&
           (lax->box_inner == 0 || strict->box_inner != 0) && (!lax->absent || strict->absent);
}

/* Whether dispatch prefers another kernel wherever the tensors lie. */
static bool is_outdone(const ckrt_target *target, const ckrt_operation *operation,
                       const ckrt_kernel *kernel, const ckrt_size *size, uint32_t cus) {
    const double cycles = ckrt_cycles(kernel, size, cus);
    for (uint32_t i = 0; i < operation->kernel_count; ++i) {
        const ckrt_kernel *rival = &target->kernels[operation->kernels[i]];
        bool outdoes = !rival->fallback;
        for (uint32_t o = 0; outdoes && o < operation->operand_count; ++o) {
            outdoes = asks_no_more(&rival->access[o], &kernel->access[o]);
        }
        if (outdoes && ckrt_accepts_size(rival, size) && ckrt_cycles(rival, size, cus) < cycles) {
            return true;
        }
    }
    return false;
}

size_t ckrt_most_workspace(const ckrt_target *target, const ckrt_operation *operation,
                           const ckrt_size *size, uint32_t cus) {
    const ckrt_pick *pick = ckrt_find_pick(operation, size, cus);
    size_t most = pick != NULL ? ckrt_pick_workspace(target, pick, size, cus) : 0;
    for (uint32_t i = 0; i < operation->kernel_count; ++i) {
        const ckrt_kernel *kernel = &target->kernels[operation->kernels[i]];
        if (!(ckrt_shares_tiles(kernel) || ckrt_realigns(kernel) || kernel->total_bytes != 0) ||
            !ckrt_accepts_size(kernel, size)) {
            continue;
        }
        const ckrt_geometry geometry = ckrt_cover(kernel, size, cus);
        const size_t bytes = ckrt_workspace_bytes(kernel, &geometry);
        if (bytes > most && !is_outdone(target, operation, kernel, size, cus)) {
            most = bytes;
        }
    }
    return most;
}

/* For a kernel that shares tiles. */
static size_t kernel_bound(const ckrt_kernel *kernel, const ckrt_size *size, uint32_t cus) {
    const uint64_t cluster = ckrt_cluster_size(kernel);
    const uint64_t held = ckrt_held(kernel, cus) * cluster;
    const uint64_t splits = ckrt_given_splits(kernel, size);
    if (kernel->grid == CKRT_GRID_STREAMK) {
        return bytes_for(kernel, held, held);
    }
    if (splits == 0) {
        return bytes_for(kernel, held / 2, held);
    }
    /* No launch has more threads than 32 bits count. */
    const uint64_t tiles = ckrt_min(ckrt_times(ckrt_tile(kernel, size).count, cluster),
                                    UINT32_MAX / kernel->threads / splits);
    return splits == 1 ? 0 : bytes_for(kernel, tiles, tiles * splits);
}

static size_t copies_bound(const ckrt_kernel *kernel, const ckrt_size *size) {
    const ckrt_spread spread = ckrt_tile(kernel, size);
    const uint64_t batches = size->grouped ? 1 : ckrt_max((uint64_t)size->batch, 1);
    return CKRT_WORKSPACE_ALIGN +
           copy_size(kernel, CKRT_A, spread.blocks[CKRT_M], spread.steps, batches) +
           copy_size(kernel, CKRT_B, spread.blocks[CKRT_N], spread.steps, batches);
}

static bool has_fallback(const ckrt_target *target, const ckrt_operation *operation) {
    bool found = false;
    for (uint32_t i = 0; i < operation->kernel_count; ++i) {
        found = found || target->kernels[operation->kernels[i]].fallback;
    }
    return found;
}

/* Realigned copies have no bound over all M. Without one, a fallback can run in their stead. */
ckrt_status ckrt_bound_workspace(const ckrt_target *target, const ckrt_operation *operation,
                                 const ckrt_size *size, uint32_t cus, size_t *bytes) {
    static const char *const advice =
        "so its workspace grows with m; set m to the largest that you will use";
    const bool any_m = size->extent[CKRT_M] == 0;
    const bool counts_copies = !any_m || !has_fallback(target, operation);
    if (any_m && operation->k_index != 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "m is 0, but %s reorders a in a copy, %s",
                         operation->name, advice);
    }
    size_t most = ckrt_picks_bound(target, operation, size, cus);
    size_t totals = 0;
    for (uint32_t i = 0; i < operation->kernel_count; ++i) {
        const ckrt_kernel *kernel = &target->kernels[operation->kernels[i]];
        const bool shares = ckrt_shares_tiles(kernel) && !ckrt_reduces_in_cluster(kernel);
        const bool copies = counts_copies && ckrt_realigns(kernel);
        const uint32_t splits = ckrt_given_splits(kernel, size);
        if (any_m && shares && kernel->grid == CKRT_GRID_SPLITK && splits > 1) {
            return ckrt_fail(CKRT_BAD_ARGUMENT,
                             "m is 0, but %s splits every tile %" PRIu32 " ways, %s", kernel->name,
                             splits, advice);
        }
        if (any_m && copies && kernel->access[CKRT_A].realigned_bytes != 0) {
            return ckrt_fail(CKRT_BAD_ARGUMENT,
                             "m is 0, but %s copies a, and there is no fallback, %s", kernel->name,
                             advice);
        }
        if (any_m && kernel->total_bytes != 0) {
            return ckrt_fail(CKRT_BAD_ARGUMENT, "m is 0, but %s keeps sums for every tile, %s",
                             operation->name, advice);
        }
        totals = ckrt_max(totals, totals_bytes(kernel, ckrt_tile(kernel, size).count));
        most = ckrt_max(most, (shares ? kernel_bound(kernel, size, cus) : 0) +
                                  (copies ? copies_bound(kernel, size) : 0));
    }
    *bytes = most + (totals != 0 ? CKRT_WORKSPACE_ALIGN + totals : 0);
    return CKRT_OK;
}
