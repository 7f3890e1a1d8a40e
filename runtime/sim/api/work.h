/* What a stream is given to do. It is done at once, or kept in a graph if the stream is capturing.
 */
#ifndef SIM_API_WORK_H
#define SIM_API_WORK_H

#include "api/order.h"

typedef struct sim_work sim_work;

/* When the call that submits a copy or a set also waits for it. */
typedef enum { SIM_WAITS_NEVER, SIM_WAITS_IF_PAGEABLE, SIM_WAITS_IF_ON_HOST } sim_host_wait;

struct sim_work {
    bool (*run)(const sim_work *work, const sim_task *task);
    /* If not NULL, makes the work independent of the caller's memory, by way of `owned`. */
    bool (*detach)(sim_work *work);
    void *owned; /* freed with the graph */
    union {
        struct {
            void *to;
            const void *from;
            size_t to_pitch, from_pitch, width, height;
            hipMemcpyKind kind;
            uint32_t pattern; /* of a fill, which has no `from` */
            sim_host_wait waits;
        } copy;
        sim_launch_request launch;
        struct {
            hipHostFn_t function;
            void *data;
        } call;
    };
};

enum { SIM_CAPTURE_STREAMS = 32 };

/* For each stream of one capture, its latest node that lies before a point, from 1 on. */
typedef struct {
    uint64_t capture; /* 0 outside any */
    uint32_t seen[SIM_CAPTURE_STREAMS];
} sim_capture_point;

/* api/streams.c. Turns hipStreamPerThread into this thread's stream, and hipStreamLegacy into NULL.
 */
bool sim_stream_resolve(hipStream_t *stream);
bool sim_stream_submit(hipStream_t stream, const sim_work *work);
/* Does the work as the next task of a resolved stream that is not capturing. */
bool sim_stream_run(hipStream_t stream, const sim_work *work);
/* Keeps the error in sim_api_error() for the next call that waits for the device. */
void sim_defer_fault(void);
/* False, once, after such an error. */
bool sim_take_fault(void);

/* api/graphs.c */
hipGraph_t sim_graph_create(void);
/* Adds a node after `point`, in the capture's stream number `branch`, and moves the point past it.
 */
bool sim_graph_add(hipGraph_t graph, const sim_work *work, unsigned branch,
                   sim_capture_point *point);
void sim_graph_drop(hipGraph_t graph);

/* api/capture.c. Streams are resolved ones. A call that a capture forbids also invalidates it. */

/* Sets `captured` if the work went into a graph. */
bool sim_capture_offer(hipStream_t stream, const sim_work *work, bool *captured);
/* For a call that allocates, frees or waits for the whole device. */
bool sim_capture_allows(const char *call);
bool sim_capture_allows_waiting(hipStream_t stream, const char *call);
bool sim_capture_record(hipStream_t stream, sim_capture_point *point);
bool sim_capture_wait(hipStream_t stream, const sim_capture_point *point);

/* api/modules.c. NULL on failure. */
hipModule_t sim_api_load(const void *image, uint64_t bytes);

#endif
