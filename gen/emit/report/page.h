/* Self-contained HTML pages: data as JSON, and a script from templates/pages that draws it. */
#ifndef EMIT_REPORT_PAGE_H
#define EMIT_REPORT_PAGE_H

#include "base/diag.h"
#include "base/text.h"

#include <stdbool.h>

/* Appends the page whose script is templates/pages/NAME.js. False after an error. */
bool emit_page(const char *name, const char *title, const char *json, Diagnostics *diag, Text *out);

#endif
