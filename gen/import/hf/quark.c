/* The settings that AMD's Quark exports. */
#include "import/hf/methods.h"

#include <string.h>

static const char *type_of(HfSettings tensor) {
    static const char *const types[][2] = {
        {"fp8_e4m3", "e4m3"}, {"fp8_e5m2", "e5m2"}, {"fp6_e2m3", "e2m3"}, {"fp6_e3m2", "e3m2"},
        {"fp4", "fp4"},       {"int8 uint8", "i8"}, {"int4 uint4", "i4"}};
    const char *name = hf_text(tensor, "dtype", "");
    for (size_t i = 0; i < COUNT_OF(types); ++i) {
        if (import_among(name, types[i][0])) {
            if (*name == 'u') {
                import_remark(tensor.importer, "Subtract 8 from uint4, and 128 from uint8: from "
                                               "the values and from their zero points.");
            }
            return types[i][1];
        }
    }
    hf_unsupported(tensor, "dtype", "ckgen has no such type");
    return "i8";
}

static ImportedInput read_input(HfSettings tensor, const char *usual_type) {
    hf_check_members(tensor,
                     "dtype is_dynamic qscheme ch_axis group_size block_size symmetric "
                     "round_method scale_type zero_point_type scale_format "
                     "scale_calculation_mode observer_cls enable_buffer_reuse max_input_numel");
    const char *scheme = hf_text(tensor, "qscheme", "");
    const char *format = hf_text(tensor, "scale_format", "float32");
    ImportedInput input = {.type = type_of(tensor)};
    input.zeros = input.type[0] == 'i' &&
                  (!hf_flag(tensor, "symmetric", true) || *hf_text(tensor, "dtype", "") == 'u');
    if (import_among(scheme, "per_tensor per_channel")) {
        input.scale = import_among(scheme, "per_tensor") ? SCALE_TENSOR : SCALE_CHANNEL;
    } else if (import_among(scheme, "per_block")) {
        method_read_block(tensor, "block_size", &input);
    } else if (import_among(scheme, "per_group")) {
        input.k = hf_count(tensor, "group_size", HF_REQUIRED);
        input.scale = input.k == 32 && import_among(format, "e8m0") ? SCALE_MX : SCALE_GROUP;
        input.scale_type = usual_type;
    } else {
        hf_unsupported(tensor, "qscheme", "ckgen has no such scales");
    }
    if (import_among(format, "e8m0 e4m3")) {
        input.scale_type = import_among(format, "e8m0") ? "e8m0" : "e4m3";
    } else if (!import_among(format, "float32")) {
        hf_unsupported(tensor, "scale_format", "ckgen has no scales of that type");
    }
    return input;
}

/* NVFP4 has a second stage, which quantises the scales of the first under one for the tensor.
 * Returns whether that is there. */
static bool read_stages(HfSettings layer, const char *key, const char *usual_type,
                        ImportedInput *input, HfSettings *last) {
    const JsonValue *value = hf_find(layer, key);
    const bool is_list = value && value->kind == JSON_ARRAY && value->count > 0;
    *last = is_list ? (HfSettings){.importer = layer.importer,
                                   .object = &value->items[value->count - 1]}
                    : hf_object(layer, key);
    if (last->object) {
        *input = read_input(
            is_list ? (HfSettings){.importer = layer.importer, .object = value->items} : *last,
            usual_type);
    }
    if (!is_list || value->count == 1) {
        return false;
    }
    if (value->count > 2 || input->scale != SCALE_GROUP ||
        !hf_flag(*last, "is_scale_quant", false) ||
        !import_among(hf_text(*last, "dtype", ""), "fp8_e4m3") ||
        !import_among(hf_text(*last, "qscheme", ""), "per_tensor")) {
        hf_unsupported(layer, key, "of quantisation in stages, import knows only NVFP4's");
    }
    input->scale_type = "e4m3";
    return true;
}

/* The results of attention's inputs are quantised for the KV cache, which is no part of a product.
 */
static bool feeds_attention(const char *pattern) {
    const size_t size = strlen(pattern);
    return size >= strlen("k_proj") &&
           import_among(pattern + size - strlen("k_proj"), "q_proj k_proj v_proj");
}

static const Scheme *read_layer(HfSettings layer, const char *type) {
    hf_check_members(layer, "weight input_tensors output_tensors bias target_device");
    HfSettings weights;
    HfSettings activations;
    Scheme scheme = {0};
    scheme.global_scale = read_stages(layer, "weight", type, &scheme.b, &weights);
    const bool a_has_stages = read_stages(layer, "input_tensors", NULL, &scheme.a, &activations);
    scheme.global_scale |= a_has_stages;
    scheme.is_static = activations.object && !hf_flag(activations, "is_dynamic", false);
    if (hf_find(layer, "bias") ||
        (hf_find(layer, "output_tensors") && !feeds_attention(layer.object->key))) {
        hf_unsupported(layer, "bias output_tensors",
                       "import quantises only a module's input and its weights");
    }

    if (scheme.b.scale == SCALE_CHANNEL && hf_count(weights, "ch_axis", -1) != 0 &&
        hf_find(weights, "ch_axis")) {
        hf_unsupported(weights, "ch_axis", "a weight's channels are its outputs");
    }

    if (scheme.a.scale == SCALE_BLOCK ||
        (scheme.is_static && scheme.a.scale != SCALE_TENSOR && !a_has_stages)) {
        hf_unsupported(activations, "qscheme",
                       "the scales of activations are a tensor's, or are found for each token");
    }
    return method_finish(layer, scheme);
}

/* These leave their work in the weights. A rotation may also have to be applied to the activations.
 */
static void check_algorithms(HfSettings settings) {
    const JsonValue *list = hf_find(settings, "algo_config");
    const size_t count = !list ? 0 : list->kind == JSON_ARRAY ? list->count : 1;
    for (size_t i = 0; i < count; ++i) {
        const HfSettings algorithm = {.importer = settings.importer,
                                      .object = list->kind == JSON_ARRAY ? &list->items[i] : list};
        const char *name = hf_text(algorithm, "name", "");
        const bool reorders =
            hf_flag(algorithm, "desc_act", false) && !hf_flag(algorithm, "static_groups", true);
        if (reorders ||
            !import_among(name, "awq gptq gptaq qronos smooth smoothquant autosmoothquant")) {
            hf_unsupported(algorithm, "name", "it may rotate or reorder the activations");
        }
    }
}

void method_quark(HfSettings settings, Quantization *quantization) {
    hf_check_members(settings, "quant_method global_quant_config layer_quant_config "
                               "layer_type_quant_config exclude export algo_config "
                               "kv_cache_quant_config kv_cache_post_rope softmax_quant_spec "
                               "quant_mode version packed_modules_mapping");
    const JsonValue *layers = hf_object(settings, "layer_quant_config").object;
    const HfSettings by_class = hf_object(hf_object(settings, "layer_type_quant_config"), "Linear");
    const HfSettings usual =
        by_class.object ? by_class : hf_object(settings, "global_quant_config");
    Selection *selection = &quantization->quantised;
    if (!usual.object) {
        hf_unsupported(settings, "global_quant_config", "it says how the modules are quantised");
        return;
    }
    check_algorithms(settings);
    selection->rest = read_layer(usual, quantization->type);
    selection->targets.matching = MATCH_GLOB;
    for (size_t i = 0; layers && i < layers->count; ++i) {
        const HfSettings layer = {.importer = settings.importer, .object = &layers->items[i]};
        patterns_add(settings.importer, &selection->targets, layer.object->key,
                     layer.object->key_at, read_layer(layer, quantization->type));
    }
    method_ignore(settings, "exclude", MATCH_GLOB, selection);
}
