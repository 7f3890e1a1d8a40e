/* Times work on a GPU: captured once as a graph, and replayed between events. */
#ifndef DEVICE_STOPWATCH_H
#define DEVICE_STOPWATCH_H

#include "device/device.h"

enum { STOPWATCH_MOST_ROUNDS = 61 };

/* Starts as {0}. */
typedef struct Runner {
    void *replay;
    int launches; /* in one replay */
    void *events[2];
    double times_us[STOPWATCH_MOST_ROUNDS];
    double median_us; /* of one launch */
    double spread;    /* between the quartiles, as a share of the median */
} Runner;

/* Gives the device a stream that can be captured. */
ckrt_status stopwatch_open(Device *device);
void stopwatch_close(Device *device);

/* Enqueues launch number `index` on the device's stream. */
typedef ckrt_status Enqueue(void *context, int index);

/* Whatever the status, stopwatch_release() must follow. */
ckrt_status stopwatch_capture(Device *device, Enqueue *enqueue, void *context, int launches,
                              Runner *runner);
void stopwatch_release(Device *device, Runner *runner);

/* Replays the runners in turn, for at least `rounds` rounds and about `seconds`, so that all meet
 * the same clocks and temperature. */
ckrt_status stopwatch_compare(Device *device, Runner *const *runners, size_t count, int rounds,
                              double seconds);

#endif
