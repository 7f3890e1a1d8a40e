/* Loading code objects, and asking about their kernels and variables. */
#include "api/work.h"
#include "isa/bits.h"
#include "object/image.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

hipModule_t sim_api_load(const void *image, uint64_t bytes) {
    sim_settings settings;
    hipModule_t module =
        sim_api_settings(&settings)
            ? sim_module_load(sim_api_memory(), image, bytes, settings.arch, sim_api_error())
            : NULL;
    if (module && !sim_handle_add(SIM_HANDLE_MODULE, module)) {
        sim_module_free(module);
        return NULL;
    }
    return module;
}

static hipError_t load(hipModule_t *module, const void *image, uint64_t bytes) {
    *module = sim_api_load(image, bytes);
    return sim_api_finish(*module != NULL);
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
    if (!module || !image) {
        return module ? SIM_REFUSE_NULL(image) : SIM_REFUSE_NULL(module);
    }
    return load(module, image, SIM_UNKNOWN_BYTES);
}

/* The options are for compiling, which HIP does not do here. */
hipError_t hipModuleLoadDataEx(hipModule_t *module, const void *image, unsigned count,
                               const int *options, void **values) {
    (void)count, (void)options, (void)values;
    return hipModuleLoadData(module, image);
}

hipError_t hipModuleLoad(hipModule_t *module, const char *path) {
    if (!module || !path) {
        return module ? SIM_REFUSE_NULL(path) : SIM_REFUSE_NULL(module);
    }
    FILE *file = fopen(path, "rb");
    if (!file) {
        return sim_api_refuse(hipErrorFileNotFound, "cannot open %s: %s", path, strerror(errno));
    }
    struct stat facts;
    if (fstat(fileno(file), &facts) != 0 || !S_ISREG(facts.st_mode)) {
        fclose(file);
        return sim_api_refuse(hipErrorFileNotFound, "%s is not a file", path);
    }
    void *image = malloc((size_t)facts.st_size + 1);
    const hipError_t status =
        image ? load(module, image, fread(image, 1, (size_t)facts.st_size, file))
              : sim_api_finish(sim_fail_memory(sim_api_error()));
    free(image);
    fclose(file);
    return status;
}

hipError_t hipModuleUnload(hipModule_t module) {
    if (!sim_handle_remove(SIM_HANDLE_MODULE, module)) {
        return sim_api_finish(false);
    }
    for (size_t i = 0; i < module->kernel_count; ++i) {
        sim_handle_remove(SIM_HANDLE_FUNCTION, &module->kernels[i]);
    }
    sim_module_free(module);
    return hipSuccess;
}

/* The kernel is decoded here, so that a launch does not pay for it. */
hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
    if (!function || !name) {
        return function ? SIM_REFUSE_NULL(name) : SIM_REFUSE_NULL(function);
    }
    if (!sim_handle_check(SIM_HANDLE_MODULE, module)) {
        return sim_api_finish(false);
    }
    sim_kernel *kernel = sim_module_kernel(module, name);
    *function = kernel;
    if (!kernel) {
        return sim_api_refuse(hipErrorNotFound, "the code object has no kernel %s", name);
    }
    return sim_api_finish(sim_module_code(module, kernel->entry, sim_api_error()) &&
                          sim_handle_add(SIM_HANDLE_FUNCTION, kernel));
}

hipError_t hipModuleGetGlobal(void **address, size_t *bytes, hipModule_t module, const char *name) {
    if (!name) {
        return SIM_REFUSE_NULL(name);
    }
    if (!sim_handle_check(SIM_HANDLE_MODULE, module)) {
        return sim_api_finish(false);
    }
    const sim_block *block = module->block;
    Elf64_Sym symbol;
    if (!sim_elf_symbol(&module->elf, name, &symbol) ||
        !sim_block_holds(block, sim_block_address(block) + symbol.st_value, symbol.st_size)) {
        return sim_api_refuse(hipErrorNotFound, "the code object has no variable %s", name);
    }
    if (address) {
        *address = block->data + symbol.st_value;
    }
    if (bytes) {
        *bytes = symbol.st_size;
    }
    return hipSuccess;
}

static hipFuncAttributes attributes_of(const sim_kernel *kernel) {
    const sim_arch *arch = kernel->module->elf.arch;
    return (hipFuncAttributes){
        .binaryVersion = 10 * arch->major + arch->minor,
        .localSizeBytes = kernel->descriptor.scratch_bytes,
        .maxDynamicSharedSizeBytes = (int)(arch->lds_bytes - kernel->descriptor.lds_bytes),
        .maxThreadsPerBlock = (int)kernel->max_threads,
        .numRegs = (int)kernel->vgprs,
        .sharedSizeBytes = kernel->descriptor.lds_bytes,
    };
}

hipError_t hipFuncGetAttributes(hipFuncAttributes *attributes, const void *host) {
    hipFunction_t function = NULL;
    const hipError_t status =
        attributes ? hipGetFuncBySymbol(&function, host) : SIM_REFUSE_NULL(attributes);
    if (status == hipSuccess && attributes) {
        *attributes = attributes_of(function);
    }
    return status;
}

/* HIP takes these hints and ignores them. */
hipError_t hipFuncSetAttribute(const void *host, int attribute, int value) {
    (void)attribute, (void)value;
    hipFunction_t function = NULL;
    return hipGetFuncBySymbol(&function, host);
}

hipError_t hipFuncSetCacheConfig(const void *host, int preference) {
    return hipFuncSetAttribute(host, 0, preference);
}

hipError_t hipFuncGetAttribute(int *value, int attribute, hipFunction_t function) {
    if (!value) {
        return SIM_REFUSE_NULL(value);
    }
    if (!sim_handle_check(SIM_HANDLE_FUNCTION, function)) {
        return sim_api_finish(false);
    }
    const hipFuncAttributes all = attributes_of(function);
    /* By hipFunction_attribute. */
    const int values[10] = {
        [0] = all.maxThreadsPerBlock,  [1] = (int)all.sharedSizeBytes,
        [3] = (int)all.localSizeBytes, [4] = all.numRegs,
        [6] = all.binaryVersion,       [8] = all.maxDynamicSharedSizeBytes,
    };
    if (attribute < 0 || (size_t)attribute >= SIM_COUNT(values)) {
        return sim_api_refuse(hipErrorInvalidValue, "there is no function attribute %d", attribute);
    }
    *value = values[attribute];
    return hipSuccess;
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *groups, hipFunction_t function,
                                                              int threads, size_t lds_bytes) {
    if (!groups) {
        return SIM_REFUSE_NULL(groups);
    }
    if (threads <= 0 || lds_bytes > UINT32_MAX) {
        return sim_api_refuse(hipErrorInvalidValue,
                              "no workgroup has %d threads and %zu bytes of LDS", threads,
                              lds_bytes);
    }
    if (!sim_handle_check(SIM_HANDLE_FUNCTION, function)) {
        return sim_api_finish(false);
    }
    const sim_kernel *kernel = function;
    const sim_arch *arch = kernel->module->elf.arch;
    const uint64_t lds = kernel->descriptor.lds_bytes + lds_bytes;
    const unsigned held = sim_kernel_groups_per_cu(kernel, arch, (unsigned)threads, lds);
    /* On RDNA, HIP counts half of a WGP's LDS, and in CU mode half of its SIMDs too (clr's
     * hip_platform.cpp). */
    const unsigned counted =
        sim_is_rdna(arch) && !sim_kernel_spans_cus(kernel, arch) ? held / 2 : held;
    *groups = (int)SIM_MIN(counted, lds ? arch->lds_bytes / lds : counted);
    return hipSuccess;
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *groups, const void *host, int threads,
                                                        size_t lds_bytes) {
    hipFunction_t function = NULL;
    const hipError_t status = hipGetFuncBySymbol(&function, host);
    return status != hipSuccess ? status
                                : hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
                                      groups, function, threads, lds_bytes);
}

hipError_t hipOccupancyMaxPotentialBlockSize(int *groups, int *threads, const void *host,
                                             size_t lds_bytes, int limit) {
    if (!groups || !threads) {
        return groups ? SIM_REFUSE_NULL(threads) : SIM_REFUSE_NULL(groups);
    }
    hipFuncAttributes attributes = {0};
    sim_settings settings;
    hipError_t status = sim_api_settings(&settings) ? hipFuncGetAttributes(&attributes, host)
                                                    : sim_api_finish(false);
    const int most = attributes.maxThreadsPerBlock;
    *groups = *threads = 0;
    for (int size = limit > 0 && limit < most ? limit : most; size > 0 && status == hipSuccess;
         size -= (size - 1) % (int)settings.arch->lanes + 1) {
        int resident = 0;
        status = hipOccupancyMaxActiveBlocksPerMultiprocessor(&resident, host, size, lds_bytes);
        resident *= (int)settings.cus;
        if ((int64_t)resident * size > (int64_t)*groups * *threads) {
            *groups = resident;
            *threads = size;
        }
    }
    return status;
}
