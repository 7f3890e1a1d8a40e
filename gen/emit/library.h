/* A library's plan, written out: kernels, NAME.h, NAME.c and manifest.json, and after a build the
 * code objects and NAME_code.c. A vendored folder has the same in parts; see emitter.h. */
#ifndef EMIT_LIBRARY_H
#define EMIT_LIBRARY_H

#include "emit/request.h"

/* Writes all of it, or after an error nothing. Memory does not grow with the kernels' text.
 * A check that finds a difference gives STATUS_WRONG. */
Status emit_library(const EmitRequest *request, Diagnostics *diag);

/* Meets any refusal that emit_library() would meet once every kernel has been compiled, and writes
 * nothing. `built` is not read. */
Status emit_rehearse_build(const EmitRequest *request, Diagnostics *diag);

#endif
