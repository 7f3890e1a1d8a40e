/* Every rank has all of the experts, and a shard of each one's intermediate size. */
#include "import/hf/blocks.h"

#include <inttypes.h>
#include <string.h>

static const char experts_keys[] = "n_routed_experts num_local_experts num_experts";

typedef struct Experts {
    int64_t count, top_k, size;
    Projection products[2];
    Scheme schemes[2];
} Experts;

static bool lists_layer(const HfModel *model, const char *key) {
    const JsonValue *list = hf_value(model->settings, key, JSON_ARRAY);
    for (size_t i = 0; list && i < list->count; ++i) {
        int64_t layer = 0;
        if (!json_integer(&list->items[i], &layer)) {
            diag_error(model->importer->diag, list->items[i].at, "expected the number of a layer");
        } else if (layer == model->layer) {
            return true;
        }
    }
    return false;
}

static bool has_experts(const HfModel *model) {
    const HfSettings settings = model->settings;
    if (!hf_has(model, TRAIT_EXPERTS) || !hf_flag(settings, "enable_moe_block", true)) {
        return false;
    }
    const char *kind = hf_of_layer(model, "mlp_layer_types");
    if (kind || hf_find(settings, "moe_layers")) {
        return kind ? strcmp(kind, "dense") != 0 : lists_layer(model, "moe_layers");
    }
    return !lists_layer(model, "mlp_only_layers") &&
           model->layer >= hf_count(settings, "first_k_dense_replace", 0) &&
           model->layer % hf_count(settings, "moe_layer_freq", 1) == 0 &&
           (model->layer + 1) %
                   hf_count(settings, "decoder_sparse_step interleave_moe_layer_step", 1) ==
               0;
}

static void describe_routing(const HfModel *model) {
    const HfSettings settings = model->settings;
    const char *scoring = hf_text(settings, "scoring_func", "softmax");
    const char *method = hf_text(settings, "topk_method", "greedy");
    const JsonValue *scale = hf_value(settings, "routed_scaling_factor", JSON_NUMBER);
    const int64_t groups = hf_count(settings, "n_group", 0);
    if (hf_has(model, TRAIT_SPARSE_MIXER) || !import_among(scoring, "softmax sigmoid") ||
        !import_among(method, "greedy group_limited_greedy noaux_tc")) {
        import_lose(model->importer, hf_place(settings, "scoring_func"),
                    "the choice of experts: _route does not have this model's, so pass ids and "
                    "weights of your own");
        return;
    }
    Text text = {0};
    text_add(&text, import_among(scoring, "softmax") ? "CKRT_SOFTMAX" : "CKRT_SIGMOID");
    text_add(&text, import_among(method, "noaux_tc") && hf_flag(settings, "use_routing_bias", true)
                        ? ", bias"
                        : "");
    if (groups > 1 && !import_among(method, "greedy")) {
        text_format(&text, ", groups = %" PRId64 ", top_groups = %" PRId64, groups,
                    hf_count(settings, "topk_group", HF_REQUIRED));
    }
    text_add(&text, hf_flag(settings, "norm_topk_prob", false) ? ", renormalize" : "");
    if (scale && scale->number != 1) {
        text_format(&text, ", scale = %.9g", scale->number);
    }
    import_remark(model->importer, "The experts' _route takes %s.", text_string(&text));
    text_free(&text);
    if (hf_has(model, TRAIT_EXPERTS_BESIDE)) {
        import_remark(model->importer,
                      "Multiply the weights that it gives by the router's per_expert_scale.");
    }
}

static void add_router(const HfModel *model, int64_t experts) {
    HfModel own = *model;
    own.quantization.type = hf_has(model, TRAIT_F32_ROUTER) ? "f32" : model->quantization.type;
    projection_add(&own, &(Projection){.name = "router",
                                       .comment = "the logits; its weights are never quantised",

                                       .parts = {{"gate", experts}},
                                       .role = ROLE_PLAIN,
                                       .k = model->hidden,
                                       .replicated = true,
                                       .bias = hf_has(model, TRAIT_CLAMPED),
                                       .c_type = hf_has(model, TRAIT_F32_LOGITS) ? "f32" : NULL});
    if (hf_has(model, TRAIT_SHARED_GATE)) {
        projection_add(model, &(Projection){.name = "shared_gate",
                                            .comment = "each token's weight for the shared expert",
                                            .parts = {{"shared_expert_gate", 1}},
                                            .role = ROLE_PLAIN,
                                            .k = model->hidden,
                                            .replicated = true,
                                            .op = "sigmoid",
                                            .c_type = "f32"});
    }
}

/* False after a refusal, where the experts or the gates differ among themselves. */
static bool find_schemes(const HfModel *model, Experts *experts) {
    const ModuleNames *names = model->family->names;
    const int64_t distinct = quantization_has_patterns(&model->quantization) ? experts->count : 1;
    for (int64_t e = 0; e < distinct; ++e) {
        for (int part = 0; part < 3; ++part) {
            char name[MODULE_NAME_BYTES];
            snprintf(name, sizeof name, "%" PRId64 ".%s", e, names->expert[part]);
            const Scheme scheme =
                projection_scheme(model, experts->products->block, name,
                                  part < 2 ? "gate_up_proj" : "down_proj", ROLE_EXPERT);
            if (e == 0 && part != 1) {
                experts->schemes[part / 2] = scheme;
            } else if (!scheme_equal(&scheme, &experts->schemes[part / 2])) {
                return import_refuse(
                    model->importer, hf_place(model->settings, "quantization_config"),
                    "the experts of layer %d: they are not all quantised alike", model->layer);
            }
        }
    }
    return true;
}

/* Why a [moe] section would compute something else; NULL if it would not. */
static const char *obstacle_to_layer(const HfModel *model, const Experts *experts) {
    const Scheme *scheme = experts->schemes;
    const bool quantises = scheme->a.scale != SCALE_NONE;
    return hf_has(model, TRAIT_WEIGHS_FIRST)       ? "it applies the routing weights last"
           : !scheme_equal(&scheme[0], &scheme[1]) ? "its two products are quantised differently"
           : scheme->is_static || (quantises && scheme->global_scale)
               ? "it would not use the checkpoint's scales for the activations"
           : scheme->a.zeros ? "it gives activations no zero points"
           : quantises && strcmp(model->quantization.type, "bf16") != 0
               ? "it quantises only bf16, which --type can ask for"
           : scheme->reordered && model->ranks > 1 ? "padding the shards' groups changes its sizes"
                                                   : NULL;
}

static void add_grouped(const HfModel *model, const Experts *experts) {
    const Range rows = {model->tokens.first * experts->top_k, model->tokens.last * experts->top_k,
                        model->tokens.step * experts->top_k};
    for (int i = 0; i < 2; ++i) {
        const Projection *product = &experts->products[i];
        Scheme scheme = experts->schemes[i];
        if (scheme.is_static && scheme.a.scale == SCALE_TENSOR) {
            scheme.a.scale = SCALE_CHANNEL;
            import_remark(model->importer, "Each expert has its own scale for its input, so "
                                           "a_scale repeats it for each of its rows.");
        }
        if (projection_fit(model, product, &scheme)) {
            Imported operation = projection_operation(model, product, &scheme);
            operation.keys[KEY_GROUPED] = "yes";
            if (i == 0 && hf_has(model, TRAIT_WEIGHS_FIRST)) {
                operation.keys[KEY_EPILOGUE] = "mul_m";
                import_remark(model->importer,
                              "mul_m is each row's routing weight, the sigmoid of its logit.");
            }
            projection_add_ops(model, product, &scheme, KEY_EPILOGUE, &operation);
            Gathered *section = projection_gather(model, &operation);
            shapes_add(model->importer->arena, &section->shapes, rows,
                       product->parts[0].n + product->parts[1].n, product->k);
            extents_add(&section->counts, extent_of(experts->count));
        }
    }
}

static void add_layer(const HfModel *model, const Experts *experts, int64_t shared) {
    Arena *arena = model->importer->arena;
    const Projection *products = experts->products;
    Scheme scheme = experts->schemes[0];
    if (!projection_fit(model, &products[0], &scheme) ||
        !projection_fit(model, &products[1], &scheme)) {
        return;
    }
    Imported layer = projection_operation(model, &products[1], &scheme);
    layer.is_layer = true;
    layer.name = "experts";
    layer.comment = shared > 1 ? "the shared expert, cut into equal ones, follows the routed ones"
                    : shared   ? "the shared expert follows the routed ones"
                               : NULL;
    projection_add_ops(model, &products[0], &scheme, WORD_ACTIVATION, &layer);
    projection_add_ops(model, &products[1], &scheme, KEY_EPILOGUE, &layer);
    imported_set_count(arena, &layer, WORD_EXPERTS, experts->count);
    imported_set_count(arena, &layer, WORD_TOP_K, experts->top_k);
    imported_set_count(arena, &layer, WORD_HIDDEN, model->hidden);
    imported_set_count(arena, &layer, WORD_INTERMEDIATE, products[1].k);
    if (shared) {
        imported_set_count(arena, &layer, WORD_SHARED_EXPERTS, shared);
    }
    extents_add(&projection_gather(model, &layer)->counts, model->tokens);
}

/* How many more experts of the layer the shared one comes to; 0 if it has to stay apart. */
static int64_t count_shared(const HfModel *model, const Experts *experts, int64_t size) {
    const ModuleNames *names = model->family->names;
    const Scheme *routed = experts->schemes;
    const int64_t count = size / experts->size;
    const bool cuts_scales = count > 1 && (routed->a.scale == SCALE_CHANNEL || routed->reordered ||
                                           (routed->b.k && experts->size % routed->b.k != 0) ||
                                           (routed->b.rows && experts->size % routed->b.rows != 0));
    for (int part = 0; part < 3; ++part) {
        const Scheme scheme = projection_scheme(model, names->shared, names->expert[part],
                                                part < 2 ? "gate_up_proj" : NULL, ROLE_LAYER);
        if (!scheme_equal(&scheme, routed)) {
            return 0;
        }
    }
    return size % experts->size != 0 || count > key_info(WORD_SHARED_EXPERTS)->most ||
                   cuts_scales || routed->a.scale == SCALE_TENSOR
               ? 0
               : count;
}

/* Returns whether the routed experts' section holds the shared one too. */
static bool add_routed(const HfModel *model, Experts *experts, int64_t shared_size) {
    const ModuleNames *names = model->family->names;
    const char *block = names->experts;
    const bool bias = hf_has(model, TRAIT_CLAMPED);
    Projection *products = experts->products;
    products[0] =
        (Projection){.name = "experts_up",
                     .comment = "its rows are the tokens, sorted by expert",
                     .block = block,
                     .parts = {{.module = names->expert[0]}, {.module = names->expert[1]}},
                     .role = ROLE_EXPERT,
                     .k = model->hidden,
                     .bias = bias,
                     .op = projection_activation(model),
                     .gated = true};
    products[1] = (Projection){.name = "experts_down",
                               .block = block,
                               .parts = {{names->expert[2], model->hidden}},
                               .role = ROLE_EXPERT,
                               .splits_k = true,
                               .bias = bias};
    if (!find_schemes(model, experts)) {
        return false;
    }
    products[1].k = projection_shard(model, experts->size, &experts->schemes[1]);
    products[0].parts[0].n = products[0].parts[1].n = products[1].k;
    const char *obstacle = obstacle_to_layer(model, experts);
    if (obstacle) {
        import_lose(model->importer, hf_place(model->settings, "quantization_config"),
                    "one [moe] call for the experts, since %s. They are two grouped products",
                    obstacle);
        add_grouped(model, experts);
        return false;
    }
    const int64_t shared = shared_size ? count_shared(model, experts, shared_size) : 0;
    describe_routing(model);
    add_layer(model, experts, shared);
    return shared > 0;
}

bool hf_add_experts(const HfModel *model) {
    const HfSettings settings = model->settings;
    const ModuleNames *names = model->family->names;
    if (!has_experts(model)) {
        return false;
    }

    Experts experts = {
        .count = hf_count(settings, experts_keys, HF_REQUIRED),
        .top_k =
            hf_count(settings, "num_experts_per_tok experts_per_token top_k_experts", HF_REQUIRED),
        .size = hf_count(settings,
                         hf_has(model, TRAIT_WIDE_EXPERTS) ? "intermediate_size"
                                                           : "moe_intermediate_size",
                         HF_REQUIRED)};
    const int64_t shared_size =
        hf_has(model, TRAIT_SHARED_GATE)
            ? hf_count(settings, "shared_expert_intermediate_size", HF_REQUIRED)
        : names->shared ? hf_count(settings, "n_shared_experts", 0) * experts.size
                        : 0;

    if (experts.count > key_info(WORD_EXPERTS)->most) {
        hf_unsupported(settings, experts_keys, "a layer has not so many experts");
        return true;
    }
    add_router(model, experts.count);
    if (!add_routed(model, &experts, shared_size) && shared_size) {
        projection_add_mlp(model, "shared", names->shared, shared_size);
    }
    return !hf_has(model, TRAIT_EXPERTS_BESIDE);
}
