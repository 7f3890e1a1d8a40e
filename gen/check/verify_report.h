/* What verify found, in words and as JSON. */
#ifndef CHECK_VERIFY_REPORT_H
#define CHECK_VERIFY_REPORT_H

#include "check/verify.h"

enum { VERIFY_REPORT_VERSION = 1 };

/* The command that runs just this case. */
const char *report_command(const VerifyRequest *request, const TargetResult *target,
                           const Suite *suite, const CaseResult *result);

/* A line, and then each failure. */
void report_suite(const VerifyRequest *request, const TargetResult *target, const Suite *suite);
void report_target(const VerifyRequest *request, const TargetResult *target, double seconds);

void report_json(const VerifyReport *report, Text *out);

#endif
