/* Where an opening library's code objects come from: the program, the cache, or a compiler. */
#include "ckrt_library.h"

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

/* Leaves a job for each kernel that is not embedded. */
static ckrt_status take_embedded(ckrt_library *library, const ckrt_code_list *code, ckrt_job *jobs,
                                 size_t *count) {
    const ckrt_target *target = library->target;
    for (uint32_t i = 0; i < target->kernel_count; ++i) {
        const ckrt_kernel *kernel = &target->kernels[i];
        if (!library->slots[i].used) {
            continue;
        }
        const ckrt_code *embedded = find_embedded(code, library->arch, kernel);
        if (embedded != NULL) {
            ckrt_status status =
                ckrt_object_take(&library->slots[i].object, embedded->bytes, embedded->size);
            if (status != CKRT_OK) {
                return ckrt_fail(status, "the embedded %s: %s", kernel->name, ckrt_last_error());
            }
        } else if (kernel->source != NULL) {
            jobs[(*count)++] = (ckrt_job){.name = kernel->name, .source = kernel->source, .tag = i};
        } else {
            return ckrt_fail(CKRT_NO_COMPILER,
                             "%s has neither a source nor an up-to-date code object for %s; run "
                             "`ckgen build` again",
                             kernel->name, library->arch);
        }
    }
    return CKRT_OK;
}

/* With no compiler to prefer, any compiler's object will do. `why` says why there is none. */
static ckrt_status take_cached(const ckrt_cache *cache, const char *arch, ckrt_job *jobs,
                               size_t count, const char *why) {
    for (size_t i = 0; i < count; ++i) {
        if (!ckrt_cache_find_any(cache, arch, jobs[i].source, &jobs[i].object)) {
            return ckrt_fail(CKRT_NO_COMPILER,
                             "%s is neither embedded for %s (`ckgen build` does that) nor cached, "
                             "and %s",
                             jobs[i].name, arch, why);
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
                                  const ckrt_cache *cache, ckrt_job *jobs, size_t count) {
    const ckrt_driver *driver = library->device.driver;
    const char *arch = library->arch;
    if (options->never_compile) {
        return take_cached(cache, arch, jobs, count, "options.never_compile is set");
    }
    ckrt_search search = {
        .api = library->target->api,
        .arch = arch,
        .path = options->compiler != NULL ? options->compiler : ckrt_environment("CKRT_COMPILER"),
        .libraries_first = true,
        .driver_file = ckrt_library_file(driver->library, driver->backend->witness),
    };
    ckrt_compiler compiler;
    ckrt_status status = ckrt_compiler_find(&search, &compiler);
    if (status == CKRT_NO_COMPILER && search.path == NULL) {
        return take_cached(cache, arch, jobs, count, ckrt_last_error());
    }
    return status == CKRT_OK ? compile_missing(&compiler, cache, jobs, count) : status;
}

ckrt_status ckrt_gather_objects(ckrt_library *library, const ckrt_code_list *code,
                                const ckrt_options *options) {
    ckrt_job *jobs = calloc((size_t)library->target->kernel_count + 1, sizeof *jobs);
    if (jobs == NULL) {
        return ckrt_fail(CKRT_NO_MEMORY, "out of memory");
    }
    size_t count = 0;
    ckrt_status status = take_embedded(library, code, jobs, &count);
    if (status == CKRT_OK && count > 0) {
        ckrt_cache cache = ckrt_cache_open(options->cache);
        status = supply_missing(library, options, &cache, jobs, count);
        ckrt_cache_close(&cache);
    }
    for (size_t i = 0; i < count; ++i) {
        library->slots[jobs[i].tag].object = jobs[i].object;
    }
    free(jobs);
    return status;
}
