/* This is Levenberg and Marquardt's least squares, on the logarithms of times and of constants. The
 * model is there to rank the launches of one shape, so the error that they share counts for less
 * than their differences, and a launch counts for less the further it is from being picked. */
#include "fit.h"

#include "priors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LOOPS = 2, UNKNOWNS = LOOPS * RATE_COUNT, MOST_ROUNDS = 40, MOST_TRIES = 8 };

static const double SHARED_ERROR = 0.35; /* the share of it that counts */
static const double CONTENDING =
    0.15;                           /* a launch that is so much slower than the best counts half */
static const double OUTLIER = 0.05; /* larger errors count in proportion, and not squared */
static const double PRIOR_WEIGHT =
    0.002; /* of a constant's distance, beside a shape's mean error */
static const double PICK_WEIGHT =
    0.08; /* of a pick's lost time, beside a shape's mean squared error */
static const double PICK_BLUR = 0.02; /* launches that the model puts so close share the pick */
static const double NUDGE = 0.02;     /* for derivatives, large enough for whole cycles */

typedef struct Fit {
    const Predictor *predictor;
    size_t count;
    TargetRates prior;
    double *weights;   /* of the launches; those of one shape add up to 1, or to 0 if held out */
    double *errors;    /* at the present constants */
    double *residuals; /* scratch */
    double *pulls;     /* the derivative of the picks' loss by each launch's error */
    double *columns;   /* the residuals' derivatives, by unknown and then by launch */
} Fit;

static double *unknown_at(TargetRates *rates, size_t index) {
    return rate_at(&rates->loops[index / RATE_COUNT], index % RATE_COUNT);
}

/* A launch contends if it is fast, or if the model takes it for fast. */
static void weigh_rivals(Fit *fit, size_t first, size_t end) {
    const TimedLaunch *launches = fit->predictor->timings->launches;
    double best = INFINITY;
    double best_predicted = INFINITY;
    for (size_t i = first; i < end; ++i) {
        best = fmin(best, log(launches[i].us));
        best_predicted = fmin(best_predicted, log(launches[i].us) + fit->errors[i]);
    }
    double sum = 0;
    for (size_t i = first; i < end; ++i) {
        const double time = log(launches[i].us);
        const double behind =
            fmin(time - best, time + fit->errors[i] - best_predicted) / CONTENDING;
        sum += fit->weights[i] = 1 / (1 + behind * behind);
    }
    for (size_t i = first; i < end; ++i) {
        fit->weights[i] *= timings_holds_out(&launches[i].shape) ? 0 : 1 / sum;
    }
}

/* Takes most of each shape's mean out of its launches' values. */
static void centre(const Fit *fit, const size_t *ends, double *values) {
    for (size_t first = 0; first < fit->count; first = ends[first]) {
        double mean = 0;
        for (size_t i = first; i < ends[first]; ++i) {
            mean += fit->weights[i] * values[i];
        }
        for (size_t i = first; i < ends[first]; ++i) {
            values[i] -= (1 - SHARED_ERROR) * mean;
        }
    }
}

static double prior_weight(size_t unknown) {
    return PRIOR_WEIGHT * rate_firmness(unknown % RATE_COUNT);
}

static double distance(const Fit *fit, TargetRates *rates, size_t unknown) {
    TargetRates prior = fit->prior;
    return log(*unknown_at(rates, unknown) / *unknown_at(&prior, unknown));
}

/* Returns the time that a blurred pick loses, given uncentred residuals, and sets the pulls. */
static double pick_loss(const Fit *fit, size_t first, size_t end) {
    const TimedLaunch *launches = fit->predictor->timings->launches;
    const double *times = fit->predictor->log_us;
    double best = INFINITY;
    double best_predicted = INFINITY;
    for (size_t i = first; i < end; ++i) {
        best = fmin(best, times[i]);
        best_predicted = fmin(best_predicted, times[i] + fit->residuals[i]);
    }
    double sum = 0;
    double lost = 0;
    for (size_t i = first; i < end; ++i) {
        sum += fit->pulls[i] = exp((best_predicted - times[i] - fit->residuals[i]) / PICK_BLUR);
        lost += fit->pulls[i] * (times[i] - best);
    }
    const double weight = timings_holds_out(&launches[first].shape) ? 0 : PICK_WEIGHT;
    for (size_t i = first; i < end; ++i) {
        fit->pulls[i] *= weight / sum * (lost / sum - (times[i] - best)) / PICK_BLUR;
    }
    return weight * lost / sum;
}

/* Leaves the residuals and the pulls at these constants. */
static double loss_at(const Fit *fit, const size_t *ends, TargetRates rates) {
    predict_errors(fit->predictor, &rates, NULL, fit->residuals);
    double loss = 0;
    for (size_t first = 0; first < fit->count; first = ends[first]) {
        loss += pick_loss(fit, first, ends[first]);
    }
    centre(fit, ends, fit->residuals);
    for (size_t i = 0; i < fit->count; ++i) {
        loss += fit->weights[i] * 2 * OUTLIER * (hypot(fit->residuals[i], OUTLIER) - OUTLIER);
    }
    for (size_t u = 0; u < UNKNOWNS; ++u) {
        loss += prior_weight(u) * pow(distance(fit, &rates, u), 2);
    }
    return loss;
}

/* The normal equations, with their right side as the last column. */
typedef struct Equations {
    double rows[UNKNOWNS][UNKNOWNS + 1];
} Equations;

static void linearise(Fit *fit, const size_t *ends, TargetRates rates, Equations *equations) {
    bool moves[UNKNOWNS];
    double *scales = fit->columns + UNKNOWNS * fit->count;
    for (size_t i = 0; i < fit->count; ++i) {
        scales[i] = sqrt(fit->weights[i] * OUTLIER / hypot(fit->residuals[i], OUTLIER));
    }
    for (size_t u = 0; u < UNKNOWNS; ++u) {
        double *column = fit->columns + u * fit->count;
        const Loop loop = (Loop)(u / RATE_COUNT);
        TargetRates nudged = rates;
        *unknown_at(&nudged, u) *= exp(NUDGE);
        memcpy(column, fit->errors, fit->count * sizeof *column);
        predict_errors(fit->predictor, &nudged, &loop, column);
        moves[u] = memcmp(column, fit->errors, fit->count * sizeof *column) != 0;
        for (size_t i = 0; i < fit->count; ++i) {
            column[i] = (column[i] - fit->errors[i]) / NUDGE;
        }
        centre(fit, ends, column);
        double slope = prior_weight(u) * distance(fit, &rates, u);
        for (size_t i = 0; i < fit->count; ++i) {
            slope += column[i] * fit->pulls[i] / 2;
            column[i] *= scales[i];
            slope += column[i] * scales[i] * fit->residuals[i];
        }
        equations->rows[u][UNKNOWNS] = -slope;
        for (size_t v = 0; v <= u; ++v) {
            double sum = u == v ? prior_weight(u) : 0;
            for (size_t i = 0; moves[u] && moves[v] && i < fit->count; ++i) {
                sum += column[i] * fit->columns[v * fit->count + i];
            }
            equations->rows[u][v] = equations->rows[v][u] = sum;
        }
    }
}

/* The matrix is positive definite, so elimination needs no pivots. */
static TargetRates stepped(TargetRates rates, Equations equations, double damping) {
    for (size_t u = 0; u < UNKNOWNS; ++u) {
        equations.rows[u][u] += damping;
    }
    for (size_t u = 0; u < UNKNOWNS; ++u) {
        for (size_t v = 0; v < UNKNOWNS; ++v) {
            const double factor = v == u ? 0 : equations.rows[v][u] / equations.rows[u][u];
            for (size_t w = u; factor != 0 && w <= UNKNOWNS; ++w) {
                equations.rows[v][w] -= factor * equations.rows[u][w];
            }
        }
    }
    for (size_t u = 0; u < UNKNOWNS; ++u) {
        *unknown_at(&rates, u) *= exp(equations.rows[u][UNKNOWNS] / equations.rows[u][u]);
    }
    return rates;
}

static Fit fit_begin(const Predictor *predictor, size_t **ends) {
    const Timings *timings = predictor->timings;
    const size_t count = timings->launch_count;
    *ends = ARENA_NEW(timings->arena, size_t, count);
    for (size_t first = 0; first < count; first = (*ends)[first]) {
        (*ends)[first] = timings_rivals_end(timings, first);
    }
    return (Fit){.predictor = predictor,
                 .count = count,
                 .prior = {timings->target->name,
                           {rates_prior(timings->target, LOOP_MULTISTAGE),
                            rates_prior(timings->target, LOOP_SPECIALISED)}},
                 .weights = ARENA_NEW(timings->arena, double, count),
                 .errors = ARENA_NEW(timings->arena, double, count),
                 .residuals = ARENA_NEW(timings->arena, double, count),
                 .pulls = ARENA_NEW(timings->arena, double, count),
                 .columns = ARENA_NEW(timings->arena, double, (UNKNOWNS + 1) * count)};
}

/* Weighs the launches afresh, and returns the loss. */
static double move_to(Fit *fit, const size_t *ends, const TargetRates *rates) {
    predict_errors(fit->predictor, rates, NULL, fit->errors);
    for (size_t first = 0; first < fit->count; first = ends[first]) {
        weigh_rivals(fit, first, ends[first]);
    }
    return loss_at(fit, ends, *rates);
}

double fit_loss(const Predictor *predictor, const TargetRates *rates) {
    size_t *ends = NULL;
    Fit fit = fit_begin(predictor, &ends);
    return move_to(&fit, ends, rates);
}

TargetRates fit_rates(const Predictor *predictor) {
    size_t *ends = NULL;
    Fit fit = fit_begin(predictor, &ends);
    Equations *equations = ARENA_NEW(predictor->timings->arena, Equations, 1);
    TargetRates rates = fit.prior;
    double damping = 0.1;
    bool gains = true;
    for (int round = 0; gains && round < MOST_ROUNDS; ++round) {
        const double loss = move_to(&fit, ends, &rates);
        linearise(&fit, ends, rates, equations);
        gains = false;
        for (int try = 0; !gains && try < MOST_TRIES; ++try) {
            const TargetRates next = stepped(rates, *equations, damping);
            gains = loss_at(&fit, ends, next) < loss * (1 - 1e-5);
            rates = gains ? next : rates;
            damping *= gains ? 0.4 : 4;
        }
    }
    for (size_t u = 0; u < UNKNOWNS; ++u) {
        char digits[32];
        snprintf(digits, sizeof digits, "%.3g", *unknown_at(&rates, u));
        *unknown_at(&rates, u) = strtod(digits, NULL);
    }
    return rates;
}
