/* From the JSON of Composable Kernel's tile_engine to a config. docs/import.md has the rules. */
#ifndef IMPORT_IMPORT_H
#define IMPORT_IMPORT_H

#include "base/diag.h"
#include "base/text.h"

typedef struct ImportRequest {
    const char *const *paths; /* whose settings are joined */
    size_t path_count;
    unsigned targets; /* TargetBits, of AMD's chips */
    /* What CK takes from CMake, as lists in lower case. Each replaces the JSON's; it may be NULL.
     */
    const char *types;
    const char *layouts;
    const char *destination; /* the config's name in messages */
} ImportRequest;

typedef struct ImportResult {
    Text config; /* the caller frees it */
    size_t kernels, skipped, losses;
} ImportResult;

/* Names in a note each thing that it cannot carry over. With STATUS_WRONG there is a config, but
 * this version refuses it, and the errors say why. With STATUS_BAD_INPUT there is none. */
Status import_ck(Arena *arena, const ImportRequest *request, Diagnostics *diag,
                 ImportResult *result);

#endif
