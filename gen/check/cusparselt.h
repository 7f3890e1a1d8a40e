/* The part of cuSPARSELt's interface that bench uses, as it has been since version 0.5. */
#ifndef CHECK_CUSPARSELT_H
#define CHECK_CUSPARSELT_H

#include "check/cublaslt.h"

enum { SP_COLUMN_MAJOR = 1, SP_ROW_MAJOR = 2, SP_COMPUTE_I32 = 0, SP_COMPUTE_F32 = 2 };

/* Room for any of its opaque structs, which the caller owns. No version's is larger. */
typedef struct SpObject {
    _Alignas(16) unsigned char bytes[1 << 14];
} SpObject;

/* Rows as in cublaslt.h. The first parameter is the handle, but for those that destroy. */
#define SP_CALLS(X)                                                                              \
    X(version, cusparseLtGetVersion, int, (void *, int *))                                       \
    X(create, cusparseLtInit, int, (void *))                                                     \
    X(destroy, cusparseLtDestroy, int, (void *))                                                 \
    X(describe_dense, cusparseLtDenseDescriptorInit, int,                                        \
      (void *, void *, int64_t, int64_t, int64_t, uint32_t, int, int))                           \
    X(describe_sparse, cusparseLtStructuredDescriptorInit, int,                                  \
      (void *, void *, int64_t, int64_t, int64_t, uint32_t, int, int, int))                      \
    X(destroy_matrix, cusparseLtMatDescriptorDestroy, int, (void *))                             \
    X(describe_product, cusparseLtMatmulDescriptorInit, int,                                     \
      (void *, void *, int, int, void *, void *, void *, void *, int))                           \
    X(select, cusparseLtMatmulAlgSelectionInit, int, (void *, void *, void *, int))              \
    X(plan, cusparseLtMatmulPlanInit, int, (void *, void *, void *, void *))                     \
    X(destroy_plan, cusparseLtMatmulPlanDestroy, int, (void *))                                  \
    X(workspace, cusparseLtMatmulGetWorkspace, int, (void *, void *, size_t *))                  \
    X(compressed_size, cusparseLtSpMMACompressedSize, int, (void *, void *, size_t *, size_t *)) \
    X(compress, cusparseLtSpMMACompress, int,                                                    \
      (void *, void *, const void *, void *, void *, void *))                                    \
    X(search, cusparseLtMatmulSearch, int, SP_PRODUCT)                                           \
    X(multiply, cusparseLtMatmul, int, SP_PRODUCT)

/* The handle, the plan, alpha, A, B, beta, C, D, the workspace, the streams and their count. */
#define SP_PRODUCT                                                                                 \
    (void *, void *, const void *, const void *, const void *, const void *, const void *, void *, \
     void *, void **, int32_t)

typedef struct Sp {
    SP_CALLS(LT_FIELD)
} Sp;

#endif
