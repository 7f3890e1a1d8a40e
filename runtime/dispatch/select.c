/* Which kernels can run a problem, and which of them does. */
#include "dispatch/select.h"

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
    if (kernel->max_k != 0 && extent[CKRT_K] > kernel->max_k) {
        return unmet(reason,
                     "k (%" PRId64 ") is over %" PRId64 ", so an accumulator could overflow",
                     extent[CKRT_K], kernel->max_k);
    }
    return true;
}

/* Alignments are powers of two, so the product may wrap. */
static bool is_aligned(int64_t elements, const ckrt_operand *operand, const ckrt_access *access) {
    return ckrt_is_multiple((uint64_t)elements * operand->element_bits,
                            (uint64_t)access->align_bytes * 8);
}

static bool accepts_alignment(const ckrt_operand *operand, const ckrt_access *access,
                              const ckrt_problem *problem, const ckrt_tensor *tensor,
                              ckrt_reason reason) {
    if (operand->by_pointer && ckrt_pointer_alignment(operand, problem) < access->align_bytes) {
        return unmet(reason,
                     "pointer_alignment (%" PRIu32 ") is under the %" PRIu32 " bytes that %s needs",
                     problem->pointer_alignment, access->align_bytes, operand->name);
    }
    if (!operand->by_pointer && !ckrt_is_multiple((uintptr_t)tensor->data, access->align_bytes)) {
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
                           const ckrt_problem *problem, const ckrt_tensor *tensor,
                           ckrt_reason reason) {
    /* cuTensorMapEncodeTiled takes strides of under 2^40 bytes. */
    const uint64_t mapped_stride_bits = UINT64_C(8) << 40;
    if (access->absent) {
        return unmet(reason, "%s is not NULL", operand->name);
    }
    if (access->align_bytes > 1 && !accepts_alignment(operand, access, problem, tensor, reason)) {
        return false;
    }
    if (tensor->ld < access->min_ld) {
        return unmet(reason, "%s (%" PRId64 ") is under %" PRIu32, operand->ld_name, tensor->ld,
                     access->min_ld);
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
        return unmet(reason, "k makes %" PRIu64 " K tiles, which is 2^31 or more", spread->steps);
    }
    for (uint32_t i = 0; kernel->launch_count > 1 && i < kernel->launch_count; ++i) {
        const ckrt_launch_row *row = &kernel->launches[i];
        if (row->unit >= CKRT_UNIT_MATRIX &&
            !accepts_launch(
                ckrt_scale(ckrt_total_units(row->unit, size, spread->blocks), row->workgroups),
                row->threads, reason)) {
            return false;
        }
    }
    if (kernel->grid == CKRT_GRID_TILED) {
        return accepts_launch(tiles, kernel->threads, reason);
    }
    if (kernel->grid != CKRT_GRID_SPLITK) {
        return true;
    }
    const uint64_t splits = ckrt_max(ckrt_given_splits(kernel, size), 1);
    bool accepted = accepts_launch(tiles * splits, kernel->threads, reason);
    for (uint32_t i = 0; accepted && splits > 1 && i < kernel->launch_count; ++i) {
        const ckrt_launch_row *row = &kernel->launches[i];
        accepted = row->unit != CKRT_UNIT_SHARED_TILE ||
                   accepts_launch(ckrt_scale(tiles, row->workgroups), row->threads, reason);
    }
    return accepted;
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
            !accepts_tensor(&operation->operands[i], &kernel->access[i], problem, tensor, reason)) {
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

static bool refuses_presence(const ckrt_operation *operation, const ckrt_kernel *kernel,
                             const ckrt_problem *problem) {
    bool refuses = false;
    for (uint32_t i = 0; i < operation->operand_count; ++i) {
        refuses |= kernel->access[i].absent && problem->tensors[i].data != NULL;
    }
    return refuses;
}

typedef enum ckrt_among { CKRT_AMONG_ALL, CKRT_AMONG_ACCEPTING, CKRT_AMONG_FALLBACKS } ckrt_among;

/* The cheapest kernel, or CKRT_UNKNOWN; a tie goes to the one listed first. Only
 * CKRT_AMONG_FALLBACKS looks at those, and takes the first, since a later one is more general. */
static int64_t find_cheapest(const ckrt_target *target, const ckrt_operation *operation,
                             const ckrt_problem *problem, const ckrt_choosing *choosing,
                             ckrt_among among) {
    /* Leaves room for rounding, since the two sides are worked out in different orders. */
    const double margin = 1.000001;
    const ckrt_size size = ckrt_size_of(operation, problem);
    const bool trusting = among == CKRT_AMONG_ALL || ckrt_is_empty(size.extent);
    int64_t best = CKRT_UNKNOWN;
    double least = 0;
    for (uint32_t i = 0; i < operation->kernel_count; ++i) {
        const ckrt_kernel *kernel = &target->kernels[operation->kernels[i]];
        if (kernel->fallback != (among == CKRT_AMONG_FALLBACKS) ||
            (among == CKRT_AMONG_ALL && refuses_presence(operation, kernel, problem)) ||
            (among != CKRT_AMONG_ALL && choosing->in_place && ckrt_realigns(kernel))) {
            continue;
        }
        ckrt_spread spread = ckrt_tile(kernel, &size);
        if ((best != CKRT_UNKNOWN &&
             ckrt_least_work(kernel, &spread) > least * choosing->cus * margin) ||
            !(trusting || accepts(operation, kernel, problem, &size, &spread, (ckrt_reason){0}))) {
            continue;
        }
        const double cycles = ckrt_share(kernel, &size, choosing->cus, &spread);
        if (best == CKRT_UNKNOWN || (cycles < least && !kernel->fallback)) {
            best = operation->kernels[i];
            least = cycles;
        }
    }
    return best;
}

/* Chooses the kernel if there is one, and if it accepts the problem. */
static bool take(const ckrt_target *target, const ckrt_operation *operation,
                 const ckrt_problem *problem, const ckrt_size *size, int64_t index,
                 ckrt_choosing *choosing) {
    if (index == CKRT_UNKNOWN || (choosing->in_place && ckrt_realigns(&target->kernels[index]))) {
        return false;
    }
    const ckrt_kernel *kernel = &target->kernels[index];
    choosing->kernel = (uint32_t)index;
    choosing->spread = ckrt_tile(kernel, size);
    if (!ckrt_is_empty(size->extent) &&
        !accepts(operation, kernel, problem, size, &choosing->spread, (ckrt_reason){0})) {
        return false;
    }
    ckrt_share(kernel, size, choosing->cus, &choosing->spread);
    return true;
}

/* The cheapest of all usually accepts the problem, and then no other's conditions matter. */
ckrt_status ckrt_choose(const ckrt_target *target, const ckrt_operation *operation,
                        const ckrt_problem *problem, ckrt_choosing *choosing) {
    const ckrt_size size = ckrt_size_of(operation, problem);
    const ckrt_pick *pick =
        operation->pick_count ? ckrt_find_pick(operation, &size, choosing->cus) : NULL;
    if (pick != NULL) {
        const ckrt_size picked = ckrt_picked_size(pick, size);
        if (take(target, operation, problem, &picked, pick->kernel, choosing)) {
            return CKRT_OK;
        }
    }
    if (choosing->cheapest == CKRT_UNKNOWN) {
        choosing->cheapest = find_cheapest(target, operation, problem, choosing, CKRT_AMONG_ALL);
    }
    bool taken = take(target, operation, problem, &size, choosing->cheapest, choosing);
    for (ckrt_among among = CKRT_AMONG_ACCEPTING; !taken && among <= CKRT_AMONG_FALLBACKS;
         ++among) {
        taken = take(target, operation, problem, &size,
                     find_cheapest(target, operation, problem, choosing, among), choosing);
    }
    return taken ? CKRT_OK : refuse_problem(target, operation, problem);
}

ckrt_status ckrt_select(const ckrt_target *target, const ckrt_operation *operation,
                        const ckrt_problem *problem, uint32_t cus, uint32_t *kernel) {
    ckrt_choosing choosing = {.cus = cus, .cheapest = CKRT_UNKNOWN};
    const ckrt_status status = ckrt_choose(target, operation, problem, &choosing);
    if (status == CKRT_OK) {
        *kernel = choosing.kernel;
    }
    return status;
}
