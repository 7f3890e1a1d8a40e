#include "import/hf/hf.h"

#include "base/whole.h"
#include "hw/spellings.h"
#include "import/hf/blocks.h"
#include "import/hf/methods.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_LAYERS = 1024, VOCABULARY_UNIT = 64 };

static const char text_keys[] = "text_config llm_config language_config";
static const char quantization_keys[] = "quantization_config compression_config quantization";
static const char type_keys[] = "dtype torch_dtype";

static bool is_model(const JsonValue *root) {
    return hf_find((HfSettings){.object = root},
                   "model_type architectures text_config hidden_size");
}

bool hf_is_json(const JsonValue *root) {
    return is_model(root) || methods_is_json(root);
}

static const JsonValue *find_quantization(const JsonValue *root) {
    const HfSettings outer = {.object = root};
    const JsonValue *found = hf_find(outer, quantization_keys);
    found = hf_is_empty(found)
                ? hf_find((HfSettings){.object = hf_find(outer, text_keys)}, quantization_keys)
                : found;
    return hf_is_empty(found) ? NULL : found;
}

bool hf_lacks_quantization(const JsonValue *root) {
    return is_model(root) && !find_quantization(root);
}

static bool choose_family(HfModel *model, HfSettings outer) {
    const HfSettings inner = hf_object(outer, text_keys);
    model->settings = inner.object ? inner : outer;

    model->model_type = hf_text(model->settings, "model_type", "");
    model->family = family_find(model->model_type);
    if (!model->family) {
        hf_unsupported(model->settings, "model_type",
                       "import knows the layers of only those models that docs/import.md lists");
        return false;
    }
    model->settings.defaults = family_defaults(model->importer->arena, model->family);
    return true;
}

static const char *choose_type(const HfModel *model, HfSettings outer) {
    Importer *importer = model->importer;
    const HfSettings settings = hf_find(outer, type_keys) ? outer : model->settings;
    const char *name = importer->type ? importer->type : hf_text(settings, type_keys, NULL);
    const ElementType *type = name ? type_find(name) : NULL;
    if (type && import_among(type->name, "f16 bf16 f32")) {
        return type->name;
    }
    if (!name && model->family->type) {
        import_remark(importer,
                      "The file names no dtype, so it is %s, as in this model's release. --type "
                      "changes that.",
                      model->family->type);
        return model->family->type;
    }
    hf_unsupported(settings, type_keys,
                   "give the activations' type with --type, as f16, bf16 or f32");
    return "bf16";
}

static void name_what_is_left(const HfModel *model, HfSettings outer) {
    static const char other_parts[] = "vision_config audio_config";
    static const char *const unknown_layers[] = {"hidden_size_per_layer_input",
                                                 "num_kv_shared_layers"};
    static const char drafts[] = "num_nextn_predict_layers mtp_num_hidden_layers num_mtp_modules";
    if (hf_find(outer, other_parts)) {
        import_lose(model->importer, hf_place(outer, other_parts),
                    "the encoders of images and sound: only the language model is imported");
    }
    if (hf_count(model->settings, drafts, 0) > 0) {
        import_lose(model->importer, hf_place(model->settings, drafts),
                    "the layers that predict further tokens");
    }
    if (hf_flag(model->settings, "add_cross_attention", false)) {
        import_refuse(model->importer, hf_place(model->settings, "add_cross_attention"),
                      "add_cross_attention: import does not know those layers");
    }
    for (size_t i = 0; i < COUNT_OF(unknown_layers); ++i) {
        if (hf_count(model->settings, unknown_layers[i], 0) > 0) {
            hf_unsupported(model->settings, unknown_layers[i], "import does not know such layers");
        }
    }
    if (model->quantization.only_experts && !hf_has(model, TRAIT_EXPERTS)) {
        hf_unsupported(outer, quantization_keys,
                       "mxfp4 quantises experts, and this model has none");
    }
    if (hf_has(model, TRAIT_CONV1D) && model->quantization.method &&
        !import_among(model->quantization.method, "gptq")) {
        hf_unsupported(outer, quantization_keys,
                       "only GPTQ is known to quantise this model's Conv1D modules");
    }
}

/* Both vLLM and SGLang pad the vocabulary to 64. Where the ranks do not divide that, each gets a
 * multiple of 64. */
static void add_head(const HfModel *model) {
    Arena *arena = model->importer->arena;
    const int64_t words = hf_count(model->settings, "padded_vocab_size vocab_size", HF_REQUIRED);
    const int64_t usual = round_up(words, VOCABULARY_UNIT);
    const int64_t padded =
        usual % model->ranks == 0 ? usual : round_up(words, VOCABULARY_UNIT * model->ranks);
    const JsonValue *cap = hf_value(model->settings, "final_logit_softcapping", JSON_NUMBER);
    projection_add(
        model, &(Projection){.name = "lm_head",
                             .comment = padded > words ? arena_format(arena,
                                                                      "the vocabulary of %" PRId64
                                                                      " is padded to %" PRId64,
                                                                      words, padded)
                                                       : NULL,
                             .parts = {{model->family->names->head, padded / model->ranks}},
                             .role = ROLE_HEAD,
                             .k = model->hidden,
                             .bias = hf_bias(model, model->family->head_bias),
                             .op = cap && cap->number > 0
                                       ? arena_format(arena, "softcap(%.9g)", cap->number)
                                       : NULL});
}

static void add_layers(HfModel *model) {
    static const char layers_keys[] = "num_hidden_layers n_layer num_layers";
    const HfSettings settings = model->settings;
    const Diagnostics *diag = model->importer->diag;
    const int64_t layers = hf_count(settings, layers_keys, HF_REQUIRED);
    model->hidden = hf_count(settings, "hidden_size n_embd", HF_REQUIRED);
    model->gathering->layer_count = (size_t)layers;
    if (layers > MAX_LAYERS) {
        hf_unsupported(settings, layers_keys, "the limit is 1024");
    }
    for (model->layer = 0; model->layer < layers && !diag->errors; ++model->layer) {
        hf_add_attention(model);
        if (!hf_add_experts(model)) {
            projection_add_mlp(model, "mlp", model->family->names->mlp,
                               hf_has(model, TRAIT_CONV1D)
                                   ? hf_count(settings, "n_inner", 4 * model->hidden)
                                   : hf_count(settings,
                                              hf_has(model, TRAIT_WEIGHS_FIRST)
                                                  ? "intermediate_size_mlp"
                                                  : "intermediate_size ffn_hidden_size",
                                              HF_REQUIRED));
        }
    }
    model->layer = -1;
    if (!diag->errors) {
        add_head(model);
    }
}

/* Targets that match nothing show that the checkpoint names its modules in another way. */
static void check_targets(const HfModel *model, const JsonValue *quantization) {
    const Selection *selection = &model->quantization.quantised;
    bool any = selection->rest || patterns_are_empty(&selection->targets);
    for (size_t i = 0; i < model->gathering->count; ++i) {
        const char *const *keys = model->gathering->sections[i]->operation.keys;
        any |= keys[WORD_SCALE] || keys[KEY_B_SCALE];
    }
    if (!any && !model->importer->diag->errors) {
        diag_error(model->importer->diag, quantization->at,
                   "these settings pick none of the modules that import knows in this model");
    }
}

/* Returns the model's own file, or NULL after an error. */
static const JsonValue *sort_files(Importer *importer, const JsonValue *const *roots, size_t count,
                                   const JsonValue **quantization) {
    const JsonValue *root = NULL;
    for (size_t i = 0; i < count; ++i) {
        const JsonValue **kept = is_model(roots[i]) ? &root : quantization;
        if (*kept) {
            diag_error(importer->diag, roots[i]->at,
                       "an import takes one model, and one file of its quantisation settings");
            return NULL;
        }
        *kept = roots[i];
    }
    if (!root) {
        diag_error(importer->diag, *quantization ? (*quantization)->at : NOWHERE,
                   "these are quantisation settings; give the model's config.json too");
    } else if (!*quantization) {
        *quantization = find_quantization(root);
    }
    return root;
}

void hf_read(Importer *importer, const JsonValue *const *roots, size_t count,
             Gathering *gathering) {
    const ImportRequest *request = importer->request;
    const JsonValue *quantization = NULL;
    const HfSettings outer = {.importer = importer,
                              .object = sort_files(importer, roots, count, &quantization)};
    HfModel model = {.importer = importer,
                     .gathering = gathering,
                     .ranks = greatest(request->parallel_size, 1),
                     .tokens = request->tokens.first ? request->tokens : (Range){1, 8192, 1}};
    if (!outer.object || !choose_family(&model, outer)) {
        return;
    }
    gathering->name = model.model_type;
    import_remark(importer, "The products of a %s model%s. M counts the tokens.", model.model_type,
                  model.ranks > 1
                      ? arena_format(importer->arena,
                                     ", in one of %" PRId64 " tensor-parallel shards", model.ranks)
                      : "");
    import_remark(importer, "Weights are [out][in], but [in][out] under layout = rrr.");
    model.quantization.type = choose_type(&model, outer);
    if (quantization) {
        methods_read((HfSettings){.importer = importer, .object = quantization},
                     &model.quantization);
    }
    name_what_is_left(&model, outer);
    if (!importer->diag->errors) {
        add_layers(&model);
    }
    if (quantization) {
        check_targets(&model, quantization);
    }
    quantization_free(&model.quantization);
}
