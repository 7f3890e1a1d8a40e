#include "sweep/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *report_outcome_name(Outcome outcome) {
    static const char *const names[] = {
        [OUTCOME_SKIPPED] = "skipped", [OUTCOME_PASSED] = "passed", [OUTCOME_FAILED] = "failed"};
    return names[outcome];
}

Outcome report_verdict(const Entry *entry) {
    return entry->regression ? OUTCOME_FAILED : entry->outcome;
}

double report_tflops(const Entry *entry) {
    return entry->measured_tflops > 0 ? entry->measured_tflops : entry->modelled_tflops;
}

const char *report_title(Arena *arena, const Entry *entry) {
    return entry->dispatch ? arena_format(arena, "dispatch of %s", entry->name) : entry->name;
}

static void add_lines(Text *out, const char *indent, const char *label, const char *lines) {
    for (const char *line = lines; line && *line;) {
        const size_t size = strcspn(line, "\n");
        text_format(out, "%s%s%.*s\n", indent, label, (int)size, line);
        line += size + (line[size] == '\n');
    }
}

static void add_command(Text *out, const char *indent, const char *command) {
    if (command) {
        text_format(out, "%s  repeat with: %s\n", indent, command);
    }
}

void report_details(const Entry *entry, const char *indent, Text *out) {
    add_lines(out, indent, "", entry->message);
    add_command(out, indent, entry->command);
    for (size_t i = 0; i < entry->case_count; ++i) {
        const CaseReport *test = &entry->cases[i];
        if (test->outcome == OUTCOME_FAILED) {
            text_format(out, "%s%s on %" PRId64 "x%" PRId64 "x%" PRId64 "%s%s\n", indent,
                        test->kernel ? test->kernel : entry->name, test->m, test->n, test->k,
                        test->with ? " with " : "", test->with ? test->with : "");
            add_lines(out, indent, "  ", test->message);
            add_command(out, indent, test->command);
        }
    }
    add_lines(out, indent, "against the baseline: ", entry->regression);
}

bool report_ran_anything(const Report *report) {
    for (size_t a = 0; a < report->arch_count; ++a) {
        for (size_t i = 0; i < report->archs[a].entry_count; ++i) {
            if (report->archs[a].entries[i].outcome != OUTCOME_SKIPPED) {
                return true;
            }
        }
    }
    return false;
}

/* A wrong result outranks every other trouble, and bad input outranks a missing tool. */
Status report_status(const Report *report) {
    Status worst = report->shards > 1 || report_ran_anything(report) ? STATUS_DONE : STATUS_NO_TOOL;
    for (size_t a = 0; a < report->arch_count; ++a) {
        for (size_t i = 0; i < report->archs[a].entry_count; ++i) {
            const Entry *entry = &report->archs[a].entries[i];
            const bool unexplained = entry->outcome == OUTCOME_FAILED && !entry->status;
            const Status status =
                entry->regression || unexplained ? STATUS_WRONG : (Status)entry->status;
            worst =
                status != STATUS_DONE && (worst == STATUS_DONE || status < worst) ? status : worst;
        }
    }
    return worst;
}

static int compare_entries(const void *left, const void *right) {
    const Entry *a = left;
    const Entry *b = right;
    const int order =
        a->dispatch != b->dispatch ? a->dispatch - b->dispatch : strcmp(a->name, b->name);
    return order != 0 ? order : strcmp(a->operation, b->operation);
}

size_t report_count_planned(const ArchReport *arch) {
    size_t count = 0;
    for (size_t i = 0; i < arch->entry_count; ++i) {
        count += !arch->entries[i].replacement;
    }
    return count;
}

void report_sort(ArchReport *arch) {
    if (arch->entry_count > 0) {
        qsort(arch->entries, arch->entry_count, sizeof *arch->entries, compare_entries);
    }
}

typedef struct Tally {
    size_t outcomes[OUTCOME_COUNT];
    size_t partial; /* cases that passed with no pass over all of C */
    double least_share;
    const char *skip_reason;
} Tally;

static void tally_cases(Tally *tally, const Entry *entry) {
    for (size_t i = 0; i < entry->case_count; ++i) {
        const CaseReport *test = &entry->cases[i];
        const double share = fmax(test->exact_share, test->random_share);
        ++tally->outcomes[test->outcome];
        if (test->outcome == OUTCOME_PASSED && share < 1) {
            tally->least_share = tally->partial++ ? fmin(tally->least_share, share) : share;
        }
        if (test->outcome == OUTCOME_SKIPPED && !tally->skip_reason) {
            tally->skip_reason = test->message;
        }
    }
}

static void print_tally(const Tally *tally, FILE *out) {
    const size_t passed = tally->outcomes[OUTCOME_PASSED];
    fprintf(out, "%zu case%s passed", passed, passed == 1 ? "" : "s");
    if (tally->partial) {
        fprintf(out, " (%zu on chosen tiles, at least %.2g%% of C)", tally->partial,
                100 * tally->least_share);
    }
    if (tally->outcomes[OUTCOME_FAILED]) {
        fprintf(out, ", %zu failed", tally->outcomes[OUTCOME_FAILED]);
    }
    if (tally->outcomes[OUTCOME_SKIPPED]) {
        fprintf(out, ", %zu skipped (%s)", tally->outcomes[OUTCOME_SKIPPED],
                tally->skip_reason ? tally->skip_reason : "no reason given");
    }
}

void report_print_entry(const Entry *entry, FILE *out) {
    static const char *const marks[] = {
        [OUTCOME_SKIPPED] = "skip", [OUTCOME_PASSED] = "ok", [OUTCOME_FAILED] = "FAIL"};
    Tally tally = {0};
    Arena arena = {0};
    Text details = {0};
    tally_cases(&tally, entry);
    report_details(entry, "    ", &details);
    fprintf(out, "  %-4s %s: ", marks[report_verdict(entry)], report_title(&arena, entry));
    print_tally(&tally, out);
    if (entry->replacement) {
        fprintf(out, "; only `build` has it");
    }
    if (entry->spilled_registers > 0) {
        fprintf(out, "; spills %" PRId64 " registers", entry->spilled_registers);
    }
    if (report_tflops(entry) > 0 && entry->speed_shape) {
        fprintf(out, "; %.4g TFLOP/s at %s, %s", report_tflops(entry), entry->speed_shape,
                entry->measured_tflops > 0 ? "measured" : "modelled");
    }
    fprintf(out, "\n%s", text_finish(&details, &arena));
    fflush(out);
    arena_free(&arena);
}

void report_print_arch(const ArchReport *arch, FILE *out) {
    Tally tally = {0};
    size_t failed = 0;
    for (size_t i = 0; i < arch->entry_count; ++i) {
        tally_cases(&tally, &arch->entries[i]);
        failed += arch->entries[i].outcome == OUTCOME_FAILED;
    }
    if (arch->skipped) {
        fprintf(out, "%s: skipped: %s\n", arch->arch, arch->skipped);
        return;
    }
    fprintf(out, "%s, %s: ", arch->arch, arch->simulated ? "simulated" : "on a GPU");
    print_tally(&tally, out);
    if (failed > 0) {
        fprintf(out, "; %zu of %zu kernels and operations FAILED", failed, arch->entry_count);
    }
    if (arch->refused_count > 0) {
        fprintf(out, "; %zu combination%s could not be built (see `ckgen explain`)",
                arch->refused_count, arch->refused_count == 1 ? "" : "s");
    }
    fputc('\n', out);
    fflush(out);
}
