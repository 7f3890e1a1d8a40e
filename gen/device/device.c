#include "device/device.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/progress.h"
#include "device/paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_BLOCK_BYTES = 1 << 20, MOST_BLOCK_BYTES = 1 << 25 };
enum { PATIENCE_SECONDS = 30 };

ckrt_status device_lacks(const char *symbol) {
    return ckrt_fail(CKRT_DRIVER_FAILED, "the driver lacks %s", symbol);
}

static ckrt_function find_call(const Device *device, const char *symbol, bool optional,
                               ckrt_status *status) {
    const ckrt_function function = ckrt_device_symbol(&device->ckrt, symbol);
    if (!function && !optional) {
        *status = device_lacks(symbol);
    }
    return function;
}

static ckrt_status bind_driver(Device *device) {
    const bool is_cuda = device->ckrt.api == CKRT_API_CUDA;
    Driver *driver = &device->driver;
    ckrt_status status = CKRT_OK;
#define BIND(name, optional, hip, cuda, parameters) \
    driver->name##_symbol = is_cuda ? #cuda : #hip; \
    driver->name =                                  \
        (__typeof__(driver->name))find_call(device, driver->name##_symbol, optional, &status);
    DRIVER_CALLS(BIND)
#undef BIND
    return status;
}

static ckrt_status open_gpu(const Target *target, Device *device) {
    const ckrt_api api = target->dialect->cuda_driver ? CKRT_API_CUDA : CKRT_API_HIP;
    char other[sizeof device->ckrt.arch] = "";
    for (int ordinal = 0; ckrt_device_open(api, NULL, ordinal, &device->ckrt) == CKRT_OK;
         ++ordinal) {
        const bool simulated = device->ckrt.simulated;
        if (!simulated && ckrt_device_arch_for(&device->ckrt, api, target->name)) {
            return CKRT_OK;
        }
        snprintf(other, sizeof other, "%s", simulated ? "cksim" : device->ckrt.arch);
        ckrt_device_close(&device->ckrt);
    }
    return other[0] ? ckrt_fail(CKRT_NO_DEVICE, "no %s GPU: found only %s", target->name, other)
                    : ckrt_fail(CKRT_NO_DEVICE, "no %s GPU: %s", target->name, ckrt_last_error());
}

/* In a build folder or above ckfit's, in an installation that may have moved, in the Python
 * package, or else where the loader looks. */
const char *device_find_simulator(Arena *arena, const char *program) {
    static const char *const folders[] = {"runtime/sim", "../runtime/sim", ("../" CKGEN_LIBDIR),
                                          "."};
    const char *named = getenv("CKGEN_SIM");
    if (named && named[0]) {
        return named;
    }
    const char *home = files_folder_of(arena, files_own_program(arena, program));
    for (size_t i = 0; i < COUNT_OF(folders); ++i) {
        const char *path = arena_format(arena, "%s/%s/libcksim.so", home, folders[i]);
        if (access(path, R_OK) == 0) {
            return path;
        }
    }
    return "libcksim.so";
}

ckrt_status device_check_strictly(Arena *arena, const Device *device) {
    const char *wanted = getenv("CKSIM_CHECKS");
    return device_set_simulator(device, "CKSIM_CHECKS",
                                arena_format(arena, "all,%s", wanted ? wanted : ""));
}

static ckrt_status open_simulator(Arena *arena, const Target *target, const char *program,
                                  Device *device) {
    device->driver_path = device_find_simulator(arena, program);
    if (ckrt_device_open(CKRT_API_HIP, device->driver_path, 0, &device->ckrt) != CKRT_OK) {
        return ckrt_fail(CKRT_NO_DEVICE,
                         "cannot load cksim (%s); build it with LLVM, or set CKGEN_SIM to its path",
                         ckrt_last_error());
    }
    int (*set_device)(const char *, int) =
        (int (*)(const char *, int))ckrt_device_symbol(&device->ckrt, "cksim_set_device");
    const char *cus = getenv("CKSIM_CUS");
    ckrt_status status =
        set_device
            ? ckrt_device_check(&device->ckrt, "cksim_set_device",
                                set_device(target->name, cus ? (int)strtol(cus, NULL, 10) : 0))
            : ckrt_fail(CKRT_NO_DEVICE, "%s is not cksim", device->driver_path);
    status = status != CKRT_OK ? status : device_check_strictly(arena, device);
    ckrt_device_close(&device->ckrt);
    /* A device's arch and CU count are read as it opens. */
    return status != CKRT_OK
               ? status
               : ckrt_device_open(CKRT_API_HIP, device->driver_path, 0, &device->ckrt);
}

ckrt_status device_open(Arena *arena, const Target *target, DeviceChoice choice,
                        const char *program, Device *device) {
    *device = (Device){0};
    ckrt_status status = choice == DEVICE_SIM
                             ? ckrt_fail(CKRT_NO_DEVICE, "cksim simulates only AMD GPUs")
                             : open_gpu(target, device);
    if (status != CKRT_OK && choice != DEVICE_GPU && !target->dialect->cuda_driver) {
        status = open_simulator(arena, target, program, device);
    }
    if (status != CKRT_OK) {
        return status;
    }
    if ((status = bind_driver(device)) != CKRT_OK ||
        (status = ckrt_device_enter(&device->ckrt, &device->visit)) != CKRT_OK) {
        ckrt_device_close(&device->ckrt);
    }
    return status;
}

static void release_staging(const Device *device, const Staging *staging) {
    if (!staging->pinned) {
        free(staging->bytes);
    } else if (!device->lost) {
        device->driver.unpin(staging->bytes);
    }
}

void device_free_spares(Device *device) {
    for (size_t i = 0; i < COUNT_OF(device->stagings); ++i) {
        release_staging(device, &device->stagings[i]);
        device->stagings[i] = (Staging){0};
    }
    for (size_t i = 0; i < COUNT_OF(device->blocks); ++i) {
        if (device->blocks[i].address && !device->lost) {
            device->driver.release(device->blocks[i].address);
        }
        device->blocks[i] = (Spare){0};
    }
}

void device_close(Device *device) {
    device_free_spares(device);
    if (!device->lost) {
        ckrt_device_leave(&device->ckrt, &device->visit);
        ckrt_device_close(&device->ckrt);
    }
    *device = (Device){0};
}

/* A GPU's driver takes longer to allocate and free than a small case takes to run, so such blocks
 * are kept. cksim gets exact sizes, since it checks them. */
static Spare *find_block(Device *device, size_t bytes) {
    size_t size = LEAST_BLOCK_BYTES;
    while (size < bytes && size < MOST_BLOCK_BYTES) {
        size *= 2;
    }
    Spare *unused = NULL;
    for (size_t i = 0; !device->ckrt.simulated && bytes <= size && i < COUNT_OF(device->blocks);
         ++i) {
        Spare *block = &device->blocks[i];
        if (block->address && !block->taken && block->size == size) {
            return block;
        }
        unused = block->address ? unused : block;
    }
    if (unused && device->driver.allocate(&unused->address, unused->size = size) != 0) {
        unused->address = NULL;
    }
    return unused && unused->address ? unused : NULL;
}

ckrt_status device_allocate(Device *device, size_t bytes, void **address) {
    Spare *block = find_block(device, bytes);
    if (block) {
        block->taken = true;
        *address = block->address;
        return CKRT_OK;
    }
    const int result = device->driver.allocate(address, bytes ? bytes : 1);
    if (result != 0) {
        *address = NULL;
    }
    return result == DRIVER_OUT_OF_MEMORY
               ? ckrt_fail(CKRT_NO_MEMORY, "the device cannot allocate %zu bytes", bytes)
               : ckrt_device_check(&device->ckrt, device->driver.allocate_symbol, result);
}

void device_release(Device *device, void *address) {
    if (!address || device->lost) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(device->blocks); ++i) {
        if (device->blocks[i].address == address) {
            device->blocks[i].taken = false;
            return;
        }
    }
    device->driver.release(address);
}

/* A GPU copies pinned memory several times faster. Pinning is slow, so the block only grows. */
unsigned char *device_staging(Device *device, uint32_t slot, size_t bytes) {
    Staging *staging = &device->stagings[slot];
    if (bytes < staging->size) {
        return staging->bytes;
    }
    release_staging(device, staging);
    const Driver *driver = &device->driver;
    void *memory = NULL;
    staging->size = bytes + bytes / 2 + 1;
    staging->pinned = !device->ckrt.simulated && driver->pin && driver->unpin &&
                      driver->pin(&memory, staging->size) == 0;
    staging->bytes = staging->pinned ? memory : memory_resize(NULL, staging->size);
    return staging->bytes;
}

/* Waiting in the driver would never end for a kernel that hangs. */
static bool finishes_in_time(const Device *device) {
    const double start = progress_clock();
    while (device->driver.query(device->stream) == DRIVER_NOT_READY) {
        if (progress_clock() - start > PATIENCE_SECONDS) {
            return false;
        }
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    }
    return true;
}

ckrt_status device_finish(Device *device) {
    const bool gpu = !device->ckrt.simulated;
    const ckrt_status status =
        gpu && device->driver.query && !finishes_in_time(device)
            ? ckrt_fail(CKRT_DRIVER_FAILED, "the kernel has not ended after %d s", PATIENCE_SECONDS)
            : DEVICE_CALL(device, synchronize, device->stream);
    device->lost |= gpu && status != CKRT_OK;
    return status;
}

ckrt_status device_select_workgroups(Device *device, const char *kernel, const uint64_t *workgroups,
                                     size_t count) {
    typedef int Select(const char *, const uint64_t *, size_t);
    const char *symbol = "cksim_select_workgroups_of";
    Select *select = (Select *)ckrt_device_symbol(&device->ckrt, symbol);
    return select ? ckrt_device_check(&device->ckrt, symbol, select(kernel, workgroups, count))
                  : device_lacks(symbol);
}

ckrt_status device_set_simulator(const Device *device, const char *name, const char *value) {
    typedef int Set(const char *, const char *);
    const char *symbol = "cksim_set";
    Set *set = (Set *)ckrt_device_symbol(&device->ckrt, symbol);
    return set ? ckrt_device_check(&device->ckrt, symbol, set(name, value)) : device_lacks(symbol);
}

double counters_get(const Counters *counters, const char *name) {
    for (size_t i = 0; counters && i < counters->count; ++i) {
        if (strcmp(counters->names[i], name) == 0) {
            return (double)counters->values[i];
        }
    }
    return 0;
}

Counters *device_take_counters(Device *device, Arena *arena) {
    size_t (*take)(const char **, uint64_t *, size_t) =
        (size_t (*)(const char **, uint64_t *, size_t))ckrt_device_symbol(&device->ckrt,
                                                                          "cksim_take_counters");
    if (!take) {
        return NULL;
    }
    Counters *counters = ARENA_NEW(arena, Counters, 1);
    counters->count = take(counters->names, counters->values, COUNT_OF(counters->names));
    for (size_t i = 0; i < counters->count; ++i) {
        counters->names[i] = arena_format(arena, "%s", counters->names[i]);
    }
    return counters;
}
