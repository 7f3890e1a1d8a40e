/* Whether a problem can be generated for a target, without choosing its kernels. */
#ifndef SEARCH_SUPPORT_H
#define SEARCH_SUPPORT_H

#include "config/keys.h"
#include "hw/targets.h"

typedef struct Support {
    bool accepted;
    const ElementType *compute; /* a compute_type that it needs for that, or NULL */
} Support;

/* Every kernel key is taken to be on auto. */
Support support_of(const Spec *problem, const Target *target);

#endif
