/* The call that chooses each token's experts from its logits. */
#include "layer/layer.h"

#include <inttypes.h>

enum { MOST_GROUPS = 32, ROUTERS_PER_CU = 8, TOKENS_AT_ONCE = 4 };

static ckrt_status check_expert_groups(const ckrt_layer *layer, const ckrt_route_args *args) {
    const int64_t experts = args->global_experts;
    if (args->groups < 1 || args->groups > MOST_GROUPS || experts % args->groups != 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "groups is %" PRId64 "; it must divide the %" PRId64
                         " experts, and be at most %d",
                         args->groups, experts, MOST_GROUPS);
    }
    const int64_t least = (int64_t)ckrt_ceil_div(layer->top_k, (uint64_t)(experts / args->groups));
    if (args->top_groups < least || args->top_groups > args->groups) {
        return ckrt_fail(
            CKRT_BAD_ARGUMENT,
            "top_groups is %" PRId64 "; with groups of %" PRId64 " experts and a top_k of %" PRIu32
            ", it must be from %" PRId64 " to %" PRId64,
            args->top_groups, experts / args->groups, layer->top_k, least, args->groups);
    }
    return CKRT_OK;
}

/* Replaces each 0 that stands for something else. */
static ckrt_status resolve_routing(const ckrt_layer *layer, ckrt_route_args *args) {
    args->global_experts = args->global_experts != 0 ? args->global_experts : layer->experts;
    args->scale = args->scale != 0 ? args->scale : 1;
    if (args->groups <= 1 && args->groups >= 0 && args->top_groups == 0) {
        args->groups = args->top_groups = 1;
    }
    if (args->tokens < 0 || args->tokens > INT32_MAX) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "tokens is %" PRId64 "; it must be from 0 to 2^31 - 1",
                         args->tokens);
    }
    if (args->global_experts < layer->top_k || args->global_experts > CKRT_MAX_EXPERTS) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "global_experts is %" PRId64 "; it must be from top_k, %" PRIu32 ", to %d",
                         args->global_experts, layer->top_k, CKRT_MAX_EXPERTS);
    }
    if (args->scoring != CKRT_SOFTMAX && args->scoring != CKRT_SIGMOID) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "scoring is %d; set it to CKRT_SOFTMAX or CKRT_SIGMOID",
                         (int)args->scoring);
    }
    return check_expert_groups(layer, args);
}

static ckrt_status take_scores(const ckrt_layer *layer, ckrt_route_args *args,
                               ckrt_layer_memory *touched) {
    if ((args->logits != NULL) + (args->logits_bf16 != NULL) + (args->logits_f16 != NULL) != 1) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "set one of logits, of float, logits_bf16 and logits_f16");
    }
    if ((args->ids != NULL) == (args->ids64 != NULL)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "set either ids, of int32_t, or ids64, of int64_t");
    }
    const int64_t tokens = args->tokens;
    const int64_t experts = args->global_experts;
    int64_t unused = 0;
    const struct {
        ckrt_matrix matrix;
        const void *data;
        int64_t *ld;
        bool written;
    } fields[] = {
        {{"logits", tokens, experts, sizeof(float)}, args->logits, &args->ld_logits, false},
        {{"logits_bf16", tokens, experts, 2}, args->logits_bf16, &args->ld_logits, false},
        {{"logits_f16", tokens, experts, 2}, args->logits_f16, &args->ld_logits, false},
        {{"bias", 1, experts, sizeof(float)}, args->bias, &unused, false},
        {{"ids", tokens, layer->top_k, sizeof(int32_t)}, args->ids, &args->ld_ids, true},
        {{"ids64", tokens, layer->top_k, sizeof(int64_t)}, args->ids64, &args->ld_ids, true},
        {{"weights", tokens, layer->top_k, sizeof(float)}, args->weights, &args->ld_weights, true},
    };
    ckrt_status status = CKRT_OK;
    for (size_t i = 0; status == CKRT_OK && i < CKRT_COUNT_OF(fields); ++i) {
        ckrt_tensor tensor = {.data = fields[i].data, .ld = *fields[i].ld};
        if (tensor.data == NULL && i + 1 < CKRT_COUNT_OF(fields)) {
            continue;
        }
        status = ckrt_take_matrix(fields[i].matrix, &tensor, touched);
        *fields[i].ld = tensor.ld;
        if (status == CKRT_OK && fields[i].written) {
            status = ckrt_check_apart(touched, touched->count - 1, touched->count - 1);
        }
    }
    return status;
}

static ckrt_status enqueue_router(const ckrt_library *library, const ckrt_operation *products,
                                  const ckrt_route_args *args, void *stream) {
    ckrt_scores scores = {
        .logits = args->logits,
        .logits_bf16 = args->logits_bf16,
        .logits_f16 = args->logits_f16,
        .bias = args->bias,
        .ids = args->ids,
        .ids64 = args->ids64,
        .weights = args->weights,
        .ld_logits = args->ld_logits,
        .ld_ids = args->ld_ids,
        .ld_weights = args->ld_weights,
        .tokens = args->tokens,
        .experts = (uint32_t)args->global_experts,
        .top_k = products->layer.top_k,
        .groups = (uint32_t)args->groups,
        .top_groups = (uint32_t)args->top_groups,
        .softmax = args->scoring == CKRT_SOFTMAX,
        .renormalize = args->renormalize,
        .workgroups = (uint32_t)ckrt_min(ckrt_ceil_div((uint64_t)args->tokens, TOKENS_AT_ONCE),
                                         (uint64_t)library->device.cus * ROUTERS_PER_CU),
        .scale = args->scale,
    };
    return ckrt_run_layer_helper(library, products, CKRT_LAYER_ROUTER, &scores, scores.workgroups,
                                 stream);
}

ckrt_status ckrt_layer_route(ckrt_library *library, uint32_t operation, const ckrt_route_args *args,
                             void *stream) {
    const ckrt_operation *products = NULL;
    ckrt_route_args own = {0};
    ckrt_layer_memory touched;
    touched.count = 0;
    ckrt_status status = ckrt_find_layer(library, operation, &products);
    if (status == CKRT_OK) {
        status = ckrt_read_struct(&own, sizeof own,
                                  offsetof(ckrt_route_args, ld_weights) + sizeof own.ld_weights,
                                  args, "args");
    }
    status = status == CKRT_OK ? resolve_routing(&products->layer, &own) : status;
    if (status != CKRT_OK || own.tokens == 0) {
        return ckrt_log_failure(library, operation, status);
    }
    status = take_scores(&products->layer, &own, &touched);
    if (status == CKRT_OK && library->checks) {
        ckrt_visit visit;
        status = ckrt_device_enter(&library->device, &visit);
        status = status == CKRT_OK ? ckrt_audit_touched(&library->device, &touched) : status;
        ckrt_device_leave(&library->device, &visit);
    }
    status = status == CKRT_OK ? enqueue_router(library, products, &own, stream) : status;
    return ckrt_log_failure(library, operation, status);
}
