/* The times of AITER's assembly GEMMs: those that it publishes from real devices, and cksim's. */
#ifndef TESTS_BENCH_TIMINGS_H
#define TESTS_BENCH_TIMINGS_H

#include "aiter.h"

typedef struct Published {
    const char *arch;
    int cus;
    const char *path; /* of the kernel's code object */
    AiterProblem problem;
    double microseconds;
} Published;

/* Reads the tuned tables of an AITER checkout, in order of device, kernel and size. Rows with f32
 * output, which our launcher does not give, are left out. */
Published *timings_read(Arena *arena, const char *folder, size_t *count);

typedef struct Modelled {
    double cycles, us, matrix_busy;
} Modelled;

/* What cksim has modelled since it was last asked. */
Modelled timings_take(void);

#endif
