/* What an import has made. */
#ifndef IMPORT_RESULT_H
#define IMPORT_RESULT_H

#include "base/text.h"

typedef struct ImportResult {
    Text config;      /* the caller frees it */
    const char *body; /* This is the config without its opening comments. */
    size_t kernels, skipped, losses;
} ImportResult;

#endif
