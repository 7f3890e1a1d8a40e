/* The counts are from "Manually Inserted Wait States" and "Dependency Resolution" in AMD's four
 * CDNA ISA guides. Where LLVM pads less than a guide asks, its count stands. */
#include "build/hazards.h"

#include "plan/passes.h"

/* No rule asks for more after a matrix instruction, or after any other. */
enum { MOST_AFTER_MATRIX = 20, MOST_AFTER_OTHERS = 5 };

static const RegisterRange scalars = {0, CDNA_EXEC};
static const RegisterRange exec = {CDNA_EXEC, 2};
static const RegisterRange vectors = {CDNA_V0, 512};

static bool meet(RegisterRange a, RegisterRange b) {
    return max_int(a.first, b.first) < min_int(a.first + a.count, b.first + b.count);
}

static bool writes(const CdnaInstruction *instruction, RegisterRange range) {
    return meet(instruction->writes[0], range) || meet(instruction->writes[1], range);
}

/* Whether `second` reads a register of this file that `first` writes, leaving one source out. */
static bool feeds_but(const CdnaInstruction *first, const CdnaInstruction *second,
                      RegisterRange file, int left_out) {
    bool found = false;
    for (int i = 0; i < CDNA_MOST_READS; ++i) {
        found |= i != left_out && meet(second->reads[i], file) && writes(first, second->reads[i]);
    }
    return found;
}

static bool feeds(const CdnaInstruction *first, const CdnaInstruction *second, RegisterRange file) {
    return feeds_but(first, second, file, -1);
}

/* What a later instruction does with a matrix instruction's registers. */
typedef enum Use {
    USE_ACCUMULATES, /* a matrix instruction has the whole result as its SrcC */
    USE_OVERLAPS,    /* its SrcC is part of the result */
    USE_MULTIPLIES,  /* it has the result as another source */
    USE_READS,       /* in the vector ALU */
    USE_STORES,      /* in LDS or memory, or as an address */
    USE_OVERWRITES,
    USE_OVERWRITES_ADDEND,
    USE_NOTHING,
} Use;

static Use use_of(const CdnaInstruction *matrix, const CdnaInstruction *second) {
    const RegisterRange result = matrix->writes[0];
    const RegisterRange addend = second->reads[CDNA_ADDEND];
    if (second->unit == CDNA_MATRIX) {
        return feeds_but(matrix, second, vectors, CDNA_ADDEND)                ? USE_MULTIPLIES
               : addend.first == result.first && addend.count == result.count ? USE_ACCUMULATES
               : meet(addend, result)                                         ? USE_OVERLAPS
                                                                              : USE_NOTHING;
    }
    if (feeds(matrix, second, vectors)) {
        return second->unit == CDNA_VALU ? USE_READS : USE_STORES;
    }
    const RegisterRange own = matrix->reads[CDNA_ADDEND];
    return writes(second, result)                      ? USE_OVERWRITES
           : meet(own, vectors) && writes(second, own) ? USE_OVERWRITES_ADDEND
                                                       : USE_NOTHING;
}

static int after_f64_matrix(const CdnaInstruction *first, const CdnaInstruction *second, Use use) {
    const int passes = first->passes;
    const int small[USE_NOTHING + 1] = {4, 4, 6, 6, 9, 6};
    const int large[USE_NOTHING + 1] = {0, passes + 1, passes + 3, passes + 3, 18, 11};
    return use <= USE_OVERLAPS && second->traits & CDNA_XDL ? 0
                                                            : (passes == 4 ? small : large)[use];
}

static int after_matrix(int generation, const CdnaInstruction *first,
                        const CdnaInstruction *second) {
    const Use use = use_of(first, second);
    const int passes = first->passes;
    const bool xdl = first->traits & CDNA_XDL;
    if (first->traits & CDNA_F64) {
        return after_f64_matrix(first, second, use);
    }
    if (generation == 1) {
        const int counts[USE_NOTHING + 1] = {0, 2, 4, passes + 2, 0, passes - 1, passes - 3};
        return counts[use];
    }
    const int latency = passes + 2 + xdl + (xdl && generation >= 4 && passes > 2);
    switch (use) {
    case USE_ACCUMULATES:
        return generation >= 3 && passes == 2 ? 2 : 0;
    case USE_OVERLAPS:
        return generation == 2 ? passes : !xdl && second->traits & CDNA_XDL ? 0 : latency - 2;
    case USE_OVERWRITES_ADDEND:
        return xdl ? passes - 1 : 0;
    case USE_NOTHING:
        return 0;
    default:
        return latency;
    }
}

/* CDNA1 reaches its accumulation registers through the matrix unit. */
static int after_cdna1_move(const CdnaInstruction *first, const CdnaInstruction *second) {
    if (first->traits & CDNA_ACCUMULATOR_WRITE) {
        return second->unit == CDNA_MATRIX && !feeds_but(first, second, vectors, CDNA_ADDEND) ? 1
                                                                                              : 3;
    }
    return first->traits & CDNA_ACCUMULATOR_READ && second->unit >= CDNA_LDS ? 2 : 0;
}

/* `second` reads a vector register that `first` writes. */
static int after_vector_result(int generation, const CdnaInstruction *first,
                               const CdnaInstruction *second, bool through_matrix_unit) {
    const int moves = generation == 1 ? after_cdna1_move(first, second) : 0;
    if (moves > 0) {
        return moves;
    }
    if (generation >= 2 && first->traits & CDNA_DOT && !(second->traits & CDNA_DOT)) {
        return 3;
    }
    if (through_matrix_unit || second->traits & (CDNA_DPP | CDNA_SWAPS_LANES)) {
        return 2;
    }
    return generation >= 3 && second->unit == CDNA_VALU &&
           (second->traits & CDNA_READS_LANE || first->traits & CDNA_PARTIAL_RESULT ||
            first->traits & ~second->traits & CDNA_TRANSCENDENTAL);
}

static int after_valu(int generation, const CdnaInstruction *first, const CdnaInstruction *second) {
    const bool masks = writes(first, exec);
    const bool through_matrix_unit =
        second->unit == CDNA_MATRIX || (generation == 1 && second->traits & CDNA_ACCUMULATOR_WRITE);
    if ((second->unit == CDNA_VMEM && feeds(first, second, scalars)) ||
        (masks && second->traits & CDNA_DPP)) {
        return 5;
    }
    if ((masks && through_matrix_unit) ||
        (masks && generation >= 3 && second->traits & (CDNA_READS_LANE | CDNA_SWAPS_LANES)) ||
        (second->traits & CDNA_SELECTS_LANE && writes(first, second->reads[1])) ||
        (second->traits & CDNA_DIV_FMAS && writes(first, (RegisterRange){CDNA_VCC, 2}))) {
        return 4;
    }
    return feeds(first, second, vectors)
               ? after_vector_result(generation, first, second, through_matrix_unit)
               : 0;
}

static int wait_states_needed(int generation, const CdnaInstruction *first,
                              const CdnaInstruction *second) {
    if (second->unit == CDNA_SCALAR) {
        return 0;
    }
    if (first->unit == CDNA_MATRIX) {
        return after_matrix(generation, first, second);
    }
    if (first->unit == CDNA_VALU) {
        return after_valu(generation, first, second);
    }
    return second->unit == CDNA_VALU && writes(second, first->reads[1]) ? 1 + (generation >= 3) : 0;
}

/* A point on a path, with times in wait states since the first instruction. */
typedef struct Walk {
    int index;
    int now;
    int matrix_free; /* a matrix instruction stalls until the one before it has left the unit */
    bool idle;       /* a branch has shown that EXEC is 0, so only some instructions do anything */
} Walk;

static Walk step_to(const CdnaFunction *function, Walk walk, int index) {
    const CdnaInstruction *from = &function->instructions[walk.index];
    const bool jumps = index != walk.index + 1;
    walk.idle = (walk.idle && !writes(from, exec)) ||
                from->traits & (jumps ? CDNA_JUMPS_IF_IDLE : CDNA_JUMPS_IF_ACTIVE);
    walk.index = index;
    return walk;
}

static bool find_after(const CdnaFunction *function, int start, Hazard *hazard) {
    const CdnaInstruction *first = &function->instructions[start];
    const int horizon = first->unit == CDNA_MATRIX ? MOST_AFTER_MATRIX : MOST_AFTER_OTHERS;
    Walk
        stack[MOST_AFTER_MATRIX + 2]; /* each step takes a wait state, and leaves one path to try */
    int depth = 0;
    for (Walk walk = {.index = start, .matrix_free = first->passes - 1};;) {
        int next[2];
        for (int i = walk.now < horizon ? cdna_successors(function, walk.index, next) : 0;
             i-- > 0;) {
            stack[depth++] = step_to(function, walk, next[i]);
        }
        if (depth == 0) {
            return false;
        }
        walk = stack[--depth];
        const CdnaInstruction *second = &function->instructions[walk.index];
        if (second->unit == CDNA_MATRIX) {
            walk.now = max_int(walk.now, walk.matrix_free);
            walk.matrix_free = walk.now + second->passes;
        }
        const int needed = wait_states_needed(function->generation, first, second);
        const bool acts =
            !walk.idle || second->unit == CDNA_MATRIX || second->traits & CDNA_READS_LANE;
        if (acts && walk.now < needed) {
            *hazard = (Hazard){first, second, needed, walk.now};
            return true;
        }
        walk.now += second->wait_states;
    }
}

bool hazards_find(const CdnaFunction *function, Hazard *hazard) {
    for (int i = 0; i < function->count; ++i) {
        const CdnaInstruction *first = &function->instructions[i];
        const bool matters = first->unit == CDNA_MATRIX || first->unit == CDNA_VALU ||
                             first->traits & CDNA_READS_LATE;
        if (matters && find_after(function, i, hazard)) {
            return true;
        }
    }
    return false;
}
