#include "verify/data.h"

#include "base/random.h"
#include "verify/palette.h"

/* The sequences that come from one seed. Each operand has one after these. */
enum { STREAM_KEYS, STREAM_ORDER, STREAM_SCALARS, STREAM_ROUTES, STREAM_OPERANDS };
enum { SPARSE_GROUP = 4 };

const char *pass_name(Pass pass) {
    return pass == PASS_EXACT ? "exact" : "random";
}

static int64_t *shuffled(Arena *arena, int64_t count, uint64_t seed) {
    int64_t *order = ARENA_NEW(arena, int64_t, (size_t)count);
    for (int64_t i = 0; i < count; ++i) {
        const int64_t other = random_below(seed, i, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

/* Shuffles a stretch of K, keeps the first few as the terms, and pairs off the others. With
 * sparsity it does so in whole groups, whose two products each come from the same places. Returns
 * the count of terms. */
static int64_t pair_off(Arena *arena, Data *data, int64_t first, int64_t depth, int64_t *terms) {
    const bool sparse = data->problem->sparse != SPARSE_NONE || data->test->pruned != SPARSE_NONE;
    const int64_t unit = sparse ? SPARSE_GROUP : 1;
    const int64_t units = depth / unit;
    const int64_t *order = shuffled(arena, units, random_at(data->b_seed, STREAM_ORDER));
    const int64_t room = palette_most_terms(data->problem);
    const int64_t most = sparse ? greatest(room / 2 - (depth % unit != 0), 2) : room;
    const int64_t kept = units <= most ? units : most - (units - most) % 2;
    uint64_t *keys = data->keys + first;
    int64_t count = 0;
    for (int64_t i = 0; i < kept * unit; ++i) {
        terms[count++] = first + order[i / unit] * unit + i % unit;
    }
    for (int64_t k = units * unit; k < depth; ++k) {
        terms[count++] = first + k;
    }
    for (int64_t i = kept; i < units; i += 2) {
        for (int64_t j = 0; j < unit; ++j) {
            keys[order[i + 1] * unit + j] = keys[order[i] * unit + j] ^ 1;
        }
    }
    return count;
}

static void choose_terms(Arena *arena, Data *data) {
    const int64_t stretches = data->problem->grouped_k ? case_planes(data->test) : 1;
    int64_t *starts = ARENA_NEW(arena, int64_t, (size_t)stretches + 1);
    for (int64_t i = 0, first = 0; i < stretches; ++i) {
        const int64_t depth = case_depth(data->test, data->problem, i);
        const int64_t count = data->pass == PASS_EXACT
                                  ? pair_off(arena, data, first, depth, data->terms + starts[i])
                                  : depth;
        starts[i + 1] = starts[i] + count;
        data->term_count = greatest(data->term_count, count);
        first += depth;
    }
    data->term_starts = data->problem->grouped_k ? starts : NULL;
}

/* A quarter of the rows. Routers pad with -1, but any negative index means the same. */
static void skip_rows(const Data *data, int64_t *route, uint64_t seed) {
    for (int64_t row = 0; route && data->test->skips && row < data->row_count; ++row) {
        const int64_t draw = random_below(seed, row, 8);
        route[row] = draw == 0 ? -1 : draw == 1 ? INT32_MIN + row % 1000 : route[row];
    }
}

/* Rows of A are gathered with repeats. No two rows go to the same row of C. */
static void choose_routes(Arena *arena, Data *data) {
    const Extras *extras = &data->problem->extras;
    const uint64_t seed = random_at(data->seed, STREAM_ROUTES);
    for (int64_t group = 0; group < case_planes(data->test); ++group) {
        data->row_count += case_rows(data->test, data->problem, group);
    }
    if (data->tensors[extras->a_index].present) {
        data->routes[0] = ARENA_NEW(arena, int64_t, (size_t)data->row_count);
        for (int64_t row = 0; row < data->row_count; ++row) {
            data->routes[0][row] = random_below(~seed, row, data->tensors[CKRT_A].rows);
        }
    }
    if (data->tensors[extras->c_index].present) {
        data->routes[1] = shuffled(arena, data->tensors[CKRT_C].rows, seed);
    }
    skip_rows(data, data->routes[0], seed + 1);
    skip_rows(data, data->routes[1], seed + 2);
}

/* Each is positive, and a value of f32. */
static void choose_scalars(Data *data) {
    const uint64_t seed = random_at(data->seed, STREAM_SCALARS);
    for (uint32_t i = 0; i < data->problem->scalar_count; ++i) {
        data->scalars[i] = data->pass == PASS_RANDOM
                               ? 0.5 + (double)random_below(seed, i, 3 << 20) * 0x1p-21
                           : i % 2 ? 0.5
                                   : 2;
    }
    if (data->test->zero_beta && problem_beta(data->problem) >= 0) {
        data->scalars[problem_beta(data->problem)] = 0;
    }
}

Data data_make(Arena *arena, const Problem *problem, const Case *test, const Tensor *tensors,
               Pass pass) {
    const int64_t depth = test->shape.extent[CKRT_K];
    Data data = {.problem = problem,
                 .test = test,
                 .tensors = tensors,
                 .pass = pass,
                 .palettes = ARENA_NEW(arena, Palette, problem->operand_count),
                 .keys = ARENA_NEW(arena, uint64_t, (size_t)depth),
                 .terms = ARENA_NEW(arena, int64_t, (size_t)depth)};
    data.b_seed = random_at(random_at(pass, (uint64_t)test->shape.extent[CKRT_N]), (uint64_t)depth);
    data.seed = random_at(~data.b_seed, (uint64_t)test->shape.extent[CKRT_M]);
    palettes_fill(&data);
    choose_scalars(&data);
    const uint64_t key_seed = random_at(data.b_seed, STREAM_KEYS);
    for (int64_t k = 0; k < depth; ++k) {
        data.keys[k] = random_at(key_seed, (uint64_t)k);
        data.terms[k] = k;
    }
    choose_terms(arena, &data);
    data.a_keys = data.keys;
    if (problem->extras.k_index) {
        data.k_order = shuffled(arena, depth, ~key_seed);
        data.a_keys = ARENA_NEW(arena, uint64_t, (size_t)depth);
        for (int64_t k = 0; k < depth; ++k) {
            data.a_keys[data.k_order[k]] = data.keys[k];
        }
    }
    if (problem->grouped) {
        choose_routes(arena, &data);
    }
    return data;
}

/* Exact elements make up for their scales, so batches that share the one must share the other. */
static uint64_t plane_seed(const Data *data, uint32_t operand, int64_t plane) {
    const Tensor *tensor = &data->tensors[operand];
    if (data->pass == PASS_EXACT && (tensor->purpose == FOR_SCALE || tensor->purpose == FOR_ZERO)) {
        plane = tensor_plane(&data->tensors[tensor->side], plane);
    }
    return random_at(data_seed_of(data, operand) + (uint64_t)tensor_plane(tensor, plane),
                     STREAM_OPERANDS + operand);
}

static size_t entry_at(uint64_t seed, int64_t row, int64_t column) {
    return (size_t)(random_at(seed, (uint64_t)row << 32 | (uint64_t)column) >> (64 - PALETTE_BITS));
}

double data_value(const Data *data, uint32_t operand, int64_t plane, int64_t row, int64_t column) {
    const uint32_t own = data->test->places[operand].alias ? CKRT_C : operand;
    return data->palettes[own].values[entry_at(plane_seed(data, own, plane), row, column)];
}

/* The column of A that meets row k of B. In the exact pass all planes agree, so that pairs cancel.
 */
static int64_t a_column(const Data *data, int64_t plane, int64_t k) {
    if (!data->k_order) {
        return k;
    }
    const Tensor *index = &data->tensors[data->problem->extras.k_index];
    const int64_t shift = data->pass == PASS_EXACT ? 0 : tensor_plane(index, plane);
    return data->k_order[(k + shift) % index->rows];
}

/* One plane of A or B. */
typedef struct Factor {
    const Data *data;
    int64_t plane;
    const uint64_t *keys;
    uint64_t seed, scale_seed, negation;
    bool sparse;
    uint32_t scale, zero; /* operands; 0 for none */
    /* The scale and the zero point that were last looked up, and the elements that they cover. */
    int64_t first[2], end[2];
    size_t scale_entry;
    double zero_value;
} Factor;

static Factor factor_of(const Data *data, uint32_t side, int64_t plane) {
    const Extras *extras = &data->problem->extras;
    const bool zero = data_has_zeros(data, side);
    return (Factor){.data = data,
                    .plane = plane,
                    .keys = side == CKRT_A ? data->a_keys : data->keys,
                    .seed = plane_seed(data, side, plane),
                    .scale_seed = plane_seed(data, (uint32_t)extras->scales[side], plane),
                    .negation = side == CKRT_B,
                    .sparse = data->tensors[side].storage == STORED_VALUES ||
                              data->test->pruned == (side == CKRT_A ? SPARSE_A : SPARSE_B),
                    .scale = (uint32_t)extras->scales[side],
                    .zero = zero ? (uint32_t)extras->zeros[side] : 0};
}

/* Of each 64 groups, 60 keep two elements, three keep one, and one keeps none. */
static bool is_kept(uint64_t row_key, uint64_t group_key, int64_t k) {
    static const unsigned char masks[] = {0x3, 0x5, 0x6, 0x9, 0xa, 0xc, 0x1, 0x4, 0x8, 0x0};
    const uint64_t draw = (row_key ^ (group_key | 1)) * UINT64_C(0x9e3779b97f4a7c15) >> 58;
    return masks[draw < 60 ? draw % 6 : draw - 54] >> k % SPARSE_GROUP & 1;
}

/* Both keys are random already, so one square mixes them well enough. */
static inline size_t dense_entry(uint64_t row_key, uint64_t k_key, uint64_t negation) {
    const uint64_t x = row_key ^ (k_key | 1);
    return (size_t)((x * x) >> (64 - PALETTE_BITS) ^ (k_key & negation));
}

static inline size_t factor_entry(const Factor *factor, uint64_t row_key, int64_t k) {
    const uint64_t *keys = factor->keys;
    const size_t entry = dense_entry(row_key, keys[k], factor->negation);
    return !factor->sparse || is_kept(row_key, keys[k - k % SPARSE_GROUP], k)
               ? entry
               : PALETTE_SIZE + entry % 2;
}

static void look_up_scale(Factor *factor, int64_t row, int64_t k) {
    const Data *data = factor->data;
    const Tensor *scale = &data->tensors[factor->scale];
    const int64_t at[2] = {row / scale->row_span, k / scale->column_span};
    factor->first[0] = at[0] * scale->row_span;
    factor->end[0] = factor->first[0] + scale->row_span;
    factor->first[1] = at[1] * scale->column_span;
    factor->end[1] = factor->first[1] + scale->column_span;
    factor->scale_entry = entry_at(factor->scale_seed, at[0], at[1]);
    factor->zero_value =
        factor->zero ? data_value(data, factor->zero, factor->plane, at[0], at[1]) : 0;
}

static inline void find_scale(Factor *factor, int64_t row, int64_t k) {
    if (row < factor->first[0] || row >= factor->end[0] || k < factor->first[1] ||
        k >= factor->end[1]) {
        look_up_scale(factor, row, k);
    }
}

void data_factors(const Data *data, uint32_t side, int64_t plane, int64_t row, const int64_t *ks,
                  int64_t count, double *values) {
    Factor factor = factor_of(data, side, plane);
    const uint64_t key = random_at(factor.seed, (uint64_t)row);
    const double *palette = data->palettes[side].values;
    for (int64_t i = 0; i < count; ++i) {
        values[i] = palette[factor_entry(&factor, key,
                                         side == CKRT_A ? a_column(data, plane, ks[i]) : ks[i])];
    }
    for (int64_t i = 0; factor.scale && data->pass == PASS_RANDOM && i < count; ++i) {
        find_scale(&factor, row, ks[i]);
        values[i] = (values[i] - factor.zero_value) *
                    data->palettes[factor.scale].values[factor.scale_entry];
    }
}

/* Gives the codes of a strip's elements from `first` to `end`, which share a table. Filling the
 * weights is most of a test's time on a GPU, so dense rows have a loop of their own. */
static void look_up_codes(const Factor *factor, const Strip *strip, const uint64_t *table,
                          int64_t first, int64_t end, uint64_t *restrict codes) {
    uint64_t key = random_at(factor->seed, (uint64_t)strip->row);
    if (!strip->down && !factor->sparse) {
        const uint64_t *keys = factor->keys + strip->column;
        const uint64_t negation = factor->negation;
#pragma GCC unroll 4
        for (int64_t i = first; i < end; ++i) {
            codes[i] = table[dense_entry(key, keys[i], negation)];
        }
        return;
    }
    for (int64_t i = first; i < end; ++i) {
        key = strip->down ? random_at(factor->seed, (uint64_t)(strip->row + i)) : key;
        codes[i] = table[factor_entry(factor, key, strip->column + (strip->down ? 0 : i))];
    }
}

/* The exact pass needs the elements that their scales and zero points turn into the entries'
 * values. */
static void read_factor(const Data *data, const Strip *strip, uint64_t *codes) {
    Factor factor = factor_of(data, strip->operand, strip->plane);
    const Palette *palette = &data->palettes[strip->operand];
    if (!factor.scale || data->pass != PASS_EXACT) {
        look_up_codes(&factor, strip, palette->codes[0], 0, strip->count, codes);
        return;
    }
    const int64_t start = strip->down ? strip->row : strip->column;
    const uint64_t ones = data->tensors[strip->operand].type->bits == 4 ? 15 : 255;
    for (int64_t first = 0, end = 0; first < strip->count; first = end) {
        look_up_scale(&factor, strip->row + (strip->down ? first : 0),
                      strip->column + (strip->down ? 0 : first));
        end = least(factor.end[!strip->down] - start, strip->count);
        look_up_codes(&factor, strip, palette->codes[factor.scale_entry % palette->shifts], first,
                      end, codes);
        for (int64_t i = first; factor.zero && i < end; ++i) {
            codes[i] = (codes[i] + (uint64_t)(int64_t)factor.zero_value) & ones;
        }
    }
}

/* An index past the last group's rows leads nowhere, and nor does that of a row that the other
 * index skips. */
static uint64_t route_code(const Data *data, uint32_t operand, int64_t row) {
    const Extras *extras = &data->problem->extras;
    if ((int)operand == extras->counts) {
        return (uint64_t)case_count(data->test, data->problem, row);
    }
    const int64_t *route = data->routes[(int)operand == extras->c_index];
    const bool nowhere = row >= data->row_count || (route[row] >= 0 && data_skips(data, row));
    return nowhere ? INT32_MAX : (uint64_t)route[row];
}

static void read_codes(const void *context, const Strip *strip, uint64_t *codes) {
    const Data *data = context;
    const Purpose purpose = data->tensors[strip->operand].purpose;
    if (purpose == FOR_FACTOR) {
        read_factor(data, strip, codes);
        return;
    }
    const uint64_t seed = plane_seed(data, strip->operand, strip->plane);
    for (int64_t i = 0; i < strip->count; ++i) {
        const int64_t row = strip->row + (strip->down ? i : 0);
        const int64_t column = strip->column + (strip->down ? 0 : i);
        codes[i] = purpose == FOR_K_INDEX ? (uint64_t)a_column(data, strip->plane, row)
                   : purpose == FOR_ROUTE
                       ? route_code(data, strip->operand, row)
                       : data->palettes[strip->operand].codes[0][entry_at(seed, row, column)];
    }
}

Supply data_supply(const Data *data) {
    return (Supply){read_codes, data};
}
