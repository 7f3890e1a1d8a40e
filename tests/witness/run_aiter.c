/* run_aiter FILE MxNxK [SPLITS [WORKGROUP...]]
 *
 * Runs one of AITER's assembly GEMMs in cksim, and prints the counters. With no workgroups named,
 * the product is compared with the exact one; with some, only they run, on zeros. */
#include "aiter.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_WORKGROUP = 4, MAX_COUNTERS = 64 };

static bool read_problem(int argc, char **argv, AiterProblem *problem) {
    *problem = (AiterProblem){.splits = argc > 3 ? strtol(argv[3], NULL, 10) : 1,
                              .blank = argc > FIRST_WORKGROUP};
    char *end = NULL;
    problem->m = strtol(argv[2], &end, 10);
    problem->n = *end == 'x' ? strtol(end + 1, &end, 10) : 0;
    problem->k = *end == 'x' ? strtol(end + 1, &end, 10) : 0;
    return !*end && problem->m > 0 && problem->n > 0 && problem->k > 0 && problem->splits > 0;
}

static void run(Product *product, const AiterKernel *kernel, const AiterProblem *problem,
                char **words, size_t count) {
    if (problem->k % kernel->tile_k || problem->n % 16 ||
        (problem->splits > 1 && !kernel->can_split)) {
        product->failure = arena_format(
            &product->arena, "the kernel needs a multiple of 16 for N and of %" PRId64 " for K%s",
            kernel->tile_k, kernel->can_split ? "" : ", and cannot split");
        return;
    }
    uint64_t *workgroups = ARENA_NEW(&product->arena, uint64_t, count + 1);
    for (size_t i = 0; i < count; ++i) {
        workgroups[i] = strtoull(words[i], NULL, 10);
    }
    cksim_select_workgroups(count ? workgroups : NULL, count);
    if (aiter_run(product, kernel, problem)) {
        const char *names[MAX_COUNTERS];
        uint64_t values[MAX_COUNTERS];
        const size_t counters = cksim_take_counters(names, values, MAX_COUNTERS);
        for (size_t i = 0; i < counters; ++i) {
            printf("%-32s %" PRIu64 "\n", names[i], values[i]);
        }
    }
}

int main(int argc, char **argv) {
    AiterProblem problem;
    if (argc < 3 || !read_problem(argc, argv, &problem)) {
        fputs("usage: run_aiter FILE MxNxK [SPLITS [WORKGROUP...]]\n", stderr);
        return 2;
    }
    const char *cus = getenv("CKSIM_CUS");
    Product product = {0};
    AiterKernel kernel;
    if (aiter_open(&product, argv[1], cus ? (int)strtol(cus, NULL, 10) : 0, &kernel)) {
        run(&product, &kernel, &problem, argv + (problem.blank ? FIRST_WORKGROUP : argc),
            problem.blank ? (size_t)(argc - FIRST_WORKGROUP) : 0);
        hipModuleUnload(kernel.module);
    }
    const bool failed = product.failure != NULL;
    if (failed) {
        fprintf(stderr, "%s\n", product.failure);
    }
    product_close(&product);
    return failed;
}
