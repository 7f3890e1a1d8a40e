/* The counts are from "Manually Inserted Wait States" and "Dependency Resolution" in AMD's four
 * CDNA ISA guides. Where LLVM pads less than a guide asks, its count stands. */
#include "jit/hazards.h"

/* No rule asks for more after a matrix instruction, or after any other. */
enum { MOST_AFTER_MATRIX = 20, MOST_AFTER_OTHERS = 5 };

static const ckrt_registers ckrt_sgprs = {0, CDNA_EXEC};
static const ckrt_registers ckrt_exec = {CDNA_EXEC, 2};
static const ckrt_registers ckrt_vgprs = {CDNA_V0, 512};

static bool meet(ckrt_registers a, ckrt_registers b) {
    return a.count > 0 && b.count > 0 && a.first < b.first + b.count && b.first < a.first + a.count;
}

static bool writes(const ckrt_cdna_instruction *instruction, ckrt_registers range) {
    return meet(instruction->writes[0], range) || meet(instruction->writes[1], range);
}

/* Whether `second` reads a register of this file that `first` writes, leaving one source out. */
static bool feeds_but(const ckrt_cdna_instruction *first, const ckrt_cdna_instruction *second,
                      ckrt_registers file, int left_out) {
    bool found = false;
    for (int i = 0; i < CDNA_MOST_READS; ++i) {
        found |= i != left_out && meet(second->reads[i], file) && writes(first, second->reads[i]);
    }
    return found;
}

static bool feeds(const ckrt_cdna_instruction *first, const ckrt_cdna_instruction *second,
                  ckrt_registers file) {
    return feeds_but(first, second, file, -1);
}

/* What a later instruction does with a matrix instruction's registers. */
typedef enum ckrt_result_use {
    USE_ACCUMULATES, /* a matrix instruction has the whole result as its SrcC */
    USE_OVERLAPS,    /* its SrcC is part of the result */
    USE_MULTIPLIES,  /* it has the result as another source */
    USE_READS,       /* in the vector ALU */
    USE_STORES,      /* in LDS or memory, or as an address */
    USE_OVERWRITES,
    USE_OVERWRITES_ADDEND,
    USE_NOTHING,
} ckrt_result_use;

static ckrt_result_use use_of(const ckrt_cdna_instruction *matrix,
                              const ckrt_cdna_instruction *second) {
    const ckrt_registers result = matrix->writes[0];
    const ckrt_registers addend = second->reads[CDNA_ADDEND];
    if (second->unit == CDNA_MATRIX) {
        return feeds_but(matrix, second, ckrt_vgprs, CDNA_ADDEND)             ? USE_MULTIPLIES
               : addend.first == result.first && addend.count == result.count ? USE_ACCUMULATES
               : meet(addend, result)                                         ? USE_OVERLAPS
                                                                              : USE_NOTHING;
    }
    if (feeds(matrix, second, ckrt_vgprs)) {
        return second->unit == CDNA_VALU ? USE_READS : USE_STORES;
    }
    const ckrt_registers own = matrix->reads[CDNA_ADDEND];
    return writes(second, result)                         ? USE_OVERWRITES
           : meet(own, ckrt_vgprs) && writes(second, own) ? USE_OVERWRITES_ADDEND
                                                          : USE_NOTHING;
}

static int after_f64_matrix(const ckrt_cdna_instruction *first, const ckrt_cdna_instruction *second,
                            ckrt_result_use use) {
    const int passes = first->passes;
    const int small[USE_NOTHING + 1] = {4, 4, 6, 6, 9, 6};
    const int large[USE_NOTHING + 1] = {0, passes + 1, passes + 3, passes + 3, 18, 11};
    return use <= USE_OVERLAPS && second->traits & CDNA_XDL ? 0
                                                            : (passes == 4 ? small : large)[use];
}

static int after_matrix(int generation, const ckrt_cdna_instruction *first,
                        const ckrt_cdna_instruction *second) {
    const ckrt_result_use use = use_of(first, second);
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
static int after_cdna1_move(const ckrt_cdna_instruction *first,
                            const ckrt_cdna_instruction *second) {
    if (first->traits & CDNA_ACCUMULATOR_WRITE) {
        return second->unit == CDNA_MATRIX && !feeds_but(first, second, ckrt_vgprs, CDNA_ADDEND)
                   ? 1
                   : 3;
    }
    return first->traits & CDNA_ACCUMULATOR_READ && second->unit >= CDNA_LDS ? 2 : 0;
}

/* `second` reads a vector register that `first` writes. */
static int after_vector_result(int generation, const ckrt_cdna_instruction *first,
                               const ckrt_cdna_instruction *second, bool through_matrix_unit) {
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

static int after_valu(int generation, const ckrt_cdna_instruction *first,
                      const ckrt_cdna_instruction *second) {
    const bool masks = writes(first, ckrt_exec);
    const bool through_matrix_unit =
        second->unit == CDNA_MATRIX || (generation == 1 && second->traits & CDNA_ACCUMULATOR_WRITE);
    if ((second->unit == CDNA_VMEM && feeds(first, second, ckrt_sgprs)) ||
        (masks && second->traits & CDNA_DPP)) {
        return 5;
    }
    if ((masks && through_matrix_unit) ||
        (masks && generation >= 3 && second->traits & (CDNA_READS_LANE | CDNA_SWAPS_LANES)) ||
        (second->traits & CDNA_SELECTS_LANE && writes(first, second->reads[1])) ||
        (second->traits & CDNA_DIV_FMAS && writes(first, (ckrt_registers){CDNA_VCC, 2}))) {
        return 4;
    }
    return feeds(first, second, ckrt_vgprs)
               ? after_vector_result(generation, first, second, through_matrix_unit)
               : 0;
}

static int wait_states_needed(int generation, const ckrt_cdna_instruction *first,
                              const ckrt_cdna_instruction *second) {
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
typedef struct ckrt_path_point {
    int index;
    int now;
    int matrix_free; /* a matrix instruction stalls until the one before it has left the unit */
    bool idle;       /* a branch has shown that EXEC is 0, so only some instructions do anything */
} ckrt_path_point;

static ckrt_path_point step_to(const ckrt_cdna_function *function, ckrt_path_point walk,
                               int index) {
    const ckrt_cdna_instruction *from = &function->instructions[walk.index];
    const bool jumps = index != walk.index + 1;
    walk.idle = (walk.idle && !writes(from, ckrt_exec)) ||
                from->traits & (jumps ? CDNA_JUMPS_IF_IDLE : CDNA_JUMPS_IF_ACTIVE);
    walk.index = index;
    return walk;
}

static bool find_after(const ckrt_cdna_function *function, int start, ckrt_hazard *hazard) {
    const ckrt_cdna_instruction *first = &function->instructions[start];
    const int horizon = first->unit == CDNA_MATRIX ? MOST_AFTER_MATRIX : MOST_AFTER_OTHERS;
    ckrt_path_point
        stack[MOST_AFTER_MATRIX + 2]; /* each step takes a wait state, and leaves one path to try */
    int depth = 0;
    for (ckrt_path_point walk = {.index = start, .matrix_free = first->passes - 1};;) {
        int next[2];
        for (int i = walk.now < horizon ? ckrt_cdna_successors(function, walk.index, next) : 0;
             i-- > 0;) {
            stack[depth++] = step_to(function, walk, next[i]);
        }
        if (depth == 0) {
            return false;
        }
        walk = stack[--depth];
        const ckrt_cdna_instruction *second = &function->instructions[walk.index];
        if (second->unit == CDNA_MATRIX) {
            walk.now = walk.now > walk.matrix_free ? walk.now : walk.matrix_free;
            walk.matrix_free = walk.now + second->passes;
        }
        const int needed = wait_states_needed(function->generation, first, second);
        const bool acts =
            !walk.idle || second->unit == CDNA_MATRIX || second->traits & CDNA_READS_LANE;
        if (acts && walk.now < needed) {
            *hazard = (ckrt_hazard){first, second, needed, walk.now};
            return true;
        }
        walk.now += second->wait_states;
    }
}

bool ckrt_find_hazard(const ckrt_cdna_function *function, ckrt_hazard *hazard) {
    for (int i = 0; i < function->count; ++i) {
        const ckrt_cdna_instruction *first = &function->instructions[i];
        const bool matters = first->unit == CDNA_MATRIX || first->unit == CDNA_VALU ||
                             first->traits & CDNA_READS_LATE;
        if (matters && find_after(function, i, hazard)) {
            return true;
        }
    }
    return false;
}
