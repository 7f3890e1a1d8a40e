/* A layer of experts is a few launches on one stream: two grouped products, and helpers around
 * them. Each token makes a slot for each of its experts, and each slot a row of the products. */
#ifndef CKRT_LAYER_LAYER_H
#define CKRT_LAYER_LAYER_H

#include "layer/fields.h"

enum {
    CKRT_MOST_SORTERS = 64,   /* workgroups */
    CKRT_SORTED_SLOTS = 1024, /* A workgroup takes so many, while there are workgroups to spare. */
};

/* These are in the order of their launches. */
typedef enum ckrt_step {
    CKRT_STEP_SORT,
    CKRT_STEP_QUANTIZE_TOKENS,
    CKRT_STEP_FIRST_PRODUCT,
    CKRT_STEP_QUANTIZE_BETWEEN,
    CKRT_STEP_SECOND_PRODUCT,
    CKRT_STEP_COMBINE,
    CKRT_STEPS,
} ckrt_step;

/* The argument of the sorter and of the combiner. templates/layer/head.tpl declares it again. */
typedef struct ckrt_routing {
    const int32_t *ids;
    const int64_t *ids64;
    const int32_t *expert_map;
    int32_t *rows;    /* of each expert, and after those their sum */
    int32_t *a_index; /* Each row has its token here, */
    int32_t *places;  /* and each slot its row; or -1. */
    int32_t *counts;  /* Each workgroup of the sorter has so many slots of each expert. */
    const float *weights, *shared_weights;
    const void *results, *add;
    void *out;
    int64_t ld_ids, ld_weights, ld_shared_weights, ld_add, ld_out;
    int64_t tokens, global_experts, workgroups, pass;
} ckrt_routing;

/* The router's, which templates/layer/route.tpl declares again. */
typedef struct ckrt_scores {
    const float *logits;
    const void *logits_bf16, *logits_f16;
    const float *bias;
    int32_t *ids;
    int64_t *ids64;
    float *weights;
    int64_t ld_logits, ld_ids, ld_weights, tokens;
    uint32_t experts, top_k, groups, top_groups, softmax, renormalize, workgroups;
    float scale;
} ckrt_scores;

/* What a call keeps in its workspace. A part that it has no use for is empty. */
typedef enum ckrt_part {
    CKRT_PART_ROWS,
    CKRT_PART_A_INDEX,
    CKRT_PART_PLACES,
    CKRT_PART_COUNTS,
    /* Each product has these three: its A if that is quantised, the scales, and its C. */
    CKRT_PART_A,
    CKRT_PART_A_SCALE,
    CKRT_PART_C,
    CKRT_PARTS_OF_A_PRODUCT = 3,
    CKRT_PART_REST = CKRT_PART_A + CKRT_PRODUCTS * CKRT_PARTS_OF_A_PRODUCT, /* for each in turn */
    CKRT_PARTS,
} ckrt_part;

/* A call whose arguments have been checked. */
typedef struct ckrt_layer_call {
    ckrt_library *library;
    uint32_t index; /* of the first product */
    const ckrt_operation *products;
    ckrt_layer_problem problem; /* Its products are whole, and can be launched. */
    void *parts[CKRT_PARTS];
    ckrt_routing routing;
    ckrt_layer_memory touched;
} ckrt_layer_call;

static inline uint32_t ckrt_layer_slots(const ckrt_layer *layer) {
    return layer->top_k + layer->shared_experts;
}

static inline uint32_t ckrt_layer_groups(const ckrt_layer *layer) {
    return layer->experts + layer->shared_experts;
}

static inline bool ckrt_layer_quantizes(const ckrt_operation *product) {
    return product->prepare[CKRT_A].kind != CKRT_PREPARE_NOTHING;
}

static inline unsigned ckrt_part_of(uint32_t product, ckrt_part part) {
    return (unsigned)part + product * CKRT_PARTS_OF_A_PRODUCT;
}

/* Gives both products of the layer that this operation begins. */
ckrt_status ckrt_find_layer(const ckrt_library *library, uint32_t index,
                            const ckrt_operation **products);
/* Checks the count of tokens, and sets the sizes of the problem's products. */
ckrt_status ckrt_size_layer(const ckrt_operation *products, ckrt_layer_problem *problem);
/* Cuts the call's workspace into its parts, and gives how much of it they span. */
ckrt_status ckrt_place_parts(ckrt_layer_call *call, size_t *bytes);

/* A launch is the first of these, and then the second for each step. */
ckrt_status ckrt_begin_layer(ckrt_library *library, uint32_t operation,
                             const ckrt_layer_problem *problem, ckrt_layer_call *call);
ckrt_status ckrt_take_step(const ckrt_layer_call *call, ckrt_step step, void *stream);

/* Enqueues one of a layer's helpers. */
ckrt_status ckrt_run_layer_helper(const ckrt_library *library, const ckrt_operation *products,
                                  ckrt_layer_helper helper, void *argument, uint64_t workgroups,
                                  void *stream);

#endif
