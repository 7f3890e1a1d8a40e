/* The times that AITER publishes for its assembly GEMMs, from real devices. */
#ifndef TESTS_BENCH_TIMINGS_H
#define TESTS_BENCH_TIMINGS_H

#include "aiter.h"

typedef struct Timing {
    const char *arch;
    int cus;
    const char *path; /* of the kernel's code object */
    AiterProblem problem;
    double microseconds;
} Timing;

/* Reads the tuned tables of an AITER checkout, in order of device, kernel and size. Rows with f32
 * output, which our launcher does not give, are left out. */
Timing *timings_read(Arena *arena, const char *folder, size_t *count);

#endif
