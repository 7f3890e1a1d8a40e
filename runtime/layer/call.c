/* Checks a layer's call, and makes its two products of it. */
#include "layer/layer.h"

#include <inttypes.h>

static ckrt_status check_routing(const ckrt_layer *layer, const ckrt_layer_problem *problem) {
    if ((problem->ids.data != NULL) == (problem->ids64.data != NULL)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "set either ids, of int32_t, or ids64, of int64_t");
    }
    if (problem->expert_map != NULL &&
        (problem->global_experts <= 0 || problem->global_experts > INT32_MAX)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "global_experts is %" PRId64 "; set it to the length of expert_map",
                         problem->global_experts);
    }
    if (problem->expert_map == NULL && problem->global_experts != 0 &&
        problem->global_experts != layer->experts) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "global_experts is %" PRId64 ", but %s has %" PRIu32
                         " experts; expert_map must say which those are",
                         problem->global_experts, layer->name, layer->experts);
    }
    return CKRT_OK;
}

static ckrt_status take_routing(ckrt_layer_call *call) {
    const ckrt_layer *layer = &call->products->layer;
    ckrt_layer_problem *problem = &call->problem;
    ckrt_tensor map = {.data = problem->expert_map};
    const struct {
        ckrt_matrix matrix;
        ckrt_tensor *tensor;
        bool optional;
    } inputs[] = {
        {{"weights", problem->tokens, layer->top_k, sizeof(float)}, &problem->weights, false},
        {{"ids", problem->tokens, layer->top_k, sizeof(int32_t)}, &problem->ids, true},
        {{"ids64", problem->tokens, layer->top_k, sizeof(int64_t)}, &problem->ids64, true},
        {{"shared_weights", problem->tokens, layer->shared_experts, sizeof(float)},
         &problem->shared_weights,
         true},
        {{"expert_map", 1, problem->global_experts, sizeof(int32_t)}, &map, true},
    };
    ckrt_status status = check_routing(layer, problem);
    for (size_t i = 0; status == CKRT_OK && i < CKRT_COUNT_OF(inputs); ++i) {
        if (!inputs[i].optional || inputs[i].tensor->data != NULL) {
            status = ckrt_take_matrix(inputs[i].matrix, inputs[i].tensor, &call->touched);
        }
    }
    return status;
}

static void connect_product(ckrt_layer_call *call, uint32_t number) {
    const ckrt_operation *product = &call->products[number];
    ckrt_tensor *tensors = call->problem.products[number].tensors;
    void *const *parts = call->parts;
    for (uint32_t i = 0; i < product->operand_count; ++i) {
        if (!product->operands[i].strided) {
            const bool counts = product->operands[i].form == CKRT_FORM_PER_GROUP;
            tensors[i] = (ckrt_tensor){.data = counts ? parts[CKRT_PART_ROWS] : NULL};
        }
    }
    const void *quantized = parts[ckrt_part_of(number, CKRT_PART_A)];
    tensors[CKRT_A] = quantized != NULL ? (ckrt_tensor){.data = quantized}
                      : number == 0     ? call->problem.x
                                        : (ckrt_tensor){.data = parts[CKRT_PART_C]};
    tensors[CKRT_C].data = parts[ckrt_part_of(number, CKRT_PART_C)];
    if (ckrt_layer_quantizes(product)) {
        tensors[product->prepare[CKRT_A].partner].data =
            parts[ckrt_part_of(number, CKRT_PART_A_SCALE)];
    }
    if (number == 0) {
        tensors[product->operands[CKRT_A].index].data = parts[CKRT_PART_A_INDEX];
    }
    if (product->layer.c_scale != 0) {
        tensors[product->layer.c_scale].data = parts[ckrt_part_of(1, CKRT_PART_A_SCALE)];
    }
}

/* Where no stride is given, each expert's tensor follows the last one's. */
static ckrt_status stack_experts(ckrt_layer_call *call, uint32_t number) {
    const ckrt_operation *product = &call->products[number];
    ckrt_problem *problem = &call->problem.products[number];
    ckrt_problem alone = *problem;
    alone.batch = 1;
    if (ckrt_resolve(product, &alone) != CKRT_OK) {
        alone = *problem;
        alone.batch = 1;
        return ckrt_refuse_product(product, number, alone, CKRT_BAD_ARGUMENT);
    }
    const ckrt_size size = ckrt_size_of(product, &alone);
    for (uint32_t i = 0; i < product->operand_count; ++i) {
        if (product->operands[i].strided && problem->tensors[i].stride == 0) {
            const ckrt_lines lines = ckrt_lines_of(&product->operands[i], &size);
            const ckrt_tensor *resolved = &alone.tensors[i];
            problem->tensors[i].stride =
                (int64_t)ckrt_max(ckrt_times((uint64_t)lines.outer, (uint64_t)resolved->ld),
                                  ckrt_times((uint64_t)lines.inner, (uint64_t)resolved->step));
        }
    }
    return CKRT_OK;
}

static ckrt_status take_weights(ckrt_layer_call *call, uint32_t number) {
    const ckrt_operation *product = &call->products[number];
    connect_product(call, number);
    ckrt_status status = stack_experts(call, number);
    if (status != CKRT_OK) {
        return status;
    }
    ckrt_problem resolved = call->problem.products[number];
    status = ckrt_resolve(product, &resolved);
    if (status != CKRT_OK) {
        return ckrt_refuse_product(product, number, call->problem.products[number], status);
    }
    ckrt_layer_memory *touched = &call->touched;
    for (uint32_t i = 0; i < product->operand_count; ++i) {
        if (product->operands[i].strided && resolved.tensors[i].data != NULL) {
            touched->items[touched->count].name = product->operands[i].name;
            touched->items[touched->count].product = 1 + number;
            touched->items[touched->count++].region = ckrt_operand_region(product, &resolved, i);
        }
    }
    return CKRT_OK;
}

/* The tokens have all been read by the time that `out` is written, so it may overlap them. */
static ckrt_status take_tokens(ckrt_layer_call *call, ckrt_matrix x, size_t workspace_bytes) {
    ckrt_layer_problem *problem = &call->problem;
    ckrt_layer_memory *touched = &call->touched;
    ckrt_matrix out = x;
    out.name = "out";
    out.element_bytes = call->products[1].operands[CKRT_C].element_bits / 8;
    ckrt_status status = ckrt_take_matrix(out, &problem->out, touched);
    const uint32_t written = touched->count - 1;
    status = status == CKRT_OK ? ckrt_check_apart(touched, written, written) : status;
    if (status == CKRT_OK && problem->add.data != NULL) {
        out.name = "add";
        status = ckrt_take_matrix(out, &problem->add, touched);
        if (status == CKRT_OK &&
            (problem->add.data != problem->out.data || problem->add.ld != problem->out.ld) &&
            ckrt_regions_overlap(&touched->items[written].region,
                                 &touched->items[written + 1].region)) {
            return ckrt_fail(CKRT_BAD_ARGUMENT, "add overlaps out, but is not exactly out");
        }
    }
    status = status == CKRT_OK ? ckrt_take_matrix(x, &problem->x, touched) : status;
    if (status == CKRT_OK) {
        status = ckrt_take_matrix((ckrt_matrix){"workspace", 1, (int64_t)workspace_bytes, 1},
                                  &(ckrt_tensor){.data = problem->workspace}, touched);
    }
    return status == CKRT_OK ? ckrt_check_apart(touched, touched->count - 1, touched->count - 1)
                             : status;
}

static ckrt_routing routing_of(const ckrt_layer_call *call) {
    const ckrt_layer_problem *problem = &call->problem;
    return (ckrt_routing){
        .ids = problem->ids.data,
        .ids64 = problem->ids64.data,
        .expert_map = problem->expert_map,
        .rows = call->parts[CKRT_PART_ROWS],
        .a_index = call->parts[CKRT_PART_A_INDEX],
        .places = call->parts[CKRT_PART_PLACES],
        .counts = call->parts[CKRT_PART_COUNTS],
        .weights = problem->weights.data,
        .shared_weights = problem->shared_weights.data,
        .results = call->parts[ckrt_part_of(1, CKRT_PART_C)],
        .add = problem->add.data,
        .out = (void *)problem->out.data,
        .ld_ids = problem->ids.data != NULL ? problem->ids.ld : problem->ids64.ld,
        .ld_weights = problem->weights.ld,
        .ld_shared_weights = problem->shared_weights.ld,
        .ld_add = problem->add.ld,
        .ld_out = problem->out.ld,
        .tokens = problem->tokens,
        .global_experts =
            problem->expert_map != NULL ? problem->global_experts : call->products->layer.experts,
    };
}

/* Whatever a product could refuse is tried here, since a refused call enqueues nothing. */
static ckrt_status check_layer_call(ckrt_layer_call *call) {
    const ckrt_operation *first = call->products;
    const ckrt_matrix x = {"x", call->problem.tokens, first->fixed[CKRT_K],
                           ckrt_layer_quantizes(first) ? 2
                                                       : first->operands[CKRT_A].element_bits / 8};
    size_t workspace_bytes = 0;
    ckrt_status status = ckrt_take_matrix(x, &call->problem.x, &call->touched);
    call->touched.count = 0; /* It is listed again after `out`. */
    status = status == CKRT_OK ? take_routing(call) : status;
    status = status == CKRT_OK ? ckrt_place_parts(call, &workspace_bytes) : status;
    for (uint32_t i = 0; status == CKRT_OK && i < CKRT_PRODUCTS; ++i) {
        status = take_weights(call, i);
    }
    status = status == CKRT_OK ? take_tokens(call, x, workspace_bytes) : status;
    for (uint32_t i = 0; status == CKRT_OK && i < CKRT_PRODUCTS; ++i) {
        const char *name = NULL;
        const ckrt_problem *product = &call->problem.products[i];
        status = ckrt_kernel_name(call->library, call->index + i, product, &name);
        status = status == CKRT_OK ? status : ckrt_refuse_product(&first[i], i, *product, status);
    }
    return status;
}

ckrt_status ckrt_begin_layer(ckrt_library *library, uint32_t operation,
                             const ckrt_layer_problem *problem, ckrt_layer_call *call) {
    call->library = library;
    call->index = operation;
    call->problem = *problem;
    call->touched.count = 0;
    ckrt_status status = ckrt_find_layer(library, operation, &call->products);
    status = status == CKRT_OK ? ckrt_size_layer(call->products, &call->problem) : status;
    if (status != CKRT_OK || problem->tokens == 0) {
        return status;
    }
    status = check_layer_call(call);
    if (status == CKRT_OK) {
        call->routing = routing_of(call);
    }
    return status;
}
