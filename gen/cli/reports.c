#include "cli/reports.h"

#include "cli/destination.h"
#include "sweep/report_json.h"

enum { USUAL_SLACK_PERCENT = 5 };

bool cli_prepare_reports(const Invocation *invocation, const Report **baseline) {
    if (invocation->slack && !invocation->baseline) {
        diag_error(invocation->diag, NOWHERE, "--slack needs --baseline");
        return false;
    }
    *baseline = invocation->baseline
                    ? report_load(invocation->arena, invocation->baseline, invocation->diag)
                    : NULL;
    return *baseline || !invocation->baseline;
}

/* False if the two have nothing in common, since the check could then never fail. */
static bool compare(const Invocation *invocation, Report *report, const Report *baseline) {
    const double slack = invocation->slack ? *invocation->slack : USUAL_SLACK_PERCENT;
    const size_t compared = report_compare(invocation->arena, report, baseline, slack);
    size_t worse = 0;
    for (size_t a = 0; a < report->arch_count; ++a) {
        const ArchReport *arch = &report->archs[a];
        for (size_t i = 0; i < arch->entry_count; ++i) {
            const Entry *entry = &arch->entries[i];
            if (entry->regression) {
                Text details = {0};
                report_details(&(Entry){.regression = entry->regression}, "    ", &details);
                printf("  FAIL %s for %s:\n%s", report_title(invocation->arena, entry), arch->arch,
                       text_finish(&details, invocation->arena));
                ++worse;
            }
        }
    }
    printf("against %s: %zu compared, %zu worse\n", invocation->baseline, compared, worse);
    if (compared == 0 && report->shards == 1) {
        diag_error(invocation->diag, NOWHERE, "%s has none of these kernels and operations",
                   invocation->baseline);
    }
    return compared > 0 || report->shards > 1;
}

static bool write_reports(const Invocation *invocation, const Report *report) {
    Status status = STATUS_DONE;
    Text text = {0};
    fflush(stdout);
    if (invocation->json) {
        report_json(report, &text);
        status = cli_deliver(invocation, invocation->json, &text, status);
    }
    if (invocation->junit) {
        report_junit(report, &text);
        status = cli_deliver(invocation, invocation->junit, &text, status);
    }
    if (invocation->html) {
        status = report_html(report, invocation->diag, &text)
                     ? cli_deliver(invocation, invocation->html, &text, status)
                     : STATUS_BAD_INPUT;
    }
    text_free(&text);
    return status == STATUS_DONE;
}

Status cli_deliver_reports(const Invocation *invocation, Report *report, const Report *baseline,
                           bool *delivered) {
    const bool comparable = !baseline || compare(invocation, report, baseline);
    if (report->shards == 1 && !report_ran_anything(report) && invocation->diag->errors == 0) {
        diag_error(invocation->diag, NOWHERE, "nothing was verified");
    }
    *delivered = write_reports(invocation, report);
    const Status status = report_status(report);
    return status != STATUS_DONE || (comparable && *delivered) ? status : STATUS_BAD_INPUT;
}
