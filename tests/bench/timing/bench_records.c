/* Sets cksim's timing model beside the best times that are known on devices: either ckgen's
 * modelled times, or the model's own roofline. */
#include "records.h"
#include "rows.h"

#include "bench/bench.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A user's config covers at least this range of M. No bias is known more closely than the other. */
enum { USUAL_MOST_M = 8192 };
#define LEAST_BIAS 0.02

static const char usage[] =
    "usage: bench_records [--roofline] RECORDS.csv\n"
    "Models ckgen's kernels for each product in the file, and prints the record's time over ours.\n"
    "With --roofline, it checks that the model allows each record, and exits with 1 if it does "
    "not.\n";

static Status check_roofline(const Record *records, size_t count) {
    size_t forbidden = 0;
    double closest = 0;
    printf("%-6s %-17s %-30s %10s %12s %6s\n", "arch", "kind", "shape", "record, us",
           "roofline, us", "share");
    for (const Record *own = records; own < records + count; ++own) {
        const double least = record_least_us(own);
        printf("%-6s %-17s %-30s %10.2f %12.2f %5.0f%%%s\n", own->arch->name, own->kind->name,
               own->shape, own->us, least, 100 * least / own->us,
               least > own->us ? "  FORBIDDEN" : "");
        forbidden += least > own->us;
        closest = fmax(closest, least / own->us);
    }
    printf("The model allows %zu of %zu records. The closest is at %.1f%% of its roofline.\n",
           count - forbidden, count, 100 * closest);
    return forbidden ? STATUS_WRONG : STATUS_DONE;
}

/* Neighbouring records of one device and kind, which one config serves. */
typedef struct Group {
    const Record *records;
    size_t count;
    double *ours; /* for each, the better of B as it is and preshuffled; 0 if neither ran */
} Group;

/* A user's config: each weight with a range of M, and every kernel key on auto. */
static const char *spell_config(Arena *arena, const Group *group, const char *preshuffle) {
    const Record *first = group->records;
    int64_t most_m = USUAL_MOST_M;
    for (size_t i = 0; i < group->count; ++i) {
        most_m = first[i].m > most_m ? first[i].m : most_m;
    }
    Text text = {0};
    text_format(&text,
                "[library]\nname = records\narch = %s\n[gemm.product]\n%s\nc_type = bf16\n"
                "preshuffle = %s\nshapes = ",
                first->arch->name, first->kind->keys, preshuffle);
    for (const Record *own = first; own < first + group->count; ++own) {
        const char *shape = arena_format(arena, " 1..%" PRId64 " x %" PRId64 " x %" PRId64 ",",
                                         most_m, own->n, own->k);
        text_add(&text, strstr(text_string(&text), shape) ? "" : shape);
    }
    return text_finish(&text, arena);
}

static Status model_group(Group *group, const char *preshuffle, FILE *quiet) {
    Arena arena = {0};
    Diagnostics diag = {.stream = stderr};
    const char *text = spell_config(&arena, group, preshuffle);
    const Source source = {"the config for the records", text, strlen(text)};
    const LibraryPlan *plan = plan_library(&arena, config_parse(&arena, &source, &diag), &diag);
    Shape *shapes = ARENA_NEW(&arena, Shape, group->count);
    for (size_t i = 0; i < group->count; ++i) {
        const Record *own = &group->records[i];
        shapes[i] = (Shape){.extent = {[CKRT_M] = own->m, [CKRT_N] = own->n, [CKRT_K] = own->k}};
    }
    BenchReport report = {.status = STATUS_BAD_INPUT};
    if (!diag.errors) {
        report = bench_library(
            &(BenchRequest){.context = {&arena, &diag, plan, CKGEN_PROGRAM, DEVICE_SIM, .jobs = 1},
                            .out = quiet,
                            .target = plan->targets,
                            .shapes = shapes,
                            .shape_count = group->count});
    }
    if (report.status == STATUS_DONE && report.cus != group->records->cus) {
        diag_error(&diag, NOWHERE, "the records are of %u CUs, but cksim has %u; set CKSIM_CUS",
                   group->records->cus, report.cus);
        report.status = STATUS_BAD_INPUT;
    }
    for (size_t i = 0; report.status == STATUS_DONE && i < report.benchmark_count; ++i) {
        const double us = report.benchmarks[i].ours->us;
        group->ours[i] = group->ours[i] > 0 ? fmin(group->ours[i], us) : us;
    }
    arena_free(&arena);
    return report.status;
}

static void print_ratio(double ratio, const Record *record, unsigned band) {
    const double bias = sim_model_of(record->arch, record->cus).bias[band];
    if (bias > 0) {
        const bool level = fabs(log(ratio)) <= fmax(fabs(log(bias)), LEAST_BIAS);
        printf(" %6.2f %+6.1f%%  %s\n", ratio, 100 * (bias - 1),
               level       ? "level"
               : ratio > 1 ? "ahead"
                           : "behind");
    } else {
        printf(" %6.2f unknown\n", ratio);
    }
}

static void print_group(const Group *group) {
    static const char *const bands[] = {"M to 128", "M to 1024", "larger M", "all"};
    const Record *first = group->records;
    struct {
        double logarithms, worst;
        size_t count;
    } means[SIM_BANDS + 1] = {0};
    printf("\n%s with %u CUs, %s\n  %-30s %10s %10s %6s %7s\n", first->arch->name, first->cus,
           first->kind->name, "shape", "record, us", "ours, us", "ratio", "bias");
    for (size_t i = 0; i < group->count; ++i) {
        const double ratio = first[i].us / group->ours[i];
        printf("  %-30s %10.2f %10.2f", first[i].shape, first[i].us, group->ours[i]);
        print_ratio(ratio, first, band_of(first[i].m));
        for (unsigned band = 0; band <= SIM_BANDS; ++band) {
            if (band == SIM_BANDS || band == band_of(first[i].m)) {
                means[band].logarithms += log(ratio);
                means[band].worst = means[band].count++ ? fmin(means[band].worst, ratio) : ratio;
            }
        }
    }
    for (unsigned band = 0; band <= SIM_BANDS; ++band) {
        if (means[band].count > 0) {
            const double mean = exp(means[band].logarithms / (double)means[band].count);
            printf("  %-9s: geometric mean of %3zu, whose worst is %5.2f", bands[band],
                   means[band].count, means[band].worst);
            band < SIM_BANDS ? print_ratio(mean, first, band) : (void)printf(" %6.2f\n", mean);
        }
    }
    fflush(stdout);
}

static Status compare_group(Group *group, FILE *quiet) {
    const Record *first = group->records;
    if (!first->kind->keys || first->n == 0) {
        fprintf(stderr, "ckgen has no one operation for %s of %s; --roofline takes such records\n",
                first->n ? "products" : "layers", first->kind->name);
        return STATUS_BAD_INPUT;
    }
    const Status plain = model_group(group, "no", quiet);
    const Status packed = model_group(group, "yes", quiet);
    if (plain == STATUS_DONE || packed == STATUS_DONE) {
        print_group(group);
    }
    return plain == STATUS_DONE ? packed : plain;
}

static Status compare(Arena *arena, const Record *records, size_t count) {
    FILE *quiet = fopen("/dev/null", "w");
    if (!quiet) {
        perror("/dev/null");
        return STATUS_NO_TOOL;
    }
    puts(
        "A ratio is the record's measured time over our modelled one. The bias is the model's, on\n"
        "other people's kernels in that band of M; above 0, it makes them too slow.");
    setenv("CKGEN_SIM", CKSIM_LIBRARY, 1); /* It is the one whose bias is linked in. */
    Status status = STATUS_DONE;
    for (const Record *first = records, *end = records; first < records + count; first = end) {
        while (end < records + count && end->arch == first->arch && end->cus == first->cus &&
               end->kind == first->kind) {
            ++end;
        }
        const size_t size = (size_t)(end - first);
        const Status own =
            compare_group(&(Group){first, size, ARENA_NEW(arena, double, size)}, quiet);
        status = status == STATUS_DONE ? own : status;
    }
    fclose(quiet);
    return status;
}

int main(int argc, char **argv) {
    const bool roofline = argc > 1 && strcmp(argv[1], "--roofline") == 0;
    if (argc != 2 + roofline || argv[argc - 1][0] == '-') {
        fputs(usage, stderr);
        return STATUS_BAD_INPUT;
    }
    Arena arena = {0};
    Diagnostics diag = {.stream = stderr};
    size_t count = 0;
    const Record *records = records_read(&arena, argv[argc - 1], &count, &diag);
    const Status status = diag.errors ? STATUS_BAD_INPUT
                          : roofline  ? check_roofline(records, count)
                                      : compare(&arena, records, count);
    arena_free(&arena);
    return (int)status;
}
