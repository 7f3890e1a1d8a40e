/* From the JSON of Composable Kernel's tile_engine to a config. See docs/import.md. */
#ifndef IMPORT_CK_H
#define IMPORT_CK_H

#include "base/json_read.h"
#include "import/importer.h"
#include "import/result.h"

/* Joins the files' settings. --type and --layout replace theirs, as CMake's do in CK. */
void ck_import(Importer *importer, const JsonValue *const *roots, size_t count,
               ImportResult *result);

#endif
