/* What the inputs of a test follow from. data.h computes their elements. */
#ifndef VERIFY_INPUTS_H
#define VERIFY_INPUTS_H

#include "device/store.h"

typedef enum Pass {
    /* Small integers, none of them zero but for sparsity. All but a few products of each sum cancel
     * in pairs that lie anywhere along K. The sum is thus an integer whose two neighbours are also
     * values of C's type, so one product too few or too many always changes it, however deep K is.
     * Scales are powers of two that the stored elements make up for, so the same holds with them,
     * and a scale from the wrong place shows. */
    PASS_EXACT,
    /* Standard normal floats, or integers from the type's whole range, unless the case asks for
     * a Magnitude. */
    PASS_RANDOM,
    PASS_COUNT
} Pass;

typedef struct Data {
    const Problem *problem;
    const Case *test;
    const Tensor *tensors;
    Pass pass;
    uint64_t seed;
    uint64_t b_seed; /* for B, its scales and the keys; unlike `seed`, it does not depend on M */
    struct Palette *palettes; /* of each operand */
    uint64_t *keys;           /* of each k. A pair's differ only in bit 0, which negates B. */
    uint64_t *a_keys;         /* of each column of A as it is stored */
    int64_t *k_order;         /* the first plane's k_index, or NULL */
    int64_t *terms;           /* the k whose products do not cancel */
    int64_t term_count;       /* of the sum that has most */
    int64_t *term_starts;     /* of each group along K and of their end, in `terms`; or NULL */
    int64_t *routes[2];       /* a_index and c_index, or NULL */
    int64_t row_count;        /* of all groups */
    double scalars[CKRT_MAX_SCALARS];
} Data;

static inline bool data_has_zeros(const Data *data, uint32_t side) {
    const int zero = data->problem->extras.zeros[side];
    return zero && data->tensors[zero].present;
}

static inline uint64_t data_seed_of(const Data *data, uint32_t operand) {
    const Tensor *tensor = &data->tensors[operand];
    const bool multiplied = tensor->purpose == FOR_FACTOR || tensor->purpose == FOR_SCALE ||
                            tensor->purpose == FOR_ZERO;
    return multiplied && tensor->side == CKRT_B ? data->b_seed : data->seed;
}

#endif
