/* The kernels and split counts of a benchmark. */
#include "base/whole.h"
#include "bench/benchmark.h"
#include "device/case_text.h"
#include "device/tensor.h"

#include <inttypes.h>

/* Splitting K is worth a try until the launch has so many rounds of workgroups. */
enum { MOST_SPLIT_ROUNDS = 3 };

static bool find_size(const Entries *entries, uint32_t kernel, ckrt_size *size) {
    const OperationPlan *operation = &entries->target->operations[entries->benchmark->operation];
    ckrt_problem problem;
    if (case_resolve(&entries->benchmark->test, operation, &problem) != CKRT_OK) {
        return false;
    }
    *size = ckrt_size_of(operation->table, &problem);
    return ckrt_accepts(operation->table, &entries->target->kernels[kernel]->entry, &problem, NULL,
                        0);
}

static uint32_t cus_of(const Entries *entries) {
    return entries->benchmark->test.cus ? entries->benchmark->test.cus : entries->cus;
}

void benchmark_enter(const Entries *entries, uint32_t kernel, uint32_t splits, bool picked) {
    const ckrt_kernel *entry = &entries->target->kernels[kernel]->entry;
    Benchmark *benchmark = entries->benchmark;
    ckrt_size size;
    if (!find_size(entries, kernel, &size)) {
        return;
    }
    size.splits = splits ? splits : size.splits;
    const ckrt_geometry geometry = ckrt_cover(entry, &size, cus_of(entries));
    for (size_t i = 0; i < benchmark->our_count; ++i) {
        if (benchmark->ours[i].kernel == kernel && benchmark->ours[i].splits == geometry.splits) {
            return;
        }
    }
    ARENA_PUSH(entries->arena, benchmark->ours, benchmark->our_count,
               (Timing){.kernel = kernel,
                        .splits = geometry.splits,
                        .picked = picked,
                        .cycles = ckrt_cycles(entry, &size, cus_of(entries)),
                        .workspace_bytes = ckrt_workspace_bytes(entry, &geometry)});
}

/* Round counts, and those that just fill the device. */
void benchmark_enter_splits(const Entries *entries, uint32_t kernel) {
    const ckrt_kernel *entry = &entries->target->kernels[kernel]->entry;
    ckrt_size size;
    if (entry->grid != CKRT_GRID_SPLITK || entry->split.splits || entries->benchmark->test.splits ||
        !find_size(entries, kernel, &size)) {
        return;
    }
    const int64_t cus = cus_of(entries);
    const ckrt_geometry geometry = ckrt_cover(entry, &size, (uint32_t)cus);
    const int64_t tiles = geometry.workgroups / geometry.splits;
    const int64_t held = cus * greatest(entry->resident, 1);
    const int64_t counts[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, cus / tiles, held / tiles};
    for (size_t i = 0; i < COUNT_OF(counts); ++i) {
        if (counts[i] == 1 || (counts[i] > 1 && counts[i] <= geometry.steps &&
                               counts[i] * tiles <= MOST_SPLIT_ROUNDS * held)) {
            benchmark_enter(entries, kernel, (uint32_t)counts[i], false);
        }
    }
}

const char *benchmark_spell(Arena *arena, const OperationPlan *operation, const Case *test) {
    const char *shape = shape_spell(arena, &test->shape);
    return operation->operation->batch_count
               ? arena_format(arena, "%s*%" PRId64, shape, case_planes(test))
               : shape;
}

Status benchmark_load(const ContextRequest *request, const Benchmark *benchmarks, size_t count,
                      DeviceContext *context) {
    ContextRequest only = *request;
    const Plan **kernels = NULL;
    bool *listed = ARENA_NEW(only.arena, bool, context->plan->kernel_count);
    for (const Benchmark *benchmark = benchmarks; benchmark < benchmarks + count; ++benchmark) {
        for (const Timing *timing = benchmark->ours;
             timing < benchmark->ours + benchmark->our_count; ++timing) {
            if (!listed[timing->kernel]) {
                ARENA_PUSH(only.arena, kernels, only.only_count,
                           context->plan->kernels[timing->kernel]);
            }
            listed[timing->kernel] = true;
        }
    }
    only.only = kernels;
    return context_load(&only, context);
}
