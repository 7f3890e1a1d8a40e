/* ckgen survey */
#include "survey/survey.h"

#include "cli/checks.h"
#include "cli/destination.h"
#include "config/values.h"
#include "emit/kinds.h"

/* With the time by which the last step may overrun it, this is under ten minutes. */
enum { USUAL_SECONDS = 480 };

Status cli_survey(const Invocation *invocation) {
    const char *path = invocation->output ? invocation->output : "survey.json";
    const bool simulated = invocation->device == DEVICE_SIM;
    SurveyRequest request = {.context = cli_context_request(invocation, NULL),
                             .out = stdout,
                             .archs = simulated && !invocation->arch ? ON_GFX942
                                                                     : cli_arch_bits(invocation),
                             .seconds = invocation->seconds ? invocation->seconds : USUAL_SECONDS};
    request.context.device = simulated ? DEVICE_SIM : DEVICE_GPU;
    if (invocation->only) {
        const Phrase list = {.text = cli_lower_case(invocation->arena, invocation->only)};
        request.only = values_split(invocation->arena, list, &request.only_count);
    }
    if (invocation->diag->errors ||
        !claims_write(invocation->claims, (Claim){"survey", path, .kind = &kind_survey})) {
        return STATUS_BAD_INPUT;
    }
    Text file = {0};
    const Status status = survey_run(&request, &file);
    if (file.size == 0) {
        return status;
    }
    fflush(stdout);
    const int errors = invocation->diag->errors;
    const Status delivered = cli_deliver(invocation, path, &file, status);
    if (invocation->diag->errors == errors) {
        diag_note(invocation->diag, NOWHERE, "wrote %s", path);
    }
    return delivered;
}
