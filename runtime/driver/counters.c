#include "driver/counters.h"

#include "driver/submit.h"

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

ckrt_status ckrt_open_banks(ckrt_library *library) {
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

void ckrt_close_banks(ckrt_library *library) {
    if (library->banks.memory != NULL) {
        library->device.driver->backend->release(&library->device, library->banks.memory);
    }
}

void ckrt_use_bank(ckrt_banks *banks, ckrt_workspace_use *use) {
    const uintptr_t own = (uintptr_t)use->counters;
    const size_t start = (size_t)(own * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    for (size_t i = 0; use->zeroed_bytes <= CKRT_BANK_BYTES && i < CKRT_BANKS; ++i) {
        const size_t bank = (start + i) % CKRT_BANKS;
        uintptr_t owner = atomic_load_explicit(&banks->owners[bank], memory_order_relaxed);
        if (owner == 0 && atomic_compare_exchange_strong(&banks->owners[bank], &owner, own)) {
            owner = own;
        }
        if (owner == own) {
            use->counters = banks->memory + bank * CKRT_BANK_BYTES;
            use->zeroed_bytes = 0;
            return;
        }
    }
}
