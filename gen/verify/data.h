/* The inputs of a test. Each element is a function of the seed and its position, so a test makes
 * only those that it needs, and the reference never reads what a kernel could have touched. */
#ifndef VERIFY_DATA_H
#define VERIFY_DATA_H

#include "base/whole.h"
#include "verify/inputs.h"

const char *pass_name(Pass pass);

/* The data depends only on the shape and the pass. The case and the tensors must outlive it. */
Data data_make(Arena *arena, const Problem *problem, const Case *test, const Tensor *tensors,
               Pass pass);

Supply data_supply(const Data *data);

/* Whether a row of the problem has a negative index, and so must leave no trace. */
static inline bool data_skips(const Data *data, int64_t row) {
    return (data->routes[0] && data->routes[0][row] < 0) ||
           (data->routes[1] && data->routes[1][row] < 0);
}

/* The row of A and the row of C that a row of the problem has. Row 0 stands in for none. */
static inline int64_t data_a_row(const Data *data, int64_t row) {
    return data->routes[0] ? greatest(data->routes[0][row], 0) : row;
}

static inline int64_t data_c_row(const Data *data, int64_t row) {
    return data->routes[1] ? greatest(data->routes[1][row], 0) : row;
}

/* What is multiplied: a row of A or B at each of `count` values of k, converted and scaled.
 * Here and below, `plane` is the batch or group. */
void data_factors(const Data *data, uint32_t side, int64_t plane, int64_t row, const int64_t *ks,
                  int64_t count, double *values);

/* An element of any other input, or of the old C. */
double data_value(const Data *data, uint32_t operand, int64_t plane, int64_t row, int64_t column);

#endif
