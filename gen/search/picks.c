#include "search/picks.h"

#include "search/tuned.h"

#include <string.h>

/* NULL where the row has gone stale. It is the keys that count, so kernels may be renamed. */
static const Recipe *kernel_of_row(Roster *roster, const OperationPlan *plan,
                                   const TuningRow *row) {
    const Recipe *recipe = roster_find(roster, row->kernel);
    if (recipe) {
        return recipe;
    }
    const Finding *passed_over = findings_named(plan->findings, row->kernel);
    if (passed_over) {
        return roster_add(roster, passed_over->plan);
    }
    Arena scratch = {0};
    const TunedShape subject = {
        &scratch,
        roster->target->target,
        plan,
        {.extent = {row->extent[CKRT_M], row->extent[CKRT_N], row->extent[CKRT_K]}}};
    const Spec keys = tuning_row_keys(row);
    const Plan *kernel = tuned_kernel(&subject, &keys);
    recipe = kernel ? roster_add(roster, kernel) : NULL;
    arena_free(&scratch);
    return recipe;
}

void picks_add(Roster *roster, const OperationPlan *plan, const Tuning *tuning, Diagnostics *diag) {
    ckrt_operation *table = roster->operation;
    const char *arch = roster->target->target->name;
    size_t count = 0;
    const TuningRow *rows = tuning_rows_for(tuning, arch, table->name, &count);
    if (count == 0) {
        return;
    }
    Arena scratch = {0};
    const char *problem = tuned_problem(&scratch, plan->operation);
    ckrt_pick *picks = ARENA_NEW(roster->arena, ckrt_pick, count);
    const TuningRow *stale = NULL;
    for (const TuningRow *row = rows; row < rows + count; ++row) {
        const Recipe *kernel =
            strcmp(row->problem, problem) == 0 ? kernel_of_row(roster, plan, row) : NULL;
        if (!kernel) {
            stale = stale ? stale : row;
            continue;
        }
        ckrt_pick *pick = &picks[table->pick_count];
        *pick = tuned_pick(row, &kernel->choices, table->pick_count++ ? pick - 1 : NULL);
        pick->kernel = kernel->index;
        pick->splits *= !plan->problem->batch_invariant;
        table->picks = picks;
    }
    if (stale) {
        diag_note(diag, stale->at,
                  "%zu of the rows for %s on %s no longer suit the config or this ckgen, and are "
                  "left out; `ckgen tune` renews them",
                  count - table->pick_count, table->name, arch);
    }
    arena_free(&scratch);
}
