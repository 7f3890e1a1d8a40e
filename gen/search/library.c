/* Plans every operation on every target, and builds the dispatch table over the result. */
#include "search/library.h"

#include "search/advice.h"
#include "search/picks.h"

typedef struct Outliner {
    LibraryPlan *library;
    const Findings *findings; /* as plan_library_again() takes them, or NULL */
    Diagnostics *diag;
    /* These three have an item for each target. */
    Planner *planners;
    ckrt_operation **operations;
    Failure *failures;
    Adviser adviser;
} Outliner;

static size_t count_kernels(const LibraryPlan *library) {
    size_t count = 0;
    for (size_t t = 0; t < library->target_count; ++t) {
        count += library->targets[t].kernel_count;
    }
    return count;
}

static bool is_within_limit(const LibraryPlan *library) {
    return count_kernels(library) <= PLAN_MAX_KERNELS;
}

static const Findings *findings_for(const Outliner *outliner, size_t t, size_t operation) {
    return &outliner->findings[t * outliner->library->config->operation_count + operation];
}

/* Returns whether any of these operations is served. A layer needs both of its products. */
static bool plan_operations(Outliner *outliner, size_t t, size_t first, size_t end,
                            Failure *failure) {
    const LibraryPlan *library = outliner->library;
    Planner *planner = &outliner->planners[t];
    TargetPlan *target = &library->targets[t];
    bool served = false;
    bool lacks_first = false;
    for (size_t i = first; i < end && is_within_limit(library); ++i) {
        OperationPlan *plan = &target->operations[i];
        if (outliner->findings && findings_for(outliner, t, i)->left_out) {
            served = true;
            continue;
        }
        planner->most_kernels =
            target->kernel_count + PLAN_MAX_KERNELS + 1 - count_kernels(library);
        const bool has_own = plan_operation(planner, plan, &outliner->operations[t][i], failure);
        const bool begins_layer = config_layer_at(library->config, i) != NULL;
        served |= has_own && !begins_layer && !lacks_first;
        lacks_first = begins_layer && !has_own;
        plan->chosen_count = plan->table->kernel_count;
        if (plan->problem) {
            picks_add(&planner->roster, plan, &library->config->tuning, outliner->diag);
        }
    }
    return served;
}

/* On all targets before anything is reported, since a hint has to suit them all. */
static void plan_section(Outliner *outliner, size_t first, size_t end) {
    const LibraryPlan *library = outliner->library;
    const Operation *operation = &library->config->operations[first];
    size_t failure_count = 0;
    for (size_t t = 0; t < library->target_count; ++t) {
        Failure *failure = &outliner->failures[failure_count];
        *failure = (Failure){0};
        failure_count += !plan_operations(outliner, t, first, end, failure);
    }
    if (!is_within_limit(library)) {
        diag_error(outliner->diag, operation->at,
                   "[%s.%s] takes this config past %d kernels, which is the limit",
                   operation_kind(operation), operation->section, PLAN_MAX_KERNELS);
    } else if (failure_count > 0) {
        advice_report(&outliner->adviser, operation, outliner->failures, failure_count);
    }
}

static void begin_target(Arena *arena, Outliner *outliner, size_t t, ckrt_target *table) {
    const Config *config = outliner->library->config;
    TargetPlan *target = &outliner->library->targets[t];
    ckrt_operation *operations = ARENA_NEW(arena, ckrt_operation, config->operation_count);
    *target = (TargetPlan){.target = config->targets[t],
                           .operations = ARENA_NEW(arena, OperationPlan, config->operation_count),
                           .table = table};
    for (size_t i = 0; i < config->operation_count; ++i) {
        const Findings *findings = outliner->findings ? findings_for(outliner, t, i) : NULL;
        target->operations[i] =
            (OperationPlan){.operation = &config->operations[i],
                            .table = &operations[i],
                            .findings = findings && findings->count > 0 ? findings : NULL};
    }
    *table = (ckrt_target){
        .arch = target->target->name,
        .api = target->target->dialect->cuda_driver ? CKRT_API_CUDA : CKRT_API_HIP,
        .cdna_generation = target->target->isa.rdna ? 0 : (uint32_t)target->target->isa.generation,
        .operations = operations,
    };
    outliner->planners[t] = (Planner){.roster = {.arena = arena, .target = target}};
    outliner->operations[t] = operations;
}

static LibraryPlan *outline(Arena *arena, const Config *config, const Findings *findings,
                            ckrt_target *tables, Diagnostics *diag) {
    const size_t targets = config->target_count;
    LibraryPlan *library = ARENA_NEW(arena, LibraryPlan, 1);
    *library = (LibraryPlan){
        .config = config,
        .targets = ARENA_NEW(arena, TargetPlan, targets),
        .target_count = targets,
        .table = {.layout = CKRT_TABLE_LAYOUT,
                  .name = config->name,
                  .targets = tables,
                  .target_count = (uint32_t)targets,
                  .operation_count = (uint32_t)config->operation_count},
    };
    Outliner outliner = {.library = library,
                         .findings = findings,
                         .diag = diag,
                         .planners = ARENA_NEW(arena, Planner, targets),
                         .operations = ARENA_NEW(arena, ckrt_operation *, targets),
                         .failures = ARENA_NEW(arena, Failure, targets),
                         .adviser = advice_begin(arena, config, diag)};
    for (size_t t = 0; t < targets; ++t) {
        begin_target(arena, &outliner, t, &tables[t]);
    }
    for (size_t first = 0, i = 0; i < config->operation_count && is_within_limit(library); ++i) {
        if (config_ends_section(config, i)) {
            plan_section(&outliner, first, i + 1);
            first = i + 1;
        }
    }
    for (size_t t = 0; t < targets; ++t) {
        planner_free(&outliner.planners[t]);
        plan_helpers(arena, config, &library->targets[t], outliner.operations[t], &tables[t]);
    }
    return library;
}

LibraryPlan *plan_outline(Arena *arena, const Config *config, Diagnostics *diag) {
    return outline(arena, config, NULL, ARENA_NEW(arena, ckrt_target, config->target_count), diag);
}

static void fill_in(Arena *arena, TargetPlan *target, ckrt_target *table) {
    const Plan **plans = ARENA_NEW(arena, const Plan *, target->kernel_count);
    ckrt_kernel *entries = ARENA_NEW(arena, ckrt_kernel, table->kernel_count);
    for (size_t k = 0; k < target->kernel_count; ++k) {
        plans[k] = plan_kernel(arena, target, k);
        entries[k] = plans[k]->entry;
    }
    for (size_t i = 0; i < target->helper_count; ++i) {
        entries[target->kernel_count + i] = target->helpers[i].entry;
    }
    target->kernels = plans;
    table->kernels = entries;
}

LibraryPlan *plan_library_again(Arena *arena, const Config *config, const Findings *findings,
                                Diagnostics *diag) {
    ckrt_target *tables = ARENA_NEW(arena, ckrt_target, config->target_count);
    LibraryPlan *library = outline(arena, config, findings, tables, diag);
    for (size_t t = 0; t < config->target_count && is_within_limit(library); ++t) {
        fill_in(arena, &library->targets[t], &tables[t]);
    }
    return library;
}

LibraryPlan *plan_library(Arena *arena, const Config *config, Diagnostics *diag) {
    return plan_library_again(arena, config, NULL, diag);
}

const LibraryPlan *plan_narrowed(Arena *arena, const LibraryPlan *library, const TargetPlan *target,
                                 const OperationPlan *operation) {
    const size_t t = (size_t)(target - library->targets);
    Config *config = ARENA_NEW(arena, Config, 1);
    *config = *library->config;
    config->targets += t;
    config->target_count = 1;
    if (operation && config->operation_count > 1) {
        config->operations += operation - target->operations;
        config->operation_count = 1;
        Diagnostics unheard = {0}; /* the whole plan has given its notes */
        return plan_library(arena, config, &unheard);
    }
    LibraryPlan *part = ARENA_NEW(arena, LibraryPlan, 1);
    *part = (LibraryPlan){config, &library->targets[t], 1, library->table};
    part->table.targets += t;
    part->table.target_count = 1;
    return part;
}
