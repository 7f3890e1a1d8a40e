/* Launches the assembly kernels of rocBLAS 2.47 (ROCm 5.5), which Tensile generated. A kernel's
 * name spells out its types, layout and tuning. */
#ifndef TESTS_WITNESS_TENSILE_H
#define TESTS_WITNESS_TENSILE_H

#include "product.h"

/* The real types for strided batches, as they stand in a name. The list ends with NULL. */
extern const char *const tensile_families[];

/* Its index in tensile_families; -1 for a kernel that tensile_run() cannot launch. */
int tensile_family(const char *name);

/* D = 2 A B + beta C, over several tiles with ragged edges, and with a tail in K where the kernel
 * allows one. */
bool tensile_run(Product *product, hipModule_t module, const char *name, int beta);

#endif
