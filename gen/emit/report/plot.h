/* An operation's modelled speed against M, for `ckgen explain`. */
#ifndef EMIT_REPORT_PLOT_H
#define EMIT_REPORT_PLOT_H

#include "base/json.h"
#include "search/coverage.h"

typedef struct Plot {
    const TargetPlan *target;
    const Series *series;
    Coverage coverage; /* It has at least one point. */
    bool grouped;
    const char *title;
} Plot;

/* Appends whole lines, with the worst gap. */
void plot_in_text(Text *out, const Plot *plot);
/* Adds the members that templates/pages/plan.js draws from. */
void plot_in_json(Json *json, const Plot *plot);

#endif
