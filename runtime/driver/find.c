/* Finds a driver, and opens one of its devices. */
#include "dispatch/common.h"
#include "driver/backend.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DRIVER_FLAGS (RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE)

static int read_release(const ckrt_device *device) {
    const ckrt_backend *backend = device->driver->backend;
    const ckrt_function get = ckrt_device_symbol(device, backend->version_call);
    int version = 0;
    return get != NULL && ((unsigned (*)(int *))get)(&version) == 0
               ? CKRT_RELEASE(version / backend->major_step,
                              version % backend->major_step / backend->minor_step)
               : 0;
}

static ckrt_status start_device(ckrt_device *device) {
    ckrt_driver *driver = device->driver;
    const ckrt_backend *backend = driver->backend;
    const char *lacking =
        ckrt_bind(driver->library, backend->imports, backend->import_count, driver);
    if (lacking != NULL) {
        return ckrt_fail(CKRT_NO_DEVICE, "it lacks %s, so it may be too old", lacking);
    }
    driver->simulator_report =
        backend->api == CKRT_API_HIP
            ? (const char *(*)(void))ckrt_device_symbol(device, "cksim_last_report")
            : NULL;
    device->simulated = driver->simulator_report != NULL;
    int count = 0;
    if (backend->count(device, &count) != CKRT_OK) {
        return CKRT_NO_DEVICE;
    }
    if (device->ordinal >= count) {
        return ckrt_fail(CKRT_NO_DEVICE, "there is no device %d among its %d", device->ordinal,
                         count);
    }
    device->file = ckrt_library_file(driver->library, backend->witness);
    device->release = read_release(device);
    return backend->open(device);
}

/* Takes over the library's handle. */
static ckrt_status open_with(const ckrt_backend *backend, void *library, int ordinal,
                             ckrt_device *device) {
    ckrt_driver *driver = calloc(1, sizeof *driver);
    ckrt_status status = CKRT_NO_MEMORY;
    if (driver != NULL) {
        driver->backend = backend;
        driver->library = library;
        *device = (ckrt_device){.api = backend->api, .ordinal = ordinal, .driver = driver};
        status = start_device(device);
    }
    if (status != CKRT_OK) {
        ckrt_fail(status, "%s (%s): %s", backend->name,
                  ckrt_library_file(library, backend->witness),
                  driver != NULL ? ckrt_last_error() : "out of memory");
        dlclose(library);
        free(driver);
        *device = (ckrt_device){0};
    }
    return status;
}

/* The global scope has what was linked or preloaded, under any name. A driver that came with a
 * plug-in, such as PyTorch's, is found by its name, which may have any version or suffix. */
static void *find_loaded_driver(const ckrt_backend *backend) {
    void *library = dlopen(NULL, RTLD_LAZY);
    if (library != NULL && ckrt_find_function(library, backend->witness) == NULL) {
        dlclose(library);
        library = NULL;
    }
    for (const char *const *name = backend->libraries; library == NULL && *name != NULL; ++name) {
        library = dlopen(*name, DRIVER_FLAGS | RTLD_NOLOAD);
    }
    char path[CKRT_PATH_BYTES];
    if (library == NULL && backend->api == CKRT_API_HIP && ckrt_find_hip_runtime(path)) {
        library = dlopen(path, DRIVER_FLAGS | RTLD_NOLOAD);
    }
    return library;
}

typedef struct ckrt_loading {
    const ckrt_backend *backend;
    void *library;
    char failure[1024]; /* of the first that is there but does not load */
} ckrt_loading;

static bool load_driver(ckrt_loading *loading, const char *path) {
    loading->library = dlopen(path, DRIVER_FLAGS);
    const char *error = loading->library == NULL ? dlerror() : NULL;
    /* The dynamic linker starts with the name of the file that it could not find or read. */
    const bool absent = error != NULL && strncmp(error, path, strlen(path)) == 0 &&
                        (path == ckrt_base_name(path) || access(path, F_OK) != 0);
    if (error != NULL && !absent && loading->failure[0] == '\0') {
        ckrt_append(loading->failure, sizeof loading->failure, "cannot load %s: %s", path, error);
    }
    return loading->library != NULL;
}

/* With NULL, from wherever the dynamic linker looks. */
static bool load_driver_of(const char *installation, void *context) {
    ckrt_loading *loading = context;
    bool loaded = false;
    for (const char *const *name = loading->backend->libraries; !loaded && *name != NULL; ++name) {
        char path[CKRT_PATH_BYTES];
        loaded = installation == NULL ? load_driver(loading, *name)
                                      : ckrt_path(path, "%s/lib/%s", installation, *name) &&
                                            load_driver(loading, path);
    }
    return loaded;
}

/* CUDA's driver is no part of its toolkit. With NULL, ckrt_last_error() says why there is none. */
static void *load_system_driver(const ckrt_backend *backend) {
    const bool hip = backend->api == CKRT_API_HIP;
    ckrt_loading loading = {.backend = backend};
    if (ckrt_each_installation(hip ? ckrt_named_root(CKRT_API_HIP) : NULL, load_driver_of,
                               &loading) ||
        load_driver_of(NULL, &loading) ||
        ckrt_each_installation(hip ? ckrt_usual_root(CKRT_API_HIP) : NULL, load_driver_of,
                               &loading)) {
        return loading.library;
    }
    if (loading.failure[0] != '\0') {
        ckrt_fail(CKRT_NO_DEVICE, "%s: %s", backend->name, loading.failure);
    } else {
        ckrt_fail(CKRT_NO_DEVICE, "%s: no %s was found", backend->name, backend->file);
    }
    return NULL;
}

/* A loaded driver whose device does not open is not replaced by a second copy of itself. */
static ckrt_status search_drivers(const ckrt_backend *const *backends, size_t count, int ordinal,
                                  ckrt_device *device) {
    char tried[2048] = "";
    bool loaded[2] = {false, false};
    for (size_t attempt = 0; attempt < 2 * count; ++attempt) {
        size_t i = attempt % count;
        bool first_round = attempt < count;
        if (loaded[i]) {
            continue;
        }
        void *library =
            first_round ? find_loaded_driver(backends[i]) : load_system_driver(backends[i]);
        loaded[i] = library != NULL;
        if (library != NULL && open_with(backends[i], library, ordinal, device) == CKRT_OK) {
            return CKRT_OK;
        }
        if (library != NULL || !first_round) {
            ckrt_append(tried, sizeof tried, "; %s", ckrt_last_error());
        }
    }
    return ckrt_fail(CKRT_NO_DEVICE, "cannot open device %d%s", ordinal, tried);
}

static ckrt_status open_by_path(const ckrt_backend *const *backends, size_t count, const char *path,
                                int ordinal, ckrt_device *device) {
    const ckrt_status status = ckrt_refuse_second_runtime(path, CKRT_NO_DEVICE);
    if (status != CKRT_OK) {
        return status;
    }
    void *library = dlopen(path, DRIVER_FLAGS);
    if (library == NULL) {
        return ckrt_fail(CKRT_NO_DEVICE, "cannot load the driver: %s", dlerror());
    }
    for (size_t i = 0; i < count; ++i) {
        if (ckrt_find_function(library, backends[i]->witness) != NULL) {
            return open_with(backends[i], library, ordinal, device);
        }
    }
    dlclose(library);
    return ckrt_fail(CKRT_NO_DEVICE, "%s is not a %s driver", path,
                     count == 1 ? backends[0]->name : "HIP or CUDA");
}

ckrt_status ckrt_device_open(ckrt_api api, const char *path, int ordinal, ckrt_device *device) {
    *device = (ckrt_device){0};
    if (api != CKRT_API_ANY && api != CKRT_API_HIP && api != CKRT_API_CUDA) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "api is %d, which is no ckrt_api", (int)api);
    }
    if (ordinal < 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "device is %d; it must not be negative", ordinal);
    }
    const ckrt_backend *const both[] = {ckrt_hip_backend(), ckrt_cuda_backend()};
    const ckrt_backend *const *backends = api == CKRT_API_CUDA ? both + 1 : both;
    size_t count = api == CKRT_API_ANY ? 2 : 1;
    if (path == NULL || path[0] == '\0') {
        path = ckrt_environment("CKRT_DRIVER");
    }
    return path != NULL ? open_by_path(backends, count, path, ordinal, device)
                        : search_drivers(backends, count, ordinal, device);
}
