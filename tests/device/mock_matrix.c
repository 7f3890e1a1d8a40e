/* The arithmetic of the mock libraries. With MOCK_WRONG_PEER set, every result is wrong. */
#include "bench/blaslt.h"
#include "device/format.h"
#include "mock_gpu.h"

#include <stdlib.h>

Matrix mock_matrix(int vendor_type, int64_t rows, int64_t columns, int64_t ld) {
    const TypeId type = vendor_type == LT_BF16        ? TYPE_BF16
                        : vendor_type == LT_F16       ? TYPE_F16
                        : vendor_type == LT_E4M3      ? TYPE_E4M3
                        : vendor_type == LT_E4M3_FNUZ ? TYPE_E4M3FNUZ
                                                      : TYPE_F32;
    return (Matrix){.type = type_get(type), .extent = {rows, columns}, .ld = ld, .batch = 1};
}

static int64_t index_of(const Matrix *matrix, int64_t batch, int64_t row, int64_t column) {
    return batch * matrix->stride +
           (matrix->transposed ? column + row * matrix->ld : row + column * matrix->ld);
}

double mock_element(const Matrix *matrix, int64_t batch, int64_t row, int64_t column) {
    double value;
    format_load(matrix->type, matrix->data, index_of(matrix, batch, row, column), 1, &value);
    return value;
}

/* `own` is the input's row or column of the result, of which there are `count`. */
static double scale_of(const Matrix *input, int64_t own, int64_t count, int64_t k, int64_t depth) {
    const int64_t mode = input->scale_mode;
    const int64_t index = mode == 3   ? own
                          : mode == 4 ? k / 128 * count + own
                          : mode == 5 ? own / 128 * ((depth + 511) / 512 * 4) + k / 128
                                      : 0;
    return input->scales ? input->scales[index] : 1;
}

int mock_multiply(void *matrices) {
    const Matrix *a = matrices;
    const Matrix *b = a + 1;
    const Matrix *d = a + 2;
    const double start = getenv("MOCK_WRONG_PEER") ? 10 : 0;
    const int64_t rows = d->extent[d->transposed];
    const int64_t columns = d->extent[!d->transposed];
    for (int64_t i = 0; i < d->batch * rows * columns; ++i) {
        const int64_t batch = i / rows / columns;
        const int64_t column = i / rows % columns;
        double sum = start;
        const int64_t depth = b->extent[b->transposed];
        for (int64_t k = 0; k < depth; ++k) {
            sum += mock_element(a, batch, i % rows, k) * scale_of(a, i % rows, rows, k, depth) *
                   mock_element(b, batch, k, column) * scale_of(b, column, columns, k, depth);
        }
        format_put(d->type, d->data, index_of(d, batch, i % rows, column),
                   format_encode(d->type, sum));
    }
    return 0;
}
