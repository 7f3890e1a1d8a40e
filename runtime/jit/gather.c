/* Where an opening library's code objects come from: the program, the cache, or a compiler. */
#include "driver/library.h"
#include "jit/compiler.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Several processes often open a library at once, one for each GPU. */
enum { MOST_OPENING_THREADS = 8 };

static const ckrt_code *find_embedded(const ckrt_code_list *code, const char *arch,
                                      const ckrt_kernel *kernel) {
    for (size_t i = 0; code != NULL && i < code->count; ++i) {
        const ckrt_code *object = &code->objects[i];
        if (object->source_hash == kernel->source_hash && strcmp(object->arch, arch) == 0 &&
            strcmp(object->kernel, kernel->name) == 0) {
            return object;
        }
    }
    return NULL;
}

/* The kernels that have no embedded object which the driver can load. */
typedef struct ckrt_missing {
    ckrt_job *jobs;
    size_t count;
    const char *too_new; /* one whose embedded object is for a later driver, or NULL */
    int needed_release;  /* by that object */
    char no_cache[512];  /* why the cache cannot be used, in brackets; or "" */
} ckrt_missing;

static ckrt_status take_embedded(ckrt_library *library, const ckrt_code *embedded,
                                 ckrt_object *object, ckrt_missing *missing) {
    const ckrt_status status = ckrt_object_take(object, embedded->bytes, embedded->size);
    if (status != CKRT_OK) {
        return ckrt_fail(status, "the embedded %s: %s", embedded->kernel, ckrt_last_error());
    }
    if (!ckrt_device_has(&library->device, ckrt_object_needs(object))) {
        missing->too_new = embedded->kernel;
        missing->needed_release = ckrt_object_needs(object);
        ckrt_object_free(object);
    }
    return CKRT_OK;
}

static ckrt_status list_missing(ckrt_library *library, const ckrt_code_list *code,
                                ckrt_missing *missing) {
    const ckrt_target *target = library->target;
    for (uint32_t i = 0; i < target->kernel_count; ++i) {
        const ckrt_kernel *kernel = &target->kernels[i];
        ckrt_slot *slot = &library->slots[i];
        const ckrt_code *embedded = slot->used ? find_embedded(code, library->arch, kernel) : NULL;
        const ckrt_status status =
            embedded != NULL ? take_embedded(library, embedded, &slot->object, missing) : CKRT_OK;
        if (status != CKRT_OK) {
            return status;
        }
        if (!slot->used || slot->object.bytes != NULL) {
            continue;
        }
        if (kernel->source == NULL) {
            return ckrt_fail(CKRT_NO_COMPILER,
                             "%s has neither a source nor an up-to-date code object for %s; run "
                             "`ckgen build` again",
                             kernel->name, library->arch);
        }
        missing->jobs[missing->count++] =
            (ckrt_job){.name = kernel->name, .source = kernel->source, .tag = i};
    }
    return CKRT_OK;
}

/* With no compiler to prefer, any compiler's object will do. `status` and `why` say why there is
 * none. */
static ckrt_status take_cached(const ckrt_library *library, const ckrt_cache *cache,
                               const ckrt_missing *missing, ckrt_status status, const char *why) {
    for (ckrt_job *job = missing->jobs; job < missing->jobs + missing->count; ++job) {
        if (ckrt_cache_find_any(cache, &library->device, library->arch, job->source,
                                &job->object)) {
            continue;
        }
        return missing->too_new != NULL
                   ? ckrt_fail(status, "nothing older is cached%s, and %s", missing->no_cache, why)
                   : ckrt_fail(status,
                               "%s is neither embedded for %s (`ckgen build` does that) nor "
                               "cached%s, and %s",
                               job->name, library->arch, missing->no_cache, why);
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

static ckrt_status blame_driver(const ckrt_device *device, const ckrt_missing *missing,
                                ckrt_status status) {
    const char *vendor = device->api == CKRT_API_CUDA ? "CUDA" : "ROCm";
    return ckrt_fail(
        status,
        "the embedded %s needs a driver for %s %d.%d, and this one is for %d.%d: update "
        "the driver, or run `ckgen build` with a compiler of %s %d.%d. No other object "
        "can be had here: %s",
        missing->too_new, vendor, missing->needed_release / 100, missing->needed_release % 100,
        device->release / 100, device->release % 100, vendor, device->release / 100,
        device->release % 100, ckrt_last_error());
}

ckrt_status ckrt_gather_objects(ckrt_library *library, const ckrt_code_list *code,
                                const ckrt_options *options) {
    ckrt_missing missing = {
        .jobs = calloc((size_t)library->target->kernel_count + 1, sizeof *missing.jobs)};
    if (missing.jobs == NULL) {
        return ckrt_fail(CKRT_NO_MEMORY, "out of memory");
    }
    ckrt_status status = list_missing(library, code, &missing);
    if (status == CKRT_OK && missing.count > 0) {
        ckrt_cache cache = ckrt_cache_open(options->cache);
        if (cache.folder < 0) {
            ckrt_append(missing.no_cache, sizeof missing.no_cache, " (%s)", ckrt_last_error());
        }
        status = supply_missing(library, options, &cache, &missing);
        ckrt_cache_close(&cache);
    }
    for (size_t i = 0; i < missing.count; ++i) {
        library->slots[missing.jobs[i].tag].object = missing.jobs[i].object;
    }
    free(missing.jobs);
    return status != CKRT_OK && missing.too_new != NULL
               ? blame_driver(&library->device, &missing, status)
               : status;
}
