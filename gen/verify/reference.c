#include "verify/reference.h"

#include "device/format.h"
#include "verify/palette.h"

#include <math.h>
#include <string.h>

/* A microtile's accumulators stay in registers. */
enum { LANES = 4, MICROTILE_ROWS = 4, MICROTILE_COLUMNS = 2 * LANES };
typedef double Lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));

#if defined(__x86_64__) && defined(__GLIBC__) && __has_attribute(target_clones)
#define WIDEST_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

/* Also adds to the sums of powers behind the norms. */
static void load_panel(ReferenceSide *side, const Data *data, uint32_t operand, int64_t plane,
                       const int64_t *ks, int depth) {
    for (int i = 0; i < round_up(side->count, MICROTILE_COLUMNS); ++i) {
        double values[REFERENCE_DEPTH] = {0};
        if (i < side->count) {
            data_factors(data, operand, plane, side->indices[i], ks, depth, values);
        }
        double squares = 0;
        double fourths = 0;
        for (int k = 0; k < depth; ++k) {
            const double square = values[k] * values[k];
            side->panel[k][i] = values[k];
            squares += square;
            fourths += square * square;
        }
        side->norm2[i] += squares;
        side->norm4[i] += fourths;
    }
}

WIDEST_VECTORS static void multiply_microtile(Reference *reference, int row, int column,
                                              int depth) {
    Lanes left[MICROTILE_ROWS] = {{0}};
    Lanes right[MICROTILE_ROWS] = {{0}};
    for (int k = 0; k < depth; ++k) {
        const double *a = &reference->sides[CKRT_M].panel[k][row];
        const Lanes *b = (const Lanes *)&reference->sides[CKRT_N].panel[k][column];
#pragma GCC unroll 4
        for (int i = 0; i < MICROTILE_ROWS; ++i) {
            left[i] += a[i] * b[0];
            right[i] += a[i] * b[1];
        }
    }
#pragma GCC unroll 4
    for (int i = 0; i < MICROTILE_ROWS; ++i) {
        Lanes *sums = (Lanes *)&reference->sums[row + i][column];
        sums[0] += left[i];
        sums[1] += right[i];
    }
}

/* The 4-norms say nothing where the signs are not random. */
static void take_roots(ReferenceSide *side, bool random_signs) {
    for (int i = 0; i < side->count; ++i) {
        side->norm2[i] = sqrt(side->norm2[i]);
        side->norm4[i] = random_signs ? sqrt(sqrt(side->norm4[i])) : INFINITY;
    }
}

void reference_compute(Reference *reference, const Data *data, int64_t plane) {
    ReferenceSide *rows = &reference->sides[CKRT_M];
    ReferenceSide *columns = &reference->sides[CKRT_N];
    for (ReferenceSide *side = rows; side <= columns; ++side) {
        memset(side->norm2, 0, sizeof side->norm2);
        memset(side->norm4, 0, sizeof side->norm4);
    }
    memset(reference->sums, 0,
           (size_t)round_up(rows->count, MICROTILE_ROWS) * sizeof reference->sums[0]);
    const int64_t *starts = data->term_starts;
    const int64_t end = starts ? starts[plane + 1] : data->term_count;
    for (int64_t first = starts ? starts[plane] : 0; first < end; first += REFERENCE_DEPTH) {
        const int64_t left = end - first;
        const int depth = left < REFERENCE_DEPTH ? (int)left : REFERENCE_DEPTH;
        load_panel(rows, data, CKRT_A, plane, data->terms + first, depth);
        load_panel(columns, data, CKRT_B, plane, data->terms + first, depth);
        for (int column = 0; column < columns->count; column += MICROTILE_COLUMNS) {
            for (int row = 0; row < rows->count; row += MICROTILE_ROWS) {
                multiply_microtile(reference, row, column, depth);
            }
        }
    }
    const bool random_signs = palette_has_signs(data, CKRT_A) || palette_has_signs(data, CKRT_B);
    take_roots(rows, random_signs);
    take_roots(columns, random_signs);
}

bool reference_sums_integers(const Problem *problem) {
    const ElementType *const *types = problem->types;
    const ElementType *mma_types = problem->mma_types[CKRT_A];
    return !types[CKRT_A]->exponent_bits && !types[CKRT_B]->exponent_bits &&
           !problem->scales[CKRT_A].block_k && !problem->scales[CKRT_B].block_k &&
           (!mma_types->exponent_bits || (!types[CKRT_C]->exponent_bits && mma_types->bits > 8));
}

bool reference_works_in_f64(const Problem *problem) {
    const ElementType *c = problem->types[CKRT_C];
    const bool scaled = problem->scales[CKRT_A].kind || problem->scales[CKRT_B].kind;
    return problem->mma_types[CKRT_A]->bits == 64 || c->bits == 64 || c->id == TYPE_I32 ||
           (c->id == TYPE_I8 && !(scaled && epilogue_is_fitted(&problem->epilogue)) &&
            reference_sums_integers(problem));
}

static double unit_of(const ElementType *type) {
    return ldexp(1, -type->mantissa_bits);
}

static bool is_fp8(const ElementType *type) {
    return type->bits == 8 && type->exponent_bits;
}

static double scaling_rate(const Data *data, uint32_t side) {
    const Problem *problem = data->problem;
    const double unit = unit_of(type_get(TYPE_F32));
    const Scaling *scaling = &problem->scales[side];
    if (scaling->kind == SCALE_NONE || (scaling->block_k && scaling->type->id == TYPE_E8M0)) {
        return 0;
    }
    if (scaling->place == SCALED_AS_WIDENED) { /* Each integer weight is rounded twice. */
        return problem->types[side]->exponent_bits ? 0 : unit_of(problem->types[CKRT_A]);
    }
    /* Each block's sum is scaled, and added. */
    return unit *
           (double)(2 +
                    (scaling->block_k ? data->tensors[problem->extras.scales[side]].columns : 0));
}

double reference_error_rate(const Data *data, const Target *target) {
    const Problem *problem = data->problem;
    const double terms = (double)data->term_count;
    if (data->pass == PASS_EXACT) {
        return 0;
    }
    double rate = scaling_rate(data, CKRT_A) + scaling_rate(data, CKRT_B);
    /* A kernel that can take zero points adds its sums up as floats, unless C is exact. */
    const bool floats = data_has_zeros(data, CKRT_A) || data_has_zeros(data, CKRT_B) ||
                        problem->scales[CKRT_A].zeros || problem->scales[CKRT_B].zeros;
    const bool integers =
        reference_sums_integers(problem) && !(floats && problem->types[CKRT_C]->exponent_bits);
    if (integers && rate == 0) {
        return 0;
    }
    /* Each addition may lose a whole unit in the last place, since matrix units may truncate. The
     * reference's own additions lose half a unit of f64. */
    rate += terms * 0x1p-53;
    const ElementType *const *mma_types = problem->mma_types;
    rate += integers
                ? 0
                : terms * unit_of(type_get(mma_types[CKRT_A]->bits == 64 ? TYPE_F64 : TYPE_F32));
    if (target->fp8_sum_bits && (is_fp8(mma_types[CKRT_A]) || is_fp8(mma_types[CKRT_B]))) {
        rate += fmin(terms, target->fp8_sum_k) * ldexp(1, 1 - target->fp8_sum_bits);
    }
    for (uint32_t side = CKRT_A; side <= CKRT_B; ++side) {
        const ElementType *stored = problem->types[side];
        const bool narrowed = stored->bits >= 32 && stored->id != TYPE_TF32;
        rate += problem->mma_types[side]->id == TYPE_TF32 && narrowed
                    ? unit_of(problem->mma_types[side])
                    : 0;
    }
    return rate;
}

/* The 2-norms bound every partial sum (Cauchy-Schwarz). The products' signs are random, so by
 * Hoeffding's inequality a partial sum passes 8 times the 4-norms with a chance under 3e-14. That
 * bound grows with the root of K, and keeps the check sharp where K is deep. */
double reference_peak(const Reference *reference, int row, int column) {
    const ReferenceSide *a = &reference->sides[CKRT_M];
    const ReferenceSide *b = &reference->sides[CKRT_N];
    return fmin(a->norm2[row] * b->norm2[column], 8 * a->norm4[row] * b->norm4[column]);
}

/* The usual answer, found without rounding: `got` is no power of two, and is nearer than any
 * other value of its type. */
static bool is_plainly_nearest(const ElementType *type, Estimate estimate, double got) {
    const double distance = fabs(got - estimate.value) - estimate.error;
    uint64_t bits;
    double power;
    memcpy(&bits, &got, sizeof bits);
    bits &= UINT64_C(0x7ff) << 52;
    memcpy(&power, &bits, sizeof power);
    return distance <= 0 || (type->exponent_bits && fabs(got) != power &&
                             distance * (double)(INT64_C(2) << type->mantissa_bits) < power);
}

bool reference_allows(const ElementType *type, Estimate estimate, double got) {
    if (is_plainly_nearest(type, estimate, got) || isinf(estimate.error)) {
        return true;
    }
    if (isnan(estimate.value)) {
        return isnan(got) || (type->specials == SPECIALS_NONE && got == 0);
    }
    return got >= format_round(type, estimate.value - estimate.error) &&
           got <= format_round(type, estimate.value + estimate.error);
}
