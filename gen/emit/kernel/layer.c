/* The values for templates/layer. */
#include "emit/kernel/layer.h"

#include "emit/kernel/numbers.h"
#include "plan/passes.h"

static void set_combiner(Value *root, const Target *target, const Helper *helper) {
    enum { MOST_AT_ONCE = 12 };
    const ElementType *real = type_get(helper->type->bits == 64 ? TYPE_F64 : TYPE_F32);
    const int slots = layer_slots(helper->layer);
    Numbers numbers = {.decoded = numbers_bit(helper->type)};
    numbers_round(&numbers, real, helper->type);
    emit_numbers(root, target, &numbers);
    emit_type(root, "real", target, real);
    emit_type(root, "type", target, helper->type);
    value_set_int(root, "vector", low_bit(helper->layer->hidden | chunk_elements(helper->type)));
    value_set_int(root, "at_once", ceil_div(slots, ceil_div(slots, MOST_AT_ONCE)));
}

const char *emit_layer_helper(Value *root, const Target *target, const Helper *helper) {
    const Layer *layer = helper->layer;
    Value *record = value_set_record(root, "layer");
    value_set_int(record, "experts", layer->experts);
    value_set_int(record, "shared_experts", layer->shared_experts);
    value_set_int(record, "top_k", layer->top_k);
    value_set_int(record, "hidden", layer->hidden);
    if (helper->job == CKRT_LAYER_COMBINER) {
        set_combiner(root, target, helper);
        return "layer/combine.tpl";
    }
    if (helper->job == CKRT_LAYER_ROUTER) {
        const unsigned logits = numbers_bit(type_get(TYPE_BF16)) | numbers_bit(type_get(TYPE_F16));
        emit_numbers(root, target, &(Numbers){.decoded = logits});
        value_set_int(root, "most_experts", CKRT_MAX_EXPERTS);
        return "layer/route.tpl";
    }
    int bits = 1;
    while (layer_groups(layer) >> bits != 0) {
        ++bits;
    }
    value_set_int(root, "bucket_bits", bits);
    return "layer/sort.tpl";
}
