/* cuSPARSELt as its manual defines it, for a sparse first operand. Compressing checks the pattern
 * and copies the matrix, and a plan runs only after a search. */
#include "bench/cusparselt.h"
#include "device/format.h"
#include "mock_gpu.h"

#include <string.h>

enum { INVALID_VALUE = 3 };

typedef struct Product {
    Matrix matrices[3];
    bool searched;
} Product;

EXPORT(int, cusparseLtInit, (void *handle)) {
    return !handle;
}
EXPORT(int, cusparseLtDestroy, (void *handle)) {
    return !handle;
}
EXPORT(int, cusparseLtMatDescriptorDestroy, (void *matrix)) {
    return !matrix;
}
EXPORT(int, cusparseLtMatmulPlanDestroy, (void *plan)) {
    return !plan;
}
EXPORT(int, cusparseLtGetVersion, (void *handle, int *version)) {
    *version = 801;
    return !handle;
}

EXPORT(int, cusparseLtDenseDescriptorInit,
       (void *handle, Matrix *matrix, int64_t rows, int64_t columns, int64_t ld, uint32_t alignment,
        int type, int order)) {
    const bool by_rows = order == SP_ROW_MAJOR;
    *matrix = mock_matrix(type, by_rows ? columns : rows, by_rows ? rows : columns, ld);
    matrix->transposed = by_rows;
    return handle && alignment && ld >= matrix->extent[0] ? 0 : INVALID_VALUE;
}

EXPORT(int, cusparseLtStructuredDescriptorInit,
       (void *handle, Matrix *matrix, int64_t rows, int64_t columns, int64_t ld, uint32_t alignment,
        int type, int order, int sparsity)) {
    return sparsity ? INVALID_VALUE
                    : cusparseLtDenseDescriptorInit(handle, matrix, rows, columns, ld, alignment,
                                                    type, order);
}

EXPORT(int, cusparseLtMatmulDescriptorInit,
       (void *handle, Product *product, int turn_a, int turn_b, const Matrix *a, const Matrix *b,
        const Matrix *c, const Matrix *d, int compute)) {
    *product = (Product){{*a, *b, *d}, false};
    return handle && !turn_a && !turn_b && c == d && compute == SP_COMPUTE_F32 ? 0 : INVALID_VALUE;
}

EXPORT(int, cusparseLtMatmulAlgSelectionInit,
       (void *handle, void *selection, void *product, int algorithm)) {
    return handle && selection && product && !algorithm ? 0 : INVALID_VALUE;
}

EXPORT(int, cusparseLtMatmulPlanInit,
       (void *handle, Product *plan, const Product *product, void *selection)) {
    *plan = *product;
    return handle && selection ? 0 : INVALID_VALUE;
}

EXPORT(int, cusparseLtMatmulGetWorkspace, (void *handle, void *plan, size_t *bytes)) {
    *bytes = 1;
    return handle && plan ? 0 : INVALID_VALUE;
}

static size_t bytes_of(const Matrix *matrix) {
    return (size_t)format_bytes(matrix->type,
                                (matrix->extent[1] - 1) * matrix->ld + matrix->extent[0]);
}

EXPORT(int, cusparseLtSpMMACompressedSize,
       (void *handle, const Product *plan, size_t *bytes, size_t *scratch_bytes)) {
    *bytes = *scratch_bytes = bytes_of(plan->matrices);
    return !handle;
}

EXPORT(int, cusparseLtSpMMACompress,
       (void *handle, const Product *plan, void *dense, void *compressed, void *scratch,
        void *stream)) {
    (void)stream;
    Matrix a = plan->matrices[0];
    a.data = dense;
    for (int64_t row = 0; row < a.extent[a.transposed]; ++row) {
        for (int64_t k = 0, count = 0; k < a.extent[!a.transposed]; ++k) {
            if ((count = (k % 4 ? count : 0) + (mock_element(&a, 0, row, k) != 0)) > 2) {
                return INVALID_VALUE;
            }
        }
    }
    memcpy(compressed, dense, bytes_of(&a));
    return handle && scratch ? 0 : INVALID_VALUE;
}

EXPORT(int, cusparseLtMatmul,
       (void *handle, const Product *plan, const float *alpha, void *a, void *b, const float *beta,
        void *c, void *d, void *workspace, void *const *streams, int32_t count)) {
    Matrix matrices[] = {plan->matrices[0], plan->matrices[1], plan->matrices[2]};
    matrices[0].data = a;
    matrices[1].data = b;
    matrices[2].data = d;
    return handle && plan->searched && *alpha == 1 && *beta == 0 && c == d && workspace &&
                   streams && count == 1
               ? mock_enqueue(mock_multiply, matrices, sizeof matrices, MOCK_SPARSE_US)
               : INVALID_VALUE;
}

EXPORT(int, cusparseLtMatmulSearch,
       (void *handle, Product *plan, const float *alpha, void *a, void *b, const float *beta,
        void *c, void *d, void *workspace, void *const *streams, int32_t count)) {
    plan->searched = true;
    return cusparseLtMatmul(handle, plan, alpha, a, b, beta, c, d, workspace, streams, count);
}
