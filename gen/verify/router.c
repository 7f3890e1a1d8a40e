/* A layer's router against a reference in f64. */
#include "base/random.h"
#include "device/format.h"
#include "verify/layer.h"

#include <inttypes.h>
#include <math.h>

/* Where two merits that decide something are closer than this, f32 may order them either way. */
static const double closest_merits = 1e-5;
static const double weight_tolerance = 1e-4;

/* One call, with its inputs and outputs on the host. */
typedef struct RouterCall {
    ckrt_route_args args;
    const ElementType *type;
    int top_k;
    void *logits;
    float *bias, *weights;
    void *ids;
} RouterCall;

/* Takes the best that is left, the lowest among equals. Clears `clear` if it was a close thing. */
static int64_t take_best(double *merits, int64_t count, bool *clear) {
    int64_t best = 0;
    for (int64_t i = 1; i < count; ++i) {
        best = merits[i] > merits[best] ? i : best;
    }
    const double merit = merits[best];
    merits[best] = -INFINITY;
    for (int64_t i = 0; i < count; ++i) {
        *clear &= merits[i] == merit || merit - merits[i] > closest_merits * fabs(merit);
    }
    return best;
}

static void drop_groups(const RouterCall *call, double *merits, bool *clear) {
    const int64_t size = call->args.global_experts / call->args.groups;
    double of_groups[CKRT_MAX_EXPERTS] = {0};
    for (int64_t group = 0; group < call->args.groups; ++group) {
        double best = -INFINITY;
        double second = -INFINITY;
        for (const double *merit = merits + group * size; merit < merits + (group + 1) * size;
             ++merit) {
            second = fmax(second, fmin(best, *merit));
            best = fmax(best, *merit);
        }
        of_groups[group] = call->bias && size > 1 ? best + second : best;
    }
    for (int64_t i = 0; i < call->args.top_groups; ++i) {
        take_best(of_groups, call->args.groups, clear);
    }
    for (int64_t i = 0; i < call->args.global_experts; ++i) {
        merits[i] = isinf(of_groups[i / size]) ? merits[i] : -INFINITY;
    }
}

static const char *check_token(Arena *arena, const RouterCall *call, int64_t token) {
    const ckrt_route_args *args = &call->args;
    const int64_t experts = args->global_experts;
    double scores[CKRT_MAX_EXPERTS] = {0};
    double merits[CKRT_MAX_EXPERTS] = {0};
    double sum = 0;
    format_load(call->type, call->logits, token * experts, experts, scores);
    for (int64_t i = 0; i < experts; ++i) {
        sum += exp(scores[i]);
    }
    for (int64_t i = 0; i < experts; ++i) {
        scores[i] =
            args->scoring == CKRT_SOFTMAX ? exp(scores[i]) / sum : 1 / (1 + exp(-scores[i]));
        merits[i] = scores[i] + (call->bias ? call->bias[i] : 0);
    }
    bool clear = true;
    if (args->groups) {
        drop_groups(call, merits, &clear);
    }
    int64_t ids[CKRT_MAX_TOP_K];
    sum = 0;
    for (int i = 0; i < call->top_k; ++i) {
        ids[i] = take_best(merits, experts, &clear);
        sum += scores[ids[i]];
    }
    for (int i = 0; clear && i < call->top_k; ++i) {
        const int64_t at = token * call->top_k + i;
        const int64_t id = args->ids ? ((int32_t *)call->ids)[at] : ((int64_t *)call->ids)[at];
        const double weight =
            scores[ids[i]] / (args->renormalize ? sum : 1) * (args->scale != 0 ? args->scale : 1);
        if (id != ids[i] || !(fabs(call->weights[at] - weight) <= weight_tolerance * weight)) {
            return arena_format(arena,
                                "the router's choice %d for token %" PRId64 " is expert %" PRId64
                                " at %.9g; expected %" PRId64 " at %.9g",
                                i, token, id, call->weights[at], ids[i], weight);
        }
    }
    return NULL;
}

/* The ways are those of Qwen, of DeepSeek V3 and of DeepSeek V2. */
static RouterCall draw_call(Arena *arena, const Layer *layer, int way, int64_t tokens) {
    static const TypeId types[] = {TYPE_BF16, TYPE_F32, TYPE_F16};
    const int64_t groups = way == 0 ? 0 : 8;
    const int64_t experts = round_up(greatest(layer->experts, layer->top_k), groups ? groups : 1);
    RouterCall call = {
        .args = {.size = sizeof call.args,
                 .tokens = tokens,
                 .global_experts = experts,
                 .scoring = way == 1 ? CKRT_SIGMOID : CKRT_SOFTMAX,
                 .groups = groups,
                 .top_groups = groups ? greatest(3, divide_up(layer->top_k * groups, experts)) : 0,
                 .renormalize = way < 2,
                 .scale = way == 1 ? 2.5F : 0},
        .type = type_get(types[way]),
        .top_k = layer->top_k,
        .logits = ARENA_NEW(arena, float, (size_t)(tokens * experts)),
        .bias = way == 1 ? ARENA_NEW(arena, float, (size_t)experts) : NULL,
        .weights = ARENA_NEW(arena, float, (size_t)(tokens * layer->top_k)),
        .ids = ARENA_NEW(arena, int64_t, (size_t)(tokens * layer->top_k))};
    for (int64_t i = 0; i < tokens * experts; ++i) {
        const double logit = 8 * random_share((uint64_t)way, (uint64_t)i) - 4;
        format_put(call.type, call.logits, i, format_encode(call.type, logit));
    }
    for (int64_t i = 0; call.bias && i < experts; ++i) {
        call.bias[i] = (float)random_share(~UINT64_C(0), (uint64_t)i) / 4;
    }
    return call;
}

static ckrt_status route_on_device(const LayerStage *stage, RouterCall *call, bool wide_ids) {
    enum { LOGITS, BIAS, IDS, WEIGHTS, ARRAYS };
    Device *device = &stage->context->device;
    ckrt_route_args *args = &call->args;
    const size_t slots = (size_t)(args->tokens * call->top_k);
    void *const hosts[ARRAYS] = {call->logits, call->bias, call->ids, call->weights};
    const size_t sizes[ARRAYS] = {
        (size_t)format_bytes(call->type, args->tokens * args->global_experts),
        (size_t)args->global_experts * sizeof(float),
        slots * (wide_ids ? sizeof(int64_t) : sizeof(int32_t)), slots * sizeof(float)};
    void *arrays[ARRAYS] = {0};
    ckrt_status status = CKRT_OK;
    for (int i = 0; status == CKRT_OK && i < ARRAYS; ++i) {
        if (hosts[i] && (status = device_allocate(device, sizes[i], &arrays[i])) == CKRT_OK) {
            status = DEVICE_CALL(device, upload, arrays[i], hosts[i], sizes[i]);
        }
    }
    args->logits = call->type->id == TYPE_F32 ? arrays[LOGITS] : NULL;
    args->logits_bf16 = call->type->id == TYPE_BF16 ? arrays[LOGITS] : NULL;
    args->logits_f16 = call->type->id == TYPE_F16 ? arrays[LOGITS] : NULL;
    args->bias = arrays[BIAS];
    args->ids = wide_ids ? NULL : arrays[IDS];
    args->ids64 = wide_ids ? arrays[IDS] : NULL;
    args->weights = arrays[WEIGHTS];
    status = status == CKRT_OK
                 ? ckrt_layer_route(stage->context->library, stage->operation, args, NULL)
                 : status;
    status = status == CKRT_OK ? device_finish(device) : status;
    for (int i = 0; i < ARRAYS; ++i) {
        if (status == CKRT_OK && i >= IDS) {
            status = DEVICE_CALL(device, download, hosts[i], arrays[i], sizes[i]);
        }
        device_release(device, arrays[i]);
    }
    return status;
}

const char *layer_check_router(LayerTrial *trial, int64_t tokens) {
    enum { WAYS = 3 };
    const char *fault = NULL;
    for (int way = 0; !fault && way < WAYS; ++way) {
        RouterCall call = draw_call(trial->arena, trial->stage.layer, way, tokens);
        if (route_on_device(&trial->stage, &call, way == 1) != CKRT_OK) {
            return arena_format(trial->arena, "%s", ckrt_last_error());
        }
        for (int64_t token = 0; !fault && token < tokens; ++token) {
            fault = check_token(trial->arena, &call, token);
        }
    }
    return fault;
}
