#include "check/compare.h"

#include "base/memory.h"
#include "check/format.h"
#include "check/parallel.h"
#include "check/reference.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

/* The first of some wrong elements, by row and then by column. */
typedef struct Mistakes {
    int64_t count;
    int64_t at[2];
    double exact, error, got;
    bool unwritten;
} Mistakes;

typedef struct Comparison {
    const Data *data;
    const Buffer *result;
    const unsigned char *image;
    double error_rate;
    const Lattice *lattice;
    int64_t blocks_across;
    pthread_mutex_t lock;
    Mistakes mistakes;
} Comparison;

static void merge(Mistakes *into, const Mistakes *more) {
    const int64_t count = into->count + more->count;
    if (more->count &&
        (!into->count || more->at[CKRT_M] < into->at[CKRT_M] ||
         (more->at[CKRT_M] == into->at[CKRT_M] && more->at[CKRT_N] < into->at[CKRT_N]))) {
        *into = *more;
    }
    into->count = count;
}

static void load_values(const ElementType *type, const unsigned char *line,
                        const ReferenceSide *side, double *values) {
    if (side->indices[side->count - 1] - side->indices[0] == side->count - 1) {
        format_load(type, line, side->indices[0], side->count, values);
        return;
    }
    for (int i = 0; i < side->count; ++i) {
        format_load(type, line, side->indices[i], 1, &values[i]);
    }
}

static void compare_line(const Comparison *comparison, const Reference *reference, int outer_index,
                         Mistakes *mistakes) {
    const ckrt_operand *operand = &comparison->data->problem->operands[CKRT_C];
    const Buffer *result = comparison->result;
    const ElementType *type = result->layout.type;
    const ReferenceSide *inner = &reference->sides[operand->inner];
    const unsigned char *line = buffer_line(result, comparison->image,
                                            reference->sides[operand->outer].indices[outer_index]);
    const bool by_rows = operand->outer == CKRT_M;
    double got[REFERENCE_SIDE];
    load_values(type, line, inner, got);
    for (int i = 0; i < inner->count; ++i) {
        const int row = by_rows ? outer_index : i;
        const int column = by_rows ? i : outer_index;
        const double exact = reference->sums[row][column];
        if (got[i] == exact) {
            continue;
        }
        const double error = comparison->error_rate * reference_peak(reference, row, column);
        if (!reference_allows(type, exact, error, got[i])) {
            const uint64_t code = format_get(type, line, inner->indices[i]);
            merge(mistakes, &(Mistakes){.count = 1,
                                        .at = {reference->sides[CKRT_M].indices[row],
                                               reference->sides[CKRT_N].indices[column]},
                                        .exact = exact,
                                        .error = error,
                                        .got = got[i],
                                        .unwritten = code == format_get(type, result->filler, 0)});
        }
    }
}

static int64_t count_blocks(const Indices *indices) {
    return (indices->count + REFERENCE_SIDE - 1) / REFERENCE_SIDE;
}

static void compare_block(void *context, int64_t block) {
    Comparison *comparison = context;
    const int64_t place[2] = {block / comparison->blocks_across, block % comparison->blocks_across};
    Reference *reference = memory_resize(NULL, sizeof *reference);
    for (int dim = CKRT_M; dim <= CKRT_N; ++dim) {
        const Indices *indices = &comparison->lattice->along[dim];
        const int64_t left = indices->count - place[dim] * REFERENCE_SIDE;
        reference->sides[dim].indices = indices->items + place[dim] * REFERENCE_SIDE;
        reference->sides[dim].count = left < REFERENCE_SIDE ? (int)left : REFERENCE_SIDE;
    }
    reference_compute(reference, comparison->data);
    Mistakes mistakes = {0};
    const ckrt_dim outer = comparison->data->problem->operands[CKRT_C].outer;
    for (int i = 0; i < reference->sides[outer].count; ++i) {
        compare_line(comparison, reference, i, &mistakes);
    }
    free(reference);
    if (mistakes.count) {
        pthread_mutex_lock(&comparison->lock);
        merge(&comparison->mistakes, &mistakes);
        pthread_mutex_unlock(&comparison->lock);
    }
}

static const char *describe(Arena *arena, const Mistakes *mistakes, int64_t compared) {
    const char *got =
        mistakes->unwritten ? "was never written" : arena_format(arena, "is %.9g", mistakes->got);
    const char *slack =
        mistakes->error > 0 ? arena_format(arena, " +- %.3g before rounding", mistakes->error) : "";
    return arena_format(arena,
                        "c[%" PRId64 ", %" PRId64 "] %s; expected %.9g%s (%" PRId64 " of %" PRId64
                        " elements are wrong)",
                        mistakes->at[CKRT_M], mistakes->at[CKRT_N], got, mistakes->exact, slack,
                        mistakes->count, compared);
}

const char *compare_result(Arena *arena, const Data *data, const Sample *sample,
                           const Buffer *result, const unsigned char *image, double error_rate) {
    Comparison comparison = {.data = data,
                             .result = result,
                             .image = image,
                             .error_rate = error_rate,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    int64_t compared = 0;
    for (size_t i = 0; i < sample->lattice_count; ++i) {
        const Indices *along = sample->lattices[i].along;
        comparison.lattice = &sample->lattices[i];
        comparison.blocks_across = count_blocks(&along[CKRT_N]);
        parallel_for(result->jobs, count_blocks(&along[CKRT_M]) * comparison.blocks_across,
                     compare_block, &comparison);
        compared += along[CKRT_M].count * along[CKRT_N].count;
    }
    return comparison.mistakes.count ? describe(arena, &comparison.mistakes, compared) : NULL;
}
