/* A small foreign kernel that runs between timed products, as others do in a model. Back to back,
 * launches on sm_90a overlap each other, which flatters decoding by up to a quarter. */
#ifndef BENCH_SPACER_H
#define BENCH_SPACER_H

#include "device/context.h"

/* Starts as {0}. */
typedef struct Spacer {
    Device *device;
    void *module, *function, *words;
} Spacer;

/* Takes the request's `found` compiler. Reports a failure. Whatever the result, spacer_close() must
 * follow. */
bool spacer_open(const ContextRequest *request, DeviceContext *context, Spacer *spacer);
void spacer_close(Spacer *spacer);

/* Launches it on the device's stream. With NULL it does nothing. */
ckrt_status spacer_enqueue(const Spacer *spacer);

#endif
