#include "device/tensor.h"

#include "base/whole.h"

enum { PACKED_BITS = 128, SPARE_C_ROWS = 5 };
/* A shuffled plane starts at one of NUDGES grains in its slot. Each takes a copy of its own to the
 * device, so very many stay in order. */
enum { NUDGES = 4, MOST_SHUFFLED = 4096, ALLOCATION_BITS = 256 * 8 };

typedef struct Describer {
    const Problem *problem;
    const Case *test;
    Tensor *tensors;
    int64_t factor_rows[2], c_rows;
} Describer;

static void describe_factor(const Describer *d, uint32_t side) {
    const Problem *problem = d->problem;
    const bool sparse = problem->sparse == (side == CKRT_A ? SPARSE_A : SPARSE_B);
    const Storage storage = sparse                              ? STORED_VALUES
                            : side == CKRT_B && problem->packed ? STORED_PACKED
                                                                : STORED_PLAIN;
    const bool column_major =
        side == CKRT_A ? problem->layout & LAYOUT_A_COLUMNS : !(problem->layout & LAYOUT_B_COLUMNS);
    Tensor *tensor = &d->tensors[side];
    *tensor = (Tensor){.purpose = FOR_FACTOR,
                       .storage = storage,
                       .side = side,
                       .has_ld = storage == STORED_PLAIN,
                       .rows = d->factor_rows[side],
                       .columns = d->test->shape.extent[CKRT_K],
                       .column_major = storage == STORED_PLAIN && column_major};
    if (sparse) {
        d->tensors[problem->extras.positions] = *tensor;
        d->tensors[problem->extras.positions].storage = STORED_POSITIONS;
    }
}

static void describe_scale(const Describer *d, uint32_t side) {
    const Problem *problem = d->problem;
    const Scaling *scaling = &problem->scales[side];
    const Scale scale = scaling->kind;
    const int index = problem->extras.scales[side];
    const bool blocks = scaling->block_k > 0;
    const int64_t row_span = scale == SCALE_TENSOR ? MAX_EXTENT : scaling->block_rows;
    const int64_t column_span = blocks ? scaling->block_k : MAX_EXTENT;
    d->tensors[index] =
        (Tensor){.purpose = FOR_SCALE,
                 .side = side,
                 .has_ld = blocks,
                 .rows = scale == SCALE_TENSOR ? 1 : divide_up(d->factor_rows[side], row_span),
                 .columns = blocks ? divide_up(d->test->shape.extent[CKRT_K], column_span) : 1,
                 .row_span = row_span,
                 .column_span = column_span,
                 .column_major = !blocks || d->test->places[index].across};
    const int zero = problem->extras.zeros[side];
    if (zero) {
        d->tensors[zero] = d->tensors[index];
        d->tensors[zero].purpose = FOR_ZERO;
    }
}

static Tensor matrix_of(const Describer *d, int64_t columns, bool written) {
    return (Tensor){.purpose = FOR_MATRIX,
                    .written = written,
                    .has_ld = true,
                    .rows = d->c_rows,
                    .columns = columns,
                    .column_major = d->problem->layout & LAYOUT_C_COLUMNS};
}

static Tensor column_of(Purpose purpose, int64_t rows) {
    return (Tensor){.purpose = purpose, .rows = rows, .columns = 1, .column_major = true};
}

static Tensor total_of(const Describer *d, InputKind kind, int64_t columns) {
    return (Tensor){.purpose = FOR_TOTAL,
                    .total = kind,
                    .written = true,
                    .rows = kind == INPUT_ROW_SUMS ? d->test->shape.extent[CKRT_M] : 1,
                    .columns = kind == INPUT_COLUMN_SUMS ? columns : 1,
                    .column_major = kind == INPUT_ROW_SUMS};
}

static void describe_outputs(const Describer *d) {
    const Problem *problem = d->problem;
    int64_t columns = d->test->shape.extent[CKRT_N];
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        const Step *step = &problem->epilogue.steps[s];
        columns /= step->kind == STEP_GATE ? 2 : 1;
        for (size_t i = 0; i < step->input_count; ++i) {
            Tensor *tensor = &d->tensors[problem->step_inputs[s].of[i]];
            if (step->inputs[i].kind == INPUT_COLUMNS) {
                *tensor = (Tensor){.purpose = FOR_COLUMNS, .rows = 1, .columns = columns};
            } else if (step->inputs[i].kind == INPUT_ROWS) {
                *tensor = column_of(FOR_ROWS, d->test->shape.extent[CKRT_M]);
            } else if (step->inputs[i].kind == INPUT_MATRIX) {
                *tensor = matrix_of(d, columns, step->kind == STEP_SAVE);
            } else if (step->kind == STEP_TOTAL) {
                *tensor = total_of(d, step->inputs[i].kind, columns);
            }
        }
    }
    d->tensors[CKRT_C] = matrix_of(d, columns, true);
    const int c_scale = problem->extras.c_scale;
    if (c_scale) {
        d->tensors[c_scale] = matrix_of(d, divide_up(columns, problem->c_block), true);
        d->tensors[c_scale].purpose = FOR_C_SCALE;
        d->tensors[c_scale].column_major = d->test->places[c_scale].across;
    }
}

static void describe_route(const Describer *d) {
    const Extras *extras = &d->problem->extras;
    d->tensors[extras->counts] = column_of(FOR_ROUTE, case_planes(d->test));
    if (d->problem->grouped) {
        d->tensors[extras->a_index] = column_of(FOR_ROUTE, d->test->shape.extent[CKRT_M]);
        d->tensors[extras->c_index] = d->tensors[extras->a_index];
    }
}

static void measure_lines(Tensor *tensor) {
    const int64_t sparse_k = round_up(tensor->columns, SPARSE_PAD_K);
    switch (tensor->storage) {
    case STORED_PACKED:
        tensor->lines = divide_up(tensor->rows, PACKED_ROWS);
        tensor->length = PACKED_ROWS * round_up(tensor->columns, PACKED_BITS / tensor->type->bits);
        break;
    case STORED_VALUES:
        tensor->lines = tensor->rows;
        tensor->length = sparse_k / 2;
        break;
    case STORED_POSITIONS:
        tensor->lines = divide_up(tensor->rows, POSITION_ROWS);
        tensor->length = sparse_k / POSITION_K * POSITION_ROWS;
        break;
    default:
        tensor->lines = tensor->column_major ? tensor->columns : tensor->rows;
        tensor->length = tensor->column_major ? tensor->rows : tensor->columns;
    }
}

/* The pointers are aligned as the offset is, or with none as allocations are. */
static void spread_planes(Tensor *tensor, uint32_t index) {
    const int64_t coarsest = ALLOCATION_BITS / low_bit(tensor->type->bits);
    const int64_t offset = tensor->offset | coarsest;
    tensor->by_pointer = true;
    tensor->grain = low_bit(offset);
    tensor->stride = round_up(tensor->stride, tensor->grain);
    if (tensor->planes > 1 && tensor->planes <= MOST_SHUFFLED) {
        tensor->shuffle = tensor->planes + index;
        tensor->stride += 2 * round_up(tensor->ld, tensor->grain) + (NUDGES - 1) * tensor->grain;
    }
}

/* The even planes take slots from the top down, and the odd ones from the bottom up. */
int64_t tensor_plane_start(const Tensor *tensor, int64_t plane) {
    if (!tensor->shuffle) {
        return plane * tensor->stride;
    }
    const int64_t rank = plane % 2 ? plane / 2 : tensor->planes - 1 - plane / 2;
    return (rank + tensor->shuffle) % tensor->planes * tensor->stride +
           round_up(tensor->ld, tensor->grain) +
           (3 * plane + tensor->shuffle) % NUDGES * tensor->grain;
}

static bool has_planes(const Problem *problem, const Tensor *tensor) {
    if (problem->grouped_k) {
        return tensor->purpose != FOR_FACTOR && tensor->purpose != FOR_ROUTE;
    }
    return !problem->grouped || tensor->side == CKRT_B || tensor->purpose == FOR_COLUMNS ||
           tensor->total == INPUT_COLUMN_SUMS;
}

static void place_tensor(const Describer *d, uint32_t index) {
    const Problem *problem = d->problem;
    Tensor *tensor = &d->tensors[index];
    const Placement *own = &d->test->places[index];
    const Placement *place =
        tensor->purpose == FOR_ZERO ? &d->test->places[problem->extras.scales[tensor->side]] : own;
    const Placement *batched =
        tensor->storage == STORED_POSITIONS ? &d->test->places[tensor->side] : place;
    tensor->type = problem->types[index];
    tensor->present = !own->alias && (own->given || !problem->operands[index].optional);
    tensor->read |= !tensor->written;
    d->tensors[CKRT_C].read |= own->alias;
    tensor->has_planes = has_planes(problem, tensor);
    tensor->planes = tensor->has_planes && batched->stride != BROADCAST ? case_planes(d->test) : 1;
    measure_lines(tensor);
    /* Each line starts a byte. */
    const int64_t unit = type_byte_group(tensor->type);
    const uint32_t route = problem->operands[index].index;
    const bool uses_ld = tensor->lines > 1 || (route && d->test->places[route].given);
    tensor->ld =
        place->ld && uses_ld ? place->ld : round_up(greatest(place->ld, tensor->length), unit);
    tensor->stride =
        place->stride > 0 && tensor->planes > 1 ? place->stride : tensor->lines * tensor->ld;
    tensor->offset = own->offset;
    if (problem->batch_pointers && tensor->has_planes && tensor->purpose != FOR_TOTAL) {
        spread_planes(tensor, index);
    }
}

void tensors_describe(const Problem *problem, const Case *test, Tensor *tensors) {
    const int64_t *extent = test->shape.extent;
    const bool gathers = problem->grouped && test->places[problem->extras.a_index].given;
    const bool scatters = problem->grouped && test->places[problem->extras.c_index].given;
    const Describer d = {.problem = problem,
                         .test = test,
                         .tensors = tensors,
                         .factor_rows = {test->a_rows ? test->a_rows
                                         : gathers    ? extent[CKRT_M] * 2 / 3 + 1
                                                      : extent[CKRT_M],
                                         extent[CKRT_N]},
                         .c_rows = test->c_rows ? test->c_rows
                                                : extent[CKRT_M] + (scatters ? SPARE_C_ROWS : 0)};
    for (uint32_t side = CKRT_A; side <= CKRT_B; ++side) {
        describe_factor(&d, side);
        if (problem->scales[side].kind != SCALE_NONE) {
            describe_scale(&d, side);
        }
    }
    describe_outputs(&d);
    if (problem->extras.k_index) {
        tensors[problem->extras.k_index] = column_of(FOR_K_INDEX, extent[CKRT_K]);
        tensors[problem->extras.k_index].side = CKRT_B;
    }
    if (problem_has_groups(problem)) {
        describe_route(&d);
    }
    tensors[CKRT_C].read = problem_beta(problem) >= 0 && !test->zero_beta;
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        place_tensor(&d, i);
    }
}

static const char *check_tensor(const Tensor *tensor, const Tensor *c, const Placement *place) {
    if (place->alias && (tensor->purpose != FOR_MATRIX || tensor->written ||
                         tensor->type != c->type || tensor->columns != c->columns)) {
        return "cannot be C itself";
    }
    if ((place->ld && !tensor->has_ld) || (place->stride && !tensor->has_planes)) {
        return place->ld && !tensor->has_ld ? "has no ld" : "has no stride";
    }
    if (tensor->ld < tensor->length) {
        return "has lines that are longer than its ld";
    }
    if ((double)tensor->lines * (double)tensor->ld > 0x1p56 ||
        (double)tensor->planes * (double)tensor->stride > 0x1p56) {
        return "does not fit in memory";
    }
    if (tensor->planes > 1 && place->stride > 0 && place->stride < tensor->lines * tensor->ld) {
        return "has a stride that makes its batches overlap";
    }
    if (tensor->by_pointer && tensor->storage != STORED_PLAIN &&
        tensor->grain * tensor->type->bits < PACKED_BITS) {
        return "is packed or sparse, so its pointers must be aligned to 16 bytes";
    }
    return (tensor->ld | tensor->stride | tensor->offset) % type_byte_group(tensor->type) == 0
               ? NULL
           : tensor->type->bits == 4
               ? "has 4-bit elements, so its ld, stride and offset must be even"
               : "has 6-bit elements, so its ld, stride and offset must be multiples of 4";
}

const char *tensors_check(Arena *arena, const Problem *problem, const Case *test) {
    const int64_t most = INT64_C(1) << 28;
    const int64_t *extent = test->shape.extent;
    /* The host builds tables as long as the extents, which a mistyped shape would make endless. */
    if (extent[CKRT_M] > most || extent[CKRT_N] > most || extent[CKRT_K] > most) {
        return "extents over 2^28 cannot be checked";
    }
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        if ((double)test->places[i].ld * (double)(extent[0] + extent[1] + extent[2]) > 0x1p60) {
            return arena_format(arena, "%s does not fit in memory", problem->operands[i].name);
        }
    }
    Tensor tensors[CKRT_MAX_OPERANDS];
    tensors_describe(problem, test, tensors);
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const char *fault = check_tensor(&tensors[i], &tensors[CKRT_C], &test->places[i]);
        if (fault) {
            return arena_format(arena, "%s %s", problem->operands[i].name, fault);
        }
    }
    return NULL;
}
