/* Kernels are rendered and compiled in memory, and the output is only written once all have been.
 */
#include "build/build.h"

#include "build/settle.h"
#include "emit/templates.h"

static void narrow_helper(const BuiltTarget *target, uint32_t *helper) {
    *helper = *helper != 0 && target->kernels[*helper - 1].code != NULL ? *helper : 0;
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
        narrow_helper(target, &operation.prepare[input].helper);
    }
    for (int i = 0; i < CKRT_LAYER_HELPERS; ++i) {
        narrow_helper(target, &operation.layer.helpers[i]);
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
                .ptx = kernel->code->ptx,
                .registers = kernel->reading.resources.registers,
                .scalar_registers = kernel->reading.resources.scalar_registers,
                .spilled_registers = kernel->reading.resources.spilled_registers,
                .scratch_bytes = kernel->reading.resources.scratch_bytes,
                .accumulator_moves = kernel->reading.loop.accumulator_moves,
            };
        }
    }
    return (EmitBuilt){
        .compiler = target->compiler, .compiler_path = target->compiler_path, .objects = objects};
}

static EmitRequest emit_request(const Compilation *compilation, const LibraryPlan *plan,
                                const EmitBuilt *built) {
    return (EmitRequest){
        .plan = plan,
        .templates = compilation->templates,
        .folder = compilation->request->output,
        .built = built,
        .options = compilation->request->options,
    };
}

/* A file in the way is found before anything is compiled. */
static Status rehearse_output(const Compilation *compilation) {
    const EmitRequest request = emit_request(compilation, compilation->request->plan, NULL);
    return request.folder && !request.options.check
               ? emit_rehearse_build(&request, compilation->diag)
               : STATUS_DONE;
}

static Status write_output(const Compilation *compilation, const Build *build) {
    EmitBuilt *built = ARENA_NEW(compilation->arena, EmitBuilt, build->target_count);
    for (size_t i = 0; i < build->target_count; ++i) {
        built[i] = describe_target(compilation->arena, &build->targets[i]);
    }
    const EmitRequest request = emit_request(compilation, build->plan, built);
    return emit_library(&request, compilation->diag);
}

static BuiltTarget gather_target(const Compilation *compilation, const LibraryPlan *plan,
                                 size_t t) {
    const ckrt_compiler *compiler = compilation->targets[t].compiler;
    const ckrt_target *table = plan->targets[t].table;
    BuiltTarget target = {.plan = &plan->targets[t],
                          .missing = compilation->targets[t].missing,
                          .compiler = compiler ? compiler->name : NULL,
                          .compiler_path = compiler ? compiler->path : NULL,
                          .kernels =
                              ARENA_NEW(compilation->arena, BuiltKernel, table->kernel_count)};
    for (uint32_t i = 0; i < table->kernel_count; ++i) {
        target.kernels[i] = compile_result(compilation, t, table->kernels[i].name);
    }
    make_table(compilation->arena, &plan->table, &target);
    return target;
}

/* Passes the compiler's remarks on. Returns whether every kernel may be used. */
static bool review_target(const Compilation *compilation, const BuiltTarget *target) {
    Diagnostics *diag = compilation->diag;
    bool usable = true;
    for (uint32_t i = 0; i < target->plan->table->kernel_count; ++i) {
        const BuiltKernel *kernel = &target->kernels[i];
        if (kernel->remarks) {
            diag_note(diag, NOWHERE, "%s says of %s for %s:", target->compiler,
                      kernel->code->kernel, kernel->code->arch);
            fputs(kernel->remarks, diag->stream);
        }
        if (kernel->reading.hazard && !compilation->request->allows_hazards) {
            diag_error(diag, NOWHERE, "as %s compiles it for %s, %s can give wrong results: %s",
                       target->compiler, kernel->code->arch, kernel->code->kernel,
                       kernel->reading.hazard);
            usable = false;
        }
    }
    return usable;
}

static Status gather(const Compilation *compilation, Build *build) {
    bool usable = true;
    build->target_count = build->plan->target_count;
    build->targets = ARENA_NEW(compilation->arena, BuiltTarget, build->target_count);
    for (size_t t = 0; t < build->target_count; ++t) {
        build->targets[t] = gather_target(compilation, build->plan, t);
        usable &= review_target(compilation, &build->targets[t]);
    }
    if (!usable) {
        diag_note(compilation->diag, NOWHERE,
                  "only kernel keys on auto can move; change those in the config, renew a tuning "
                  "file with `ckgen tune --restart`, or use another compiler");
    }
    return usable ? STATUS_DONE : STATUS_NO_TOOL;
}

/* Whatever the status, the caller closes the templates. */
static Status compile_library(Compilation *compilation, const LibraryPlan **plan) {
    const BuildRequest *request = compilation->request;
    *plan = request->plan;
    compilation->templates = emit_open_templates(request->templates, compilation->diag);
    Status status = compilation->templates ? rehearse_output(compilation) : STATUS_BAD_INPUT;
    status = status == STATUS_DONE ? compile_begin(compilation) : status;
    return status != STATUS_DONE ? status
           : request->settles    ? settle_plan(compilation, plan)
                                 : compile_plan(compilation, *plan);
}

Status build_library(Arena *arena, const BuildRequest *request, Diagnostics *diag, Build *build) {
    Compilation compilation = {.arena = arena, .request = request, .diag = diag};
    *build = (Build){0};
    Status status = compile_library(&compilation, &build->plan);
    status = status == STATUS_DONE ? gather(&compilation, build) : status;
    if (status == STATUS_DONE && request->output != NULL) {
        status = write_output(&compilation, build);
    }
    templates_close(compilation.templates);
    return status;
}

Status build_settled_plan(Arena *arena, const BuildRequest *request, Diagnostics *diag,
                          const LibraryPlan **plan) {
    BuildRequest own = *request;
    own.settles = own.keeps_going = true;
    Compilation compilation = {.arena = arena, .request = &own, .diag = diag, .quiet = true};
    const Status status = compile_library(&compilation, plan);
    templates_close(compilation.templates);
    return status;
}
