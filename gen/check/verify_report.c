#include "check/verify_report.h"

#include "base/json.h"
#include "base/quote.h"

#include <math.h>

static const char *const outcome_names[] = {
    [OUTCOME_SKIPPED] = "skipped", [OUTCOME_PASSED] = "passed", [OUTCOME_FAILED] = "failed"};

static const char *words_of(Arena *arena, const TargetResult *target, const Suite *suite,
                            const CaseResult *result) {
    return case_spell(arena, &result->test, target->plan->operations[suite->operation].problem);
}

static const char *kernel_of(const TargetResult *target, const CaseResult *result) {
    return target->plan->kernels[result->kernel]->entry.name;
}

const char *report_command(const VerifyRequest *request, const TargetResult *target,
                           const Suite *suite, const CaseResult *result) {
    Text text = {0};
    text_format(&text, "%s --arch %s --device %s %s %s --shape %s", request->command,
                target->plan->target->name, target->simulated ? "sim" : "gpu",
                suite->dispatched ? "--op" : "--kernel", suite->name,
                shape_spell(request->rig.arena, &result->test.shape));
    const char *words = words_of(request->rig.arena, target, suite, result);
    quote_shell_flag(&text, "--with", words[0] ? words : NULL);
    return text_finish(&text, request->rig.arena);
}

static void print_failure(const VerifyRequest *request, const TargetResult *target,
                          const CaseResult *result) {
    fprintf(request->out, "    %s on %s", kernel_of(target, result),
            shape_spell(request->rig.arena, &result->test.shape));
    fprintf(request->out, "\n      %s\n      repeat with: %s\n", result->message, result->command);
}

typedef struct Tally {
    size_t outcomes[COUNT_OF(outcome_names)];
    size_t partial; /* cases that passed with no pass over all of C */
    double least_share;
    const char *skip_reason;
} Tally;

static void tally_suite(Tally *tally, const Suite *suite) {
    for (const CaseResult *result = suite->cases; result < suite->cases + suite->case_count;
         ++result) {
        const double share = fmax(result->shares[PASS_EXACT], result->shares[PASS_RANDOM]);
        ++tally->outcomes[result->outcome];
        if (result->outcome == OUTCOME_PASSED && share < 1) {
            tally->least_share = tally->partial++ ? fmin(tally->least_share, share) : share;
        }
        if (result->outcome == OUTCOME_SKIPPED && !tally->skip_reason) {
            tally->skip_reason = result->message;
        }
    }
}

static void print_tally(FILE *out, const Tally *tally) {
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
        fprintf(out, ", %zu skipped (%s)", tally->outcomes[OUTCOME_SKIPPED], tally->skip_reason);
    }
    fputc('\n', out);
}

void report_suite(const VerifyRequest *request, const TargetResult *target, const Suite *suite) {
    static const char *const marks[] = {
        [OUTCOME_SKIPPED] = "skip", [OUTCOME_PASSED] = "ok", [OUTCOME_FAILED] = "FAIL"};
    Tally tally = {0};
    tally_suite(&tally, suite);
    fprintf(request->out, "  %-4s %s%s: ", marks[suite->outcome],
            suite->dispatched ? "dispatch of " : "", suite->name);
    print_tally(request->out, &tally);
    for (size_t i = 0; i < suite->case_count; ++i) {
        if (suite->cases[i].outcome == OUTCOME_FAILED) {
            print_failure(request, target, &suite->cases[i]);
        }
    }
    fflush(request->out);
}

void report_target(const VerifyRequest *request, const TargetResult *target, double seconds) {
    Tally tally = {0};
    for (size_t i = 0; i < target->suite_count; ++i) {
        tally_suite(&tally, &target->suites[i]);
    }
    fprintf(request->out, "%s, %s, in %.1f s: ", target->plan->target->name,
            target->simulated ? "simulated" : "on a GPU", seconds);
    print_tally(request->out, &tally);
    fflush(request->out);
}

static void write_case(Json *json, const TargetResult *target, const Suite *suite,
                       const CaseResult *result) {
    json_begin_object(json, NULL);
    json_inline(json);
    json_int(json, "m", result->test.shape.extent[CKRT_M]);
    json_int(json, "n", result->test.shape.extent[CKRT_N]);
    json_int(json, "k", result->test.shape.extent[CKRT_K]);
    Arena scratch = {0};
    json_string(json, "with", words_of(&scratch, target, suite, result));
    arena_free(&scratch);
    if (suite->dispatched) {
        json_string(json, "kernel", kernel_of(target, result));
    }
    json_string(json, "outcome", outcome_names[result->outcome]);
    json_double(json, "exact_share", result->shares[PASS_EXACT]);
    json_double(json, "random_share", result->shares[PASS_RANDOM]);
    if (result->message) {
        json_string(json, "message", result->message);
    }
    if (result->command) {
        json_string(json, "command", result->command);
    }
    json_end_object(json);
}

static void write_suite(Json *json, const TargetResult *target, const Suite *suite) {
    json_begin_object(json, NULL);
    json_string(json, "name", suite->name);
    json_string(json, "outcome", outcome_names[suite->outcome]);
    if (!suite->dispatched && target->built) {
        const Resources *resources =
            &target->built->kernels[rig_find_kernel(target->plan, suite->name)].resources;
        json_int(json, "registers", resources->registers);
        json_int(json, "spilled_registers", resources->spilled_registers);
    }
    if (suite->counters) {
        json_begin_object(json, "counters");
        for (size_t i = 0; i < suite->counters->count; ++i) {
            json_int(json, suite->counters->names[i], (int64_t)suite->counters->values[i]);
        }
        json_end_object(json);
    }
    json_begin_array(json, "cases");
    for (size_t i = 0; i < suite->case_count; ++i) {
        write_case(json, target, suite, &suite->cases[i]);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_suites(Json *json, const char *key, const TargetResult *target, bool dispatched) {
    json_begin_array(json, key);
    for (size_t i = 0; i < target->suite_count; ++i) {
        if (target->suites[i].dispatched == dispatched) {
            write_suite(json, target, &target->suites[i]);
        }
    }
    json_end_array(json);
}

void report_json(const VerifyReport *report, Text *out) {
    Json json = {.out = out};
    json_begin_object(&json, NULL);
    json_string(&json, "format", "ckgen-verify");
    json_int(&json, "version", VERIFY_REPORT_VERSION);
    json_string(&json, "library", report->plan->config->name);
    json_int(&json, "status", report->status);
    json_begin_array(&json, "targets");
    for (size_t i = 0; i < report->plan->target_count; ++i) {
        const TargetResult *target = &report->targets[i];
        json_begin_object(&json, NULL);
        json_string(&json, "arch", target->plan->target->name);
        json_string(&json, "skipped", target->skipped);
        if (target->built) {
            json_string(&json, "device", target->device);
            json_bool(&json, "simulated", target->simulated);
            json_string(&json, "compiler", target->built->compiler);
        }
        write_suites(&json, "kernels", target, false);
        write_suites(&json, "operations", target, true);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}
