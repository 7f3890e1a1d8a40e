#include "search/operation.h"

#include "plan/passes.h"

#include <string.h>

typedef struct Job {
    Planner *planner;
    OperationPlan *plan;
    SampledCalls samples;
    Failure failure;
} Job;

void failure_join(Failure *failure, const Failure *other) {
    const size_t count = failure->count + other->count;
    if (other->refusal.progress > failure->refusal.progress) {
        *failure = *other;
    }
    failure->count = count;
}

void planner_free(Planner *planner) {
    arena_free(&planner->pools.arena);
    arena_free(&planner->roster.own);
}

static const char *kept_reason(Planner *planner, const char *text) {
    const char *reason = map_get(&planner->reasons, text);
    if (!reason) {
        reason = arena_copy(planner->roster.arena, text, strlen(text));
        map_add(&planner->reasons, &planner->roster.own, reason, reason);
    }
    return reason;
}

static void skip(Job *job, size_t candidate, const Refusal *refusal) {
    OperationPlan *plan = job->plan;
    Failure *failure = &job->failure;
    const Skipped skipped = {candidate, kept_reason(job->planner, refusal->text)};
    ARENA_PUSH(job->planner->roster.arena, plan->skipped, plan->skipped_count, skipped);
    if (refusal->progress > failure->refusal.progress) {
        failure->refusal = *refusal;
        failure->spec = config_candidate(plan->operation, candidate);
        failure->of_problem = !plan->problem;
        failure->candidate = candidate;
    }
    ++failure->count;
}

const char *plan_skipped_settings(Arena *arena, const OperationPlan *plan, const Skipped *skipped) {
    const Spec spec = config_candidate(plan->operation, skipped->candidate);
    return plan->problem ? keys_spell(arena, &spec, KEY_FIRST_KERNEL, KEY_FALLBACK)
                         : keys_spell(arena, &spec, 0, KEY_FIRST_KERNEL);
}

const Finding **plan_passed_over(Arena *arena, const TargetPlan *target,
                                 const OperationPlan *operation, size_t *count) {
    const Findings *findings = operation->findings;
    const Finding **passed = NULL;
    Map kept = {0};
    *count = 0;
    for (uint32_t i = 0; findings && i < operation->table->kernel_count; ++i) {
        map_add(&kept, arena, plan_kernel_name(target, operation->table->kernels[i]), target);
    }
    for (size_t i = 0; findings && i < findings->count; ++i) {
        const Finding *finding = findings->items[i];
        if (finding->flaw && !map_get(&kept, finding->plan->entry.name)) {
            ARENA_PUSH(arena, passed, *count, finding);
        }
    }
    return passed;
}

static bool wants_fallback(const Operation *operation) {
    const Setting *fallback = &operation->problem.keys[KEY_FALLBACK];
    return !fallback->given || fallback->number;
}

/* The combinations of alternatives share the operation's kernels, but each gets at least one. */
static size_t most_for_a_candidate(const OperationPlan *plan) {
    enum { USUAL_MOST_KERNELS = 24 };
    const Operation *operation = plan->operation;
    const Setting *most = &operation->problem.keys[KEY_MAX_KERNELS];
    const size_t fallbacks = !wants_fallback(operation) ? 0 : plan->problem->with_zeros ? 2 : 1;
    const size_t allowed = most->given ? (size_t)most->number : USUAL_MOST_KERNELS;
    const size_t all = allowed > fallbacks ? allowed - fallbacks : 0;
    const size_t count = operation->candidate_count;
    return count > 0 && all > count ? all / count : 1;
}

/* Equal for requests that a search answers alike. An order and findings belong to one operation. */
static const char *identity_of(Arena *arena, const Request *request) {
    return arena_format(arena, "%s %d %d %p %p", keys_spell(arena, request->spec, 0, KEY_FALLBACK),
                        request->guesses, request->narrows, (const void *)request->order,
                        (const void *)request->findings);
}

static bool add_candidate(const Job *job, size_t candidate, bool narrows, Refusal *refusal) {
    Planner *planner = job->planner;
    OperationPlan *plan = job->plan;
    const Spec spec = config_candidate(plan->operation, candidate);
    Request request = search_request(planner->roster.target->target, plan->problem, &spec);
    request.narrows = narrows;
    if (plan->problem->batch_invariant && !plan->order) {
        plan->order = portfolio_order(planner->roster.arena, &request, &job->samples,
                                      wants_fallback(plan->operation), refusal);
        if (!plan->order) {
            return false;
        }
    }
    /* The order comes first, so that it is the same whatever the compiler does. */
    request.order = plan->order;
    request.findings = plan->findings;
    request.most_kernels = most_for_a_candidate(plan);
    request.guesses = plan->operation->shape_count == 0;
    Arena scratch = {0};
    pools_select(&planner->pools, identity_of(&scratch, &request));
    const Pool chosen =
        portfolio_choose(&scratch, &planner->pools, &request, &job->samples, refusal);
    for (size_t k = 0; k < chosen.count; ++k) {
        roster_add(&planner->roster, chosen.plans[k]);
    }
    arena_free(&scratch);
    return chosen.count > 0;
}

/* Where the widest accesses need too much room, narrower ones may fit. Odd shapes would have asked
 * for those, and whether an operation is refused must not depend on which shapes it lists. A
 * named tile with no shapes asks for the widest accesses alone. */
static bool add_narrowed(Job *job) {
    OperationPlan *plan = job->plan;
    const size_t closest = job->failure.candidate;
    const bool widest_only =
        job->failure.spec.keys[KEY_TILE].given && plan->operation->shape_count == 0;
    if (widest_only || job->failure.refusal.progress < HURDLE_LDS ||
        !add_candidate(job, closest, true, NULL)) {
        return false;
    }
    --plan->skipped_count;
    memmove(&plan->skipped[closest], &plan->skipped[closest + 1],
            (plan->skipped_count - closest) * sizeof *plan->skipped);
    return true;
}

static bool is_full(const Planner *planner) {
    return planner->most_kernels && planner->roster.target->kernel_count >= planner->most_kernels;
}

/* Where only room is lacking and the config has nothing to change, the fallback alone serves better
 * than a refusal. */
static bool may_do_with_fallback(const Job *job) {
    const Operation *operation = job->plan->operation;
    const Spec spec = config_candidate(operation, 0);
    bool on_auto = operation->candidate_count == 1;
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK; ++key) {
        on_auto &= !spec.keys[key].given;
    }
    return on_auto && job->failure.refusal.progress >= HURDLE_LDS && wants_fallback(operation);
}

static bool add_kernels(Job *job) {
    const Operation *operation = job->plan->operation;
    bool served = false;
    for (size_t i = 0; i < operation->candidate_count && !(served && is_full(job->planner)); ++i) {
        Refusal refusal = {0};
        if (add_candidate(job, i, false, &refusal)) {
            served = true;
        } else {
            skip(job, i, &refusal);
        }
    }
    return served || add_narrowed(job) || may_do_with_fallback(job);
}

/* An order has been chosen so that one fits, and without an order one may spill. So this fails only
 * for a problem that no kernel takes. */
static bool add_fallback(Job *job, bool served) {
    Roster *roster = &job->planner->roster;
    const OperationPlan *plan = job->plan;
    const Target *target = roster->target->target;
    Plan general;
    if (!wants_fallback(plan->operation)) {
        return true;
    }
    if (portfolio_fallback(target, plan->problem, plan->order, plan->findings, &general)) {
        roster_add(roster, &general);
        const Problem *with_zeros = plan->problem->with_zeros;
        if (!with_zeros) {
            return true;
        }
        /* It serves every M of its calls, and so needs no order. */
        if (portfolio_fallback(target, with_zeros, NULL, plan->findings, &general)) {
            roster_add(roster, &general);
            return true;
        }
    }
    if (served) {
        Refusal refusal = {0};
        refuse(&refusal, HURDLE_FALLBACK, KEY_EPILOGUE, "no general kernel for %s fits %s",
               plan->operation->name, target->name);
        skip(job, 0, &refusal);
    }
    return false;
}

bool plan_operation(Planner *planner, OperationPlan *plan, ckrt_operation *table,
                    Failure *failure) {
    Roster *roster = &planner->roster;
    const Target *target = roster->target->target;
    const Operation *operation = plan->operation;
    Job job = {.planner = planner, .plan = plan, .failure.target = target};
    Problem *problem = ARENA_NEW(roster->arena, Problem, 1);
    Refusal refusal = {0};
    bool served = false;
    roster_select(roster, table);
    if (plan_problem(roster->arena, &operation->problem, target, problem, &refusal)) {
        Arena scratch = {0};
        plan->problem = problem;
        *table = problem_operation(problem);
        job.samples = samples_to_steer(&scratch, operation);
        served = add_kernels(&job);
        arena_free(&scratch);
        served &= add_fallback(&job, served);
    } else {
        skip(&job, 0, &refusal);
    }
    table->name = operation->name;
    failure_join(failure, &job.failure);
    return served;
}
