/* The calls on an open device, which go through its backend. */
#include "driver/backend.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

ckrt_function ckrt_device_symbol(const ckrt_device *device, const char *name) {
    return ckrt_find_function(device->driver->library, name);
}

ckrt_status ckrt_device_check(const ckrt_device *device, const char *call, int result) {
    if (result == 0) {
        return CKRT_OK;
    }
    const ckrt_driver *driver = device->driver;
    const char *report = driver->simulator_report != NULL ? driver->simulator_report() : "";
    const char *text = driver->backend->error_string(driver, (unsigned)result);
    return ckrt_fail(CKRT_DRIVER_FAILED, "%s failed with error %d (%s)%s%s", call, result,
                     text != NULL ? text : "unknown", report[0] != '\0' ? ": " : "", report);
}

ckrt_status ckrt_device_enter(const ckrt_device *device, ckrt_visit *visit) {
    *visit = (ckrt_visit){0};
    return device->driver->backend->enter(device, visit);
}

void ckrt_device_leave(const ckrt_device *device, const ckrt_visit *visit) {
    if (visit->switched) {
        device->driver->backend->leave(device, visit);
    }
}

void ckrt_device_close(ckrt_device *device) {
    ckrt_driver *driver = device->driver;
    if (driver != NULL) {
        if (driver->backend->close != NULL) {
            driver->backend->close(device);
        }
        dlclose(driver->library);
        free(driver);
    }
    *device = (ckrt_device){0};
}

bool ckrt_device_has(const ckrt_device *device, int release) {
    return device->release == 0 || device->release >= release;
}

/* PTX without the "a" runs on all later chips, and a cubin on those of its major version. */
const char *ckrt_device_arch_for(const ckrt_device *device, ckrt_api api, const char *arch) {
    if (api != device->api) {
        return NULL;
    }
    if (strcmp(arch, device->arch) == 0) {
        return arch;
    }
    if (api != CKRT_API_CUDA || strncmp(arch, "sm_", 3) != 0) {
        return NULL;
    }
    char *suffix = NULL;
    const long needed = strtol(arch + 3, &suffix, 10);
    const long present = strtol(device->arch + 3, NULL, 10);
    if (*suffix != '\0' || present < needed) {
        return NULL;
    }
    return present / 10 == needed / 10 ? arch : device->arch;
}
