/* Levenberg-Marquardt on the logarithms of the constants and of the times. The loss has four
 * parts: each row's error, which counts as its square while it is small and as its size beyond
 * that; the bias in each device's bands of M and kinds of code; the error in the
 * sustained rates; and the distance from the priors. */
#include "fit.h"

#include "profiles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The error at which a row's loss turns from square to linear, and a usual one. */
#define SMALL_ERROR 0.05
#define USUAL_ERROR 0.1
/* A sustained rate stands for all of the fastest kernels, so it weighs as much as many rows. */
#define SUSTAINED_ERROR 0.015
/* Replays are not smooth, so slopes are taken over a wide step. */
#define SLOPE_STEP 0.1
#define LONGEST_STEP 0.7

enum { MOST_UNKNOWNS = 128, CLASSES = SIM_DEVICES * (SIM_BANDS + 2), TRIES = 4 };

typedef struct Unknown {
    const Constant *constant;
    size_t device; /* 0 if it is shared */
} Unknown;

/* A residual, and how it changes with each unknown. */
typedef struct Term {
    double value, slopes[MOST_UNKNOWNS];
} Term;

typedef struct Fit {
    const Row **rows;
    size_t row_count;
    Unknown unknowns[MOST_UNKNOWNS];
    size_t unknown_count;
    Devices priors;
    Term *terms; /* one for each row */
} Fit;

/* The normal equations. The last column is their right side. */
typedef struct System {
    double loss, cells[MOST_UNKNOWNS][MOST_UNKNOWNS + 1];
} System;

static double value_of(Devices *devices, const Unknown *unknown) {
    return *constant_in(&devices->items[unknown->device], unknown->constant);
}

static void set_value(Devices *devices, const Unknown *unknown, double value) {
    for (size_t device = 0; device < SIM_DEVICES; ++device) {
        if (unknown->constant->is_shared || device == unknown->device) {
            *constant_in(&devices->items[device], unknown->constant) = value;
        }
    }
}

static Devices moved_by(Devices devices, const Unknown *unknown, double step) {
    set_value(&devices, unknown, value_of(&devices, unknown) * exp(step));
    return devices;
}

static double error_of(const Row *row, const Devices *devices) {
    return log(profiles_microseconds(row, &devices->items[row_device(row)]) / row->us);
}

static void find_errors(Fit *self, const Devices *devices) {
    for (size_t i = 0; i < self->row_count; ++i) {
        self->terms[i].value = error_of(self->rows[i], devices);
    }
}

static void find_slopes(Fit *self, const Devices *devices, double step) {
    for (size_t j = 0; j < self->unknown_count; ++j) {
        const Unknown *unknown = &self->unknowns[j];
        const Devices moved = moved_by(*devices, unknown, step);
        for (size_t i = 0; i < self->row_count; ++i) {
            if (unknown->constant->is_shared || unknown->device == row_device(self->rows[i])) {
                self->terms[i].slopes[j] =
                    (error_of(self->rows[i], &moved) - self->terms[i].value) / step;
            }
        }
    }
}

static void add_square(System *system, size_t count, const Term *term, double weight) {
    for (size_t i = 0; i < count; ++i) {
        for (size_t j = 0; j < count; ++j) {
            system->cells[i][j] += weight * term->slopes[i] * term->slopes[j];
        }
        system->cells[i][count] -= weight * term->slopes[i] * term->value;
    }
}

static bool is_in_class(const Row *row, size_t class) {
    const size_t part = class % (SIM_BANDS + 2);
    return row_device(row) == class / (SIM_BANDS + 2) &&
           (part < SIM_BANDS ? band_of(row->m) == part : row->is_assembly == (part > SIM_BANDS));
}

/* A class's mean error weighs as much as it would in each of its rows. */
static void add_bias(const Fit *self, size_t class, System *system) {
    Term sum = {0};
    double members = 0;
    for (size_t i = 0; i < self->row_count; ++i) {
        if (is_in_class(self->rows[i], class)) {
            ++members;
            sum.value += self->terms[i].value;
            for (size_t j = 0; j < self->unknown_count; ++j) {
                sum.slopes[j] += self->terms[i].slopes[j];
            }
        }
    }
    const double weight = 1 / (fmax(members, 1) * USUAL_ERROR * USUAL_ERROR);
    system->loss += weight * sum.value * sum.value / 2;
    add_square(system, self->unknown_count, &sum, weight);
}

static void add_sustained(const Fit *self, const Devices *devices, const Sustained *rate,
                          System *system) {
    const double weight = 1 / (SUSTAINED_ERROR * SUSTAINED_ERROR);
    Term term = {.value = constants_sustained_error(devices, rate)};
    for (size_t j = 0; j < self->unknown_count; ++j) {
        const Devices moved = moved_by(*devices, &self->unknowns[j], SLOPE_STEP);
        term.slopes[j] = (constants_sustained_error(&moved, rate) - term.value) / SLOPE_STEP;
    }
    system->loss += weight * term.value * term.value / 2;
    add_square(system, self->unknown_count, &term, weight);
}

static void build_system(Fit *self, Devices *devices, System *system) {
    const size_t count = self->unknown_count;
    memset(system, 0, sizeof *system);
    for (const Term *term = self->terms; term < self->terms + self->row_count; ++term) {
        const double size = hypot(term->value, SMALL_ERROR);
        system->loss += (size - SMALL_ERROR) / USUAL_ERROR;
        add_square(system, count, term, 1 / (size * USUAL_ERROR));
    }
    for (size_t class = 0; class < CLASSES; ++class) {
        add_bias(self, class, system);
    }
    for (size_t i = 0; i < sustained_count; ++i) {
        add_sustained(self, devices, &sustained_rates[i], system);
    }
    for (size_t j = 0; j < count; ++j) {
        const Unknown *own = &self->unknowns[j];
        const double distance = log(value_of(devices, own) / value_of(&self->priors, own));
        const double weight = pow(log(own->constant->spread), -2);
        system->loss += weight * distance * distance / 2;
        system->cells[j][j] += weight;
        system->cells[j][count] -= weight * distance;
    }
}

/* Gauss-Jordan, which needs no pivots: the priors make the matrix positive definite. */
static void solve(System *system, size_t count, double damping) {
    for (size_t i = 0; i < count; ++i) {
        system->cells[i][i] += damping;
    }
    for (size_t pivot = 0; pivot < count; ++pivot) {
        for (size_t i = 0; i < count; ++i) {
            const double factor = system->cells[i][pivot] / system->cells[pivot][pivot];
            for (size_t j = pivot; i != pivot && j <= count; ++j) {
                system->cells[i][j] -= factor * system->cells[pivot][j];
            }
        }
    }
}

static double three_digits(double value) {
    char text[32];
    snprintf(text, sizeof text, "%.3g", value);
    return strtod(text, NULL);
}

static Devices take_step(const Fit *self, Devices devices, System *system, double damping) {
    const size_t count = self->unknown_count;
    solve(system, count, damping);
    for (size_t j = 0; j < count; ++j) {
        const Unknown *own = &self->unknowns[j];
        const double step = system->cells[j][count] / system->cells[j][j];
        const double factor = exp(fmax(-LONGEST_STEP, fmin(step, LONGEST_STEP)));
        set_value(&devices, own, three_digits(value_of(&devices, own) * factor));
    }
    return devices;
}

/* Takes steps on one set of slopes while they help, and returns the loss. */
static double descend(Fit *self, Devices *devices, System *system) {
    build_system(self, devices, system);
    double loss = system->loss;
    double damping = 3;
    for (unsigned i = 0; i < TRIES; ++i) {
        Devices tried = take_step(self, *devices, system, damping);
        find_errors(self, &tried);
        build_system(self, &tried, system);
        if (system->loss < loss) {
            loss = system->loss;
            *devices = tried;
        } else {
            damping *= 8;
            find_errors(self, devices);
            build_system(self, devices, system);
        }
    }
    return loss;
}

static void list_unknowns(Fit *self) {
    bool has_rows[SIM_DEVICES] = {0};
    for (size_t i = 0; i < self->row_count; ++i) {
        has_rows[row_device(self->rows[i])] = true;
    }
    for (const Constant *own = constants; own < constants + constant_count; ++own) {
        for (size_t device = 0; device < (own->is_shared ? 1 : SIM_DEVICES); ++device) {
            if (own->spread > 1 && (own->is_shared ? self->row_count > 0 : has_rows[device]) &&
                *constant_in(&self->priors.items[device], own) > 0) {
                self->unknowns[self->unknown_count++] = (Unknown){own, device};
            }
        }
    }
}

void fit_devices(Devices *devices, const Rows *rows, unsigned iterations, FILE *progress) {
    Arena arena = {0};
    Fit self = {.rows = ARENA_NEW(&arena, const Row *, rows->count),
                .priors = constants_priors(),
                .terms = ARENA_NEW(&arena, Term, rows->count)};
    for (const Row *row = rows->items; row < rows->items + rows->count; ++row) {
        if (row->is_measured && !row->is_held_out) {
            self.rows[self.row_count++] = row;
        }
    }
    list_unknowns(&self);
    System *system = ARENA_NEW(&arena, System, 1);
    find_errors(&self, devices);
    for (unsigned i = 0; i < iterations; ++i) {
        find_slopes(&self, devices, i % 2 ? -SLOPE_STEP : SLOPE_STEP);
        fprintf(progress, "iteration %u: %zu constants on %zu rows, loss %.1f\n", i + 1,
                self.unknown_count, self.row_count, descend(&self, devices, system));
    }
    arena_free(&arena);
}
