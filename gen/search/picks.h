/* Turns the rows of a tuning file into kernels, and into the picks of the dispatch table. */
#ifndef SEARCH_PICKS_H
#define SEARCH_PICKS_H

#include "search/roster.h"

/* Adds the picks of the roster's present operation. Notes the rows that have gone stale. */
void picks_add(Roster *roster, const OperationPlan *plan, const Tuning *tuning, Diagnostics *diag);

#endif
