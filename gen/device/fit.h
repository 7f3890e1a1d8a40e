/* Whether a type holds a user's numbers. A float may be rounded, and nothing else may change. */
#ifndef DEVICE_FIT_H
#define DEVICE_FIT_H

#include "base/diag.h"
#include "device/npy.h"
#include "problem/problem.h"

/* A scale multiplies other numbers, so one that is not 0 must not round to 0 either. */
typedef enum FitRole { FIT_ELEMENT, FIT_SCALE, FIT_EXACT } FitRole;

/* An input of an epilogue whose integer result has to be exact must keep its whole numbers. */
static inline FitRole fit_epilogue_role(const Problem *problem, FitRole otherwise) {
    return !problem->types[CKRT_C]->exponent_bits && problem->real->bits == 64 ? FIT_EXACT
                                                                               : otherwise;
}

/* Returns NULL, or a clause that says why the type cannot hold the value. */
const char *fit_fault(Arena *arena, const ElementType *type, FitRole role, double value);

/* Reports the first element that the type cannot hold, by its index in the array. */
bool fit_check_array(Arena *arena, const char *path, const char *name, const NpyArray *array,
                     const ElementType *type, FitRole role, Diagnostics *diag);

#endif
