#include "emit/manifests.h"

#include "emit/json_file.h"

#include <string.h>

static ManifestPlace place_of(const char *bare, const char *part) {
    return (ManifestPlace){.path = bare ? bare : part, .is_literal = !bare};
}

static void add_kernel(JsonFile *writer, size_t t, size_t k) {
    Emitter *emitter = writer->emitter;
    const TargetPlan *target = &emitter->plan->targets[t];
    const KernelPaths paths = emitter_kernel_paths(emitter, t, k);
    const ManifestKernel kernel = {
        .name = plan_kernel_name(target, k),
        .plan = k < target->kernel_count ? plan_kernel(&emitter->scratch, target, k) : NULL,
        .source_place = place_of(paths.source, paths.row_part),
        .source_digest = emitter->digests[t][k],
        .object = emitter_object(emitter, t, k),
        .object_place = place_of(paths.object, paths.code_part),
    };
    manifest_add_kernel(&writer->json, &emitter->scratch, &kernel);
    json_file_flush(writer);
}

static void add_operation(JsonFile *writer, const TargetPlan *target, size_t index) {
    Arena *scratch = &writer->emitter->scratch;
    const OperationPlan *operation = &target->operations[index];
    manifest_begin_operation(&writer->json, target, operation);
    for (size_t s = 0; s < operation->skipped_count; ++s) {
        manifest_add_skipped(&writer->json, scratch, operation, &operation->skipped[s]);
        json_file_flush(writer);
    }
    manifest_end_operation(&writer->json, scratch, target, operation);
    json_file_flush(writer);
}

static void add_whole_target(JsonFile *writer, size_t t) {
    const TargetPlan *target = &writer->emitter->plan->targets[t];
    for (size_t k = 0; k < target->table->kernel_count; ++k) {
        if (k == target->kernel_count) {
            manifest_begin_helpers(&writer->json);
        }
        add_kernel(writer, t, k);
    }
    manifest_begin_operations(&writer->json);
    for (size_t i = 0; i < writer->emitter->plan->config->operation_count; ++i) {
        add_operation(writer, target, i);
    }
}

static void add_helpers_of(JsonFile *writer, size_t t, const ckrt_operation *row) {
    uint32_t helpers[2 + CKRT_LAYER_HELPERS] = {
        row->prepare[CKRT_A].helper,
        /* A and B may be packed by the same kernel. */
        row->prepare[CKRT_B].helper == row->prepare[CKRT_A].helper ? 0
                                                                   : row->prepare[CKRT_B].helper};
    memcpy(helpers + 2, row->layer.helpers, sizeof row->layer.helpers);
    for (size_t i = 0, count = 0; i < COUNT_OF(helpers); ++i) {
        if (helpers[i] == 0) {
            continue;
        }
        if (count++ == 0) {
            manifest_begin_helpers(&writer->json);
        }
        add_kernel(writer, t, helpers[i] - 1);
    }
}

static void add_one_operation(JsonFile *writer, size_t t, size_t index) {
    const TargetPlan *target = &writer->emitter->plan->targets[t];
    const ckrt_operation *row = &target->table->operations[index];
    for (uint32_t k = 0; k < row->kernel_count; ++k) {
        add_kernel(writer, t, row->kernels[k]);
    }
    add_helpers_of(writer, t, row);
    manifest_begin_operations(&writer->json);
    add_operation(writer, target, index);
}

/* With a NULL `operation`, it describes them all. */
static void write_manifest(Emitter *emitter, const char *path, const size_t *operation) {
    if (!emitter_is_going_well(emitter)) {
        return;
    }
    const EmitBuilt *built = emitter->request->built;
    JsonFile writer;
    json_file_open(&writer, emitter, path);
    manifest_begin(&writer.json, emitter->plan);
    for (size_t t = 0; t < emitter->plan->target_count; ++t) {
        manifest_begin_target(&writer.json, &emitter->plan->targets[t],
                              built ? built[t].compiler : NULL);
        if (operation) {
            add_one_operation(&writer, t, *operation);
        } else {
            add_whole_target(&writer, t);
        }
        manifest_end_target(&writer.json);
    }
    manifest_end(&writer.json);
    json_file_close(&writer);
}

void manifests_write(Emitter *emitter) {
    static const char name[] = "manifest.json";
    if (!emitter_vendors(emitter)) {
        write_manifest(emitter, name, NULL);
        return;
    }
    for (size_t i = 0; i < emitter->plan->config->operation_count; ++i) {
        write_manifest(emitter, emitter_operation_path(emitter, i, name), &i);
    }
}
