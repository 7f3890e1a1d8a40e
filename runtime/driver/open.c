/* Opens a library on a device, and closes it. */
#include "dispatch/common.h"
#include "driver/submit.h"

#include <stdlib.h>
#include <string.h>

/* A library for one vendor does not wake the other's driver. */
static ckrt_api sole_api(const ckrt_table *table) {
    for (uint32_t i = 1; i < table->target_count; ++i) {
        if (table->targets[i].api != table->targets[0].api) {
            return CKRT_API_ANY;
        }
    }
    return table->target_count > 0 ? table->targets[0].api : CKRT_API_ANY;
}

static ckrt_status choose_target(ckrt_library *library) {
    const ckrt_table *table = library->table;
    const ckrt_device *device = &library->device;
    char archs[256] = "";
    for (uint32_t i = 0; i < table->target_count; ++i) {
        const ckrt_target *target = &table->targets[i];
        const char *arch = ckrt_device_arch_for(device, target->api, target->arch);
        if (arch != NULL && (library->target == NULL || strcmp(target->arch, device->arch) == 0)) {
            library->target = target;
            library->arch = arch;
        }
        ckrt_append(archs, sizeof archs, "%s%s", i > 0 ? ", " : "", target->arch);
    }
    if (library->target != NULL) {
        return ckrt_check_target(table, library->target,
                                 device->driver->backend->map_tensor != NULL);
    }
    return ckrt_fail(CKRT_NO_KERNEL, "%s device %d (%s) is %s, but %s was generated for %s%s",
                     device->driver->backend->name, device->ordinal, device->name, device->arch,
                     table->name, archs, device->simulated ? "; set CKSIM_ARCH" : "");
}

static ckrt_status make_slots(ckrt_library *library) {
    const ckrt_target *target = library->target;
    library->slots = calloc((size_t)target->kernel_count + 1, sizeof *library->slots);
    library->memos = calloc(CKRT_MEMOS, sizeof *library->memos);
    if (library->slots == NULL || library->memos == NULL) {
        return ckrt_fail(CKRT_NO_MEMORY, "out of memory");
    }
    for (uint32_t i = 0; i < library->table->operation_count; ++i) {
        const ckrt_operation *operation = &target->operations[i];
        for (uint32_t j = 0; j < operation->kernel_count; ++j) {
            library->slots[operation->kernels[j]].used = true;
        }
        for (int input = CKRT_A; input <= CKRT_B; ++input) {
            const ckrt_preparation *preparation = &operation->prepare[input];
            if (preparation->helper != 0) {
                library->slots[preparation->helper - 1].used = true;
            }
        }
        for (int j = 0; j < CKRT_LAYER_HELPERS; ++j) {
            if (operation->layer.helpers[j] != 0) {
                library->slots[operation->layer.helpers[j] - 1].used = true;
            }
        }
    }
    return CKRT_OK;
}

static ckrt_status load_module(const ckrt_device *device, const ckrt_kernel *kernel,
                               ckrt_slot *slot) {
    const ckrt_backend *backend = device->driver->backend;
    slot->functions = (void **)calloc(kernel->launch_count, sizeof *slot->functions);
    if (slot->functions == NULL) {
        return ckrt_fail(CKRT_NO_MEMORY, "out of memory");
    }
    const void *image = slot->ptx != NULL ? slot->ptx : slot->object.bytes;
    ckrt_status status = backend->load(device, image, &slot->module);
    for (uint32_t i = 0; status == CKRT_OK && i < kernel->launch_count; ++i) {
        const ckrt_launch_row *row = &kernel->launches[i];
        char name[1024] = "";
        ckrt_append(name, sizeof name, "%s%s", kernel->name,
                    row->suffix != NULL ? row->suffix : "");
        status =
            backend->find(device, slot->module, name, row->dynamic_lds_bytes, &slot->functions[i]);
        if (status != CKRT_OK) {
            ckrt_fail(status, "for its function %s, %s", name, ckrt_last_error());
        }
    }
    return status;
}

static bool has_counters(const ckrt_kernel *kernel) {
    return ckrt_shares_tiles(kernel) && kernel->split.reduction == CKRT_REDUCE_ORDERED;
}

/* Any kernel with counters comes with a launch that clears them. */
static ckrt_status clear_banks(ckrt_library *library, uint32_t kernel) {
    const ckrt_device *device = &library->device;
    ckrt_call call = {
        .library = library,
        .kernel = &library->target->kernels[kernel],
        .slot = &library->slots[kernel],
        .use.counters = library->banks.memory,
        .units = {[CKRT_UNIT_CU] = device->cus,
                  [CKRT_UNIT_ZEROED_VECTOR] = CKRT_BANKS * CKRT_BANK_BYTES / CKRT_VECTOR_BYTES},
    };
    uint32_t word = 0;
    const ckrt_status status = ckrt_submit_unit(&call, CKRT_UNIT_ZEROED_VECTOR, NULL);
    return status != CKRT_OK ? status
                             : device->driver->backend->fetch(device, &word, library->banks.memory,
                                                              sizeof word, NULL);
}

static ckrt_status open_banks(ckrt_library *library) {
    const ckrt_device *device = &library->device;
    for (uint32_t i = 0; i < library->target->kernel_count; ++i) {
        if (library->slots[i].used && has_counters(&library->target->kernels[i])) {
            void *memory = NULL;
            const ckrt_status status = device->driver->backend->allocate(
                device, (size_t)CKRT_BANKS * CKRT_BANK_BYTES, &memory);
            library->banks.memory = memory;
            return status != CKRT_OK ? status : clear_banks(library, i);
        }
    }
    return CKRT_OK;
}

static ckrt_status load_modules(ckrt_library *library) {
    const ckrt_device *device = &library->device;
    ckrt_visit visit;
    ckrt_status status = ckrt_device_enter(device, &visit);
    for (uint32_t i = 0; status == CKRT_OK && i < library->target->kernel_count; ++i) {
        const ckrt_kernel *kernel = &library->target->kernels[i];
        ckrt_slot *slot = &library->slots[i];
        if (slot->used) {
            status = load_module(device, kernel, slot);
        }
        if (status != CKRT_OK) {
            ckrt_fail(status, "cannot load %s: %s; the driver is %s, of release %d.%d",
                      kernel->name, ckrt_last_error(), device->file, device->release / 100,
                      device->release % 100);
        }
    }
    status = status == CKRT_OK ? open_banks(library) : status;
    ckrt_device_leave(device, &visit);
    return status;
}

static ckrt_status read_switch(const char *name, bool *on) {
    const char *value = ckrt_environment(name);
    *on = value != NULL && strcmp(value, "1") == 0;
    return *on || value == NULL || strcmp(value, "0") == 0
               ? CKRT_OK
               : ckrt_fail(CKRT_BAD_ARGUMENT, "%s is '%s' in the environment; set it to 1 or 0",
                           name, value);
}

static ckrt_status start_library(ckrt_library *library, const ckrt_code_list *code, int device,
                                 const ckrt_options *options) {
    ckrt_api api = options->api != CKRT_API_ANY ? options->api : sole_api(library->table);
    ckrt_status status = read_switch("CKRT_CHECK", &library->checks);
    if (status == CKRT_OK) {
        status = read_switch("CKRT_LOG", &library->logs);
    }
    if (status == CKRT_OK) {
        status = ckrt_device_open(api, options->driver, device, &library->device);
    }
    if (status == CKRT_OK) {
        status = choose_target(library);
    }
    if (status == CKRT_OK) {
        status = make_slots(library);
    }
    if (status == CKRT_OK) {
        status = ckrt_take_embedded(library, code);
    }
    if (status == CKRT_OK && library->table->jit != NULL) {
        status = library->table->jit(library, options);
    }
    return status == CKRT_OK ? load_modules(library) : status;
}

ckrt_status ckrt_open(const ckrt_table *table, const ckrt_code_list *code, int device,
                      const ckrt_options *options, ckrt_library **library) {
    if (library == NULL) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "library is NULL");
    }
    *library = NULL;
    if (table == NULL) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "table is NULL");
    }
    if (table->layout != CKRT_TABLE_LAYOUT) {
        return ckrt_fail(CKRT_WRONG_VERSION,
                         "the library's table has layout %u, and this runtime reads layout %d; "
                         "compile both with the same headers",
                         table->layout, CKRT_TABLE_LAYOUT);
    }
    ckrt_options chosen = {0};
    if (options != NULL) {
        size_t first_size = offsetof(ckrt_options, cache) + sizeof chosen.cache;
        ckrt_status status =
            ckrt_read_struct(&chosen, sizeof chosen, first_size, options, "options");
        if (status != CKRT_OK) {
            return status;
        }
    }
    ckrt_library *opened = calloc(1, sizeof *opened);
    if (opened == NULL) {
        return ckrt_fail(CKRT_NO_MEMORY, "out of memory");
    }
    opened->table = table;
    ckrt_status status = start_library(opened, code, device, &chosen);
    if (status == CKRT_OK) {
        *library = opened;
    } else {
        ckrt_close(opened);
    }
    return status;
}

static void empty_slots(ckrt_library *library) {
    const ckrt_device *device = &library->device;
    ckrt_visit visit;
    bool entered = ckrt_device_enter(device, &visit) == CKRT_OK;
    if (entered && library->banks.memory != NULL) {
        device->driver->backend->release(device, library->banks.memory);
    }
    for (uint32_t i = 0; i < library->target->kernel_count; ++i) {
        ckrt_slot *slot = &library->slots[i];
        if (entered && slot->module != NULL) {
            device->driver->backend->unload(device, slot->module);
        }
        ckrt_object_free(&slot->object);
        free((void *)slot->functions);
    }
    ckrt_device_leave(device, &visit);
}

void ckrt_close(ckrt_library *library) {
    if (library == NULL) {
        return;
    }
    if (library->slots != NULL) {
        empty_slots(library);
    }
    ckrt_device_close(&library->device);
    free(library->slots);
    free((void *)library->memos);
    free(library);
}

ckrt_fp8_form ckrt_library_fp8_form(const ckrt_library *library) {
    for (uint32_t i = 0; library != NULL && i < library->table->operation_count; ++i) {
        if (library->target->operations[i].fp8_form != CKRT_FP8_UNSAID) {
            return library->target->operations[i].fp8_form;
        }
    }
    return CKRT_FP8_UNSAID;
}
