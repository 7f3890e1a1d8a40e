/* Kernels are rendered and compiled in memory, and the output is only written once all have been.
 */
#include "build/build.h"

#include "base/progress.h"
#include "build/resources.h"
#include "emit/kernel/helper.h"
#include "emit/library.h"
#include "emit/templates.h"

#include <string.h>

/* The kernel that a job is for. */
typedef struct Place {
    BuiltTarget *target;
    size_t kernel;
} Place;

typedef struct Builder {
    Arena *arena;
    const BuildRequest *request;
    Diagnostics *diag;
    Templates *templates;
    ckrt_job *jobs;
    Place *places; /* one for each job */
    size_t job_count;
    size_t finished_count;
    Progress progress;
} Builder;

static bool is_wanted(const BuildRequest *request, const TargetPlan *target, size_t index) {
    const Plan *plan = index < target->kernel_count ? target->kernels[index] : NULL;
    bool wanted = request->only == NULL;
    for (size_t i = 0; !wanted && i < request->only_count; ++i) {
        wanted = request->only[i] == plan;
    }
    return wanted;
}

static size_t count_wanted(const BuildRequest *request, const TargetPlan *target) {
    size_t count = 0;
    for (size_t i = 0; i < target->table->kernel_count; ++i) {
        count += is_wanted(request, target, i);
    }
    return count;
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

static const ckrt_compiler *find_compiler(Builder *builder, BuiltTarget *target) {
    const BuildRequest *request = builder->request;
    const ckrt_target *table = target->plan->table;
    const ckrt_search search = build_compiler_search(request->compiler, table->api,
                                                     request->arch ? request->arch : table->arch);
    ckrt_compiler *compiler = ARENA_NEW(builder->arena, ckrt_compiler, 1);
    if (request->found) {
        *compiler = *request->found;
    } else if (ckrt_compiler_find(&search, compiler) != CKRT_OK) {
        target->missing = arena_format(builder->arena, "%s", ckrt_last_error());
        return NULL;
    }
    target->compiler = compiler->name;
    target->compiler_path = compiler->path;
    return compiler;
}

static bool add_jobs(Builder *builder, BuiltTarget *target, const ckrt_compiler *compiler) {
    Arena scratch = {0};
    bool rendered = true;
    const TargetPlan *plan = target->plan;
    for (size_t i = 0; rendered && i < plan->table->kernel_count; ++i) {
        if (!is_wanted(builder->request, plan, i)) {
            continue;
        }
        Text source = {0};
        rendered = emit_source(builder->templates, plan, i, &scratch, &source);
        arena_reset(&scratch);
        builder->places[builder->job_count] = (Place){target, i};
        builder->jobs[builder->job_count++] = (ckrt_job){
            .compiler = compiler,
            .name = plan->table->kernels[i].name,
            .source = text_finish(&source, builder->arena),
        };
    }
    arena_free(&scratch);
    return rendered;
}

/* Every missing compiler is reported before anything is compiled. */
static Status plan_jobs(Builder *builder, Build *build) {
    const BuildRequest *request = builder->request;
    Status status = STATUS_DONE;
    for (size_t i = 0; i < build->target_count; ++i) {
        BuiltTarget *target = &build->targets[i];
        if (count_wanted(request, target->plan) == 0) {
            continue;
        }
        const ckrt_compiler *compiler = find_compiler(builder, target);
        if (compiler == NULL && request->need_every_target) {
            diag_error(builder->diag, NOWHERE, "%s", target->missing);
            status = STATUS_NO_TOOL;
        } else if (compiler != NULL && !add_jobs(builder, target, compiler)) {
            return STATUS_BAD_INPUT;
        }
    }
    return status;
}

static void show_progress(const ckrt_job *job, void *context) {
    (void)job;
    Builder *builder = context;
    progress_show(&builder->progress, "compiling", ++builder->finished_count, builder->job_count,
                  "kernels");
}

static void run_jobs(Builder *builder) {
    ckrt_cache cache = ckrt_cache_open(NULL);
    if (cache.folder < 0) {
        diag_note(builder->diag, NOWHERE, "every kernel is compiled afresh: %s", ckrt_last_error());
    }
    builder->progress = progress_start(builder->diag->stream);
    ckrt_compile_all(&(ckrt_batch){
        .jobs = builder->jobs,
        .count = builder->job_count,
        .cache = &cache,
        .threads = builder->request->jobs,
        .keeps_going = builder->request->keeps_going,
        .finished = show_progress,
        .context = builder,
    });
    progress_clear(&builder->progress);
    for (size_t i = 0; i < builder->job_count; ++i) {
        if (builder->jobs[i].store_error != 0) {
            diag_note(
                builder->diag, NOWHERE,
                "the cache cannot take these kernels: %s; XDG_CACHE_HOME can name another folder",
                strerror(builder->jobs[i].store_error));
            break;
        }
    }
    ckrt_cache_close(&cache);
}

static bool report_failures(const Builder *builder) {
    bool failed = false;
    for (size_t i = 0; i < builder->job_count; ++i) {
        const ckrt_job *job = &builder->jobs[i];
        if (job->status != CKRT_OK) {
            diag_error(builder->diag, NOWHERE, "%s cannot compile %s for %s:", job->compiler->name,
                       job->name, job->compiler->arch);
            fputs(ckrt_object_log(&job->object), builder->diag->stream);
            failed = true;
        }
    }
    if (failed) {
        diag_note(builder->diag, NOWHERE,
                  "`ckgen CONFIG` writes the sources without compiling them");
    }
    return failed;
}

static void show_remarks(const Builder *builder, const ckrt_job *job) {
    Text remarks = {0};
    build_read_remarks(ckrt_object_log(&job->object), &remarks);
    if (remarks.size > 0) {
        diag_note(builder->diag, NOWHERE, "%s says of %s for %s:", job->compiler->name, job->name,
                  job->compiler->arch);
        fputs(text_string(&remarks), builder->diag->stream);
    }
    text_free(&remarks);
}

static bool keep_object(Builder *builder, const ckrt_job *job, Place place) {
    const ckrt_target *table = place.target->plan->table;
    BuiltKernel *kernel = &place.target->kernels[place.kernel];
    show_remarks(builder, job);
    if (!build_read_resources(table->api, &job->object, &kernel->resources)) {
        diag_error(builder->diag, NOWHERE, "%s did not record the registers of %s for %s",
                   job->compiler->name, job->name, table->arch);
        return false;
    }
    ckrt_code *code = ARENA_NEW(builder->arena, ckrt_code, 1);
    *code = (ckrt_code){
        .arch = job->compiler->arch,
        .kernel = job->name,
        .source_hash = ckrt_hash(job->source, strlen(job->source)),
        .bytes = arena_copy(builder->arena, job->object.bytes, job->object.size),
        .size = job->object.size,
    };
    kernel->code = code;
    kernel->reused = job->cached;
    return true;
}

static Status compile_jobs(Builder *builder) {
    run_jobs(builder);
    bool sound = !report_failures(builder) || builder->request->keeps_going;
    for (size_t i = 0; i < builder->job_count; ++i) {
        ckrt_job *job = &builder->jobs[i];
        sound = sound && (job->status != CKRT_OK || keep_object(builder, job, builder->places[i]));
        ckrt_object_free(&job->object);
    }
    return sound ? STATUS_DONE : STATUS_NO_TOOL;
}

static ckrt_operation narrow_operation(Arena *arena, const BuiltTarget *target,
                                       ckrt_operation operation) {
    uint32_t *kernels = ARENA_NEW(arena, uint32_t, operation.kernel_count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < operation.kernel_count; ++i) {
        if (target->kernels[operation.kernels[i]].code != NULL) {
            kernels[count++] = operation.kernels[i];
        }
    }
    for (int input = CKRT_A; input <= CKRT_B; ++input) {
        uint32_t *helper = &operation.prepare[input].helper;
        *helper = *helper != 0 && target->kernels[*helper - 1].code != NULL ? *helper : 0;
    }
    ckrt_pick *picks = ARENA_NEW(arena, ckrt_pick, operation.pick_count);
    uint32_t pick_count = 0;
    for (uint32_t i = 0; i < operation.pick_count; ++i) {
        if (target->kernels[operation.picks[i].kernel].code != NULL) {
            picks[pick_count++] = operation.picks[i];
        }
    }
    operation.picks = picks;
    operation.pick_count = pick_count;
    operation.kernels = kernels;
    operation.kernel_count = count;
    return operation;
}

static void make_table(Arena *arena, const ckrt_table *whole, BuiltTarget *target) {
    ckrt_target *row = ARENA_NEW(arena, ckrt_target, 1);
    *row = *target->plan->table;
    ckrt_kernel *kernels = ARENA_NEW(arena, ckrt_kernel, row->kernel_count);
    ckrt_code *objects = ARENA_NEW(arena, ckrt_code, row->kernel_count);
    for (uint32_t i = 0; i < row->kernel_count; ++i) {
        const ckrt_code *code = target->kernels[i].code;
        kernels[i] = row->kernels[i];
        if (code != NULL) {
            kernels[i].source_hash = code->source_hash;
            objects[target->code.count++] = *code;
        }
    }
    ckrt_operation *operations = ARENA_NEW(arena, ckrt_operation, whole->operation_count);
    for (uint32_t i = 0; i < whole->operation_count; ++i) {
        operations[i] = narrow_operation(arena, target, row->operations[i]);
    }
    row->kernels = kernels;
    row->operations = operations;
    target->code.objects = objects;
    target->table = *whole;
    target->table.targets = row;
    target->table.target_count = 1;
}

static EmitBuilt describe_target(Arena *arena, const BuiltTarget *target) {
    EmitObject *objects = ARENA_NEW(arena, EmitObject, target->plan->table->kernel_count);
    for (size_t i = 0; i < target->plan->table->kernel_count; ++i) {
        const BuiltKernel *kernel = &target->kernels[i];
        if (kernel->code != NULL) {
            objects[i] = (EmitObject){
                .bytes = kernel->code->bytes,
                .size = kernel->code->size,
                .registers = kernel->resources.registers,
                .scalar_registers = kernel->resources.scalar_registers,
                .spilled_registers = kernel->resources.spilled_registers,
                .scratch_bytes = kernel->resources.scratch_bytes,
            };
        }
    }
    return (EmitBuilt){
        .compiler = target->compiler, .compiler_path = target->compiler_path, .objects = objects};
}

static EmitRequest emit_request(const Builder *builder, const EmitBuilt *built) {
    return (EmitRequest){
        .plan = builder->request->plan,
        .templates = builder->templates,
        .folder = builder->request->output,
        .built = built,
        .options = builder->request->options,
    };
}

/* A file in the way is found before anything is compiled. */
static Status rehearse_output(const Builder *builder) {
    const EmitRequest request = emit_request(builder, NULL);
    return request.folder && !request.options.check ? emit_rehearse_build(&request, builder->diag)
                                                    : STATUS_DONE;
}

static Status write_output(const Builder *builder, const Build *build) {
    EmitBuilt *built = ARENA_NEW(builder->arena, EmitBuilt, build->target_count);
    for (size_t i = 0; i < build->target_count; ++i) {
        built[i] = describe_target(builder->arena, &build->targets[i]);
    }
    const EmitRequest request = emit_request(builder, built);
    return emit_library(&request, builder->diag);
}

static void start_build(Builder *builder, Build *build) {
    const LibraryPlan *plan = builder->request->plan;
    Arena *arena = builder->arena;
    size_t kernel_count = 0;
    *build = (Build){ARENA_NEW(arena, BuiltTarget, plan->target_count), plan->target_count};
    for (size_t i = 0; i < plan->target_count; ++i) {
        build->targets[i].plan = &plan->targets[i];
        build->targets[i].kernels =
            ARENA_NEW(arena, BuiltKernel, plan->targets[i].table->kernel_count);
        kernel_count += plan->targets[i].table->kernel_count;
    }
    builder->jobs = ARENA_NEW(arena, ckrt_job, kernel_count);
    builder->places = ARENA_NEW(arena, Place, kernel_count);
}

Status build_library(Arena *arena, const BuildRequest *request, Diagnostics *diag, Build *build) {
    Builder builder = {.arena = arena, .request = request, .diag = diag};
    start_build(&builder, build);
    builder.templates = emit_open_templates(request->templates, diag);
    if (builder.templates == NULL) {
        return STATUS_BAD_INPUT;
    }
    Status status = rehearse_output(&builder);
    status = status == STATUS_DONE ? plan_jobs(&builder, build) : status;
    if (status == STATUS_DONE && builder.job_count > 0) {
        status = compile_jobs(&builder);
    }
    for (size_t i = 0; status == STATUS_DONE && i < build->target_count; ++i) {
        make_table(arena, &request->plan->table, &build->targets[i]);
    }
    if (status == STATUS_DONE && request->output != NULL) {
        status = write_output(&builder, build);
    }
    templates_close(builder.templates);
    return status;
}
