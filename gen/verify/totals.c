#include "verify/totals.h"

#include <math.h>

static int64_t plane_size(const Tensor *total) {
    return total->rows * total->columns;
}

Tally *tallies_make(Arena *arena, const Tensor *total) {
    return ARENA_NEW(arena, Tally, (size_t)(total->planes * plane_size(total)));
}

/* For a maximum, `value` is the least that it can be, and `magnitude` the most. */
void tallies_add(Tally *tallies, const Tensor *total, int64_t plane, int64_t row,
                 const int64_t *columns, const Estimate *values, int count) {
    Tally *first = tallies + tensor_plane(total, plane) * plane_size(total);
    for (int i = 0; i < count; ++i) {
        const double size = fabs(values[i].value);
        if (total->total == INPUT_AMAX) {
            first->value = fmax(first->value, size - values[i].error);
            first->magnitude =
                isnan(size) ? INFINITY : fmax(first->magnitude, size + values[i].error);
            continue;
        }
        Tally *tally = first + (total->total == INPUT_ROW_SUMS ? row : columns[i]);
        tally->value += values[i].value;
        tally->error += values[i].error;
        tally->magnitude += size + values[i].error;
        tally->count += 1;
    }
}

int64_t tallies_length(const Data *data, const Tensor *total) {
    return data->problem->grouped && total->total == INPUT_ROW_SUMS ? data->row_count
                                                                    : plane_size(total);
}

/* Each value is rounded to f32, and so is each addition. */
Estimate tally_estimate(const Tally *tallies, const Tensor *total, int64_t plane, int64_t element) {
    const Tally *tally = &tallies[plane * plane_size(total) + element];
    if (total->total == INPUT_AMAX) {
        const double error = (tally->magnitude - tally->value) / 2;
        return (Estimate){isinf(error) ? tally->value : tally->value + error, error};
    }
    const bool overflows = !(tally->magnitude < 0x1p127);
    return (Estimate){tally->value,
                      overflows
                          ? INFINITY
                          : tally->error + tally->count * (tally->magnitude * 0x1p-24 + 0x1p-150)};
}
