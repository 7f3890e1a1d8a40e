/* The planner's passes, in order. */
#include "search/fit.h"

#include "model/cost.h"
#include "model/registers.h"

bool plan_fit(Plan *plan, Refusal *refusal) {
    if (!plan_strategy(plan, refusal) || !plan_tiling(plan, refusal) ||
        !plan_inputs(plan, refusal) || !plan_scale_operands(plan, refusal) ||
        !plan_memory(plan, refusal) || !plan_readers(plan, refusal) ||
        !plan_registers(plan, refusal)) {
        return false;
    }
    plan_conditions(plan);
    plan_cost(plan);
    return true;
}

const Plan *plan_finish(Arena *arena, const Plan *fitted) {
    Plan *plan = ARENA_NEW(arena, Plan, 1);
    *plan = *fitted;
    plan_swizzles(plan);
    if (plan->loop == LOOP_MULTISTAGE) {
        plan_schedule(arena, plan);
    }
    plan_fields(arena, plan);
    plan->entry.name = plan_name(arena, plan);
    return plan;
}
