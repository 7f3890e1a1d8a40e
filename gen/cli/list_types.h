#ifndef CLI_LIST_TYPES_H
#define CLI_LIST_TYPES_H

#include "base/arena.h"

/* Prints which types, scales and archs go together. `archs` holds TargetBits. */
void cli_list_types(Arena *arena, unsigned asked);

#endif
