/* Plans every operation on every target, and builds the dispatch table over the result. */
#include "plan/library.h"

#include "base/map.h"
#include "base/text.h"
#include "plan/passes.h"
#include "plan/search.h"
#include "plan/tuned.h"

#include <string.h>

typedef struct Planner {
    Arena *arena;
    Diagnostics *diag;
    const Tuning *tuning;
    TargetPlan *target;
    Map indices;   /* a kernel's name -> its uint32_t index in the target */
    size_t *users; /* for each kernel, 1 + the last operation that listed it */
    Pools pools;
    Map *reported; /* the errors so far: several targets often fail alike */
} Planner;

/* The refusal that came closest among a section's, and the request behind it. */
typedef struct Failure {
    Refusal refusal;
    Spec spec;
    const Problem *problem;
    size_t count;
} Failure;

static void add_kernel(Planner *planner, size_t operation, ckrt_operation *table, uint32_t **list,
                       const Plan *plan) {
    TargetPlan *target = planner->target;
    const uint32_t *index = map_get(&planner->indices, plan->entry.name);
    if (!index) {
        uint32_t *fresh = ARENA_NEW(planner->arena, uint32_t, 1);
        *fresh = (uint32_t)target->kernel_count;
        index = fresh;
        map_add(&planner->indices, planner->arena, plan->entry.name, index);
        planner->users = arena_grow(planner->arena, planner->users, *index, sizeof(size_t));
        ARENA_PUSH(planner->arena, target->kernels, target->kernel_count, plan);
    }
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a known kernel has its place
    if (planner->users[*index] != operation + 1) {
        planner->users[*index] = operation + 1;
        ARENA_PUSH(planner->arena, *list, table->kernel_count, *index);
        table->kernels = *list;
    }
}

static void skip(Planner *planner, OperationPlan *plan, const Spec *spec, const Refusal *refusal,
                 Failure *failure) {
    Arena *arena = planner->arena;
    const Skipped skipped = {
        .settings = plan->problem ? keys_spell(arena, spec, KEY_FIRST_KERNEL, KEY_FALLBACK)
                                  : keys_spell(arena, spec, 0, KEY_FIRST_KERNEL),
        .reason = arena_copy(arena, refusal->text, strlen(refusal->text)),
    };
    ARENA_PUSH(arena, plan->skipped, plan->skipped_count, skipped);
    if (refusal->progress > failure->refusal.progress) {
        *failure = (Failure){*refusal, *spec, plan->problem, failure->count};
    }
    failure->count++;
}

/* Equal for requests that a search answers alike. An order belongs to one operation. */
static const char *identity_of(Arena *arena, const Request *request, size_t operation) {
    return arena_format(arena, "%s %d %zu", keys_spell(arena, request->spec, 0, KEY_FALLBACK),
                        request->guesses, request->order ? operation + 1 : 0);
}

/* NULL where the row has gone stale. It is the keys that count, so kernels may be renamed. */
static const Plan *kernel_of_row(const Planner *planner, size_t index, const TuningRow *row) {
    const TargetPlan *target = planner->target;
    const OperationPlan *plan = &target->operations[index];
    if (strcmp(row->problem, tuned_problem(planner->arena, plan->operation)) != 0) {
        return NULL;
    }
    const uint32_t *known = map_get(&planner->indices, row->kernel);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a known kernel has its place
    if (known && planner->users[*known] == index + 1) {
        return target->kernels[*known];
    }
    const TunedShape subject = {planner->arena,
                                target->target,
                                plan,
                                {{row->extent[CKRT_M], row->extent[CKRT_N], row->extent[CKRT_K]}}};
    return tuned_kernel(&subject, &row->keys);
}

static void add_tuned(Planner *planner, size_t index, ckrt_operation *table, uint32_t **list) {
    const char *arch = planner->target->target->name;
    ckrt_pick *picks = NULL;
    const TuningRow *stale = NULL;
    size_t stale_count = 0;
    for (size_t i = 0; i < planner->tuning->count; ++i) {
        const TuningRow *row = &planner->tuning->rows[i];
        if (strcmp(row->arch, arch) != 0 || strcmp(row->operation, table->name) != 0) {
            continue;
        }
        const Plan *kernel = kernel_of_row(planner, index, row);
        if (!kernel) {
            stale = stale_count++ ? stale : row;
            continue;
        }
        add_kernel(planner, index, table, list, kernel);
        ckrt_pick pick =
            tuned_pick(row, &kernel->entry, picks ? &picks[table->pick_count - 1] : NULL);
        pick.kernel = *(const uint32_t *)map_get(&planner->indices, kernel->entry.name);
        pick.splits *= !planner->target->operations[index].problem->batch_invariant;
        ARENA_PUSH(planner->arena, picks, table->pick_count, pick);
        table->picks = picks;
    }
    if (stale) {
        diag_note(planner->diag, stale->at,
                  "%zu of the rows for %s on %s no longer suit the config or this ckgen, and are "
                  "left out; `ckgen tune` renews them",
                  stale_count, table->name, arch);
    }
}

static void add_fallback(Planner *planner, size_t index, ckrt_operation *table, uint32_t **list) {
    const Target *target = planner->target->target;
    const OperationPlan *plan = &planner->target->operations[index];
    const Setting *fallback = &plan->operation->problem.keys[KEY_FALLBACK];
    if (fallback->given && !fallback->number) {
        return;
    }
    const Plan *general = portfolio_fallback(planner->arena, target, plan->problem, plan->order);
    if (general) {
        add_kernel(planner, index, table, list, general);
    } else if (table->kernel_count > 0) {
        diag_error(planner->diag, plan->operation->at,
                   "no fallback fits %s on %s: set fallback = no, or give the tile a smaller K",
                   plan->operation->name, target->name);
    }
}

/* Returns whether the operation has a kernel other than the fallback. */
static bool plan_operation(Planner *planner, size_t index, ckrt_operation *table,
                           Failure *failure) {
    Arena *arena = planner->arena;
    const Target *target = planner->target->target;
    OperationPlan *plan = &planner->target->operations[index];
    const Operation *operation = plan->operation;
    Problem *problem = ARENA_NEW(arena, Problem, 1);
    Refusal refusal = {0};
    table->name = operation->name;
    if (!plan_problem(arena, &operation->problem, target, problem, &refusal)) {
        skip(planner, plan, &operation->problem, &refusal, failure);
        return false;
    }
    plan->problem = problem;
    *table = problem_operation(problem);
    table->name = operation->name;

    uint32_t *list = NULL;
    size_t shape_count = 0;
    const Shape *shapes = shapes_to_steer(arena, operation, &shape_count);
    const Order *order = NULL;
    for (size_t i = 0; i < operation->candidate_count; ++i) {
        const Spec spec = config_candidate(operation, i);
        Request request = search_request(target, problem, &spec);
        const Plan **plans = NULL;
        size_t count = 0;
        refusal = (Refusal){0};
        if (problem->batch_invariant && !order) {
            order = portfolio_order(arena, &request, shapes, shape_count, &refusal);
        }
        request.order = order;
        request.guesses = operation->shape_count == 0;
        if (order || !problem->batch_invariant) {
            pools_turn_to(&planner->pools, identity_of(arena, &request, index));
            plans = portfolio_choose(arena, &planner->pools, &request, shapes, shape_count, &count,
                                     &refusal);
        }
        if (count == 0) {
            skip(planner, plan, &spec, &refusal, failure);
        }
        for (size_t k = 0; k < count; ++k) {
            add_kernel(planner, index, table, &list, plans[k]);
        }
    }
    const bool served = table->kernel_count > 0;
    plan->order = order;
    add_fallback(planner, index, table, &list);
    add_tuned(planner, index, table, &list);
    return served;
}

/* A refusal may blame a key that is on auto. Then the cause is one that was given. */
static Location place_of(const Failure *failure, const Operation *operation) {
    const Setting *keys = failure->spec.keys;
    if (keys[failure->refusal.key].given) {
        return keys[failure->refusal.key].at;
    }
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK && failure->problem; ++key) {
        if (keys[key].given) {
            return keys[key].at;
        }
    }
    return operation->at;
}

static void report(Planner *planner, const Failure *failure, const Operation *operation) {
    const Target *target = planner->target->target;
    const Location at = place_of(failure, operation);
    const char *identity = arena_format(planner->arena, "%zu %s", at.offset, failure->refusal.text);
    if (map_add(planner->reported, planner->arena, identity, identity) != NULL) {
        return;
    }
    diag_error(planner->diag, at, "%s", failure->refusal.text);
    if (failure->count > 1) {
        diag_note(planner->diag, operation->at,
                  "none of the %zu combinations in [gemm.%s] can be built for %s; that one came "
                  "closest",
                  failure->count, operation->section, target->name);
    }
    if (!failure->problem) {
        diag_note(planner->diag, at, "`ckgen list keys` shows what is supported");
        return;
    }
    const Request request = search_request(target, failure->problem, &failure->spec);
    const char *advice = advice_for(planner->arena, &request, failure->refusal.key);
    diag_note(planner->diag, at, "on %s, %s", target->name,
              advice ? advice : "no one change is enough; leave more of the kernel keys on auto");
}

static void plan_target(Planner *planner, const Config *config, ckrt_target *table) {
    Arena *arena = planner->arena;
    TargetPlan *plan = planner->target;
    ckrt_operation *operations = ARENA_NEW(arena, ckrt_operation, config->operation_count);
    plan->operations = ARENA_NEW(arena, OperationPlan, config->operation_count);
    plan->table = table;

    Failure failure = {0};
    bool served = false;
    for (size_t i = 0; i < config->operation_count; ++i) {
        const Operation *operation = &config->operations[i];
        plan->operations[i] = (OperationPlan){.operation = operation, .table = &operations[i]};
        served |= plan_operation(planner, i, &operations[i], &failure);
        if (i + 1 == config->operation_count ||
            strcmp(operation[1].section, operation->section) != 0) {
            if (!served) {
                report(planner, &failure, operation);
            }
            failure = (Failure){0};
            served = false;
        }
    }

    ckrt_kernel *kernels = ARENA_NEW(arena, ckrt_kernel, plan->kernel_count);
    for (size_t k = 0; k < plan->kernel_count; ++k) {
        kernels[k] = plan->kernels[k]->entry;
    }
    *table = (ckrt_target){
        .arch = plan->target->name,
        .api = plan->target->dialect->cuda_driver ? CKRT_API_CUDA : CKRT_API_HIP,
        .kernels = kernels,
        .kernel_count = (uint32_t)plan->kernel_count,
        .operations = operations,
    };
    plan_helpers(arena, plan, operations, config->operation_count, table);
}

LibraryPlan *plan_library(Arena *arena, const Config *config, Diagnostics *diag) {
    LibraryPlan *library = ARENA_NEW(arena, LibraryPlan, 1);
    ckrt_target *tables = ARENA_NEW(arena, ckrt_target, config->target_count);
    *library = (LibraryPlan){
        .config = config,
        .targets = ARENA_NEW(arena, TargetPlan, config->target_count),
        .target_count = config->target_count,
        .table = {.layout = CKRT_TABLE_LAYOUT,
                  .name = config->name,
                  .targets = tables,
                  .target_count = (uint32_t)config->target_count,
                  .operation_count = (uint32_t)config->operation_count},
    };
    Map reported = {0};
    for (size_t t = 0; t < config->target_count; ++t) {
        Planner planner = {.arena = arena,
                           .diag = diag,
                           .tuning = &config->tuning,
                           .target = &library->targets[t],
                           .reported = &reported};
        planner.target->target = config->targets[t];
        plan_target(&planner, config, &tables[t]);
        arena_free(&planner.pools.arena);
    }
    return library;
}
