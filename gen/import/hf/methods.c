/* What the readers share, the methods that name a whole scheme in a word, and the choice of one. */
#include "import/hf/methods.h"

#include <string.h>

static bool is_own_fp8(const ImportedInput *input) {
    return input->type && strcmp(input->type, "e4m3") == 0 && input->scale != SCALE_MX;
}

const Scheme *method_finish(HfSettings settings, Scheme scheme) {
    ImportedInput *a = &scheme.a;
    ImportedInput *b = &scheme.b;
    if (a->scale == SCALE_GROUP && b->scale == SCALE_BLOCK && a->k == b->k) {
        a->scale = SCALE_BLOCK;
    }
    if (a->scale == SCALE_GROUP && b->scale == SCALE_GROUP && a->k != b->k) {
        diag_error(settings.importer->diag, hf_place(settings, ""),
                   "cannot carry over groups of two sizes: in ckgen, those of A and B have one");
    }
    /* Beside a wider A, e4m3 is widened, so every chip takes it as it is stored. */
    if (is_own_fp8(a)) {
        a->type = "fp8";
        b->type = is_own_fp8(b) ? "fp8" : b->type;
    }
    Scheme *kept = ARENA_NEW(settings.importer->arena, Scheme, 1);
    *kept = scheme;
    return kept;
}

void method_read_block(HfSettings settings, const char *keys, ImportedInput *input) {
    const JsonValue *sides = hf_find(settings, keys);
    input->scale = SCALE_BLOCK;
    if (!sides || sides->kind != JSON_ARRAY || sides->count != 2 ||
        !json_integer(&sides->items[0], &input->rows) ||
        !json_integer(&sides->items[1], &input->k) || input->rows < 1 || input->k < 1 ||
        input->k > HF_MAX_COUNT) {
        diag_error(settings.importer->diag, hf_place(settings, keys),
                   "blocks need a %s of two sizes, such as [128, 128]", keys);
    }
}

void method_ignore(HfSettings settings, const char *keys, Matching matching, Selection *selection) {
    selection->ignored.matching = matching;
    for (size_t i = 0; settings.object && i < settings.object->count; ++i) {
        const JsonValue *list = &settings.object->items[i];
        if (list->key && import_among(list->key, keys) && !hf_is_empty(list)) {
            patterns_add_list(settings.importer, &selection->ignored, list, list);
        }
    }
}

void method_lose_storage(HfSettings settings, const char *keys) {
    import_lose(settings.importer, hf_place(settings, keys),
                "the order of `%s`: unpack the weights to plain matrices first",
                hf_text(settings, keys, "marlin"));
}

void method_fp8(HfSettings settings, Quantization *quantization) {
    hf_check_members(
        settings,
        "quant_method activation_scheme weight_block_size fmt scale_fmt modules_to_not_convert "
        "ignored_layers kv_cache_scheme kv_cache_dtype packed_modules_mapping");
    Scheme scheme = {.a = {.type = "e4m3", .scale = SCALE_TENSOR},
                     .b = {.type = "e4m3", .scale = SCALE_TENSOR}};
    const char *activations = hf_text(settings, "activation_scheme", "dynamic");
    const char *scales = hf_text(settings, "scale_fmt", "float");
    if (!import_among(activations, "static dynamic")) {
        hf_unsupported(settings, "activation_scheme", "import knows static and dynamic");
    }
    if (!import_among(hf_text(settings, "fmt", "e4m3"), "e4m3 float8_e4m3fn")) {
        hf_unsupported(settings, "fmt", "import knows e4m3");
    }
    if (!import_among(scales, "float ue8m0")) {
        hf_unsupported(settings, "scale_fmt", "import knows float and ue8m0");
    }
    scheme.is_static = import_among(activations, "static");
    if (hf_find(settings, "weight_block_size")) {
        method_read_block(settings, "weight_block_size", &scheme.b);
    }
    if (!scheme.is_static && scheme.b.scale == SCALE_BLOCK) {
        scheme.a = (ImportedInput){.type = "e4m3",
                                   .scale = SCALE_GROUP,
                                   .k = scheme.b.k,
                                   .scale_type = import_among(scales, "ue8m0") ? "e8m0" : NULL};
    } else if (!scheme.is_static) {
        scheme.a.scale = SCALE_CHANNEL;
        import_remark(settings.importer, "The checkpoint leaves open which activations share a "
                                         "scale. Here each token has its own.");
    }
    quantization->quantised.rest = method_finish(settings, scheme);
    quantization->spares_head = true;
    method_ignore(settings, "modules_to_not_convert ignored_layers", MATCH_PARTS,
                  &quantization->quantised);
}

void method_mxfp4(HfSettings settings, Quantization *quantization) {
    hf_check_members(settings, "quant_method modules_to_not_convert");
    quantization->quantised.rest =
        method_finish(settings, (Scheme){.b = {.type = "fp4", .scale = SCALE_MX, .k = 32}});
    quantization->only_experts = true;
    method_ignore(settings, "modules_to_not_convert", MATCH_PARTS, &quantization->quantised);
}

#define FP8(kind, ...) {.type = "e4m3", .scale = SCALE_##kind, __VA_ARGS__}
#define NVFP4 {.type = "fp4", .scale = SCALE_GROUP, .scale_type = "e4m3", .k = 16}

static const Scheme *read_algorithm(HfSettings settings, bool weights_only) {
    static const struct {
        const char *names;
        Scheme scheme;
    } algorithms[] = {
        {"FP8", {FP8(TENSOR, ), FP8(TENSOR, ), .is_static = true}},
        {"FP8_PER_CHANNEL_PER_TOKEN", {.a = FP8(CHANNEL, ), .b = FP8(CHANNEL, )}},
        {"FP8_PB_WO FP8_BLOCK_SCALES",
         {.a = FP8(GROUP, .k = 128), .b = FP8(BLOCK, .rows = 128, .k = 128)}},
        {"W8A16_FP8", {.b = FP8(TENSOR, )}},
        {"MXFP8", {.a = FP8(MX, .k = 32), .b = FP8(MX, .k = 32)}},
        {"NVFP4", {NVFP4, NVFP4, .is_static = true, .global_scale = true}},
        {"W4A16_NVFP4", {.b = NVFP4, .global_scale = true}},
    };
    const char *name = hf_text(settings, "quant_algo", "");
    name = weights_only && import_among(name, "NVFP4") ? "W4A16_NVFP4" : name;
    for (size_t i = 0; i < COUNT_OF(algorithms); ++i) {
        Scheme scheme = algorithms[i].scheme;
        if (import_among(name, algorithms[i].names)) {
            if (scheme.global_scale) {
                scheme.b.k = hf_count(settings, "group_size", scheme.b.k);
                scheme.a.k = scheme.a.type ? scheme.b.k : 0;
            }
            return method_finish(settings, scheme);
        }
    }
    hf_unsupported(settings, "quant_algo",
                   "import knows the algorithms of FP8, MXFP8 and NVFP4 that have no smoothing");
    return NULL;
}

void method_modelopt(HfSettings settings, Quantization *quantization) {
    hf_check_members(settings,
                     "quant_method quant_algo group_size ignore exclude_modules quantized_layers "
                     "config_groups producer kv_cache_scheme kv_cache_quant_algo");
    const JsonValue *groups = hf_object(settings, "config_groups").object;
    const JsonValue *layers = hf_object(settings, "quantized_layers").object;
    Selection *selection = &quantization->quantised;
    bool weights_only = !hf_is_empty(groups);
    for (size_t i = 0; groups && i < groups->count; ++i) {
        weights_only &= hf_is_empty(json_member(&groups->items[i], "input_activations"));
    }
    method_ignore(settings, "ignore exclude_modules", MATCH_PARTS, selection);
    if (!import_among(hf_text(settings, "quant_algo", ""), "MIXED_PRECISION") ||
        hf_is_empty(layers)) {
        selection->rest = read_algorithm(settings, weights_only);
        return;
    }
    selection->targets.matching = MATCH_PARTS;
    for (size_t i = 0; i < layers->count; ++i) {
        const HfSettings layer = {.importer = settings.importer, .object = &layers->items[i]};
        hf_check_members(layer, "quant_algo group_size");
        const Scheme *scheme = read_algorithm(layer, false);
        if (!scheme) {
            return;
        }
        patterns_add(settings.importer, &selection->targets, layer.object->key,
                     layer.object->key_at, scheme);
    }
}

bool methods_is_json(const JsonValue *root) {
    const HfSettings settings = {.object = root};
    return !hf_find(settings, "model_type architectures") &&
           (hf_find(settings, "quant_method quant_algo desc_act w_bit") ||
            json_member(json_member(root, "quantization"), "quant_algo"));
}

/* The files that lie beside a config.json name no method. */
static const char *method_of(HfSettings settings) {
    return hf_find(settings, "quant_algo")
               ? "modelopt"
               : hf_text(settings, "quant_method",
                         hf_find(settings, "desc_act")                        ? "gptq"
                         : hf_find(settings, "w_bit")                         ? "awq"
                         : hf_find(settings, "config_groups sparsity_config") ? "compressed-tensors"
                                                                              : "");
}

void methods_read(HfSettings settings, Quantization *quantization) {
    static const struct {
        const char *names;
        void (*read)(HfSettings settings, Quantization *quantization);
    } methods[] = {
        {"gptq", method_gptq},
        {"awq", method_awq},
        {"fp8", method_fp8},
        {"mxfp4", method_mxfp4},
        {"modelopt", method_modelopt},
        {"compressed-tensors compressed_tensors", method_compressed_tensors},
        {"quark", method_quark},
    };
    if (hf_find(settings, "quantization")) {
        settings = hf_object(settings, "quantization");
    }
    quantization->method = method_of(settings);
    for (size_t i = 0; i < COUNT_OF(methods); ++i) {
        if (import_among(quantization->method, methods[i].names)) {
            methods[i].read(settings, quantization);
            return;
        }
    }
    hf_unsupported(settings, "quant_method",
                   "import knows gptq, awq, fp8, mxfp4, compressed-tensors, quark and modelopt");
}
