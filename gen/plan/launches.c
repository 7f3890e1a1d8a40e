#include "plan/launches.h"

#include "dispatch/kernel.h"

enum { MOST_LAUNCHES = 7, REALIGN_WORKGROUPS_PER_CU = 6, ZERO_WORKGROUPS_PER_CU = 4 };

/* This is a kernel and not the driver's memset, since in ROCm 7.0 a memset that a graph has
 * captured can fill with other bytes (ROCm/rocm-systems, pull request 1068). */
static ckrt_launch_row zero_launch(uint32_t threads) {
    static const ckrt_field fields[] = {
        {CKRT_FIELD_COUNTERS, 0, 0}, {CKRT_FIELD_UNITS, 0, 8}, {CKRT_FIELD_THREADS, 0, 16}};
    return (ckrt_launch_row){
        .suffix = "_zero",
        .threads = threads,
        .unit = CKRT_UNIT_ZEROED_VECTOR,
        .workgroups.per = threads,
        .most_per_cu = ZERO_WORKGROUPS_PER_CU,
        .fields = fields,
        .field_count = COUNT_OF(fields),
        .argument_bytes = COUNT_OF(fields) * sizeof(uint64_t),
    };
}

static ckrt_launch_row totals_launch(const ckrt_kernel *entry, unsigned dim) {
    const uint32_t side = entry->tile[dim] * ckrt_cluster(entry, dim);
    return (ckrt_launch_row){.suffix = dim == CKRT_M ? "_rows" : "_columns",
                             .threads = TOTAL_WIDTH * TOTAL_WAYS,
                             .unit = dim == CKRT_M ? CKRT_UNIT_ROW_BLOCK : CKRT_UNIT_COLUMN_BLOCK,
                             .workgroups.times = (uint32_t)ckrt_ceil_div(side, TOTAL_WIDTH)};
}

void plan_launches(Arena *arena, LaunchNeeds needs, ckrt_kernel *entry) {
    ckrt_launch_row rows[MOST_LAUNCHES];
    uint32_t count = 0;
    if (needs.zeroes) {
        rows[count++] = zero_launch(entry->threads);
    }
    if (ckrt_realigns(entry)) {
        /* On HIP, a kernel knows the size of its grid only from its argument. */
        const bool mapped = entry->access[CKRT_A].box_inner != 0;
        rows[count++] =
            (ckrt_launch_row){.suffix = "_realign",
                              .threads = REALIGN_THREADS,
                              .unit = mapped ? CKRT_UNIT_CU : CKRT_UNIT_WORKGROUP,
                              .workgroups.times = mapped ? REALIGN_WORKGROUPS_PER_CU : 0};
    }
    if (needs.clears) {
        rows[count++] = (ckrt_launch_row){.suffix = "_clear",
                                          .threads = CLEAR_THREADS,
                                          .unit = CKRT_UNIT_MATRIX,
                                          .workgroups.per = CLEAR_THREADS};
    }
    rows[count++] = (ckrt_launch_row){.threads = entry->threads,
                                      .dynamic_lds_bytes = needs.dynamic_lds_bytes,
                                      .clusters_splits = ckrt_reduces_in_cluster(entry)};
    if (needs.sum_workgroups != 0) {
        rows[count++] = (ckrt_launch_row){.suffix = "_sum",
                                          .threads = needs.sum_threads,
                                          .unit = CKRT_UNIT_SHARED_TILE,
                                          .workgroups.times = needs.sum_workgroups};
    }
    for (unsigned dim = CKRT_M; dim <= CKRT_N; ++dim) {
        if (needs.sums[dim]) {
            rows[count++] = totals_launch(entry, dim);
        }
    }
    ckrt_launch_row *kept = ARENA_NEW(arena, ckrt_launch_row, count);
    for (uint32_t i = 0; i < count; ++i) {
        kept[i] = rows[i];
    }
    entry->launches = kept;
    entry->launch_count = count;
}

ckrt_launch_row plan_sum_launch(const ckrt_kernel *entry) {
    for (uint32_t i = 0; i < entry->launch_count; ++i) {
        if (entry->launches[i].unit == CKRT_UNIT_SHARED_TILE) {
            return entry->launches[i];
        }
    }
    return (ckrt_launch_row){0};
}
