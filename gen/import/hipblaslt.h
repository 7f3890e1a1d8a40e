/* The products in a log of hipblaslt-bench commands, as HIPBLASLT_LOG_MASK=32 writes it. */
#ifndef IMPORT_HIPBLASLT_H
#define IMPORT_HIPBLASLT_H

#include "import/gathering.h"

bool hipblaslt_is_log(const Source *source);

void hipblaslt_read(Importer *importer, const Source *source, Gathering *gathering);

#endif
