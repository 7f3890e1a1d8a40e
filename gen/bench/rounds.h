/* One round of tuning: some shapes' candidates are compiled, checked and timed. */
#ifndef BENCH_ROUNDS_H
#define BENCH_ROUNDS_H

#include "bench/request.h"
#include "search/tuned.h"

typedef struct Standing {
    const Plan *plan;
    uint32_t splits; /* 0 leaves them to the runtime */
    double us;       /* in the last round; 0 if it had no time there */
} Standing;

/* The search for one shape. */
typedef struct ShapeSearch {
    Shape listed; /* as the config or the command gives it */
    Case test;
    Standing untuned, best;
    Candidates tried;
    size_t first_new;   /* of those, the first that the next round times */
    const Plan *varied; /* whose neighbours were last added */
} ShapeSearch;

typedef struct Round {
    const TuneRequest *request;
    DeviceContext *context; /* its device is open, and nothing is loaded */
    const OperationPlan *operation;
    ShapeSearch *searches;
    size_t count;
    /* A final has no new candidates. It times the best afresh, beside the untuned choice and the
     * kernels that the library has already, and prefers those unless they are clearly slower. */
    bool final;
    const Candidates *kept;
} Round;

/* Updates the standings. Sets `wrong` if a kernel gave a wrong result or did not compile, which it
 * has reported, as it has any other status than STATUS_DONE. */
Status round_run(const Round *round_plan, bool *wrong);

#endif
