/* The ways in which a tile's results reach C. Each has a file here, a row below, and the
 * template of its name in templates/epilogue/store. */
#ifndef PLAN_STORE_STORE_H
#define PLAN_STORE_STORE_H

#include "plan/passes.h"

enum { STMATRIX_SIDE = 16, WIDEST_STRIP = 64 };

typedef struct StoreMethod {
    const char *name;
    const char *route; /* It completes the sentence "Results reach C ...". */
    /* The first method that suits a plan is taken. It sees the Output that all start from. */
    bool (*suits)(const Plan *plan);
    /* Completes the Output, in at most `room_bytes` of LDS if it can. */
    bool (*shape)(Plan *plan, int room_bytes, Refusal *refusal);
} StoreMethod;

extern const StoreMethod store_direct, store_whole, store_tma, store_sectors, store_cshuffle;

static inline const StoreMethod *store_method(StorePath path) {
    static const StoreMethod *const methods[] = {[STORE_PATH_DIRECT] = &store_direct,
                                                 [STORE_PATH_WHOLE] = &store_whole,
                                                 [STORE_PATH_TMA] = &store_tma,
                                                 [STORE_PATH_SECTORS] = &store_sectors,
                                                 [STORE_PATH_CSHUFFLE] = &store_cshuffle};
    return methods[path];
}

static inline bool store_is_matrix(InputKind kind) {
    return kind == INPUT_MATRIX || kind == INPUT_OLD_C;
}

/* Whether the epilogue reads a matrix as large as C, such as C itself. */
static inline bool store_reads_matrices(const Problem *problem) {
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        const Step *step = &problem->epilogue.steps[s];
        for (size_t i = 0; i < step->input_count; ++i) {
            if (store_is_matrix(step->inputs[i].kind)) {
                return true;
            }
        }
    }
    return false;
}

/* So many strips of a preloaded matrix find no CShuffle tile until the store is under way. */
static inline int store_late_strips(const Plan *plan) {
    const Output *output = &plan->memory.output;
    return output->preloads_matrix ? output->subtiles - output->cshuffle_tiles : 0;
}

/* How many values of C each lane finishes for a tile. */
static inline int store_lane_values(const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    return tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N] / tiling->halves *
           digits_size(&tiling->accumulators.element);
}

/* How many accumulators of a vector are read from LDS or from the workspace at once. */
static inline int store_read_vector(const Plan *plan) {
    return min_int(plan->memory.output.vector, chunk_elements(plan->problem->accumulator));
}

/* Whether the epilogue can work on results as the lanes hold them. */
bool store_may_be_direct(const Problem *problem, Refusal *refusal);

/* Whether a ping-pong warpgroup, which holds a whole tile, has registers to spare for the store. */
bool store_suits_pingpong(const Plan *plan);

/* Makes each subtile a strip of an atom of wgmma, whose long side is cut into spans first. */
void store_cut_strips(Plan *plan, int span, int widest);

/* Whether stmatrix writes those strips to LDS. */
static inline bool store_by_stmatrix(const Plan *plan) {
    return plan->memory.output.strip >= STMATRIX_SIDE && plan->problem->types[CKRT_C]->bits == 16;
}

/* Returns the row and the byte, in a square of 16 x 16 results, at which each lane points stmatrix.
 */
Digits store_stmatrix_lanes(const Plan *plan);

/* How many partials each thread of NAME_sum has in flight. */
int store_splits_at_once(const Plan *plan);

#endif
