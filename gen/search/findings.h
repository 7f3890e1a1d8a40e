/* What compiling has shown of one operation's kernels, as the search takes it into account.
 *
 * A kernel that came out badly stays among the candidates, with a penalty on its time. So a search
 * passes it over where another serves its shapes, and keeps it where nothing else is allowed. */
#ifndef SEARCH_FINDINGS_H
#define SEARCH_FINDINGS_H

#include "base/map.h"
#include "plan/plan.h"

/* This is the penalty of a kernel that gives wrong results. Any right one is preferred to it. */
#define FINDINGS_WRONG 1e4

typedef struct Finding {
    const Plan *plan;
    const char *flaw;  /* a clause such as "it spills 92 registers"; NULL if it has none */
    double penalty;    /* a factor on its time */
    bool in_main_loop; /* the flaw is, so another store would not mend it */
} Finding;

/* Says which of the kernels that have not been compiled yet are still worth a try. */
typedef enum Trying { TRYING_ANY, TRYING_SMALLER, TRYING_NONE } Trying;

/* It starts as {0}. */
typedef struct Findings {
    const Finding **items; /* in the order in which they were added */
    size_t count;
    Map kernels;   /* the items, by name */
    Map flawed;    /* the count of flawed kernels for each tile, and for each tile and its waves */
    Map loops;     /* the slow ones among those that share no tiles, by a name without the grid */
    bool left_out; /* the operation is given no kernels, which saves the time of choosing them */
    Trying trying;
} Findings;

/* The plan is a finished one, and must last as long as the arena. */
void findings_add(Findings *findings, Arena *arena, Finding finding);

/* These take NULL for no findings, and the last two take a plan that is only fitted. */
const Finding *findings_named(const Findings *findings, const char *kernel);
bool findings_fault(const Findings *findings, const Plan *plan);
double findings_penalty(const Findings *findings, const Plan *plan);

#endif
