/* ckgen verify CONFIG */
#include "check/verify_report.h"
#include "cli/checks.h"

#include <stdlib.h>
#include <string.h>

/* Quoted for a POSIX shell where it needs to be. */
static void add_word(Text *text, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./";
    text_add(text, text->size ? " " : "");
    if (word[0] && word[strspn(word, plain)] == '\0') {
        text_add(text, word);
        return;
    }
    text_add(text, "'");
    for (; *word; ++word) {
        text_append(text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    }
    text_add(text, "'");
}

static void add_flag(Text *text, const char *flag, const char *value) {
    if (value) {
        add_word(text, flag);
        add_word(text, value);
    }
}

static const char *base_command(const Invocation *invocation) {
    Text text = {0};
    add_word(&text, invocation->program);
    add_flag(&text, "verify", invocation->operands[0]);
    add_flag(&text, "--templates", invocation->templates);
    add_flag(&text, "--compiler", invocation->compiler);
    text_add(&text, invocation->whole ? " --whole" : "");
    return text_finish(&text, invocation->arena);
}

/* One count for each operand, from A on; those left out are 0. */
static bool parse_counts(const Invocation *invocation, const char *flag, const char *list,
                         int64_t counts[CKRT_MAX_OPERANDS]) {
    const long long most = 1LL << 40;
    if (!list) {
        return true;
    }
    if (invocation->shape_count == 0) {
        diag_error(invocation->diag, NOWHERE, "%s needs --shape", flag);
        return false;
    }
    const char *at = list;
    for (size_t i = 0; i <= CKRT_C && *at >= '0' && *at <= '9'; ++i) {
        char *end = NULL;
        counts[i] = strtoll(at, &end, 10);
        if (counts[i] <= most && *end == '\0') {
            return true;
        }
        at = counts[i] <= most && *end == ',' ? end + 1 : "";
    }
    diag_error(invocation->diag, NOWHERE,
               "%s takes counts of elements for a, b and c, such as 72,72,136; not '%s'", flag,
               list);
    return false;
}

Status cli_verify(const Invocation *invocation) {
    Case placement = {0};
    if (!parse_counts(invocation, "--ld", invocation->ld, placement.ld) ||
        !parse_counts(invocation, "--offset", invocation->offset, placement.offset) ||
        !cli_check_destination(invocation, invocation->json)) {
        return STATUS_BAD_INPUT;
    }
    const LibraryPlan *plan = cli_plan(invocation);
    if (!plan) {
        return STATUS_BAD_INPUT;
    }
    Case *cases = ARENA_NEW(invocation->arena, Case, invocation->shape_count);
    for (size_t i = 0; i < invocation->shape_count; ++i) {
        cases[i] = placement;
        cases[i].shape = invocation->shapes[i];
    }
    const VerifyReport report = verify_library(&(VerifyRequest){
        .rig = cli_rig_request(invocation, plan),
        .out = stdout,
        .kernel = invocation->kernel,
        .cases = cases,
        .case_count = invocation->shape_count,
        .whole = invocation->whole,
        .need_every_target = invocation->arch != NULL,
        .command = base_command(invocation),
    });
    if (!invocation->json || report.status == STATUS_BAD_INPUT) {
        return report.status;
    }
    Text json = {0};
    report_json(&report, &json);
    return cli_deliver(invocation, invocation->json, &json, report.status);
}
