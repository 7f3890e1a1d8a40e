/* Launches AITER's forward attention for gfx950, fwd_hd128_bf16.co or fwd_hd128_fp8.co. They use
 * what none of its GEMMs do: transposing reads, and the 32x32 forms of gfx950's matrix
 * instructions. */
#ifndef TESTS_WITNESS_ATTENTION_H
#define TESTS_WITNESS_ATTENTION_H

#include "product.h"

/* `length` is the number of keys. */
bool attention_run(Product *product, const char *path, int64_t length);

#endif
