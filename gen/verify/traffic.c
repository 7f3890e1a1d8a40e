/* A layer's made-up tokens, routing and weights. */
#include "base/random.h"
#include "verify/layer.h"

#include <math.h>
#include <string.h>

const char *routing_name(Routing routing) {
    static const char *const names[] = {"even", "skewed", "one expert", "awkward"};
    return names[routing];
}

/* Where there are too few experts, a token has some twice. */
static int64_t draw_expert(const Traffic *traffic, int64_t token, int64_t slot) {
    const int64_t count = traffic->experts.count;
    const uint64_t seed = random_at(traffic->seed, (uint64_t)token);
    int64_t drawn[CKRT_MAX_TOP_K] = {0};
    for (int64_t i = 0; i <= slot; ++i) {
        const double share = random_share(seed, (uint64_t)i);
        drawn[i] = (int64_t)((traffic->routing == ROUTING_SKEWED ? pow(share, 2.6) : share) *
                             (double)count);
        for (int64_t other = 0; traffic->routing != ROUTING_AWKWARD && i < count && other < i;
             ++other) {
            if (drawn[other] == drawn[i]) {
                drawn[i] = (drawn[i] + 1) % count;
                other = -1;
            }
        }
    }
    return traffic->experts.items[traffic->routing == ROUTING_ONE ? count - 1 : drawn[slot]];
}

/* An awkward map has two ids for each expert, in reverse order, of which the even ones lead
 * nowhere.
 */
static int64_t id_of(const Traffic *traffic, int64_t token, int64_t slot) {
    const int64_t expert = draw_expert(traffic, token, slot);
    if (traffic->routing != ROUTING_AWKWARD) {
        return expert;
    }
    const int64_t lot =
        token == 1 ? 0 : random_below(~traffic->seed, token * CKRT_MAX_TOP_K + slot, 8);
    return lot == 0 ? -1 : 2 * (traffic->layer->experts - 1 - expert) + (lot > 1);
}

static int64_t mapped(const Traffic *traffic, int64_t id) {
    return id < 0 || id % 2 == 0 ? -1 : traffic->layer->experts - 1 - id / 2;
}

int64_t traffic_expert(const Traffic *traffic, int64_t token, int64_t slot) {
    if (slot >= traffic->layer->top_k) {
        return traffic->layer->experts + slot - traffic->layer->top_k;
    }
    const int64_t id = id_of(traffic, token, slot);
    return traffic->routing == ROUTING_AWKWARD ? mapped(traffic, id) : id;
}

/* The tokens are small, so that both products stay far inside f16's range. */
static double traffic_value(const void *context, LayerField field, int64_t row, int64_t column) {
    const Traffic *traffic = context;
    const uint64_t seed = random_at(random_at(~traffic->seed, field), (uint64_t)row);
    const double share = random_share(seed, (uint64_t)column);
    switch (field) {
    case LAYER_IDS:
        return (double)id_of(traffic, row, column);
    case LAYER_EXPERT_MAP:
        return (double)mapped(traffic, column);
    case LAYER_WEIGHTS:
        return traffic_expert(traffic, row, column) < 0 ? NAN : share;
    case LAYER_X:
        return ldexp(share - 0.5, -traffic->x_shift) / sqrt((double)traffic->layer->hidden);
    default:
        return share;
    }
}

LayerCall traffic_call(const Traffic *traffic, int64_t tokens) {
    LayerCall call = {.tokens = tokens, .value = traffic_value, .context = traffic};
    if (traffic->routing == ROUTING_AWKWARD) {
        call.global_experts = 2 * (int64_t)traffic->layer->experts;
        call.given[LAYER_EXPERT_MAP] = call.given[LAYER_ADD] = call.wide_ids = true;
        call.given[LAYER_SHARED_WEIGHTS] = traffic->layer->shared_experts > 0;
        call.gap = 3;
    }
    return call;
}

static Indices spread_experts(Arena *arena, const Layer *layer, int64_t most) {
    Indices experts = {.count = least(most, layer->experts)};
    experts.items = ARENA_NEW(arena, int64_t, (size_t)experts.count);
    for (int64_t i = 1; i < experts.count; ++i) {
        experts.items[i] = i * (layer->experts - 1) / (experts.count - 1);
    }
    return experts;
}

static const Indices *lines_of_experts(const LayerTrial *trial, const Tensor *tensor) {
    const Layer *layer = trial->stage.layer;
    const int64_t planes = trial->experts.count + layer->shared_experts;
    Indices *lines = ARENA_NEW(trial->arena, Indices, 1);
    lines->items = ARENA_NEW(trial->arena, int64_t, (size_t)(planes * tensor->lines));
    for (int64_t i = 0; i < planes; ++i) {
        const int64_t plane = i < trial->experts.count ? trial->experts.items[i]
                                                       : layer->experts + i - trial->experts.count;
        for (int64_t line = 0; line < tensor->lines; ++line) {
            lines->items[lines->count++] = plane * tensor->lines + line;
        }
    }
    return lines;
}

ckrt_status layer_trial_begin(LayerTrial *trial, DeviceContext *context, Arena *arena,
                              uint32_t operation, int64_t most_experts, bool whole_scales) {
    *trial = (LayerTrial){.arena = arena};
    layer_begin(&trial->stage, context, operation);
    trial->experts = spread_experts(arena, trial->stage.layer, most_experts);
    for (int i = 0; i < CKRT_PRODUCTS; ++i) {
        Stage *stage = &trial->stage.products[i];
        const Problem *problem = stage->operation->problem;
        trial->tests[i] = layer_case(stage->operation, 1);
        trial->tests[i].places[problem->extras.zeros[CKRT_B]].given = problem->scales[CKRT_B].zeros;
        stage->test = &trial->tests[i];
        tensors_describe(problem, stage->test, stage->tensors);
        trial->data[i] = data_make(arena, problem, stage->test, stage->tensors, PASS_RANDOM);
        stage->supply = data_supply(&trial->data[i]);
        for (uint32_t o = 0; o < problem->operand_count; ++o) {
            const Tensor *tensor = &stage->tensors[o];
            if (problem->operands[o].strided && (tensor->purpose == FOR_FACTOR || !whole_scales)) {
                stage->live[o].lines = lines_of_experts(trial, tensor);
            }
        }
    }
    const ckrt_status status = layer_place_weights(&trial->stage);
    for (int i = 0; i < CKRT_PRODUCTS; ++i) {
        memcpy(trial->stage.problem.products[i].scalars, trial->data[i].scalars,
               sizeof trial->data[i].scalars);
    }
    return status;
}
