/* The code that `ckgen build` has put into the program, and whether the driver can load it. */
#include "driver/library.h"

#include <string.h>

static const ckrt_code *find_embedded(const ckrt_library *library, const ckrt_code_list *code,
                                      const ckrt_kernel *kernel) {
    for (size_t i = 0; code != NULL && i < code->count; ++i) {
        const ckrt_code *object = &code->objects[i];
        if (object->source_hash == kernel->source_hash &&
            strcmp(object->kernel, kernel->name) == 0 &&
            (strcmp(object->arch, library->arch) == 0 ||
             (object->ptx != NULL && strcmp(object->arch, library->target->arch) == 0))) {
            return object;
        }
    }
    return NULL;
}

static ckrt_status refuse_old_driver(const ckrt_device *device, const char *kernel, int needed) {
    const char *vendor = device->api == CKRT_API_CUDA ? "CUDA" : "ROCm";
    const int major = device->release / 100;
    const int minor = device->release % 100;
    return ckrt_fail(
        CKRT_NO_COMPILER,
        "the embedded %s needs a driver for %s %d.%d, and this one is for %d.%d: update "
        "the driver, run `ckgen build` with --compiler naming one of %s %d.%d, or "
        "generate with plain `ckgen CONFIG`, whose library compiles when it opens",
        kernel, vendor, needed / 100, needed % 100, major, minor, vendor, major, minor);
}

static ckrt_status take_code(const ckrt_library *library, const ckrt_code *code, ckrt_slot *slot) {
    if (strcmp(code->arch, library->arch) != 0) {
        slot->ptx = code->ptx;
    } else {
        const ckrt_status status = ckrt_object_take(&slot->object, code->bytes, code->size);
        if (status != CKRT_OK) {
            return ckrt_fail(status, "the embedded %s: %s", code->kernel, ckrt_last_error());
        }
    }
    const int needed =
        slot->ptx != NULL ? ckrt_ptx_needs(slot->ptx) : ckrt_object_needs(&slot->object);
    return ckrt_device_has(&library->device, needed)
               ? CKRT_OK
               : refuse_old_driver(&library->device, code->kernel, needed);
}

ckrt_status ckrt_take_embedded(ckrt_library *library, const ckrt_code_list *code) {
    ckrt_status status = CKRT_OK;
    for (uint32_t i = 0; status == CKRT_OK && i < library->target->kernel_count; ++i) {
        const ckrt_kernel *kernel = &library->target->kernels[i];
        ckrt_slot *slot = &library->slots[i];
        const ckrt_code *embedded = slot->used ? find_embedded(library, code, kernel) : NULL;
        if (embedded != NULL) {
            status = take_code(library, embedded, slot);
        } else if (slot->used && (kernel->source == NULL || library->table->jit == NULL)) {
            status = ckrt_fail(CKRT_NO_COMPILER,
                               "%s has neither a source nor an up-to-date code object for %s; run "
                               "`ckgen build` again",
                               kernel->name, library->arch);
        }
    }
    return status;
}
