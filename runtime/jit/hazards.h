/* Finds two instructions that follow each other more closely than the hardware allows. CDNA does
 * not check such dependencies itself, so a compiler that misses one makes a kernel that is wrong.
 */
#ifndef CKRT_JIT_HAZARDS_H
#define CKRT_JIT_HAZARDS_H

#include "jit/cdna.h"

typedef struct ckrt_hazard {
    const ckrt_cdna_instruction *first, *second;
    int needed, found; /* wait states between the two */
} ckrt_hazard;

/* Follows every path through the function, whether or not a launch would take it. */
bool ckrt_find_hazard(const ckrt_cdna_function *function, ckrt_hazard *hazard);

#endif
