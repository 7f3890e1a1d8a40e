#include "device/arrays.h"

#include "base/whole.h"
#include "device/fit.h"
#include "device/format.h"

#include <inttypes.h>
#include <math.h>

enum { PLANE, ROW, COLUMN };

static const char *name_of(const Arrays *arrays, int operand) {
    return arrays->problem->operands[operand].name;
}

static const char *shape_of(const Arrays *arrays, int operand) {
    const NpyArray *array = &arrays->inputs[operand].array;
    return npy_spell_shape(arrays->arena, array->shape, array->rank);
}

static double value_at(const UserArray *input, int64_t plane, int64_t row, int64_t column) {
    return npy_value(&input->array, plane * input->strides[PLANE] + row * input->strides[ROW] +
                                        column * input->strides[COLUMN]);
}

/* Counted from the last axis, which is 1. */
static int64_t axis_of(const Arrays *arrays, int operand, int axis) {
    const NpyArray *array = &arrays->inputs[operand].array;
    return array->shape[array->rank - axis];
}

static bool check_factors(const Arrays *arrays) {
    for (int i = CKRT_A; i <= CKRT_B; ++i) {
        const int rank = arrays->inputs[i].array.rank;
        if (rank != 2 && rank != 3) {
            diag_error(arrays->diag, NOWHERE,
                       "%s: %s must be a matrix or a stack of them, but its shape is %s",
                       arrays->inputs[i].path, i == CKRT_A ? "a (MxK)" : "b (KxN)",
                       shape_of(arrays, i));
            return false;
        }
    }
    const int64_t k = axis_of(arrays, CKRT_A, 1);
    if (k != axis_of(arrays, CKRT_B, 2)) {
        diag_error(arrays->diag, NOWHERE, "a is %s, so b must have %" PRId64 " rows, but b is %s",
                   shape_of(arrays, CKRT_A), k, shape_of(arrays, CKRT_B));
        if (k == axis_of(arrays, CKRT_B, 1)) {
            diag_note(arrays->diag, NOWHERE, "b is KxN whatever `layout` says; save its transpose");
        }
        return false;
    }
    return true;
}

static bool find_shape(Arrays *arrays) {
    const Problem *problem = arrays->problem;
    if (!check_factors(arrays)) {
        return false;
    }
    arrays->test.shape = (Shape){.extent = {axis_of(arrays, CKRT_A, 2), axis_of(arrays, CKRT_B, 1),
                                            axis_of(arrays, CKRT_A, 1)}};
    const int64_t *extent = arrays->test.shape.extent;
    for (int dim = CKRT_N; dim <= CKRT_K; ++dim) {
        if (problem->fixed[dim] && problem->fixed[dim] != extent[dim]) {
            diag_error(arrays->diag, NOWHERE, "the config fixes %c at %" PRId64 ", but b is %s",
                       "mnk"[dim], problem->fixed[dim], shape_of(arrays, CKRT_B));
            return false;
        }
    }
    if (problem->gated && extent[CKRT_N] % 2 != 0) {
        diag_error(arrays->diag, NOWHERE, "a gated op needs an even N, but b is %s",
                   shape_of(arrays, CKRT_B));
        return false;
    }
    return true;
}

/* The elements of a vector of whole numbers under `limit`; NULL after an error. Only the first
 * `used` are looked at, and only those of an index may be negative. */
static int64_t *read_counts(const Arrays *arrays, int operand, int64_t used, int64_t limit) {
    const UserArray *input = &arrays->inputs[operand];
    int64_t *counts = ARENA_NEW(arrays->arena, int64_t, (size_t)used + 1);
    const bool is_index = operand != arrays->problem->extras.counts;
    for (int64_t i = 0; i < used; ++i) {
        const double value = npy_value(&input->array, i * input->array.strides[0]);
        if (!(value >= (is_index ? INT32_MIN : 0) && value < (double)limit &&
              value == floor(value))) {
            diag_error(arrays->diag, NOWHERE,
                       "%s: %s[%" PRId64 "] is %.9g; it must be a whole number from 0 to %" PRId64
                       "%s",
                       input->path, name_of(arrays, operand), i, value, limit - 1,
                       is_index ? ", or a negative one, which skips the row" : "");
            return NULL;
        }
        counts[i] = (int64_t)value;
    }
    return counts;
}

static bool check_vector(const Arrays *arrays, int operand, int64_t least_length) {
    const UserArray *input = &arrays->inputs[operand];
    if (input->path && (input->array.rank != 1 || input->array.shape[0] < least_length)) {
        diag_error(arrays->diag, NOWHERE,
                   "%s: %s must be a vector of at least %" PRId64 ", but its shape is %s",
                   input->path, name_of(arrays, operand), least_length, shape_of(arrays, operand));
        return false;
    }
    return true;
}

/* C has as many rows as the arrays that go with it, or else as its index needs. */
static bool bind_c_index(Arrays *arrays, int64_t used, const int64_t *a_index) {
    const Problem *problem = arrays->problem;
    Case *test = &arrays->test;
    tensors_describe(problem, test, arrays->tensors);
    for (uint32_t i = CKRT_C; i < problem->operand_count; ++i) {
        if (arrays->tensors[i].purpose == FOR_MATRIX && arrays->inputs[i].array.rank >= 2) {
            test->c_rows = axis_of(arrays, (int)i, 2);
        }
    }
    const int64_t *index =
        read_counts(arrays, problem->extras.c_index, used, test->c_rows ? test->c_rows : 1 << 28);
    if (!index) {
        return false;
    }
    test->c_rows = test->c_rows ? test->c_rows : test->shape.extent[CKRT_M];
    for (int64_t i = 0; i < used; ++i) {
        test->c_rows = greatest(test->c_rows, index[i] + 1);
    }
    bool *taken = ARENA_NEW(arrays->arena, bool, (size_t)test->c_rows);
    for (int64_t i = 0; i < used; ++i) {
        if (index[i] < 0 || (a_index && a_index[i] < 0)) {
            continue;
        }
        if (taken[index[i]]) {
            diag_error(arrays->diag, NOWHERE,
                       "c_index names row %" PRId64 " twice, so its result would be a race",
                       index[i]);
            return false;
        }
        taken[index[i]] = true;
    }
    return true;
}

static bool bind_counts(Arrays *arrays, int64_t *used) {
    const int operand = arrays->problem->extras.counts;
    Case *test = &arrays->test;
    if (!check_vector(arrays, operand, 1)) {
        return false;
    }
    test->batch = axis_of(arrays, operand, 1);
    test->counts = read_counts(arrays, operand, test->batch, INT32_MAX);
    for (int64_t i = 0; test->counts && i < test->batch; ++i) {
        *used += test->counts[i];
    }
    return test->counts != NULL;
}

static bool bind_depths(Arrays *arrays) {
    int64_t used = 0;
    if (!bind_counts(arrays, &used)) {
        return false;
    }
    if (used > arrays->test.shape.extent[CKRT_K]) {
        diag_error(arrays->diag, NOWHERE, "depths adds up to %" PRId64 ", but a is %s", used,
                   shape_of(arrays, CKRT_A));
        return false;
    }
    return true;
}

static bool bind_groups(Arrays *arrays) {
    const Extras *extras = &arrays->problem->extras;
    Case *test = &arrays->test;
    int64_t used = 0;
    if (!bind_counts(arrays, &used) || !check_vector(arrays, extras->a_index, 0)) {
        return false;
    }
    const bool gathers = test->places[extras->a_index].given;
    int64_t *m = &test->shape.extent[CKRT_M];
    if (gathers) {
        test->a_rows = *m;
        *m = axis_of(arrays, extras->a_index, 1);
    }
    if (used > *m) {
        diag_error(arrays->diag, NOWHERE, "rows adds up to %" PRId64 ", but %s has only %" PRId64,
                   used, gathers ? "a_index" : "a", *m);
        return false;
    }
    const int64_t *a_index =
        gathers ? read_counts(arrays, extras->a_index, used, test->a_rows) : NULL;
    return (!gathers || a_index) && check_vector(arrays, extras->c_index, used) &&
           (!test->places[extras->c_index].given || bind_c_index(arrays, used, a_index));
}

/* Tries the array's last axes as those of the tensor that `axes` lists. */
static bool match_axes(UserArray *input, const Tensor *tensor, const int *axes, int count) {
    const NpyArray *array = &input->array;
    const int leading = array->rank - count;
    if (leading != 0 && leading != 1) {
        return false;
    }
    input->strides[ROW] = input->strides[COLUMN] = 0;
    for (int i = 0; i < count; ++i) {
        if (array->shape[leading + i] != (axes[i] == ROW ? tensor->rows : tensor->columns)) {
            return false;
        }
        input->strides[axes[i]] = array->strides[leading + i];
    }
    input->planes = leading ? array->shape[0] : -1;
    input->strides[PLANE] = leading ? array->strides[0] : 0;
    return !leading || tensor->has_planes;
}

/* A vector may do without its axis of one, and a single number without both. */
static bool match_shape(const Arrays *arrays, int operand, UserArray *input) {
    const Tensor *tensor = &arrays->tensors[operand];
    const bool turned = tensor->side == CKRT_B;
    const bool vector = tensor->purpose != FOR_FACTOR && !tensor->has_ld;
    const int axes[2] = {turned ? COLUMN : ROW, turned ? ROW : COLUMN};
    const int long_axis = tensor->purpose == FOR_COLUMNS ? COLUMN : ROW;
    if (match_axes(input, tensor, axes, 2) ||
        (vector && match_axes(input, tensor, &long_axis, 1)) ||
        (vector && tensor->rows * tensor->columns == 1 && match_axes(input, tensor, NULL, 0))) {
        return true;
    }
    const int64_t wanted[2] = {turned ? tensor->columns : tensor->rows,
                               turned ? tensor->rows : tensor->columns};
    diag_error(arrays->diag, NOWHERE, "%s: %s must be %s%s, but it is %s", input->path,
               name_of(arrays, operand), npy_spell_shape(arrays->arena, wanted, 2),
               tensor->has_planes ? " or a stack of those" : "", shape_of(arrays, operand));
    return false;
}

static bool match_shapes(Arrays *arrays) {
    bool sound = true;
    tensors_describe(arrays->problem, &arrays->test, arrays->tensors);
    for (uint32_t i = 0; i < arrays->problem->operand_count; ++i) {
        UserArray *input = &arrays->inputs[i];
        input->planes = -1;
        input->strides[ROW] = input->array.strides[0];
        if (input->path && arrays->tensors[i].purpose != FOR_ROUTE) {
            sound &= match_shape(arrays, (int)i, input);
        }
    }
    return sound;
}

/* As in NumPy, an array with no leading axis or one of 1 serves every batch. */
static bool find_batch(Arrays *arrays) {
    const Problem *problem = arrays->problem;
    Case *test = &arrays->test;
    int giver = problem->extras.counts;
    arrays->batch = case_planes(test);
    arrays->batched = problem->grouped_k;
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const int64_t planes = arrays->inputs[i].planes;
        arrays->batched |= planes >= 0 && !problem->grouped;
        if (planes < 0 || planes == 1 || planes == arrays->batch) {
            continue;
        }
        if (arrays->batch != 1 || problem_has_groups(problem)) {
            diag_error(arrays->diag, NOWHERE, "%s is %s, but %s makes %" PRId64 " %s",
                       name_of(arrays, (int)i), shape_of(arrays, (int)i),
                       arrays->inputs[giver].path ? name_of(arrays, giver) : "the config",
                       arrays->batch, problem_has_groups(problem) ? "groups" : "batches");
            return false;
        }
        arrays->batch = planes;
        giver = (int)i;
    }
    test->batch = arrays->batch;
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const Tensor *tensor = &arrays->tensors[i];
        const bool shared = arrays->inputs[i].planes <= 1;
        arrays->inputs[i].strides[PLANE] *= !shared;
        test->places[i].stride = shared && tensor->has_planes && !tensor->written ? BROADCAST : 0;
    }
    /* Zero points share their scales' stride. */
    for (int side = CKRT_A; side <= CKRT_B; ++side) {
        const int zero = problem->extras.zeros[side];
        if (zero && arrays->inputs[zero].planes > 1) {
            test->places[problem->extras.scales[side]].stride = 0;
        }
    }
    return true;
}

static bool check_sparse_row(const Arrays *arrays, int operand, int64_t plane, int64_t row) {
    const Tensor *tensor = &arrays->tensors[operand];
    const UserArray *input = &arrays->inputs[operand];
    for (int64_t k = 0, count = 0; k < tensor->columns; ++k) {
        const double value = value_at(input, plane, row, k);
        count = (k % 4 ? count : 0) +
                (value != 0 && !store_is_zero(tensor->type, format_encode(tensor->type, value)));
        if (count > 2) {
            diag_error(arrays->diag, NOWHERE,
                       "%s: %s is not 2:4 sparse: %srow %" PRId64
                       "%s has over two non-zeros from k = %" PRId64 " to %" PRId64,
                       input->path, name_of(arrays, operand),
                       input->planes >= 0
                           ? arena_format(arrays->arena, "in matrix %" PRId64 ", ", plane)
                           : "",
                       row, operand == CKRT_B ? " of its transpose" : "", k / 4 * 4, k / 4 * 4 + 3);
            return false;
        }
    }
    return true;
}

static bool check_k_index(const Arrays *arrays, const UserArray *input, int64_t plane, int64_t k) {
    bool *taken = ARENA_NEW(arrays->arena, bool, (size_t)k);
    for (int64_t i = 0; i < k; ++i) {
        const double value = value_at(input, plane, i, 0);
        if (value < 0 || value >= (double)k) {
            diag_error(arrays->diag, NOWHERE,
                       "%s: k_index[%" PRId64 "] is %.0f, but a has the columns from 0 to %" PRId64,
                       input->path, i, value, k - 1);
            return false;
        }
        if (taken[(int64_t)value]) {
            diag_error(arrays->diag, NOWHERE,
                       "%s: k_index[%" PRId64 "] is %.0f a second time; it is an order of the "
                       "columns, such as GPTQ's argsort(g_idx)",
                       input->path, i, value);
            return false;
        }
        taken[(int64_t)value] = true;
    }
    return true;
}

static bool check_values(const Arrays *arrays, int operand) {
    const Tensor *tensor = &arrays->tensors[operand];
    const UserArray *input = &arrays->inputs[operand];
    bool sound = fit_check_array(
        arrays->arena, input->path, name_of(arrays, operand), &input->array, tensor->type,
        tensor->purpose == FOR_SCALE    ? FIT_SCALE
        : tensor->purpose == FOR_ZERO   ? FIT_EXACT
        : tensor->purpose == FOR_FACTOR ? FIT_ELEMENT
                                        : fit_epilogue_role(arrays->problem, FIT_ELEMENT),
        arrays->diag);
    const int64_t planes = input->planes < 0 ? 1 : input->planes;
    for (int64_t plane = 0; sound && tensor->purpose == FOR_K_INDEX && plane < planes; ++plane) {
        sound = check_k_index(arrays, input, plane, tensor->rows);
    }
    const bool sparse = tensor->storage == STORED_VALUES && tensor->columns > 0;
    for (int64_t plane = 0; sparse && plane < planes; ++plane) {
        for (int64_t row = 0; sound && row < tensor->rows; ++row) {
            sound = check_sparse_row(arrays, operand, plane, row);
        }
    }
    return sound;
}

static void note_optional(Arrays *arrays) {
    const Problem *problem = arrays->problem;
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        arrays->test.places[i].given = problem->operands[i].optional && arrays->inputs[i].path;
    }
}

bool arrays_bind_weights(Arrays *arrays) {
    const Problem *problem = arrays->problem;
    note_optional(arrays);
    if (!match_shapes(arrays) || !find_batch(arrays)) {
        return false;
    }
    const char *fault = tensors_check(arrays->arena, problem, &arrays->test);
    if (fault) {
        diag_error(arrays->diag, NOWHERE, "%s", fault);
        return false;
    }
    tensors_describe(problem, &arrays->test, arrays->tensors);
    bool sound = true;
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        Tensor *tensor = &arrays->tensors[i];
        /* Groups may leave rows of an output alone. */
        tensor->read |= problem->grouped;
        sound &=
            !arrays->inputs[i].path || tensor->purpose == FOR_ROUTE || check_values(arrays, (int)i);
    }
    return sound;
}

bool arrays_bind(Arrays *arrays) {
    note_optional(arrays);
    return find_shape(arrays) && (!arrays->problem->grouped || bind_groups(arrays)) &&
           (!arrays->problem->grouped_k || bind_depths(arrays)) && arrays_bind_weights(arrays);
}

static void read_codes(const void *context, const Strip *strip, uint64_t *codes) {
    const Arrays *arrays = context;
    const Tensor *tensor = &arrays->tensors[strip->operand];
    const UserArray *input = &arrays->inputs[strip->operand];
    for (int64_t i = 0; i < strip->count; ++i) {
        const int64_t row = strip->row + (strip->down ? i : 0);
        const bool given =
            input->path && (tensor->purpose != FOR_ROUTE || row < input->array.shape[0]);
        codes[i] =
            given ? format_encode(tensor->type, value_at(input, strip->plane, row,
                                                         strip->column + (strip->down ? 0 : i)))
                  : 0;
    }
}

Supply arrays_supply(const Arrays *arrays) {
    return (Supply){read_codes, arrays};
}
