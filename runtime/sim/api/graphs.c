/* A graph is its work in the order of capture, which respects every dependency. It never changes
 * after its capture, so its instances share it. */
#include "api/work.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    sim_work work;
    unsigned branch;         /* which of the capture's streams it was given to */
    sim_capture_point after; /* its edges */
} graph_node;

struct sim_graph {
    atomic_uint references;
    graph_node *nodes;
    size_t count, capacity;
    unsigned last_branch;
};

struct sim_graph_instance {
    hipGraph_t graph;
};

hipGraph_t sim_graph_create(void) {
    hipGraph_t graph = calloc(1, sizeof *graph);
    if (graph) {
        atomic_init(&graph->references, 1);
    } else {
        sim_fail_memory(sim_api_error());
    }
    return graph;
}

bool sim_graph_add(hipGraph_t graph, const sim_work *work, unsigned branch,
                   sim_capture_point *point) {
    if (graph->count == graph->capacity) {
        graph_node *grown = realloc(graph->nodes, (2 * graph->capacity + 8) * sizeof *grown);
        if (!grown) {
            return sim_fail_memory(sim_api_error());
        }
        graph->nodes = grown;
        graph->capacity = 2 * graph->capacity + 8;
    }
    graph_node *node = &graph->nodes[graph->count];
    *node = (graph_node){*work, branch, *point};
    if (work->detach && !work->detach(&node->work)) {
        return false;
    }
    point->seen[branch] = (uint32_t)++graph->count;
    graph->last_branch = branch > graph->last_branch ? branch : graph->last_branch;
    return true;
}

void sim_graph_drop(hipGraph_t graph) {
    if (atomic_fetch_sub(&graph->references, 1) > 1) {
        return;
    }
    for (size_t i = 0; i < graph->count; ++i) {
        free(graph->nodes[i].work.owned);
    }
    free(graph->nodes);
    free(graph);
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
    const bool live = sim_handle_remove(SIM_HANDLE_GRAPH, graph);
    if (live) {
        sim_graph_drop(graph);
    }
    return sim_api_finish(live);
}

hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t *nodes, size_t *count) {
    if (!count) {
        return SIM_REFUSE_NULL(count);
    }
    if (!sim_handle_check(SIM_HANDLE_GRAPH, graph)) {
        return sim_api_finish(false);
    }
    for (size_t i = 0; nodes && i < *count; ++i) {
        nodes[i] = i < graph->count ? &graph->nodes[i].work : NULL;
    }
    *count = nodes && *count < graph->count ? *count : graph->count;
    return hipSuccess;
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *instance, hipGraph_t graph,
                                        unsigned long long flags) {
    (void)flags;
    if (!instance) {
        return SIM_REFUSE_NULL(instance);
    }
    *instance = sim_handle_check(SIM_HANDLE_GRAPH, graph)
                    ? sim_handle_create(SIM_HANDLE_GRAPH_INSTANCE, sizeof **instance)
                    : NULL;
    if (*instance) {
        (*instance)->graph = graph;
        atomic_fetch_add(&graph->references, 1);
    }
    return sim_api_finish(*instance != NULL);
}

hipError_t hipGraphInstantiate(hipGraphExec_t *instance, hipGraph_t graph, hipGraphNode_t *bad_node,
                               char *log, size_t log_bytes) {
    if (bad_node) {
        *bad_node = NULL;
    }
    if (log && log_bytes) {
        *log = '\0';
    }
    return hipGraphInstantiateWithFlags(instance, graph, 0);
}

hipError_t hipGraphExecDestroy(hipGraphExec_t instance) {
    const bool live = sim_handle_remove(SIM_HANDLE_GRAPH_INSTANCE, instance);
    if (live) {
        sim_graph_drop(instance->graph);
        free(instance);
    }
    return sim_api_finish(live);
}

hipError_t hipGraphUpload(hipGraphExec_t instance, hipStream_t stream) {
    return sim_api_finish(sim_handle_check(SIM_HANDLE_GRAPH_INSTANCE, instance) &&
                          sim_stream_resolve(&stream));
}

static bool submit_in_a_row(hipGraph_t graph, hipStream_t stream) {
    bool done = true;
    for (size_t i = 0; done && i < graph->count; ++i) {
        sim_work work = graph->nodes[i].work;
        work.owned = NULL;
        done = sim_stream_submit(stream, &work);
    }
    return done;
}

/* `points` gets the point after each node. */
static bool run_nodes(hipGraph_t graph, struct sim_stream *branches, sim_clock *points) {
    bool done = true;
    for (size_t i = 0; done && i < graph->count; ++i) {
        const graph_node *node = &graph->nodes[i];
        hipStream_t branch = &branches[node->branch];
        for (unsigned other = 0; other <= graph->last_branch; ++other) {
            if (node->after.seen[other]) {
                sim_order_wait(branch, &points[node->after.seen[other] - 1]);
            }
        }
        done = sim_stream_run(branch, &node->work);
        sim_order_record(branch, &points[i]);
    }
    return done;
}

/* Each branch gets a stream of its own, so that only the graph's edges order them. */
static bool run_branches(hipGraph_t graph, hipStream_t stream) {
    sim_clock *points = calloc(graph->count, sizeof *points);
    if (!points) {
        return sim_fail_memory(sim_api_error());
    }
    struct sim_stream branches[SIM_CAPTURE_STREAMS];
    sim_clock point;
    sim_order_record(stream, &point);
    for (unsigned i = 0; i <= graph->last_branch; ++i) {
        branches[i] = (struct sim_stream){.flags = hipStreamNonBlocking};
        snprintf(branches[i].name.text, sizeof branches[i].name.text,
                 "branch %u of a graph in %.28s", i + 1, sim_stream_name_of(stream).text);
        sim_order_wait(&branches[i], &point);
    }
    const bool done = run_nodes(graph, branches, points);
    for (unsigned i = 0; i <= graph->last_branch; ++i) {
        sim_order_record(&branches[i], &point);
        sim_order_wait(stream, &point);
        sim_order_release(&branches[i]);
    }
    free(points);
    return done;
}

hipError_t hipGraphLaunch(hipGraphExec_t instance, hipStream_t stream) {
    hipStreamCaptureStatus capture = hipStreamCaptureStatusNone;
    hipError_t status = hipGraphUpload(instance, stream);
    if (status != hipSuccess || (status = hipStreamIsCapturing(stream, &capture)) != hipSuccess) {
        return status;
    }
    hipGraph_t graph = instance->graph;
    if (graph->last_branch == 0 || capture != hipStreamCaptureStatusNone) {
        return sim_api_finish(submit_in_a_row(graph, stream));
    }
    return sim_api_finish(sim_stream_resolve(&stream) &&
                          sim_capture_allows_waiting(stream, __func__) &&
                          run_branches(graph, stream));
}
