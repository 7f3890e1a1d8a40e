#include "import/hf/projection.h"

#include "base/whole.h"

#include <inttypes.h>
#include <string.h>

/* The sizes of our groups are multiples of this. */
enum { GROUP_UNIT = 16 };

bool hf_has(const HfModel *model, FamilyTrait trait) {
    return (model->family->traits & trait) != 0;
}

bool hf_bias(const HfModel *model, const char *rule) {
    return rule && (!*rule || hf_flag(model->settings, rule, false));
}

const char *hf_of_layer(const HfModel *model, const char *keys) {
    const JsonValue *list = hf_value(model->settings, keys, JSON_ARRAY);
    if (list &&
        ((size_t)model->layer >= list->count || list->items[model->layer].kind != JSON_STRING)) {
        diag_error(model->importer->diag, list->at, "%s has no word for layer %d", list->key,
                   model->layer);
        return NULL;
    }
    return list ? list->items[model->layer].text : NULL;
}

/* The releases of transformers differ in where they put the language model of a larger one. */
static void add_names(const HfModel *model, const char *block, const char *name, Module *module) {
    const ModuleNames *names = model->family->names;
    const char *roots[] = {names->root, "model.language_model.", "language_model.model."};
    for (size_t i = 0; i < COUNT_OF(roots); ++i) {
        char *path = module->names[module->count++];
        if (block) {
            snprintf(path, MODULE_NAME_BYTES, "%s%s.%d.%s%s%s", roots[i], names->layers,
                     model->layer, block, *name ? "." : "", name);
        } else {
            snprintf(path, MODULE_NAME_BYTES, "%s%s", i ? "language_model." : "", name);
        }
    }
}

Scheme projection_scheme(const HfModel *model, const char *block, const char *name,
                         const char *fused, Role role) {
    Module module = {0};
    add_names(model, block, name, &module);
    module.own_count = module.count;
    if (fused) {
        add_names(model, block, fused, &module);
    }
    if (role == ROLE_EXPERT) {
        add_names(model, block, "", &module);
    }
    return quantization_find(&model->quantization, &module, role);
}

/* Smaller groups with repeated scales hold the same weights, but would quantise A otherwise. */
static bool may_narrow(const Scheme *scheme, int64_t k) {
    return scheme->a.k == 0 && scheme->b.scale == SCALE_GROUP &&
           common_divisor(k, scheme->b.k) % GROUP_UNIT == 0;
}

static int64_t k_unit(const Scheme *scheme) {
    const int64_t a = greatest(scheme->a.k, 1);
    const int64_t b = greatest(scheme->b.k, scheme->sparse ? 4 : 1);
    return a / common_divisor(a, b) * b;
}

int64_t projection_shard(const HfModel *model, int64_t size, const Scheme *second) {
    const int64_t even = divide_up(size, model->ranks);
    const int64_t unit = k_unit(second);
    if (model->ranks == 1 ||
        (even * model->ranks == size && (even % unit == 0 || may_narrow(second, even)))) {
        return even;
    }
    const int64_t shard = round_up(
        even, unit % GROUP_UNIT == 0 ? unit : unit * GROUP_UNIT / common_divisor(unit, GROUP_UNIT));
    import_remark(model->importer,
                  "The intermediate size %" PRId64 " is padded with zero weights to %" PRId64
                  " shards of %" PRId64 ".",
                  size, model->ranks, shard);
    return shard;
}

static size_t count_parts(const Projection *projection) {
    size_t count = 1;
    while (count < PROJECTION_MAX_PARTS && projection->parts[count].module) {
        ++count;
    }
    return count;
}

static bool joins_modules(const Projection *projection) {
    return strcmp(projection->parts->module,
                  projection->parts[count_parts(projection) - 1].module) != 0;
}

static void fit_rows(const HfModel *model, const Projection *projection, ImportedInput *b) {
    const bool splits_n = model->ranks > 1 && !projection->replicated && !projection->splits_k;
    const size_t count = count_parts(projection);
    if (b->scale == SCALE_TENSOR && joins_modules(projection)) {
        b->scale = SCALE_CHANNEL;
        import_remark(model->importer, "Modules that lie side by side each have their own scale, "
                                       "so b_scale repeats it for each channel.");
    }
    for (size_t i = 0; b->scale == SCALE_BLOCK && i < count; ++i) {
        if (splits_n || (i + 1 < count && joins_modules(projection))) {
            b->rows = common_divisor(b->rows, projection->parts[i].n);
        }
    }
}

bool projection_fit(const HfModel *model, const Projection *projection, Scheme *scheme) {
    Importer *importer = model->importer;
    const ImportedInput stored = scheme->b;
    const bool splits_k = projection->splits_k && model->ranks > 1;
    fit_rows(model, projection, &scheme->b);
    if (splits_k && scheme->reordered) {
        scheme->b.k = common_divisor(stored.k, GROUP_UNIT);
        import_remark(importer, "After desc_act, a shard along K has uneven groups. Pad each to "
                                "16, as docs/weights.md says; K then grows.");
    } else if (splits_k && projection->k % k_unit(scheme) != 0) {
        if (!may_narrow(scheme, projection->k)) {
            return import_refuse(importer, hf_place(model->settings, ""),
                                 "%s with --tp %" PRId64 ": a shard has %" PRId64
                                 " of K, and would split the %" PRId64 " that share a scale",
                                 projection->name, model->ranks, projection->k, k_unit(scheme));
        }
        scheme->b.k = common_divisor(stored.k, projection->k);
    }
    if (scheme->b.k != stored.k || scheme->b.rows != stored.rows) {
        import_remark(importer, "Where a group or a block is smaller here than in the checkpoint, "
                                "repeat each scale to match.");
    }
    return true;
}

Imported projection_operation(const HfModel *model, const Projection *projection,
                              const Scheme *scheme) {
    Importer *importer = model->importer;
    const char *type = model->quantization.type;
    const bool is_plain = scheme->b.scale == SCALE_NONE;
    const bool transposed =
        is_plain && (projection->role == ROLE_EXPERT
                         ? hf_has(model, TRAIT_EXPERTS_IN_OUT)
                         : projection->role != ROLE_HEAD && hf_has(model, TRAIT_CONV1D));
    Imported operation = {.at = hf_place(model->settings, "quantization_config"),
                          .name = projection->name,
                          .comment = projection->comment};
    imported_set_inputs(importer, &operation, &scheme->a, &scheme->b,
                        projection->c_type ? projection->c_type : type);
    operation.keys[KEY_LAYOUT] = transposed ? "rrr" : NULL;
    operation.keys[KEY_SPARSE] = scheme->sparse ? "b" : NULL;
    operation.keys[KEY_REORDER_K] = scheme->reordered ? "yes" : NULL;
    operation.keys[KEY_BIAS_TYPE] = scheme->global_scale ? "f32" : NULL;
    if (scheme->global_scale) {
        import_remark(importer,
                      "`factor` repeats, for each column, what its module's scale above the groups "
                      "multiplies by%s.",
                      scheme->a.k ? ", times A's" : "");
    }
    if (scheme->is_static) {
        import_remark(importer, "The checkpoint fixes a scale for each module's input. Quantise A "
                                "with that, and not with _quantize_a.");
    }
    if (projection->bias && projection->splits_k && model->ranks > 1) {
        import_remark(importer, "Where the shards' results are summed, only one of them adds the "
                                "bias. The others pass zeros.");
    }
    return operation;
}

void projection_add_ops(const HfModel *model, const Projection *projection, const Scheme *scheme,
                        int word, Imported *operation) {
    Arena *arena = model->importer->arena;
    imported_add_op(arena, operation, word, scheme->global_scale ? "global_scale" : NULL);
    imported_add_op(arena, operation, word, projection->bias ? "bias" : NULL);
    imported_add_op(arena, operation, word, projection->op);
    if (projection->gated && hf_has(model, TRAIT_CLAMPED)) {
        operation->keys[KEY_GATE_LAYOUT] = "interleaved";
    }
}

Gathered *projection_gather(const HfModel *model, const Imported *operation) {
    Arena *arena = model->importer->arena;
    Gathered *section = gathering_add(arena, model->gathering, operation);
    if (model->layer >= 0) {
        ARENA_PUSH(arena, section->layers, section->layer_count, model->layer);
    }
    return section;
}

static void add_each_part(const HfModel *model, const Projection *projection) {
    for (size_t i = 0, count = count_parts(projection); i < count;) {
        Projection alone = *projection;
        alone.name = projection->parts[i].module;
        alone.comment = NULL;
        memset(alone.parts, 0, sizeof alone.parts);
        for (size_t p = 0; i < count && strcmp(projection->parts[i].module, alone.name) == 0; ++i) {
            alone.parts[p++] = projection->parts[i];
        }
        projection_add(model, &alone);
    }
}

void projection_add(const HfModel *model, const Projection *projection) {
    Scheme scheme = projection_scheme(model, projection->block, projection->parts->module,
                                      projection->fused, projection->role);
    int64_t n = projection->parts->n;
    for (size_t i = 1; i < count_parts(projection); ++i) {
        const Scheme other =
            projection_scheme(model, projection->block, projection->parts[i].module,
                              projection->fused, projection->role);
        if (!scheme_equal(&scheme, &other) && projection->gated) {
            import_refuse(model->importer, hf_place(model->settings, "quantization_config"),
                          "%s: its gate and its partner are quantised differently",
                          projection->name);
            return;
        }
        if (!scheme_equal(&scheme, &other)) {
            add_each_part(model, projection);
            return;
        }
        n += projection->parts[i].n;
    }
    if (projection_fit(model, projection, &scheme)) {
        Imported operation = projection_operation(model, projection, &scheme);
        projection_add_ops(model, projection, &scheme, KEY_EPILOGUE, &operation);
        shapes_add(model->importer->arena, &projection_gather(model, &operation)->shapes,
                   model->tokens, n, projection->k);
    }
}

const char *projection_activation(const HfModel *model) {
    static const char *const functions[][3] = {
        {"silu swish", "silu", "swiglu"},
        {"gelu gelu_python", "gelu", "geglu"},
        {"gelu_new gelu_fast gelu_pytorch_tanh gelu_python_tanh gelu_accurate", "gelu_tanh",
         "geglu_tanh"},
        {"relu", "relu", NULL},
    };
    const char *keys = "hidden_activation activation_function hidden_act";
    const HfSettings usual = {.importer = model->importer, .object = model->settings.defaults};
    const char *name = hf_text(model->settings, keys, hf_text(usual, keys, "silu"));
    const JsonValue *limit = hf_value(model->settings, "swiglu_limit", JSON_NUMBER);
    const JsonValue *slope = hf_value(model->settings, "swiglu_alpha", JSON_NUMBER);
    if (hf_has(model, TRAIT_CLAMPED) && limit && slope) {
        return arena_format(model->importer->arena, "clamped_swiglu(%.9g, %.9g)", limit->number,
                            slope->number);
    }
    if (limit || hf_has(model, TRAIT_CLAMPED)) {
        hf_unsupported(model->settings, "swiglu_limit", "import knows it only as gpt-oss has it");
        return NULL;
    }
    name = hf_has(model, TRAIT_GELU_IS_TANH) && import_among(name, "gelu") ? "gelu_new" : name;
    for (size_t i = 0; i < COUNT_OF(functions); ++i) {
        const char *op = functions[i][model->family->names->gate ? 2 : 1];
        if (op && import_among(name, functions[i][0])) {
            return op;
        }
    }
    hf_unsupported(model->settings, keys, "import does not know that activation");
    return NULL;
}

void projection_add_mlp(const HfModel *model, const char *name, const char *block, int64_t size) {
    Arena *arena = model->importer->arena;
    const ModuleNames *names = model->family->names;
    const Scheme second = projection_scheme(model, block, names->down, NULL, ROLE_LAYER);
    const int64_t shard = projection_shard(model, size, &second);
    const bool bias = hf_bias(model, model->family->mlp_bias);
    projection_add(
        model,
        &(Projection){.name = arena_format(arena, "%s_up", name),
                      .comment = names->gate ? "gate and up, side by side; C has half of N" : NULL,
                      .block = block,
                      .parts = {{names->gate ? names->gate : names->up, shard},
                                {names->gate ? names->up : NULL, shard}},
                      .fused = "gate_up_proj",
                      .k = model->hidden,
                      .bias = bias,
                      .op = projection_activation(model),
                      .gated = names->gate != NULL});
    projection_add(model, &(Projection){.name = arena_format(arena, "%s_down", name),
                                        .block = block,
                                        .parts = {{names->down, model->hidden}},
                                        .k = shard,
                                        .splits_k = true,
                                        .bias = bias});
}
