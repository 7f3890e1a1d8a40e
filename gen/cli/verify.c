/* ckgen verify CONFIG */
#include "base/quote.h"
#include "check/verify_report.h"
#include "cli/checks.h"

static const char *base_command(const Invocation *invocation) {
    Text text = {0};
    quote_shell_word(&text, invocation->program);
    quote_shell_flag(&text, "verify", invocation->operands[0]);
    quote_shell_flag(&text, "--templates", invocation->templates);
    quote_shell_flag(&text, "--compiler", invocation->compiler);
    text_add(&text, invocation->whole ? " --whole" : "");
    return text_finish(&text, invocation->arena);
}

Status cli_verify(const Invocation *invocation) {
    if (invocation->with && invocation->shape_count == 0) {
        diag_error(invocation->diag, NOWHERE, "--with needs --shape");
        return STATUS_BAD_INPUT;
    }
    if (!cli_check_destination(invocation, invocation->json)) {
        return STATUS_BAD_INPUT;
    }
    const LibraryPlan *plan = cli_plan(invocation);
    if (!plan) {
        return STATUS_BAD_INPUT;
    }
    const VerifyReport report = verify_library(&(VerifyRequest){
        .rig = cli_rig_request(invocation, plan),
        .out = stdout,
        .kernel = invocation->kernel,
        .shapes = invocation->shapes,
        .shape_count = invocation->shape_count,
        .with = invocation->with,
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
