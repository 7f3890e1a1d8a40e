#include "predict.h"

#include <math.h>

Predictor predictor_of(const Timings *timings) {
    Arena *arena = timings->arena;
    const Predictor predictor = {timings, ARENA_NEW(arena, Workload, timings->kernel_count),
                                 ARENA_NEW(arena, ckrt_kernel, timings->kernel_count),
                                 ARENA_NEW(arena, ckrt_size, timings->launch_count),
                                 ARENA_NEW(arena, double, timings->launch_count)};
    for (size_t k = 0; k < timings->kernel_count; ++k) {
        Schedule loop;
        model_loop(timings->kernels[k].plan, &loop);
        predictor.workloads[k] = workload_of(timings->kernels[k].plan, &loop);
        predictor.entries[k] = timings->kernels[k].plan->entry;
    }
    for (size_t i = 0; i < timings->launch_count; ++i) {
        const TimedLaunch *launch = &timings->launches[i];
        predictor.sizes[i] =
            problem_size(timings->kernels[launch->kernel].plan->problem, launch->shape.extent);
        predictor.sizes[i].batch = launch->shape.batch;
        predictor.sizes[i].splits = launch->splits;
        predictor.log_us[i] = log(launch->us);
    }
    return predictor;
}

void predict_errors(const Predictor *predictor, const TargetRates *rates, const Loop *only,
                    double *errors) {
    const Timings *timings = predictor->timings;
    const double megahertz = timings->target->megahertz;
    for (size_t k = 0; k < timings->kernel_count; ++k) {
        const Plan *plan = timings->kernels[k].plan;
        if (!only || plan->loop == *only) {
            predictor->entries[k].cost =
                cost_of_workload(plan, &predictor->workloads[k], &rates->loops[plan->loop]);
        }
    }
    for (size_t i = 0; i < timings->launch_count; ++i) {
        const TimedLaunch *launch = &timings->launches[i];
        if (!only || timings->kernels[launch->kernel].plan->loop == *only) {
            const double cycles = ckrt_cycles(&predictor->entries[launch->kernel],
                                              &predictor->sizes[i], (uint32_t)timings->target->cus);
            errors[i] = log(cycles / megahertz) - predictor->log_us[i];
        }
    }
}
