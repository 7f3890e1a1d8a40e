/* Supplies an opening library with the code objects that it lacks, from the cache or a compiler. */
#include "driver/library.h"
#include "jit/compiler.h"
#include "jit/readback.h"

#include <stdlib.h>
#include <unistd.h>

/* Several processes often open a library at once, one for each GPU. */
enum { MOST_OPENING_THREADS = 8 };

/* The kernels that have no embedded code. */
typedef struct ckrt_missing {
    ckrt_job *jobs;
    size_t count;
    char no_cache[512]; /* why the cache cannot be used, in brackets; or "" */
} ckrt_missing;

static void list_missing(const ckrt_library *library, ckrt_missing *missing) {
    for (uint32_t i = 0; i < library->target->kernel_count; ++i) {
        const ckrt_kernel *kernel = &library->target->kernels[i];
        const ckrt_slot *slot = &library->slots[i];
        if (slot->used && slot->object.bytes == NULL && slot->ptx == NULL) {
            missing->jobs[missing->count++] =
                (ckrt_job){.name = kernel->name, .source = kernel->source, .tag = i};
        }
    }
}

/* With no compiler to prefer, any compiler's object will do. `status` and `why` say why there is
 * none. */
static ckrt_status take_cached(const ckrt_library *library, const ckrt_cache *cache,
                               const ckrt_missing *missing, ckrt_status status, const char *why) {
    for (ckrt_job *job = missing->jobs; job < missing->jobs + missing->count; ++job) {
        if (!ckrt_cache_find_any(cache, &library->device, library->arch, job->source,
                                 &job->object)) {
            return ckrt_fail(status,
                             "%s is neither embedded for %s (`ckgen build` does that) nor "
                             "cached%s, and %s",
                             job->name, library->arch, missing->no_cache, why);
        }
    }
    return CKRT_OK;
}

static ckrt_status compile_missing(const ckrt_compiler *compiler, const ckrt_cache *cache,
                                   ckrt_job *jobs, size_t count) {
    for (size_t i = 0; i < count; ++i) {
        jobs[i].compiler = compiler;
    }
    long processors = sysconf(_SC_NPROCESSORS_ONLN);
    ckrt_compile_all(&(ckrt_batch){
        .jobs = jobs,
        .count = count,
        .cache = cache,
        .threads = processors < MOST_OPENING_THREADS ? (int)processors : MOST_OPENING_THREADS,
    });
    for (size_t i = 0; i < count; ++i) {
        if (jobs[i].status != CKRT_OK) {
            return ckrt_fail(jobs[i].status, "%s cannot compile %s for %s:\n%s", compiler->name,
                             jobs[i].name, compiler->arch, ckrt_object_log(&jobs[i].object));
        }
    }
    return CKRT_OK;
}

static ckrt_status supply_missing(const ckrt_library *library, const ckrt_options *options,
                                  const ckrt_cache *cache, const ckrt_missing *missing) {
    if (options->never_compile) {
        return take_cached(library, cache, missing, CKRT_NO_COMPILER,
                           "options.never_compile is set");
    }
    const ckrt_search search = {
        .api = library->target->api,
        .arch = library->arch,
        .path = options->compiler != NULL ? options->compiler : ckrt_environment("CKRT_COMPILER"),
        .libraries_first = true,
        .device = &library->device,
    };
    ckrt_compiler compiler;
    const ckrt_status status = ckrt_compiler_find(&search, &compiler);
    if (status == CKRT_OK) {
        return compile_missing(&compiler, cache, missing->jobs, missing->count);
    }
    return search.path == NULL ? take_cached(library, cache, missing, status, ckrt_last_error())
                               : status;
}

static ckrt_status check_wait_states(const ckrt_target *target, const ckrt_job *job) {
    ckrt_readback readback = {.generation = (int)target->cdna_generation};
    const ckrt_status status = ckrt_read_back(&job->object, &readback);
    if (status != CKRT_OK) {
        return ckrt_fail(status, "cannot check %s: %s", job->name, ckrt_last_error());
    }
    return readback.gap[0] == '\0'
               ? CKRT_OK
               : ckrt_fail(CKRT_COMPILE_FAILED,
                           "as it was compiled for %s, %s can give wrong results: %s; `ckgen "
                           "build` takes another kernel where a key is on auto",
                           target->arch, job->name, readback.gap);
}

ckrt_status ckrt_jit(ckrt_library *library, const ckrt_options *options) {
    ckrt_missing missing = {
        .jobs = calloc((size_t)library->target->kernel_count + 1, sizeof *missing.jobs)};
    if (missing.jobs == NULL) {
        return ckrt_fail(CKRT_NO_MEMORY, "out of memory");
    }
    ckrt_status status = CKRT_OK;
    list_missing(library, &missing);
    if (missing.count > 0) {
        ckrt_cache cache = ckrt_cache_open(options->cache);
        if (cache.folder < 0) {
            ckrt_append(missing.no_cache, sizeof missing.no_cache, " (%s)", ckrt_last_error());
        }
        status = supply_missing(library, options, &cache, &missing);
        ckrt_cache_close(&cache);
    }
    for (size_t i = 0; i < missing.count; ++i) {
        library->slots[missing.jobs[i].tag].object = missing.jobs[i].object;
        if (status == CKRT_OK && library->target->cdna_generation != 0) {
            status = check_wait_states(library->target, &missing.jobs[i]);
        }
    }
    free(missing.jobs);
    return status;
}
