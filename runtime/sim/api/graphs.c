/* A graph is its work in the order of capture, which respects every dependency. It never changes
 * after its capture, so its instances share it. */
#include "api/work.h"

#include <stdlib.h>

struct sim_graph {
    atomic_uint references;
    sim_work *nodes;
    size_t count, capacity;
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

bool sim_graph_add(hipGraph_t graph, const sim_work *work) {
    if (graph->count == graph->capacity) {
        sim_work *grown = realloc(graph->nodes, (2 * graph->capacity + 8) * sizeof *grown);
        if (!grown) {
            return sim_fail_memory(sim_api_error());
        }
        graph->nodes = grown;
        graph->capacity = 2 * graph->capacity + 8;
    }
    sim_work *node = &graph->nodes[graph->count];
    *node = *work;
    const bool added = !node->detach || node->detach(node);
    graph->count += added;
    return added;
}

void sim_graph_drop(hipGraph_t graph) {
    if (atomic_fetch_sub(&graph->references, 1) > 1) {
        return;
    }
    for (size_t i = 0; i < graph->count; ++i) {
        free(graph->nodes[i].owned);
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
        nodes[i] = i < graph->count ? &graph->nodes[i] : NULL;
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

hipError_t hipGraphLaunch(hipGraphExec_t instance, hipStream_t stream) {
    const hipError_t status = hipGraphUpload(instance, stream);
    if (status != hipSuccess) {
        return status;
    }
    bool done = true;
    for (size_t i = 0; done && i < instance->graph->count; ++i) {
        sim_work node = instance->graph->nodes[i];
        node.owned = NULL;
        done = sim_stream_submit(stream, &node);
    }
    return sim_api_finish(done);
}
