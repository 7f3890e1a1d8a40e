/* What the generator's own model, and the runtime's, predict for timed launches. */
#ifndef FITTER_PREDICT_H
#define FITTER_PREDICT_H

#include "model/cost.h"
#include "timings.h"

typedef struct Predictor {
    const Timings *timings;
    Workload *workloads;  /* of each kernel */
    ckrt_kernel *entries; /* likewise */
    ckrt_size *sizes;     /* of each launch */
    double *log_us;       /* likewise, the logarithm of its time */
} Predictor;

Predictor predictor_of(const Timings *timings);

/* Gives each launch the logarithm of its predicted time over its measured one. With `only`, it
 * leaves out the launches of other loops. */
void predict_errors(const Predictor *predictor, const TargetRates *rates, const Loop *only,
                    double *errors);

#endif
