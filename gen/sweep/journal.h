/* The results that an unfinished sweep has so far, one line of JSON each, so that it can resume. */
#ifndef SWEEP_JOURNAL_H
#define SWEEP_JOURNAL_H

#include "base/map.h"
#include "sweep/report.h"

typedef struct JournalRequest {
    const char *path; /* which has been claimed; NULL for a file in the cache */
    const char *run;  /* all that must be the same for a result to be kept */
    bool restart;     /* keeps none */
} JournalRequest;

typedef struct Journal {
    Arena *arena;
    Diagnostics *diag;
    int folder, file; /* `file` is -1 where there is no journal */
    const char *name;
    bool is_stream; /* it is only written, and never removed */
    Map entries;
} Journal;

/* False, after an error, if the given path cannot be used. Trouble with the cache only means that
 * nothing is kept. */
bool journal_open(Arena *arena, const JournalRequest *request, Diagnostics *diag, Journal *journal);

/* `conditions` tell the device and the compiler apart from any other. */
const Entry *journal_find(const Journal *journal, const char *conditions, const Entry *wanted);
void journal_add(Journal *journal, const char *conditions, const Entry *entry);

/* Removes it if the sweep's results have been delivered. */
void journal_close(Journal *journal, bool delivered);

/* Changes whenever the file does. */
const char *journal_stamp(Arena *arena, const char *path);

#endif
