#include "object/elf_file.h"

enum { MACHINE_AMDGPU = 224, RELOCATION_ABS64 = 3, RELOCATION_RELATIVE64 = 13 };
static const uint64_t max_loaded_bytes = 1ULL << 36;

Elf64_Shdr sim_elf_section(const sim_elf *elf, unsigned index) {
    Elf64_Shdr section = {0};
    if (index < elf->header.e_shnum) {
        sim_reader reader = elf->file;
        sim_read_part(&reader, elf->header.e_shoff);
        sim_read_part(&reader, index * sizeof section);
        sim_read_into(&reader, &section, sizeof section);
    }
    return section;
}

sim_reader sim_elf_contents(const sim_elf *elf, const Elf64_Shdr *section) {
    return section->sh_type == SHT_NOBITS
               ? (sim_reader){0}
               : sim_read_range(elf->file, section->sh_offset, section->sh_size);
}

static const char *string_at(sim_reader strings, uint64_t offset) {
    sim_read_part(&strings, offset);
    return sim_read_string(&strings);
}

sim_reader sim_elf_contents_by_name(const sim_elf *elf, const char *name) {
    const Elf64_Shdr names = sim_elf_section(elf, elf->header.e_shstrndx);
    for (unsigned i = 0; i < elf->header.e_shnum; ++i) {
        const Elf64_Shdr section = sim_elf_section(elf, i);
        if (strcmp(string_at(sim_elf_contents(elf, &names), section.sh_name), name) == 0) {
            return sim_elf_contents(elf, &section);
        }
    }
    return (sim_reader){0};
}

static bool measure_sections(sim_elf *elf, sim_error *error) {
    if (elf->header.e_shentsize != sizeof(Elf64_Shdr) ||
        sim_read_range(elf->file, elf->header.e_shoff, elf->header.e_shnum * sizeof(Elf64_Shdr))
            .failed) {
        return sim_fail(error, hipErrorInvalidImage,
                        "the code object's section table is truncated or corrupt");
    }
    for (unsigned i = 0; i < elf->header.e_shnum; ++i) {
        const Elf64_Shdr section = sim_elf_section(elf, i);
        const bool loaded = section.sh_flags & SHF_ALLOC;
        if (sim_elf_contents(elf, &section).failed ||
            (loaded &&
             (section.sh_addr > max_loaded_bytes || section.sh_size > max_loaded_bytes))) {
            return sim_fail(error, hipErrorInvalidImage,
                            "section %u of the code object is truncated or corrupt", i);
        }
        if (loaded && section.sh_addr + section.sh_size > elf->loaded_bytes) {
            elf->loaded_bytes = section.sh_addr + section.sh_size;
        }
    }
    return true;
}

bool sim_elf_open(sim_elf *elf, sim_reader file, sim_error *error) {
    *elf = (sim_elf){.file = file};
    const Elf64_Ehdr *header = &elf->header;
    if (!sim_read_into(&file, &elf->header, sizeof elf->header) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_machine != MACHINE_AMDGPU) {
        return sim_fail(error, hipErrorInvalidImage, "the image is not an AMDGPU code object");
    }
    if (header->e_type != ET_DYN) {
        return sim_fail(error, hipErrorInvalidImage,
                        "the code object is not linked; link it with ld.lld -shared");
    }
    const int version = header->e_ident[EI_ABIVERSION] + 2;
    if (version < 3 || version > 6) {
        return sim_fail(error, hipErrorInvalidImage,
                        "the code object has version %d; cksim reads 3 to 6", version);
    }
    elf->arch = sim_arch_by_machine(header->e_flags & 0xff);
    elf->target = sim_target_by_machine(header->e_flags & 0xff);
    return measure_sections(elf, error);
}

sim_reader sim_elf_at(const sim_elf *elf, uint64_t address, bool executable) {
    const uint64_t flags = SHF_ALLOC | (executable ? SHF_EXECINSTR : 0);
    for (unsigned i = 0; i < elf->header.e_shnum; ++i) {
        const Elf64_Shdr section = sim_elf_section(elf, i);
        if ((section.sh_flags & flags) == flags && section.sh_type == SHT_PROGBITS &&
            address - section.sh_addr < section.sh_size) {
            sim_reader contents = sim_elf_contents(elf, &section);
            sim_read_part(&contents, address - section.sh_addr);
            return contents;
        }
    }
    return (sim_reader){.failed = true};
}

static bool next_table(sim_symbols *self) {
    while (self->section < self->elf->header.e_shnum) {
        const Elf64_Shdr section = sim_elf_section(self->elf, self->section++);
        if (section.sh_type == SHT_DYNSYM || section.sh_type == SHT_SYMTAB) {
            const Elf64_Shdr names = sim_elf_section(self->elf, section.sh_link);
            self->strings = sim_elf_contents(self->elf, &names);
            self->entries = sim_elf_contents(self->elf, &section);
            return true;
        }
    }
    return false;
}

bool sim_symbols_next(sim_symbols *symbols) {
    do {
        while (sim_read_into(&symbols->entries, &symbols->symbol, sizeof symbols->symbol)) {
            if (symbols->symbol.st_shndx != SHN_UNDEF) {
                symbols->name = string_at(symbols->strings, symbols->symbol.st_name);
                return true;
            }
        }
    } while (next_table(symbols));
    return false;
}

bool sim_elf_symbol(const sim_elf *elf, const char *name, Elf64_Sym *symbol) {
    for (sim_symbols each = {.elf = elf}; sim_symbols_next(&each);) {
        if (strcmp(each.name, name) == 0) {
            *symbol = each.symbol;
            return true;
        }
    }
    return false;
}

static bool relocate(const sim_elf *elf, const Elf64_Shdr *section, uint8_t *memory,
                     sim_error *error) {
    const Elf64_Shdr symbols = sim_elf_section(elf, section->sh_link);
    sim_reader entries = sim_elf_contents(elf, section);
    for (Elf64_Rela entry; sim_read_into(&entries, &entry, sizeof entry);) {
        const unsigned type = (unsigned)ELF64_R_TYPE(entry.r_info);
        uint64_t value = (uint64_t)(uintptr_t)memory + (uint64_t)entry.r_addend;
        Elf64_Sym symbol;
        sim_reader reader =
            sim_read_range(sim_elf_contents(elf, &symbols),
                           ELF64_R_SYM(entry.r_info) * sizeof symbol, sizeof symbol);
        sim_read_into(&reader, &symbol, sizeof symbol);
        if (type == RELOCATION_ABS64 && symbol.st_shndx != SHN_UNDEF) {
            value += symbol.st_value;
        } else if (type != RELOCATION_RELATIVE64) {
            return sim_fail(error, hipErrorInvalidImage,
                            "cannot resolve a relocation of type %u in the code object", type);
        }
        if (elf->loaded_bytes < sizeof value || entry.r_offset > elf->loaded_bytes - sizeof value) {
            return sim_fail(error, hipErrorInvalidImage,
                            "a relocation lies outside the code object");
        }
        memcpy(memory + entry.r_offset, &value, sizeof value);
    }
    return true;
}

bool sim_elf_load(const sim_elf *elf, uint8_t *memory, sim_error *error) {
    for (unsigned i = 0; i < elf->header.e_shnum; ++i) {
        const Elf64_Shdr section = sim_elf_section(elf, i);
        sim_reader contents = sim_elf_contents(elf, &section);
        if (section.sh_flags & SHF_ALLOC) {
            sim_read_into(&contents, memory + section.sh_addr, contents.bytes);
        }
    }
    for (unsigned i = 0; i < elf->header.e_shnum; ++i) {
        const Elf64_Shdr section = sim_elf_section(elf, i);
        if (section.sh_type == SHT_RELA && section.sh_flags & SHF_ALLOC &&
            !relocate(elf, &section, memory, error)) {
            return false;
        }
    }
    return true;
}
