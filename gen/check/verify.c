#include "check/verify.h"

#include "base/suggest.h"
#include "check/progress.h"
#include "check/suites.h"
#include "check/trial.h"
#include "check/verify_report.h"

#include <math.h>

enum { FAILURES_PER_SUITE = 3 };

/* Multiplications for one pass over one case. */
static const double dispatch_budget = 1e9;
static const double kernel_budget = 5e7;

typedef struct Session {
    const VerifyRequest *request;
    TargetResult *target;
    Rig rig;
    Arena scratch;
    Progress progress;
    size_t done, total; /* cases */
    Status status;
} Session;

/* A wrong result outranks every other trouble. */
static Status worse(Status a, Status b) {
    return a == STATUS_DONE || b == STATUS_WRONG ? b : a;
}

static void record_failure(Session *session, const Suite *suite, const Trial *trial,
                           Verdict verdict, CaseResult *result) {
    Arena *arena = session->request->rig.arena;
    if (verdict == VERDICT_NO_MEMORY && result->test.vast) {
        result->outcome = OUTCOME_SKIPPED;
        result->message = arena_format(arena, "%s", trial->message);
        return;
    }
    result->outcome = OUTCOME_FAILED;
    result->message =
        arena_format(arena, "%s pass: %s", pass_name(trial->spec.pass), trial->message);
    result->command = report_command(session->request, session->target, suite, result);
    session->status =
        worse(session->status, verdict == VERDICT_WRONG ? STATUS_WRONG : STATUS_NO_TOOL);
}

static void run_case(Session *session, const Suite *suite, CaseResult *result) {
    const double budget = suite->dispatched ? dispatch_budget : kernel_budget;
    TrialSpec spec = {.operation = suite->operation,
                      .kernel = result->kernel,
                      .dispatched = suite->dispatched,
                      .test = result->test,
                      .budget = session->request->whole ? INFINITY : budget};
    result->outcome = OUTCOME_PASSED;
    for (; result->outcome == OUTCOME_PASSED && spec.pass < PASS_COUNT; ++spec.pass) {
        Trial trial;
        arena_reset(&session->scratch);
        const Verdict verdict = trial_run(&trial, &session->rig, &session->scratch, &spec);
        if (verdict == VERDICT_RIGHT) {
            result->shares[spec.pass] = trial.sample.share;
        } else {
            record_failure(session, suite, &trial, verdict, result);
        }
    }
}

static void run_suite(Session *session, Suite *suite) {
    int failures = 0;
    for (size_t i = 0; i < suite->case_count; ++i, ++session->done) {
        CaseResult *result = &suite->cases[i];
        progress_show(&session->progress, session->target->plan->target->name, session->done,
                      session->total, "cases");
        if (session->rig.device.lost) {
            result->message = "the GPU is lost to an earlier failure";
        } else if (failures == FAILURES_PER_SUITE) {
            result->message = "after three failures";
        } else {
            run_case(session, suite, result);
        }
        failures += result->outcome == OUTCOME_FAILED;
        suite->outcome = result->outcome > suite->outcome ? result->outcome : suite->outcome;
    }
    suite->counters = device_take_counters(&session->rig.device, session->request->rig.arena);
    progress_clear(&session->progress);
    report_suite(session->request, session->target, suite);
}

static Status run_suites(Session *session) {
    const VerifyRequest *request = session->request;
    TargetResult *target = session->target;
    const ckrt_device *device = &session->rig.device.ckrt;
    target->built = session->rig.built;
    target->device = arena_format(request->rig.arena, "%s", device->name);
    target->simulated = device->simulated;
    if (!suites_list(request, device->cus, target)) {
        return STATUS_BAD_INPUT;
    }
    fprintf(request->out, "%s: %s, %u CUs; compiled by %s\n", target->plan->target->name,
            device->name, device->cus, target->built->compiler);
    fflush(request->out);
    for (size_t i = 0; i < target->suite_count; ++i) {
        session->total += target->suites[i].case_count;
    }
    const double start = progress_clock();
    session->progress = progress_start(request->rig.diag->stream);
    for (size_t i = 0; i < target->suite_count; ++i) {
        run_suite(session, &target->suites[i]);
    }
    report_target(request, target, progress_clock() - start);
    return session->status;
}

static Status skip_target(const VerifyRequest *request, TargetResult *target, const char *why) {
    const char *arch = target->plan->target->name;
    target->skipped = why;
    if (request->need_every_target) {
        diag_error(request->rig.diag, NOWHERE, "cannot verify %s: %s", arch, why);
        return STATUS_NO_TOOL;
    }
    diag_note(request->rig.diag, NOWHERE, "skipping %s: %s", arch, why);
    return STATUS_DONE;
}

static Status verify_target(const VerifyRequest *request, TargetResult *target) {
    const TargetPlan *plan = target->plan;
    const uint32_t only = request->kernel ? rig_find_kernel(plan, request->kernel) : 0;
    if (only == plan->kernel_count) {
        target->skipped = "it has no kernel to test";
        return STATUS_DONE;
    }
    Session session = {.request = request, .target = target};
    Status status =
        rig_open(&request->rig, plan, request->kernel ? plan->kernels[only] : NULL, &session.rig);
    if (session.rig.missing) {
        return skip_target(request, target, session.rig.missing);
    }
    if (status != STATUS_DONE) {
        target->skipped = "its kernels could not be compiled and loaded";
        return status;
    }
    status = run_suites(&session);
    arena_free(&session.scratch);
    rig_close(&session.rig);
    return status;
}

static bool check_kernel_name(const VerifyRequest *request) {
    const LibraryPlan *plan = request->rig.plan;
    Suggestion suggestion = {.word = request->kernel};
    for (const TargetPlan *target = plan->targets; target < plan->targets + plan->target_count;
         ++target) {
        if (rig_find_kernel(target, request->kernel) < target->kernel_count) {
            return true;
        }
        for (size_t i = 0; i < target->kernel_count; ++i) {
            suggest_consider(&suggestion, target->kernels[i]->entry.name);
        }
    }
    diag_error(request->rig.diag, NOWHERE, "the config makes no kernel '%s'", request->kernel);
    if (suggestion.nearest) {
        diag_note(request->rig.diag, NOWHERE, "did you mean '%s'?", suggestion.nearest);
    }
    return false;
}

VerifyReport verify_library(const VerifyRequest *request) {
    const LibraryPlan *plan = request->rig.plan;
    VerifyReport report = {
        .plan = plan, .targets = ARENA_NEW(request->rig.arena, TargetResult, plan->target_count)};
    if (request->kernel && !check_kernel_name(request)) {
        report.status = STATUS_BAD_INPUT;
        return report;
    }
    bool ran = false;
    for (size_t i = 0; i < plan->target_count; ++i) {
        TargetResult *target = &report.targets[i];
        target->plan = &plan->targets[i];
        report.status = worse(report.status, verify_target(request, target));
        for (size_t j = 0; j < target->suite_count; ++j) {
            ran |= target->suites[j].outcome != OUTCOME_SKIPPED;
        }
    }
    if (!ran && report.status == STATUS_DONE) {
        diag_error(request->rig.diag, NOWHERE, "nothing was verified");
        report.status = STATUS_NO_TOOL;
    }
    return report;
}
