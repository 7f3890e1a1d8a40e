/* LLVM's disassembler, loaded with dlopen so that building needs no LLVM headers. */
#ifndef SIM_ISA_DISASSEMBLER_H
#define SIM_ISA_DISASSEMBLER_H

#include "core/arch.h"
#include "core/error.h"

#include <stddef.h>

/* Older versions do not say which half of a register each of RDNA's 16-bit operands is. */
enum { SIM_LLVM_WITH_HALVES = 21 };

typedef struct {
    char text[252]; /* empty if the bytes are no instruction */
    uint32_t bytes;
} sim_listing_line;

/* Takes the instructions in order; returning false stops the listing. */
typedef bool sim_listing_reader(void *context, const sim_listing_line *line);

/* Lists `bytes` bytes, a multiple of 4. False with `error` set if LLVM is missing or too old. */
bool sim_disassemble(const sim_target *target, const uint8_t *code, size_t bytes,
                     sim_listing_reader *reader, void *context, sim_error *error);

#endif
