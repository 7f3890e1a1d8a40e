/* The kernel for a call on an open library, which remembers what it has worked out before. */
#include "dispatch/select.h"
#include "driver/library.h"

static uint64_t hash_of_size(const ckrt_operation *operation, const ckrt_problem *problem,
                             uint32_t cus) {
    uint64_t present = 0;
    for (uint32_t i = 0; i < operation->operand_count; ++i) {
        present = present << 1 | (problem->tensors[i].data != NULL);
    }
    const uint64_t words[] = {present,
                              (uint64_t)problem->extent[CKRT_M],
                              (uint64_t)problem->extent[CKRT_N],
                              (uint64_t)problem->extent[CKRT_K],
                              (uint64_t)problem->batch,
                              (uint64_t)problem->splits << 32 | cus,
                              (uintptr_t)operation};
    uint64_t hash = 0;
    for (size_t i = 0; i < CKRT_COUNT_OF(words); ++i) {
        hash = (hash ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
        hash ^= hash >> 32;
    }
    return hash;
}

/* Weighing every kernel takes longer than all else in a launch, so its outcome is kept. A memo is
 * one word: 1 + a place in the operation's list, under the top of the hash. The kernel's conditions
 * are checked all the same, so even a clash of hashes could only cost speed. */
static ckrt_status choose_with_memo(const ckrt_library *library, const ckrt_operation *operation,
                                    const ckrt_problem *problem, ckrt_choosing *choosing) {
    const uint64_t hash = hash_of_size(operation, problem, choosing->cus);
    _Atomic uint64_t *memo = &library->memos[hash % CKRT_MEMOS];
    const uint64_t tag = hash / CKRT_MEMOS * CKRT_MEMOS;
    const uint64_t place = (atomic_load_explicit(memo, memory_order_relaxed) ^ tag) - 1;
    const uint32_t places = (uint32_t)ckrt_min(operation->kernel_count, CKRT_MEMOS - 1);
    choosing->cheapest = place < places ? (int64_t)operation->kernels[place] : CKRT_UNKNOWN;
    const ckrt_status status = ckrt_choose(library->target, operation, problem, choosing);
    for (uint32_t i = 0; place >= places && i < places; ++i) {
        if (operation->kernels[i] == choosing->cheapest) {
            atomic_store_explicit(memo, tag | (i + 1), memory_order_relaxed);
        }
    }
    return status;
}

static bool lacks_room_to_realign(const ckrt_library *library, const ckrt_problem *problem,
                                  const ckrt_choosing *choosing) {
    const ckrt_kernel *kernel = &library->target->kernels[choosing->kernel];
    if (!ckrt_realigns(kernel)) {
        return false;
    }
    const ckrt_geometry geometry = ckrt_geometry_of(kernel, &choosing->spread);
    return ckrt_workspace_bytes(kernel, &geometry) > problem->workspace_bytes;
}

ckrt_status ckrt_choose_for_call(const ckrt_library *library, const ckrt_operation *operation,
                                 const ckrt_problem *problem, ckrt_choosing *choosing) {
    const ckrt_status status = choose_with_memo(library, operation, problem, choosing);
    if (status == CKRT_OK && operation->k_index == 0 &&
        lacks_room_to_realign(library, problem, choosing)) {
        /* If nothing else will do, the launch says how much room is missing. */
        ckrt_choosing other = *choosing;
        other.in_place = true;
        if (ckrt_choose(library->target, operation, problem, &other) == CKRT_OK) {
            *choosing = other;
        }
    }
    return status;
}
