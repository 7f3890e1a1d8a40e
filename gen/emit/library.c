/* Renders one kernel at a time, and streams it to every file that holds a part of it. */
#include "emit/library.h"

#include "base/files.h"
#include "emit/depfile.h"
#include "emit/host/host.h"
#include "emit/host/literal.h"
#include "emit/host/vendor.h"
#include "emit/kernel/helper.h"
#include "emit/output.h"
#include "emit/report/manifest.h"

#include <inttypes.h>
#include <string.h>

/* A file that is written through the macros of one template. */
typedef struct HostFile {
    const char *template_path;
    OutputFile *file;
} HostFile;

typedef struct Emitter {
    const EmitRequest *request;
    const LibraryPlan *plan;
    Arena arena;
    Arena scratch;
    Output *output;
    HostFile table, code;
    OutputFile *manifest;
    Json json;
    Text source, literal, piece, json_text;
    uint64_t **hashes; /* of each target's sources */
    Depfile depfile;
    Text rule;
    ckrt_hasher code_hasher; /* of all that NAME_code.c embeds */
    bool quotes_sources;     /* some kernel has no code object */
    bool failed;
} Emitter;

static bool is_going_well(const Emitter *emitter) {
    return !emitter->failed && !output_failed(emitter->output);
}

/* Forgets the last piece's values. */
static Value *new_globals(Emitter *emitter) {
    arena_reset(&emitter->scratch);
    Value *globals = value_record(&emitter->scratch);
    host_library(&emitter->scratch, emitter->plan, globals);
    value_set_bool(globals, "vendored", emitter->request->options.vendor_command != NULL);
    value_set_bool(globals, "built", emitter->request->built != NULL);
    return globals;
}

static Value *target_globals(Emitter *emitter, size_t target) {
    Value *globals = new_globals(emitter);
    value_set_string(globals, "arch", emitter->plan->targets[target].target->name);
    return globals;
}

static const EmitObject *object_of(const Emitter *emitter, size_t target, size_t kernel) {
    const EmitBuilt *built = emitter->request->built;
    const EmitObject *objects = built ? built[target].objects : NULL;
    return objects && objects[kernel].bytes ? &objects[kernel] : NULL;
}

static Value *kernel_globals(Emitter *emitter, size_t target, size_t kernel) {
    Value *globals = target_globals(emitter, target);
    value_set_int(globals, "index", (int64_t)kernel);
    value_set_string(globals, "kernel_name",
                     plan_kernel_name(&emitter->plan->targets[target], kernel));
    value_set_format(globals, "hash", "0x%016" PRIx64, emitter->hashes[target][kernel]);
    const EmitObject *object = object_of(emitter, target, kernel);
    value_set_bool(globals, "embedded", object != NULL);
    value_set_bool(globals, "has_ptx", object && object->ptx);
    return globals;
}

static void set_literal(Emitter *emitter, Value *globals, const void *bytes, size_t size) {
    text_clear(&emitter->literal);
    literal_spell(&emitter->literal, bytes, size);
    value_set_string(globals, "literal", text_string(&emitter->literal));
}

static bool render_piece(Emitter *emitter, const char *path, const char *macro,
                         const Value *globals) {
    text_clear(&emitter->piece);
    if (is_going_well(emitter)) {
        emitter->failed =
            !templates_call(emitter->request->templates, path, macro, globals, &emitter->piece);
    }
    return is_going_well(emitter);
}

static void write_piece(Emitter *emitter, HostFile host, const char *macro, const Value *globals) {
    if (render_piece(emitter, host.template_path, macro, globals)) {
        output_append(host.file, emitter->piece.bytes, emitter->piece.size);
    }
}

static void flush_manifest(Emitter *emitter) {
    output_append(emitter->manifest, emitter->json_text.bytes, emitter->json_text.size);
    text_clear(&emitter->json_text);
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

/* What ckrt_hash() would return, without reading the source a second time. */
static uint64_t short_hash(const ckrt_digest *digest) {
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof hash; ++i) {
        hash = hash << 8 | digest->bytes[i];
    }
    return hash;
}

static const char *kernel_path(Emitter *emitter, const TargetPlan *target, size_t index,
                               const char *suffix) {
    return arena_format(&emitter->scratch, "%s/%s/%s.%s",
                        index < target->kernel_count ? "kernels" : "helpers", target->target->name,
                        plan_kernel_name(target, index), suffix);
}

static void embed(Emitter *emitter, const char *macro, Value *globals, const void *bytes,
                  size_t size) {
    ckrt_hasher_add(&emitter->code_hasher, bytes, size);
    set_literal(emitter, globals, bytes, size);
    write_piece(emitter, emitter->code, macro, globals);
}

static void write_kernel(Emitter *emitter, size_t target, size_t index) {
    const TargetPlan *plan = &emitter->plan->targets[target];
    Text *source = &emitter->source;
    text_clear(source);
    if (!emit_source(emitter->request->templates, plan, index, &emitter->scratch, source)) {
        emitter->failed = true;
        return;
    }
    ManifestKernel kernel = {.name = plan_kernel_name(plan, index),
                             .source_digest = ckrt_sha256(text_string(source), source->size),
                             .object = object_of(emitter, target, index)};
    emitter->hashes[target][index] = short_hash(&kernel.source_digest);

    Value *globals = kernel_globals(emitter, target, index);
    kernel.source_path = kernel_path(emitter, plan, index, plan->target->dialect->source_suffix);
    output_put(emitter->output, kernel.source_path, source->bytes, source->size);
    if (kernel.object) {
        kernel.object_path =
            kernel_path(emitter, plan, index, plan->target->dialect->object_suffix);
        output_put(emitter->output, kernel.object_path, kernel.object->bytes, kernel.object->size);
        embed(emitter, "object", globals, kernel.object->bytes, kernel.object->size);
        if (kernel.object->ptx) {
            embed(emitter, "ptx", globals, kernel.object->ptx, strlen(kernel.object->ptx));
        }
    } else {
        emitter->quotes_sources = true;
        set_literal(emitter, globals, source->bytes, source->size);
        write_piece(emitter, emitter->table, "source", globals);
    }
    kernel.plan = index < plan->kernel_count ? plan_kernel(&emitter->scratch, plan, index) : NULL;
    manifest_add_kernel(&emitter->json, &emitter->scratch, &kernel);
    flush_manifest(emitter);
}

static void write_operations(Emitter *emitter, const TargetPlan *target) {
    manifest_begin_operations(&emitter->json);
    for (size_t i = 0; i < emitter->plan->config->operation_count; ++i) {
        const OperationPlan *operation = &target->operations[i];
        manifest_begin_operation(&emitter->json, target, operation);
        for (size_t s = 0; s < operation->skipped_count; ++s) {
            arena_reset(&emitter->scratch);
            manifest_add_skipped(&emitter->json, &emitter->scratch, operation,
                                 &operation->skipped[s]);
            flush_manifest(emitter);
        }
        manifest_end_operation(&emitter->json, &emitter->scratch, target, operation);
        flush_manifest(emitter);
    }
}

static void write_kernels(Emitter *emitter, size_t t) {
    const TargetPlan *target = &emitter->plan->targets[t];
    const EmitBuilt *built = emitter->request->built;
    emitter->hashes[t] = ARENA_NEW(&emitter->arena, uint64_t, target->table->kernel_count);
    manifest_begin_target(&emitter->json, target, built ? built[t].compiler : NULL);
    for (size_t k = 0; k < target->table->kernel_count && is_going_well(emitter); ++k) {
        if (k == target->kernel_count) {
            manifest_begin_helpers(&emitter->json);
        }
        write_kernel(emitter, t, k);
    }
    write_operations(emitter, target);
    manifest_end_target(&emitter->json);
}

static Value *operation_globals(Emitter *emitter, size_t target, size_t operation) {
    Value *globals = target_globals(emitter, target);
    value_set_int(globals, "index", (int64_t)operation);
    return globals;
}

static void write_picks(Emitter *emitter, size_t t, size_t index) {
    const ckrt_operation *operation = &emitter->plan->targets[t].table->operations[index];
    if (operation->pick_count == 0) {
        return;
    }
    write_piece(emitter, emitter->table, "picks_begin", operation_globals(emitter, t, index));
    for (uint32_t p = 0; p < operation->pick_count; ++p) {
        Value *globals = new_globals(emitter);
        host_pick(&emitter->scratch, &operation->picks[p], globals);
        write_piece(emitter, emitter->table, "pick_row", globals);
    }
    write_piece(emitter, emitter->table, "array_end", new_globals(emitter));
}

static void write_target_table(Emitter *emitter, size_t t) {
    const TargetPlan *target = &emitter->plan->targets[t];
    write_piece(emitter, emitter->table, "kernels_begin", target_globals(emitter, t));
    for (size_t k = 0; k < target->table->kernel_count && is_going_well(emitter); ++k) {
        Value *globals = kernel_globals(emitter, t, k);
        if (k < target->kernel_count) {
            const Plan *plan = plan_kernel(&emitter->scratch, target, k);
            host_kernel(&emitter->scratch, &plan->entry, plan->problem->operand_count, globals);
        } else {
            host_kernel(&emitter->scratch, &target->helpers[k - target->kernel_count].entry, 0,
                        globals);
        }
        write_piece(emitter, emitter->table, "kernel_row", globals);
    }
    write_piece(emitter, emitter->table, "array_end", target_globals(emitter, t));
    for (size_t i = 0; i < emitter->plan->table.operation_count; ++i) {
        write_picks(emitter, t, i);
    }
    write_piece(emitter, emitter->table, "operations_begin", target_globals(emitter, t));
    for (size_t i = 0; i < emitter->plan->table.operation_count; ++i) {
        Value *globals = operation_globals(emitter, t, i);
        host_operation(&emitter->scratch, &target->table->operations[i], globals);
        write_piece(emitter, emitter->table, "operation_row", globals);
    }
    write_piece(emitter, emitter->table, "array_end", target_globals(emitter, t));
}

static void write_calls(Emitter *emitter, HostFile header) {
    Value *globals = new_globals(emitter);
    value_set_bool(globals, "names_fp8", host_names_fp8(emitter->plan));
    value_set_bool(globals, "jit", emitter->quotes_sources);
    const ckrt_digest code = ckrt_hasher_finish(&emitter->code_hasher);
    value_set_format(globals, "code_hash", "%016" PRIx64, short_hash(&code));
    write_piece(emitter, emitter->table, "tail", globals);
    write_piece(emitter, header, "header", globals);
    for (size_t i = 0; i < emitter->plan->table.operation_count; ++i) {
        globals = new_globals(emitter);
        if (host_call(&emitter->scratch, emitter->plan, i, globals)) {
            write_piece(emitter, emitter->table, "call", globals);
            write_piece(emitter, header, "call", globals);
        }
        if (host_layer(&emitter->scratch, emitter->plan, i, globals)) {
            const char *path = "host/layer.tpl";
            write_piece(emitter, (HostFile){path, emitter->table.file}, "definition", globals);
            write_piece(emitter, (HostFile){path, header.file}, "declaration", globals);
        }
    }
    write_piece(emitter, header, "tail", new_globals(emitter));
}

static void write_code_list(Emitter *emitter) {
    int64_t count = 0;
    write_piece(emitter, emitter->code, "list_begin", new_globals(emitter));
    for (size_t t = 0; t < emitter->plan->target_count; ++t) {
        for (size_t k = 0; k < emitter->plan->targets[t].table->kernel_count; ++k) {
            if (object_of(emitter, t, k)) {
                write_piece(emitter, emitter->code, "list_row", kernel_globals(emitter, t, k));
                ++count;
            }
        }
    }
    Value *globals = new_globals(emitter);
    value_set_int(globals, "count", count);
    write_piece(emitter, emitter->code, "list_end", globals);
}

static void write_files(Emitter *emitter) {
    const LibraryPlan *plan = emitter->plan;
    emitter->manifest = output_open(emitter->output, "manifest.json");
    const HostFile header = open_host_file(emitter, "host/header.tpl", ".h");
    emitter->table = open_host_file(emitter, "host/library.tpl", ".c");
    write_piece(emitter, emitter->table, "head", new_globals(emitter));
    if (emitter->request->built) {
        emitter->code = open_host_file(emitter, "host/code.tpl", "_code.c");
        write_piece(emitter, emitter->code, "head", new_globals(emitter));
    }
    manifest_begin(&emitter->json, plan);
    for (size_t t = 0; t < plan->target_count; ++t) {
        write_kernels(emitter, t);
    }
    manifest_end(&emitter->json);
    flush_manifest(emitter);
    for (size_t t = 0; t < plan->target_count; ++t) {
        write_target_table(emitter, t);
    }
    if (emitter->request->built) {
        write_code_list(emitter);
    }
    write_calls(emitter, header);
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
    Value *globals = new_globals(emitter);
    vendor_values(&emitter->scratch, emitter->quotes_sources, globals);
    value_set_string(globals, "command", command);
    for (size_t i = 0; i < COUNT_OF(files); ++i) {
        if (render_piece(emitter, "host/vendor.tpl", files[i].macro, globals)) {
            output_put_quoting(emitter->output, files[i].path, &emitter->piece, files[i].command);
        }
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
    }
    if (options->depfile && is_going_well(emitter)) {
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
                       .code_hasher = ckrt_hasher_start(),
                       .output = output_begin(request->folder, request->plan->config->name, mode,
                                              request->options.claims)};
    emitter.json.out = &emitter.json_text;
    emitter.hashes = ARENA_NEW(&emitter.arena, uint64_t *, request->plan->target_count);
    const Status status = write_and_commit(&emitter, mode, diag);
    text_free(&emitter.source);
    text_free(&emitter.literal);
    text_free(&emitter.piece);
    text_free(&emitter.json_text);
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
