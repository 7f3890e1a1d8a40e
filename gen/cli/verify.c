/* ckgen verify CONFIG */
#include "base/quote.h"
#include "check/verify_report.h"
#include "cli/checks.h"

#include <stdlib.h>
#include <string.h>

static const char *base_command(const Invocation *invocation) {
    Text text = {0};
    quote_shell_word(&text, invocation->program);
    quote_shell_flag(&text, "verify", invocation->operands[0]);
    quote_shell_flag(&text, "--templates", invocation->templates);
    quote_shell_flag(&text, "--compiler", invocation->compiler);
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
