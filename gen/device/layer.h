/* A layer's operands and workspace on the device, and the call that uses them. Calls that fail
 * leave a sentence in ckrt_last_error(). */
#ifndef DEVICE_LAYER_H
#define DEVICE_LAYER_H

#include "device/operands.h"

/* These are the layer's own matrices. */
typedef enum LayerField {
    LAYER_X,
    LAYER_IDS,
    LAYER_WEIGHTS,
    LAYER_SHARED_WEIGHTS,
    LAYER_EXPERT_MAP,
    LAYER_ADD,
    LAYER_OUT,
    LAYER_FIELDS,
} LayerField;

typedef struct LayerMatrix {
    const char *name;
    const ElementType *type;
    int64_t rows, columns;
    bool optional;
} LayerMatrix;

/* One call. Its matrices are row-major, and an optional one is there if it is `given`. */
typedef struct LayerCall {
    int64_t tokens, global_experts;
    bool given[LAYER_FIELDS];
    bool wide_ids;
    int64_t gap; /* So many elements lie between rows, and before the first. */
    /* This gives their values. Those of a matrix that is `unfilled` do not matter. */
    double (*value)(const void *context, LayerField field, int64_t row, int64_t column);
    const void *context;
    bool unfilled[LAYER_FIELDS];
} LayerCall;

/* It points into itself, so it must not move. */
typedef struct LayerStage {
    DeviceContext *context;
    uint32_t operation;
    const Layer *layer;
    Stage products[CKRT_PRODUCTS]; /* They hold only the experts' tensors. */
    void *matrices[LAYER_FIELDS], *workspace;
    ckrt_layer_problem problem;
} LayerStage;

/* Here and below, `products` are the two of a layer. */
LayerMatrix layer_matrix(const OperationPlan *products, const LayerCall *call, LayerField field);

/* A product's call for so many tokens. */
Case layer_case(const OperationPlan *product, int64_t tokens);

/* Loads the helpers, and the kernels that dispatch picks for these counts of tokens. */
Status layer_load(const ContextRequest *request, DeviceContext *context, uint32_t operation,
                  const int64_t *tokens, size_t count);

/* Starts a stage. The caller then gives each product its `test`, `tensors`, `supply` and `live`. */
void layer_begin(LayerStage *stage, DeviceContext *context, uint32_t operation);
/* Allocates and fills the experts' tensors. Whatever the status, layer_close() must follow. */
ckrt_status layer_place_weights(LayerStage *stage);
/* The same for the rest, in place of the last call's. The workspace and `out` hold garbage. */
ckrt_status layer_place_call(LayerStage *stage, const LayerCall *call);
void layer_close(LayerStage *stage);

/* Allocates a matrix of a call, and fills it. */
ckrt_status layer_upload(const LayerStage *stage, const LayerCall *call, LayerField field,
                         void **allocation, ckrt_tensor *tensor);
/* Gives a matrix with its gaps, which the caller frees. It starts at element `gap`. */
ckrt_status layer_fetch(const LayerStage *stage, const LayerCall *call, LayerField field,
                        unsigned char **bytes);

#endif
