#include "device/layer.h"

#include "base/memory.h"
#include "device/format.h"

#include <stdlib.h>
#include <string.h>

/* This byte is NaN in every float, and -1 in an index. Only so much of a workspace gets it. */
enum { GARBAGE = 0xff, MOST_GARBAGE_BYTES = 1 << 22 };

LayerMatrix layer_matrix(const OperationPlan *products, const LayerCall *call, LayerField field) {
    const Layer *layer = products->operation->layer;
    const ElementType *out = products[1].problem->types[CKRT_C];
    const ElementType *f32 = type_get(TYPE_F32);
    const ElementType *i32 = type_get(TYPE_I32);
    const int64_t tokens = call->tokens;
    const LayerMatrix matrices[LAYER_FIELDS] = {
        {"x", problem_token_type(products->problem), tokens, layer->hidden, false},
        {"ids", i32, tokens, layer->top_k, false},
        {"weights", f32, tokens, layer->top_k, false},
        {"shared_weights", f32, tokens, layer->shared_experts, true},
        {"expert_map", i32, 1, call->global_experts, true},
        {"add", out, tokens, layer->hidden, true},
        {"out", out, tokens, layer->hidden, false},
    };
    return matrices[field];
}

Case layer_case(const OperationPlan *product, int64_t tokens) {
    const Layer *layer = product->operation->layer;
    const Problem *problem = product->problem;
    Case test = {.shape.extent = {tokens * layer_slots(layer), problem->fixed[CKRT_N],
                                  problem->fixed[CKRT_K]},
                 .batch = layer_groups(layer)};
    if (product->operation->product == 0) {
        test.places[problem->extras.a_index].given = true;
        test.a_rows = tokens;
    }
    return test;
}

/* A NULL in the list stands for the helpers. An unaligned x takes other kernels. */
Status layer_load(const ContextRequest *request, DeviceContext *context, uint32_t operation,
                  const int64_t *tokens, size_t count) {
    const TargetPlan *target = context->plan;
    const Plan **kernels = NULL;
    ContextRequest only = *request;
    only.only_count = 0;
    ARENA_PUSH(only.arena, kernels, only.only_count, NULL);
    for (size_t i = 0; i < count * CKRT_PRODUCTS * 2; ++i) {
        const uint32_t product = operation + i % CKRT_PRODUCTS;
        const bool unaligned = i / CKRT_PRODUCTS % 2 != 0;
        const Problem *problem = target->operations[product].problem;
        Case test = layer_case(&target->operations[product], tokens[i / CKRT_PRODUCTS / 2]);
        test.places[CKRT_A].offset = unaligned ? type_byte_group(problem->types[CKRT_A]) : 0;
        test.places[problem->extras.zeros[CKRT_B]].given = unaligned;
        uint32_t kernel = 0;
        if (case_select(target, product, &test, context->device.ckrt.cus, &kernel)) {
            ARENA_PUSH(only.arena, kernels, only.only_count, target->kernels[kernel]);
        }
    }
    only.only = kernels;
    return context_load(&only, context);
}

void layer_begin(LayerStage *stage, DeviceContext *context, uint32_t operation) {
    const OperationPlan *products = &context->plan->operations[operation];
    *stage = (LayerStage){
        .context = context, .operation = operation, .layer = products->operation->layer};
    for (int i = 0; i < CKRT_PRODUCTS; ++i) {
        stage->products[i] =
            (Stage){.context = context, .operation = &products[i], .bare_inputs = true};
    }
}

ckrt_status layer_place_weights(LayerStage *stage) {
    ckrt_status status = CKRT_OK;
    for (int i = 0; status == CKRT_OK && i < CKRT_PRODUCTS; ++i) {
        Stage *product = &stage->products[i];
        const Problem *problem = product->operation->problem;
        for (uint32_t o = 0; o < problem->operand_count; ++o) {
            product->tensors[o].present &= problem->operands[o].strided;
        }
        status = stage_open(product);
        stage->problem.products[i] = product->call;
        /* The layer finds the stride of stacked experts by itself. */
        for (uint32_t o = 0; o < problem->operand_count; ++o) {
            int64_t *stride = &stage->problem.products[i].tensors[o].stride;
            *stride = *stride == CKRT_BROADCAST ? *stride : 0;
        }
    }
    return status;
}

static size_t element_bytes(const LayerCall *call, LayerField field, const LayerMatrix *matrix) {
    return field == LAYER_IDS && call->wide_ids ? sizeof(int64_t) : (size_t)matrix->type->bits / 8;
}

static size_t matrix_bytes(const LayerCall *call, LayerField field, const LayerMatrix *matrix) {
    return (size_t)(matrix->rows * (matrix->columns + call->gap)) *
           element_bytes(call, field, matrix);
}

static void fill_matrix(const LayerCall *call, LayerField field, const LayerMatrix *matrix,
                        unsigned char *bytes) {
    for (int64_t row = 0; row < matrix->rows; ++row) {
        for (int64_t column = 0; column < matrix->columns; ++column) {
            const int64_t at = call->gap + row * (matrix->columns + call->gap) + column;
            const double value = call->value(call->context, field, row, column);
            if (field == LAYER_IDS && call->wide_ids) {
                memcpy(bytes + at * 8, &(int64_t){(int64_t)value}, sizeof(int64_t));
            } else {
                format_put(matrix->type, bytes, at, format_encode(matrix->type, value));
            }
        }
    }
}

ckrt_status layer_upload(const LayerStage *stage, const LayerCall *call, LayerField field,
                         void **allocation, ckrt_tensor *tensor) {
    Device *device = &stage->context->device;
    const LayerMatrix matrix = layer_matrix(stage->products->operation, call, field);
    const size_t size = matrix_bytes(call, field, &matrix);
    ckrt_status status = device_allocate(device, size, allocation);
    if (status != CKRT_OK) {
        return status;
    }
    *tensor = (ckrt_tensor){.data = (char *)*allocation +
                                    (size_t)call->gap * element_bytes(call, field, &matrix),
                            .ld = call->gap ? matrix.columns + call->gap : 0};
    if (!call->unfilled[field]) {
        unsigned char *bytes = memset(memory_resize(NULL, size), GARBAGE, size);
        if (field != LAYER_OUT) {
            fill_matrix(call, field, &matrix, bytes);
        }
        status = DEVICE_CALL(device, upload, *allocation, bytes, size);
        free(bytes);
    }
    return status;
}

ckrt_status layer_fetch(const LayerStage *stage, const LayerCall *call, LayerField field,
                        unsigned char **bytes) {
    const LayerMatrix matrix = layer_matrix(stage->products->operation, call, field);
    const size_t size = matrix_bytes(call, field, &matrix);
    *bytes = memory_resize(NULL, size);
    return DEVICE_CALL(&stage->context->device, download, *bytes, stage->matrices[field], size);
}

static void release_call(LayerStage *stage) {
    for (LayerField field = 0; field < LAYER_FIELDS; ++field) {
        device_release(&stage->context->device, stage->matrices[field]);
        stage->matrices[field] = NULL;
    }
    device_release(&stage->context->device, stage->workspace);
    stage->workspace = NULL;
}

static ckrt_status place_workspace(LayerStage *stage, size_t offset) {
    Device *device = &stage->context->device;
    ckrt_layer_problem *problem = &stage->problem;
    ckrt_status status = ckrt_layer_workspace(stage->context->library, stage->operation, problem,
                                              &problem->workspace_bytes);
    const size_t size = problem->workspace_bytes + offset;
    status = status == CKRT_OK ? device_allocate(device, size, &stage->workspace) : status;
    if (status != CKRT_OK) {
        return status;
    }
    problem->workspace = (char *)stage->workspace + offset;
    const size_t filled = size < MOST_GARBAGE_BYTES ? size : MOST_GARBAGE_BYTES;
    void *garbage = memset(memory_resize(NULL, filled), GARBAGE, filled);
    status = DEVICE_CALL(device, upload, stage->workspace, garbage, filled);
    free(garbage);
    return status;
}

ckrt_status layer_place_call(LayerStage *stage, const LayerCall *call) {
    ckrt_layer_problem *problem = &stage->problem;
    ckrt_tensor tensors[LAYER_FIELDS] = {{0}};
    ckrt_status status = CKRT_OK;
    release_call(stage);
    for (LayerField field = 0; status == CKRT_OK && field < LAYER_FIELDS; ++field) {
        if (call->given[field] || !layer_matrix(stage->products->operation, call, field).optional) {
            status = layer_upload(stage, call, field, &stage->matrices[field], &tensors[field]);
        }
    }
    problem->tokens = call->tokens;
    problem->x = tensors[LAYER_X];
    problem->ids = call->wide_ids ? (ckrt_tensor){0} : tensors[LAYER_IDS];
    problem->ids64 = call->wide_ids ? tensors[LAYER_IDS] : (ckrt_tensor){0};
    problem->weights = tensors[LAYER_WEIGHTS];
    problem->shared_weights = tensors[LAYER_SHARED_WEIGHTS];
    problem->expert_map = tensors[LAYER_EXPERT_MAP].data;
    problem->global_experts = call->global_experts;
    problem->add = tensors[LAYER_ADD];
    problem->out = tensors[LAYER_OUT];
    return status == CKRT_OK ? place_workspace(stage, (size_t)call->gap) : status;
}

void layer_close(LayerStage *stage) {
    release_call(stage);
    for (int i = 0; i < CKRT_PRODUCTS; ++i) {
        stage_close(&stage->products[i]);
    }
}
