/* The part of cuBLASLt's interface that bench uses. A test holds it against NVIDIA's header. */
#ifndef CHECK_CUBLASLT_H
#define CHECK_CUBLASLT_H

#include <stddef.h>
#include <stdint.h>

enum {
    LT_F32 = 0,
    LT_F64 = 1,
    LT_F16 = 2,
    LT_I8 = 3,
    LT_I32 = 10,
    LT_BF16 = 14,
    LT_E4M3 = 28,
    LT_E5M2 = 29
};
enum { LT_COMPUTE_F32 = 68, LT_COMPUTE_F64 = 70, LT_COMPUTE_I32 = 72, LT_COMPUTE_TF32 = 77 };
enum { LT_TRANSPOSE_FIRST = 3, LT_TRANSPOSE_SECOND = 4 }; /* each an int32_t, 1 to transpose */
enum { LT_MOST_WORKSPACE = 1 };                           /* a uint64_t */
enum { LT_BATCH_COUNT = 5, LT_BATCH_STRIDE = 6 };         /* an int32_t and an int64_t */

typedef struct LtChoice {
    uint64_t algorithm[8];
    size_t workspace_bytes;
    int status;
    float waves;
    int reserved[4];
} LtChoice;

/* A row is: our name, the symbol, the result, the parameters. Every handle is a pointer. */
#define LT_CALLS(X)                                                                                \
    X(version, cublasLtGetVersion, size_t, (void))                                                 \
    X(create, cublasLtCreate, int, (void **))                                                      \
    X(destroy, cublasLtDestroy, int, (void *))                                                     \
    X(create_layout, cublasLtMatrixLayoutCreate, int, (void **, int, uint64_t, uint64_t, int64_t)) \
    X(set_layout, cublasLtMatrixLayoutSetAttribute, int, (void *, int, const void *, size_t))      \
    X(destroy_layout, cublasLtMatrixLayoutDestroy, int, (void *))                                  \
    X(create_product, cublasLtMatmulDescCreate, int, (void **, int, int))                          \
    X(set_product, cublasLtMatmulDescSetAttribute, int, (void *, int, const void *, size_t))       \
    X(destroy_product, cublasLtMatmulDescDestroy, int, (void *))                                   \
    X(create_wishes, cublasLtMatmulPreferenceCreate, int, (void **))                               \
    X(set_wishes, cublasLtMatmulPreferenceSetAttribute, int, (void *, int, const void *, size_t))  \
    X(destroy_wishes, cublasLtMatmulPreferenceDestroy, int, (void *))                              \
    X(suggest, cublasLtMatmulAlgoGetHeuristic, int,                                                \
      (void *, void *, void *, void *, void *, void *, void *, int, void *, int *))                \
    X(multiply, cublasLtMatmul, int,                                                               \
      (void *, void *, const void *, const void *, void *, const void *, void *, const void *,     \
       const void *, void *, void *, void *, const void *, void *, size_t, void *))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are declarators. */
#define LT_FIELD(name, symbol, Result, parameters) Result(*name) parameters;

typedef struct Lt {
    LT_CALLS(LT_FIELD)
} Lt;

#endif
