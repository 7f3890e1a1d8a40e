/* Shows that long work goes on: one line that is rewritten on a terminal, else a line now and then.
 * Work that ends soon shows nothing. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include <pthread.h>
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
/* "gfx942: 12 of 340 cases"; a total of 0 is unknown. */
void progress_show(Progress *progress, const char *subject, size_t done, size_t total,
                   const char *units);
/* Call it before other output, and at the end. */
void progress_clear(Progress *progress);

/* Shows the seconds that one long call has taken so far, from a thread of its own. It must not
 * move. */
typedef struct Ticker {
    Progress progress;
    const char *subject;
    pthread_mutex_t running;
    pthread_t thread;
    bool started;
} Ticker;

void ticker_start(Ticker *ticker, FILE *stream, const char *subject);
void ticker_stop(Ticker *ticker);

#endif
