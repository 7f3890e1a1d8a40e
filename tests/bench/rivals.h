/* AITER's bf16 kernels in cksim's timing model. */
#ifndef TESTS_BENCH_RIVALS_H
#define TESTS_BENCH_RIVALS_H

#include "search/library.h"

/* One launch. Its `us` is 0 if AITER has none for the shape. */
typedef struct Rival {
    const char *path;
    int64_t splits;
    double us, matrix_busy;
} Rival;

/* The fastest of the kernels that take B as it is, or of those that take it preshuffled. `folder`
 * is a checkout of AITER. False if one fails, which has been printed. */
bool rivals_fastest(Arena *arena, const char *folder, const Target *target, const Shape *shape,
                    bool preshuffled, Rival *best);

#endif
