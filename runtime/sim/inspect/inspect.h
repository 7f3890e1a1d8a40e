/* Reads a kernel's machine code without running it. */
#ifndef SIM_INSPECT_INSPECT_H
#define SIM_INSPECT_INSPECT_H

#include "object/kernel.h"

#pragma GCC visibility push(default)
#include "cksim_inspect.h"
#pragma GCC visibility pop

enum { SIM_NO_STEP = -1, SIM_NO_WAIT = -1 };

/* An instruction, as far as finding loops and counting goes. */
typedef struct {
    uint64_t address;
    uint64_t branch_address; /* 0 unless it is a direct branch */
    bool falls_through;
    cksim_kind kind;
    unsigned matrix_cycles;
    int vmcnt;
    bool in_vmcnt; /* it takes a place among the accesses that vmcnt counts */
    bool in_loop;
} sim_step;

/* inspect/loop.c: sets `in_loop` in the main loop's steps, and `head` to the index of its first, or
 * to SIM_NO_STEP. False if memory runs out. */
bool sim_find_main_loop(sim_step *steps, int count, int *head);

/* inspect/mix.c: fills in the facts that come from the code. */
bool sim_count_mix(const sim_elf *elf, const sim_kernel *kernel, cksim_kernel_facts *facts,
                   sim_error *error);

#endif
