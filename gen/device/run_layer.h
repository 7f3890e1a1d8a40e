/* Runs a layer on a user's arrays. */
#ifndef DEVICE_RUN_LAYER_H
#define DEVICE_RUN_LAYER_H

#include "device/layer.h"
#include "device/run.h"

/* It points into itself, so it must not move. */
typedef struct LayerArrays {
    /* The caller sets these, but for what arrays_bind_weights() finds. */
    UserArray inputs[LAYER_FIELDS];
    Arrays products[CKRT_PRODUCTS];
    double scalars[CKRT_PRODUCTS][CKRT_MAX_SCALARS];

    LayerCall call;
} LayerArrays;

/* Finds the call that the arrays make, and checks their shapes, ids and values. False after errors.
 */
bool layer_bind(const OperationPlan *products, LayerArrays *arrays);

/* The layer begins with the target's first operation, and its output is the result's C. Any failure
 * has been reported. */
Status run_layer(const ContextRequest *request, const TargetPlan *target, const LayerArrays *arrays,
                 RunResult *result);

#endif
