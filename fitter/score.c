#include "score.h"

#include <math.h>
#include <stdlib.h>

static int compare_numbers(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The measured time of the launch that the model likes best, over that of the fastest. */
static double pick_over_best(const TimedLaunch *launches, const double *errors, size_t count) {
    size_t picked = 0;
    double least_us = launches->us;
    for (size_t i = 1; i < count; ++i) {
        if (launches[i].us * exp(errors[i]) < launches[picked].us * exp(errors[picked])) {
            picked = i;
        }
        least_us = fmin(least_us, launches[i].us);
    }
    return launches[picked].us / least_us;
}

/* With no `work`, it takes all. */
static void print_row(FILE *out, const Timings *timings, const double *errors,
                      const OperationPlan *work, bool held_out) {
    double *sizes = ARENA_NEW(timings->arena, double, timings->launch_count);
    size_t count = 0;
    size_t shapes = 0;
    double sum = 0;
    double worst = 0;
    for (size_t first = 0, end = 0; first < timings->launch_count; first = end) {
        const TimedLaunch *launch = &timings->launches[first];
        end = timings_rivals_end(timings, first);
        if (timings_holds_out(&launch->shape) == held_out &&
            (!work || timings->kernels[launch->kernel].work == work)) {
            const double ratio = pick_over_best(launch, errors + first, end - first);
            sum += ratio;
            worst = fmax(worst, ratio);
            ++shapes;
            for (size_t i = first; i < end; ++i) {
                sizes[count++] = fabs(expm1(errors[i]));
            }
        }
    }
    if (count > 0) {
        qsort(sizes, count, sizeof *sizes, compare_numbers);
        fprintf(out, "%-7s %-17s %-8s %6zu %8zu %11.1f%% %9.3f %10.3f\n", timings->target->name,
                work ? work->operation->name : "all", held_out ? "held out" : "fitted", shapes,
                count, 100 * sizes[count / 2], sum / (double)shapes, worst);
    }
}

void score_print_heading(FILE *out) {
    fprintf(out, "%-7s %-17s %-8s %6s %8s %12s %9s %10s\n", "arch", "work", "set", "shapes",
            "launches", "median error", "mean pick", "worst pick");
}

void score_print(FILE *out, const Predictor *predictor, const TargetRates *rates) {
    const Timings *timings = predictor->timings;
    double *errors = ARENA_NEW(timings->arena, double, timings->launch_count);
    predict_errors(predictor, rates, NULL, errors);
    for (size_t i = 0; i < timings->config->operation_count; ++i) {
        print_row(out, timings, errors, &timings->works[i], true);
    }
    print_row(out, timings, errors, NULL, true);
    print_row(out, timings, errors, NULL, false);
}
