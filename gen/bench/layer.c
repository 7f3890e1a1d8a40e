#include "bench/layer.h"

#include "base/random.h"
#include "device/format.h"
#include "device/stopwatch.h"

#include <inttypes.h>

/* A GPU takes these in turn, so that a few tokens do not find their experts in a cache. */
enum { ROUTINGS = 8 };

typedef struct Timer {
    const BenchRequest *request;
    LayerTrial trial;
    Traffic traffic;
    ckrt_tensor ids[ROUTINGS];
} Timer;

static const int64_t *list_tokens(const BenchRequest *request, const Layer *layer,
                                  size_t each_range, size_t *count) {
    int64_t *tokens = NULL;
    *count = request->token_count;
    for (size_t i = 0; request->token_count == 0 && i < layer->token_count; ++i) {
        const size_t parts = range_size(layer->tokens[i]) > 1 ? (each_range + 1) / 2 : 1;
        for (size_t part = 0; part < parts; ++part) {
            const double share = ((double)part + random_share(request->seed, part)) / (double)parts;
            ARENA_PUSH(request->context.arena, tokens, *count,
                       range_at_share(layer->tokens[i], share));
        }
    }
    return tokens ? tokens : request->tokens;
}

/* Making up every expert's weights would take minutes, so the others get copies of the first's. */
static ckrt_status copy_weights(const LayerStage *stage) {
    ckrt_status status = CKRT_OK;
    for (int i = 0; i < CKRT_PRODUCTS; ++i) {
        const Stage *product = &stage->products[i];
        for (uint32_t o = 0; o < product->operation->problem->operand_count; ++o) {
            const Tensor *tensor = &product->tensors[o];
            const size_t size =
                (size_t)format_bytes(product->operation->problem->types[o], tensor->stride);
            char *first = product->buffers[o].address;
            for (int64_t plane = 1; status == CKRT_OK && tensor->present &&
                                    tensor->purpose == FOR_FACTOR && plane < stage->layer->experts;
                 ++plane) {
                status = DEVICE_CALL(&stage->context->device, copy, first + (size_t)plane * size,
                                     first, size);
            }
        }
    }
    return status;
}

static ckrt_status enqueue_layer(void *context, int index) {
    Timer *timer = context;
    LayerStage *stage = &timer->trial.stage;
    stage->problem.ids = timer->ids[index % ROUTINGS];
    return ckrt_layer_launch(stage->context->library, stage->operation, &stage->problem,
                             stage->context->device.stream);
}

static ckrt_status measure_layer(Timer *timer, const LayerCall *call, LayerTiming *timing) {
    enum { LEAST_ROUNDS = 5 };
    Device *device = &timer->trial.stage.context->device;
    void *allocations[ROUTINGS] = {0};
    ckrt_status status = CKRT_OK;
    for (int i = 0; status == CKRT_OK && i < ROUTINGS; ++i, ++timer->traffic.seed) {
        status =
            layer_upload(&timer->trial.stage, call, LAYER_IDS, &allocations[i], &timer->ids[i]);
    }
    Runner runner = {0};
    status = status == CKRT_OK ? stopwatch_capture(device, enqueue_layer, timer, ROUTINGS, &runner)
                               : status;
    if (status == CKRT_OK) {
        status = stopwatch_compare(device, (Runner *[]){&runner}, 1, LEAST_ROUNDS,
                                   timer->request->limits.seconds);
    }
    timing->us = runner.median_us;
    stopwatch_release(device, &runner);
    for (int i = 0; i < ROUTINGS; ++i) {
        device_release(device, allocations[i]);
    }
    return status;
}

static ckrt_status simulate_step(const LayerTrial *trial, const ckrt_layer_call *call,
                                 ckrt_step step, double *us) {
    Device *device = &trial->stage.context->device;
    ckrt_status status = device_set_simulator(device, "CKSIM_TIMING", us ? "1" : "0");
    device_take_counters(device, trial->arena);
    status = status == CKRT_OK ? ckrt_take_step(call, step, NULL) : status;
    status = status == CKRT_OK ? device_finish(device) : status;
    if (us) {
        *us =
            counters_get(device_take_counters(device, trial->arena), "modelled_nanoseconds") / 1e3;
    }
    device_set_simulator(device, "CKSIM_TIMING", "0");
    return status;
}

/* The model computes nothing, but each step needs what the sorter really gives. */
static ckrt_status model_layer(const LayerTrial *trial, LayerTiming *timing) {
    const LayerStage *stage = &trial->stage;
    ckrt_layer_call call;
    ckrt_status status =
        ckrt_begin_layer(stage->context->library, stage->operation, &stage->problem, &call);
    for (ckrt_step step = 0; status == CKRT_OK && step < CKRT_STEPS; ++step) {
        if (step <= CKRT_STEP_SORT + 1) {
            status = simulate_step(trial, &call, CKRT_STEP_SORT, NULL);
        }
        status =
            status == CKRT_OK ? simulate_step(trial, &call, step, &timing->step_us[step]) : status;
        timing->us += timing->step_us[step];
    }
    return status;
}

static ckrt_status time_layer(Timer *timer, bool modelled, LayerTiming *timing) {
    LayerStage *stage = &timer->trial.stage;
    timer->traffic.routing = timing->routing;
    timer->traffic.seed = random_at(timer->request->seed, (uint64_t)timing->tokens);
    LayerCall call = traffic_call(&timer->traffic, timing->tokens);
    call.unfilled[LAYER_OUT] = true;
    call.unfilled[LAYER_X] = modelled;
    for (uint32_t i = 0; i < CKRT_PRODUCTS; ++i) {
        const Case test = layer_case(stage->products[i].operation, timing->tokens);
        uint32_t kernel = 0;
        if (case_select(stage->context->plan, stage->operation + i, &test,
                        stage->context->device.ckrt.cus, &kernel)) {
            timing->kernels[i] = stage->context->plan->kernels[kernel]->entry.name;
        }
    }
    const ckrt_status status = layer_place_call(stage, &call);
    return status != CKRT_OK ? status
           : modelled        ? model_layer(&timer->trial, timing)
                             : measure_layer(timer, &call, timing);
}

/* On a GPU, a wrong layer gets no time. */
static Status prepare_layer(Timer *timer, DeviceContext *context, uint32_t operation,
                            int64_t tokens, bool modelled) {
    const ContextRequest *request = &timer->request->context;
    LayerTrial *trial = &timer->trial;
    if (layer_trial_begin(trial, context, request->arena, operation, 1, true) != CKRT_OK ||
        (!modelled && copy_weights(&trial->stage) != CKRT_OK)) {
        diag_error(request->diag, NOWHERE, "cannot place the weights: %s", ckrt_last_error());
        return STATUS_NO_TOOL;
    }
    Indices *all = &trial->experts;
    all->items = ARENA_NEW(request->arena, int64_t, (size_t)trial->stage.layer->experts);
    for (all->count = 0; all->count < trial->stage.layer->experts; ++all->count) {
        all->items[all->count] = all->count;
    }
    timer->traffic = (Traffic){.layer = trial->stage.layer, .experts = *all};
    const char *fault = modelled ? NULL : layer_check_result(trial, ROUTING_SKEWED, tokens);
    if (fault) {
        diag_error(request->diag, NOWHERE, "%s is wrong: %s", trial->stage.layer->name, fault);
    }
    return fault ? STATUS_WRONG : STATUS_DONE;
}

Status bench_layer(const BenchRequest *request, DeviceContext *context, uint32_t operation,
                   size_t each_range, BenchReport *report) {
    enum { MOST_CHECKED_TOKENS = 64 };
    Arena *arena = request->context.arena;
    const Layer *layer = context->plan->operations[operation].operation->layer;
    size_t count = 0;
    const int64_t *listed = list_tokens(request, layer, each_range, &count);
    int64_t *tokens = ARENA_NEW(arena, int64_t, count + 1);
    for (size_t i = 0; i < count; ++i) {
        tokens[i] = listed[i];
    }
    tokens[count] = least(tokens[0], MOST_CHECKED_TOKENS);
    Status status = layer_load(&request->context, context, operation, tokens, count + 1);
    if (status != STATUS_DONE) {
        return status;
    }
    report->compiler = context->built->compiler;
    Timer timer = {.request = request};
    status = prepare_layer(&timer, context, operation, tokens[count], report->modelled);
    bench_print_layer_heading(request, report, layer);
    for (size_t i = 0; status == STATUS_DONE && i < 2 * count; ++i) {
        LayerTiming timing = {layer, tokens[i / 2],
                              .routing = i % 2 ? ROUTING_SKEWED : ROUTING_EVEN};
        if (time_layer(&timer, report->modelled, &timing) != CKRT_OK) {
            diag_error(request->context.diag, NOWHERE, "cannot time %" PRId64 " tokens: %s",
                       timing.tokens, ckrt_last_error());
            status = STATUS_NO_TOOL;
        } else {
            ARENA_PUSH(arena, report->layers, report->layer_count, timing);
            bench_print_layer(request, report, &timing);
        }
    }
    layer_close(&timer.trial.stage);
    context_unload(context);
    return status;
}
