/* What orders the work of streams, as vector clocks. Work is done as it is submitted, so only the
 * check of races between streams depends on this. Streams are resolved ones. */
#ifndef SIM_API_ORDER_H
#define SIM_API_ORDER_H

#include "api/state.h"

struct sim_stream {
    unsigned flags;
    int priority;
    sim_stream_name name;
    unsigned slot; /* in a clock; 0 until the stream is used */
};

sim_stream_name sim_stream_name_of(hipStream_t stream);

/* Makes the stream's next task. */
void sim_order_begin(hipStream_t stream, sim_task *task);
/* As hipEventRecord and hipStreamWaitEvent. */
void sim_order_record(hipStream_t stream, sim_clock *point);
void sim_order_wait(hipStream_t stream, const sim_clock *point);

/* The host has waited for a point, a stream or the device. That counts for all of its threads,
 * since cksim cannot see what they tell each other. */
void sim_order_finish(const sim_clock *point);
void sim_order_finish_stream(hipStream_t stream);
void sim_order_finish_device(void);

/* For a stream that will not be used again. */
void sim_order_release(hipStream_t stream);

#endif
