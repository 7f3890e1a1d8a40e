/* The kernels and split counts of a race. */
#include "base/whole.h"
#include "bench/benchmark.h"
#include "device/tensor.h"

/* Splitting K is worth a try until the launch has so many rounds of workgroups. */
enum { MOST_SPLIT_ROUNDS = 3 };

static bool find_size(const Entries *entries, uint32_t kernel, ckrt_size *size) {
    const OperationPlan *operation = &entries->target->operations[entries->race->operation];
    ckrt_problem problem;
    if (case_resolve(&entries->race->test, operation, &problem) != CKRT_OK) {
        return false;
    }
    *size = ckrt_size_of(operation->table, &problem);
    return ckrt_accepts(operation->table, &entries->target->kernels[kernel]->entry, &problem, NULL,
                        0);
}

static uint32_t cus_of(const Entries *entries) {
    return entries->race->test.cus ? entries->race->test.cus : entries->cus;
}

void race_enter(const Entries *entries, uint32_t kernel, uint32_t splits, bool picked) {
    const ckrt_kernel *entry = &entries->target->kernels[kernel]->entry;
    Race *race = entries->race;
    ckrt_size size;
    if (!find_size(entries, kernel, &size)) {
        return;
    }
    size.splits = splits ? splits : size.splits;
    const ckrt_geometry geometry = ckrt_cover(entry, &size, cus_of(entries));
    for (size_t i = 0; i < race->our_count; ++i) {
        if (race->ours[i].kernel == kernel && race->ours[i].splits == geometry.splits) {
            return;
        }
    }
    ARENA_PUSH(entries->arena, race->ours, race->our_count,
               (Timing){.kernel = kernel,
                        .splits = geometry.splits,
                        .picked = picked,
                        .cycles = ckrt_cycles(entry, &size, cus_of(entries)),
                        .workspace_bytes = ckrt_workspace_bytes(entry, &geometry)});
}

/* Round counts, and those that just fill the device. */
void race_enter_splits(const Entries *entries, uint32_t kernel) {
    const ckrt_kernel *entry = &entries->target->kernels[kernel]->entry;
    ckrt_size size;
    if (entry->grid != CKRT_GRID_SPLITK || entry->sharing.splits || entries->race->test.splits ||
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
            race_enter(entries, kernel, (uint32_t)counts[i], false);
        }
    }
}

Status race_load(const RigRequest *request, const Race *races, size_t count, Rig *rig) {
    RigRequest only = *request;
    const Plan **kernels = NULL;
    bool *listed = ARENA_NEW(only.arena, bool, rig->plan->kernel_count);
    for (const Race *race = races; race < races + count; ++race) {
        for (const Timing *timing = race->ours; timing < race->ours + race->our_count; ++timing) {
            if (!listed[timing->kernel]) {
                ARENA_PUSH(only.arena, kernels, only.only_count,
                           rig->plan->kernels[timing->kernel]);
            }
            listed[timing->kernel] = true;
        }
    }
    only.only = kernels;
    return rig_load(&only, rig);
}
