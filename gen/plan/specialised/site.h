/* Where an operation of the warp-specialised loop works, and how it joins the list. */
#ifndef PLAN_SPECIALISED_SITE_H
#define PLAN_SPECIALISED_SITE_H

#include "plan/operations.h"

typedef struct Site {
    int k_block, atom[2];
} Site;

static inline LoopOp *site_add(Schedule *loop, LoopOpKind kind, const Site *site) {
    LoopOp *operation = &loop->operations[loop->count++];
    *operation = (LoopOp){.kind = kind,
                          .k_block = (int16_t)site->k_block,
                          .atom = {(int16_t)site->atom[0], (int16_t)site->atom[1]}};
    return operation;
}

static inline void site_use(LoopOp *operation, int position) {
    operation->inputs[operation->input_count++] = (int16_t)position;
}

/* Returns the position of the latest such operation on an operand's atom, or -1. */
static inline int site_find(const Schedule *loop, LoopOpKind kind, int operand, const Site *site) {
    int position = loop->count;
    while (--position >= 0) {
        const LoopOp *found = &loop->operations[position];
        if (found->kind == kind && found->operand == operand && !found->implied &&
            found->k_block == site->k_block && found->atom[operand] == site->atom[operand]) {
            break;
        }
    }
    return position;
}

#endif
