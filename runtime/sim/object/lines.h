/* Source lines, from a code object's DWARF line tables (versions 2 to 5). */
#ifndef SIM_OBJECT_LINES_H
#define SIM_OBJECT_LINES_H

#include "object/elf_file.h"

typedef struct {
    const char *file; /* points into the ELF file */
    uint64_t line;
} sim_source_line;

/* The line that the code at `address` came from. Code that the compiler gave no line takes the
 * one before it. False if there is no table, or a corrupt one. */
bool sim_line_at(const sim_elf *elf, uint64_t address, sim_source_line *found);

#endif
