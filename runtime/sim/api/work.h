/* What a stream is given to do. It is done at once, or kept in a graph if the stream is capturing.
 */
#ifndef SIM_API_WORK_H
#define SIM_API_WORK_H

#include "api/state.h"

typedef struct sim_work sim_work;

struct sim_work {
    bool (*run)(const sim_work *work);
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
        } copy;
        sim_launch_request launch;
        struct {
            hipHostFn_t function;
            void *data;
        } call;
    };
};

struct sim_stream {
    unsigned flags;
    int priority;
};

enum { SIM_CAPTURE_STREAMS = 32 };

/* How many of each stream's pieces of work, in one capture, lie before a point. */
typedef struct {
    uint64_t capture; /* 0 outside any */
    uint32_t seen[SIM_CAPTURE_STREAMS];
} sim_capture_point;

/* api/streams.c. Turns hipStreamPerThread into this thread's stream, and hipStreamLegacy into NULL.
 */
bool sim_stream_resolve(hipStream_t *stream);
bool sim_stream_submit(hipStream_t stream, const sim_work *work);
/* Keeps the error in sim_api_error() for the next call that waits for the device. */
void sim_defer_fault(void);
/* False, once, after such an error. */
bool sim_take_fault(void);

/* api/graphs.c */
hipGraph_t sim_graph_create(void);
bool sim_graph_add(hipGraph_t graph, const sim_work *work);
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
