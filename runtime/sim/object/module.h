/* A code object, loaded into device memory. */
#ifndef SIM_OBJECT_MODULE_H
#define SIM_OBJECT_MODULE_H

#include "core/memory.h"
#include "isa/decode.h"
#include "object/kernel.h"

/* The machine code from one kernel's entry to the next, decoded when it is first needed. */
typedef struct {
    uint64_t start, end; /* from the start of the loaded module */
    sim_code *code;
} sim_module_piece;

struct sim_module {
    uint8_t *file; /* a copy of the ELF file */
    sim_elf elf;
    sim_memory *memory;
    sim_block *block;
    sim_kernel *kernels;
    size_t kernel_count;
    pthread_mutex_t lock; /* guards the pieces' code */
    sim_module_piece *pieces;
    size_t piece_count;
};

/* `image` and `bytes` are as for sim_image_visit. It takes the code for `arch`. NULL on failure. */
sim_module *sim_module_load(sim_memory *memory, const void *image, uint64_t bytes,
                            const sim_arch *arch, sim_error *error);
void sim_module_free(sim_module *module);

/* NULL if there is none of that name. */
sim_kernel *sim_module_kernel(const sim_module *module, const char *name);

/* The decoded code around `offset`, which lives as long as the module. Thread-safe. */
const sim_code *sim_module_code(sim_module *module, uint64_t offset, sim_error *error);

#endif
