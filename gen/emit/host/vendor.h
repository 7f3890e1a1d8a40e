/* The copy of ckrt that --vendor puts beside a library. */
#ifndef EMIT_HOST_VENDOR_H
#define EMIT_HOST_VENDOR_H

#include "base/diag.h"
#include "emit/ledger.h"
#include "template/value.h"

/* Adds the values that host/vendor.tpl reads: `licence`; `ckrt_h` and `ckrt_table_h`, the
 * public headers; `runtime`, all the rest as one C file; and `functions`, the names to be kept
 * apart from those of any other copy. Without `jit`, runtime/jit is left out. */
void vendor_values(Arena *arena, bool jit, Value *globals);

/* Adds `patterns`, which match these paths in a .gitattributes. One stands for a whole folder. */
void vendor_patterns(Arena *arena, const PathList *paths, Value *globals);

/* LICENSE and the files of runtime/. Made while building, by embed.c. */
extern const Source emit_runtime_files[];
extern const size_t emit_runtime_files_count;

#endif
