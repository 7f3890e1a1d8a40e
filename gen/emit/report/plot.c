#include "emit/report/plot.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { COLUMNS = 78, ROWS = 12, MARGIN = 10 };

/* No timing has checked RDNA's constants, so only the shape of its curve is shown. */
static bool is_relative(const Plot *plot) {
    return plot->target->target->isa.rdna;
}

static const char *unit_of(const Plot *plot) {
    return is_relative(plot) ? "speed, in % of that at the largest M," : "TFLOP/s";
}

static double speed_of(const Plot *plot, int64_t m, double cycles) {
    if (is_relative(plot)) {
        const CoverPoint *last = &plot->coverage.points[plot->coverage.count - 1];
        return 100 * (double)m / cycles * last->cycles / (double)last->m;
    }
    const Shape *shape = &plot->series->shape;
    const bool batched = shape->batch > 0 && !plot->grouped;
    const double flops = 2 * (double)m * (double)shape->extent[CKRT_N] *
                         (double)shape->extent[CKRT_K] * (batched ? (double)shape->batch : 1);
    return flops / cycles * plot->target->target->megahertz * 1e-6;
}

static int column_of(const Plot *plot, int64_t m) {
    const Range *range = &plot->series->m;
    const double share =
        log((double)m / (double)range->first) / log((double)range->last / (double)range->first);
    return (int)(share * (COLUMNS - 1) + 0.5);
}

static void add_axis(Text *out, const Plot *plot) {
    const Range *range = &plot->series->m;
    char rule[COLUMNS + 1] = "";
    memset(rule, '-', COLUMNS);
    Text labels = {0};
    for (int64_t m = range->first, power = 1; m <= range->last; m = power) {
        const int column = column_of(plot, m);
        if (labels.size == 0 || (size_t)column > labels.size) {
            rule[column] = '+';
            text_format(&labels, "%*s%" PRId64, column - (int)labels.size, "", m);
        }
        while (power <= m) {
            power *= 2;
        }
    }
    text_format(out, "%*s%s\n%*s%s\n", MARGIN, "+", rule, MARGIN, "M ", text_string(&labels));
    text_free(&labels);
}

static void add_row(Text *out, const char *label, const char *row) {
    int length = COLUMNS;
    while (length > 0 && row[length - 1] == ' ') {
        --length;
    }
    text_format(out, "%*s%.*s\n", MARGIN, label, length, row);
}

void plot_in_text(Text *out, const Plot *plot) {
    const Coverage *coverage = &plot->coverage;
    const CoverPoint *const end = coverage->points + coverage->count;
    double top = 0;
    for (const CoverPoint *point = coverage->points; point < end; ++point) {
        top = fmax(top, speed_of(plot, point->m, point->cycles));
    }
    char rows[ROWS][COLUMNS];
    char gaps[COLUMNS];
    memset(rows, ' ', sizeof rows);
    memset(gaps, ' ', sizeof gaps);
    for (const CoverPoint *point = coverage->points; point < end; ++point) {
        const int column = column_of(plot, point->m);
        const double share = speed_of(plot, point->m, point->cycles) / top;
        rows[(int)((1 - share) * (ROWS - 1) + 0.5)][column] = '*';
        /* These rise in the order of their codes. */
        const char mark = ".123456789>"[(int)fmin(100 * (coverage_gap(point) - 1), 10)];
        gaps[column] = (char)(mark > gaps[column] ? mark : gaps[column]);
    }
    text_format(out, "\n  Modelled %s for %s:\n", unit_of(plot), plot->title);
    for (int row = 0; row < ROWS; ++row) {
        char label[32] = "|";
        if (row == 0 || row == ROWS / 2) {
            snprintf(label, sizeof label, "%.4g |", top * (ROWS - 1 - row) / (ROWS - 1));
        }
        add_row(out, label, rows[row]);
    }
    add_axis(out, plot);
    add_row(out, "gap, % ", gaps);
    text_format(out,
                "    The gap to the best kernel for each M alone is %.1f%% on average, and at "
                "worst %.1f%%, for M = %" PRId64 ".\n",
                100 * (coverage->mean_gap - 1), 100 * (coverage_gap(coverage->worst) - 1),
                coverage->worst->m);
}

void plot_in_json(Json *json, const Plot *plot) {
    const Coverage *coverage = &plot->coverage;
    json_string(json, "title", plot->title);
    json_string(json, "unit", unit_of(plot));
    json_int(json, "worst", coverage->worst - coverage->points);
    json_begin_array(json, "stretches");
    for (size_t i = 0; i < coverage->count;) {
        const uint32_t kernel = coverage->points[i].kernel;
        json_begin_object(json, NULL);
        json_string(json, "kernel", plan_kernel_name(plot->target, kernel));
        json_begin_array(json, "points");
        for (; i < coverage->count && coverage->points[i].kernel == kernel; ++i) {
            const CoverPoint *point = &coverage->points[i];
            json_begin_array(json, NULL);
            json_int(json, NULL, point->m);
            json_double(json, NULL, speed_of(plot, point->m, point->cycles));
            json_double(json, NULL, speed_of(plot, point->m, point->least_cycles));
            json_end_array(json);
        }
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}
