#include "bench/report.h"

#include "base/json.h"
#include "device/case_text.h"
#include "device/tensor.h"

#include <inttypes.h>
#include <math.h>

enum { ALL_OPERATIONS = -1 };

static const char *const peer_keys[PEER_KINDS] = {"dense", "sparse"};

typedef struct Band {
    const char *name;
    int64_t first_m, last_m;
} Band;

static const Band every_m = {"", 0, MAX_EXTENT};
static const Band bands[] = {
    {"M up to 128", 0, 128}, {"M up to 1024", 129, 1024}, {"larger M", 1025, MAX_EXTENT}};

static const char *kernel_of(const BenchReport *report, const Timing *timing) {
    return report->target->kernels[timing->kernel]->entry.name;
}

static const OperationPlan *operation_of(const BenchReport *report, const Benchmark *benchmark) {
    return &report->target->operations[benchmark->operation];
}

/* 0 where it has no time. */
static double our_us(const Benchmark *benchmark, bool fastest) {
    double us = 0;
    for (const Timing *timing = benchmark->ours; timing < benchmark->ours + benchmark->our_count;
         ++timing) {
        if (fastest ? timing->us > 0 && (us == 0 || timing->us < us) : timing->picked) {
            us = timing->us;
        }
    }
    return us;
}

typedef struct Mean {
    double ratio; /* the other's time over ours; NaN with no shapes */
    double least;
    const Benchmark *worst;
    int count;
} Mean;

/* Against a peer, or with PEER_KINDS against the fastest of our own. */
static Mean mean_ratio(const BenchReport *report, int64_t operation, const Band *band,
                       PeerKind kind, bool fastest) {
    Mean mean = {.least = INFINITY};
    double logs = 0;
    for (const Benchmark *benchmark = report->benchmarks;
         benchmark < report->benchmarks + report->benchmark_count; ++benchmark) {
        const double us = our_us(benchmark, fastest);
        const double other =
            kind == PEER_KINDS ? our_us(benchmark, true) : benchmark->peers[kind].us;
        const int64_t m = benchmark->test.shape.extent[CKRT_M];
        if ((operation == ALL_OPERATIONS || benchmark->operation == operation) && us > 0 &&
            other > 0 && m >= band->first_m && m <= band->last_m) {
            logs += log(other / us);
            mean.worst = other / us < mean.least ? benchmark : mean.worst;
            mean.least = fmin(mean.least, other / us);
            ++mean.count;
        }
    }
    mean.ratio = mean.count ? exp(logs / mean.count) : NAN;
    return mean;
}

static const char *types_of(Arena *arena, const Problem *problem) {
    const Scale scales = problem->scales[CKRT_B].kind;
    return arena_format(
        arena, "%s x %s -> %s%s", problem->types[CKRT_A]->name, problem->types[CKRT_B]->name,
        problem->types[CKRT_C]->name,
        scales == SCALE_NONE
            ? ""
            : arena_format(arena, ", with %s scales", key_info(KEY_B_SCALE)->choices[scales]));
}

static void print_peer(const BenchRequest *request, const BenchReport *report, PeerKind kind) {
    fprintf(request->out, "The %s peer is %s; a ratio is its time over ours. It has no epilogue:\n",
            peer_keys[kind], report->peers[kind]);
    for (size_t i = 0; i < report->benchmark_count; ++i) {
        const OperationPlan *stand_in = report->benchmarks[i].stand_ins[kind];
        if (stand_in &&
            (i == 0 || report->benchmarks[i - 1].operation != report->benchmarks[i].operation)) {
            fprintf(request->out, "  for %s, %s\n", stand_in->operation->name,
                    types_of(request->context.arena, stand_in->problem));
        }
    }
}

void bench_print_heading(const BenchRequest *request, const BenchReport *report) {
    FILE *out = request->out;
    fprintf(out, "%s %s (%s, %u %s); compiled by %s\n",
            report->modelled ? "Modelled, not measured, by" : "Measured on", report->device,
            report->target->target->name, report->cus, target_cus_name(report->target->target),
            report->compiler);
    if (report->drawn) {
        fprintf(out, "M is drawn with --seed %" PRIu32 ".\n", report->seed);
    }
    if (report->spaced) {
        fputs("Each time includes a small kernel that runs between products.\n", out);
    }
    for (PeerKind kind = 0; kind < PEER_KINDS; ++kind) {
        if (report->peers[kind]) {
            print_peer(request, report, kind);
        }
    }
    fprintf(out, "%-12s %-17s %9s %8s %6s ", "operation", "shape", "us", "TFLOP/s", "GB/s");
    for (PeerKind kind = 0; kind < PEER_KINDS; ++kind) {
        if (report->peers[kind]) {
            fprintf(out, "%6s us %6s ", peer_keys[kind], "ratio");
        }
    }
    fprintf(out, "%s%ssplits kernel\n", report->modelled ? "matrix " : "",
            request->each ? " modelled   " : "");
    fflush(out);
}

static void print_timing(const BenchRequest *request, const BenchReport *report,
                         const Benchmark *benchmark, const Timing *timing) {
    FILE *out = request->out;
    const OperationPlan *operation = operation_of(report, benchmark);
    fprintf(out, "%-12s %-17s ", operation->operation->name,
            benchmark_spell(request->context.arena, operation, &benchmark->test));
    if (timing->us == 0) {
        fprintf(out, "%s %s, splits=%u: %s\n", timing->fault ? "FAIL" : "skip",
                kernel_of(report, timing), timing->splits,
                timing->fault ? timing->fault : "not timed");
        return;
    }
    fprintf(out, "%9.2f %8.1f %6.0f ", timing->us,
            case_flops(&benchmark->test, operation->problem) / timing->us / 1e6,
            case_bytes(&benchmark->test, operation->problem) / timing->us / 1e3);
    for (PeerKind kind = 0; kind < PEER_KINDS; ++kind) {
        if (benchmark->peers[kind].us > 0) {
            fprintf(out, "%9.2f %6.3f ", benchmark->peers[kind].us,
                    benchmark->peers[kind].us / timing->us);
        } else if (report->peers[kind]) {
            fprintf(out, "%9s %6s ", "-", "-");
        }
    }
    if (report->modelled) {
        fprintf(out, "%5.1f%% ", 100 * timing->matrix_busy);
    }
    if (request->each) {
        fprintf(out, "%9.0f %c ", timing->cycles, timing->picked ? '*' : ' ');
    }
    fprintf(out, "%6u %s\n", timing->splits, kernel_of(report, timing));
}

void bench_print_benchmark(const BenchRequest *request, const BenchReport *report,
                           const Benchmark *benchmark) {
    for (size_t i = 0; i < benchmark->our_count; ++i) {
        print_timing(request, report, benchmark, &benchmark->ours[i]);
    }
    for (PeerKind kind = 0; kind < PEER_KINDS; ++kind) {
        if (benchmark->peers[kind].fault) {
            fprintf(request->out, "  the %s peer has no time: %s\n", peer_keys[kind],
                    benchmark->peers[kind].fault);
        }
    }
    fflush(request->out);
}

static void print_mean(const BenchRequest *request, const BenchReport *report, int64_t operation,
                       const char *name, const Band *band, PeerKind kind) {
    const Mean mean = mean_ratio(report, operation, band, kind, false);
    if (!mean.worst) {
        return;
    }
    fprintf(request->out, "%15s %-12s %.3f of %s over %d shape%s; least %.3f",
            band == &every_m ? "geometric mean," : "", band == &every_m ? name : band->name,
            mean.ratio, kind < PEER_KINDS ? report->peers[kind] : "our fastest kernel", mean.count,
            mean.count == 1 ? "" : "s", mean.least);
    if (band != &every_m) {
        fprintf(request->out, ", at %s",
                benchmark_spell(request->context.arena, operation_of(report, mean.worst),
                                &mean.worst->test));
    }
    if (request->each && kind < PEER_KINDS) {
        fprintf(request->out, "; %.3f with our fastest for each",
                mean_ratio(report, operation, band, kind, true).ratio);
    }
    fputc('\n', request->out);
}

static void print_means(const BenchRequest *request, const BenchReport *report, int64_t operation,
                        const char *name) {
    for (int kind = 0; kind < PEER_KINDS + request->each; ++kind) {
        print_mean(request, report, operation, name, &every_m, (PeerKind)kind);
        for (size_t i = 0; report->drawn && i < COUNT_OF(bands); ++i) {
            print_mean(request, report, operation, name, &bands[i], (PeerKind)kind);
        }
    }
}

void bench_print_means(const BenchRequest *request, const BenchReport *report) {
    const Config *config = report->plan->config;
    for (size_t i = 0; i < config->operation_count; ++i) {
        print_means(request, report, (int64_t)i, config->operations[i].name);
    }
    if (config->operation_count > 1) {
        print_means(request, report, ALL_OPERATIONS, "all");
    }
}

/* Ends the timing's object. */
static void write_timing(Json *json, const Timing *timing) {
    json_double(json, "us", timing->us > 0 ? timing->us : NAN);
    json_double(json, "spread", timing->us > 0 ? timing->spread : NAN);
    json_string(json, "fault", timing->fault);
    json_end_object(json);
}

static void write_benchmark(Json *json, Arena *arena, const BenchReport *report,
                            const Benchmark *benchmark) {
    const OperationPlan *operation = operation_of(report, benchmark);
    json_begin_object(json, NULL);
    json_string(json, "operation", operation->operation->name);
    json_int(json, "m", benchmark->test.shape.extent[CKRT_M]);
    json_int(json, "n", benchmark->test.shape.extent[CKRT_N]);
    json_int(json, "k", benchmark->test.shape.extent[CKRT_K]);
    json_string(json, "with", case_spell(arena, &benchmark->test, operation->problem));
    json_double(json, "bytes", case_bytes(&benchmark->test, operation->problem));
    json_begin_array(json, "kernels");
    for (const Timing *timing = benchmark->ours; timing < benchmark->ours + benchmark->our_count;
         ++timing) {
        json_begin_object(json, NULL);
        json_inline(json);
        json_string(json, "name", kernel_of(report, timing));
        json_int(json, "splits", timing->splits);
        json_bool(json, "picked", timing->picked);
        json_double(json, "modelled_cycles", timing->cycles);
        write_timing(json, timing);
    }
    json_end_array(json);
    for (PeerKind kind = 0; kind < PEER_KINDS; ++kind) {
        if (benchmark->stand_ins[kind]) {
            json_begin_object(json, peer_keys[kind]);
            json_inline(json);
            json_string(json, "types", types_of(arena, benchmark->stand_ins[kind]->problem));
            json_int(json, "choice", benchmark->peers[kind].kernel);
            write_timing(json, &benchmark->peers[kind]);
        }
    }
    json_end_object(json);
}

static const char *const step_names[CKRT_STEPS] = {"sort",       "quantize_x", "w1",
                                                   "quantize_h", "w2",         "combine"};

void bench_print_layer_heading(const BenchRequest *request, const BenchReport *report,
                               const Layer *layer) {
    fprintf(request->out, "\n%s on %s, %s; seed %" PRIu32 "\n  %7s %-8s %10s %9s", layer->name,
            report->device, report->modelled ? "modelled" : "measured", request->seed, "tokens",
            "routing", "us", "TFLOP/s");
    for (size_t i = 0; report->modelled && i < COUNT_OF(step_names); ++i) {
        fprintf(request->out, " %10s", step_names[i]);
    }
    fputc('\n', request->out);
}

void bench_print_layer(const BenchRequest *request, const BenchReport *report,
                       const LayerTiming *timing) {
    const Layer *layer = timing->layer;
    const double flops = 6.0 * (double)timing->tokens * layer_slots(layer) * (double)layer->hidden *
                         (double)layer->intermediate;
    fprintf(request->out, "  %7" PRId64 " %-8s %10.2f %9.1f", timing->tokens,
            routing_name(timing->routing), timing->us, flops / timing->us / 1e6);
    for (size_t i = 0; report->modelled && i < COUNT_OF(step_names); ++i) {
        fprintf(request->out, " %10.2f", timing->step_us[i]);
    }
    fputc('\n', request->out);
    fflush(request->out);
}

static void write_layer(Json *json, const BenchReport *report, const LayerTiming *timing) {
    json_begin_object(json, NULL);
    json_inline(json);
    json_string(json, "layer", timing->layer->name);
    json_int(json, "tokens", timing->tokens);
    json_string(json, "routing", routing_name(timing->routing));
    json_string(json, "w1_kernel", timing->kernels[0]);
    json_string(json, "w2_kernel", timing->kernels[1]);
    json_double(json, "us", timing->us);
    for (size_t i = 0; report->modelled && i < COUNT_OF(step_names); ++i) {
        json_double(json, step_names[i], timing->step_us[i]);
    }
    json_end_object(json);
}

void bench_json(const BenchReport *report, Text *out) {
    Json json = {.out = out};
    Arena scratch = {0};
    json_begin_object(&json, NULL);
    json_string(&json, "format", "ckgen-bench");
    json_int(&json, "version", BENCH_REPORT_VERSION);
    json_string(&json, "library", report->plan->config->name);
    json_int(&json, "status", report->status);
    json_string(&json, "arch", report->target->target->name);
    json_string(&json, "device", report->device);
    json_bool(&json, "modelled", report->modelled);
    json_int(&json, "cus", report->cus);
    json_string(&json, "compiler", report->compiler);
    json_double(&json, "seed", report->drawn ? (double)report->seed : NAN);
    json_bool(&json, "spaced", report->spaced);
    for (PeerKind kind = 0; kind < PEER_KINDS; ++kind) {
        if (report->peers[kind]) {
            json_begin_object(&json, peer_keys[kind]);
            json_string(&json, "peer", report->peers[kind]);
            json_double(&json, "geometric_mean",
                        mean_ratio(report, ALL_OPERATIONS, &every_m, kind, false).ratio);
            json_end_object(&json);
        }
    }
    json_begin_array(&json, "shapes");
    for (size_t i = 0; i < report->benchmark_count; ++i) {
        write_benchmark(&json, &scratch, report, &report->benchmarks[i]);
    }
    json_end_array(&json);
    json_begin_array(&json, "layers");
    for (size_t i = 0; i < report->layer_count; ++i) {
        write_layer(&json, report, &report->layers[i]);
    }
    json_end_array(&json);
    json_end_object(&json);
    arena_free(&scratch);
}
