/* What verify and merge do with a report. */
#ifndef CLI_REPORTS_H
#define CLI_REPORTS_H

#include "cli/cli.h"
#include "sweep/report.h"

/* Before the work starts: reads --baseline if it is given. False after an error. */
bool cli_prepare_reports(const Invocation *invocation, const Report **baseline);

/* Compares with the baseline, which may be NULL, and writes each report that was asked for. */
Status cli_deliver_reports(const Invocation *invocation, Report *report, const Report *baseline,
                           bool *delivered);

#endif
