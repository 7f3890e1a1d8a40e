/* The one rule for the files that a command writes. An output replaces only an empty file, or one
 * that ckgen wrote as the same kind of output. It never replaces an input, and never shares its
 * place with another output. Links are followed.
 *
 * A command claims each of its files before its slow work, in any order. A refusal is reported. */
#ifndef EMIT_CLAIMS_H
#define EMIT_CLAIMS_H

#include "base/diag.h"
#include "base/map.h"
#include "base/text.h"

#include <stdbool.h>

/* How a kind of output is told from any other file. */
typedef struct FileKind {
    const char *noun;     /* "a report from ckgen bench" */
    size_t opening_bytes; /* `recognises` is shown at most this much of the file */
    bool (*recognises)(const Text *opening, const void *context);
    const void *context;
} FileKind;

typedef struct Claim {
    const char *writer; /* what asks for the file, such as "--json" */
    const char *path;
    const FileKind *kind; /* NULL if the file already holds what would be written */
    bool makes_folders;   /* the writer makes those that are missing */
} Claim;

/* Starts with only `arena` and `diag` set. */
typedef struct Claims {
    Arena *arena;
    Diagnostics *diag;
    Map places; /* by resolved path: each file, and each folder above an output */
    Map inodes; /* of the inputs, which finds their hard links */
} Claims;

/* The file need not exist, and NULL is fine. */
bool claims_read(Claims *claims, const char *path);

/* A NULL path is fine. The same claim may be made again, and is then checked again. */
bool claims_write(Claims *claims, Claim claim);

/* Whether a file is of that kind and unclaimed, so that it may be removed. Reports nothing. */
bool claims_allow_removal(const Claims *claims, const char *path, const FileKind *kind);

#endif
