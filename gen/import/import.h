/* From the JSON of Composable Kernel's tile_engine to a config. docs/ck.md has the rules. */
#ifndef IMPORT_IMPORT_H
#define IMPORT_IMPORT_H

#include "base/diag.h"
#include "import/result.h"

typedef struct ImportRequest {
    const char *const *paths; /* whose settings are joined */
    size_t path_count;
    unsigned targets; /* TargetBits, of AMD's chips */
    /* What CK takes from CMake, as lists in lower case. Each replaces the JSON's; it may be NULL.
     */
    const char *types;
    const char *layouts;
} ImportRequest;

/* Gives a config that computes the same and that generates, or else STATUS_BAD_INPUT. Names in a
 * note each detail of the kernels that it cannot carry over. */
Status import_ck(Arena *arena, const ImportRequest *request, Diagnostics *diag,
                 ImportResult *result);

#endif
