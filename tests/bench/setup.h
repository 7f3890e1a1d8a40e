/* How each benchmark of a config begins and ends. */
#ifndef TESTS_BENCH_SETUP_H
#define TESTS_BENCH_SETUP_H

#include "device/context.h"

/* The request has the config's plan, and cksim for a device. */
typedef Status BenchMain(ContextRequest *request, char **argv);

/* Plans the config that argv[1] names, and runs the benchmark if that is sound. `usage` names the
 * words after the program's, of which there are from `least_words` to `most_words`. */
static inline int bench_main(int argc, char **argv, const char *usage, int least_words,
                             int most_words, BenchMain *benchmark) {
    if (argc - 1 < least_words || argc - 1 > most_words) {
        fprintf(stderr, "usage: %s %s\n", argv[0], usage);
        return STATUS_BAD_INPUT;
    }
    Arena arena = {0};
    Diagnostics diag = {.stream = stderr};
    const LibraryPlan *plan = plan_library(&arena, config_load(&arena, argv[1], &diag), &diag);
    ContextRequest request = {&arena, &diag, plan, argv[0], DEVICE_SIM, .jobs = 1};
    const Status status = diag.errors ? STATUS_BAD_INPUT : benchmark(&request, argv);
    arena_free(&arena);
    return (int)status;
}

#endif
