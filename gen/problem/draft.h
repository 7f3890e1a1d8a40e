/* The passes of plan_problem(), in their order. Each fills its part of the problem, or refuses. */
#ifndef PROBLEM_DRAFT_H
#define PROBLEM_DRAFT_H

#include "hw/instructions.h"
#include "problem/problem.h"
#include "problem/refusal.h"

typedef struct Draft {
    Arena *arena;
    const Spec *spec;
    const Target *target;
    Problem *problem;
    Refusal *refusal;
    bool all_zeros; /* Kernels take every zero point, whatever the config says. */
} Draft;

#define DRAFT_REFUSE(draft, key, ...) refuse((draft)->refusal, HURDLE_SUPPORT, key, __VA_ARGS__)

/* Chooses the types of A, B and C, the MMA types, and the accumulators' type. */
bool problem_types(const Draft *draft);
/* Adds A, B and C, the positions, and the operands that groups need. */
bool problem_operands(const Draft *draft);
/* These are steps of problem_types(). The first needs the stored types, and the second takes the
 * config's compute_type, or NULL. */
bool problem_read_scales(const Draft *draft);
void problem_place_scales(const Draft *draft, const ElementType *compute);
void problem_add_scales(const Draft *draft);
bool problem_epilogue(const Draft *draft);
void problem_add_zero_points(const Draft *draft);
/* Widens the accumulators and the epilogue where integers have to stay exact. */
void problem_precision(const Draft *draft);

static inline bool problem_is_scaled(const Problem *problem) {
    return problem->scales[CKRT_A].kind != SCALE_NONE || problem->scales[CKRT_B].kind != SCALE_NONE;
}

/* Returns its index. There must be room. */
int problem_add_operand(const Draft *draft, ckrt_operand operand, const ElementType *type);

/* Offers a layout, given as its bits. Returns false. */
bool problem_offer_layout(const Draft *draft, int layout);

static inline bool type_is_integer(const ElementType *type) {
    return type->exponent_bits == 0;
}

static inline bool type_is_half(const ElementType *type) {
    return type->bits == 16;
}

#endif
