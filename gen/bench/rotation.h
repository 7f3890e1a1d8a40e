/* A trial with copies of its operands, so that launches in a row find none of them in a cache. */
#ifndef BENCH_ROTATION_H
#define BENCH_ROTATION_H

#include "verify/trial.h"

/* Starts as {0}, and must not move. Copy 0 is the trial's own. */
typedef struct Rotation {
    Trial trial;
    int copies;
    void *slabs[CKRT_MAX_OPERANDS];
    void *arrays[CKRT_MAX_OPERANDS]; /* Each copy has its own, if the tensor goes by pointer. */
    size_t copy_bytes[CKRT_MAX_OPERANDS];
} Rotation;

/* Makes enough copies to fill `bytes`. Whatever the status, rotation_close() must follow. */
ckrt_status rotation_open(Rotation *rotation, DeviceContext *context, Arena *arena,
                          const TrialSpec *spec, double bytes);
void rotation_close(Rotation *rotation);

ckrt_problem rotation_call(const Rotation *rotation, int copy);

#endif
