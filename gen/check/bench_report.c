#include "check/bench_report.h"

#include "base/json.h"
#include "check/cases.h"

#include <math.h>

enum { ALL_OPERATIONS = -1 };

static double modelled_cycles(const ckrt_kernel *kernel, const Race *race, uint32_t cus) {
    const int64_t *extent = race->shape.extent;
    const ckrt_size size = {.extent = {extent[CKRT_M], extent[CKRT_N], extent[CKRT_K]}};
    return ckrt_cycles(kernel, &size, cus);
}

static const ckrt_kernel *kernel_of(const BenchReport *report, const Timing *timing) {
    return &report->target->kernels[timing->kernel]->entry;
}

static const OperationPlan *operation_of(const BenchReport *report, const Race *race) {
    return &report->target->operations[race->operation];
}

/* 0 where it has no time. */
static double our_us(const Race *race, bool fastest) {
    double us = 0;
    for (const Timing *timing = race->ours; timing < race->ours + race->our_count; ++timing) {
        if (fastest ? timing->us > 0 && (us == 0 || timing->us < us)
                    : timing->kernel == race->picked) {
            us = timing->us;
        }
    }
    return us;
}

typedef struct Mean {
    double ratio; /* the peer's time over ours; NaN with no shapes */
    double least;
    int count;
} Mean;

static Mean mean_ratio(const BenchReport *report, int64_t operation, bool fastest) {
    Mean mean = {.least = INFINITY};
    double logs = 0;
    for (const Race *race = report->races; race < report->races + report->race_count; ++race) {
        const double us = our_us(race, fastest);
        if ((operation == ALL_OPERATIONS || race->operation == operation) && us > 0 &&
            race->peer.us > 0) {
            logs += log(race->peer.us / us);
            mean.least = fmin(mean.least, race->peer.us / us);
            ++mean.count;
        }
    }
    mean.ratio = mean.count ? exp(logs / mean.count) : NAN;
    return mean;
}

void bench_print_heading(const BenchRequest *request, const BenchReport *report) {
    fprintf(request->out, "Measured on %s (%s, %u CUs); compiled by %s\n", report->device,
            report->target->target->name, report->cus, report->compiler);
    if (report->peer) {
        fprintf(request->out, "Peer: %s. The ratio is its time over ours.\n", report->peer);
    }
    fprintf(request->out, "%-12s %-17s %9s %8s %6s %9s %6s %s kernel\n", "operation", "shape", "us",
            "TFLOP/s", "GB/s", "peer us", "ratio", request->each ? "   cycles  " : "");
    fflush(request->out);
}

static void print_timing(const BenchRequest *request, const BenchReport *report, const Race *race,
                         const Timing *timing) {
    FILE *out = request->out;
    const ckrt_kernel *kernel = kernel_of(report, timing);
    const OperationPlan *operation = operation_of(report, race);
    fprintf(out, "%-12s %-17s ", operation->operation->name,
            shape_spell(request->rig.arena, &race->shape));
    if (timing->us == 0) {
        fprintf(out, "%s %s: %s\n", timing->fault ? "FAIL" : "skip", kernel->name,
                timing->fault ? timing->fault : "not timed");
        return;
    }
    fprintf(out, "%9.2f %8.1f %6.0f ", timing->us, race_flops(&race->shape) / timing->us / 1e6,
            race_bytes(operation->problem, &race->shape) / timing->us / 1e3);
    if (race->peer.us > 0) {
        fprintf(out, "%9.2f %6.3f ", race->peer.us, race->peer.us / timing->us);
    } else {
        fprintf(out, "%9s %6s ", "-", "-");
    }
    if (request->each) {
        fprintf(out, "%9.0f %c", modelled_cycles(kernel, race, report->cus),
                timing->kernel == race->picked ? '*' : ' ');
    }
    fprintf(out, " %s\n", kernel->name);
}

void bench_print_race(const BenchRequest *request, const BenchReport *report, const Race *race) {
    for (size_t i = 0; i < race->our_count; ++i) {
        print_timing(request, report, race, &race->ours[i]);
    }
    if (race->peer.fault) {
        fprintf(request->out, "  the peer has no time: %s\n", race->peer.fault);
    }
    fflush(request->out);
}

static void print_mean(const BenchRequest *request, const BenchReport *report, int64_t operation,
                       const char *name) {
    const Mean mean = mean_ratio(report, operation, false);
    if (mean.count == 0) {
        return;
    }
    fprintf(request->out, "geometric mean, %-12s %.3f over %d shape%s; least %.3f", name,
            mean.ratio, mean.count, mean.count == 1 ? "" : "s", mean.least);
    if (request->each) {
        fprintf(request->out, "; %.3f with the fastest kernel for each",
                mean_ratio(report, operation, true).ratio);
    }
    fputc('\n', request->out);
}

void bench_print_means(const BenchRequest *request, const BenchReport *report) {
    const Config *config = report->plan->config;
    for (size_t i = 0; i < config->operation_count; ++i) {
        print_mean(request, report, (int64_t)i, config->operations[i].name);
    }
    if (config->operation_count > 1) {
        print_mean(request, report, ALL_OPERATIONS, "all");
    }
}

/* Ends the timing's object. */
static void write_timing(Json *json, const Timing *timing) {
    json_double(json, "us", timing->us > 0 ? timing->us : NAN);
    json_double(json, "spread", timing->us > 0 ? timing->spread : NAN);
    json_string(json, "fault", timing->fault);
    json_end_object(json);
}

static void write_race(Json *json, const BenchReport *report, const Race *race) {
    json_begin_object(json, NULL);
    json_string(json, "operation", operation_of(report, race)->operation->name);
    json_int(json, "m", race->shape.extent[CKRT_M]);
    json_int(json, "n", race->shape.extent[CKRT_N]);
    json_int(json, "k", race->shape.extent[CKRT_K]);
    json_double(json, "bytes", race_bytes(operation_of(report, race)->problem, &race->shape));
    json_begin_array(json, "kernels");
    for (const Timing *timing = race->ours; timing < race->ours + race->our_count; ++timing) {
        const ckrt_kernel *kernel = kernel_of(report, timing);
        json_begin_object(json, NULL);
        json_inline(json);
        json_string(json, "name", kernel->name);
        json_bool(json, "picked", timing->kernel == race->picked);
        json_double(json, "modelled_cycles", modelled_cycles(kernel, race, report->cus));
        write_timing(json, timing);
    }
    json_end_array(json);
    if (report->peer) {
        json_begin_object(json, "peer");
        json_inline(json);
        json_int(json, "choice", race->peer.kernel);
        write_timing(json, &race->peer);
    }
    json_end_object(json);
}

void bench_json(const BenchReport *report, Text *out) {
    Json json = {.out = out};
    json_begin_object(&json, NULL);
    json_string(&json, "format", "ckgen-bench");
    json_int(&json, "version", BENCH_REPORT_VERSION);
    json_string(&json, "library", report->plan->config->name);
    json_int(&json, "status", report->status);
    json_string(&json, "arch", report->target->target->name);
    json_string(&json, "device", report->device);
    json_int(&json, "cus", report->cus);
    json_string(&json, "compiler", report->compiler);
    json_string(&json, "peer", report->peer);
    json_double(&json, "geometric_mean", mean_ratio(report, ALL_OPERATIONS, false).ratio);
    json_begin_array(&json, "shapes");
    for (size_t i = 0; i < report->race_count; ++i) {
        write_race(&json, report, &report->races[i]);
    }
    json_end_array(&json);
    json_end_object(&json);
}
