#include "cli/destination.h"

#include "base/files.h"
#include "emit/kinds.h"
#include "emit/templates.h"

#include <string.h>

static void claim_inputs(const Invocation *invocation, const Command *command) {
    Claims *claims = invocation->claims;
    const size_t files = command->flags & FLAG_RESULT ? 1 : invocation->operand_count;
    for (size_t i = 0; i < files; ++i) {
        claims_read(claims, invocation->operands[i]);
    }
    claims_read(claims, invocation->baseline);
    /* A new file with a template's name would be read by the next run. */
    for (size_t i = 0; invocation->templates && i < emit_builtin_templates_count; ++i) {
        claims_read(claims, files_join(invocation->arena, invocation->templates,
                                       emit_builtin_templates[i].path));
    }
}

bool cli_claim_files(const Invocation *invocation, const Command *command) {
    const Claim outputs[] = {
        {"--json", invocation->json, .kind = command->json},
        {"--junit", invocation->junit, .kind = &kind_junit_report},
        {"--html", invocation->html, .kind = command->html},
        {"--journal", invocation->journal, .kind = &kind_journal},
        {"--depfile", invocation->depfile, .kind = &kind_depfile, .makes_folders = true},
    };
    claim_inputs(invocation, command);
    for (size_t i = 0; i < COUNT_OF(outputs); ++i) {
        claims_write(invocation->claims, outputs[i]);
    }
    return invocation->diag->errors == 0;
}

Status cli_deliver(const Invocation *invocation, const char *path, Text *contents, Status status) {
    const int error = files_write_atomic(path, text_string(contents), contents->size);
    text_free(contents);
    if (error) {
        diag_error(invocation->diag, NOWHERE, "cannot write %s: %s", path, strerror(error));
    }
    return error && status == STATUS_DONE ? STATUS_BAD_INPUT : status;
}
