/* tile_engine keeps each operation's configs in OPERATION/configs. Only that folder tells several
 * of them from a plain GEMM, since their files have the same settings. */
#ifndef IMPORT_FOLDER_H
#define IMPORT_FOLDER_H

#include "import/ck_json.h"

/* Adds what the file's folder says, or reports an operation that is no plain GEMM. */
void folder_read(Importer *importer, const char *path, CkConfig *config);

#endif
