#include "search/roster.h"

#include "search/fit.h"

#include <string.h>

void roster_select(Roster *roster, ckrt_operation *operation) {
    roster->operation = operation;
    roster->list = NULL;
}

const Recipe *roster_add(Roster *roster, const Plan *plan) {
    TargetPlan *target = roster->target;
    Arena scratch = {0};
    const char *name = plan_name(&scratch, plan);
    Recipe *recipe = (Recipe *)map_get(&roster->recipes, name);
    if (!recipe) {
        recipe = ARENA_NEW(roster->arena, Recipe, 1);
        *recipe = (Recipe){.name = arena_copy(roster->arena, name, strlen(name)),
                           .problem = plan->problem,
                           .choices = plan->choices,
                           .index = (uint32_t)target->kernel_count};
        map_add(&roster->recipes, &roster->own, recipe->name, recipe);
        ARENA_PUSH(roster->arena, target->recipes, target->kernel_count, recipe);
    }
    arena_free(&scratch);
    if (recipe->last_user != roster->operation) {
        recipe->last_user = roster->operation;
        ARENA_PUSH(roster->arena, roster->list, roster->operation->kernel_count, recipe->index);
        roster->operation->kernels = roster->list;
    }
    return recipe;
}

const Recipe *roster_find(const Roster *roster, const char *name) {
    const Recipe *recipe = map_get(&roster->recipes, name);
    return recipe && recipe->last_user == roster->operation ? recipe : NULL;
}

const Plan *plan_kernel(Arena *arena, const TargetPlan *target, size_t index) {
    if (target->kernels) {
        return target->kernels[index];
    }
    const Recipe *recipe = target->recipes[index];
    Plan plan = {.target = target->target, .problem = recipe->problem, .choices = recipe->choices};
    plan_fit(&plan, NULL); /* these choices have fitted before */
    return plan_finish(arena, &plan);
}

const char *plan_kernel_name(const TargetPlan *target, size_t index) {
    if (index >= target->kernel_count) {
        return target->helpers[index - target->kernel_count].entry.name;
    }
    return target->kernels ? target->kernels[index]->entry.name : target->recipes[index]->name;
}
