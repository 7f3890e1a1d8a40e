/* Plans one operation on one target: its problem, each combination of its kernel keys, and its
 * fallback. Generating and the judging of hints both go through here. */
#ifndef SEARCH_OPERATION_H
#define SEARCH_OPERATION_H

#include "search/roster.h"
#include "search/search.h"

/* Of several refusals, the one that came closest, and the request behind it. Starts as {0}. */
typedef struct Failure {
    Refusal refusal;
    const Target *target;
    Spec spec;
    bool of_problem;  /* no kernel was even looked for */
    size_t candidate; /* It counts among its operation's candidates. */
    size_t count;     /* There were so many refusals. */
} Failure;

/* Takes in another's refusals. */
void failure_join(Failure *failure, const Failure *other);

/* Starts with only roster.arena and roster.target set. */
typedef struct Planner {
    Roster roster;
    Pools pools;
    Map reasons;         /* Skipped combinations often have the same reason. */
    size_t most_kernels; /* past so many on the target, it stops adding any; 0 for no limit */
} Planner;

void planner_free(Planner *planner);

/* Fills `plan`, whose operation is set, and `table`. Returns whether the operation is served: a
 * fallback alone counts only where every kernel key is on auto. `failure` takes in each refusal. */
bool plan_operation(Planner *planner, OperationPlan *plan, ckrt_operation *table, Failure *failure);

#endif
