/* Which few of many kernels serve a set of calls nearly as well as all of them would. */
#ifndef SEARCH_SELECTION_H
#define SEARCH_SELECTION_H

#include "base/arena.h"

#include <stdbool.h>

typedef struct Contest {
    size_t kernels, calls;
    const double *cycles;  /* [kernel][call]; infinite where a kernel must not serve a call */
    const double *weights; /* of each call, from 0 to 1; an octave of M weighs 1 in all */
} Contest;

/* Marks at most `most` kernels, and at least one if there is any. Each costs its users compile time
 * and bytes, so one is taken only if it makes some calls clearly faster. */
bool *selection_choose(Arena *arena, const Contest *contest, size_t most);

#endif
