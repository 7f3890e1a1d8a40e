/* What clang's host code calls for a program's own kernels and variables. Each source file
 * registers its offload bundle before main(), and names things by their host addresses from then
 * on. */
#include "api/work.h"
#include "object/image.h"

#include <stdlib.h>

enum { FAT_BINARY_MAGIC = 0x48495046, MAX_CONFIGURATIONS = 16 };

typedef struct {
    uint32_t magic, version;
    const void *image;
} fat_binary;

typedef struct {
    const void *host;
    const char *name;
    void *managed; /* the memory of a managed variable */
} symbol;

typedef struct program {
    struct program *next;
    const void *image;
    hipModule_t module; /* loaded when it is first needed */
    symbol *symbols;
    size_t count;
} program;

typedef struct {
    dim3 groups, threads;
    size_t lds_bytes;
    hipStream_t stream;
} configuration;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static program *programs;

/* A launch's arguments may launch kernels themselves. */
static _Thread_local configuration configurations[MAX_CONFIGURATIONS];
static _Thread_local unsigned depth;

typedef struct {
    const sim_arch *device, *first;
    bool has_device;
} census;

static bool count_target(void *context, sim_reader file, sim_error *error) {
    census *self = context;
    sim_elf elf;
    if (sim_elf_open(&elf, file, error)) {
        self->first = self->first ? self->first : elf.arch;
        self->has_device |= sim_arch_runs(self->device, elf.target.elf_machine);
    }
    return true;
}

/* Unless the user names the device, it is one that the program was built for. */
static void suit_device(const void *image) {
    const char *named = getenv("CKSIM_ARCH");
    const char *cus = getenv("CKSIM_CUS");
    sim_settings settings;
    if ((named && *named) || !sim_api_settings(&settings)) {
        return;
    }
    census found = {.device = settings.arch};
    sim_image_visit(image, SIM_UNKNOWN_BYTES, count_target, &found, sim_api_error());
    if (found.first && !found.has_device) {
        cksim_set_device(found.first->name, cus && *cus ? (int)settings.cus : 0);
    }
}

void *__hipRegisterFatBinary(const void *wrapper) {
    const fat_binary *binary = wrapper;
    program *self = binary && binary->magic == FAT_BINARY_MAGIC ? calloc(1, sizeof *self) : NULL;
    if (self) {
        pthread_mutex_lock(&lock);
        if (!programs) {
            suit_device(binary->image);
        }
        *self = (program){.next = programs, .image = binary->image};
        programs = self;
        pthread_mutex_unlock(&lock);
    }
    return self;
}

void __hipUnregisterFatBinary(void *handle) {
    pthread_mutex_lock(&lock);
    program **link = &programs;
    while (*link && *link != handle) {
        link = &(*link)->next;
    }
    program *self = *link;
    *link = self ? self->next : NULL;
    pthread_mutex_unlock(&lock);
    if (!self) {
        return;
    }
    if (self->module) {
        hipModuleUnload(self->module);
    }
    free(self->symbols);
    free(self);
}

/* If memory runs out, the symbol's first use fails. */
static void add_symbol(program *self, symbol added) {
    pthread_mutex_lock(&lock);
    symbol *grown = self ? realloc(self->symbols, (self->count + 1) * sizeof *grown) : NULL;
    if (grown) {
        self->symbols = grown;
        grown[self->count++] = added;
    }
    pthread_mutex_unlock(&lock);
}

void __hipRegisterFunction(void *handle, const void *host, const char *unused, const char *name) {
    (void)unused;
    add_symbol(handle, (symbol){.host = host, .name = name});
}

void __hipRegisterVar(void *handle, const void *host, const char *unused, const char *name) {
    __hipRegisterFunction(handle, host, unused, name);
}

/* Both sides reach a managed variable through a pointer, which on the device has its name. */
void __hipRegisterManagedVar(void *handle, void **pointer, const void *initial, const char *name,
                             size_t bytes) {
    if (hipMallocManaged(pointer, bytes, 0) == hipSuccess && *pointer) {
        memcpy(*pointer, initial, bytes);
        add_symbol(handle, (symbol){.host = *pointer, .name = name, .managed = *pointer});
    }
}

static bool load(program *self) {
    if (self->module) {
        return true;
    }
    self->module = sim_api_load(self->image, SIM_UNKNOWN_BYTES);
    for (size_t i = 0; self->module && i < self->count; ++i) {
        void *slot = NULL;
        size_t bytes = 0;
        if (self->symbols[i].managed &&
            hipModuleGetGlobal(&slot, &bytes, self->module, self->symbols[i].name) == hipSuccess &&
            bytes == sizeof slot) {
            memcpy(slot, &self->symbols[i].managed, sizeof slot);
        }
    }
    return self->module != NULL;
}

/* The loaded module of a host address; NULL on failure. */
static hipModule_t find(const void *host, symbol *found, hipError_t if_unknown) {
    pthread_mutex_lock(&lock);
    for (program *each = programs; each; each = each->next) {
        for (size_t i = 0; i < each->count; ++i) {
            if (each->symbols[i].host == host) {
                *found = each->symbols[i];
                hipModule_t module = load(each) ? each->module : NULL;
                pthread_mutex_unlock(&lock);
                return module;
            }
        }
    }
    pthread_mutex_unlock(&lock);
    sim_fail(sim_api_error(), if_unknown, "%p is no registered kernel or variable", host);
    return NULL;
}

hipError_t hipGetFuncBySymbol(hipFunction_t *function, const void *host) {
    symbol found;
    hipModule_t module = find(host, &found, hipErrorInvalidDeviceFunction);
    return module ? hipModuleGetFunction(function, module, found.name) : sim_api_finish(false);
}

static hipError_t find_variable(const void *host, void **address, size_t *bytes) {
    symbol found;
    hipModule_t module = find(host, &found, hipErrorInvalidSymbol);
    if (module && found.managed) {
        return hipMemGetAddressRange(address, bytes, found.managed);
    }
    return module ? hipModuleGetGlobal(address, bytes, module, found.name) : sim_api_finish(false);
}

hipError_t hipGetSymbolAddress(void **address, const void *host) {
    return address ? find_variable(host, address, NULL) : SIM_REFUSE_NULL(address);
}

hipError_t hipGetSymbolSize(size_t *bytes, const void *host) {
    return bytes ? find_variable(host, NULL, bytes) : SIM_REFUSE_NULL(bytes);
}

/* NULL on failure, whose status hipPeekAtLastError() has. */
static void *find_part(const void *host, size_t bytes, size_t offset) {
    void *address = NULL;
    size_t size = 0;
    if (find_variable(host, &address, &size) != hipSuccess) {
        return NULL;
    }
    if (offset > size || bytes > size - offset) {
        sim_api_refuse(hipErrorInvalidValue,
                       "%zu bytes at offset %zu overrun a variable of %zu bytes", bytes, offset,
                       size);
        return NULL;
    }
    return (char *)address + offset;
}

hipError_t hipMemcpyToSymbolAsync(const void *host, const void *from, size_t bytes, size_t offset,
                                  hipMemcpyKind kind, hipStream_t stream) {
    void *part = find_part(host, bytes, offset);
    return part ? hipMemcpyAsync(part, from, bytes, kind, stream) : hipPeekAtLastError();
}

hipError_t hipMemcpyToSymbol(const void *host, const void *from, size_t bytes, size_t offset,
                             hipMemcpyKind kind) {
    void *part = find_part(host, bytes, offset);
    return part ? hipMemcpy(part, from, bytes, kind) : hipPeekAtLastError();
}

hipError_t hipMemcpyFromSymbolAsync(void *to, const void *host, size_t bytes, size_t offset,
                                    hipMemcpyKind kind, hipStream_t stream) {
    const void *part = find_part(host, bytes, offset);
    return part ? hipMemcpyAsync(to, part, bytes, kind, stream) : hipPeekAtLastError();
}

hipError_t hipMemcpyFromSymbol(void *to, const void *host, size_t bytes, size_t offset,
                               hipMemcpyKind kind) {
    const void *part = find_part(host, bytes, offset);
    return part ? hipMemcpy(to, part, bytes, kind) : hipPeekAtLastError();
}

hipError_t __hipPushCallConfiguration(dim3 groups, dim3 threads, size_t lds_bytes,
                                      hipStream_t stream) {
    if (depth == MAX_CONFIGURATIONS) {
        return sim_api_refuse(hipErrorNotSupported, "launches nest over %d deep",
                              MAX_CONFIGURATIONS);
    }
    configurations[depth++] = (configuration){groups, threads, lds_bytes, stream};
    return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3 *groups, dim3 *threads, size_t *lds_bytes,
                                     hipStream_t *stream) {
    if (depth == 0) {
        return sim_api_refuse(hipErrorMissingConfiguration, "a kernel was called without <<<>>>");
    }
    const configuration *top = &configurations[--depth];
    *groups = top->groups;
    *threads = top->threads;
    *lds_bytes = top->lds_bytes;
    *stream = top->stream;
    return hipSuccess;
}
