/* A layer against its products, with the host doing all that lies around them. */
#include "verify/layer.h"

#include "device/format.h"
#include "layer/layer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The slots in the order of their experts. */
typedef struct Sorted {
    int32_t *rows; /* of each expert, and then their sum */
    int32_t *a_index, *places;
    int64_t slots;
} Sorted;

static Sorted sort_on_host(Arena *arena, const Traffic *traffic, int64_t tokens) {
    const int groups = layer_groups(traffic->layer);
    const int64_t each = layer_slots(traffic->layer);
    const size_t slots = (size_t)(tokens * each);
    const Sorted sorted = {ARENA_NEW(arena, int32_t, (size_t)groups + 1),
                           ARENA_NEW(arena, int32_t, slots), ARENA_NEW(arena, int32_t, slots),
                           tokens * each};
    int64_t *experts = ARENA_NEW(arena, int64_t, slots);
    for (int64_t slot = 0; slot < sorted.slots; ++slot) {
        experts[slot] = traffic_expert(traffic, slot / each, slot % each);
        sorted.a_index[slot] = sorted.places[slot] = -1;
    }
    for (int expert = 0; expert < groups; ++expert) {
        for (int64_t slot = 0; slot < sorted.slots; ++slot) {
            if (experts[slot] == expert) {
                ++sorted.rows[expert];
                sorted.places[slot] = sorted.rows[groups]++;
                sorted.a_index[sorted.places[slot]] = (int32_t)(slot / each);
            }
        }
    }
    return sorted;
}

static const char *last_error(const LayerTrial *trial) {
    return arena_format(trial->arena, "%s", ckrt_last_error());
}

static const char *compare_list(const LayerTrial *trial, const char *name, void *address,
                                const int32_t *expected, int64_t count) {
    int32_t *got = ARENA_NEW(trial->arena, int32_t, (size_t)count);
    if (DEVICE_CALL(&trial->stage.context->device, download, got, address,
                    (size_t)count * sizeof *got) != CKRT_OK) {
        return last_error(trial);
    }
    for (int64_t i = 0; i < count; ++i) {
        if (got[i] != expected[i]) {
            return arena_format(trial->arena,
                                "the sorter's %s[%" PRId64 "] is %" PRId32 "; expected %" PRId32,
                                name, i, got[i], expected[i]);
        }
    }
    return NULL;
}

const char *layer_check_sorter(LayerTrial *trial, Routing routing, int64_t tokens) {
    LayerStage *stage = &trial->stage;
    DeviceContext *context = stage->context;
    Traffic traffic = {
        stage->layer, routing, (uint64_t)tokens, {.count = stage->layer->experts}, 0};
    traffic.experts.items = ARENA_NEW(trial->arena, int64_t, (size_t)traffic.experts.count);
    for (int64_t i = 0; i < traffic.experts.count; ++i) {
        traffic.experts.items[i] = i;
    }
    LayerCall call = traffic_call(&traffic, tokens);
    call.unfilled[LAYER_X] = call.unfilled[LAYER_ADD] = call.unfilled[LAYER_OUT] = true;
    ckrt_layer_call begun;
    if (layer_place_call(stage, &call) != CKRT_OK ||
        ckrt_begin_layer(context->library, stage->operation, &stage->problem, &begun) != CKRT_OK ||
        ckrt_take_step(&begun, CKRT_STEP_SORT, NULL) != CKRT_OK ||
        device_finish(&context->device) != CKRT_OK) {
        return last_error(trial);
    }
    const Sorted sorted = sort_on_host(trial->arena, &traffic, tokens);
    const ckrt_routing *got = &begun.routing;
    const char *fault =
        compare_list(trial, "rows", got->rows, sorted.rows, layer_groups(stage->layer) + 1);
    fault =
        fault ? fault : compare_list(trial, "a_index", got->a_index, sorted.a_index, sorted.slots);
    return fault ? fault : compare_list(trial, "places", got->places, sorted.places, sorted.slots);
}

/* The products, launched by hand. Once a call has failed, the others do nothing. */
typedef struct Composer {
    LayerTrial *trial;
    const LayerCall *call;
    Sorted sorted;
    void *allocations[16];
    size_t count;
    ckrt_status status;
} Composer;

static void *on_device(Composer *composer, const void *bytes, size_t size) {
    Device *device = &composer->trial->stage.context->device;
    void **address = &composer->allocations[composer->count++];
    if (composer->status == CKRT_OK) {
        composer->status = device_allocate(device, size + 1, address);
    }
    if (composer->status == CKRT_OK && bytes) {
        composer->status = DEVICE_CALL(device, upload, *address, bytes, size);
    }
    return *address;
}

static void *on_host(Composer *composer, const void *address, size_t size) {
    void *bytes = ARENA_NEW(composer->trial->arena, char, size + 1);
    if (composer->status == CKRT_OK) {
        composer->status = DEVICE_CALL(&composer->trial->stage.context->device, download, bytes,
                                       (void *)address, size);
    }
    return bytes;
}

/* Takes so many rows of bf16 from the device, and gives the product its A and the scales. */
static void quantize_on_host(Composer *composer, uint32_t number, ckrt_tensor source, int64_t rows,
                             const Tensor *tensors, ckrt_problem *call) {
    const LayerStage *stage = &composer->trial->stage;
    const int scales = stage->products[number].operation->problem->extras.scales[CKRT_A];
    const int64_t k = call->extent[CKRT_K];
    const size_t sizes[] = {(size_t)tensor_bytes(&tensors[CKRT_A]),
                            (size_t)tensor_bytes(&tensors[scales])};
    const int64_t elements = rows ? (rows - 1) * (source.ld ? source.ld : k) + k : 0;
    const ckrt_quantize_args args = {.size = sizeof args,
                                     .m = rows,
                                     .k = k,
                                     .source = on_host(composer, source.data, (size_t)elements * 2),
                                     .ld_source = source.ld,
                                     .a = ARENA_NEW(composer->trial->arena, char, sizes[0]),
                                     .a_narrow_scale =
                                         ARENA_NEW(composer->trial->arena, char, sizes[1]),
                                     .fp8_form = call->fp8_form};
    if (composer->status == CKRT_OK) {
        composer->status =
            ckrt_quantize_host(&stage->context->built->table, stage->operation + number, &args);
    }
    call->tensors[CKRT_A] = (ckrt_tensor){.data = on_device(composer, args.a, sizes[0])};
    call->tensors[scales].data = on_device(composer, args.a_narrow_scale, sizes[1]);
}

/* `input` is the product's A and its scales, and becomes its C and theirs. */
static void multiply_by_hand(Composer *composer, uint32_t number, ckrt_tensor input[2]) {
    const LayerStage *stage = &composer->trial->stage;
    const Stage *product = &stage->products[number];
    const Problem *problem = product->operation->problem;
    const Extras *extras = &problem->extras;
    const Sorted *sorted = &composer->sorted;
    const int groups = layer_groups(stage->layer);
    const Case test = layer_case(product->operation, composer->call->tokens);
    Tensor tensors[CKRT_MAX_OPERANDS];
    tensors_describe(problem, &test, tensors);
    ckrt_problem call = product->call;
    call.extent[CKRT_M] = sorted->slots;
    memcpy(call.scalars, composer->trial->data[number].scalars, sizeof call.scalars);
    call.tensors[CKRT_A] = input[0];
    if (input[1].data) {
        call.tensors[extras->scales[CKRT_A]] = input[1];
    } else if (extras->scales[CKRT_A]) {
        quantize_on_host(composer, number, input[0],
                         number == 0 ? composer->call->tokens : sorted->rows[groups], tensors,
                         &call);
    }
    call.tensors[extras->counts].data = on_device(composer, sorted->rows, (size_t)groups * 4);
    if (number == 0) {
        call.tensors[extras->a_index].data =
            on_device(composer, sorted->a_index, (size_t)sorted->slots * 4);
    }
    const int outputs[] = {CKRT_C, extras->c_scale};
    for (int i = 0; i < 2; ++i) {
        input[i] = (ckrt_tensor){0};
        if (outputs[i]) {
            input[i].data = on_device(composer, NULL, (size_t)tensor_bytes(&tensors[outputs[i]]));
            call.tensors[outputs[i]] = input[i];
        }
    }
    ckrt_library *library = stage->context->library;
    if (composer->status == CKRT_OK) {
        composer->status =
            ckrt_workspace(library, stage->operation + number, &call, &call.workspace_bytes);
    }
    call.workspace = on_device(composer, NULL, call.workspace_bytes);
    if (composer->status == CKRT_OK) {
        composer->status = ckrt_launch(library, stage->operation + number, &call, NULL);
    }
    if (composer->status == CKRT_OK) {
        composer->status = device_finish(&stage->context->device);
    }
}

static double input_of(const Composer *composer, LayerField field, int64_t row, int64_t column) {
    const LayerCall *call = composer->call;
    const OperationPlan *products = composer->trial->stage.products->operation;
    return format_round(layer_matrix(products, call, field).type,
                        call->value(call->context, field, row, column));
}

static double combine_on_host(const Composer *composer, const ElementType *type,
                              const void *results, int64_t token, int64_t column) {
    const Layer *layer = composer->trial->stage.layer;
    const bool *given = composer->call->given;
    double sum = given[LAYER_ADD] ? input_of(composer, LAYER_ADD, token, column) : 0;
    for (int64_t slot = 0; slot < layer_slots(layer); ++slot) {
        const int64_t row = composer->sorted.places[token * layer_slots(layer) + slot];
        if (row < 0) {
            continue;
        }
        const double weight =
            slot < layer->top_k ? input_of(composer, LAYER_WEIGHTS, token, slot)
            : given[LAYER_SHARED_WEIGHTS]
                ? input_of(composer, LAYER_SHARED_WEIGHTS, token, slot - layer->top_k)
                : 1;
        const double result =
            format_decode(type, format_get(type, results, row * layer->hidden + column));
        sum = type->bits == 64 ? fma(weight, result, sum)
                               : fmaf((float)weight, (float)result, (float)sum);
    }
    return format_round(type, sum);
}

/* A comparison of NaN with NaN would show nothing, so most of the output has to be finite. */
static const char *compare_tokens(const Composer *composer, const ElementType *type,
                                  const void *results, const void *out) {
    Arena *arena = composer->trial->arena;
    const LayerCall *call = composer->call;
    const int64_t ld = composer->trial->stage.layer->hidden + call->gap;
    int64_t finite = 0;
    for (int64_t i = 0; i < call->tokens * ld; ++i) {
        const int64_t column = i % ld - call->gap;
        const double got = format_decode(type, format_get(type, out, i));
        const double expected =
            column < 0 ? NAN : combine_on_host(composer, type, results, i / ld, column);
        if (got != expected && !(isnan(got) && isnan(expected))) {
            return column < 0
                       ? arena_format(arena,
                                      "a stray write changed the gap before row %" PRId64 " of out",
                                      i / ld)
                       : arena_format(arena,
                                      "out[%" PRId64 ", %" PRId64
                                      "] is %.9g, but its products give %.9g",
                                      i / ld, column, got, expected);
        }
        finite += column < 0 || isfinite(got);
    }
    return 2 * finite > call->tokens * ld
               ? NULL
               : "most of the output is not finite on these inputs, so it shows nothing";
}

/* Integers that no scale brings near 1 would make a gate's product overflow f16. */
static int weight_binades(const Problem *problem) {
    const ElementType *type = problem->types[CKRT_B];
    return type->exponent_bits || problem->scales[CKRT_B].kind != SCALE_NONE ? 0 : type->bits - 1;
}

const char *layer_check_result(LayerTrial *trial, Routing routing, int64_t tokens) {
    LayerStage *stage = &trial->stage;
    DeviceContext *context = stage->context;
    const Traffic traffic = {stage->layer, routing, (uint64_t)tokens, trial->experts,
                             weight_binades(stage->products->operation->problem)};
    const LayerCall call = traffic_call(&traffic, tokens);
    unsigned char *out = NULL;
    if (layer_place_call(stage, &call) != CKRT_OK ||
        ckrt_layer_launch(context->library, stage->operation, &stage->problem, NULL) != CKRT_OK ||
        device_finish(&context->device) != CKRT_OK ||
        layer_fetch(stage, &call, LAYER_OUT, &out) != CKRT_OK) {
        free(out);
        return last_error(trial);
    }
    Composer composer = {trial, &call, .sorted = sort_on_host(trial->arena, &traffic, tokens)};
    ckrt_tensor passed[2] = {stage->problem.x};
    for (uint32_t number = 0; number < CKRT_PRODUCTS; ++number) {
        multiply_by_hand(&composer, number, passed);
    }
    const ElementType *type = layer_matrix(stage->products->operation, &call, LAYER_OUT).type;
    const int64_t elements =
        composer.sorted.rows[layer_groups(stage->layer)] * stage->layer->hidden;
    const void *results = on_host(&composer, passed[0].data, (size_t)format_bytes(type, elements));
    const char *fault = composer.status == CKRT_OK ? compare_tokens(&composer, type, results, out)
                                                   : last_error(trial);
    for (size_t i = 0; i < composer.count; ++i) {
        device_release(&context->device, composer.allocations[i]);
    }
    free(out);
    return fault;
}
