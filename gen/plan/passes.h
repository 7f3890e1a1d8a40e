/* From choices to a plan. Each pass fills its part, or refuses. */
#ifndef PLAN_PASSES_H
#define PLAN_PASSES_H

#include "base/whole.h"
#include "plan/plan.h"
#include "problem/refusal.h"

bool plan_strategy(Plan *plan, Refusal *refusal);
bool plan_tiling(Plan *plan, Refusal *refusal);
bool plan_inputs(Plan *plan, Refusal *refusal);
bool plan_readers(Plan *plan, Refusal *refusal);
bool plan_scale_operands(Plan *plan, Refusal *refusal);
bool plan_memory(Plan *plan, Refusal *refusal);
void plan_conditions(Plan *plan);
void plan_swizzles(Plan *plan);
void plan_fields(Arena *arena, Plan *plan);
const char *plan_name(Arena *arena, const Plan *plan);

/* This part of plan_memory() places the scales' buffers after the stages, and returns their end. */
int plan_scale_buffers(Plan *plan, int start);

/* This part of plan_memory() keeps CShuffle tiles to `room` bytes of LDS if it can. */
bool plan_output(Plan *plan, int room, Refusal *refusal);

/* Refuses an operand's vector unless it is a power of two from `least` to `most`. */
bool plan_check_vector(const Plan *plan, int operand, int least, int most, const char *why,
                       Refusal *refusal);

/* Return the cycles for which a wave's share of a K tile keeps its matrix unit busy, and for which
 * the whole K tile keeps those of a CU busy. */
double plan_multiply_cycles(const Plan *plan);
double plan_matrix_cycles(const Plan *plan);

/* Counts the k-blocks whose products are promoted together. */
int plan_chain_depth(const Plan *plan);

/* Counts the iterations in the unrolled body of the multistage loop. */
int plan_unroll(const Plan *plan);

/* Returns where a fragment's elements lie among an atom's rows and a k-block's stored values. */
Layout plan_fragment(const Plan *plan, int operand);

/* mma.sync names its operands by words, and a fragment has two rows. Counts the words of the upper
 * row that precede the first of the lower. After a single one, the rows alternate. */
int plan_words_of_a_row(const Plan *plan);

/* Returns the instruction that exchanges such elements as it reads them, or NULL if none suits. */
const ReadInstruction *plan_read_instruction(const Plan *plan, int bits, bool transposes);

int plan_fragment_elements(const Plan *plan, int operand);

/* Whether an operand's fragments are widened a word at a time, and not element by element. */
bool plan_widens_words(const Plan *plan, int operand);
/* The same for an 8-bit operand that becomes one of 16 bits, in a fragment or on its way to LDS. */
bool plan_widens_bytes(const Plan *plan, int operand);
/* Whether the halves of a wave, which hold the same fragment, each widen half of it. */
bool plan_widens_by_halves(const Plan *plan, int operand);

/* Count the vector instructions that widen one fragment, and that bring so many elements to the MMA
 * type one by one. */
int plan_widening_instructions(const Plan *plan, int operand);
int plan_converting_instructions(const Plan *plan, int operand, const ElementType *from,
                                 int elements);

/* A scale operand's layout, inverted. */
typedef struct ScaleHolders {
    Digits of_row; /* It gives the first lane that has a row's scale, and its place there. */
    Digits of_accumulator; /* It gives the place of an accumulator's scale, from its element. */
} ScaleHolders;

/* This is for scales that multiply accumulators, which block scales and group scales do. */
ScaleHolders plan_scale_holders(const Plan *plan, const ScaleOperand *scales);

/* Returns the accumulators' layout with M or with N along its rows. */
static inline Layout plan_accumulators_by(const Plan *plan, int d) {
    return d == CKRT_M ? plan->tiling.accumulators : layout_transposed(plan->tiling.accumulators);
}

/* A tile's K is a multiple of this. */
int plan_least_k(const Target *target, const Problem *problem, const Instruction *mma);

/* Counts a lane's accumulators that are neighbours in C, with this order of the operands. */
int plan_accumulator_vector(const Problem *problem, const Instruction *mma, bool transposed);

static inline int type_bytes(const ElementType *type) {
    return type->bits / 8;
}

/* Counts the registers that hold a lane's accumulators. */
static inline int registers_of_accumulators(const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    return tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N] *
           digits_size(&tiling->accumulators.element) * plan->problem->accumulator->bits / 32;
}

/* An element of 6 bits has a byte in LDS. */
static inline int slot_bits(const ElementType *type) {
    return type->bits == 6 ? 8 : type->bits;
}

static inline int chunk_elements(const ElementType *type) {
    return CHUNK_BYTES * 8 / slot_bits(type);
}

/* A vector of C lies within a block of scales, of which the least has 16 elements. */
static inline int plan_widest_vector(const Problem *problem, int operand) {
    const int chunk = chunk_elements(problem->types[operand]);
    return operand == CKRT_C ? min_int(chunk, CHUNK_BYTES) : chunk;
}

/* Sub-byte elements move in whole bytes, and those of 6 bits in whole words. */
static inline int least_vector(const ElementType *type) {
    return type->bits == 6 ? chunk_elements(type) : type_byte_group(type);
}

#endif
