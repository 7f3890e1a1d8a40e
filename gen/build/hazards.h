/* Finds two instructions that follow each other more closely than the hardware allows. CDNA does
 * not check such dependencies itself, so a compiler that misses one makes a kernel that is wrong.
 */
#ifndef BUILD_HAZARDS_H
#define BUILD_HAZARDS_H

#include "build/cdna.h"

typedef struct Hazard {
    const CdnaInstruction *first, *second;
    int needed, found; /* wait states between the two */
} Hazard;

/* Follows every path through the function, whether or not a launch would take it. */
bool hazards_find(const CdnaFunction *function, Hazard *hazard);

#endif
