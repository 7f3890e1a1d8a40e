/* What a code object says about a kernel (LLVM's AMDGPUUsage, "Kernel Descriptor" and "Code
 * Object V3 and Above Metadata"). */
#ifndef SIM_OBJECT_KERNEL_H
#define SIM_OBJECT_KERNEL_H

#include "object/elf_file.h"

typedef struct {
    uint32_t lds_bytes;
    uint32_t scratch_bytes; /* a lane */
    uint32_t argument_bytes;
    uint8_t reserved0[4];
    int64_t entry_offset; /* from the descriptor */
    uint8_t reserved1[20];
    uint32_t rsrc3, rsrc1, rsrc2;
    uint16_t properties;
    uint16_t preload;
    uint8_t reserved2[4];
} sim_descriptor;

typedef struct {
    uint32_t offset, bytes;
    sim_reader kind; /* "by_value", "hidden_block_count_x", ... */
} sim_argument;

typedef struct sim_module sim_module;

typedef struct {
    sim_module *module;
    char *name, *symbol;
    sim_argument *arguments;
    size_t argument_count;
    uint32_t argument_bytes;
    uint32_t max_threads;
    uint32_t required_threads[3]; /* zeros if any shape will do */
    uint32_t sgprs, vgprs, agprs, sgpr_spills, vgpr_spills;
    bool dynamic_stack;
    sim_descriptor descriptor;
    uint64_t entry;  /* from the start of the loaded module */
    sim_reader code; /* in the file, from the entry to the next kernel's */
} sim_kernel;

/* Reads every kernel's metadata and descriptor, in the order of their code. The kernels point into
 * `elf`'s file. The caller frees them, also after a failure. */
bool sim_kernels_read(const sim_elf *elf, sim_kernel **kernels, size_t *count, sim_error *error);
void sim_kernels_free(sim_kernel *kernels, size_t count);

bool sim_argument_is_hidden(const sim_argument *argument);

unsigned sim_kernel_lanes(const sim_kernel *kernel, const sim_arch *arch);
/* Whether it runs in RDNA's WGP mode. In CU mode, a workgroup keeps to one half of the WGP. */
bool sim_kernel_spans_cus(const sim_kernel *kernel, const sim_arch *arch);

/* The vector registers that each lane is given, accumulators included where they share a file. */
unsigned sim_kernel_registers(const sim_kernel *kernel, const sim_arch *arch);

/* How many workgroups of a kernel one CU holds at once; 0 if not even one fits. */
typedef struct {
    unsigned groups;
    const char *limit; /* what runs out first */
} sim_occupancy;

sim_occupancy sim_kernel_occupancy(const sim_kernel *kernel, const sim_arch *arch, unsigned threads,
                                   uint64_t lds_bytes);
unsigned sim_kernel_groups_per_cu(const sim_kernel *kernel, const sim_arch *arch, unsigned threads,
                                  uint64_t lds_bytes);

#endif
