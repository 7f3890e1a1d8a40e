/* A rule in Make's syntax, which Ninja and CMake read too: what a run wrote, and what it read. */
#ifndef EMIT_DEPFILE_H
#define EMIT_DEPFILE_H

#include "base/diag.h"
#include "base/text.h"
#include "emit/ledger.h"

#include <stdbool.h>

/* Starts as {0}. */
typedef struct Depfile {
    PathList targets;
    PathList inputs;
} Depfile;

/* False, with an error, if a path has no spelling. */
bool depfile_spell(const Depfile *depfile, Text *out, Diagnostics *diag);

/* The file gets a new time even if its text is the same, so that it can serve as a stamp. */
bool depfile_write(const char *path, const Text *rule, Diagnostics *diag);

#endif
