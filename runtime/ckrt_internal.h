/* Small things that ckrt's own files share. */
#ifndef CKRT_INTERNAL_H
#define CKRT_INTERNAL_H

#include "ckrt_overlap.h"
#include "ckrt_table.h"

#define CKRT_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline char ckrt_dim_letter(unsigned dim) {
    return "mnk"[dim];
}

/* Whether C has no elements. */
static inline bool ckrt_is_empty(const int64_t extent[CKRT_DIMS]) {
    return extent[CKRT_M] == 0 || extent[CKRT_N] == 0;
}

/* A division costs as much as the rest of a kernel's conditions, and most divisors are powers of
 * two. A divisor of 0 asks for nothing. */
static inline bool ckrt_is_multiple(uint64_t value, uint64_t divisor) {
    if (divisor <= 1) {
        return true;
    }
    return (divisor & (divisor - 1)) == 0 ? (value & (divisor - 1)) == 0 : value % divisor == 0;
}

/* A divisor of 0 stands for 1. Dispatch divides dozens of times, mostly by no less than the value,
 * and nearly always within 32 bits, where older processors are several times quicker. */
static inline uint64_t ckrt_ceil_div(uint64_t value, uint64_t divisor) {
    if (divisor <= 1 || value == 0) {
        return value;
    }
    if (value <= divisor) {
        return 1;
    }
    return 1 +
           (value >> 32 == 0 ? (uint32_t)(value - 1) / (uint32_t)divisor : (value - 1) / divisor);
}

/* A kernel's cluster along M or N. */
static inline uint32_t ckrt_cluster(const ckrt_kernel *kernel, unsigned dim) {
    return kernel->cluster[dim] > 1 ? kernel->cluster[dim] : 1;
}

static inline uint32_t ckrt_cluster_size(const ckrt_kernel *kernel) {
    return ckrt_cluster(kernel, CKRT_M) * ckrt_cluster(kernel, CKRT_N);
}

static inline uint64_t ckrt_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t ckrt_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* A product that stops at UINT64_MAX. */
static inline uint64_t ckrt_times(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline const char *ckrt_batch_name(const ckrt_operation *operation) {
    return operation->grouped ? "groups" : "batch";
}

enum { CKRT_MAX_CUS = 1 << 16, CKRT_WORKSPACE_ALIGN = 256 };

/* Whether an index picks the operand's places along M. */
static inline bool ckrt_is_indexed(const ckrt_operand *operand, const ckrt_problem *problem) {
    return operand->index != 0 && problem->tensors[operand->index].data != NULL;
}

/* The parts of ckrt_resolve(). The size of a tensor has its batch as the caller gave it, and the
 * distances of a tensor that has a leader are resolved already. Its span is that of its region. */
ckrt_status ckrt_resolve_size(const ckrt_operation *operation, ckrt_problem *problem);
ckrt_status ckrt_check_fp8_form(const ckrt_operation *operation, ckrt_fp8_form given);
ckrt_status ckrt_resolve_tensor(const ckrt_operand *operand, const ckrt_size *size, bool indexed,
                                ckrt_tensor *tensor, ckrt_byte_span *span);
/* What a launch checks, and dispatch alone does not: ckrt_resolve(), then the scalars, then
 * overlaps. It also gives each operand's span. */
ckrt_status ckrt_check_call(const ckrt_operation *operation, ckrt_problem *problem,
                            ckrt_byte_span spans[CKRT_MAX_OPERANDS]);

/* The bytes of a resolved tensor that is not NULL. With an index, that is its first row, since the
 * host does not know how many it has. */
ckrt_region ckrt_region_of(const ckrt_operand *operand, const ckrt_size *size, bool indexed,
                           const ckrt_tensor *tensor);
ckrt_region ckrt_operand_region(const ckrt_operation *operation, const ckrt_problem *problem,
                                uint32_t operand);

ckrt_status ckrt_check_overlaps(const ckrt_operation *operation, const ckrt_problem *problem,
                                const ckrt_byte_span spans[CKRT_MAX_OPERANDS]);
/* The launch uses the first `bytes` of the problem's workspace. */
ckrt_status ckrt_check_workspace(const ckrt_operation *operation, const ckrt_problem *problem,
                                 const ckrt_byte_span spans[CKRT_MAX_OPERANDS], size_t bytes);
/* Whether the operand is an input of the epilogue that is C, element for element. */
bool ckrt_is_in_place(const ckrt_operation *operation, const ckrt_problem *problem,
                      uint32_t operand);

/* A ckrt_geometry that is wide enough for sizes which the kernel does not accept. */
typedef struct ckrt_spread {
    uint64_t blocks[2], count, whole, steps, splits, clusters;
    double k_tile_busy;                   /* as in ckrt_cost, for this K */
    double memory_cycles, realign_cycles; /* on a device of one CU */
} ckrt_spread;

/* One cluster for each block. */
ckrt_spread ckrt_tile(const ckrt_kernel *kernel, const ckrt_size *size);
/* Shares those blocks out as the kernel's grid does, and returns the modelled cycles. */
double ckrt_share(const ckrt_kernel *kernel, const ckrt_size *size, uint32_t cus,
                  ckrt_spread *spread);
double ckrt_spread_cycles(const ckrt_kernel *kernel, const ckrt_spread *spread, uint32_t cus);
/* A quick figure that ckrt_share() never goes under, for blocks that are not yet shared out. It
 * counts the cycles of all CUs together. */
double ckrt_least_work(const ckrt_kernel *kernel, const ckrt_spread *spread);
ckrt_geometry ckrt_geometry_of(const ckrt_kernel *kernel, const ckrt_spread *spread);

enum { CKRT_UNKNOWN = -1 };

/* What a choice of kernel goes by, besides the problem, and its outcome. */
typedef struct ckrt_choosing {
    uint32_t cus;
    bool in_place; /* no kernel that realigns will do */
    /* Of all kernels for this size and these operands, wherever they lie; filled in if
     * CKRT_UNKNOWN. */
    int64_t cheapest;
    uint32_t kernel;
    ckrt_spread spread;
} ckrt_choosing;

/* As ckrt_select(). */
ckrt_status ckrt_choose(const ckrt_target *target, const ckrt_operation *operation,
                        const ckrt_problem *problem, ckrt_choosing *choosing);
/* The CUs that clusters of this size can fill. Each lies within one group of CUs. */
static inline uint32_t ckrt_usable_cus(uint32_t cus, uint64_t cluster) {
    /* cuOccupancyMaxActiveClusters on an H100 with 132 CUs, times the cluster's size. */
    static const uint8_t of_132[CKRT_MAX_CLUSTER + 1] = {132, 132, 132, 117, 120,
                                                         110, 102, 105, 120};
    return cluster > 2 && cus > 4 * cluster ? (uint32_t)((uint64_t)cus * of_132[cluster] / 132)
                                            : cus;
}
/* Fills in what of `spread` does not depend on how the blocks are shared out. */
void ckrt_weigh(const ckrt_kernel *kernel, const ckrt_size *size, ckrt_spread *spread);
/* The clusters that the device holds at once; at least 1. */
uint64_t ckrt_held(const ckrt_kernel *kernel, uint32_t cus);

static inline bool ckrt_shares_tiles(const ckrt_kernel *kernel) {
    return kernel->grid == CKRT_GRID_STREAMK ||
           (kernel->grid == CKRT_GRID_SPLITK && kernel->split.splits != 1);
}

/* Whether its code object also holds NAME_realign. */
static inline bool ckrt_realigns(const ckrt_kernel *kernel) {
    return (kernel->access[CKRT_A].realigned_bytes | kernel->access[CKRT_B].realigned_bytes) != 0;
}

/* Whether its code object also holds NAME_sum. */
static inline bool ckrt_has_sum(const ckrt_kernel *kernel) {
    return ckrt_shares_tiles(kernel) && kernel->split.reduction == CKRT_REDUCE_SEPARATE;
}

static inline bool ckrt_reduces_in_cluster(const ckrt_kernel *kernel) {
    return kernel->grid == CKRT_GRID_SPLITK && kernel->split.reduction == CKRT_REDUCE_CLUSTER;
}

static inline uint32_t ckrt_most_splits(const ckrt_kernel *kernel) {
    return ckrt_reduces_in_cluster(kernel) ? CKRT_MAX_CLUSTER / ckrt_cluster_size(kernel)
                                           : UINT32_MAX;
}

/* The split count that the table or the call has set; 0 if the launch chooses it. */
static inline uint32_t ckrt_given_splits(const ckrt_kernel *kernel, const ckrt_size *size) {
    return kernel->split.splits != 0 ? kernel->split.splits
                                     : (uint32_t)ckrt_min(size->splits, ckrt_most_splits(kernel));
}

/* Whether the kernel's conditions hold, apart from those on tensors. */
bool ckrt_accepts_size(const ckrt_kernel *kernel, const ckrt_size *size);

/* Where a launch's counters and slots lie, and how many bytes from `counters` on start at zero. */
typedef struct ckrt_workspace_use {
    void *counters, *partials, *copies[2];
    size_t bytes; /* from the start of the workspace */
    size_t zeroed_bytes;
} ckrt_workspace_use;

ckrt_status ckrt_place_workspace(const ckrt_kernel *kernel, const ckrt_geometry *geometry,
                                 const ckrt_problem *problem, ckrt_workspace_use *use);
/* For one pick at this size, and for all picks at this size with any M. */
size_t ckrt_pick_workspace(const ckrt_target *target, const ckrt_pick *pick, const ckrt_size *size,
                           uint32_t cus);
size_t ckrt_picks_bound(const ckrt_target *target, const ckrt_operation *operation,
                        const ckrt_size *size, uint32_t cus);
/* For whichever kernel dispatch may pick: at this size, and at this size with any M. */
size_t ckrt_most_workspace(const ckrt_target *target, const ckrt_operation *operation,
                           const ckrt_size *size, uint32_t cus);
ckrt_status ckrt_bound_workspace(const ckrt_target *target, const ckrt_operation *operation,
                                 const ckrt_size *size, uint32_t cus, size_t *bytes);

#endif
