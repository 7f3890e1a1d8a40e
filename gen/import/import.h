/* From the files that people have to a config. docs/import.md has the rules. */
#ifndef IMPORT_IMPORT_H
#define IMPORT_IMPORT_H

#include "import/importer.h"
#include "import/result.h"

/* Gives a config that computes the same and that generates, or else STATUS_BAD_INPUT. Names in a
 * note whatever it cannot carry over. */
Status import_files(Arena *arena, const ImportRequest *request, Diagnostics *diag,
                    ImportResult *result);

/* The same for files that have been decoded already. */
Status import_sources(Arena *arena, const ImportRequest *request, const Source *const *sources,
                      size_t count, Diagnostics *diag, ImportResult *result);

#endif
