/* Compiles the kernels of one plan after another, each only once, and reads what came out. */
#ifndef BUILD_COMPILE_H
#define BUILD_COMPILE_H

#include "build/reading.h"
#include "build/request.h"

typedef struct BuiltKernel {
    const ckrt_code *code; /* NULL where it was not compiled */
    Reading reading;
    const char *remarks; /* the lines in which the compiler said more than usual, or NULL */
    bool reused;         /* it came from the cache */
} BuiltKernel;

typedef struct CompiledTarget {
    const ckrt_compiler *compiler; /* NULL if none was wanted, or there is none */
    const char *missing;           /* why there is none, and what to install; or NULL */
    Map kernels;                   /* a BuiltKernel for each name that has been tried */
} CompiledTarget;

typedef struct Compilation {
    /* The caller sets these. */
    Arena *arena;
    const BuildRequest *request;
    Diagnostics *diag;
    Templates *templates;
    bool quiet; /* it does not report a kernel that fails to compile, or trouble with the cache */

    CompiledTarget *targets; /* in the order of the plan's */
    bool noted_cache;
} Compilation;

/* How the compiler is looked for. `named` is --compiler, or NULL. */
ckrt_search build_compiler_search(const char *named, ckrt_api api, const char *arch);

/* Finds the compilers. Every missing one is reported before anything is compiled. */
Status compile_begin(Compilation *compilation);

/* Compiles the wanted kernels that have not been tried yet. The plan has the request's targets. */
Status compile_plan(Compilation *compilation, const LibraryPlan *plan);

/* The result is all zeros for a kernel that has not been compiled. */
BuiltKernel compile_result(const Compilation *compilation, size_t target, const char *kernel);

#endif
