/* The kinds of file that ckgen writes, each known by what every release has put in it. */
#ifndef EMIT_KINDS_H
#define EMIT_KINDS_H

#include "emit/claims.h"

extern const FileKind kind_verify_report, kind_bench_report, kind_inspect_report, kind_junit_report;
extern const FileKind kind_verify_page, kind_plan_page;
extern const FileKind kind_tuning, kind_survey, kind_journal, kind_depfile, kind_ledger, kind_array;

/* A file of a library is known by this much of it. */
enum { KIND_OPENING_BYTES = 4096 };

/* A source, the README or the manifest, each of which says what made it. */
bool kind_is_generated(const Text *opening);
/* A code object or the licence. People have such files too, so the ledger must also list it. */
bool kind_may_be_generated(const Text *opening);

#endif
