/* Checks of a layer. Its products are verified as operations of their own, so what is left is all
 * that lies around them. */
#ifndef VERIFY_LAYER_H
#define VERIFY_LAYER_H

#include "device/layer.h"
#include "verify/data.h"

typedef enum Routing {
    ROUTING_EVEN,   /* Each token has different experts, all alike likely. */
    ROUTING_SKEWED, /* The same, but the first sixth of the experts get half of the slots. */
    ROUTING_ONE,    /* Every slot has the last expert. */
    /* Some ids are -1 and some repeat. They have 64 bits, and go through a map. Every optional
     * matrix is there, and all have gaps. */
    ROUTING_AWKWARD,
} Routing;

const char *routing_name(Routing routing);

/* A call's made-up inputs, each a function of the seed and its position. */
typedef struct Traffic {
    const Layer *layer;
    Routing routing;
    uint64_t seed;
    Indices experts; /* Tokens go only to these. */
    int x_shift;     /* The tokens are smaller by so many powers of two. */
} Traffic;

/* The traffic must outlive the call. */
LayerCall traffic_call(const Traffic *traffic, int64_t tokens);
/* The expert of a slot, which may be a shared one; or -1. */
int64_t traffic_expert(const Traffic *traffic, int64_t token, int64_t slot);

/* Made-up weights on the device. It points into itself, so it must not move. */
typedef struct LayerTrial {
    Arena *arena;
    LayerStage stage;
    Case tests[CKRT_PRODUCTS];
    Data data[CKRT_PRODUCTS];
    Indices experts; /* These routed experts have weights, as all shared ones do. */
} LayerTrial;

/* At most `most_experts` routed ones get their weights, but with `whole_scales` all get scales.
 * Whatever the status, layer_close() must follow. */
ckrt_status layer_trial_begin(LayerTrial *trial, DeviceContext *context, Arena *arena,
                              uint32_t operation, int64_t most_experts, bool whole_scales);

/* Each of these returns NULL, or what is wrong. */

/* The layer must give the very bits of its products, launched one by one on rows that the host has
 * sorted and quantised, and then added up by the host. */
const char *layer_check_result(LayerTrial *trial, Routing routing, int64_t tokens);
/* Only sorts, so any count of tokens is quick. */
const char *layer_check_sorter(LayerTrial *trial, Routing routing, int64_t tokens);
/* Routes in each way that a call can ask for. */
const char *layer_check_router(LayerTrial *trial, int64_t tokens);

#endif
