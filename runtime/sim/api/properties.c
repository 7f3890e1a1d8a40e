/* The device's properties. One table gives each its attribute number and its place in both
 * layouts of hipDeviceProp_t: that of HIP 5 and earlier (R0000), and that of HIP 6 (R0600). */
#include "api/state.h"

#include <limits.h>
#include <stdio.h>

enum { OLD, NEW, LAYOUTS, NONE = -1, NAME_BYTES = 256, MAX_PROPERTIES = 40 };

static const struct {
    size_t bytes, arch_name_at;
} layouts[LAYOUTS] = {[OLD] = {792, 396}, [NEW] = {1472, 1160}};

typedef struct {
    int attribute; /* hipDeviceAttribute_t */
    int at[LAYOUTS];
    unsigned bytes;
    uint64_t value;
} property;

/* The list ends at a row of no bytes. */
typedef struct {
    property rows[MAX_PROPERTIES];
} property_list;

static property_list list_properties(const sim_settings *settings) {
    const sim_arch *arch = settings->arch;
    const uint64_t threads = (uint64_t)SIM_SIMDS * arch->waves_per_simd * arch->lanes;
    return (property_list){{
        {84, {256, 288}, 8, arch->memory_bytes}, /* totalGlobalMem */
        {74, {264, 296}, 8, arch->lds_bytes},    /* sharedMemPerBlock */
        {71, {272, 304}, 4, 65536},              /* regsPerBlock */
        {87, {276, 308}, 4, arch->lanes},        /* warpSize */
        {56, {280, 320}, 4, 1024},               /* maxThreadsPerBlock */
        {26, {284, 324}, 4, 1024},               /* maxThreadsDim */
        {27, {288, 328}, 4, 1024},
        {28, {292, 332}, 4, 1024},
        {29, {296, 336}, 4, INT_MAX}, /* maxGridSize */
        {30, {300, 340}, 4, 65536},
        {31, {304, 344}, 4, 65536},
        {5, {308, 348}, 4, arch->clock_khz},        /* clockRate */
        {83, {320, 352}, 8, INT_MAX},               /* totalConstMem */
        {23, {328, 360}, 4, (uint64_t)arch->major}, /* major */
        {61, {332, 364}, 4, (uint64_t)arch->minor}, /* minor */
        {63, {336, 388}, 4, settings->cus},         /* multiProcessorCount */
        {19, {340, 616}, 4, arch->l2_bytes},        /* l2CacheSize */
        {57, {344, 624}, 4, threads},               /* maxThreadsPerMultiProcessor */
        {10002, {376, 1416}, 8, arch->lds_bytes},   /* maxSharedMemoryPerMultiProcessor */
        {3, {388, 400}, 4, 1},                      /* canMapHostMemory */
        {16, {652, 396}, 4, arch->integrated},      /* integrated */
        {76, {NONE, 640}, 8, arch->lds_bytes},      /* sharedMemPerMultiprocessor */
        {75, {NONE, 696}, 8, arch->lds_bytes},      /* sharedMemPerBlockOptin */
        {72, {NONE, 648}, 4, 65536},                /* regsPerMultiprocessor */
        {85, {NONE, 604}, 4, 1},                    /* unifiedAddressing */
        {10015, {NONE, NONE}, 4, settings->cus},    /* physicalMultiProcessorCount */
        {10018, {NONE, NONE}, 4, arch->xcds},       /* numberOfXccs */
    }};
}

static void write_name(char *name, size_t bytes, const sim_arch *arch) {
    snprintf(name, bytes, "cksim %s (simulated)", arch->name);
}

static hipError_t fill_properties(void *properties, unsigned layout, int device) {
    sim_settings settings;
    if (!properties) {
        return SIM_REFUSE_NULL(properties);
    }
    if (!sim_api_check_device(device, &settings)) {
        return sim_api_finish(false);
    }
    char *bytes = memset(properties, 0, layouts[layout].bytes);
    write_name(bytes, NAME_BYTES, settings.arch);
    snprintf(bytes + layouts[layout].arch_name_at, NAME_BYTES, "%s%s", settings.arch->name,
             sim_is_rdna(settings.arch) ? "" : ":sramecc+:xnack-");
    const property_list list = list_properties(&settings);
    for (const property *row = list.rows; row->bytes; ++row) {
        if (row->at[layout] != NONE) {
            memcpy(bytes + row->at[layout], &row->value, row->bytes);
        }
    }
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(void *properties, int device) {
    return fill_properties(properties, OLD, device);
}

hipError_t hipGetDevicePropertiesR0000(void *properties, int device) {
    return fill_properties(properties, OLD, device);
}

hipError_t hipGetDevicePropertiesR0600(void *properties, int device) {
    return fill_properties(properties, NEW, device);
}

/* An attribute that is not in the table is an ability that the device lacks. */
hipError_t hipDeviceGetAttribute(int *value, int attribute, int device) {
    sim_settings settings;
    if (!value) {
        return SIM_REFUSE_NULL(value);
    }
    if (attribute < 0 || (attribute > 100 && attribute < 10000) || attribute > 10100) {
        return sim_api_refuse(hipErrorInvalidValue, "there is no device attribute %d", attribute);
    }
    if (!sim_api_check_device(device, &settings)) {
        return sim_api_finish(false);
    }
    *value = 0;
    const property_list list = list_properties(&settings);
    for (const property *row = list.rows; row->bytes; ++row) {
        if (row->attribute == attribute) {
            *value = row->value < INT_MAX ? (int)row->value : INT_MAX;
        }
    }
    return hipSuccess;
}

hipError_t hipDeviceGetName(char *name, int bytes, int device) {
    sim_settings settings;
    if (!name || bytes <= 0) {
        return sim_api_refuse(hipErrorInvalidValue, "hipDeviceGetName: no room for the name");
    }
    if (!sim_api_check_device(device, &settings)) {
        return sim_api_finish(false);
    }
    write_name(name, (size_t)bytes, settings.arch);
    return hipSuccess;
}
