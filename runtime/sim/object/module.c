#include "object/module.h"

#include "object/image.h"

#include <inttypes.h>
#include <stdlib.h>

static int compare_pieces(const void *left, const void *right) {
    const sim_module_piece *a = left;
    const sim_module_piece *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void add_piece(sim_module *module, uint64_t start) {
    const uint64_t bytes = sim_elf_at(&module->elf, start, true).bytes;
    if (bytes) {
        module->pieces[module->piece_count++] =
            (sim_module_piece){.start = start, .end = start + bytes};
    }
}

static bool cut_into_pieces(sim_module *module, sim_error *error) {
    const unsigned sections = module->elf.header.e_shnum;
    module->pieces = calloc(module->kernel_count + sections + 1, sizeof *module->pieces);
    if (!module->pieces) {
        return sim_fail_memory(error);
    }
    for (size_t i = 0; i < module->kernel_count; ++i) {
        add_piece(module, module->kernels[i].entry);
    }
    for (unsigned i = 0; i < sections; ++i) {
        const Elf64_Shdr section = sim_elf_section(&module->elf, i);
        if (section.sh_flags & SHF_EXECINSTR) {
            add_piece(module, section.sh_addr);
        }
    }
    qsort(module->pieces, module->piece_count, sizeof *module->pieces, compare_pieces);
    for (size_t i = 1; i < module->piece_count; ++i) {
        if (module->pieces[i - 1].end > module->pieces[i].start) {
            module->pieces[i - 1].end = module->pieces[i].start;
        }
    }
    return true;
}

typedef struct {
    sim_module *module;
    const sim_arch *arch;
    sim_error others; /* lists the targets that were passed over */
} choice;

/* Keeps a copy of the first code object for the device, or failing that for its generic target. */
static bool consider(void *context, sim_reader file, sim_error *error) {
    choice *self = context;
    sim_module *module = self->module;
    if (module->file && module->elf.target.elf_machine == self->arch->elf_machine) {
        return true;
    }
    sim_elf elf;
    if (!sim_elf_open(&elf, file, error)) {
        return false;
    }
    if (!sim_arch_runs(self->arch, elf.target.elf_machine)) {
        sim_error_add(&self->others, "%s%s", *self->others.text ? ", " : "", elf.target.name);
        return true;
    }
    free(module->file);
    module->elf = elf;
    module->elf.arch = self->arch;
    module->file = malloc(file.bytes);
    module->elf.file.data = module->file;
    return module->file ? sim_read_into(&file, module->file, file.bytes) : sim_fail_memory(error);
}

static bool load(sim_module *module, const void *image, uint64_t bytes, const sim_arch *arch,
                 sim_error *error) {
    choice chosen = {.module = module, .arch = arch};
    if (!sim_image_visit(image, bytes, consider, &chosen, error)) {
        return false;
    }
    if (!module->file) {
        return sim_fail(error, hipErrorNoBinaryForGpu,
                        "the code is for %s, but the device is %s (CKSIM_ARCH sets it)",
                        *chosen.others.text ? chosen.others.text : "no GPU", arch->name);
    }
    module->block =
        sim_memory_allocate(module->memory, module->elf.loaded_bytes, SIM_BLOCK_MODULE, error);
    if (!module->block || !sim_elf_load(&module->elf, module->block->data, error) ||
        !sim_kernels_read(&module->elf, &module->kernels, &module->kernel_count, error)) {
        return false;
    }
    for (size_t i = 0; i < module->kernel_count; ++i) {
        module->kernels[i].module = module;
    }
    return cut_into_pieces(module, error);
}

sim_module *sim_module_load(sim_memory *memory, const void *image, uint64_t bytes,
                            const sim_arch *arch, sim_error *error) {
    sim_module *module = calloc(1, sizeof *module);
    if (!module) {
        sim_fail_memory(error);
        return NULL;
    }
    module->memory = memory;
    pthread_mutex_init(&module->lock, NULL);
    if (!load(module, image, bytes, arch, error)) {
        sim_module_free(module);
        return NULL;
    }
    return module;
}

void sim_module_free(sim_module *module) {
    for (size_t i = 0; i < module->piece_count; ++i) {
        sim_code_free(module->pieces[i].code);
    }
    free(module->pieces);
    sim_kernels_free(module->kernels, module->kernel_count);
    if (module->block) {
        sim_memory_free(module->memory, module->block);
    }
    pthread_mutex_destroy(&module->lock);
    free(module->file);
    free(module);
}

sim_kernel *sim_module_kernel(const sim_module *module, const char *name) {
    for (size_t i = 0; i < module->kernel_count; ++i) {
        if (strcmp(module->kernels[i].name, name) == 0) {
            return &module->kernels[i];
        }
    }
    return NULL;
}

const sim_code *sim_module_code(sim_module *module, uint64_t offset, sim_error *error) {
    for (size_t i = 0; i < module->piece_count; ++i) {
        sim_module_piece *piece = &module->pieces[i];
        if (offset < piece->start || offset >= piece->end) {
            continue;
        }
        pthread_mutex_lock(&module->lock);
        if (!piece->code) {
            piece->code = sim_code_decode(module->elf.arch, module->block->data, piece->start,
                                          piece->end, error);
        }
        const sim_code *code = piece->code;
        pthread_mutex_unlock(&module->lock);
        return code;
    }
    sim_fail(error, hipErrorIllegalAddress, "the code object has no code at 0x%" PRIx64, offset);
    return NULL;
}
