/* An AMDGPU ELF file (LLVM's AMDGPUUsage, "ELF Code Object"). Nothing in it is trusted. */
#ifndef SIM_OBJECT_ELF_FILE_H
#define SIM_OBJECT_ELF_FILE_H

#include "core/arch.h"
#include "core/error.h"
#include "core/reader.h"

#include <elf.h>

typedef struct {
    sim_reader file;
    Elf64_Ehdr header;
    const sim_arch *arch; /* NULL if cksim does not simulate it */
    sim_target target;
    uint64_t loaded_bytes; /* the end of its highest section in memory */
} sim_elf;

/* Checks the header and the section table. `file` must outlive `elf`. */
bool sim_elf_open(sim_elf *elf, sim_reader file, sim_error *error);

/* A zeroed header if there is no such section. */
Elf64_Shdr sim_elf_section(const sim_elf *elf, unsigned index);
sim_reader sim_elf_contents(const sim_elf *elf, const Elf64_Shdr *section);
/* Empty if there is no such section. */
sim_reader sim_elf_contents_by_name(const sim_elf *elf, const char *name);

/* What is loaded from `address` to the end of its section; failed if nothing is. */
sim_reader sim_elf_at(const sim_elf *elf, uint64_t address, bool executable);

/* Walks the defined symbols. Starts as {.elf = elf}. */
typedef struct {
    const sim_elf *elf;
    unsigned section;
    sim_reader entries, strings;
    Elf64_Sym symbol;
    const char *name;
} sim_symbols;

bool sim_symbols_next(sim_symbols *symbols);

/* Finds a defined symbol. */
bool sim_elf_symbol(const sim_elf *elf, const char *name, Elf64_Sym *symbol);

/* Copies the sections into `memory`, which has `loaded_bytes` of zeros, and relocates them. */
bool sim_elf_load(const sim_elf *elf, uint8_t *memory, sim_error *error);

#endif
