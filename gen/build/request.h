/* What is to be compiled, and what becomes of it. */
#ifndef BUILD_REQUEST_H
#define BUILD_REQUEST_H

#include "emit/library.h"
#include "jit/compiler.h"

typedef struct BuildRequest {
    const LibraryPlan *plan;
    /* The plan is settled first: see build/settle.h. Otherwise it is built as it stands. */
    bool settles;
    const char *output;    /* the folder for sources, host files and objects; NULL writes none */
    EmitOptions options;   /* for that folder */
    const char *templates; /* --templates */
    const char *compiler;  /* --compiler */
    int jobs;
    /* A target with no compiler fails the build. Otherwise it only gets its `missing`. */
    bool need_every_target;
    /* A kernel that does not compile is reported and left without code, and the build goes on. */
    bool keeps_going;
    /* A kernel that lacks a wait state does not fail the build, since the caller looks for those.
     */
    bool allows_hazards;
    /* The next four are for a plan of one target, such as plan_narrowed() gives. If `only` is not
     * NULL, only those kernels are compiled. A NULL among them stands for all helpers. */
    const Plan *const *only;
    size_t only_count;
    const char *arch; /* if not NULL, they are compiled for this, in place of their target's */
    const ckrt_compiler *found; /* if not NULL, the compiler for those kernels */
    /* If not NULL, this is called as each kernel is done, on any thread but never on two at once.
     */
    void (*compiled)(const void *listener);
    const void *listener;
} BuildRequest;

#endif
