/* ckgen run CONFIG x=X.npy ids=IDS.npy weights=WEIGHTS.npy w1=W1.npy w2=W2.npy -o OUT.npy */
#ifndef CLI_RUN_LAYER_H
#define CLI_RUN_LAYER_H

#include "cli/cli.h"
#include "device/context.h"

/* The target's two operations are a layer's. */
Status cli_run_layer(const Invocation *invocation, const ContextRequest *request,
                     const TargetPlan *target);

#endif
