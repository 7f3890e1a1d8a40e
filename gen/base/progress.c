#include "base/progress.h"

#include <time.h>
#include <unistd.h>

double progress_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void postpone(Progress *progress) {
    progress->next_seconds = progress_clock() + (progress->terminal ? 0.2 : 10);
}

Progress progress_start(FILE *stream) {
    Progress progress = {.stream = stream, .terminal = isatty(fileno(stream))};
    postpone(&progress);
    return progress;
}

void progress_show(Progress *progress, const char *subject, size_t done, size_t total,
                   const char *units) {
    if (progress_clock() < progress->next_seconds) {
        return;
    }
    progress_clear(progress);
    fprintf(progress->stream, "%s: %zu", subject, done);
    if (total > 0) {
        fprintf(progress->stream, " of %zu", total);
    }
    fprintf(progress->stream, " %s%s", units, progress->terminal ? "" : "\n");
    fflush(progress->stream);
    progress->showing = progress->terminal;
    postpone(progress);
}

void progress_clear(Progress *progress) {
    if (progress->showing) {
        fputs("\r\033[K", progress->stream);
        fflush(progress->stream);
        progress->showing = false;
    }
}

static bool stops_soon(Ticker *ticker) {
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    ++limit.tv_sec;
    return pthread_mutex_timedlock(&ticker->running, &limit) == 0;
}

static void *tick(void *argument) {
    Ticker *ticker = argument;
    for (size_t seconds = 1; !stops_soon(ticker); ++seconds) {
        progress_show(&ticker->progress, ticker->subject, seconds, 0, "s so far");
    }
    pthread_mutex_unlock(&ticker->running);
    return NULL;
}

void ticker_start(Ticker *ticker, FILE *stream, const char *subject) {
    *ticker = (Ticker){.progress = progress_start(stream),
                       .subject = subject,
                       .running = PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_lock(&ticker->running);
    ticker->started = pthread_create(&ticker->thread, NULL, tick, ticker) == 0;
}

void ticker_stop(Ticker *ticker) {
    pthread_mutex_unlock(&ticker->running);
    if (ticker->started) {
        pthread_join(ticker->thread, NULL);
    }
    progress_clear(&ticker->progress);
}
