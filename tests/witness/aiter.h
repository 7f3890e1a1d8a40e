/* Launches the assembly GEMMs that AITER ships under hsa/gfx942 and hsa/gfx950: bf16, fp4 with
 * E8M0 scales, fp8 with block scales, and i8 with a scale for each row and column. The argument
 * layouts are those of its launchers in csrc/py_itfs_cu. All of them are rcr. */
#ifndef TESTS_WITNESS_AITER_H
#define TESTS_WITNESS_AITER_H

#include "product.h"

typedef enum AiterFamily { AITER_BF16, AITER_FP4, AITER_FP8, AITER_I8 } AiterFamily;

typedef struct AiterKernel {
    AiterFamily family;
    const char *name, *arch; /* in the arena of the product that opened it */
    int64_t tile_m, tile_n, tile_k;
    bool shuffled, can_split;
    hipModule_t module;
    hipFunction_t function;
} AiterKernel;

typedef struct AiterProblem {
    int64_t m, n, k, splits;
    /* Zeros for data and no comparison, for a large problem of which only a part will run. */
    bool blank;
} AiterProblem;

/* Sets the simulated device to the kernel's arch, with `cus` CUs or 0 for the usual count. The
 * caller unloads the module. */
bool aiter_open(Product *product, const char *path, int cus, AiterKernel *kernel);

void aiter_grid(const AiterKernel *kernel, const AiterProblem *problem, int64_t groups[3]);

/* Launches once, and compares. */
bool aiter_run(Product *product, const AiterKernel *kernel, const AiterProblem *problem);

#endif
