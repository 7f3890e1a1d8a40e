/* A plan in words, for `ckgen explain`. */
#ifndef EMIT_REPORT_DESCRIBE_H
#define EMIT_REPORT_DESCRIBE_H

#include "base/text.h"
#include "search/library.h"

/* Each appends whole lines, indented by four spaces. */

/* What the kernel does, and what it needs. */
void describe_kernel(Text *out, const Plan *plan);
/* Why the keys left on auto have their values: what each other value would cost. */
void describe_alternatives(Text *out, const Plan *plan, const Operation *operation);

/* The modelled time of a main loop that prescales, over that of the same loop if it flushed. */
double describe_flush_gain(const Plan *plan);

#endif
