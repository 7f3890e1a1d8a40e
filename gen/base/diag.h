/* Errors that name their place: file, line, column, the line's text and a caret. */
#ifndef BASE_DIAG_H
#define BASE_DIAG_H

#include "base/arena.h"
#include "base/status.h"

#include <stdio.h>

/* UTF-8 text and the name that messages give it. */
typedef struct Source {
    const char *path;
    const char *text;
    size_t size;
} Source;

/* With no source, a message begins "ckgen:". */
typedef struct Location {
    const Source *source;
    size_t offset;
} Location;

#define NOWHERE ((Location){0})

/* Errors past this many are counted, but not printed. */
enum { DIAG_MAX_PRINTED_ERRORS = 200 };

/* Starts as {.stream = stderr}. With no stream, errors are only counted. */
typedef struct Diagnostics {
    FILE *stream;
    int errors;
} Diagnostics;

void diag_error(Diagnostics *diag, Location at, const char *format, ...) PRINTF_LIKE(3, 4);
void diag_verror(Diagnostics *diag, Location at, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);
/* A hint or a notice: one line, with no caret. */
void diag_note(Diagnostics *diag, Location at, const char *format, ...) PRINTF_LIKE(3, 4);

/* Lines are counted from 1. */
size_t diag_line_number(Location at);

#endif
