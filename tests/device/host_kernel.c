#include "host_kernel.h"

#include "device/format.h"

#include <math.h>

enum { MOST_COLUMNS = 1024 };

typedef struct Spot {
    int64_t plane, row, a_row, c_row;
} Spot;

static uint64_t code_at(const HostKernel *kernel, int operand, int64_t plane, int64_t index) {
    const ckrt_tensor *tensor = &kernel->call.tensors[operand];
    return format_get(kernel->problem->types[operand], tensor->data,
                      plane * tensor->stride + index);
}

static double value_at(const HostKernel *kernel, int operand, int64_t plane, int64_t index) {
    return format_decode(kernel->problem->types[operand], code_at(kernel, operand, plane, index));
}

static int64_t index_of(const HostKernel *kernel, int operand, int64_t line, int64_t index) {
    return line * kernel->call.tensors[operand].ld + index * kernel->call.tensors[operand].step;
}

void host_kernel_put(const HostKernel *kernel, int operand, int64_t plane, int64_t line,
                     int64_t index, double value) {
    const ckrt_tensor *tensor = &kernel->call.tensors[operand];
    const ElementType *type = kernel->problem->types[operand];
    format_put(type, (void *)tensor->data,
               plane * tensor->stride + index_of(kernel, operand, line, index),
               format_encode(type, value));
}

static double sparse_element(const HostKernel *kernel, int side, int64_t plane, int64_t row,
                             int64_t k) {
    const int64_t padded = (kernel->call.extent[CKRT_K] + 255) / 256 * 256;
    const uint64_t word = code_at(kernel, kernel->problem->extras.positions, plane,
                                  (row / 16 * (padded / 32) + k / 32) * 16 + row % 16);
    const int64_t first = k / 4 * 2;
    const int64_t low = (int64_t)(word >> first % 16 * 2 & 3);
    const int64_t high = (int64_t)(word >> (first % 16 * 2 + 2) & 3);
    if (low >= high) {
        return NAN;
    }
    return k % 4 == low || k % 4 == high
               ? value_at(kernel, side, plane, row * padded / 2 + first + (k % 4 == high))
               : 0;
}

static double stored_element(const HostKernel *kernel, int side, int64_t plane, int64_t row,
                             int64_t k) {
    const Problem *problem = kernel->problem;
    plane = kernel->fault == FAULT_FIRST_PLANE && side == CKRT_B ? 0 : plane;
    if (problem->sparse == (side == CKRT_A ? SPARSE_A : SPARSE_B)) {
        return sparse_element(kernel, side, plane, row, k);
    }
    if (side == CKRT_B && problem->packed) {
        const int64_t p = 128 / problem->types[CKRT_B]->bits;
        const int64_t pieces = (kernel->call.extent[CKRT_K] + p - 1) / p;
        return value_at(kernel, side, plane,
                        (row / 16 * pieces + k / p) * 16 * p + row % 16 * p + k % p);
    }
    return value_at(kernel, side, plane,
                    problem->operands[side].inner == CKRT_K ? index_of(kernel, side, row, k)
                                                            : index_of(kernel, side, k, row));
}

static double factor(const HostKernel *kernel, int side, int64_t plane, int64_t row, int64_t k) {
    const Problem *problem = kernel->problem;
    const Scaling *scaling = &problem->scales[side];
    const int scale = problem->extras.scales[side];
    const int zero = problem->extras.zeros[side];
    const double value =
        format_round(problem->mma_types[side], stored_element(kernel, side, plane, row, k));
    if (scaling->kind == SCALE_NONE) {
        return value;
    }
    k = kernel->fault == FAULT_FIRST_SCALE ? 0 : k;
    const int64_t index =
        scaling->block_k ? index_of(kernel, scale, row / scaling->block_rows, k / scaling->block_k)
        : scaling->kind == SCALE_CHANNEL ? row
                                         : 0;
    const double whole = zero && kernel->call.tensors[zero].data
                             ? value - value_at(kernel, zero, plane, index)
                             : value;
    return (scaling->place == SCALED_AS_WIDENED ? format_round(problem->mma_types[side], whole)
                                                : whole) *
           value_at(kernel, scale, plane, index);
}

static double sum_of(const HostKernel *kernel, Spot spot, int64_t column) {
    const Problem *problem = kernel->problem;
    const bool in_f32 = problem->accumulator->id == TYPE_F32 || problem->scales[CKRT_A].kind ||
                        problem->scales[CKRT_B].kind;
    double sum = 0;
    for (int64_t k = 0; k < kernel->call.extent[CKRT_K] - (kernel->fault == FAULT_DROPPED_PRODUCT);
         ++k) {
        sum += factor(kernel, CKRT_A, spot.plane, spot.a_row, k) *
               factor(kernel, CKRT_B, spot.plane, column, k);
        sum = in_f32 && problem->accumulator->exponent_bits ? (float)sum : sum;
    }
    return in_f32 || (problem->epilogue.count && problem->real->id == TYPE_F32) ? (float)sum : sum;
}

static void put_matrix(const HostKernel *kernel, int operand, Spot spot, int64_t column,
                       double value) {
    const bool by_rows = kernel->problem->operands[operand].outer == CKRT_M;
    host_kernel_put(kernel, operand, spot.plane, by_rows ? spot.c_row : column,
                    by_rows ? column : spot.c_row, value);
}

static double input_of(const HostKernel *kernel, size_t step, size_t input, Spot spot,
                       int64_t column) {
    const Problem *problem = kernel->problem;
    const int *of = problem->step_inputs[step].of;
    const InputKind kind = problem->epilogue.steps[step].inputs[input].kind;
    if (kind == INPUT_SCALAR) {
        return kernel->call.scalars[of[input]];
    }
    if (kind == INPUT_COLUMNS || kind == INPUT_ROWS) {
        return value_at(kernel, of[input], spot.plane, kind == INPUT_ROWS ? spot.row : column);
    }
    if (kind == INPUT_OLD_C && kernel->call.scalars[of[0]] == 0 &&
        kernel->fault != FAULT_READS_OLD_C) {
        return 0;
    }
    const bool by_rows = problem->operands[of[input]].outer == CKRT_M;
    return value_at(
        kernel, of[input], spot.plane,
        index_of(kernel, of[input], by_rows ? spot.c_row : column, by_rows ? column : spot.c_row));
}

static double evaluate(const HostKernel *kernel, size_t step, double x, const Estimate *inputs) {
    const bool f64 = kernel->problem->real->bits == 64;
    const double value =
        epilogue_evaluate(&kernel->problem->epilogue.steps[step], (Estimate){x, 0}, inputs, f64)
            .value;
    return f64 ? value : (float)value;
}

/* The value after the first `steps` steps. */
static double chain(const HostKernel *kernel, size_t steps, Spot spot, int64_t column) {
    if (steps == 0) {
        return sum_of(kernel, spot, column);
    }
    const size_t last = steps - 1;
    const Step *step = &kernel->problem->epilogue.steps[last];
    const double x = chain(kernel, last, spot, column);
    Estimate inputs[MAX_STEP_INPUTS] = {{0}};
    if (step->kind == STEP_GATE) {
        const double y = chain(kernel, last, spot, column + kernel->call.extent[CKRT_N] / 2);
        inputs[0].value = kernel->fault == FAULT_SWAPPED_HALVES ? x : y;
        return evaluate(kernel, last, kernel->fault == FAULT_SWAPPED_HALVES ? y : x, inputs);
    }
    if (step->kind == STEP_SAVE && kernel->fault != FAULT_NO_SAVE) {
        put_matrix(kernel, kernel->problem->step_inputs[last].of[0], spot, column, x);
    }
    for (size_t i = 0; step->kind == STEP_MAP && i < step->input_count; ++i) {
        inputs[i].value = input_of(kernel, last, i, spot, column);
    }
    return step->kind == STEP_MAP ? evaluate(kernel, last, x, inputs) : x;
}

static int64_t routed(const HostKernel *kernel, int index, int64_t row) {
    return index && kernel->call.tensors[index].data ? (int64_t)value_at(kernel, index, 0, row)
                                                     : row;
}

void host_kernel_row(const HostKernel *kernel, int64_t plane, int64_t row, int64_t first,
                     int64_t count) {
    const Problem *problem = kernel->problem;
    const Spot spot = {plane, row, routed(kernel, problem->extras.a_index, row),
                       routed(kernel, problem->extras.c_index, row)};
    if (spot.a_row < 0 || spot.c_row < 0) {
        return;
    }
    double values[MOST_COLUMNS];
    float scales[MOST_COLUMNS / 128] = {0};
    for (int64_t i = 0; i < count; ++i) {
        values[i] = chain(kernel, problem->epilogue.count, spot, first + i);
        scales[i / 128] = fmaxf(fmaxf(scales[i / 128], 1e-10F), fabsf((float)values[i]));
    }
    for (int64_t i = 0; i < count; ++i) {
        if (problem->extras.c_scale) {
            const float scale = scales[i / 128] / (float)format_largest(problem->types[CKRT_C]);
            host_kernel_put(kernel, problem->extras.c_scale, plane, spot.c_row, (first + i) / 128,
                            scale);
            values[i] = (float)values[i] * (1 / scale);
        }
        put_matrix(kernel, CKRT_C, spot, first + i, values[i]);
    }
}
