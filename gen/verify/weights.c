#include "verify/weights.h"

#include <stdlib.h>

static bool same_place(const Placement *a, const Placement *b) {
    return a->ld == b->ld && a->offset == b->offset && a->stride == b->stride &&
           a->given == b->given && a->across == b->across && a->magnitude == b->magnitude;
}

static bool same_b(const Case *a, const Case *b) {
    bool same = a->shape.extent[CKRT_N] == b->shape.extent[CKRT_N] &&
                a->shape.extent[CKRT_K] == b->shape.extent[CKRT_K] && a->batch == b->batch &&
                a->pruned == b->pruned;
    for (int i = 0; i < CKRT_MAX_OPERANDS; ++i) {
        same &= same_place(&a->places[i], &b->places[i]);
    }
    return same;
}

void weights_lend(Weights *weights, Pass pass, Stage *stage) {
    if (stage->operation->problem->grouped_k && stage->test->counts) {
        return; /* B then depends on the depths. */
    }
    if (!same_b(&weights->test, stage->test)) {
        weights_free(weights);
        weights->test = *stage->test;
    }
    for (uint32_t i = 0; i < stage->operation->problem->operand_count; ++i) {
        const Tensor *tensor = &stage->tensors[i];
        if (i == CKRT_B || (tensor->storage == STORED_POSITIONS && tensor->side == CKRT_B)) {
            stage->kept[i] = &weights->lines[pass][i];
        }
    }
}

void weights_free(Weights *weights) {
    for (int pass = 0; pass < PASS_COUNT; ++pass) {
        for (int i = 0; i < CKRT_MAX_OPERANDS; ++i) {
            free(weights->lines[pass][i].bytes);
        }
    }
    *weights = (Weights){0};
}
