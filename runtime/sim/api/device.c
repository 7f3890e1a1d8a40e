/* There is one device, and all work on it is done before the call that asks for it returns. */
#include "api/work.h"

/* HIP 6.4, as major * 10,000,000 + minor * 100,000. */
enum { HIP_VERSION = 60400000 };

sim_memory *sim_api_memory(void) {
    static sim_memory memory = {.lock = PTHREAD_MUTEX_INITIALIZER};
    return &memory;
}

bool sim_api_check_device(int device, sim_settings *settings) {
    return sim_api_settings(settings) &&
           (device == 0 || sim_fail(sim_api_error(), hipErrorInvalidDevice,
                                    "there is no device %d; cksim has only device 0", device));
}

static hipError_t answer(int *to, int value, int device, const char *call) {
    if (!to) {
        return sim_api_refuse(hipErrorInvalidValue, "%s: the result's pointer is NULL", call);
    }
    *to = value;
    return hipSetDevice(device);
}

hipError_t hipSetDevice(int device) {
    sim_settings settings;
    return sim_api_finish(sim_api_check_device(device, &settings));
}

hipError_t hipInit(unsigned flags) {
    return flags ? sim_api_refuse(hipErrorInvalidValue, "hipInit: `flags` must be 0")
                 : hipSetDevice(0);
}

hipError_t hipGetDeviceCount(int *count) {
    return answer(count, 1, 0, __func__);
}

hipError_t hipGetDevice(int *device) {
    return answer(device, 0, 0, __func__);
}

hipError_t hipDeviceGet(int *device, int ordinal) {
    return answer(device, 0, ordinal, __func__);
}

hipError_t hipRuntimeGetVersion(int *version) {
    return answer(version, HIP_VERSION, 0, __func__);
}

hipError_t hipDriverGetVersion(int *version) {
    return answer(version, HIP_VERSION, 0, __func__);
}

hipError_t hipDeviceSynchronize(void) {
    sim_settings settings;
    if (!sim_api_settings(&settings) || !sim_capture_allows(__func__)) {
        return sim_api_finish(false);
    }
    sim_order_finish_device();
    return sim_api_finish(sim_take_fault());
}

/* Allocations and handles stay valid. */
hipError_t hipDeviceReset(void) {
    sim_order_finish_device();
    sim_take_fault();
    return hipSetDevice(0);
}

/* The flags say how the host waits, and here it never does. */
hipError_t hipSetDeviceFlags(unsigned flags) {
    (void)flags;
    return hipSetDevice(0);
}

hipError_t hipDeviceTotalMem(size_t *bytes, int device) {
    size_t free_bytes = 0;
    const hipError_t status = hipSetDevice(device);
    return status != hipSuccess ? status : hipMemGetInfo(&free_bytes, bytes);
}

hipError_t hipGetDeviceFlags(unsigned *flags) {
    return answer((int *)flags, 0, 0, __func__);
}

hipError_t hipDeviceCanAccessPeer(int *can, int device, int peer) {
    const hipError_t status = hipSetDevice(peer);
    return status != hipSuccess ? status : answer(can, 0, device, __func__);
}

hipError_t hipDeviceComputeCapability(int *major, int *minor, int device) {
    sim_settings settings;
    if (!sim_api_check_device(device, &settings)) {
        return sim_api_finish(false);
    }
    const hipError_t status = answer(major, settings.arch->major, device, __func__);
    return status != hipSuccess ? status : answer(minor, settings.arch->minor, device, __func__);
}

/* AMD's caches cannot be configured, and HIP ignores this too. */
hipError_t hipDeviceSetCacheConfig(int preference) {
    (void)preference;
    return hipSetDevice(0);
}
