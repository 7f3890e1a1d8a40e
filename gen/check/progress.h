/* Shows that long work goes on: one line that is rewritten on a terminal, else a line now and then.
 * Work that ends soon shows nothing. */
#ifndef CHECK_PROGRESS_H
#define CHECK_PROGRESS_H

#include <stdbool.h>
#include <stdio.h>

typedef struct Progress {
    FILE *stream;
    bool terminal;
    bool showing;
    double next_seconds;
} Progress;

/* Seconds on a clock that only goes forward. */
double progress_clock(void);

Progress progress_start(FILE *stream);
/* "gfx942: 12 of 340 cases" */
void progress_show(Progress *progress, const char *subject, size_t done, size_t total,
                   const char *units);
/* Call it before other output, and at the end. */
void progress_clear(Progress *progress);

#endif
