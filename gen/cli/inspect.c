/* ckgen inspect FILE... */
#include "device/inspect.h"

#include "base/files.h"
#include "cli/destination.h"

#include <string.h>

enum { REPORT_VERSION = 1 };
static const size_t max_file_bytes = UINT32_MAX;

static Inspection inspect_file(const Invocation *invocation, const char *path) {
    Text image = {0};
    const int error = files_read(path, max_file_bytes, &image);
    Inspection result = {.status = STATUS_BAD_INPUT};
    if (error) {
        diag_error(invocation->diag, NOWHERE, "cannot read %s: %s", path, strerror(error));
    } else {
        result = inspect_image(&(InspectRequest){
            .arena = invocation->arena,
            .diag = invocation->diag,
            .program = invocation->program,
            .path = path,
            .image = text_string(&image),
            .bytes = image.size,
            .archs = invocation->arch ? cli_lower_case(invocation->arena, invocation->arch) : NULL,
            .kernel = invocation->kernel,
        });
    }
    text_free(&image);
    return result;
}

static void report_kernel(const char *path, const cksim_kernel_facts *kernel, bool is_first,
                          Json *json) {
    Text text = {0};
    inspect_describe(kernel, &text);
    printf("%s%s", is_first ? "" : "\n", text_string(&text));
    text_free(&text);
    json_begin_object(json, NULL);
    json_string(json, "file", path);
    inspect_json(kernel, json);
    json_end_object(json);
}

static Status report_files(const Invocation *invocation, Json *json) {
    Status status = STATUS_DONE;
    size_t shown = 0;
    size_t passed_over = 0;
    for (size_t i = 0; i < invocation->operand_count && status != STATUS_NO_TOOL; ++i) {
        const Inspection result = inspect_file(invocation, invocation->operands[i]);
        for (size_t k = 0; k < result.count; ++k) {
            report_kernel(invocation->operands[i], &result.kernels[k], shown++ == 0, json);
        }
        passed_over += result.passed_over;
        status = result.status != STATUS_DONE ? result.status : status;
    }
    if (status != STATUS_DONE || shown > 0) {
        return status;
    }
    if (passed_over) {
        diag_error(invocation->diag, NOWHERE, "--arch and --kernel leave none of the %zu kernels",
                   passed_over);
    } else {
        diag_error(invocation->diag, NOWHERE, "%s holds no kernel", invocation->operands[0]);
    }
    return STATUS_BAD_INPUT;
}

Status cli_inspect(const Invocation *invocation) {
    Text text = {0};
    Json json = {.out = &text};
    json_begin_object(&json, NULL);
    json_string(&json, "format", "ckgen-inspect");
    json_int(&json, "version", REPORT_VERSION);
    json_begin_array(&json, "kernels");
    const Status status = report_files(invocation, &json);
    json_end_array(&json);
    json_end_object(&json);
    if (invocation->json && status == STATUS_DONE) {
        fflush(stdout);
        return cli_deliver(invocation, invocation->json, &text, status);
    }
    text_free(&text);
    return status;
}
