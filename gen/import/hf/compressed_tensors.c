/* The settings of the compressed-tensors library, which llm-compressor writes. */
#include "import/hf/methods.h"

#include <ctype.h>
#include <string.h>

static const char *type_of(HfSettings tensor) {
    const int64_t bits = hf_count(tensor, "num_bits", 8);
    const char *type = hf_text(tensor, "type", "int");
    if (!import_among(type, "int float")) {
        hf_unsupported(tensor, "type", "import knows int and float");
    } else if (bits != 4 && bits != 8) {
        hf_unsupported(tensor, "num_bits", "import knows 4 and 8");
    }
    return import_among(type, "int") ? (bits == 4 ? "i4" : "i8") : bits == 4 ? "fp4" : "e4m3";
}

static void read_groups(HfSettings tensor, const char *format, const char *usual_type,
                        ImportedInput *input) {
    const char *stored =
        hf_text(tensor, "scale_dtype", strncmp(format, "mxfp", 4) == 0 ? "torch.uint8" : "");
    input->k = hf_count(tensor, "group_size", HF_REQUIRED);
    input->scale = SCALE_GROUP;
    input->scale_type = strstr(stored, "uint8") || strstr(stored, "e8m0") ? "e8m0"
                        : strstr(stored, "e4m3")                          ? "e4m3"
                        : strstr(stored, "bfloat16")                      ? "bf16"
                        : strstr(stored, "float16")                       ? "f16"
                        : *stored                                         ? NULL
                                                                          : usual_type;
    if (input->k == 32 && input->scale_type && strcmp(input->scale_type, "e8m0") == 0) {
        input->scale = SCALE_MX;
    }
}

/* Returns whether the tensor has a scale above those of its groups. */
static bool read_input(HfSettings tensor, const char *format, const char *usual_type,
                       ImportedInput *input) {
    hf_check_members(tensor, "num_bits type symmetric strategy group_size block_structure dynamic "
                             "actorder scale_dtype zp_dtype observer observer_kwargs");
    const JsonValue *size = hf_find(tensor, "group_size");
    const char *strategy = hf_text(tensor, "strategy",
                                   !size              ? "tensor"
                                   : size->number > 0 ? "group"
                                                      : "channel");
    *input = (ImportedInput){.type = type_of(tensor), .zeros = !hf_flag(tensor, "symmetric", true)};
    if (import_among(strategy, "tensor channel token")) {
        input->scale = import_among(strategy, "tensor") ? SCALE_TENSOR : SCALE_CHANNEL;
    } else if (import_among(strategy, "block")) {
        method_read_block(tensor, "block_structure", input);
    } else if (import_among(strategy, "group tensor_group")) {
        read_groups(tensor, format, import_among(strategy, "group") ? usual_type : "e4m3", input);
    } else {
        hf_unsupported(tensor, "strategy", "ckgen has no such scales");
    }
    return import_among(strategy, "tensor_group");
}

static const Scheme *read_group(HfSettings group, const char *format, const char *type) {
    hf_check_members(group, "targets weights input_activations output_activations format");
    const HfSettings weights = hf_object(group, "weights");
    const HfSettings activations = hf_object(group, "input_activations");
    const JsonValue *order = hf_find(weights, "actorder");
    const JsonValue *dynamic = hf_find(activations, "dynamic");
    Scheme scheme = {0};
    format = hf_text(group, "format", format);
    if (!hf_is_empty(hf_find(group, "output_activations"))) {
        hf_unsupported(group, "output_activations", "import does not quantise a module's result");
    }
    if (weights.object) {
        scheme.global_scale = read_input(weights, format, type, &scheme.b);
        scheme.reordered = scheme.b.scale == SCALE_GROUP && order && order->kind < JSON_ARRAY &&
                           import_among(order->text, "true group dynamic");
    }
    if (activations.object) {
        scheme.global_scale |= read_input(activations, format, NULL, &scheme.a);
        scheme.is_static = !dynamic || dynamic->kind != JSON_BOOL || dynamic->number == 0;
    }
    if (scheme.a.scale == SCALE_BLOCK ||
        (scheme.is_static && scheme.a.scale != SCALE_TENSOR && !scheme.global_scale)) {
        hf_unsupported(activations, "strategy",
                       "the scales of activations are a tensor's, or are found for each token");
    }
    return method_finish(group, scheme);
}

/* The class Linear stands for all modules that nothing else picks. */
static void add_targets(HfSettings settings, const Scheme *scheme, Selection *selection) {
    const JsonValue *targets = hf_value(settings, "targets", JSON_ARRAY);
    if (!targets) {
        hf_unsupported(settings, "targets", "it says which modules are meant");
    }
    for (size_t i = 0; targets && i < targets->count; ++i) {
        const JsonValue *target = &targets->items[i];
        if (target->kind == JSON_STRING && strcmp(target->text, "Linear") == 0) {
            selection->rest = scheme;
        } else if (target->kind == JSON_STRING && isupper((unsigned char)*target->text) &&
                   !strstr(target->text, "Embedding")) {
            diag_error(settings.importer->diag, target->at,
                       "cannot carry over the target %.100s: of classes, import knows only Linear",
                       target->text);
        } else {
            patterns_add_list(settings.importer, &selection->targets, target, scheme);
        }
    }
    patterns_sort(&selection->targets);
}

static void read_sparsity(HfSettings settings, Selection *selection) {
    static const Scheme sparse = {.sparse = true};
    const char *structure = hf_text(settings, "sparsity_structure", "unstructured");
    if (strcmp(structure, "2:4") != 0) {
        import_lose(settings.importer, hf_place(settings, "sparsity_structure"),
                    "sparsity that is not 2:4: the weights are multiplied as dense ones");
        return;
    }
    import_remark(settings.importer,
                  "With `sparse`, _pack_b compresses each weight from its dense form.");
    add_targets(settings, &sparse, selection);
    method_ignore(settings, "ignore", MATCH_WHOLE, selection);
}

void method_compressed_tensors(HfSettings settings, Quantization *quantization) {
    hf_check_members(settings,
                     "quant_method config_groups format ignore sparsity_config transform_config "
                     "kv_cache_scheme quantization_status global_compression_ratio version");
    const JsonValue *groups = hf_object(settings, "config_groups").object;
    const HfSettings sparsity = hf_object(settings, "sparsity_config");
    const char *format = hf_text(settings, "format", "");
    if (!hf_is_empty(hf_find(settings, "transform_config"))) {
        hf_unsupported(settings, "transform_config", "ckgen does not rotate activations");
    }
    if (strstr(format, "marlin")) {
        method_lose_storage(settings, "format");
    }
    for (size_t i = 0; groups && i < groups->count; ++i) {
        const HfSettings group = {.importer = settings.importer, .object = &groups->items[i]};
        add_targets(group, read_group(group, format, quantization->type), &quantization->quantised);
    }
    method_ignore(settings, "ignore", MATCH_WHOLE, &quantization->quantised);
    if (!hf_is_empty(sparsity.object)) {
        read_sparsity(sparsity, &quantization->sparse);
    }
}
