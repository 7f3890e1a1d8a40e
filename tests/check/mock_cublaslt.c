/* cuBLASLt as its manual defines it: column-major, D = alpha op(A) op(B). Choice 1 refuses to run.
 * With MOCK_WRONG_PEER set, every result is wrong. */
#include "base/memory.h"
#include "check/cublaslt.h"
#include "mock_gpu.h"

#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 7, NOT_SUPPORTED = 15, CHOICES = 4 };

typedef struct Attributes {
    int32_t transposed[2];
} Attributes;

static int create(void **handle) {
    *handle = memset(memory_resize(NULL, sizeof(Attributes)), 0, sizeof(Attributes));
    return 0;
}

static int destroy(void *handle) {
    free(handle);
    return 0;
}

EXPORT(size_t, cublasLtGetVersion, (void)) {
    return 130102;
}
EXPORT(int, cublasLtCreate, (void **handle)) {
    return create(handle);
}
EXPORT(int, cublasLtMatmulPreferenceCreate, (void **handle)) {
    return create(handle);
}
EXPORT(int, cublasLtDestroy, (void *handle)) {
    return destroy(handle);
}
EXPORT(int, cublasLtMatrixLayoutDestroy, (void *handle)) {
    return destroy(handle);
}
EXPORT(int, cublasLtMatmulDescDestroy, (void *handle)) {
    return destroy(handle);
}
EXPORT(int, cublasLtMatmulPreferenceDestroy, (void *handle)) {
    return destroy(handle);
}

EXPORT(int, cublasLtMatmulDescCreate, (void **handle, int compute, int scale)) {
    return compute == LT_COMPUTE_F32 && scale == LT_F32 ? create(handle) : NOT_SUPPORTED;
}

EXPORT(int, cublasLtMatmulDescSetAttribute,
       (Attributes * product, int which, const void *value, size_t size)) {
    memcpy(&product->transposed[which - LT_TRANSPOSE_FIRST], value, sizeof(int32_t));
    return size == sizeof(int32_t) ? 0 : INVALID_VALUE;
}

EXPORT(int, cublasLtMatmulPreferenceSetAttribute,
       (void *wishes, int which, const void *value, size_t size)) {
    return wishes && value && which == LT_MOST_WORKSPACE && size == sizeof(uint64_t)
               ? 0
               : INVALID_VALUE;
}

EXPORT(int, cublasLtMatrixLayoutCreate,
       (Matrix * *matrix, int type, uint64_t rows, uint64_t columns, int64_t ld)) {
    *matrix = memory_resize(NULL, sizeof **matrix);
    **matrix = mock_matrix(type, (int64_t)rows, (int64_t)columns, ld);
    return ld >= (int64_t)rows ? 0 : INVALID_VALUE;
}

EXPORT(int, cublasLtMatrixLayoutSetAttribute,
       (Matrix * matrix, int which, const void *value, size_t size)) {
    if (size != (which == LT_BATCH_COUNT ? sizeof matrix->batch : sizeof matrix->stride)) {
        return INVALID_VALUE;
    }
    memcpy(which == LT_BATCH_COUNT ? (void *)&matrix->batch : (void *)&matrix->stride, value, size);
    return 0;
}

EXPORT(int, cublasLtMatmulAlgoGetHeuristic,
       (void *handle, const Attributes *product, const Matrix *a, const Matrix *b, const Matrix *c,
        const Matrix *d, void *wishes, int most, LtChoice *choices, int *count)) {
    const int32_t *transposed = product->transposed;
    if (!handle || !wishes || c != d || a->extent[transposed[0]] != d->extent[0] ||
        b->extent[!transposed[1]] != d->extent[1] ||
        a->extent[!transposed[0]] != b->extent[transposed[1]]) {
        return INVALID_VALUE;
    }
    for (*count = 0; *count < most && *count < CHOICES; ++*count) {
        choices[*count] = (LtChoice){.algorithm = {(uint64_t)*count}};
    }
    return 0;
}

EXPORT(int, cublasLtMatmul,
       (void *handle, const Attributes *product, const float *alpha, void *a,
        const Matrix *a_layout, void *b, const Matrix *b_layout, const float *beta, void *c,
        const Matrix *c_layout, void *d, const Matrix *d_layout, const uint64_t *algorithm,
        void *workspace, size_t workspace_bytes, void *stream)) {
    (void)stream;
    if (!handle || *alpha != 1 || *beta != 0 || c != d || c_layout != d_layout || !workspace ||
        !workspace_bytes) {
        return INVALID_VALUE;
    }
    Matrix matrices[] = {*a_layout, *b_layout, *d_layout};
    matrices[0].data = a;
    matrices[1].data = b;
    matrices[2].data = d;
    matrices[0].transposed = product->transposed[0];
    matrices[1].transposed = product->transposed[1];
    return *algorithm == 1
               ? NOT_SUPPORTED
               : mock_enqueue(mock_multiply, matrices, sizeof matrices,
                              MOCK_BEST_PEER_US * (*algorithm == MOCK_BEST_PEER_CHOICE ? 1 : 3));
}
