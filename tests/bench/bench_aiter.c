/* bench_aiter CONFIG AITER
 *
 * Models each of the config's shapes twice: with the kernel that dispatch picks, and with the
 * fastest of AITER's that takes B in the same form. The config's operations are plain bf16 products
 * in the rcr layout. Exits with 1 if one takes longer than AITER's, as a geometric mean. */
#include "rivals.h"
#include "setup.h"

#include "bench/bench.h"
#include "device/case_text.h"
#include "driver/system.h"

#include <inttypes.h>
#include <math.h>

typedef struct Mean {
    double logarithms;
    int count;
} Mean;

static bool compare_benchmark(const BenchRequest *request, const char *folder,
                              const Benchmark *benchmark, Mean *mean) {
    Arena *arena = request->context.arena;
    const TargetPlan *target = request->target;
    const Timing *ours = benchmark->ours;
    Rival rival;
    if (!rivals_fastest(arena, folder, target->target, &benchmark->test.shape,
                        target->operations[benchmark->operation].problem->packed, &rival)) {
        return false;
    }
    printf("  %-18s %8.1f %5.1f%%", shape_spell(arena, &benchmark->test.shape), ours->us,
           100 * ours->matrix_busy);
    if (rival.us > 0) {
        printf(" %8.1f %5.1f%% %6.2f  %s / %" PRId64 "\n", rival.us, 100 * rival.matrix_busy,
               rival.us / ours->us, ckrt_base_name(rival.path), rival.splits);
        mean->logarithms += log(rival.us / ours->us);
        ++mean->count;
    } else {
        puts("  no kernel of AITER's takes this shape");
    }
    fflush(stdout);
    return true;
}

static Status compare_operation(const BenchRequest *request, const char *folder,
                                const BenchReport *report, uint32_t index) {
    Mean mean = {0};
    printf("%s on %s\n  %-18s %8s %6s %8s %6s %6s  %s\n",
           report->plan->config->operations[index].name, request->target->target->name, "shape",
           "ours, us", "matrix", "AITER's", "matrix", "ratio", "its kernel / splits");
    for (const Benchmark *benchmark = report->benchmarks;
         benchmark < report->benchmarks + report->benchmark_count; ++benchmark) {
        if (benchmark->operation == index &&
            !compare_benchmark(request, folder, benchmark, &mean)) {
            return STATUS_BAD_INPUT;
        }
    }
    if (mean.count > 0) {
        printf("  geometric mean of %d: %.3f%s\n", mean.count, exp(mean.logarithms / mean.count),
               mean.logarithms < 0 ? ", which MISSES the target of 1" : "");
    }
    return mean.logarithms < 0 ? STATUS_WRONG : STATUS_DONE;
}

static bool may_go_on(Status status) {
    return status == STATUS_DONE || status == STATUS_WRONG;
}

static Status compare_target(BenchRequest *request, const char *folder) {
    const BenchReport report = bench_library(request);
    Status status = report.status;
    for (uint32_t i = 0; report.status == STATUS_DONE && may_go_on(status) &&
                         i < report.plan->config->operation_count;
         ++i) {
        const Status own = compare_operation(request, folder, &report, i);
        status = own == STATUS_DONE ? status : own;
    }
    return status;
}

static Status compare_config(ContextRequest *context, char **argv) {
    BenchRequest request = {.context = *context, .out = stdout};
    request.context.program = CKGEN_PROGRAM;
    Status status = STATUS_DONE;
    for (size_t i = 0; i < context->plan->target_count && may_go_on(status); ++i) {
        request.target = &context->plan->targets[i];
        const Status own = compare_target(&request, argv[2]);
        status = own == STATUS_DONE ? status : own;
    }
    return status;
}

int main(int argc, char **argv) {
    return bench_main(argc, argv, "CONFIG AITER\nAITER is a checkout of ROCm/aiter, with its hsa/.",
                      2, 2, compare_config);
}
