/* What an import cannot carry over. Each loss is a note now, and a comment in the config. */
#ifndef IMPORT_LOSSES_H
#define IMPORT_LOSSES_H

#include "base/diag.h"
#include "base/text.h"

typedef struct Importer {
    Arena *arena;
    Diagnostics *diag;
    Text losses; /* They are written as comment lines. */
    size_t loss_count;
} Importer;

void import_lose(Importer *importer, Location at, const char *format, ...) PRINTF_LIKE(3, 4);

/* Adds a comment of one line, whatever the text holds. */
void import_add_comment(Text *config, const char *text);

#endif
