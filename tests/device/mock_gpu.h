/* A shared library that passes for a GPU and for its libraries. cksim does its work, and a clock of
 * its own says how long that took, so every time is known beforehand. */
#ifndef TESTS_CHECK_MOCK_GPU_H
#define TESTS_CHECK_MOCK_GPU_H

#include "hw/types.h"

#include <stdint.h>

enum {
    MOCK_KERNEL_US = 500,
    MOCK_BEST_PEER_US = 1000,
    MOCK_BEST_PEER_CHOICE = 2,
    MOCK_SPARSE_US = 250
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are declarators. */
#define EXPORT(Result, name, parameters) \
    Result name parameters;              \
    Result name parameters

/* Runs `work` on a copy of `data`: now, or at each replay if a capture is open. */
int mock_enqueue(int (*work)(void *data), const void *data, size_t size, double us);

/* Column-major. */
typedef struct Matrix {
    const ElementType *type;
    int64_t extent[2], ld, stride; /* rows and columns */
    int32_t batch;
    int transposed;
    void *data;
    const float *scales; /* of an input, or NULL */
    int32_t scale_mode;
} Matrix;

Matrix mock_matrix(int vendor_type, int64_t rows, int64_t columns, int64_t ld);
/* After any transposing. */
double mock_element(const Matrix *matrix, int64_t batch, int64_t row, int64_t column);
/* Of three matrices, the last becomes the product of the others. */
int mock_multiply(void *matrices);

#endif
