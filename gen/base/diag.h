/* Errors that name their place: file, line, column, the line's text and a caret. */
#ifndef BASE_DIAG_H
#define BASE_DIAG_H

#include "base/arena.h"

#include <stdio.h>

/* The program's exit status. */
typedef enum Status {
    STATUS_DONE = 0,
    STATUS_WRONG = 1,     /* a wrong result or a failed check */
    STATUS_BAD_INPUT = 2, /* a bad command, config or input */
    STATUS_NO_TOOL = 3,   /* a compiler or device is missing or failed */
} Status;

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

/* Starts as {.stream = stderr}. */
typedef struct Diagnostics {
    FILE *stream;
    int errors;
} Diagnostics;

void diag_error(Diagnostics *diag, Location at, const char *format, ...) PRINTF_LIKE(3, 4);
/* A hint or a notice: one line, with no caret. */
void diag_note(Diagnostics *diag, Location at, const char *format, ...) PRINTF_LIKE(3, 4);

#endif
