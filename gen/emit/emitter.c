#include "emit/emitter.h"

#include "emit/host/host.h"

#include <inttypes.h>

#define PART_TEMPLATE "host/part.tpl"

bool emitter_is_going_well(const Emitter *emitter) {
    return !emitter->failed && !output_failed(emitter->output);
}

bool emitter_vendors(const Emitter *emitter) {
    return emitter->request->options.vendor_command != NULL;
}

const EmitObject *emitter_object(const Emitter *emitter, size_t target, size_t kernel) {
    const EmitBuilt *built = emitter->request->built;
    const EmitObject *objects = built ? built[target].objects : NULL;
    return objects && objects[kernel].bytes ? &objects[kernel] : NULL;
}

uint64_t emitter_short_hash(const ckrt_digest *digest) {
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof hash; ++i) {
        hash = hash << 8 | digest->bytes[i];
    }
    return hash;
}

static const char *part_path(Emitter *emitter, const char *folder, const char *path) {
    return emitter_vendors(emitter) ? arena_format(&emitter->scratch, "%s_parts/%s/%s",
                                                   emitter->plan->config->name, folder, path)
                                    : NULL;
}

KernelPaths emitter_kernel_paths(Emitter *emitter, size_t target, size_t kernel) {
    Arena *arena = &emitter->scratch;
    const TargetPlan *plan = &emitter->plan->targets[target];
    const char *folder = kernel < plan->kernel_count ? "kernels" : "helpers";
    const char *stem =
        arena_format(arena, "%s/%s", plan->target->name, plan_kernel_name(plan, kernel));
    const char *part = arena_format(arena, "%s.inc", stem);
    const bool compiled = emitter_object(emitter, target, kernel) != NULL;
    KernelPaths paths = {.row_part = part_path(emitter, "kernels", part),
                         .code_part = compiled ? part_path(emitter, "code", part) : NULL};
    if (compiled || !paths.row_part) {
        paths.source =
            arena_format(arena, "%s/%s.%s", folder, stem, plan->target->dialect->source_suffix);
    }
    if (compiled && !paths.code_part) {
        paths.object =
            arena_format(arena, "%s/%s.%s", folder, stem, plan->target->dialect->object_suffix);
    }
    return paths;
}

const char *emitter_operation_path(Emitter *emitter, size_t operation, const char *name) {
    const char *folder = emitter->plan->config->operations[operation].name;
    return part_path(emitter, "operations", arena_format(&emitter->scratch, "%s/%s", folder, name));
}

static Value *library_globals(Emitter *emitter) {
    Value *globals = value_record(&emitter->scratch);
    host_library(&emitter->scratch, emitter->plan, globals);
    value_set_bool(globals, "vendored", emitter_vendors(emitter));
    value_set_bool(globals, "built", emitter->request->built != NULL);
    return globals;
}

Value *emitter_globals(Emitter *emitter) {
    arena_reset(&emitter->scratch);
    return library_globals(emitter);
}

bool emitter_render(Emitter *emitter, const char *path, const char *macro, const Value *globals) {
    text_clear(&emitter->piece);
    if (emitter_is_going_well(emitter)) {
        emitter->failed =
            !templates_call(emitter->request->templates, path, macro, globals, &emitter->piece);
    }
    return emitter_is_going_well(emitter);
}

void emitter_write(Emitter *emitter, HostFile host, const char *macro, const Value *globals) {
    const Text *piece = &emitter->piece;
    if (emitter_render(emitter, host.template_path, macro, globals)) {
        output_append(host.file, piece->bytes, piece->size);
        if (host.hasher) {
            ckrt_hasher_add(host.hasher, text_string(piece), piece->size);
        }
    }
}

HostFile emitter_begin_part(Emitter *emitter, Part *part, HostFile whole, const char *path) {
    *part = (Part){.whole = whole.file,
                   .own = path ? output_open(emitter->output, path) : NULL,
                   .hasher = ckrt_hasher_start()};
    if (part->own) {
        emitter_write(emitter, (HostFile){PART_TEMPLATE, part->own, &part->hasher}, "head",
                      library_globals(emitter));
    }
    return (HostFile){whole.template_path, part->own ? part->own : part->whole, &part->hasher};
}

uint64_t emitter_end_part(Emitter *emitter, Part *part) {
    const ckrt_digest digest = ckrt_hasher_finish(&part->hasher);
    const uint64_t hash = emitter_short_hash(&digest);
    if (part->own) {
        output_close(part->own);
        Value *globals = library_globals(emitter);
        value_set_string(globals, "path", output_path_of(part->own));
        value_set_format(globals, "hash", "%016" PRIx64, hash);
        emitter_write(emitter, (HostFile){.template_path = PART_TEMPLATE, .file = part->whole},
                      "include", globals);
    }
    return hash;
}
