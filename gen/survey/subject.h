/* The steps of one operation, whose kernels are loaded: one for each shape, and then one for each
 * kernel. Step 0 loads them. */
#ifndef SURVEY_SUBJECT_H
#define SURVEY_SUBJECT_H

#include "bench/peer.h"
#include "survey/surveyor.h"

typedef struct Subject {
    Surveyor *surveyor;
    ContextRequest request; /* with an arena that lasts for this operation */
    size_t unit;
    uint32_t operation; /* in the context's plan */
    Peer *peers;        /* one of each kind; those that are missing have no name */
} Subject;

static inline const OperationPlan *subject_operation(const Subject *subject) {
    return &subject->surveyor->context.plan->operations[subject->operation];
}

/* Times dispatch's choice, its nearest rivals and the peers, or has cksim model ours. */
void subject_time(const Subject *subject, const Shape *shape, size_t step);

/* Runs a few of the kernel's cases, and more of them until `deadline`. */
void subject_verify(const Subject *subject, uint32_t kernel, size_t step, double deadline);

#endif
