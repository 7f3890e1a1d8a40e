/* Finds the loop along K in a kernel's machine code, and counts what it holds. */
#ifndef BUILD_MAIN_LOOP_H
#define BUILD_MAIN_LOOP_H

#include "jit/cdna.h"

typedef struct MainLoop {
    int matrix_instructions, matrix_passes;
    int accumulator_moves; /* to or from the accumulation registers, that no iteration avoids */
} MainLoop;

/* Of the innermost loops that multiply, it takes the one that multiplies most. A loop that stores
 * to global memory runs over tiles, so a kernel whose K needs no loop has none, and gets zeros. */
MainLoop main_loop_count(const ckrt_cdna_function *function);

#endif
