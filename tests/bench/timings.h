/* Reads cksim's counters of modelled time. */
#ifndef TESTS_BENCH_TIMINGS_H
#define TESTS_BENCH_TIMINGS_H

typedef struct Modelled {
    double us, matrix_busy;
} Modelled;

/* What cksim has modelled since it was last asked. */
Modelled timings_take(void);

#endif
