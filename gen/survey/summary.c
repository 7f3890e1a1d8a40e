#include "survey/summary.h"

#include "hw/targets.h"

#include <math.h>
#include <stdlib.h>

typedef struct Summary {
    FILE *out;
    Arena *arena;
    const JsonValue *survey;
    bool simulated;
} Summary;

/* These two give 0 and "" for a member that is missing or null. */
static double number(const JsonValue *object, const char *key) {
    const JsonValue *member = json_member(object, key);
    return member ? member->number : 0;
}

static const char *text(const JsonValue *object, const char *key) {
    const JsonValue *member = json_member(object, key);
    return member && member->kind == JSON_STRING ? member->text : "";
}

static void print_cell(FILE *out, double figure) {
    if (figure > 0) {
        fprintf(out, " %9.*f", figure < 10 ? 2 : figure < 1000, figure);
    } else {
        fprintf(out, " %9s", "-");
    }
}

static void end_row(FILE *out, const JsonValue *row) {
    const char *fault = text(row, "fault");
    fprintf(out, "%s%s\n", *fault ? "  FAIL: " : "", fault);
}

static void print_facts(const Summary *summary) {
    const JsonValue *facts = json_member(summary->survey, "facts");
    if (facts->count > 0) {
        fprintf(summary->out, "\n%-23s found\n", "fact");
    }
    for (const JsonValue *fact = facts->items; fact < facts->items + facts->count; ++fact) {
        const char *found = text(fact, "found");
        fprintf(summary->out, "%-23s %s", text(fact, "name"), *found ? found : "-");
        if (*found && number(fact, "holds") == 0) {
            fprintf(summary->out, "  DIFFERS from: %s", text(fact, "expected"));
        }
        end_row(summary->out, fact);
    }
}

static void print_figures(const Summary *summary) {
    const JsonValue *figures = json_member(summary->survey, "figures");
    if (figures->count > 0) {
        fprintf(summary->out, "\n%-23s %-7s %9s %9s\n", "figure", "unit", "measured", "cksim");
    }
    for (const JsonValue *row = figures->items; row < figures->items + figures->count; ++row) {
        fprintf(summary->out, "%-23s %-7s", text(row, "name"), text(row, "unit"));
        print_cell(summary->out, number(row, "measured"));
        print_cell(summary->out, number(row, "modelled"));
        end_row(summary->out, row);
    }
}

static void print_times(const Summary *summary) {
    const JsonValue *timed = json_member(summary->survey, "timed");
    if (timed->count > 0) {
        fprintf(summary->out, "\n%-17s %-17s %9s %9s %9s %9s\n", "microseconds", "shape",
                "measured", "peer", "cksim", "planner");
    }
    for (const JsonValue *row = timed->items; row < timed->items + timed->count; ++row) {
        if (number(row, "picked") != 0 || *text(row, "fault")) {
            fprintf(summary->out, "%-17s %-17s", text(row, "operation"),
                    arena_format(summary->arena, "%.0fx%.0fx%.0f", number(row, "m"),
                                 number(row, "n"), number(row, "k")));
            print_cell(summary->out, summary->simulated ? 0 : number(row, "us"));
            print_cell(summary->out, number(json_member(row, "dense"), "us"));
            print_cell(summary->out, number(row, "modelled_us"));
            print_cell(summary->out, number(row, "planner_us"));
            end_row(summary->out, row);
        }
    }
}

static int compare_numbers(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Of some other time of each row over its `us`. */
typedef struct Ratios {
    size_t count;
    double mean, median_error;
} Ratios;

/* With a `peer`, the time is a member of that object. */
static Ratios ratios_of(const Summary *summary, const char *peer, const char *key) {
    const JsonValue *timed = json_member(summary->survey, "timed");
    double *errors = ARENA_NEW(summary->arena, double, timed->count + 1);
    size_t count = 0;
    double logs = 0;
    for (const JsonValue *row = timed->items; row < timed->items + timed->count; ++row) {
        const double other = number(peer ? json_member(row, peer) : row, key);
        if (other > 0 && number(row, "us") > 0) {
            logs += log(other / number(row, "us"));
            errors[count++] = fabs(other / number(row, "us") - 1);
        }
    }
    qsort(errors, count, sizeof *errors, compare_numbers);
    return (Ratios){count, exp(logs / fmax((double)count, 1)), errors[count / 2]};
}

static void print_model(const Summary *summary, const char *model, const char *key) {
    const Ratios ratios = ratios_of(summary, NULL, key);
    if (ratios.count > 0) {
        fprintf(summary->out,
                "%s: a median error of %.1f%% and a bias of %+.1f%%, on %zu %s times\n", model,
                100 * ratios.median_error, 100 * (ratios.mean - 1), ratios.count,
                summary->simulated ? "modelled" : "measured");
    }
}

static void print_peer(const Summary *summary, const char *peer, const char *name_key) {
    const Ratios ratios = ratios_of(summary, peer, "us");
    if (ratios.count > 0) {
        fprintf(summary->out, "%s: %.3f times as long as ours, as a geometric mean of %zu shapes\n",
                text(summary->survey, name_key), ratios.mean, ratios.count);
    }
}

static double total(const JsonValue *rows, const char *key) {
    double sum = 0;
    for (size_t i = 0; i < rows->count; ++i) {
        sum += number(&rows->items[i], key);
    }
    return sum;
}

static double count_timed_shapes(const JsonValue *timed) {
    double count = 0;
    for (const JsonValue *row = timed->items; row < timed->items + timed->count; ++row) {
        count += number(row, "us") > 0 ? number(row, "picked") : 0;
    }
    return count;
}

static size_t print_faults(FILE *out, const JsonValue *rows) {
    size_t count = 0;
    for (const JsonValue *row = rows->items; row < rows->items + rows->count; ++row) {
        if (*text(row, "fault")) {
            const char *shape = text(row, "shape");
            fprintf(out, "%s%s%s", text(row, "name"), *shape ? " on " : "", shape);
            end_row(out, row);
            ++count;
        }
    }
    return count;
}

static void print_totals(const Summary *summary) {
    FILE *out = summary->out;
    const JsonValue *operations = json_member(summary->survey, "operations");
    const JsonValue *kernels = json_member(summary->survey, "kernels");
    const JsonValue *left_out = json_member(summary->survey, "left_out");
    fputc('\n', out);
    print_faults(out, operations);
    const size_t failed = print_faults(out, kernels);
    fprintf(
        out,
        "%zu of %zu kernels passed, on %.0f of their %.0f cases; %.0f of %.0f shapes have times\n",
        kernels->count - failed, kernels->count, total(kernels, "cases_passed"),
        total(kernels, "cases"), count_timed_shapes(json_member(summary->survey, "timed")),
        total(operations, "shapes"));
    print_peer(summary, "dense", "dense_peer");
    print_peer(summary, "sparse", "sparse_peer");
    if (!summary->simulated) {
        print_model(summary, "cksim's model", "modelled_us");
    }
    print_model(summary, "the planner's model", "planner_us");
    for (size_t i = 0; i < left_out->count; ++i) {
        fprintf(out, "%s%s%s", i ? ", " : "left out (see --seconds): ", left_out->items[i].text,
                i + 1 == left_out->count ? "\n" : "");
    }
}

void summary_print(FILE *out, Arena *arena, const JsonValue *survey) {
    const Summary summary = {out, arena, survey, number(survey, "simulated") != 0};
    fprintf(out, "%s %s (%s, %.0f %s) in %.0f s; compiled by %s\n",
            summary.simulated ? "Simulated and modelled, not measured, by" : "Measured on",
            text(survey, "device"), text(survey, "arch"), number(survey, "cus"),
            target_cus_name(target_find(text(survey, "arch"))), number(survey, "seconds"),
            text(survey, "compiler"));
    print_facts(&summary);
    print_figures(&summary);
    print_times(&summary);
    print_totals(&summary);
}
