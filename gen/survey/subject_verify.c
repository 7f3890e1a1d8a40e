#include "survey/subject.h"

#include "base/progress.h"
#include "base/random.h"
#include "device/case_text.h"
#include "verify/cases.h"
#include "verify/trial.h"

enum { LEAST_CASES = 4, MOST_SIMULATED_CASES = 8 };

/* Multiplications for one pass over one case, as in `verify`. */
static const double case_budget = 5e7;

typedef struct Tally {
    uint32_t kernel;
    size_t cases, passed;
    const Case *running; /* or the one that failed */
} Tally;

static void begin_record(Message *message, const Subject *subject, const Tally *tally) {
    Arena *arena = subject->request.arena;
    const DeviceContext *context = &subject->surveyor->context;
    const OperationPlan *operation = subject_operation(subject);
    const Plan *plan = context->plan->kernels[tally->kernel];
    const Resources *resources = &context->built->kernels[tally->kernel].reading.resources;
    Json *json = &message->json;
    surveyor_begin(message, "kernels",
                   arena_format(arena, "%s of %s", plan->entry.name, operation->operation->name));
    json_string(json, "name", plan->entry.name);
    json_string(json, "operation", operation->operation->name);
    json_begin_object(json, "keys");
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK; ++key) {
        const char *value = plan_spell(arena, plan, key);
        if (value) {
            json_string(json, key_name(key), value);
        }
    }
    json_end_object(json);
    json_bool(json, "fallback", plan->entry.fallback);
    json_int(json, "registers", resources->registers);
    json_int(json, "scratch_bytes", resources->scratch_bytes);
    json_int(json, "cases", (int64_t)tally->cases);
    json_int(json, "cases_passed", (int64_t)tally->passed);
    if (tally->running) {
        json_string(json, "shape", shape_spell(arena, &tally->running->shape));
        json_string(json, "with", case_spell(arena, tally->running, operation->problem));
    }
}

/* Moves one of the cases from number `next` on to that place. Few kernels get all of theirs, so
 * each draws in another order. */
static const Case *draw_case(Case *cases, size_t count, size_t next, uint64_t seed) {
    Case *drawn = cases + next + random_below(seed, (int64_t)next, (int64_t)(count - next));
    const Case test = *drawn;
    *drawn = cases[next];
    cases[next] = test;
    return &cases[next];
}

/* Counts a case that passes. The device may be too small for a vast one, which is no failure. */
static Status run_case(const Subject *subject, Tally *tally, const char **fault) {
    TrialSpec spec = {.operation = subject->operation,
                      .kernel = tally->kernel,
                      .test = *tally->running,
                      .budget = case_budget};
    for (; spec.pass < PASS_COUNT; ++spec.pass) {
        Arena scratch = {0};
        Trial trial;
        const Verdict verdict = trial_run(&trial, &subject->surveyor->context, &scratch, &spec);
        const bool skipped = verdict == VERDICT_NO_MEMORY && spec.test.vast;
        if (verdict != VERDICT_RIGHT && !skipped) {
            *fault = arena_format(subject->request.arena, "%s pass: %s", pass_name(spec.pass),
                                  trial.message);
        }
        arena_free(&scratch);
        if (verdict != VERDICT_RIGHT) {
            return skipped ? STATUS_DONE : verdict == VERDICT_WRONG ? STATUS_WRONG : STATUS_NO_TOOL;
        }
    }
    ++tally->passed;
    return STATUS_DONE;
}

void subject_verify(const Subject *subject, uint32_t kernel, size_t step, double deadline) {
    const DeviceContext *context = &subject->surveyor->context;
    const ckrt_device *device = &context->device.ckrt;
    const BuiltKernel *built = &context->built->kernels[kernel];
    Tally tally = {.kernel = kernel};
    Case *cases = cases_for_kernel(subject->request.arena, context->plan->kernels[kernel],
                                   subject_operation(subject), device->cus, &tally.cases);
    const size_t most = device->simulated && tally.cases > MOST_SIMULATED_CASES
                            ? MOST_SIMULATED_CASES
                            : tally.cases;
    const char *fault = built->code ? built->reading.hazard : "it does not compile";
    Status status = !fault ? STATUS_DONE : built->code ? STATUS_WRONG : STATUS_NO_TOOL;
    Message message;
    for (size_t i = 0; !fault && i < most && (i < LEAST_CASES || progress_clock() < deadline);
         ++i) {
        tally.running = draw_case(cases, tally.cases, i, random_at(subject->unit, step));
        begin_record(&message, subject, &tally);
        surveyor_announce(subject->surveyor, &message,
                          (Cursor){.unit = subject->unit, .step = step + 1});
        status = run_case(subject, &tally, &fault);
    }
    tally.running = fault ? tally.running : NULL;
    begin_record(&message, subject, &tally);
    surveyor_finish(subject->surveyor, &message, status, fault);
}
