/* An imported config is made to be edited, so import replaces only one that nobody has edited. Its
 * first line holds a checksum of the rest. */
#ifndef IMPORT_STAMP_H
#define IMPORT_STAMP_H

#include "emit/claims.h"
#include "import/result.h"

void stamp_config(Text *config);

/* The first release wrote no checksum. Such a file counts as unedited if it has the settings that
 * this import would have had there; with a NULL `result`, that is taken on trust for now. */
FileKind stamp_kind(const ImportResult *result);

#endif
