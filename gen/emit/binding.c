#include "emit/binding.h"

#include "emit/host/host.h"
#include "emit/host/interface.h"
#include "emit/json_file.h"
#include "template/value_json.h"

#include <inttypes.h>
#include <string.h>

/* Rises when a field goes, or changes its meaning. */
enum { BINDING_VERSION = 1 };

#define PYTHON_TEMPLATE "host/python.tpl"

static void add_code(JsonFile *writer, size_t t, size_t k) {
    const KernelPaths paths = emitter_kernel_paths(writer->emitter, t, k);
    const EmitObject *object = emitter_object(writer->emitter, t, k);
    const ckrt_digest digest = ckrt_sha256(object->bytes, object->size);
    char text[CKRT_DIGEST_TEXT_BYTES];
    ckrt_digest_spell(&digest, text);
    json_string(&writer->json, "sha256", text);
    json_string(&writer->json, "object", paths.object);
    /* PTX has no bare copy, so it is read from the C that embeds it. */
    json_string(&writer->json, "literals",
                paths.code_part ? paths.code_part
                : object->ptx   ? arena_format(&writer->emitter->scratch, "%s_code.c",
                                               writer->emitter->plan->table.name)
                                : NULL);
}

static void add_kernel(JsonFile *writer, size_t t, size_t k) {
    const TargetPlan *target = &writer->emitter->plan->targets[t];
    Arena *scratch = &writer->emitter->scratch;
    Value *globals = value_record(scratch);
    if (k < target->kernel_count) {
        const Plan *plan = plan_kernel(scratch, target, k);
        host_kernel(scratch, &plan->entry, plan->problem->operand_count, globals);
    } else {
        host_kernel(scratch, &target->helpers[k - target->kernel_count].entry, 0, globals);
    }
    const uint64_t hash = emitter_short_hash(&writer->emitter->digests[t][k]);
    json_begin_object(&writer->json, NULL);
    json_string(&writer->json, "index", host_kernel_index(scratch, target, k));
    json_string(&writer->json, "source_hash", arena_format(scratch, "0x%016" PRIx64, hash));
    add_code(writer, t, k);
    value_write_field(&writer->json, "row", globals, "kernel");
    json_end_object(&writer->json);
    json_file_flush(writer);
}

static void add_operation(JsonFile *writer, const TargetPlan *target, size_t index) {
    const ckrt_operation *row = &target->table->operations[index];
    Json *json = &writer->json;
    Value *globals = value_record(&writer->emitter->scratch);
    host_operation(&writer->emitter->scratch, target, row, globals);
    json_begin_object(json, NULL);
    value_write_field(json, "row", globals, "operation");
    json_begin_array(json, "picks");
    for (uint32_t p = 0; p < row->pick_count; ++p) {
        globals = value_record(&writer->emitter->scratch);
        host_pick(&writer->emitter->scratch, target, &row->picks[p], globals);
        value_write_field(json, NULL, globals, "members");
        json_file_flush(writer);
    }
    json_end_array(json);
    json_begin_array(json, "calls");
    const Calls calls = interface_calls(&writer->emitter->scratch, target, index);
    for (size_t i = 0; i < calls.count; ++i) {
        value_write_json(json, NULL, calls.calls[i]);
    }
    json_end_array(json);
    json_end_object(json);
    json_file_flush(writer);
}

static void add_target(JsonFile *writer, size_t t) {
    const TargetPlan *target = &writer->emitter->plan->targets[t];
    Json *json = &writer->json;
    json_begin_object(json, NULL);
    json_string(json, "arch", target->target->name);
    json_int(json, "api", target->table->api);
    json_begin_array(json, "kernels");
    for (size_t k = 0; k < target->table->kernel_count; ++k) {
        add_kernel(writer, t, k);
    }
    json_end_array(json);
    json_begin_array(json, "operations");
    for (size_t i = 0; i < writer->emitter->plan->table.operation_count; ++i) {
        add_operation(writer, target, i);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_description(Emitter *emitter) {
    const LibraryPlan *plan = emitter->plan;
    const char *path = arena_format(&emitter->arena, "%s.binding.json", plan->table.name);
    JsonFile writer;
    json_file_open(&writer, emitter, path);
    Json *json = &writer.json;
    json_begin_object(json, NULL);
    json_string(json, "format", "ckgen-binding");
    json_int(json, "version", BINDING_VERSION);
    json_string(json, "library", plan->table.name);
    json_int(json, "table_layout", plan->table.layout);
    json_begin_array(json, "targets");
    for (size_t t = 0; t < plan->target_count; ++t) {
        if (emitter->request->built[t].objects) {
            add_target(&writer, t);
        }
    }
    json_end_array(json);
    json_end_object(json);
    json_file_close(&writer);
}

static void put_python(Emitter *emitter, const char *macro, const char *path,
                       const Value *globals) {
    if (emitter_render(emitter, PYTHON_TEMPLATE, macro, globals)) {
        output_put(emitter->output, path, emitter->piece.bytes, emitter->piece.size);
    }
}

static void write_python(Emitter *emitter) {
    put_python(emitter, "package", "__init__.py", emitter_globals(emitter));
    for (size_t i = 0; i < emit_binding_files_count; ++i) {
        const Source *file = &emit_binding_files[i];
        Value *globals = emitter_globals(emitter);
        Arena *scratch = &emitter->scratch;
        value_set_string(globals, "text", arena_copy(scratch, file->text, strlen(file->text) - 1));
        put_python(emitter, "module", arena_format(scratch, "binding/%s", file->path), globals);
    }
}

void binding_write(Emitter *emitter) {
    const bool python = emitter->request->options.python;
    if (!emitter->request->built || !emitter_is_going_well(emitter) ||
        (emitter_vendors(emitter) && !python)) {
        return;
    }
    write_description(emitter);
    if (python) {
        write_python(emitter);
    }
}
