#include "bench/spacer.h"

#include "driver/backend.h"
#include "emit/kernel/helper.h"
#include "emit/kernel/prune.h"
#include "emit/templates.h"

enum { WORKGROUPS = 16, THREADS = 256 };
static const char *const NAME = "spacer";

/* NULL after an error in a template, which has been reported. */
static const char *source_for(const ContextRequest *request, const Target *target) {
    Arena *arena = request->arena;
    Value *root = emit_helper_values(arena, target, NAME, THREADS);
    value_set_bool(root, "avoids_packed_f32", false);
    value_set_bool(root, "overlaps", false);
    Templates *templates = emit_open_templates(NULL, request->diag);
    Text text = {0};
    const bool sound = emit_device_code(templates, "helpers/spacer.tpl", root, arena, &text);
    templates_close(templates);
    const char *source = text_finish(&text, arena);
    return sound ? source : NULL;
}

static ckrt_status load(Spacer *spacer, const void *object) {
    const ckrt_device *device = &spacer->device->ckrt;
    const ckrt_backend *backend = device->driver->backend;
    ckrt_status status = backend->load(device, object, &spacer->module);
    if (status == CKRT_OK) {
        status = backend->find(device, spacer->module, NAME, 0, &spacer->function);
    }
    if (status == CKRT_OK) {
        status = device_allocate(spacer->device, sizeof(uint32_t) * WORKGROUPS * THREADS,
                                 &spacer->words);
    }
    /* A driver may put off loading until the first launch, which a capture does not allow. */
    status = status == CKRT_OK ? spacer_enqueue(spacer) : status;
    return status == CKRT_OK ? device_finish(spacer->device) : status;
}

bool spacer_open(const ContextRequest *request, DeviceContext *context, Spacer *spacer) {
    spacer->device = &context->device;
    ckrt_job job = {.compiler = request->found,
                    .name = NAME,
                    .source = source_for(request, context->plan->target)};
    if (!job.source) {
        return false;
    }
    ckrt_cache cache = ckrt_cache_open(NULL);
    ckrt_batch batch = {.jobs = &job, .count = 1, .cache = &cache, .threads = 1};
    ckrt_compile_all(&batch);
    ckrt_cache_close(&cache);
    const bool ready = job.status == CKRT_OK && load(spacer, job.object.bytes) == CKRT_OK;
    if (!ready) {
        diag_error(request->diag, NOWHERE, "cannot make the kernel that runs between products: %s",
                   job.status == CKRT_OK ? ckrt_last_error() : ckrt_object_log(&job.object));
    }
    ckrt_object_free(&job.object);
    return ready;
}

void spacer_close(Spacer *spacer) {
    device_release(spacer->device, spacer->words);
    if (spacer->module && !spacer->device->lost) {
        spacer->device->ckrt.driver->backend->unload(&spacer->device->ckrt, spacer->module);
    }
    *spacer = (Spacer){0};
}

ckrt_status spacer_enqueue(const Spacer *spacer) {
    if (!spacer) {
        return CKRT_OK;
    }
    void *words = spacer->words;
    const ckrt_packet packet = {.function = spacer->function,
                                .workgroups = WORKGROUPS,
                                .threads = THREADS,
                                .argument = (void *)&words,
                                .argument_bytes = sizeof words,
                                .stream = spacer->device->stream};
    return spacer->device->ckrt.driver->backend->launch(&spacer->device->ckrt, &packet);
}
