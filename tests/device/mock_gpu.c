/* HIP, passed on to the cksim that CKGEN_SIM names, but with graphs and without cksim's own calls.
 */
#include "mock_gpu.h"

#include "base/memory.h"
#include "driver/device.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 30, OUT_OF_MEMORY = 2, CAPTURE_UNSUPPORTED = 900 };

typedef struct Node {
    int (*work)(void *);
    void *data;
    double us;
} Node;

typedef struct Graph {
    Node *nodes;
    size_t count;
    int owners;
} Graph;

/* HIP's calls take no context. */
static Graph *capture;
static double clock_us;
static int lasting_error;

static ckrt_function simulator_call(const char *name) {
    void *address = dlsym(dlopen(getenv("CKGEN_SIM"), RTLD_NOW), name);
    ckrt_function function;
    memcpy((void *)&function, (const void *)&address, sizeof function);
    return function;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarators. */
#define PASS_ON(Result, name, parameters, arguments)                   \
    EXPORT(Result, name, parameters) {                                 \
        return ((Result(*) parameters)simulator_call(#name))arguments; \
    }
/* As on a GPU, these may not be called during a capture. */
#define PASS_ON_PLAIN(name, parameters, arguments)                            \
    EXPORT(int, name, parameters) {                                           \
        return capture ? CAPTURE_UNSUPPORTED                                  \
                       : ((int(*) parameters)simulator_call(#name))arguments; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

PASS_ON(int, hipGetDeviceCount, (int *count), (count))
PASS_ON(int, hipGetDevice, (int *device), (device))
PASS_ON(int, hipSetDevice, (int device), (device))
PASS_ON(int, hipGetDeviceProperties, (void *properties, int device), (properties, device))
PASS_ON(int, hipGetLastError, (void), ())
PASS_ON(int, hipMemGetAddressRange, (void **start, size_t *bytes, void *address),
        (start, bytes, address))
PASS_ON_PLAIN(hipModuleLoadData, (void **module, const void *image), (module, image))
PASS_ON_PLAIN(hipModuleGetFunction, (void **function, void *module, const char *name),
              (function, module, name))
PASS_ON_PLAIN(hipModuleUnload, (void *module), (module))
PASS_ON_PLAIN(hipFree, (void *address), (address))
PASS_ON_PLAIN(hipMemcpyHtoD, (void *to, const void *from, size_t size), (to, from, size))
PASS_ON_PLAIN(hipMemcpyDtoH, (void *to, const void *from, size_t size), (to, from, size))
PASS_ON_PLAIN(hipMemcpyDtoD, (void *to, const void *from, size_t size), (to, from, size))
PASS_ON_PLAIN(hipStreamCreateWithFlags, (void **stream, unsigned flags), (stream, flags))
PASS_ON_PLAIN(hipStreamDestroy, (void *stream), (stream))
PASS_ON_PLAIN(hipStreamQuery, (void *stream), (stream))

EXPORT(const char *, hipGetErrorString, (int error)) {
    const char *own = getenv("MOCK_GPU_ERROR");
    return own ? own : ((const char *(*)(int))simulator_call("hipGetErrorString"))(error);
}

EXPORT(int, hipStreamSynchronize, (void *stream)) {
    return capture         ? CAPTURE_UNSUPPORTED
           : lasting_error ? lasting_error
                           : ((int (*)(void *))simulator_call("hipStreamSynchronize"))(stream);
}

EXPORT(int, hipStreamIsCapturing, (void *stream, int *state)) {
    (void)stream;
    *state = capture != NULL;
    return 0;
}

EXPORT(int, hipMalloc, (void **address, size_t size)) {
    return size > MOST_BYTES
               ? OUT_OF_MEMORY
               : ((int (*)(void **, size_t))simulator_call("hipMalloc"))(address, size);
}

EXPORT(int, hipMemAllocHost, (void **address, size_t size)) {
    *address = memory_resize(NULL, size);
    return 0;
}

EXPORT(int, hipHostFree, (void *address)) {
    free(address);
    return 0;
}

int mock_enqueue(int (*work)(void *data), const void *data, size_t size, double us) {
    const Node node = {work, memcpy(memory_resize(NULL, size), data, size), us};
    if (capture) {
        capture->nodes = memory_resize(capture->nodes, (capture->count + 1) * sizeof node);
        capture->nodes[capture->count++] = node;
        return 0;
    }
    const int result = work(node.data);
    free(node.data);
    return result;
}

typedef int Launcher(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                     void *, void **, void **);

typedef struct Launch {
    void *function;
    unsigned workgroups, threads, lds_bytes;
    size_t size;
    char argument[CKRT_MAX_ARGUMENT_BYTES];
    void *extra[5];
} Launch;

/* With MOCK_GPU_FAULT=aborts, a kernel's fault ends the process, as in ROCm. With `lasts`, every
 * later wait fails, as in CUDA. */
static int pass_fault_on(int result) {
    const char *manner = getenv("MOCK_GPU_FAULT");
    if (result == 0 || !manner) {
        return result;
    }
    if (strcmp(manner, "aborts") == 0) {
        abort();
    }
    lasting_error = result;
    return 0;
}

static int run_launch(void *data) {
    Launch *launch = data;
    launch->extra[1] = launch->argument;
    launch->extra[3] = &launch->size;
    return pass_fault_on(((Launcher *)simulator_call("hipModuleLaunchKernel"))(
        launch->function, launch->workgroups, 1, 1, launch->threads, 1, 1, launch->lds_bytes, NULL,
        NULL, launch->extra));
}

EXPORT(int, hipModuleLaunchKernel,
       (void *function, unsigned x, unsigned y, unsigned z, unsigned tx, unsigned ty, unsigned tz,
        unsigned lds_bytes, void *stream, void **parameters, void **extra)) {
    (void)parameters;
    Launch launch = {function, x * y * z, tx * ty * tz, lds_bytes, .size = *(size_t *)extra[3]};
    memcpy(launch.argument, extra[1], launch.size);
    memcpy((void *)launch.extra, (const void *)extra, sizeof launch.extra);
    return capture && !stream ? CAPTURE_UNSUPPORTED
                              : mock_enqueue(run_launch, &launch, sizeof launch, MOCK_KERNEL_US);
}

EXPORT(int, hipStreamBeginCapture, (void *stream, int mode)) {
    (void)mode;
    if (!stream || capture) {
        return CAPTURE_UNSUPPORTED;
    }
    capture = memory_resize(NULL, sizeof *capture);
    *capture = (Graph){.owners = 1};
    return 0;
}

EXPORT(int, hipStreamEndCapture, (void *stream, Graph **graph)) {
    (void)stream;
    *graph = capture;
    capture = NULL;
    return 0;
}

EXPORT(int, hipGraphInstantiateWithFlags,
       (Graph * *replay, Graph *graph, unsigned long long flags)) {
    (void)flags;
    ++graph->owners;
    *replay = graph;
    return 0;
}

EXPORT(int, hipGraphDestroy, (Graph * graph)) {
    if (--graph->owners == 0) {
        for (size_t i = 0; i < graph->count; ++i) {
            free(graph->nodes[i].data);
        }
        free(graph->nodes);
        free(graph);
    }
    return 0;
}

EXPORT(int, hipGraphExecDestroy, (Graph * graph)) {
    return hipGraphDestroy(graph);
}

/* Of the hundreds of launches in a graph, only the first call is worth simulating, and it has at
 * most two nodes. */
EXPORT(int, hipGraphLaunch, (Graph * graph, void *stream)) {
    (void)stream;
    int result = 0;
    for (size_t i = 0; result == 0 && i < graph->count; ++i) {
        const Node *node = &graph->nodes[i];
        clock_us += node->us;
        result = i < 2 ? node->work(node->data) : 0;
    }
    return result;
}

EXPORT(int, hipEventCreateWithFlags, (double **event, unsigned flags)) {
    (void)flags;
    *event = memory_resize(NULL, sizeof **event);
    return 0;
}

EXPORT(int, hipEventRecord, (double *event, void *stream)) {
    (void)stream;
    *event = clock_us;
    return 0;
}

EXPORT(int, hipEventElapsedTime, (float *ms, const double *start, const double *end)) {
    *ms = (float)((*end - *start) / 1e3);
    return 0;
}

EXPORT(int, hipEventDestroy, (double *event)) {
    free(event);
    return 0;
}
