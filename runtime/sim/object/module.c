#include "object/module.h"

#include "object/image.h"

#include <inttypes.h>
#include <stdlib.h>

/* The end of the executable section that holds `offset`; 0 if none does. */
static uint64_t end_of_text(const sim_elf *elf, uint64_t offset) {
    for (unsigned i = 0; i < elf->header.e_shnum; ++i) {
        const Elf64_Shdr section = sim_elf_section(elf, i);
        if (section.sh_flags & SHF_EXECINSTR && section.sh_flags & SHF_ALLOC &&
            section.sh_type == SHT_PROGBITS && offset - section.sh_addr < section.sh_size) {
            return section.sh_addr + section.sh_size;
        }
    }
    return 0;
}

static bool read_descriptor(sim_module *module, sim_kernel *kernel, sim_error *error) {
    kernel->module = module;
    Elf64_Sym symbol;
    if (!sim_elf_symbol(&module->elf, kernel->symbol, &symbol)) {
        return sim_fail(error, hipErrorInvalidImage, "the code object lacks the descriptor %s",
                        kernel->symbol);
    }
    const sim_reader loaded = {.data = module->block->data, .bytes = module->block->bytes};
    sim_reader reader = sim_read_range(loaded, symbol.st_value, sizeof kernel->descriptor);
    sim_read_into(&reader, &kernel->descriptor, sizeof kernel->descriptor);
    kernel->entry = symbol.st_value + (uint64_t)kernel->descriptor.entry_offset;
    if (reader.failed || kernel->entry % 4 || !end_of_text(&module->elf, kernel->entry)) {
        return sim_fail(error, hipErrorInvalidImage, "the descriptor of kernel %s is corrupt",
                        kernel->name);
    }
    return true;
}

static int compare_pieces(const void *left, const void *right) {
    const sim_module_piece *a = left;
    const sim_module_piece *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void add_piece(sim_module *module, uint64_t start) {
    const uint64_t end = end_of_text(&module->elf, start);
    if (end) {
        module->pieces[module->piece_count++] = (sim_module_piece){.start = start, .end = end};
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

static bool load(sim_module *module, sim_reader file, const sim_arch *arch, sim_error *error) {
    module->file = malloc(file.bytes + 1);
    if (!module->file) {
        return sim_fail_memory(error);
    }
    const sim_reader copy = {.data = module->file, .bytes = file.bytes};
    sim_read_into(&file, module->file, file.bytes);
    if (!sim_elf_open(&module->elf, copy, error)) {
        return false;
    }
    if (arch && module->elf.arch != arch) {
        return sim_fail(error, hipErrorNoBinaryForGpu,
                        "the code object is for %s, but the device is %s (CKSIM_ARCH sets it)",
                        module->elf.arch->name, arch->name);
    }
    module->block =
        sim_memory_allocate(module->memory, module->elf.loaded_bytes, SIM_BLOCK_MODULE, error);
    if (!module->block || !sim_elf_load(&module->elf, module->block->data, error) ||
        !sim_kernels_read(&module->elf, &module->kernels, &module->kernel_count, error)) {
        return false;
    }
    for (size_t i = 0; i < module->kernel_count; ++i) {
        if (!read_descriptor(module, &module->kernels[i], error)) {
            return false;
        }
    }
    return cut_into_pieces(module, error);
}

sim_module *sim_module_load(sim_memory *memory, const void *image, uint64_t bytes,
                            const sim_arch *arch, sim_error *error) {
    sim_reader file;
    if (!sim_image_find_elf(image, bytes, arch, &file, error)) {
        return NULL;
    }
    sim_module *module = calloc(1, sizeof *module);
    if (!module) {
        sim_fail_memory(error);
        return NULL;
    }
    module->memory = memory;
    pthread_mutex_init(&module->lock, NULL);
    if (!load(module, file, arch, error)) {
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
