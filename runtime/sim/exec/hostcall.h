/* The host's side of printf and assert in a kernel. */
#ifndef SIM_EXEC_HOSTCALL_H
#define SIM_EXEC_HOSTCALL_H

#include "core/memory.h"
#include "core/reader.h"

#include <stdio.h>

typedef struct sim_hostcall sim_hostcall;

/* For up to `waves` waves at once. NULL on failure. */
sim_hostcall *sim_hostcall_create(sim_memory *memory, uint64_t waves, sim_error *error);
/* NULL is fine. */
void sim_hostcall_free(sim_hostcall *hostcall);

/* What the kernel takes as its hidden_hostcall_buffer. */
uint64_t sim_hostcall_address(const sim_hostcall *hostcall);

/* exec/printf.c: prints a format and its arguments, each padded to 8 bytes, with strings in place.
 * Returns the count of bytes printed, or -1. */
int sim_print_message(FILE *stream, sim_reader message);

#endif
