#include "search/judge.h"

#include "plan/passes.h"

/* Roughly, in searches of one tile. */
enum { AUTO_TILE_COST = 200, SHAPES_FOR_A_SEARCH = 4 };

static bool can_afford(Judge *judge, int64_t cost) {
    const bool affordable = cost <= judge->allowance;
    judge->allowance -= affordable ? cost : 0;
    return affordable;
}

static int64_t cost_of(const Spec *spec) {
    return spec->keys[KEY_TILE].given ? 1 : AUTO_TILE_COST;
}

static bool has_problem(const Operation *operation, const Target *target, Failure *failure) {
    Arena scratch = {0};
    Problem problem;
    *failure = (Failure){.target = target, .spec = operation->problem, .of_problem = true};
    const bool has =
        plan_problem(&scratch, &operation->problem, target, &problem, &failure->refusal);
    arena_free(&scratch);
    return has;
}

static bool has_problems(const Config *config, const Target *target, bool may_lack,
                         Failure *failure) {
    bool any = false;
    for (size_t i = 0; i < config->operation_count; ++i) {
        const bool has = has_problem(&config->operations[i], target, failure);
        const bool ends = config_ends_section(config, i);
        any |= has;
        if (!has && (!may_lack || config->operations[i].layer || (ends && !any))) {
            return false;
        }
        any &= !ends;
    }
    return true;
}

/* An operation whose problem the target lacks has been allowed for. */
static Verdict judge_operation(Judge *judge, const Operation *operation, const Target *target,
                               Failure *failure) {
    const Spec first = config_candidate(operation, 0);
    const size_t rounds = operation->candidate_count + operation->shape_count / SHAPES_FOR_A_SEARCH;
    if (!can_afford(judge, cost_of(&first) * (int64_t)rounds)) {
        return VERDICT_UNKNOWN;
    }
    Arena scratch = {0};
    TargetPlan target_plan = {.target = target};
    /* One kernel settles it. */
    Planner planner = {.roster = {.arena = &scratch, .target = &target_plan}, .most_kernels = 1};
    OperationPlan plan = {.operation = operation};
    ckrt_operation table = {0};
    *failure = (Failure){0};
    const bool served = plan_operation(&planner, &plan, &table, failure) || !plan.problem;
    planner_free(&planner);
    arena_free(&scratch);
    return served ? VERDICT_ACCEPTED : VERDICT_REFUSED;
}

Verdict judge_config(Judge *judge, const Config *config, bool may_lack, Failure *failure) {
    if (!can_afford(judge, (int64_t)config->operation_count)) {
        return VERDICT_UNKNOWN;
    }
    for (size_t t = 0; t < config->target_count; ++t) {
        if (!has_problems(config, config->targets[t], may_lack, failure)) {
            return VERDICT_REFUSED;
        }
    }
    Verdict verdict = VERDICT_ACCEPTED;
    const size_t count = config->operation_count * config->target_count;
    for (size_t i = 0; i < count && verdict == VERDICT_ACCEPTED; ++i) {
        verdict = judge_operation(judge, &config->operations[i / config->target_count],
                                  config->targets[i % config->target_count], failure);
    }
    return verdict;
}

bool judge_may_fit(Judge *judge, const Target *target, const Spec *spec) {
    Arena scratch = {0};
    Problem problem;
    bool fits =
        can_afford(judge, cost_of(spec)) && plan_problem(&scratch, spec, target, &problem, NULL);
    if (fits) {
        const Request request = search_request(target, &problem, spec);
        fits = pool_fill(&scratch, &request, &(Pool){0}, NULL);
    }
    arena_free(&scratch);
    return fits;
}
