/* Finds things in an ELF file. Nothing is read outside the file, whatever its headers claim. */
#ifndef CKRT_JIT_ELF_H
#define CKRT_JIT_ELF_H

#include "driver/bytes.h"

/* The first note section that is loaded. */
bool ckrt_elf_find_notes(ckrt_bytes file, ckrt_bytes *notes);

typedef struct ckrt_elf_symbol {
    const char *name;
    bool is_function;
    uint64_t address;
    ckrt_bytes bytes;
} ckrt_elf_symbol;

/* Takes the next symbol that has bytes in the file. `cursor` starts as 0. */
bool ckrt_elf_next_symbol(ckrt_bytes file, size_t *cursor, ckrt_elf_symbol *symbol);

/* Zeroes and empties the sections of plain data that are not loaded: debugging information, and the
 * compiler's comment. */
void ckrt_elf_blank_remarks(unsigned char *data, size_t size);

#endif
