/* Reports a section that cannot be built: the causes, and then the changes with which it can. This
 * is the only place that says what works, and it says so only of what it has planned. */
#ifndef SEARCH_ADVICE_H
#define SEARCH_ADVICE_H

#include "search/judge.h"

typedef struct Adviser {
    Arena *arena;
    Diagnostics *diag;
    const Config *config; /* whole, whatever --arch and --op have left out */
    const Config *narrowed;
    bool hints; /* false where the config has other errors, which no hint would mend */
    Judge judge;
    Map said;    /* several archs and sections often fail alike */
    int advised; /* sections */
    bool has_judged_archs;
} Adviser;

Adviser advice_begin(Arena *arena, const Config *config, Diagnostics *diag);

/* Takes an operation of the section, and a failure for each arch that refuses it. */
void advice_report(Adviser *adviser, const Operation *operation, const Failure *failures,
                   size_t count);

#endif
