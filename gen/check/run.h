/* Runs one operation on a user's arrays. */
#ifndef CHECK_RUN_H
#define CHECK_RUN_H

#include "check/npy.h"
#include "check/rig.h"

typedef struct RunInput {
    const char *path;
    NpyArray array; /* in its mathematical shape, whatever the layout */
} RunInput;

typedef struct RunRequest {
    RigRequest rig;
    const TargetPlan *target;
    uint32_t operation;
    RunInput inputs[CKRT_MAX_OPERANDS]; /* for each operand that is read */
} RunRequest;

typedef struct RunResult {
    Shape shape;
    const char *kernel; /* NULL where C is empty */
    const char *device;
    Text file; /* C as a .npy file; the caller frees it */
} RunResult;

/* Any failure has been reported. */
Status run_operation(const RunRequest *request, RunResult *result);

#endif
