/* Stream capture, with the refusals that make a program fail under it on a real device. A stream
 * joins a capture by waiting for one of its events; a vector clock tells whether the first stream
 * has in the end waited for all of the others' work. */
#include "api/work.h"

#include <stdlib.h>

typedef struct capture {
    struct capture *next;
    uint64_t id;
    hipStreamCaptureMode mode;
    pthread_t thread;
    hipGraph_t graph;
    sim_error broken; /* why it is invalid */
    unsigned count;
    hipStream_t streams[SIM_CAPTURE_STREAMS]; /* the first began it */
    sim_capture_point points[SIM_CAPTURE_STREAMS];
} capture;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static capture *captures;
static uint64_t last_id;
static _Thread_local hipStreamCaptureMode thread_mode = hipStreamCaptureModeGlobal;

static bool unlock(bool result) {
    pthread_mutex_unlock(&lock);
    return result;
}

static capture *find(hipStream_t stream, unsigned *member) {
    for (capture *each = captures; each; each = each->next) {
        for (*member = 0; *member < each->count; ++*member) {
            if (each->streams[*member] == stream) {
                return each;
            }
        }
    }
    return NULL;
}

static bool invalidate(capture *self, hipError_t status, const char *call, const char *why) {
    sim_fail(sim_api_error(), status, "%s %s", call, why);
    if (self->broken.status == hipSuccess) {
        self->broken = *sim_api_error();
    }
    return false;
}

static bool is_sound(const capture *self) {
    return self->broken.status == hipSuccess ||
           sim_fail(sim_api_error(), hipErrorStreamCaptureInvalidated,
                    "the capture was invalidated: %s", self->broken.text);
}

/* The null stream waits for every blocking stream, which a graph cannot express. */
static bool may_use(hipStream_t stream) {
    for (capture *each = captures; each && !stream; each = each->next) {
        for (unsigned i = 0; i < each->count; ++i) {
            if (!(each->streams[i]->flags & hipStreamNonBlocking)) {
                return invalidate(each, hipErrorStreamCaptureImplicit, "the null stream",
                                  "was used while a blocking stream was capturing");
            }
        }
    }
    return true;
}

bool sim_capture_offer(hipStream_t stream, const sim_work *work, bool *captured) {
    pthread_mutex_lock(&lock);
    unsigned member = 0;
    capture *self = find(stream, &member);
    *captured = self != NULL;
    if (!self) {
        return unlock(may_use(stream));
    }
    return unlock(is_sound(self) &&
                  sim_graph_add(self->graph, work, member, &self->points[member]));
}

bool sim_capture_allows(const char *call) {
    pthread_mutex_lock(&lock);
    bool allowed = true;
    for (capture *each = captures; each && thread_mode != hipStreamCaptureModeRelaxed;
         each = each->next) {
        if (pthread_equal(each->thread, pthread_self())
                ? each->mode != hipStreamCaptureModeRelaxed
                : each->mode == hipStreamCaptureModeGlobal && thread_mode == each->mode) {
            allowed = invalidate(each, hipErrorStreamCaptureUnsupported, call,
                                 "was called during a capture");
        }
    }
    return unlock(allowed);
}

bool sim_capture_allows_waiting(hipStream_t stream, const char *call) {
    pthread_mutex_lock(&lock);
    unsigned member = 0;
    capture *self = find(stream, &member);
    return unlock(self ? invalidate(self, hipErrorStreamCaptureUnsupported, call,
                                    "was called on a stream that was capturing")
                       : may_use(stream));
}

bool sim_capture_record(hipStream_t stream, sim_capture_point *point) {
    pthread_mutex_lock(&lock);
    unsigned member = 0;
    const capture *self = find(stream, &member);
    *point = self ? self->points[member] : (sim_capture_point){0};
    return unlock(self ? is_sound(self) : may_use(stream));
}

static bool join(capture *self, hipStream_t stream, const sim_capture_point *point) {
    unsigned member = 0;
    const capture *own = find(stream, &member);
    if (!stream || (own && own != self)) {
        return invalidate(self, stream ? hipErrorStreamCaptureMerge : hipErrorStreamCaptureImplicit,
                          stream ? "a stream of another capture" : "the null stream",
                          "waited for a captured event");
    }
    if (!own && self->count == SIM_CAPTURE_STREAMS) {
        return invalidate(self, hipErrorNotSupported, "a capture", "spans over 32 streams");
    }
    if (!own) {
        member = self->count++;
        self->streams[member] = stream;
        self->points[member].capture = self->id;
    }
    uint32_t *seen = self->points[member].seen;
    for (unsigned i = 0; i < self->count; ++i) {
        seen[i] = point->seen[i] > seen[i] ? point->seen[i] : seen[i];
    }
    return is_sound(self);
}

bool sim_capture_wait(hipStream_t stream, const sim_capture_point *point) {
    pthread_mutex_lock(&lock);
    capture *self = captures;
    while (self && self->id != point->capture) {
        self = self->next;
    }
    return unlock(self ? join(self, stream, point) : may_use(stream));
}

static bool begin(hipStream_t stream, hipStreamCaptureMode mode) {
    unsigned member = 0;
    if (!stream) {
        return sim_fail(sim_api_error(), hipErrorStreamCaptureUnsupported,
                        "the null stream cannot be captured");
    }
    if (find(stream, &member)) {
        return sim_fail(sim_api_error(), hipErrorIllegalState, "the stream is already capturing");
    }
    capture *self = malloc(sizeof *self);
    hipGraph_t graph = self ? sim_graph_create() : NULL;
    if (!graph) {
        free(self);
        return sim_fail_memory(sim_api_error());
    }
    *self = (capture){captures, ++last_id, mode, pthread_self(), graph, .count = 1, {stream}};
    self->points[0].capture = self->id;
    captures = self;
    return true;
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
    if ((unsigned)mode > hipStreamCaptureModeRelaxed) {
        return sim_api_refuse(hipErrorInvalidValue, "there is no capture mode %u", mode);
    }
    pthread_mutex_lock(&lock);
    return sim_api_finish(unlock(sim_stream_resolve(&stream) && begin(stream, mode)));
}

static bool is_joined(const capture *self) {
    for (unsigned i = 1; i < self->count; ++i) {
        if (self->points[0].seen[i] != self->points[i].seen[i]) {
            return sim_fail(sim_api_error(), hipErrorStreamCaptureUnjoined,
                            "the capture ends without waiting for the work of another stream");
        }
    }
    return true;
}

static bool end(hipStream_t stream, hipGraph_t *graph) {
    unsigned member = 0;
    capture *self = find(stream, &member);
    if (!self || member > 0) {
        return sim_fail(sim_api_error(),
                        self ? hipErrorStreamCaptureUnmatched : hipErrorIllegalState,
                        "no capture began in this stream");
    }
    if (self->mode != hipStreamCaptureModeRelaxed && !pthread_equal(self->thread, pthread_self())) {
        return sim_fail(sim_api_error(), hipErrorStreamCaptureWrongThread,
                        "the capture began on another thread");
    }
    capture **link = &captures;
    while (*link != self) {
        link = &(*link)->next;
    }
    *link = self->next;
    if (is_sound(self) && is_joined(self) && sim_handle_add(SIM_HANDLE_GRAPH, self->graph)) {
        *graph = self->graph;
    } else {
        sim_graph_drop(self->graph);
    }
    free(self);
    return *graph != NULL;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph) {
    if (!graph) {
        return SIM_REFUSE_NULL(graph);
    }
    *graph = NULL;
    pthread_mutex_lock(&lock);
    return sim_api_finish(unlock(sim_stream_resolve(&stream) && end(stream, graph)));
}

hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus *status,
                                   unsigned long long *id) {
    if (!status) {
        return SIM_REFUSE_NULL(status);
    }
    if (!sim_stream_resolve(&stream)) {
        return sim_api_finish(false);
    }
    pthread_mutex_lock(&lock);
    unsigned member = 0;
    const capture *self = find(stream, &member);
    *status = !self                               ? hipStreamCaptureStatusNone
              : self->broken.status == hipSuccess ? hipStreamCaptureStatusActive
                                                  : hipStreamCaptureStatusInvalidated;
    if (self && id) {
        *id = self->id;
    }
    return sim_api_finish(unlock(true));
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *status) {
    return hipStreamGetCaptureInfo(stream, status, NULL);
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode) {
    if (!mode || (unsigned)*mode > hipStreamCaptureModeRelaxed) {
        return sim_api_refuse(hipErrorInvalidValue, "%s needs a capture mode", __func__);
    }
    const hipStreamCaptureMode old = thread_mode;
    thread_mode = *mode;
    *mode = old;
    return hipSuccess;
}
