/* From a library's plan to code objects: what `build` writes, and `verify`, `run` and `bench` load.
 */
#ifndef BUILD_BUILD_H
#define BUILD_BUILD_H

#include "build/compile.h"

typedef struct BuiltTarget {
    const TargetPlan *plan;
    const char *missing;  /* why there is no compiler, and what to install; or NULL */
    const char *compiler; /* "clang 22.1.0"; NULL if none was used */
    const char *compiler_path;
    BuiltKernel *kernels; /* in the order of plan->table->kernels */
    /* This is for ckrt_open(), and has this one target. Kernels and operations keep their indices,
     * but operations list only the kernels that were compiled. */
    ckrt_table table;
    ckrt_code_list code;
} BuiltTarget;

typedef struct Build {
    const LibraryPlan *plan; /* the request's, or the one that it settled into */
    BuiltTarget *targets;    /* in the order of the plan's */
    size_t target_count;
} Build;

/* Emits and compiles, showing progress and errors through `diag`. After a failure, the output
 * folder is as it was. The result lives in the arena. */
Status build_library(Arena *arena, const BuildRequest *request, Diagnostics *diag, Build *build);

/* Gives only the plan that a build would settle into, and writes nothing. A kernel that does not
 * compile stays in the plan unreported, so that it fails only those who load it. */
Status build_settled_plan(Arena *arena, const BuildRequest *request, Diagnostics *diag,
                          const LibraryPlan **plan);

#endif
