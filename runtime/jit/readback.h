/* Reads a code object for CDNA back. Clang sometimes leaves out a wait state, above all where two
 * paths meet, so neither `ckgen build` nor an opening library takes its word. */
#ifndef CKRT_JIT_READBACK_H
#define CKRT_JIT_READBACK_H

#include "driver/object.h"
#include "jit/cdna.h"

typedef struct ckrt_readback {
    int generation;
    /* This sees each function of the object. It may be NULL. */
    void (*visit)(const ckrt_cdna_function *function, void *context);
    void *context;

    char gap[160]; /* This clause names the first missing wait state, or is empty. */
} ckrt_readback;

/* Checks every function, since a kernel may come with others that prepare or finish its work.
 * After a failure, ckrt_last_error() is a clause that says what cannot be read. */
ckrt_status ckrt_read_back(const ckrt_object *object, ckrt_readback *readback);

#endif
