/* The operations of one multiply: its MMAs, and all that the operands' formats put around them. */
#ifndef PLAN_MULTISTAGE_MULTIPLIES_H
#define PLAN_MULTISTAGE_MULTIPLIES_H

#include "plan/multistage/list.h"
#include "plan/multistage/phases.h"

typedef struct Multiplies {
    List *list;
    const Cut *cut;
    int issued, promoted; /* Both are counted through the K tile. */
} Multiplies;

/* Appends the K tile's next multiply. What it uses for the last time is fetched again after it, if
 * that comes straight from global memory. */
void multiplies_add(Multiplies *multiplies);

/* Whether a multiply that is still to come needs this fragment. */
bool multiplies_need(const Multiplies *multiplies, int operand, int chain, int atom);

/* Appends the reads of the scales that go with the fragment which the last operation reads. */
void multiplies_read_scales(List *list);

#endif
