/* Plans every operation of a config on each of its targets. */
#ifndef SEARCH_LIBRARY_H
#define SEARCH_LIBRARY_H

#include "search/helper.h"
#include "search/library_plan.h"

/* Reports every error; the result is usable if diag->errors is 0. Never NULL. */
LibraryPlan *plan_library(Arena *arena, const Config *config, Diagnostics *diag);

/* The same with only the recipes of the kernels, for a caller that needs one plan at a time. */
LibraryPlan *plan_outline(Arena *arena, const Config *config, Diagnostics *diag);

#endif
