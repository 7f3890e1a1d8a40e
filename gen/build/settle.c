#include "build/settle.h"

#include "model/cost.h"
#include "search/library.h"

/* After so many plans with a new flaw, an operation tries only smaller kernels, and then takes the
 * best of what has been compiled. */
enum { FREE_ROUNDS = 12, MOST_ROUNDS = 15 };

/* Returns whether the operation has to be planned again. If not, its findings stay as they are, so
 * that it gets the same kernels when the whole library is planned at the end. */
static bool learn(const Compilation *compilation, const LibraryPlan *plan, size_t t,
                  const OperationPlan *operation, Findings *findings) {
    Arena scratch = {0};
    Finding *news = NULL;
    size_t count = 0;
    bool flawed = false;
    for (uint32_t i = 0; i < operation->chosen_count; ++i) {
        const Plan *kernel = plan->targets[t].kernels[operation->table->kernels[i]];
        if (!findings_named(findings, kernel->entry.name)) {
            const BuiltKernel built = compile_result(compilation, t, kernel->entry.name);
            const Finding finding = reading_judge(compilation->arena, kernel, &built.reading);
            ARENA_PUSH(&scratch, news, count, finding);
            flawed |= finding.flaw != NULL;
        }
    }
    for (size_t i = 0; flawed && i < count; ++i) {
        findings_add(findings, compilation->arena, news[i]);
    }
    arena_free(&scratch);
    return flawed;
}

/* Returns the count of operations that have to be planned again, and leaves the others out. */
static size_t learn_all(const Compilation *compilation, const LibraryPlan *plan, int round,
                        Findings *findings) {
    const size_t operations = plan->config->operation_count;
    size_t unsettled = 0;
    for (size_t t = 0; t < plan->target_count; ++t) {
        for (size_t i = 0; i < operations; ++i) {
            Findings *own = &findings[t * operations + i];
            own->left_out = !learn(compilation, plan, t, &plan->targets[t].operations[i], own);
            if (!own->left_out && round >= FREE_ROUNDS) {
                own->trying = round < MOST_ROUNDS ? TRYING_SMALLER : TRYING_NONE;
            }
            unsettled += !own->left_out;
        }
    }
    return unsettled;
}

/* A warp-specialised kernel is meant to have a CU to itself, even where a second would fit. */
static const Plan *with_occupancy(Arena *arena, const Plan *plan, int occupancy) {
    if (occupancy == 0 || occupancy == (int)plan->entry.resident ||
        plan->loop == LOOP_SPECIALISED) {
        return plan;
    }
    Plan *real = ARENA_NEW(arena, Plan, 1);
    *real = *plan;
    real->entry.resident = (uint32_t)occupancy;
    plan_cost(real);
    return real;
}

static void set_occupancies(const Compilation *compilation, size_t t, TargetPlan *target,
                            ckrt_target *table) {
    Arena *arena = compilation->arena;
    const Plan **kernels = ARENA_NEW(arena, const Plan *, target->kernel_count);
    ckrt_kernel *entries = ARENA_NEW(arena, ckrt_kernel, table->kernel_count);
    for (size_t k = 0; k < table->kernel_count; ++k) {
        entries[k] = table->kernels[k];
        if (k < target->kernel_count) {
            const BuiltKernel built = compile_result(compilation, t, entries[k].name);
            kernels[k] = with_occupancy(arena, target->kernels[k], built.reading.occupancy);
            entries[k] = kernels[k]->entry;
        }
    }
    table->kernels = entries;
    target->kernels = kernels;
    target->table = table;
}

/* The plan that the caller gave stays as it is. */
static const LibraryPlan *with_occupancies(const Compilation *compilation,
                                           const LibraryPlan *plan) {
    LibraryPlan *real = ARENA_NEW(compilation->arena, LibraryPlan, 1);
    ckrt_target *tables = ARENA_NEW(compilation->arena, ckrt_target, plan->target_count);
    *real = *plan;
    real->targets = ARENA_NEW(compilation->arena, TargetPlan, plan->target_count);
    real->table.targets = tables;
    for (size_t t = 0; t < plan->target_count; ++t) {
        real->targets[t] = plan->targets[t];
        tables[t] = *plan->targets[t].table;
        set_occupancies(compilation, t, &real->targets[t], &tables[t]);
    }
    return real;
}

static Status plan_again(Compilation *compilation, const Findings *findings,
                         const LibraryPlan **plan) {
    /* Findings refuse nothing, so the first plan has said all but this. */
    Diagnostics unheard = {0};
    *plan = plan_library_again(compilation->arena, (*plan)->config, findings, &unheard);
    if (!(*plan)->targets[0].kernels) {
        diag_error(
            compilation->diag, NOWHERE,
            "the kernels that replace flawed ones take this config past %d, which is the limit",
            PLAN_MAX_KERNELS);
        return STATUS_BAD_INPUT;
    }
    return compile_plan(compilation, *plan);
}

Status settle_plan(Compilation *compilation, const LibraryPlan **plan) {
    const size_t count = (*plan)->target_count * (*plan)->config->operation_count;
    Findings *findings = ARENA_NEW(compilation->arena, Findings, count);
    Status status = compile_plan(compilation, *plan);
    size_t planned = count; /* the operations that the latest plan has */
    size_t unsettled = 0;
    for (int round = 1;
         status == STATUS_DONE && (unsettled = learn_all(compilation, *plan, round, findings)) > 0;
         ++round) {
        planned = unsettled;
        status = plan_again(compilation, findings, plan);
    }
    if (status == STATUS_DONE && planned < count) {
        for (size_t i = 0; i < count; ++i) {
            findings[i].left_out = false;
        }
        status = plan_again(compilation, findings, plan);
    }
    if (status == STATUS_DONE) {
        *plan = with_occupancies(compilation, *plan);
    }
    return status;
}
