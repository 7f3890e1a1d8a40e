#include "score.h"

#include "device/case_text.h"
#include "plan/passes.h"

#include <math.h>
#include <stdlib.h>

static int compare_numbers(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Of the launches on one shape, these are the one that the model likes best, and the fastest. */
typedef struct Pick {
    size_t picked, best;
    double ratio; /* of their measured times */
} Pick;

static Pick pick_among(const TimedLaunch *launches, const double *errors, size_t first,
                       size_t end) {
    Pick pick = {first, first, 1};
    for (size_t i = first + 1; i < end; ++i) {
        if (launches[i].us * exp(errors[i]) < launches[pick.picked].us * exp(errors[pick.picked])) {
            pick.picked = i;
        }
        pick.best = launches[i].us < launches[pick.best].us ? i : pick.best;
    }
    pick.ratio = launches[pick.picked].us / launches[pick.best].us;
    return pick;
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
            const double ratio = pick_among(timings->launches, errors, first, end).ratio;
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

static void print_launch(FILE *out, const char *role, const Timings *timings, const double *errors,
                         size_t index) {
    const TimedLaunch *launch = &timings->launches[index];
    fprintf(out, "  %-7s %8.1f us, modelled %8.1f: %s, splits %u\n", role, launch->us,
            launch->us * exp(errors[index]),
            plan_name(timings->arena, timings->kernels[launch->kernel].plan), launch->splits);
}

void score_print_misses(FILE *out, const Predictor *predictor, const TargetRates *rates) {
    static const double missed = 1.05;
    const Timings *timings = predictor->timings;
    double *errors = ARENA_NEW(timings->arena, double, timings->launch_count);
    predict_errors(predictor, rates, NULL, errors);
    for (size_t first = 0, end = 0; first < timings->launch_count; first = end) {
        const Shape *shape = &timings->launches[first].shape;
        end = timings_rivals_end(timings, first);
        const Pick pick = pick_among(timings->launches, errors, first, end);
        if (pick.ratio > missed && !timings_holds_out(shape)) {
            fprintf(out, "%s %s: the pick takes %.2f times as long\n", timings->target->name,
                    shape_spell(timings->arena, shape), pick.ratio);
            print_launch(out, "picked", timings, errors, pick.picked);
            print_launch(out, "fastest", timings, errors, pick.best);
        }
    }
}
