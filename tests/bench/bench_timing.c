/* bench_timing AITER [calibration|held-out]
 *
 * Compares cksim's timing model with the times that AITER publishes. Each device's kernels, in
 * order of name, go by turns to the half that the model was fitted on and to the half that it has
 * not seen. Naming a half prints each of its rows. Exits with 1 if a held-out median error misses
 * the target. */
#include "timings.h"

#include "driver/system.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TARGET_ERROR 0.20

enum { ROWS_A_KERNEL = 16, MAX_ROWS = 4096 };

static const char *const halves[] = {"calibration", "held-out"};

typedef struct Comparison {
    size_t kernels, rows, failures;
    double measured[MAX_ROWS], modelled[MAX_ROWS], flops[MAX_ROWS];
} Comparison;

static void compare_row(Comparison *all, const Published *timing, bool verbose) {
    Product product = {0};
    AiterKernel kernel;
    AiterProblem problem = timing->problem;
    if (aiter_open(&product, timing->path, timing->cus, &kernel)) {
        problem.splits = kernel.can_split ? problem.splits : 1;
        aiter_run(&product, &kernel, &problem);
        hipModuleUnload(kernel.module);
    }
    const double modelled = timings_take().us;
    if (verbose || product.failure) {
        printf("%s %d %s %" PRId64 "x%" PRId64 "x%" PRId64 " %" PRId64 " %.2f %.2f %s\n",
               timing->arch, timing->cus, ckrt_base_name(timing->path), problem.m, problem.n,
               problem.k, problem.splits, timing->microseconds, modelled,
               product.failure ? product.failure : "");
    }
    all->failures += product.failure != NULL;
    if (!product.failure && all->rows < MAX_ROWS) {
        all->flops[all->rows] = 2.0 * (double)problem.m * (double)problem.n * (double)problem.k;
        all->measured[all->rows] = timing->microseconds;
        all->modelled[all->rows++] = modelled;
    }
    product_close(&product);
}

static double rank_of(const double *values, size_t count, size_t index) {
    double rank = 0;
    for (size_t i = 0; i < count; ++i) {
        rank += values[i] < values[index] ? 1 : values[i] == values[index] ? 0.5 : 0;
    }
    return rank - (double)count / 2;
}

/* Spearman's. */
static double rank_correlation(const double *a, const double *b, size_t count) {
    double products = 0;
    double squares[2] = {0};
    for (size_t i = 0; i < count; ++i) {
        const double x = rank_of(a, count, i);
        const double y = rank_of(b, count, i);
        products += x * y;
        squares[0] += x * x;
        squares[1] += y * y;
    }
    return products / sqrt(squares[0] * squares[1]);
}

static int compare_doubles(const void *left, const void *right) {
    const double *a = left;
    const double *b = right;
    return (*a > *b) - (*a < *b);
}

/* Returns the median error. Times mostly rank by a problem's size, so rates are ranked too. */
static double summarise(const Published *device, const char *half, Comparison *all) {
    static double errors[MAX_ROWS];
    const double by_time = rank_correlation(all->measured, all->modelled, all->rows);
    for (size_t i = 0; i < all->rows; ++i) {
        errors[i] = fabs(all->modelled[i] / all->measured[i] - 1);
        all->measured[i] /= all->flops[i];
        all->modelled[i] /= all->flops[i];
    }
    qsort(errors, all->rows, sizeof *errors, compare_doubles);
    printf("%s, %d CUs, %s: %zu kernels, %zu rows, %zu not run; error %.1f%% median, %.1f%% at the "
           "90th percentile; rank correlation %.3f by time, %.3f by FLOP/s\n",
           device->arch, device->cus, half, all->kernels, all->rows, all->failures,
           100 * errors[all->rows / 2], 100 * errors[all->rows * 9 / 10], by_time,
           rank_correlation(all->measured, all->modelled, all->rows));
    return all->rows ? errors[all->rows / 2] : INFINITY;
}

/* A kernel's rows are sampled evenly over its range of times. */
static double compare_half(const Published *first, const Published *end, size_t half,
                           bool verbose) {
    static Comparison all;
    memset(&all, 0, sizeof all);
    size_t kernel = 0;
    for (const Published *row = first, *next = first; row < end; row = next, ++kernel) {
        while (next < end && strcmp(next->path, row->path) == 0) {
            ++next;
        }
        const size_t count = (size_t)(next - row);
        const size_t taken = kernel % 2 != half ? 0 : count < ROWS_A_KERNEL ? count : ROWS_A_KERNEL;
        for (size_t i = 0; i < taken; ++i) {
            compare_row(&all, &row[(2 * i + 1) * count / (2 * taken)], verbose);
        }
        all.kernels += taken > 0;
    }
    return summarise(first, halves[half], &all);
}

int main(int argc, char **argv) {
    Arena arena = {0};
    size_t count = 0;
    const Published *timings = argc > 1 ? timings_read(&arena, argv[1], &count) : NULL;
    const char *only = argc > 2 ? argv[2] : NULL;
    if (!count || (only && strcmp(only, halves[0]) != 0 && strcmp(only, halves[1]) != 0)) {
        fputs("usage: bench_timing AITER [calibration|held-out]\n"
              "AITER is a checkout of ROCm/aiter, with its hsa/ and aiter/configs/.\n",
              stderr);
        arena_free(&arena);
        return 2;
    }
    cksim_set("CKSIM_TIMING", "1");
    bool met = true;
    for (const Published *first = timings, *end = timings; first < timings + count; first = end) {
        while (end < timings + count && end->cus == first->cus && !strcmp(end->arch, first->arch)) {
            ++end;
        }
        for (size_t half = 0; half < COUNT_OF(halves); ++half) {
            if (!only || strcmp(only, halves[half]) == 0) {
                met &= compare_half(first, end, half, only != NULL) < TARGET_ERROR || half == 0;
            }
        }
    }
    arena_free(&arena);
    return !met;
}
