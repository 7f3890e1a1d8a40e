/* From a kernel's source to its code object: finding a compiler, running it, and the disk cache.
 * Both `ckgen build` and an opening library come through here, so they make the same objects. */
#ifndef CKRT_JIT_COMPILER_H
#define CKRT_JIT_COMPILER_H

#include "driver/object.h"
#include "jit/hash.h"
#include "jit/process.h"

/* Compilers. */

typedef enum ckrt_compiler_kind {
    CKRT_CLANG,
    CKRT_HIPCC,
    CKRT_HIPRTC,
    CKRT_NVCC,
    CKRT_NVRTC,
} ckrt_compiler_kind;

/* A compiler, set up for one arch. It needs no closing: a library stays loaded. */
typedef struct ckrt_compiler {
    ckrt_compiler_kind kind;
    char arch[32];
    char name[96];     /* "clang 22.1.8", "hipRTC 6.3 (clang 19.1.7)" */
    char version[512]; /* as it reports itself */
    int major, minor;  /* of clang, or of CUDA */
    char path[CKRT_PATH_BYTES];
    void *library;
    bool skips_header; /* hipRTC can leave out the header that it otherwise parses first */
} ckrt_compiler;

typedef struct ckrt_search {
    ckrt_api api;
    const char *arch;
    /* A program (a path, or a name on PATH), or the library of hipRTC or NVRTC. If it is given,
     * nothing else is tried. */
    const char *path;
    bool libraries_first; /* prefer hipRTC and NVRTC to programs */
    /* If not NULL, the objects are for its driver. That rules out a later major release of CUDA,
     * and the hipRTC of any other installation. */
    const ckrt_device *device;
} ckrt_search;

/* Whose kernels a compiler is for, going by its file's name. */
ckrt_api ckrt_compiler_api(const char *path);

/* The newest compiler that works for the arch. CKRT_NO_COMPILER's sentence says what was tried, and
 * what to install. With CKRT_COMPILE_FAILED there is a compiler, and the sentence says what on this
 * machine keeps it from running. */
ckrt_status ckrt_compiler_find(const ckrt_search *search, ckrt_compiler *compiler);

/* Whether its objects come with PTX. An arch that ends in a letter has instructions that later
 * chips lack. */
bool ckrt_compiler_keeps_ptx(const ckrt_compiler *compiler);

/* Covers everything but the source that decides an object's bytes. */
ckrt_digest ckrt_compiler_identity(const ckrt_compiler *compiler);

/* `name` is the kernel's. After a failure, the object's log holds the whole reason. */
ckrt_status ckrt_compile(const ckrt_compiler *compiler, const char *name, const char *source,
                         ckrt_object *object);

/* The cache. Trouble with it is never an error: the kernel is compiled again. */

typedef struct ckrt_cache {
    int folder; /* -1 where there is none, or it is not safe */
} ckrt_cache;

/* Opens the given folder; with NULL, $XDG_CACHE_HOME/ckgen or ~/.cache/ckgen. If the cache cannot
 * be used, ckrt_last_error() says why. */
ckrt_cache ckrt_cache_open(const char *given);
void ckrt_cache_close(ckrt_cache *cache);
bool ckrt_cache_find(const ckrt_cache *cache, const ckrt_compiler *compiler, const char *source,
                     ckrt_object *object);
/* The newest sound object that the device can load, whichever compiler made it. It leaves
 * ckrt_last_error() alone. */
bool ckrt_cache_find_any(const ckrt_cache *cache, const ckrt_device *device, const char *arch,
                         const char *source, ckrt_object *object);
/* Returns 0, or the errno value for which the object was not stored. With no cache, it is 0. */
int ckrt_cache_store(const ckrt_cache *cache, const ckrt_compiler *compiler, const char *source,
                     const ckrt_object *object);

/* Many kernels at once. */

typedef struct ckrt_job {
    const ckrt_compiler *compiler;
    const char *name;
    const char *source;
    size_t tag; /* the caller's */

    ckrt_status status;
    bool cached;
    int store_error;    /* from ckrt_cache_store() */
    ckrt_object object; /* the caller frees it */
} ckrt_job;

typedef struct ckrt_batch {
    ckrt_job *jobs;
    size_t count;
    const ckrt_cache *cache;
    int threads;
    bool keeps_going; /* after a failure */
    /* Called as each job ends, on any thread, but never on two at once. May be NULL. */
    void (*finished)(const ckrt_job *job, void *context);
    void *context;
} ckrt_batch;

/* Takes each job's object from the cache, or compiles and stores it. Unless the batch keeps going,
 * no job starts after a failure, and those that are left keep CKRT_OK and an empty object. */
void ckrt_compile_all(const ckrt_batch *batch);

#endif
