/* A GPU or cksim, with its memory. Calls that fail leave a sentence in ckrt_last_error(). */
#ifndef DEVICE_DEVICE_H
#define DEVICE_DEVICE_H

#include "base/arena.h"
#include "device/driver.h"
#include "driver/device.h"
#include "hw/targets.h"

typedef enum DeviceChoice { DEVICE_AUTO, DEVICE_SIM, DEVICE_GPU } DeviceChoice;

typedef struct Staging {
    unsigned char *bytes;
    size_t size;
    bool pinned;
} Staging;

typedef struct Spare {
    void *address;
    size_t size;
    bool taken;
} Spare;

typedef struct Device {
    ckrt_device ckrt;
    ckrt_visit visit;
    const char *driver_path; /* NULL for the system's */
    Driver driver;
    void *stream; /* NULL, the default stream, until a stopwatch makes one */
    /* A GPU faulted or hung. Nothing more is asked of it, not even to clean up. */
    bool lost;
    Staging stagings[CKRT_MAX_OPERANDS];
    Spare blocks[64];
} Device;

/* Opens a GPU of the target's arch or, where `choice` allows, cksim. `program` is argv[0], which
 * helps to find cksim. The device is this thread's current one until it is closed. */
ckrt_status device_open(Arena *arena, const Target *target, DeviceChoice choice,
                        const char *program, Device *device);
void device_close(Device *device);
/* The part of that which frees the memory that was kept for reuse. */
void device_free_spares(Device *device);

/* The path of cksim, for dlopen(). */
const char *device_find_simulator(Arena *arena, const char *program);

/* Calls a row of driver.h: DEVICE_CALL(device, upload, to, from, size). */
#define DEVICE_CALL(device, call, ...)                                                          \
    ((device)->driver.call ? ckrt_device_check(&(device)->ckrt, (device)->driver.call##_symbol, \
                                               (device)->driver.call(__VA_ARGS__))              \
                           : device_lacks((device)->driver.call##_symbol))
ckrt_status device_lacks(const char *symbol);

/* CKRT_NO_MEMORY where the device has too little. */
ckrt_status device_allocate(Device *device, size_t bytes, void **address);
/* NULL is fine. */
void device_release(Device *device, void *address);

/* Host memory for copies. Each call ends the life of the last result for that slot. */
unsigned char *device_staging(Device *device, uint32_t slot, size_t bytes);

/* Waits for the stream. A GPU that faults, or takes over half a minute, is lost. */
ckrt_status device_finish(Device *device);

/* Makes cksim run only these workgroups, of the named kernel or with NULL of all others. With
 * neither a name nor workgroups, everything runs again. */
ckrt_status device_select_workgroups(Device *device, const char *kernel, const uint64_t *workgroups,
                                     size_t count);

/* Changes one of cksim's settings; docs/simulator.md lists them. */
ckrt_status device_set_simulator(const Device *device, const char *name, const char *value);
/* Turns on all of its checks, the strict ones too, but for those that CKSIM_CHECKS takes away. It
 * is opened so. */
ckrt_status device_check_strictly(Arena *arena, const Device *device);

/* What cksim has counted; docs/simulator.md lists the names. */
typedef struct Counters {
    size_t count;
    const char *names[64];
    uint64_t values[64];
} Counters;

/* Those of the launches since the last call. NULL on a GPU. */
Counters *device_take_counters(Device *device, Arena *arena);
/* 0 if there is no such counter, or `counters` is NULL. */
double counters_get(const Counters *counters, const char *name);

#endif
