/* Runs one operation on a user's arrays. */
#ifndef DEVICE_RUN_H
#define DEVICE_RUN_H

#include "device/arrays.h"
#include "device/context.h"

typedef struct RunRequest {
    ContextRequest context;
    const TargetPlan *target;
    uint32_t operation;
    const Arrays *arrays; /* bound */
    double scalars[CKRT_MAX_SCALARS];
} RunRequest;

typedef struct RunResult {
    const char *kernel; /* NULL where C is empty */
    const char *device;
    Text files[CKRT_MAX_OPERANDS]; /* each output as a .npy file; the caller frees them */
} RunResult;

/* Any failure has been reported. */
Status run_operation(const RunRequest *request, RunResult *result);

#endif
