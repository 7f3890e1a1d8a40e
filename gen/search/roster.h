/* Collects a target's kernels, each once, as the recipes from which their plans are made. */
#ifndef SEARCH_ROSTER_H
#define SEARCH_ROSTER_H

#include "base/map.h"
#include "search/library_plan.h"

/* Starts with only the first two set. */
typedef struct Roster {
    Arena *arena;
    TargetPlan *target;
    Arena own;   /* the caller frees it */
    Map recipes; /* by name */
    /* The operation whose list is being made. */
    ckrt_operation *operation;
    uint32_t *list;
} Roster;

/* From here on, kernels are listed for this operation. */
void roster_select(Roster *roster, ckrt_operation *operation);

/* Lists a fitted plan's kernel, unless the operation has it already. */
const Recipe *roster_add(Roster *roster, const Plan *plan);

/* The operation's kernel of this name, or NULL. */
const Recipe *roster_find(const Roster *roster, const char *name);

#endif
