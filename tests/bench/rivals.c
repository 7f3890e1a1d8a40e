#include "rivals.h"

#include "aiter.h"
#include "timings.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>

/* Its launcher's limits. */
enum { MOST_SPLITS = 16, MOST_SPLIT_TILES = 1024 };
/* Its tiles' heights. One that has a step of rows to spare is not tried. */
enum { LEAST_TILE_M = 32, TILE_M_STEP = 16 };
/* No device in the model gives a CU more from the L2, or starts a launch sooner. */
enum { MOST_L2_BYTES_PER_US = 64 * 2400, LEAST_LAUNCH_US = 1 };

typedef struct Timed {
    const char *path;
    AiterProblem problem;
    double least_us;
} Timed;

typedef struct TimedList {
    Timed *items;
    size_t count;
} TimedList;

/* The time in which the busiest CU could load its workgroups' inputs. */
static double least_us(const AiterKernel *kernel, const AiterProblem *problem, int cus) {
    int64_t groups[3];
    aiter_grid(kernel, problem, groups);
    const double rounds = ceil((double)(groups[0] * groups[1] * groups[2]) / cus);
    const double rows = fmin((double)kernel->tile_m, (double)problem->m) + (double)kernel->tile_n;
    const int64_t depth = problem->k / kernel->tile_k / problem->splits * kernel->tile_k;
    return LEAST_LAUNCH_US + rounds * rows * (double)depth * 2 / MOST_L2_BYTES_PER_US;
}

/* A kernel that splits K does so in two or more. It is tried with powers of two, and with the
 * counts that just fill a multiple of half of the CUs, up to three rounds. */
static void enter(Arena *arena, const char *path, const AiterKernel *kernel, const Shape *shape,
                  int cus, TimedList *timed_list) {
    const int64_t *extent = shape->extent;
    AiterProblem problem = {extent[CKRT_M], extent[CKRT_N], extent[CKRT_K], 1, .blank = true};
    int64_t groups[3];
    aiter_grid(kernel, &problem, groups);
    const int64_t tiles = groups[0] * groups[1];
    const bool too_tall =
        kernel->tile_m > LEAST_TILE_M && kernel->tile_m - TILE_M_STEP >= problem.m;
    if (too_tall || problem.n % kernel->tile_n != 0 || problem.k % kernel->tile_k != 0 ||
        (kernel->can_split && tiles > MOST_SPLIT_TILES)) {
        return;
    }
    for (; problem.splits <= MOST_SPLITS; ++problem.splits) {
        const int64_t splits = problem.splits;
        const int64_t halves = 2 * splits * tiles / cus;
        const bool fills = 2 * (splits + 1) * tiles / cus > halves || (splits & (splits - 1)) == 0;
        const bool sensible = splits == 2 || (splits > 2 && fills && splits * tiles <= 3L * cus);
        if (kernel->can_split ? sensible && splits * kernel->tile_k <= problem.k : splits == 1) {
            ARENA_PUSH(arena, timed_list->items, timed_list->count,
                       (Timed){path, problem, least_us(kernel, &problem, cus)});
        }
    }
}

static bool close_product(Product *product, const char *path) {
    const bool passed = !product->failure;
    if (!passed) {
        fprintf(stderr, "%s: %s\n", path, product->failure);
    }
    product_close(product);
    return passed;
}

static bool list_timed(Arena *arena, const char *folder, const Target *target, const Shape *shape,
                       bool preshuffled, TimedList *timed_list) {
    const char *pattern = arena_format(arena, "%s/hsa/%s/bf16gemm/*.co", folder, target->name);
    glob_t found;
    bool passed = glob(pattern, 0, NULL, &found) == 0;
    if (!passed) {
        fprintf(stderr, "no file matches %s\n", pattern);
    }
    for (size_t i = 0; passed && i < found.gl_pathc; ++i) {
        const char *path = arena_format(arena, "%s", found.gl_pathv[i]);
        Product product = {0};
        AiterKernel kernel;
        if (aiter_open(&product, path, target->cus, &kernel)) {
            if (kernel.shuffled == preshuffled) {
                enter(arena, path, &kernel, shape, target->cus, timed_list);
            }
            hipModuleUnload(kernel.module);
        }
        passed = close_product(&product, path);
    }
    globfree(&found);
    return passed;
}

static int compare_timed(const void *left, const void *right) {
    const double a = ((const Timed *)left)->least_us;
    const double b = ((const Timed *)right)->least_us;
    return (a > b) - (a < b);
}

static bool model(const Timed *timed, int cus, Modelled *time) {
    Product product = {0};
    AiterKernel kernel;
    if (aiter_open(&product, timed->path, cus, &kernel)) {
        timings_take();
        aiter_run(&product, &kernel, &timed->problem);
        hipModuleUnload(kernel.module);
    }
    *time = timings_take();
    return close_product(&product, timed->path);
}

bool rivals_fastest(Arena *arena, const char *folder, const Target *target, const Shape *shape,
                    bool preshuffled, Rival *best) {
    TimedList timed_list = {0};
    bool passed = list_timed(arena, folder, target, shape, preshuffled, &timed_list);
    *best = (Rival){0};
    if (timed_list.count > 0) {
        qsort(timed_list.items, timed_list.count, sizeof *timed_list.items, compare_timed);
    }
    cksim_set("CKSIM_TIMING", "1");
    double us = INFINITY;
    for (size_t i = 0; passed && i < timed_list.count && timed_list.items[i].least_us < us; ++i) {
        const Timed *timed = &timed_list.items[i];
        Modelled time;
        passed = model(timed, target->cus, &time);
        if (passed && time.us < us) {
            us = time.us;
            *best = (Rival){timed->path, timed->problem.splits, time.us, time.matrix_busy};
        }
    }
    cksim_set("CKSIM_TIMING", "0");
    return passed;
}
