/* From a library's plan to code objects: what `build` writes, and `verify`, `run` and `bench` load.
 */
#ifndef BUILD_BUILD_H
#define BUILD_BUILD_H

#include "build/resources.h"
#include "emit/library.h"
#include "jit/compiler.h"

typedef struct BuildRequest {
    const LibraryPlan *plan;
    const char *output;    /* the folder for sources, host files and objects; NULL writes none */
    EmitOptions options;   /* for that folder */
    const char *templates; /* --templates */
    const char *compiler;  /* --compiler */
    int jobs;
    /* A target with no compiler fails the build. Otherwise it only gets its `missing`. */
    bool need_every_target;
    /* A kernel that does not compile is reported and left without code, and the build goes on. */
    bool keeps_going;
    /* If not NULL, only these kernels are compiled, and targets with none of them are left alone.
     * A NULL among them stands for all helpers. */
    const Plan *const *only;
    size_t only_count;
    const char *arch; /* if not NULL, they are compiled for this, in place of their target's */
    const ckrt_compiler *found; /* if not NULL, the compiler for those kernels */
} BuildRequest;

typedef struct BuiltKernel {
    const ckrt_code *code; /* NULL where it was not compiled */
    Resources resources;
    bool reused; /* it came from the cache */
} BuiltKernel;

typedef struct BuiltTarget {
    const TargetPlan *plan;
    const char *missing;  /* why there is no compiler, and what to install; or NULL */
    const char *compiler; /* "clang 22.1.0"; NULL if none was used */
    const char *compiler_path;
    BuiltKernel *kernels; /* in the order of plan->table->kernels */
    /* For ckrt_open(). The table has this one target. Kernels and operations keep their indices,
     * but operations list only the kernels that were compiled. */
    ckrt_table table;
    ckrt_code_list code;
} BuiltTarget;

typedef struct Build {
    BuiltTarget *targets; /* in the order of the plan's */
    size_t target_count;
} Build;

/* How the compiler is looked for. `named` is --compiler, or NULL. */
ckrt_search build_compiler_search(const char *named, ckrt_api api, const char *arch);

/* Emits and compiles, showing progress and errors through `diag`. After a failure, the output
 * folder is as it was. The result lives in the arena. */
Status build_library(Arena *arena, const BuildRequest *request, Diagnostics *diag, Build *build);

#endif
