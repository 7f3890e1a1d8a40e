/* ckgen verify CONFIG */
#include "base/files.h"
#include "base/quote.h"
#include "cli/checks.h"
#include "cli/reports.h"
#include "sweep/sweep.h"

#include <signal.h>
#include <stdlib.h>

enum { USUAL_TIMEOUT_SECONDS = 600 };

/* It has every setting that can change a result. */
static const char *base_command(const Invocation *invocation) {
    static const char *const variables[] = {"CKGEN_COMPILER", "CKSIM_CUS", "CKSIM_SEED",
                                            "CKSIM_LIMIT", "CKSIM_CHECKS"};
    Arena *arena = invocation->arena;
    Text text = {0};
    for (size_t i = 0; i < COUNT_OF(variables); ++i) {
        const char *value = ckrt_environment(variables[i]);
        if (value) {
            text_add(&text, text.size ? "" : "env");
            quote_shell_word(&text, arena_format(arena, "%s=%s", variables[i], value));
        }
    }
    quote_shell_word(&text, invocation->program);
    quote_shell_flag(&text, "verify", invocation->operands[0]);
    quote_shell_flag(&text, "--templates", invocation->templates);
    quote_shell_flag(&text, "--compiler", invocation->compiler);
    text_add(&text, invocation->whole ? " --whole" : "");
    text_add(&text, invocation->plain ? " --plain" : "");
    text_add(&text, invocation->timed ? " --time" : "");
    if (invocation->timeout) {
        text_format(&text, " --timeout %d", invocation->timeout);
    }
    return text_finish(&text, arena);
}

static SweepRequest make_request(const Invocation *invocation, const LibraryPlan *plan) {
    const int usual_timeout = invocation->whole ? 0 : USUAL_TIMEOUT_SECONDS;
    return (SweepRequest){
        .cases = {.context = cli_context_request(invocation, plan),
                  .shapes = invocation->shapes,
                  .shape_count = invocation->shape_count,
                  .with = invocation->with},
        .out = stdout,
        .kernel = invocation->kernel,
        .whole = invocation->whole,
        .timed = invocation->timed,
        .need_every_target = invocation->arch != NULL,
        .command = base_command(invocation),
        .shard = invocation->shards ? invocation->shard : 1,
        .shards = invocation->shards ? invocation->shards : 1,
        .timeout_seconds = invocation->timeout ? invocation->timeout : usual_timeout,
    };
}

static bool open_journal(const Invocation *invocation, const Sweep *sweep, Journal *journal) {
    Arena *arena = invocation->arena;
    const SweepRequest *request = sweep->request;
    const char *run = arena_format(
        arena, "%s\n%d/%d\n%s\n%s", sweep->report.sweep, request->shard, request->shards,
        request->command, journal_stamp(arena, files_own_program(arena, invocation->program)));
    const JournalRequest wanted = {
        .path = invocation->journal, .run = run, .restart = invocation->restart};
    return journal_open(arena, &wanted, invocation->diag, journal);
}

/* A kernel that the plain plan lacks may be one that a build takes in another's place. */
static Status find_named_kernel(const Invocation *invocation, const LibraryPlan **plan) {
    bool found = !invocation->kernel || invocation->plain;
    for (size_t t = 0; !found && t < (*plan)->target_count; ++t) {
        const TargetPlan *target = &(*plan)->targets[t];
        found = context_find_kernel(target, invocation->kernel) < target->kernel_count;
    }
    const BuildRequest request = {.plan = *plan,
                                  .templates = invocation->templates,
                                  .compiler = invocation->compiler,
                                  .jobs = invocation->jobs};
    return found ? STATUS_DONE
                 : build_settled_plan(invocation->arena, &request, invocation->diag, plan);
}

Status cli_verify(const Invocation *invocation) {
    if (invocation->with && invocation->shape_count == 0) {
        diag_error(invocation->diag, NOWHERE, "--with needs --shape");
        return STATUS_BAD_INPUT;
    }
    const Report *baseline = NULL;
    const LibraryPlan *plan =
        cli_prepare_reports(invocation, &baseline) ? cli_plan(invocation) : NULL;
    if (!plan) {
        return STATUS_BAD_INPUT;
    }
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, how a worker ended is lost */
    const Status searched = find_named_kernel(invocation, &plan);
    if (searched != STATUS_DONE) {
        return searched;
    }
    const SweepRequest request = make_request(invocation, plan);
    Sweep *sweep = sweep_plan(&request);
    Journal journal;
    if (!sweep || !open_journal(invocation, sweep, &journal)) {
        return STATUS_BAD_INPUT;
    }
    sweep_run(sweep, &journal);
    if (request.shards > 1) {
        size_t count = 0;
        for (size_t i = 0; i < sweep->report.arch_count; ++i) {
            count += report_count_planned(&sweep->report.archs[i]);
        }
        printf("shard %d/%d had %zu of %d kernels and operations\n", request.shard, request.shards,
               count, (int)sweep->report.total);
    }
    bool delivered = false;
    const Status status = cli_deliver_reports(invocation, &sweep->report, baseline, &delivered);
    journal_close(&journal, delivered);
    return status;
}
