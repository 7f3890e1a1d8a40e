/* Results go straight from each lane's registers to C. */
#include "plan/store/store.h"

enum { MOST_VECTORS = 4 };

static bool suits(const Plan *plan) {
    return plan->choices.store == STORE_DIRECT;
}

bool store_may_be_direct(const Problem *problem, Refusal *refusal) {
    if (plan_has_step(problem, STEP_QUANTIZE_BLOCK)) {
        return refuse(refusal, HURDLE_ACCESS, KEY_STORE,
                      "quantize_block needs store = cshuffle, which brings a block together");
    }
    if (epilogue_sums(&problem->epilogue)) {
        return refuse(refusal, HURDLE_ACCESS, KEY_STORE,
                      "column_sum and row_sum need store = cshuffle, which brings rows together");
    }
    return true;
}

static bool shape(Plan *plan, int room_bytes, Refusal *refusal) {
    Output *output = &plan->memory.output;
    const int widest = chunk_elements(plan->problem->types[CKRT_C]);
    (void)room_bytes;
    const int held = output->accumulator_vector / problem_fold(plan->problem);
    if (held == 0) {
        return refuse(
            refusal, HURDLE_ACCESS, KEY_STORE,
            "with store = direct, no lane holds both an interleaved gate and its partner");
    }
    const int vectors = store_lane_values(plan) / output->vector;
    output->vectors = (int)low_bit(vectors | MOST_VECTORS);
    output->subtiles = vectors / output->vectors;
    return plan_check_vector(plan, CKRT_C, 1, min_int(held, widest),
                             "a lane holds no longer vector of C, and store = direct", refusal);
}

const StoreMethod store_direct = {"direct", "straight from registers", suits, shape};
