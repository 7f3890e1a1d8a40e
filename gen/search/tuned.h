/* Kernels by their keys, as a tuning file names them, and the ones that are worth timing. */
#ifndef SEARCH_TUNED_H
#define SEARCH_TUNED_H

#include "search/library_plan.h"

typedef struct TunedShape {
    Arena *arena;
    const Target *target;
    const OperationPlan *operation;
    Shape shape;
} TunedShape;

typedef struct Candidates {
    const Plan **plans;
    size_t count;
} Candidates;

/* The problem keys that are given. A row of a tuning file holds only while this stays the same. */
const char *tuned_problem(Arena *arena, const Operation *operation);

/* NULL if these kernel keys cannot be planned, or go against the config's own. */
const Plan *tuned_kernel(const TunedShape *subject, const Spec *keys);

/* All but the kernel's index. A row holds for each M that makes the same launch, down to the pick
 * before it, which may be NULL. */
ckrt_pick tuned_pick(const TuningRow *row, const Choices *kernel, const ckrt_pick *before);

/* Each adds kernels that are not there yet. The first are those that the model likes best for the
 * shape, and the second differ from `plan` in about one key. */
void tuned_add_shortlist(const TunedShape *subject, Candidates *candidates);
void tuned_add_neighbours(const TunedShape *subject, const Plan *plan, Candidates *candidates);
void tuned_add(Arena *arena, const Plan *plan, Candidates *candidates);

#endif
