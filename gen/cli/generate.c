#include "cli/cli.h"

#include "emit/library.h"
#include "emit/templates.h"

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

static void print_summary(const LibraryPlan *plan, const char *folder, bool vendored) {
    size_t kernels = 0;
    size_t skipped = 0;
    const size_t operations = plan->config->operation_count;
    for (size_t t = 0; t < plan->target_count; ++t) {
        kernels += plan->targets[t].kernel_count;
        for (size_t i = 0; i < operations; ++i) {
            skipped += plan->targets[t].operations[i].skipped_count;
        }
    }
    printf(
        "%s: %zu kernel%s for %zu operation%s on %zu arch%s, in %s; %zu combination%s skipped%s\n",
        plan->config->name, kernels, plural(kernels), operations, plural(operations),
        plan->target_count, plural(plan->target_count), folder, skipped, plural(skipped),
        !skipped   ? ""
        : vendored ? " (each operation's manifest.json says why)"
                   : " (manifest.json says why)");
}

Status cli_generate(const Invocation *invocation) {
    EmitOptions options;
    if (!cli_emit_options(invocation, "generate", &options)) {
        return STATUS_BAD_INPUT;
    }
    const EmitRequest request = {
        .templates = emit_open_templates(invocation->templates, invocation->diag),
        .plan = cli_outline(invocation),
        .folder = cli_output_folder(invocation),
        .options = options,
    };
    const Status status = request.plan && request.templates
                              ? emit_library(&request, invocation->diag)
                              : STATUS_BAD_INPUT;
    if (status == STATUS_DONE && options.check) {
        printf("%s is up to date\n", request.folder);
    } else if (status == STATUS_DONE) {
        print_summary(request.plan, request.folder, invocation->vendor);
        cli_note_subnormals(invocation, request.plan);
        cli_note_tight_tiles(invocation, request.plan);
    }
    templates_close(request.templates);
    return status;
}
