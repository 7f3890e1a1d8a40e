#include "build/compile.h"

#include "base/progress.h"
#include "emit/kernel/helper.h"

#include <string.h>

/* The kernel that a job is for. */
typedef struct Place {
    const TargetPlan *target;
    size_t kernel;
    BuiltKernel *result;
} Place;

typedef struct Batch {
    Compilation *compilation;
    Arena arena;
    ckrt_job *jobs;
    Place *places; /* one for each job */
    size_t count, finished_count;
    Progress progress;
} Batch;

static bool is_wanted(const BuildRequest *request, const TargetPlan *target, size_t index) {
    const Plan *plan = index < target->kernel_count ? target->kernels[index] : NULL;
    bool wanted = request->only == NULL;
    for (size_t i = 0; !wanted && i < request->only_count; ++i) {
        wanted = request->only[i] == plan;
    }
    return wanted;
}

/* A compiler that the user names serves its own vendor's targets, and leaves the others be. */
ckrt_search build_compiler_search(const char *named, ckrt_api api, const char *arch) {
    const char *const choices[] = {named, ckrt_environment("CKGEN_COMPILER")};
    ckrt_search search = {.api = api, .arch = arch};
    for (size_t i = 0; i < COUNT_OF(choices) && !search.path; ++i) {
        search.path =
            choices[i] != NULL && ckrt_compiler_api(choices[i]) == api ? choices[i] : NULL;
    }
    return search;
}

static CompiledTarget find_compiler(Arena *arena, const BuildRequest *request,
                                    const ckrt_target *table) {
    const ckrt_search search = build_compiler_search(request->compiler, table->api,
                                                     request->arch ? request->arch : table->arch);
    ckrt_compiler *compiler = ARENA_NEW(arena, ckrt_compiler, 1);
    if (request->found) {
        *compiler = *request->found;
    } else if (ckrt_compiler_find(&search, compiler) != CKRT_OK) {
        return (CompiledTarget){.missing = arena_format(arena, "%s", ckrt_last_error())};
    }
    return (CompiledTarget){.compiler = compiler};
}

Status compile_begin(Compilation *compilation) {
    const BuildRequest *request = compilation->request;
    const LibraryPlan *plan = request->plan;
    Status status = STATUS_DONE;
    compilation->targets = ARENA_NEW(compilation->arena, CompiledTarget, plan->target_count);
    for (size_t t = 0; t < plan->target_count; ++t) {
        CompiledTarget *target = &compilation->targets[t];
        *target = find_compiler(compilation->arena, request, plan->targets[t].table);
        if (target->missing && request->need_every_target) {
            diag_error(compilation->diag, NOWHERE, "%s", target->missing);
            status = STATUS_NO_TOOL;
        }
    }
    return status;
}

static bool add_jobs(Batch *batch, CompiledTarget *compiled, const TargetPlan *target) {
    const Compilation *compilation = batch->compilation;
    Arena scratch = {0};
    bool rendered = true;
    for (size_t i = 0; rendered && compiled->compiler && i < target->table->kernel_count; ++i) {
        const char *name = target->table->kernels[i].name;
        if (!is_wanted(compilation->request, target, i) || map_get(&compiled->kernels, name)) {
            continue;
        }
        Text source = {0};
        rendered = emit_source(compilation->templates, target, i, &scratch, &source);
        arena_reset(&scratch);
        BuiltKernel *result = ARENA_NEW(compilation->arena, BuiltKernel, 1);
        map_add(&compiled->kernels, compilation->arena, name, result);
        batch->places[batch->count] = (Place){target, i, result};
        batch->jobs[batch->count++] = (ckrt_job){.compiler = compiled->compiler,
                                                 .name = name,
                                                 .source = text_finish(&source, &batch->arena)};
    }
    arena_free(&scratch);
    return rendered;
}

static void show_progress(const ckrt_job *job, void *context) {
    (void)job;
    Batch *batch = context;
    const BuildRequest *request = batch->compilation->request;
    progress_show(&batch->progress, "compiling", ++batch->finished_count, batch->count, "kernels");
    if (request->compiled) {
        request->compiled(request->listener);
    }
}

static bool may_note_cache(Compilation *compilation) {
    const bool first = !compilation->quiet && !compilation->noted_cache;
    compilation->noted_cache = true;
    return first;
}

static void run_jobs(Batch *batch) {
    Compilation *compilation = batch->compilation;
    ckrt_cache cache = ckrt_cache_open(NULL);
    if (cache.folder < 0 && may_note_cache(compilation)) {
        diag_note(compilation->diag, NOWHERE, "every kernel is compiled afresh: %s",
                  ckrt_last_error());
    }
    batch->progress = progress_start(compilation->diag->stream);
    ckrt_compile_all(&(ckrt_batch){
        .jobs = batch->jobs,
        .count = batch->count,
        .cache = &cache,
        .threads = compilation->request->jobs,
        .keeps_going = compilation->request->keeps_going,
        .finished = show_progress,
        .context = batch,
    });
    progress_clear(&batch->progress);
    for (size_t i = 0; i < batch->count; ++i) {
        if (batch->jobs[i].store_error != 0 && may_note_cache(compilation)) {
            diag_note(
                compilation->diag, NOWHERE,
                "the cache cannot take these kernels: %s; XDG_CACHE_HOME can name another folder",
                strerror(batch->jobs[i].store_error));
        }
    }
    ckrt_cache_close(&cache);
}

static bool report_failures(const Batch *batch) {
    Diagnostics *diag = batch->compilation->diag;
    bool failed = false;
    for (const ckrt_job *job = batch->jobs; job < batch->jobs + batch->count; ++job) {
        if (job->status != CKRT_OK) {
            diag_error(diag, NOWHERE, "%s cannot compile %s for %s:", job->compiler->name,
                       job->name, job->compiler->arch);
            fputs(ckrt_object_log(&job->object), diag->stream);
            failed = true;
        }
    }
    if (failed) {
        diag_note(diag, NOWHERE, "`ckgen CONFIG` writes the sources without compiling them");
    }
    return failed;
}

static bool keep_object(const Compilation *compilation, const ckrt_job *job, Place place) {
    Arena *arena = compilation->arena;
    BuiltKernel *kernel = place.result;
    const char *fault =
        reading_take(arena, place.target, place.kernel, &job->object, &kernel->reading);
    if (fault) {
        diag_error(compilation->diag, NOWHERE, "cannot read what %s made of %s for %s: %s",
                   job->compiler->name, job->name, job->compiler->arch, fault);
        return false;
    }
    Text remarks = {0};
    build_read_remarks(ckrt_object_log(&job->object), &remarks);
    kernel->remarks = remarks.size > 0 ? text_finish(&remarks, arena) : NULL;
    ckrt_code *code = ARENA_NEW(arena, ckrt_code, 1);
    *code = (ckrt_code){
        .arch = job->compiler->arch,
        .kernel = job->name,
        .source_hash = ckrt_hash(job->source, strlen(job->source)),
        .bytes = arena_copy(arena, job->object.bytes, job->object.size),
        .size = job->object.size,
        .ptx = job->object.ptx ? arena_format(arena, "%s", job->object.ptx) : NULL,
    };
    kernel->code = code;
    kernel->reused = job->cached;
    return true;
}

static Status compile_jobs(Batch *batch) {
    const Compilation *compilation = batch->compilation;
    run_jobs(batch);
    bool sound = compilation->quiet || !report_failures(batch) || compilation->request->keeps_going;
    for (size_t i = 0; i < batch->count; ++i) {
        ckrt_job *job = &batch->jobs[i];
        sound =
            sound && (job->status != CKRT_OK || keep_object(compilation, job, batch->places[i]));
        ckrt_object_free(&job->object);
    }
    return sound ? STATUS_DONE : STATUS_NO_TOOL;
}

Status compile_plan(Compilation *compilation, const LibraryPlan *plan) {
    Batch batch = {.compilation = compilation};
    size_t most = 0;
    for (size_t t = 0; t < plan->target_count; ++t) {
        most += plan->targets[t].table->kernel_count;
    }
    batch.jobs = ARENA_NEW(&batch.arena, ckrt_job, most);
    batch.places = ARENA_NEW(&batch.arena, Place, most);
    bool rendered = true;
    for (size_t t = 0; rendered && t < plan->target_count; ++t) {
        rendered = add_jobs(&batch, &compilation->targets[t], &plan->targets[t]);
    }
    const Status status = !rendered         ? STATUS_BAD_INPUT
                          : batch.count > 0 ? compile_jobs(&batch)
                                            : STATUS_DONE;
    arena_free(&batch.arena);
    return status;
}

BuiltKernel compile_result(const Compilation *compilation, size_t target, const char *kernel) {
    const BuiltKernel *result = map_get(&compilation->targets[target].kernels, kernel);
    return result ? *result : (BuiltKernel){0};
}
