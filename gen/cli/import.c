/* ckgen import FILE... */
#include "import/import.h"

#include "cli/destination.h"
#include "import/stamp.h"

static const char *lower_or_null(Arena *arena, const char *text) {
    return text ? cli_lower_case(arena, text) : NULL;
}

static bool claim_config(const Invocation *invocation) {
    const FileKind kind = stamp_kind();
    return claims_write(invocation->claims, (Claim){"-o", invocation->output, .kind = &kind});
}

Status cli_import(const Invocation *invocation) {
    const ImportRequest request = {
        .paths = invocation->operands,
        .path_count = invocation->operand_count,
        .targets = invocation->arch ? cli_arch_bits(invocation) : 0,
        .types = lower_or_null(invocation->arena, invocation->type),
        .layouts = lower_or_null(invocation->arena, invocation->layout),
        .kind = lower_or_null(invocation->arena, invocation->kind),
        .parallel_size = invocation->parallel_size,
        .tokens = invocation->token_range,
        .partial = invocation->partial,
    };
    if (invocation->diag->errors || !claim_config(invocation)) {
        return STATUS_BAD_INPUT;
    }
    ImportResult result;
    if (import_files(invocation->arena, &request, invocation->diag, &result) != STATUS_DONE) {
        text_free(&result.config);
        return STATUS_BAD_INPUT;
    }
    diag_note(invocation->diag, NOWHERE,
              "kernels: %zu; combinations skipped: %zu; not carried over: %zu", result.kernels,
              result.skipped, result.losses);
    if (invocation->output) {
        return cli_deliver(invocation, invocation->output, &result.config, STATUS_DONE);
    }
    fputs(text_string(&result.config), stdout);
    text_free(&result.config);
    return STATUS_DONE;
}
