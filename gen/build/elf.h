/* Finds things in an ELF file. Nothing is read outside the file, whatever its headers claim. */
#ifndef BUILD_ELF_H
#define BUILD_ELF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Bytes {
    const unsigned char *data;
    size_t size;
} Bytes;

/* The first note section that is loaded. */
bool elf_find_notes(Bytes file, Bytes *notes);

typedef struct ElfSymbol {
    const char *name;
    bool is_function;
    uint64_t address;
    Bytes bytes;
} ElfSymbol;

/* Takes the next symbol that has bytes in the file. `cursor` starts as 0. */
bool elf_next_symbol(Bytes file, size_t *cursor, ElfSymbol *symbol);

/* Zeroes and empties the sections of plain data that are not loaded: debugging information, and the
 * compiler's comment. */
void elf_blank_remarks(unsigned char *data, size_t size);

#endif
