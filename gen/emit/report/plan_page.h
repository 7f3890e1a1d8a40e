/* What templates/pages/plan.js draws of a kernel's plan. */
#ifndef EMIT_REPORT_PLAN_PAGE_H
#define EMIT_REPORT_PLAN_PAGE_H

#include "base/json.h"
#include "plan/plan.h"

/* Writes members into an open object. */
void emit_plan_drawing(Json *json, const Plan *plan);

#endif
