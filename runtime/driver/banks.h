/* The counters of ordered split-K reductions, which have to be zero when a kernel starts.
 *
 * A workspace may hold garbage, so the library owns banks of counters. It clears them once, and
 * each launch leaves its own at zero again. A bank goes for good to the first workspace address
 * that asks for one. Calls that may run at the same time have different workspaces, so they never
 * share a bank, on any stream or in any graph. */
#ifndef CKRT_DRIVER_BANKS_H
#define CKRT_DRIVER_BANKS_H

#include "dispatch/workspace.h"

#include <stdatomic.h>

enum { CKRT_BANKS = 128, CKRT_BANK_BYTES = 16384 };

typedef struct ckrt_banks {
    char *memory; /* on the device; NULL if no kernel has such counters */
    _Atomic uintptr_t owners[CKRT_BANKS];
} ckrt_banks;

/* Moves a launch's counters from its workspace to a bank, so that nothing has to be cleared first.
 * They stay where they are if they are too many, or if other workspaces have all of the banks. */
void ckrt_use_bank(ckrt_banks *banks, ckrt_workspace_use *use);

#endif
