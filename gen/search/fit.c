/* The planner's passes, in order. */
#include "search/fit.h"

#include "model/cost.h"
#include "model/registers.h"

static bool fits_schedule(const Plan *plan, Schedule *loop, Refusal *refusal) {
    const int *tile = plan->choices.tile;
    return model_loop(plan, loop) ||
           refuse_excess(
               refusal, HURDLE_REGISTERS, 0.01, KEY_TILE,
               "tile %dx%dx%d with waves %dx%d gives a wave too many operations for one K "
               "tile: the main loop has room for %d",
               tile[CKRT_M], tile[CKRT_N], tile[CKRT_K], plan->choices.waves[CKRT_M],
               plan->choices.waves[CKRT_N], MAX_OPERATIONS);
}

bool plan_fit(Plan *plan, Refusal *refusal) {
    Schedule loop;
    if (!plan_strategy(plan, refusal) || !plan_tiling(plan, refusal) ||
        !plan_inputs(plan, refusal) || !plan_scale_operands(plan, refusal) ||
        !plan_memory(plan, refusal) || !plan_readers(plan, refusal) ||
        !registers_fit_accumulators(plan, refusal) || !fits_schedule(plan, &loop, refusal) ||
        !plan_registers(plan, &loop, refusal)) {
        return false;
    }
    plan_conditions(plan);
    plan_price(plan, &loop);
    return true;
}

const Plan *plan_finish(Arena *arena, const Plan *fitted) {
    Plan *plan = ARENA_NEW(arena, Plan, 1);
    *plan = *fitted;
    plan_swizzles(plan);
    plan_fields(arena, plan);
    plan->entry.name = plan_name(arena, plan);
    return plan;
}
