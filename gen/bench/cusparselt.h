/* The part of cuSPARSELt's interface that bench uses, as it has been since version 0.5. */
#ifndef BENCH_CUSPARSELT_H
#define BENCH_CUSPARSELT_H

#include "bench/blaslt.h"

enum { SP_COLUMN_MAJOR = 1, SP_ROW_MAJOR = 2, SP_COMPUTE_I32 = 0, SP_COMPUTE_F32 = 2 };

/* Room for any of its opaque structs, which the caller owns. No version's is larger. */
typedef struct SpObject {
    _Alignas(16) unsigned char bytes[1 << 14];
} SpObject;

/* Rows as in blaslt.h. The first parameter is the handle, but for those that destroy. */
#define SP_CALLS(X)                                                                         \
    X(version, GetVersion, int, (void *, int *))                                            \
    X(create, Init, int, (void *))                                                          \
    X(destroy, Destroy, int, (void *))                                                      \
    X(describe_dense, DenseDescriptorInit, int,                                             \
      (void *, void *, int64_t, int64_t, int64_t, uint32_t, int, int))                      \
    X(describe_sparse, StructuredDescriptorInit, int,                                       \
      (void *, void *, int64_t, int64_t, int64_t, uint32_t, int, int, int))                 \
    X(destroy_matrix, MatDescriptorDestroy, int, (void *))                                  \
    X(describe_product, MatmulDescriptorInit, int,                                          \
      (void *, void *, int, int, void *, void *, void *, void *, int))                      \
    X(select, MatmulAlgSelectionInit, int, (void *, void *, void *, int))                   \
    X(plan, MatmulPlanInit, int, (void *, void *, void *, void *))                          \
    X(destroy_plan, MatmulPlanDestroy, int, (void *))                                       \
    X(workspace, MatmulGetWorkspace, int, (void *, void *, size_t *))                       \
    X(compressed_size, SpMMACompressedSize, int, (void *, void *, size_t *, size_t *))      \
    X(compress, SpMMACompress, int, (void *, void *, const void *, void *, void *, void *)) \
    X(search, MatmulSearch, int, SP_PRODUCT)                                                \
    X(multiply, Matmul, int, SP_PRODUCT)

/* The handle, the plan, alpha, A, B, beta, C, D, the workspace, the streams and their count. */
#define SP_PRODUCT                                                                                 \
    (void *, void *, const void *, const void *, const void *, const void *, const void *, void *, \
     void *, void **, int32_t)

typedef struct Sp {
    SP_CALLS(LT_FIELD)
} Sp;

#endif
