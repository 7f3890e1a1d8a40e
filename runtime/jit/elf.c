#include "jit/elf.h"

#include <elf.h>
#include <string.h>

static bool cut(ckrt_bytes whole, uint64_t offset, uint64_t size, ckrt_bytes *part) {
    if (!ckrt_bytes_hold(whole, offset, size)) {
        return false;
    }
    *part = (ckrt_bytes){whole.data + offset, size};
    return true;
}

static bool read_section(ckrt_bytes file, uint64_t index, Elf64_Shdr *section) {
    Elf64_Ehdr header;
    return ckrt_bytes_read(file, 0, &header, sizeof header) && index < header.e_shnum &&
           ckrt_bytes_read(file, header.e_shoff + index * sizeof *section, section,
                           sizeof *section);
}

static bool find_section(ckrt_bytes file, uint32_t type, uint64_t flags, Elf64_Shdr *section) {
    for (uint64_t i = 0; read_section(file, i, section); ++i) {
        if (section->sh_type == type && (section->sh_flags & flags) == flags) {
            return true;
        }
    }
    return false;
}

bool ckrt_elf_find_notes(ckrt_bytes file, ckrt_bytes *notes) {
    Elf64_Shdr section;
    return find_section(file, SHT_NOTE, SHF_ALLOC, &section) &&
           cut(file, section.sh_offset, section.sh_size, notes);
}

bool ckrt_elf_next_symbol(ckrt_bytes file, size_t *cursor, ckrt_elf_symbol *symbol) {
    Elf64_Shdr section;
    ckrt_bytes table;
    ckrt_bytes names;
    /* A stripped file still has the symbols that the loader needs. */
    if (!(find_section(file, SHT_SYMTAB, 0, &section) ||
          find_section(file, SHT_DYNSYM, 0, &section)) ||
        !cut(file, section.sh_offset, section.sh_size, &table) ||
        !read_section(file, section.sh_link, &section) ||
        !cut(file, section.sh_offset, section.sh_size, &names)) {
        return false;
    }
    for (Elf64_Sym entry;
         ckrt_bytes_read(table, (*cursor)++ * sizeof entry, &entry, sizeof entry);) {
        if (entry.st_size > 0 && entry.st_name < names.size &&
            memchr(names.data + entry.st_name, '\0', names.size - entry.st_name) &&
            read_section(file, entry.st_shndx, &section) &&
            cut(file, section.sh_offset + (entry.st_value - section.sh_addr), entry.st_size,
                &symbol->bytes)) {
            symbol->name = (const char *)names.data + entry.st_name;
            symbol->is_function = ELF64_ST_TYPE(entry.st_info) == STT_FUNC;
            symbol->address = entry.st_value;
            return true;
        }
    }
    return false;
}

void ckrt_elf_blank_remarks(unsigned char *data, size_t size) {
    const ckrt_bytes file = {data, size};
    Elf64_Ehdr header;
    Elf64_Shdr section;
    ckrt_bytes contents;
    for (uint64_t i = 0;
         ckrt_bytes_read(file, 0, &header, sizeof header) && read_section(file, i, &section); ++i) {
        if (section.sh_type == SHT_PROGBITS && !(section.sh_flags & SHF_ALLOC) &&
            cut(file, section.sh_offset, section.sh_size, &contents)) {
            memset(data + section.sh_offset, 0, contents.size);
            section.sh_size = 0;
            memcpy(data + header.e_shoff + i * sizeof section, &section, sizeof section);
        }
    }
}
