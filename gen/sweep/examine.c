/* One unit, in a worker: its cases are listed, the kernels that they need are compiled, and each
 * case gets its passes. */
#include "sweep/worker.h"

#include "base/progress.h"
#include "base/quote.h"
#include "device/case_text.h"
#include "sweep/figures.h"
#include "verify/trial.h"

#include <math.h>
#include <stdlib.h>

enum { FAILURES_PER_SUITE = 3, KERNELS_FOR_A_JOB = 32 };

/* Multiplications for one pass over one case. A kernel's own cases are meant to run whole. */
static const double dispatch_budget = 1e9;
static const double kernel_budget = 5e7;
static const double most_shared_bytes = 1e9;

typedef struct Exam {
    const Worker *worker;
    const TargetPlan *plan; /* that is being tested, and in which the unit has its indices */
    Unit unit;
    bool plain; /* the cases are those in which the plain plan differs from the built one */
    Arena arena, scratch;
    SuiteRequest request; /* with this unit's arena and diagnostics */
    Diagnostics diag;
    char *said; /* all that the diagnostics have had */
    size_t said_bytes, heard_bytes;
    const char *command;
    Suite suite;
    Weights weights;
    Yardstick yardstick;
    DeviceContext context;
    Entry entry;
} Exam;

/* What has been said since the last call, or NULL. */
static const char *hear(Exam *exam) {
    fflush(exam->diag.stream);
    const size_t start = exam->heard_bytes;
    exam->heard_bytes = exam->said_bytes;
    return start < exam->said_bytes
               ? arena_copy(&exam->arena, exam->said + start, exam->said_bytes - start)
               : NULL;
}

static void fail(Exam *exam, Status status) {
    exam->entry.outcome = OUTCOME_FAILED;
    exam->entry.status = exam->entry.status == STATUS_WRONG ? STATUS_WRONG : status;
}

static void fail_outside_a_case(Exam *exam, Status status) {
    fail(exam, status);
    exam->entry.message = exam->context.missing ? exam->context.missing : hear(exam);
    exam->entry.command = status == STATUS_BAD_INPUT ? NULL : exam->command;
}

static CaseReport describe_case(Exam *exam, const SuiteCase *listed) {
    const Case *test = &listed->test;
    const char *with =
        case_spell(&exam->arena, test, exam->plan->operations[exam->unit.operation].problem);
    CaseReport report = {
        .m = test->shape.extent[CKRT_M],
        .n = test->shape.extent[CKRT_N],
        .k = test->shape.extent[CKRT_K],
        .plain = exam->plain,
        .with = *with ? with : NULL,
        .kernel = exam->unit.dispatch ? exam->plan->kernels[listed->kernel]->entry.name : NULL};
    Text command = {0};
    text_add(&command, exam->command);
    text_add(&command, exam->plain ? " --plain" : "");
    quote_shell_flag(&command, "--shape", shape_spell(&exam->arena, &test->shape));
    quote_shell_flag(&command, "--with", report.with);
    report.command = text_finish(&command, &exam->arena);
    return report;
}

/* Returns false, with nothing reported, if other workers may have had the memory that it lacks. */
static bool run_case(Exam *exam, const SuiteCase *listed, GpuUse use, CaseReport *report) {
    worker_lock_gpu(exam->worker, use);
    worker_send_case(exam->worker, "next", report);
    const double budget = exam->unit.dispatch ? dispatch_budget : kernel_budget;
    TrialSpec spec = {.operation = exam->unit.operation,
                      .kernel = listed->kernel,
                      .dispatched = exam->unit.dispatch,
                      .weights = exam->unit.dispatch ? &exam->weights : NULL,
                      .test = listed->test,
                      .budget = exam->worker->request->whole ? INFINITY : budget};
    exam->context.jobs = worker_threads(exam->worker);
    report->outcome = OUTCOME_PASSED;
    for (; report->outcome == OUTCOME_PASSED && spec.pass < PASS_COUNT; ++spec.pass) {
        Trial trial;
        arena_reset(&exam->scratch);
        const Verdict verdict = trial_run(&trial, &exam->context, &exam->scratch, &spec);
        if (verdict == VERDICT_RIGHT) {
            *(spec.pass == PASS_EXACT ? &report->exact_share : &report->random_share) =
                trial.sample.share;
        } else if (verdict == VERDICT_NO_MEMORY && use != GPU_ALONE &&
                   !exam->context.device.ckrt.simulated) {
            report->outcome = OUTCOME_SKIPPED;
            return false;
        } else if (verdict == VERDICT_NO_MEMORY && listed->test.vast) {
            report->outcome = OUTCOME_SKIPPED;
            report->message = arena_format(&exam->arena, "%s", trial.message);
        } else {
            report->outcome = OUTCOME_FAILED;
            report->message =
                arena_format(&exam->arena, "%s pass: %s", pass_name(spec.pass), trial.message);
            fail(exam, verdict == VERDICT_WRONG ? STATUS_WRONG : STATUS_NO_TOOL);
        }
    }
    return true;
}

/* Most of a case's time is the host's, so workers share the GPU. */
static GpuUse use_for(const Exam *exam, const Case *test) {
    const Problem *problem = exam->plan->operations[exam->unit.operation].problem;
    return test->vast || case_bytes(test, problem) > most_shared_bytes ? GPU_MUCH_MEMORY
                                                                       : GPU_SHARED;
}

static void run_cases(Exam *exam) {
    Entry *entry = &exam->entry;
    int failures = 0;
    for (size_t i = 0; i < exam->suite.count; ++i) {
        const SuiteCase *listed = &exam->suite.cases[i];
        CaseReport report = describe_case(exam, listed);
        if (exam->context.device.lost) {
            report.message = "the GPU is lost to an earlier failure";
        } else if (failures == FAILURES_PER_SUITE) {
            report.message = "after three failures";
        } else if (!run_case(exam, listed, use_for(exam, &listed->test), &report)) {
            run_case(exam, listed, GPU_ALONE, &report);
        }
        failures += report.outcome == OUTCOME_FAILED;
        report.command = report.outcome == OUTCOME_FAILED ? report.command : NULL;
        entry->outcome = report.outcome > entry->outcome ? report.outcome : entry->outcome;
        ARENA_PUSH(&exam->arena, entry->cases, entry->case_count, report);
        worker_send_case(exam->worker, "case", &report);
    }
}

/* Dispatch picks the same from just the kernels that the cases need as from all. */
static Status load_kernels(Exam *exam) {
    const TargetPlan *plan = exam->plan;
    bool *needed = ARENA_NEW(&exam->arena, bool, plan->kernel_count);
    for (size_t i = 0; i < exam->suite.count; ++i) {
        needed[exam->suite.cases[i].kernel] = true;
    }
    needed[exam->unit.kernel] |= !exam->unit.dispatch;
    needed[exam->yardstick.timing.kernel] |= exam->yardstick.found && exam->worker->request->timed;
    ContextRequest *request = &exam->request.context;
    const Plan **kernels = ARENA_NEW(&exam->arena, const Plan *, plan->kernel_count);
    request->only_count = 0;
    for (size_t i = 0; i < plan->kernel_count; ++i) {
        if (needed[i]) {
            kernels[request->only_count++] = plan->kernels[i];
        }
    }
    request->only = kernels;
    request->jobs = worker_threads(exam->worker);
    exam->context.plan = plan;
    return context_load(request, &exam->context);
}

/* No case need take the path on which a wait state is missing, and a GPU may hide the fault. */
static void check_wait_states(Exam *exam) {
    for (size_t i = 0; i < exam->plan->kernel_count && !exam->entry.message; ++i) {
        const BuiltKernel *kernel = &exam->context.built->kernels[i];
        if (kernel->reading.hazard) {
            fail(exam, STATUS_WRONG);
            exam->entry.message = arena_format(&exam->arena,
                                               "%s can give wrong results: %s\n`build` never ships "
                                               "it, but `ckgen CONFIG` cannot know",
                                               kernel->code->kernel, kernel->reading.hazard);
            exam->entry.command = exam->command;
        }
    }
}

static void examine_loaded(Exam *exam) {
    Entry *entry = &exam->entry;
    const char *remarks = hear(exam);
    if (!exam->unit.dispatch) {
        entry->remarks = remarks;
        entry->lds_bytes = exam->plan->kernels[exam->unit.kernel]->memory.lds_bytes;
        figures_count(&exam->request.context, &exam->context, exam->unit.kernel, entry);
    }
    check_wait_states(exam);
    worker_send_entry(exam->worker, "entry", entry, false);
    run_cases(exam);
    const Counters *counters = device_take_counters(&exam->context.device, &exam->arena);
    for (size_t i = 0; !exam->plain && counters && i < counters->count; ++i) {
        ARENA_PUSH(&exam->arena, entry->counters, entry->counter_count,
                   (Counter){counters->names[i], (int64_t)counters->values[i]});
    }
    if (exam->worker->request->timed && entry->outcome == OUTCOME_PASSED && exam->yardstick.found) {
        worker_lock_gpu(exam->worker, GPU_ALONE);
        worker_send_entry(exam->worker, "entry", entry, false); /* The timeout counts from here. */
        const Status status =
            figures_time(&exam->request.context, &exam->context, &exam->yardstick, entry);
        if (status != STATUS_DONE) {
            fail_outside_a_case(exam, status);
        }
    }
}

static Status run_suite(Exam *exam) {
    const Status status = load_kernels(exam);
    if (status == STATUS_DONE) {
        examine_loaded(exam);
        context_unload(&exam->context);
    }
    return status;
}

/* Moves the exam to its operation alone, as `build` would plan it. */
static Status settle(Exam *exam) {
    ContextRequest *request = &exam->request.context;
    /* A large matrix outlasts the other units, so it takes more than its share of the jobs. */
    const int64_t kernels = exam->plan->operations[exam->unit.operation].table->kernel_count;
    request->jobs = (int)greatest(worker_threads(exam->worker),
                                  least(kernels / KERNELS_FOR_A_JOB, request->jobs));
    request->plan = plan_narrowed(&exam->arena, request->plan, exam->plan,
                                  &exam->plan->operations[exam->unit.operation]);
    exam->context.plan = request->plan->targets;
    const Status status = context_settle(request, &exam->context);
    exam->plan = exam->context.plan;
    exam->unit.operation = 0;
    if (status != STATUS_DONE || exam->unit.dispatch) {
        return status;
    }
    exam->unit.kernel = context_find_kernel(exam->plan, exam->entry.name);
    if (exam->unit.kernel == exam->plan->kernel_count) {
        diag_error(&exam->diag, NOWHERE, "the compiler has not made the same code a second time");
        return STATUS_NO_TOOL;
    }
    return STATUS_DONE;
}

/* With --shape, kernels have no units of their own. */
static void list_replacements(Exam *exam) {
    const TargetPlan *plain = exam->worker->work->plan;
    Entry *entry = &exam->entry;
    for (size_t i = 0; exam->request.shape_count == 0 && i < exam->plan->kernel_count; ++i) {
        const char *name = exam->plan->kernels[i]->entry.name;
        if (context_find_kernel(plain, name) == plain->kernel_count) {
            ARENA_PUSH(&exam->arena, entry->replacements, entry->replacement_count, name);
        }
    }
}

/* Equal for two cases that make the same launch on the same data. */
static const char *spell_launch(Exam *exam, const SuiteCase *listed) {
    const OperationPlan *operation = &exam->plan->operations[exam->unit.operation];
    const ckrt_kernel *kernel = &exam->plan->kernels[listed->kernel]->entry;
    const uint32_t cus = exam->context.device.ckrt.cus;
    const Case test = case_dispatched(&listed->test, operation, listed->kernel, cus);
    ckrt_geometry geometry = {0};
    case_cover(&test, operation, kernel, cus, &geometry);
    return arena_format(&exam->arena, "%s %s %s %u %u %u", kernel->name,
                        shape_spell(&exam->arena, &test.shape),
                        case_spell(&exam->arena, &listed->test, operation->problem),
                        geometry.workgroups, geometry.whole, geometry.splits);
}

/* Users of `ckgen CONFIG` ship the plain plan, so its dispatch gets the launches that are new. */
static Status examine_plain_dispatch(Exam *exam, Unit unit) {
    Map done = {0};
    for (size_t i = 0; i < exam->suite.count; ++i) {
        map_add(&done, &exam->arena, spell_launch(exam, &exam->suite.cases[i]), exam);
    }
    exam->request.context.plan = exam->worker->request->cases.context.plan;
    exam->plan = exam->worker->work->plan;
    exam->unit = unit;
    exam->plain = true;
    exam->yardstick = (Yardstick){0};
    exam->suite = (Suite){0};
    Suite all = {0};
    if (!suite_of_dispatch(&exam->request, exam->plan, unit.operation,
                           exam->context.device.ckrt.cus, &all)) {
        return STATUS_BAD_INPUT;
    }
    for (size_t i = 0; i < all.count; ++i) {
        if (!map_get(&done, spell_launch(exam, &all.cases[i]))) {
            ARENA_PUSH(&exam->arena, exam->suite.cases, exam->suite.count, all.cases[i]);
        }
    }
    return exam->suite.count > 0 ? run_suite(exam) : STATUS_DONE;
}

static Status examine_own_cases(Exam *exam) {
    const uint32_t cus = exam->context.device.ckrt.cus;
    const Unit unit = exam->unit;
    if (!(unit.dispatch
              ? suite_of_dispatch(&exam->request, exam->plan, unit.operation, cus, &exam->suite)
              : suite_of_kernel(&exam->request, exam->plan, unit.operation, unit.kernel, cus,
                                &exam->suite))) {
        return STATUS_BAD_INPUT;
    }
    if (exam->suite.count == 0) {
        exam->entry.message = "its kernels take none of the usual cases; list some in `shapes`";
        return STATUS_DONE;
    }
    exam->yardstick = figures_model(&exam->request, exam->plan, unit, cus, &exam->entry);
    return run_suite(exam);
}

static Status examine_on_device(Exam *exam) {
    const Unit unit = exam->unit;
    if (unit.layer) {
        exam->request.context.jobs = exam->context.jobs = worker_threads(exam->worker);
        return worker_examine_layer(exam->worker, &exam->request.context, &exam->context,
                                    unit.operation, &exam->entry, exam->command);
    }
    const bool both_plans = unit.dispatch && !exam->request.context.plain;
    Status status = both_plans || exam->entry.replacement ? settle(exam) : STATUS_DONE;
    if (status == STATUS_DONE && both_plans) {
        list_replacements(exam);
    }
    status = status == STATUS_DONE ? examine_own_cases(exam) : status;
    return status == STATUS_DONE && both_plans && !exam->context.device.lost
               ? examine_plain_dispatch(exam, unit)
               : status;
}

/* Returns whether the GPU is lost. */
static bool examine(Exam *exam) {
    Status status = context_open_device(&exam->request.context, exam->plan, &exam->context);
    bool lost = false;
    if (status == STATUS_DONE) {
        status = examine_on_device(exam);
        lost = exam->context.device.lost;
        context_close(&exam->context);
    }
    if (status != STATUS_DONE) {
        fail_outside_a_case(exam, status);
    }
    return lost;
}

bool worker_examine(const Worker *worker, size_t index) {
    const double start = progress_clock();
    Exam exam = {.worker = worker,
                 .plan = worker->work->plan,
                 .unit = worker->work->units[index],
                 .request = worker->request->cases,
                 .entry = worker->work->report->entries[index]};
    exam.diag.stream = open_memstream(&exam.said, &exam.said_bytes);
    if (!exam.diag.stream) {
        return false;
    }
    ContextRequest *request = &exam.request.context;
    request->arena = &exam.arena;
    request->diag = &exam.diag;
    request->device = worker->choice;
    request->found = worker->compiler;
    request->allows_hazards = true;
    request->compiled = worker_send_compiled;
    request->listener = worker;
    exam.command = worker_command(&exam.arena, worker->request, exam.plan->target->name,
                                  worker->device.ckrt.simulated, &exam.entry);
    const bool lost = examine(&exam);
    exam.entry.seconds = round((progress_clock() - start) * 1000) / 1000;
    worker_send_entry(worker, "done", &exam.entry, lost);
    fclose(exam.diag.stream);
    free(exam.said);
    weights_free(&exam.weights);
    arena_free(&exam.scratch);
    arena_free(&exam.arena);
    return !lost;
}
