/* ckgen import FILE.json... */
#include "import/import.h"

#include "cli/destination.h"
#include "import/stamp.h"

static const char *lower_or_null(Arena *arena, const char *text) {
    return text ? cli_lower_case(arena, text) : NULL;
}

static unsigned choose_targets(const Invocation *invocation) {
    const unsigned targets =
        invocation->arch ? cli_arch_bits(invocation) : (unsigned)target_find("gfx942")->bit;
    for (size_t t = 0; t < target_count(); ++t) {
        if ((targets & target_get(t)->bit) && target_get(t)->dialect->cuda_driver) {
            diag_error(invocation->diag, NOWHERE, "CK's configs are for AMD's chips, not %s",
                       target_get(t)->name);
        }
    }
    return targets;
}

static bool claim_config(const Invocation *invocation, const ImportResult *result) {
    const FileKind kind = stamp_kind(result);
    return claims_write(invocation->claims, (Claim){"-o", invocation->output, .kind = &kind});
}

Status cli_import(const Invocation *invocation) {
    const ImportRequest request = {
        .paths = invocation->operands,
        .path_count = invocation->operand_count,
        .targets = choose_targets(invocation),
        .types = lower_or_null(invocation->arena, invocation->type),
        .layouts = lower_or_null(invocation->arena, invocation->layout),
    };
    if (invocation->diag->errors || !claim_config(invocation, NULL)) {
        return STATUS_BAD_INPUT;
    }
    ImportResult result;
    if (import_ck(invocation->arena, &request, invocation->diag, &result) != STATUS_DONE ||
        !claim_config(invocation, &result)) {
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
