/* bench_simulator CONFIG: cksim's speed on each of a config's kernels, in CPU time and with every
 * check on, and the memory that a launch adds. Exits with 1 if it misses a target. */
#include "setup.h"
#include "verify/trial.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define TARGET_GFLOPS 10.0
/* Of the operands' size. The checks' history takes half of that; the rest is the waves' state. */
#define TARGET_MEMORY_RATIO 2.0

enum { ROUNDS = 3 }; /* the fastest counts */

static const Shape shape = {.extent = {[CKRT_M] = 1024, [CKRT_N] = 1024, [CKRT_K] = 4096}};

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double faulted_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_minflt * (double)sysconf(_SC_PAGESIZE);
}

static bool bench_kernel(Arena *arena, DeviceContext *context, uint32_t kernel) {
    const double m = (double)shape.extent[CKRT_M];
    const double n = (double)shape.extent[CKRT_N];
    const double k = (double)shape.extent[CKRT_K];
    const TrialSpec spec = {
        .kernel = kernel, .test.shape = shape, .pass = PASS_RANDOM, .budget = INFINITY};
    Trial trial;
    bool right = trial_begin(&trial, context, arena, &spec) == VERDICT_RIGHT;
    const double bytes_before = faulted_bytes();
    double gflops = 0;
    double ratio = 0;
    for (int round = 0; right && round < ROUNDS; ++round) {
        const double start = cpu_seconds();
        right = trial_launch(&trial) == VERDICT_RIGHT;
        gflops = fmax(gflops, 2e-9 * m * n * k / (cpu_seconds() - start));
        ratio = round ? ratio : (faulted_bytes() - bytes_before) / (2 * (m * k + k * n + m * n));
    }
    right = right && trial_check_output(&trial) == VERDICT_RIGHT;
    trial_end(&trial);
    if (!right) {
        fprintf(stderr, "%s\n", trial.message);
        return false;
    }
    printf("%s %s: %.1f GFLOP/s a core (target %.0f); maps %.2f times its operands (target %.0f)\n",
           context->plan->target->name, context->plan->kernels[kernel]->entry.name, gflops,
           TARGET_GFLOPS, ratio, TARGET_MEMORY_RATIO);
    return gflops >= TARGET_GFLOPS && ratio <= TARGET_MEMORY_RATIO;
}

static Status bench_targets(ContextRequest *request, char **argv) {
    (void)argv;
    setenv("CKSIM_THREADS", "1", 1);
    bool met = true;
    for (size_t i = 0; i < request->plan->target_count; ++i) {
        DeviceContext context;
        if (context_open(request, &request->plan->targets[i], &context) != STATUS_DONE) {
            diag_error(request->diag, NOWHERE, "%s",
                       context.missing ? context.missing : "nothing can be run");
            return STATUS_NO_TOOL;
        }
        for (uint32_t kernel = 0; kernel < context.plan->kernel_count; ++kernel) {
            met = bench_kernel(request->arena, &context, kernel) && met;
        }
        context_close(&context);
    }
    return met ? STATUS_DONE : STATUS_WRONG;
}

int main(int argc, char **argv) {
    return bench_main(argc, argv, "CONFIG", 1, 1, bench_targets);
}
