/* Plans every operation of a config on each of its targets. */
#ifndef SEARCH_LIBRARY_H
#define SEARCH_LIBRARY_H

#include "search/helper.h"
#include "search/library_plan.h"

/* Reports every error; the result is usable if diag->errors is 0. Never NULL. */
LibraryPlan *plan_library(Arena *arena, const Config *config, Diagnostics *diag);

/* Plans again with what compiling has shown. `findings` has an item for each operation of the first
 * target, and then for those of the next. */
LibraryPlan *plan_library_again(Arena *arena, const Config *config, const Findings *findings,
                                Diagnostics *diag);

/* Part of a plan, as --arch and --op would give it. A NULL `operation` stands for all. */
const LibraryPlan *plan_narrowed(Arena *arena, const LibraryPlan *library, const TargetPlan *target,
                                 const OperationPlan *operation);

/* plan_library() with only the recipes of the kernels, for a caller that needs one plan at a time.
 */
LibraryPlan *plan_outline(Arena *arena, const Config *config, Diagnostics *diag);

#endif
