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

static bool accepts_tensor(const ckrt_operand *operand, const ckrt_access *access,
                           const ckrt_tensor *tensor, ckrt_reason reason) {
    if (!ckrt_is_multiple((uintptr_t)tensor->data, access->align_bytes)) {
        return unmet(reason, "%s is not aligned to %" PRIu32 " bytes", operand->name,
                     access->align_bytes);
    }
    /* Alignments are powers of two, so the product may wrap. */
    if (!ckrt_is_multiple((uint64_t)tensor->ld * operand->element_bits,
                          (uint64_t)access->align_bytes * 8)) {
        return unmet(reason, "%s (%" PRId64 ") is not a multiple of %" PRIu32 " bytes",
                     operand->ld_name, tensor->ld, access->align_bytes);
    }
    if (access->max_ld != 0 && tensor->ld > access->max_ld) {
        return unmet(reason, "%s (%" PRId64 ") is over %" PRId64, operand->ld_name, tensor->ld,
                     access->max_ld);
    }
    return true;
}

/* Kernels count tiles in 32 bits, and HIP counts a grid's threads in 32 bits. CUDA allows more
 * threads, but only a C beyond any device's memory needs them, so one rule serves both. */
static bool accepts_grid(const ckrt_kernel *kernel, const int64_t extent[CKRT_DIMS],
                         ckrt_reason reason) {
    uint64_t along_m = ckrt_blocks(kernel, extent, CKRT_M) * ckrt_cluster(kernel, CKRT_M);
    uint64_t along_n = ckrt_blocks(kernel, extent, CKRT_N) * ckrt_cluster(kernel, CKRT_N);
    uint64_t tiles = 0;
    if (__builtin_mul_overflow(along_m, along_n, &tiles) || tiles > INT32_MAX) {
        return unmet(reason, "m and n make %" PRIu64 " x %" PRIu64 " tiles, which is 2^31 or more",
                     along_m, along_n);
    }
    if (kernel->grid == CKRT_GRID_TILED && tiles * kernel->threads > UINT32_MAX) {
        return unmet(reason,
                     "m and n make %" PRIu64 " workgroups of %" PRIu32
                     " threads, and a grid has under 2^32",
                     tiles, kernel->threads);
    }
    return true;
}

bool ckrt_accepts(const ckrt_operation *operation, const ckrt_kernel *kernel,
                  const ckrt_problem *problem, char *why, size_t why_size) {
    const int64_t *extent = problem->extent;
    ckrt_reason reason;
    reason.text = why;
    reason.size = why_size;
    if (ckrt_is_empty(extent)) {
        return true;
    }
    if (!accepts_extents(kernel, extent, reason)) {
        return false;
    }
    for (uint32_t i = 0; i < operation->operand_count; ++i) {
        const ckrt_operand *operand = &operation->operands[i];
        if (extent[operand->outer] != 0 && extent[operand->inner] != 0 &&
            !accepts_tensor(operand, &kernel->access[i], &problem->tensors[i], reason)) {
            return false;
        }
    }
    return accepts_grid(kernel, extent, reason);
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

/* A tie goes to the kernel listed first. */
static bool select_among(const ckrt_target *target, const ckrt_operation *operation,
                         const ckrt_problem *problem, uint32_t cus, bool fallbacks,
                         uint32_t *best) {
    bool found = false;
    double least = 0;
    for (uint32_t i = 0; i < operation->kernel_count; ++i) {
        const ckrt_kernel *kernel = &target->kernels[operation->kernels[i]];
        if (kernel->fallback != fallbacks || !ckrt_accepts(operation, kernel, problem, NULL, 0)) {
            continue;
        }
        double cycles = ckrt_cycles(kernel, problem->extent, cus);
        if (!found || cycles < least) {
            found = true;
            least = cycles;
            *best = operation->kernels[i];
        }
    }
    return found;
}

ckrt_status ckrt_select(const ckrt_target *target, const ckrt_operation *operation,
                        const ckrt_problem *problem, uint32_t cus, uint32_t *kernel) {
    if (select_among(target, operation, problem, cus, false, kernel) ||
        select_among(target, operation, problem, cus, true, kernel)) {
        return CKRT_OK;
    }
    return refuse_problem(target, operation, problem);
}
