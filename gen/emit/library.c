/* Renders one kernel at a time, and streams it to every file that holds a part of it. */
#include "emit/library.h"

#include "base/files.h"
#include "emit/binding.h"
#include "emit/emitter.h"
#include "emit/host/host.h"
#include "emit/host/literal.h"
#include "emit/host/vendor.h"
#include "emit/kernel/helper.h"
#include "emit/manifests.h"

#include <inttypes.h>
#include <string.h>

static Value *target_globals(Emitter *emitter, size_t target) {
    Value *globals = emitter_globals(emitter);
    value_set_string(globals, "arch", emitter->plan->targets[target].target->name);
    return globals;
}

static Value *kernel_globals(Emitter *emitter, size_t t, size_t kernel) {
    const TargetPlan *target = &emitter->plan->targets[t];
    Value *globals = target_globals(emitter, t);
    value_set_string(globals, "index", host_kernel_index(&emitter->scratch, target, kernel));
    value_set_string(globals, "kernel_name", plan_kernel_name(target, kernel));
    return globals;
}

static Value *operation_globals(Emitter *emitter, size_t operation) {
    Value *globals = emitter_globals(emitter);
    value_set_string(
        globals, "index",
        host_operation_index(&emitter->scratch, &emitter->plan->config->operations[operation]));
    return globals;
}

static void set_literal(Emitter *emitter, Value *globals, const void *bytes, size_t size) {
    text_clear(&emitter->literal);
    literal_spell(&emitter->literal, bytes, size);
    value_set_string(globals, "literal", text_string(&emitter->literal));
}

/* NAME and the suffix. These are the files that a build compiles, and so the depfile's targets. */
static const char *host_path(Emitter *emitter, const char *suffix) {
    Arena *arena = &emitter->arena;
    const char *path = arena_format(arena, "%s%s", emitter->plan->config->name, suffix);
    path_list_add(arena, &emitter->depfile.targets,
                  files_join(arena, emitter->request->folder, path));
    return path;
}

static HostFile open_host_file(Emitter *emitter, const char *template_path, const char *suffix) {
    const char *path = host_path(emitter, suffix);
    return (HostFile){.template_path = template_path, .file = output_open(emitter->output, path)};
}

/* Returns the hash of the text that embeds it. */
static uint64_t write_object(Emitter *emitter, const EmitObject *object, const KernelPaths *paths,
                             Value *globals) {
    if (paths->object) {
        output_put(emitter->output, paths->object, object->bytes, object->size);
    }
    Part part;
    const HostFile file = emitter_begin_part(emitter, &part, emitter->code, paths->code_part);
    value_set_int(globals, "size", (int64_t)object->size);
    set_literal(emitter, globals, object->bytes, object->size);
    emitter_write(emitter, file, "object_begin", globals);
    if (object->ptx) {
        set_literal(emitter, globals, object->ptx, strlen(object->ptx));
        emitter_write(emitter, file, "ptx", globals);
    }
    emitter_write(emitter, file, "object_end", globals);
    return emitter_end_part(emitter, &part);
}

static void write_kernel(Emitter *emitter, size_t t, size_t k) {
    const TargetPlan *target = &emitter->plan->targets[t];
    Text *source = &emitter->source;
    text_clear(source);
    if (!emit_source(emitter->request->templates, target, k, &emitter->scratch, source)) {
        emitter->failed = true;
        return;
    }
    emitter->digests[t][k] = ckrt_sha256(text_string(source), source->size);

    Value *globals = kernel_globals(emitter, t, k);
    const KernelPaths paths = emitter_kernel_paths(emitter, t, k);
    const EmitObject *object = emitter_object(emitter, t, k);
    value_set_format(globals, "hash", "0x%016" PRIx64, emitter_short_hash(&emitter->digests[t][k]));
    value_set_bool(globals, "embedded", object != NULL);
    if (paths.source) {
        output_put(emitter->output, paths.source, source->bytes, source->size);
    }
    if (object) {
        value_set_format(globals, "code_hash", "%016" PRIx64,
                         write_object(emitter, object, &paths, globals));
    } else {
        emitter->quotes_sources = true;
        set_literal(emitter, globals, source->bytes, source->size);
    }
    if (k < target->kernel_count) {
        const Plan *plan = plan_kernel(&emitter->scratch, target, k);
        host_kernel(&emitter->scratch, &plan->entry, plan->problem->operand_count, globals);
    } else {
        host_kernel(&emitter->scratch, &target->helpers[k - target->kernel_count].entry, 0,
                    globals);
    }
    Part part;
    const HostFile file = emitter_begin_part(emitter, &part, emitter->table, paths.row_part);
    emitter_write(emitter, file, "kernel_row", globals);
    emitter_end_part(emitter, &part);
}

static void write_operation(Emitter *emitter, size_t t, size_t index) {
    const TargetPlan *target = &emitter->plan->targets[t];
    const ckrt_operation *row = &target->table->operations[index];
    Value *globals = operation_globals(emitter, index);
    host_operation(&emitter->scratch, target, row, globals);
    const char *name = arena_format(&emitter->scratch, "%s.inc", target->target->name);
    Part part;
    const HostFile file = emitter_begin_part(emitter, &part, emitter->table,
                                             emitter_operation_path(emitter, index, name));
    emitter_write(emitter, file, "operation_begin", globals);
    for (uint32_t p = 0; p < row->pick_count; ++p) {
        globals = emitter_globals(emitter);
        host_pick(&emitter->scratch, target, &row->picks[p], globals);
        emitter_write(emitter, file, "pick_row", globals);
    }
    globals = emitter_globals(emitter);
    value_set_int(globals, "pick_count", row->pick_count);
    emitter_write(emitter, file, "operation_end", globals);
    emitter_end_part(emitter, &part);
}

static void write_operation_indices(Emitter *emitter) {
    emitter_write(emitter, emitter->table, "indices_begin", emitter_globals(emitter));
    for (size_t i = 0; i < emitter->plan->table.operation_count; ++i) {
        emitter_write(emitter, emitter->table, "index_row", operation_globals(emitter, i));
    }
    emitter_write(emitter, emitter->table, "operation_indices_end", emitter_globals(emitter));
}

static void write_target(Emitter *emitter, size_t t) {
    const size_t count = emitter->plan->targets[t].table->kernel_count;
    emitter->digests[t] = ARENA_NEW(&emitter->arena, ckrt_digest, count);
    emitter_write(emitter, emitter->table, "indices_begin", emitter_globals(emitter));
    for (size_t k = 0; k < count; ++k) {
        emitter_write(emitter, emitter->table, "index_row", kernel_globals(emitter, t, k));
    }
    emitter_write(emitter, emitter->table, "kernels_begin", target_globals(emitter, t));
    for (size_t k = 0; k < count && emitter_is_going_well(emitter); ++k) {
        write_kernel(emitter, t, k);
    }
    emitter_write(emitter, emitter->table, "operations_begin", target_globals(emitter, t));
    for (size_t i = 0; i < emitter->plan->table.operation_count; ++i) {
        write_operation(emitter, t, i);
    }
    emitter_write(emitter, emitter->table, "array_end", emitter_globals(emitter));
}

static void write_calls(Emitter *emitter, HostFile header, size_t index) {
    Value *globals = emitter_globals(emitter);
    if (!host_call(&emitter->scratch, emitter->plan, index, globals)) {
        return;
    }
    Part part;
    HostFile file = emitter_begin_part(emitter, &part, emitter->table,
                                       emitter_operation_path(emitter, index, "calls.inc"));
    emitter_write(emitter, file, "call", globals);
    emitter_write(emitter, header, "call", globals);
    if (host_layer(&emitter->scratch, emitter->plan, index, globals)) {
        file.template_path = header.template_path = "host/layer.tpl";
        emitter_write(emitter, file, "definition", globals);
        emitter_write(emitter, header, "declaration", globals);
    }
    emitter_end_part(emitter, &part);
}

static void write_files(Emitter *emitter) {
    const LibraryPlan *plan = emitter->plan;
    const HostFile header = open_host_file(emitter, "host/header.tpl", ".h");
    emitter->table = open_host_file(emitter, "host/library.tpl", ".c");
    emitter_write(emitter, emitter->table, "head", emitter_globals(emitter));
    if (emitter->request->built) {
        emitter->code = open_host_file(emitter, "host/code.tpl", "_code.c");
        emitter_write(emitter, emitter->code, "head", emitter_globals(emitter));
    }
    write_operation_indices(emitter);
    for (size_t t = 0; t < plan->target_count; ++t) {
        write_target(emitter, t);
    }
    if (emitter->request->built) {
        emitter_write(emitter, emitter->code, "tail", emitter_globals(emitter));
    }
    Value *globals = emitter_globals(emitter);
    value_set_bool(globals, "names_fp8", host_names_fp8(plan));
    value_set_bool(globals, "jit", emitter->quotes_sources);
    emitter_write(emitter, emitter->table, "tail", globals);
    emitter_write(emitter, header, "header", globals);
    for (size_t i = 0; i < plan->table.operation_count; ++i) {
        write_calls(emitter, header, i);
    }
    emitter_write(emitter, header, "tail", emitter_globals(emitter));
    manifests_write(emitter);
    binding_write(emitter);
}

static void write_vendor_files(Emitter *emitter) {
    const char *command = emitter->request->options.vendor_command;
    const struct {
        const char *macro;
        const char *path;
        const char *command; /* that the file quotes */
    } files[] = {
        {"readme", "README.md", command},
        {"licence", "LICENSE", NULL},
        {"public_header", "ckrt.h", NULL},
        {"table_header", "ckrt_table.h", NULL},
        {"runtime_header", host_path(emitter, "_runtime.h"), NULL},
        {"runtime_source", host_path(emitter, "_runtime.c"), NULL},
    };
    Value *globals = emitter_globals(emitter);
    vendor_values(&emitter->scratch, emitter->quotes_sources, globals);
    value_set_string(globals, "command", command);
    for (size_t i = 0; i < COUNT_OF(files); ++i) {
        if (emitter_render(emitter, "host/vendor.tpl", files[i].macro, globals)) {
            output_put_quoting(emitter->output, files[i].path, &emitter->piece, files[i].command);
        }
    }
}

/* It names only the library's files, and so comes after all of them. A user's own stays. */
static void write_git_attributes(Emitter *emitter) {
    Value *globals = emitter_globals(emitter);
    vendor_patterns(&emitter->scratch, output_paths(emitter->output), globals);
    if (!output_is_taken(emitter->output, LEDGER_GIT_ATTRIBUTES) &&
        emitter_render(emitter, "host/vendor.tpl", "git_attributes", globals)) {
        output_put(emitter->output, LEDGER_GIT_ATTRIBUTES, emitter->piece.bytes,
                   emitter->piece.size);
    }
}

static void add_input(Emitter *emitter, const char *path) {
    if (path) {
        path_list_add(&emitter->arena, &emitter->depfile.inputs, path);
    }
}

/* Before the commit, so that a path that cannot be spelt leaves the output alone. */
static void spell_depfile(Emitter *emitter, Diagnostics *diag) {
    const EmitRequest *request = emitter->request;
    add_input(emitter, request->plan->config->source->path);
    add_input(emitter, request->plan->config->tuning_path);
    size_t count = 0;
    const char *const *templates = templates_inputs(request->templates, &count);
    for (size_t i = 0; i < count; ++i) {
        add_input(emitter, templates[i]);
    }
    add_input(emitter, request->options.program);
    for (size_t t = 0; request->built && t < request->plan->target_count; ++t) {
        add_input(emitter, request->built[t].compiler_path);
    }
    emitter->failed = !depfile_spell(&emitter->depfile, &emitter->rule, diag);
}

static Status write_and_commit(Emitter *emitter, OutputMode mode, Diagnostics *diag) {
    const EmitOptions *options = &emitter->request->options;
    if (options->depfile) {
        /* Ninja wants the first target to be the command's first output, which is the stamp. */
        path_list_add(&emitter->arena, &emitter->depfile.targets, options->depfile);
    }
    write_files(emitter);
    if (options->vendor_command) {
        write_vendor_files(emitter);
        write_git_attributes(emitter);
    }
    if (options->depfile && emitter_is_going_well(emitter)) {
        spell_depfile(emitter, diag);
    }
    if (emitter->failed) {
        output_abandon(emitter->output);
        return STATUS_BAD_INPUT;
    }
    const Status status = output_commit(emitter->output);
    if (status == STATUS_WRONG) {
        diag_note(diag, NOWHERE, "the same command without --check brings %s up to date",
                  emitter->request->folder);
    }
    return status == STATUS_DONE && mode == OUTPUT_WRITE && options->depfile &&
                   !depfile_write(options->depfile, &emitter->rule, diag)
               ? STATUS_BAD_INPUT
               : status;
}

static Status emit(const EmitRequest *request, OutputMode mode, Diagnostics *diag) {
    Emitter emitter = {.request = request,
                       .plan = request->plan,
                       .output = output_begin(request->folder, request->plan->config->name, mode,
                                              request->options.claims)};
    emitter.digests = ARENA_NEW(&emitter.arena, ckrt_digest *, request->plan->target_count);
    const Status status = write_and_commit(&emitter, mode, diag);
    text_free(&emitter.source);
    text_free(&emitter.literal);
    text_free(&emitter.piece);
    text_free(&emitter.rule);
    arena_free(&emitter.scratch);
    arena_free(&emitter.arena);
    return status;
}

Status emit_library(const EmitRequest *request, Diagnostics *diag) {
    return emit(request, request->options.check ? OUTPUT_CHECK : OUTPUT_WRITE, diag);
}

Status emit_rehearse_build(const EmitRequest *request, Diagnostics *diag) {
    static const char elf[] = "\177ELF";
    const LibraryPlan *plan = request->plan;
    Arena arena = {0};
    EmitBuilt *built = ARENA_NEW(&arena, EmitBuilt, plan->target_count);
    for (size_t t = 0; t < plan->target_count; ++t) {
        const size_t count = plan->targets[t].table->kernel_count;
        EmitObject *objects = ARENA_NEW(&arena, EmitObject, count);
        for (size_t k = 0; k < count; ++k) {
            objects[k] = (EmitObject){.bytes = elf, .size = sizeof elf - 1};
        }
        built[t].objects = objects;
    }
    EmitRequest rehearsal = *request;
    /* The build may settle on other kernels, so what the rehearsal claims is forgotten. */
    Claims claims = *request->options.claims;
    claims.arena = &arena;
    claims.places = map_copy(&claims.places, &arena);
    claims.inodes = map_copy(&claims.inodes, &arena);
    rehearsal.options.claims = &claims;
    rehearsal.built = built;
    const Status status = emit(&rehearsal, OUTPUT_REHEARSE, diag);
    arena_free(&arena);
    return status;
}
