/* Times candidate kernels for the shapes of a work: on a GPU, or in cksim for an AMD target. */
#ifndef FITTER_MEASURE_H
#define FITTER_MEASURE_H

#include "device/context.h"
#include "timings.h"

/* The candidates are those that the present model likes, with some of their neighbours. Their times
 * join those that `timings` has. The context's device is open, and nothing is loaded. */
Status measure_work(const ContextRequest *request, DeviceContext *context,
                    const OperationPlan *work, Timings *timings);

#endif
