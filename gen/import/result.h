/* What an import has made. */
#ifndef IMPORT_RESULT_H
#define IMPORT_RESULT_H

#include "base/text.h"

typedef struct ImportResult {
    Text config;      /* the caller frees it */
    const char *body; /* This is the config without its opening comments. */
    size_t kernels, skipped, losses;
    /* The settings that the first release made of this request, but for the lines that start with
     * one of `revised`. */
    const char *former;
    const char *revised[3];
    size_t revised_count;
} ImportResult;

#endif
