#include "check/progress.h"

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
    fprintf(progress->stream, "%s: %zu of %zu %s%s", subject, done, total, units,
            progress->terminal ? "" : "\n");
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
