/* The best times that are known on devices, from a CSV file. docs/testing.md gives its columns. */
#ifndef TESTS_BENCH_TIMING_RECORDS_H
#define TESTS_BENCH_TIMING_RECORDS_H

#include "base/diag.h"
#include "timing/model.h"
#include "timing/steps.h"

typedef struct RecordKind {
    const char *name;
    const char *keys;        /* that make a config compute it; NULL if none do */
    sim_matrix_width width;  /* of the narrowest matrix instruction that could compute it */
    double a_bytes, b_bytes; /* of an element, with its share of the scales */
} RecordKind;

typedef struct Record {
    const sim_arch *arch;
    unsigned cus;
    const RecordKind *kind;
    const char *shape; /* for printing */
    /* A layer of experts has its tokens in `m`, and 0 in the others. */
    int64_t m, n, k;
    double flops, bytes; /* the least that it must compute, and read */
    double us;
} Record;

/* Reports every error. */
Record *records_read(Arena *arena, const char *path, size_t *count, Diagnostics *diag);

/* The time that the model's roofline gives a record's work. */
double record_least_us(const Record *record);

#endif
