/* What every reader of an import shares: the request, and what there is to tell of the result. */
#ifndef IMPORT_IMPORTER_H
#define IMPORT_IMPORTER_H

#include "base/map.h"
#include "base/text.h"
#include "config/ranges.h"

/* A flag that was not given is NULL or 0. Text is in lower case. */
typedef struct ImportRequest {
    const char *const *paths;
    size_t path_count;
    unsigned targets; /* TargetBits */
    const char *types, *layouts, *kind;
    int parallel_size;
    Range tokens;
    bool partial;
} ImportRequest;

typedef struct Importer {
    Arena *arena;
    Diagnostics *diag;
    const ImportRequest *request;
    unsigned named_targets; /* The files name these. */
    const char *type;       /* This is --type by our name, for all files but CK's. */
    Text remarks, losses;   /* They are written as comment lines. */
    size_t loss_count;
    bool refused;
    Map said;
} Importer;

/* Those of --arch, or else those that the files name, or else gfx942. */
unsigned import_targets(const Importer *importer);

/* Each of these three says a text only once. */

/* Tells the config's reader something that a call must heed. */
void import_remark(Importer *importer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Names something that the config does without, in a note and in a comment. */
void import_lose(Importer *importer, Location at, const char *format, ...) PRINTF_LIKE(3, 4);
/* Reports an operation that ckgen cannot compute: an error, or with --partial a loss. Returns
 * false. */
bool import_refuse(Importer *importer, Location at, const char *format, ...) PRINTF_LIKE(3, 4);

/* Adds a comment of one line, whatever the text holds. */
void import_add_comment(Text *config, const char *text);

/* Whether a list with blanks between its words has this one, in either letter case. */
bool import_among(const char *word, const char *list);

#endif
