#include "accuracy.h"

#include "profiles.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TARGET_ERROR 0.08
#define TARGET_BIAS 0.05

/* The first three are the bands of M. */
typedef enum Part { COMPILED = SIM_BANDS, ASSEMBLY, ALL, PARTS } Part;

static const char *const part_names[] = {"M to 128", "M to 1024", "larger M",
                                         "compiled", "assembly",  "all"};
/* A row whose time was itself modelled says nothing of a device. */
typedef enum Half { FITTED, HELD_OUT, MODELLED, HALVES } Half;
static const char *const half_names[] = {"fitted", "held out", "modelled"};

typedef struct Summary {
    size_t kernels, rows;
    double bias, median, ninetieth;
} Summary;

static Half half_of(const Row *row) {
    return !row->is_measured ? MODELLED : row->is_held_out ? HELD_OUT : FITTED;
}

static bool is_in_part(const Row *row, Part part) {
    return part == ALL || part == band_of(row->m) ||
           part == (row->is_assembly ? ASSEMBLY : COMPILED);
}

static int compare_doubles(const void *left, const void *right) {
    const double *a = left;
    const double *b = right;
    return (*a > *b) - (*a < *b);
}

static Summary summarise(const Rows *rows, const double *ratios, size_t device, Half half,
                         Part part) {
    Arena arena = {0};
    double *errors = ARENA_NEW(&arena, double, rows->count + 1);
    Summary summary = {0};
    const char *kernel = NULL;
    double logarithms = 0;
    for (size_t i = 0; i < rows->count; ++i) {
        const Row *row = &rows->items[i];
        if (row_device(row) == device && half_of(row) == half && is_in_part(row, part)) {
            summary.kernels += !kernel || strcmp(kernel, row->kernel) != 0;
            kernel = row->kernel;
            logarithms += log(ratios[i]);
            errors[summary.rows++] = fabs(ratios[i] - 1);
        }
    }
    if (summary.rows > 0) {
        qsort(errors, summary.rows, sizeof *errors, compare_doubles);
        summary.bias = exp(logarithms / (double)summary.rows);
        summary.median = (errors[summary.rows / 2] + errors[(summary.rows - 1) / 2]) / 2;
        summary.ninetieth = errors[summary.rows * 9 / 10];
    }
    arena_free(&arena);
    return summary;
}

static bool report_half(sim_model *model, size_t device, Half half, const Rows *rows,
                        const double *ratios, FILE *out) {
    bool met = true;
    for (Part part = 0; part < PARTS; ++part) {
        const Summary own = summarise(rows, ratios, device, half, part);
        if (own.rows == 0) {
            continue;
        }
        const bool misses = half == HELD_OUT && (fabs(own.bias - 1) >= TARGET_BIAS ||
                                                 (part == ALL && own.median >= TARGET_ERROR));
        fprintf(out, "%-7s %-9s %-10s %7zu %5zu %+6.1f%% %6.1f%% %6.1f%%%s\n", model->name,
                half_names[half], part_names[part], own.kernels, own.rows, 100 * (own.bias - 1),
                100 * own.median, 100 * own.ninetieth, misses ? "  MISSES the target" : "");
        if (half == HELD_OUT && part < COMPILED) {
            model->bias[part] = own.bias;
        }
        met &= !misses;
    }
    return met;
}

bool accuracy_report(Devices *devices, const Rows *rows, bool each, FILE *out) {
    Arena arena = {0};
    double *ratios = ARENA_NEW(&arena, double, rows->count);
    for (size_t i = 0; i < rows->count; ++i) {
        const Row *row = &rows->items[i];
        const sim_model *model = &devices->items[row_device(row)];
        const double us = profiles_microseconds(row, model);
        ratios[i] = us / row->us;
        if (each) {
            fprintf(out,
                    "%-7s %-9s %6" PRId64 " x %6" PRId64 " x %5" PRId64
                    " %9.2f us, modelled %9.2f %+6.1f%%  %s\n",
                    model->name, half_names[half_of(row)], row->m, row->n, row->k, row->us, us,
                    100 * (ratios[i] - 1), row->kernel);
        }
    }
    fputs("The bias is the geometric mean of the modelled time over the listed one.\n"
          "device  half      rows       kernels  rows    bias  median    90th\n",
          out);
    bool met = true;
    for (size_t device = 0; device < SIM_DEVICES; ++device) {
        for (Half half = 0; half < HALVES; ++half) {
            met &= report_half(&devices->items[device], device, half, rows, ratios, out);
        }
    }
    arena_free(&arena);
    return met;
}
