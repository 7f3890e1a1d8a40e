/* cuBLASLt, or with MOCK_HIP hipBLASLt, as their manuals define them: column-major,
 * D = alpha op(A) op(B). Choice 1 refuses to run. The numbers come from the vendors' headers. */
#include "base/memory.h"
#include "mock_gpu.h"

#include <stdlib.h>
#include <string.h>

#ifdef MOCK_HIP
#define LT(name) hipblasLt##name
enum { COMPUTE_32F = 2, DESC_TRANSA = 0, OP_N = 111, LAYOUT_BATCH_COUNT = 0, ALGORITHM_WORDS = 3 };
enum { INVALID_VALUE = 3, NOT_SUPPORTED = 7, DESC_A_SCALE_POINTER = 5, LAST_SCALE_MODE = 3 };

EXPORT(int, hipblasLtGetVersion, (void *handle, int *version)) {
    *version = getenv("MOCK_OLD_PEER") ? 300 : 100201;
    return !handle;
}
#else
#define LT(name) cublasLt##name
enum { COMPUTE_32F = 68, DESC_TRANSA = 3, OP_N = 0, LAYOUT_BATCH_COUNT = 5, ALGORITHM_WORDS = 8 };
enum { INVALID_VALUE = 7, NOT_SUPPORTED = 15, DESC_A_SCALE_POINTER = 17, LAST_SCALE_MODE = 5 };

EXPORT(size_t, cublasLtGetVersion, (void)) {
    return 130102;
}
#endif

enum { DESC_A_SCALE_MODE = 31 };
enum { R_32F = 0, PREF_MAX_WORKSPACE_BYTES = 1, CHOICES = 4, FIRST_ALGORITHM = 1000 };

typedef struct Choice {
    uint64_t algorithm[ALGORITHM_WORDS];
    size_t workspace_bytes;
    int status;
    float waves;
    int reserved[4];
} Choice;

typedef struct Attributes {
    int32_t transposed[2], scale_modes[2];
    const float *scales[2];
} Attributes;

static int create(void **handle) {
    *handle = memset(memory_resize(NULL, sizeof(Attributes)), 0, sizeof(Attributes));
    return 0;
}

static int destroy(void *handle) {
    free(handle);
    return 0;
}

static void abort_if_asked(const char *call) {
    const char *asked = getenv("MOCK_PEER_ABORTS");
    if (asked && strcmp(asked, call) == 0) {
        abort();
    }
}

EXPORT(int, LT(Create), (void **handle)) {
    abort_if_asked("Create");
    return create(handle);
}
EXPORT(int, LT(MatmulPreferenceCreate), (void **handle)) {
    abort_if_asked("MatmulPreferenceCreate");
    return create(handle);
}
EXPORT(int, LT(Destroy), (void *handle)) {
    return destroy(handle);
}
EXPORT(int, LT(MatrixLayoutDestroy), (void *handle)) {
    return destroy(handle);
}
EXPORT(int, LT(MatmulDescDestroy), (void *handle)) {
    return destroy(handle);
}
EXPORT(int, LT(MatmulPreferenceDestroy), (void *handle)) {
    return destroy(handle);
}

EXPORT(int, LT(MatmulDescCreate), (void **handle, int compute, int scale)) {
    return compute == COMPUTE_32F && scale == R_32F ? create(handle) : NOT_SUPPORTED;
}

EXPORT(int, LT(MatmulDescSetAttribute),
       (Attributes * product, int which, const void *value, size_t size)) {
    if (which == DESC_A_SCALE_POINTER || which == DESC_A_SCALE_POINTER + 1) {
        product->scales[which - DESC_A_SCALE_POINTER] = *(const float *const *)value;
        return size == sizeof(void *) ? 0 : INVALID_VALUE;
    }
    if (which == DESC_A_SCALE_MODE || which == DESC_A_SCALE_MODE + 1) {
        product->scale_modes[which - DESC_A_SCALE_MODE] = *(const int32_t *)value;
        return size == sizeof(int32_t) && *(const int32_t *)value <= LAST_SCALE_MODE
                   ? 0
                   : INVALID_VALUE;
    }
    const int input = which - DESC_TRANSA;
    const int32_t transposed = *(const int32_t *)value - OP_N;
    if (size != sizeof(int32_t) || input < 0 || input > 1 || transposed < 0 || transposed > 1) {
        return INVALID_VALUE;
    }
    product->transposed[input] = transposed;
    return 0;
}

EXPORT(int, LT(MatmulPreferenceSetAttribute),
       (void *wishes, int which, const void *value, size_t size)) {
    return wishes && value && which == PREF_MAX_WORKSPACE_BYTES && size == sizeof(uint64_t)
               ? 0
               : INVALID_VALUE;
}

EXPORT(int, LT(MatrixLayoutCreate),
       (Matrix * *matrix, int type, uint64_t rows, uint64_t columns, int64_t ld)) {
    *matrix = memory_resize(NULL, sizeof **matrix);
    **matrix = mock_matrix(type, (int64_t)rows, (int64_t)columns, ld);
    return ld >= (int64_t)rows ? 0 : INVALID_VALUE;
}

EXPORT(int, LT(MatrixLayoutSetAttribute),
       (Matrix * matrix, int which, const void *value, size_t size)) {
    if (which < LAYOUT_BATCH_COUNT || which > LAYOUT_BATCH_COUNT + 1 ||
        size != (which == LAYOUT_BATCH_COUNT ? sizeof matrix->batch : sizeof matrix->stride)) {
        return INVALID_VALUE;
    }
    memcpy(which == LAYOUT_BATCH_COUNT ? (void *)&matrix->batch : (void *)&matrix->stride, value,
           size);
    return 0;
}

EXPORT(int, LT(MatmulAlgoGetHeuristic),
       (void *handle, const Attributes *product, const Matrix *a, const Matrix *b, const Matrix *c,
        const Matrix *d, void *wishes, int most, Choice *choices, int *count)) {
    const int32_t *transposed = product->transposed;
    if (!handle || !wishes || c != d || a->extent[transposed[0]] != d->extent[0] ||
        b->extent[!transposed[1]] != d->extent[1] ||
        a->extent[!transposed[0]] != b->extent[transposed[1]]) {
        return INVALID_VALUE;
    }
    for (*count = 0; *count < most && *count < CHOICES; ++*count) {
        choices[*count] = (Choice){.algorithm = {FIRST_ALGORITHM + (uint64_t)*count}};
    }
    return 0;
}

EXPORT(int, LT(Matmul),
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
    for (int input = 0; input < 2; ++input) {
        matrices[input].transposed = product->transposed[input];
        matrices[input].scales = product->scales[input];
        matrices[input].scale_mode = product->scale_modes[input];
    }
    const uint64_t choice = *algorithm - FIRST_ALGORITHM;
    return choice == 1 || choice >= CHOICES
               ? NOT_SUPPORTED
               : mock_enqueue(mock_multiply, matrices, sizeof matrices,
                              MOCK_BEST_PEER_US * (choice == MOCK_BEST_PEER_CHOICE ? 1 : 3));
}
