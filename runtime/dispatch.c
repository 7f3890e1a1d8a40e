/* Which kernels can run a problem, and which of them does. */
#include "ckrt_internal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* Where to name an unmet condition; nowhere on the fast path. */
typedef struct ckrt_reason {
    char *text;
    size_t size;
} ckrt_reason;

static bool unmet(ckrt_reason reason, const char *format, ...) CKRT_PRINTF_LIKE(2, 3);
static bool unmet(ckrt_reason reason, const char *format, ...) {
    if (reason.text != NULL) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(reason.text, reason.size, format, arguments);
        va_end(arguments);
    }
    return false;
}

static bool accepts_extents(const ckrt_kernel *kernel, const int64_t extent[CKRT_DIMS],
                            ckrt_reason reason) {
    for (unsigned dim = 0; dim < CKRT_DIMS; ++dim) {
        if (!ckrt_is_multiple((uint64_t)extent[dim], kernel->multiple[dim])) {
            return unmet(reason, "%c (%" PRId64 ") is not a multiple of %" PRIu32,
                         ckrt_dim_letter(dim), extent[dim], kernel->multiple[dim]);
        }
        if (kernel->max_extent != 0 && extent[dim] > kernel->max_extent) {
            return unmet(reason, "%c (%" PRId64 ") is over %" PRId64, ckrt_dim_letter(dim),
                         extent[dim], kernel->max_extent);
        }
    }
    return true;
}

/* Alignments are powers of two, so the product may wrap. */
static bool is_aligned(int64_t elements, const ckrt_operand *operand, const ckrt_access *access) {
    return ckrt_is_multiple((uint64_t)elements * operand->element_bits,
                            (uint64_t)access->align_bytes * 8);
}

static bool accepts_alignment(const ckrt_operand *operand, const ckrt_access *access,
                              const ckrt_tensor *tensor, ckrt_reason reason) {
    if (!ckrt_is_multiple((uintptr_t)tensor->data, access->align_bytes)) {
        return unmet(reason, "%s is not aligned to %" PRIu32 " bytes", operand->name,
                     access->align_bytes);
    }
    if (operand->form <= CKRT_FORM_PACKED && !is_aligned(tensor->ld, operand, access)) {
        return unmet(reason, "%s (%" PRId64 ") is not a multiple of %" PRIu32 " bytes",
                     operand->ld_name, tensor->ld, access->align_bytes);
    }
    if (!is_aligned(tensor->stride, operand, access)) {
        return unmet(reason, "stride_%s (%" PRId64 ") is not a multiple of %" PRIu32 " bytes",
                     operand->name, tensor->stride, access->align_bytes);
    }
    return true;
}

static bool accepts_tensor(const ckrt_operand *operand, const ckrt_access *access,
                           const ckrt_tensor *tensor, ckrt_reason reason) {
    /* cuTensorMapEncodeTiled takes strides of under 2^40 bytes. */
    const uint64_t mapped_stride_bits = UINT64_C(8) << 40;
    if (access->absent) {
        return unmet(reason, "%s is not NULL", operand->name);
    }
    if (access->align_bytes > 1 && !accepts_alignment(operand, access, tensor, reason)) {
        return false;
    }
    if (access->max_ld != 0 && tensor->ld > access->max_ld) {
        return unmet(reason, "%s (%" PRId64 ") is over %" PRId64, operand->ld_name, tensor->ld,
                     access->max_ld);
    }
    if (access->max_ld != 0 && tensor->step > access->max_ld) {
        return unmet(reason, "step_%s (%" PRId64 ") is over %" PRId64, operand->name, tensor->step,
                     access->max_ld);
    }
    if (access->box_inner != 0 &&
        ckrt_times((uint64_t)tensor->stride, operand->element_bits) >= mapped_stride_bits) {
        return unmet(reason, "stride_%s (%" PRId64 ") is 2^40 bytes or more", operand->name,
                     tensor->stride);
    }
    return true;
}

static bool accepts_launch(uint64_t workgroups, uint32_t threads, ckrt_reason reason) {
    return ckrt_times(workgroups, threads) <= UINT32_MAX ||
           unmet(reason,
                 "the sizes make %" PRIu64 " workgroups of %" PRIu32
                 " threads, and a grid has under 2^32",
                 workgroups, threads);
}

/* Kernels count tiles in 32 bits, and HIP counts a grid's threads in 32 bits. CUDA allows more
 * threads, but only a C beyond any device's memory needs them, so one rule serves both. A launch
 * that chooses its own shape stays within what the device holds. */
static bool accepts_grid(const ckrt_kernel *kernel, const ckrt_size *size,
                         const ckrt_spread *spread, ckrt_reason reason) {
    const uint64_t tiles = ckrt_times(spread->count, ckrt_cluster_size(kernel));
    if (tiles > INT32_MAX) {
        return unmet(reason, "the sizes make %" PRIu64 " tiles, which is 2^31 or more", tiles);
    }
    if (spread->steps > INT32_MAX) {
        return unmet(reason, "k makes %" PRIu64 " steps, which is 2^31 or more", spread->steps);
    }
    if (kernel->grid == CKRT_GRID_TILED) {
        return accepts_launch(tiles, kernel->threads, reason);
    }
    if (kernel->grid != CKRT_GRID_SPLITK) {
        return true;
    }
    const uint64_t splits = ckrt_max(ckrt_given_splits(kernel, size), 1);
    const ckrt_sharing *sharing = &kernel->sharing;
    return accepts_launch(tiles * splits, kernel->threads, reason) &&
           (splits == 1 ||
            accepts_launch(tiles * sharing->sum_workgroups, sharing->sum_threads, reason));
}

static bool accepts(const ckrt_operation *operation, const ckrt_kernel *kernel,
                    const ckrt_problem *problem, const ckrt_size *size, const ckrt_spread *spread,
                    ckrt_reason reason) {
    if (!accepts_extents(kernel, size->extent, reason)) {
        return false;
    }
    for (uint32_t i = 0; i < operation->operand_count; ++i) {
        const ckrt_tensor *tensor = &problem->tensors[i];
        if (tensor->data != NULL &&
            !accepts_tensor(&operation->operands[i], &kernel->access[i], tensor, reason)) {
            return false;
        }
    }
    return accepts_grid(kernel, size, spread, reason);
}

bool ckrt_accepts(const ckrt_operation *operation, const ckrt_kernel *kernel,
                  const ckrt_problem *problem, char *why, size_t why_size) {
    const ckrt_size size = ckrt_size_of(operation, problem);
    const ckrt_spread spread = ckrt_tile(kernel, &size);
    ckrt_reason reason;
    reason.text = why;
    reason.size = why_size;
    return ckrt_is_empty(size.extent) ||
           accepts(operation, kernel, problem, &size, &spread, reason);
}

bool ckrt_accepts_size(const ckrt_kernel *kernel, const ckrt_size *size) {
    const ckrt_spread spread = ckrt_tile(kernel, size);
    return accepts_extents(kernel, size->extent, (ckrt_reason){0}) &&
           accepts_grid(kernel, size, &spread, (ckrt_reason){0});
}

static ckrt_status refuse_problem(const ckrt_target *target, const ckrt_operation *operation,
                                  const ckrt_problem *problem) {
    const uint32_t most_listed = 4;
    if (operation->kernel_count == 0) {
        return ckrt_fail(CKRT_NO_KERNEL, "%s does not exist on %s", operation->name, target->arch);
    }
    ckrt_fail(CKRT_NO_KERNEL, "no kernel of %s on %s takes %" PRId64 "x%" PRId64 "x%" PRId64,
              operation->name, target->arch, problem->extent[CKRT_M], problem->extent[CKRT_N],
              problem->extent[CKRT_K]);
    /* From the end, where the most general kernels are. */
    for (uint32_t i = 0; i < operation->kernel_count && i < most_listed; ++i) {
        const ckrt_kernel *kernel =
            &target->kernels[operation->kernels[operation->kernel_count - 1 - i]];
        char why[160] = "";
        ckrt_accepts(operation, kernel, problem, why, sizeof why);
        ckrt_fail(CKRT_NO_KERNEL, "%s; for %s, %s", ckrt_last_error(), kernel->name, why);
    }
    return CKRT_NO_KERNEL;
}

typedef struct ckrt_choice {
    bool found;
    uint32_t kernel;
    double cycles;
    ckrt_spread spread;
} ckrt_choice;

/* The cheapest of the fallbacks or of the others; a tie goes to the kernel listed first. With
 * `trusting`, their conditions are not looked at. */
static ckrt_choice find_cheapest(const ckrt_target *target, const ckrt_operation *operation,
                                 const ckrt_problem *problem, uint32_t cus, bool fallbacks,
                                 bool trusting) {
    /* Leaves room for rounding, since the two sides are worked out in different orders. */
    const double margin = 1.000001;
    const ckrt_size size = ckrt_size_of(operation, problem);
    ckrt_choice best = {.found = false};
    for (uint32_t i = 0; i < operation->kernel_count; ++i) {
        const ckrt_kernel *kernel = &target->kernels[operation->kernels[i]];
        if (kernel->fallback != fallbacks) {
            continue;
        }
        ckrt_spread spread = ckrt_tile(kernel, &size);
        if ((best.found && ckrt_least_work(kernel, &spread) > best.cycles * cus * margin) ||
            !(trusting || accepts(operation, kernel, problem, &size, &spread, (ckrt_reason){0}))) {
            continue;
        }
        const double cycles = ckrt_share(kernel, &size, cus, &spread);
        if (!best.found || cycles < best.cycles) {
            best = (ckrt_choice){true, operation->kernels[i], cycles, spread};
        }
    }
    return best;
}

static bool take_pick(const ckrt_target *target, const ckrt_operation *operation,
                      const ckrt_problem *problem, uint32_t cus, uint32_t *kernel,
                      ckrt_spread *spread) {
    const ckrt_size given = ckrt_size_of(operation, problem);
    const ckrt_pick *pick = ckrt_find_pick(operation, &given, cus);
    if (pick == NULL) {
        return false;
    }
    const ckrt_kernel *picked = &target->kernels[pick->kernel];
    const ckrt_size size = ckrt_picked_size(pick, given);
    *kernel = pick->kernel;
    *spread = ckrt_tile(picked, &size);
    if (!accepts(operation, picked, problem, &size, spread, (ckrt_reason){0})) {
        return false;
    }
    ckrt_share(picked, &size, cus, spread);
    return true;
}

/* The cheapest of all usually accepts the problem, and then no other's conditions matter. */
ckrt_status ckrt_choose(const ckrt_target *target, const ckrt_operation *operation,
                        const ckrt_problem *problem, uint32_t cus, uint32_t *kernel,
                        ckrt_spread *spread) {
    if (operation->pick_count != 0 && take_pick(target, operation, problem, cus, kernel, spread)) {
        return CKRT_OK;
    }
    const ckrt_size size = ckrt_size_of(operation, problem);
    const bool empty = ckrt_is_empty(size.extent);
    ckrt_choice best = find_cheapest(target, operation, problem, cus, false, true);
    if (best.found && !empty &&
        !accepts(operation, &target->kernels[best.kernel], problem, &size, &best.spread,
                 (ckrt_reason){0})) {
        best = find_cheapest(target, operation, problem, cus, false, false);
    }
    if (!best.found) {
        best = find_cheapest(target, operation, problem, cus, true, empty);
    }
    *kernel = best.kernel;
    *spread = best.spread;
    return best.found ? CKRT_OK : refuse_problem(target, operation, problem);
}

ckrt_status ckrt_select(const ckrt_target *target, const ckrt_operation *operation,
                        const ckrt_problem *problem, uint32_t cus, uint32_t *kernel) {
    ckrt_spread spread;
    uint32_t chosen = 0;
    const ckrt_status status = ckrt_choose(target, operation, problem, cus, &chosen, &spread);
    if (status == CKRT_OK) {
        *kernel = chosen;
    }
    return status;
}
