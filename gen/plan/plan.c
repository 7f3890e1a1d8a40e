/* The planner's passes, in order. */
#include "plan/passes.h"
#include "plan/swizzle.h"

bool plan_fit(Plan *plan, Refusal *refusal) {
    if (!plan_strategy(plan, refusal) || !plan_tiling(plan, refusal) ||
        !plan_memory(plan, refusal) || !plan_registers(plan, refusal)) {
        return false;
    }
    plan_conditions(plan);
    plan_cost(plan);
    return true;
}

const Plan *plan_finish(Arena *arena, const Plan *fitted) {
    Plan *plan = ARENA_NEW(arena, Plan, 1);
    *plan = *fitted;
    if (plan->loop == LOOP_STAGED) {
        plan->memory.swizzle =
            swizzle_derive(plan->target, plan->memory.row_bytes, plan->tiling.atom[CKRT_M]);
        plan_schedule(arena, plan);
    }
    plan_fields(arena, plan);
    plan->entry.name = plan_name(arena, plan);
    return plan;
}
