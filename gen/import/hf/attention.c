/* Attention is sharded by its heads, as in vLLM and SGLang. */
#include "import/hf/blocks.h"

#include "base/whole.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char heads_keys[] = "num_attention_heads n_head";
static const char kv_keys[] = "num_key_value_heads multi_query_group_num";

static int64_t required(const HfModel *model, const char *keys) {
    return hf_count(model->settings, keys, HF_REQUIRED);
}

/* Where there are more ranks than KV heads, each rank has a copy of one. */
static int64_t share_heads(const HfModel *model, const char *keys, int64_t heads, bool may_copy) {
    if (may_copy && model->ranks % heads == 0) {
        return 1;
    }
    if (heads % model->ranks != 0 && !model->importer->diag->errors) {
        diag_error(model->importer->diag, hf_place(model->settings, keys),
                   "--tp %" PRId64 " does not divide these %" PRId64 " heads%s", model->ranks,
                   heads, may_copy ? ", and is no multiple of them" : "");
    }
    return heads < model->ranks ? 1 : heads / model->ranks;
}

static void add_output(const HfModel *model, int64_t k) {
    const ModuleNames *names = model->family->names;
    projection_add(model, &(Projection){.name = "attn_out",
                                        .block = names->attention,
                                        .parts = {{names->out, model->hidden}},
                                        .k = k,
                                        .splits_k = true,
                                        .bias = hf_bias(model, model->family->out_bias)});
}

typedef struct Heads {
    int64_t count, kv_count, size;
    bool are_global, k_is_v;
} Heads;

/* Gemma 4's files have these either as settings of their own, or in a table by layer. */
static void read_global_heads(const HfModel *model, Heads *heads) {
    const HfSettings settings = model->settings;
    const JsonValue *table = hf_object(settings, "per_layer_config").object;
    const char *kind = hf_of_layer(model, "layer_types");
    if (!kind) {
        hf_unsupported(settings, "layer_types", "it tells the layers' heads");
        return;
    }
    heads->are_global = strcmp(kind, "full_attention") == 0;
    heads->k_is_v = heads->are_global && hf_flag(settings, "attention_k_eq_v", false);
    if (!table && heads->are_global) {
        heads->size = required(model, "global_head_dim");
        heads->kv_count = heads->k_is_v
                              ? hf_count(settings, "num_global_key_value_heads", heads->kv_count)
                              : heads->kv_count;
    }
    for (size_t i = 0; table && i < table->count; ++i) {
        const HfSettings own = {.importer = model->importer, .object = &table->items[i]};
        if (strtol(own.object->key, NULL, 10) == model->layer) {
            hf_check_members(own, "head_dim num_key_value_heads");
            heads->size = hf_count(own, "head_dim", heads->size);
            heads->kv_count = hf_count(own, kv_keys, heads->kv_count);
        }
    }
}

static Heads read_heads(const HfModel *model) {
    const HfSettings settings = model->settings;
    Heads heads = {.count = required(model, heads_keys)};
    heads.kv_count = hf_flag(settings, "multi_query_attention", true)
                         ? hf_count(settings, kv_keys, heads.count)
                         : heads.count;
    heads.size =
        hf_count(settings, "head_dim kv_channels", greatest(model->hidden / heads.count, 1));
    if (hf_has(model, TRAIT_GLOBAL_HEADS)) {
        read_global_heads(model, &heads);
    }
    return heads;
}

static void add_plain(const HfModel *model) {
    const ModuleNames *names = model->family->names;
    const Heads heads = read_heads(model);
    const int64_t q = share_heads(model, heads_keys, heads.count, false);
    const int64_t kv = share_heads(model, kv_keys, heads.kv_count, true);
    const bool gated =
        hf_has(model, TRAIT_DELTA_NET) && hf_flag(model->settings, "attn_output_gate", true);
    const char *comment =
        arena_format(model->importer->arena, "%" PRId64 " + %s%" PRId64 " heads of %" PRId64 "%s%s",
                     q, heads.k_is_v ? "" : "2 x ", kv, heads.size, gated ? ", and q's gates" : "",
                     heads.kv_count < model->ranks ? "; ranks share a KV head" : "");
    projection_add(model,
                   &(Projection){.name = heads.k_is_v       ? "qk_global"
                                         : heads.are_global ? "qkv_global"
                                                            : "qkv",
                                 .comment = comment,
                                 .block = names->attention,
                                 .parts = {{names->q, (gated ? 2 * q : q) * heads.size},
                                           {names->k, kv * heads.size},
                                           {heads.k_is_v ? NULL : names->v, kv * heads.size}},
                                 .fused = "qkv_proj",
                                 .k = model->hidden,
                                 .bias = hf_bias(model, model->family->qkv_bias)});
    add_output(model, q * heads.size);
}

/* To decode, MLA multiplies each head by its own slice of kv_b, in the model's type. */
static void add_absorbed(const HfModel *model, Imported operation, int64_t heads, int64_t n,
                         int64_t k) {
    operation.at = hf_place(model->settings, "kv_lora_rank");
    operation.keys[WORD_TYPE] = model->quantization.type;
    Gathered *section = projection_gather(model, &operation);
    shapes_add(model->importer->arena, &section->shapes, model->tokens, n, k);
    extents_add(&section->counts, extent_of(heads));
}

static void add_indexer(const HfModel *model, int64_t q_rank) {
    const char *block = "self_attn.indexer";
    const char *kind = hf_of_layer(model, "indexer_types");
    const int64_t heads = required(model, "index_n_heads");
    const int64_t size = required(model, "index_head_dim");
    if (kind && strcmp(kind, "full") != 0) {
        return;
    }
    projection_add(model, &(Projection){.name = "index_q",
                                        .block = block,
                                        .parts = {{"wq_b", heads * size}},
                                        .k = q_rank,
                                        .replicated = true});
    projection_add(model, &(Projection){.name = "index_k",
                                        .block = block,
                                        .parts = {{"wk", size}},
                                        .k = model->hidden,
                                        .replicated = true});
    projection_add(model, &(Projection){.name = "index_weights",
                                        .block = block,
                                        .parts = {{"weights_proj", heads}},
                                        .role = ROLE_PLAIN,
                                        .k = model->hidden,
                                        .replicated = true,
                                        .c_type = "f32"});
}

static void add_latent(const HfModel *model) {
    const char *block = model->family->names->attention;
    const int64_t heads = share_heads(model, heads_keys, required(model, heads_keys), false);
    const int64_t q_rank =
        hf_count(model->settings, "q_lora_rank", hf_has(model, TRAIT_INDEXER) ? HF_REQUIRED : 0);
    const int64_t kv_rank = required(model, "kv_lora_rank");
    const int64_t nope = required(model, "qk_nope_head_dim");
    const int64_t rope = required(model, "qk_rope_head_dim");
    const int64_t value = required(model, "v_head_dim");
    const ProjectionPart kv_a = {"kv_a_proj_with_mqa", kv_rank + rope};
    Projection first = {.name = "kv_a",
                        .comment = "every rank has all of it",
                        .block = block,
                        .parts = {kv_a},
                        .fused = "fused_qkv_a_proj",
                        .k = model->hidden,
                        .replicated = true,
                        .bias = hf_bias(model, model->family->qkv_bias)};
    if (q_rank) {
        first.name = "qkv_a";
        first.comment = "q_a and kv_a, side by side; every rank has all of them";
        first.parts[0] = (ProjectionPart){"q_a_proj", q_rank};
        first.parts[1] = kv_a;
    }
    projection_add(model, &first);
    projection_add(model,
                   &(Projection){.name = q_rank ? "q_b" : "q",
                                 .block = block,
                                 .parts = {{q_rank ? "q_b_proj" : "q_proj", heads * (nope + rope)}},
                                 .k = q_rank ? q_rank : model->hidden});
    projection_add(model, &(Projection){.name = "kv_b",
                                        .block = block,
                                        .parts = {{"kv_b_proj", heads * (nope + value)}},
                                        .k = kv_rank});
    add_absorbed(model,
                 (Imported){.name = "absorb_k",
                            .comment = "for decoding: each head's rows of kv_b for K, unquantised",
                            .keys[KEY_LAYOUT] = "rrr"},
                 heads, kv_rank, nope);
    add_absorbed(model, (Imported){.name = "absorb_v", .comment = "and those for V"}, heads, value,
                 kv_rank);
    add_output(model, heads * value);
    if (hf_has(model, TRAIT_INDEXER)) {
        add_indexer(model, q_rank);
    }
}

static int64_t delta_size(const HfModel *model, const char *heads, const char *size) {
    return share_heads(model, heads, required(model, heads), false) *
           (size ? required(model, size) : 1);
}

/* Qwen3-Next stores as two modules what Qwen3.5 stores as four. */
static void add_delta_net(const HfModel *model) {
    const char *block = "linear_attn";
    const bool joined = import_among(model->model_type, "qwen3_next");
    const char *qkv = joined ? "in_proj_qkvz" : "in_proj_qkv";
    const int64_t keys = delta_size(model, "linear_num_key_heads", "linear_key_head_dim");
    const int64_t values = delta_size(model, "linear_num_value_heads", "linear_value_head_dim");
    const int64_t heads = delta_size(model, "linear_num_value_heads", NULL);
    projection_add(model, &(Projection){.name = "delta_qkvz",
                                        .comment = "linear attention",
                                        .block = block,
                                        .parts = {{qkv, keys},
                                                  {qkv, keys},
                                                  {qkv, values},
                                                  {joined ? qkv : "in_proj_z", values}},
                                        .fused = "in_proj_qkvz",
                                        .k = model->hidden});
    projection_add(model, &(Projection){.name = "delta_ba",
                                        .block = block,
                                        .parts = {{joined ? "in_proj_ba" : "in_proj_b", heads},
                                                  {joined ? "in_proj_ba" : "in_proj_a", heads}},
                                        .fused = "in_proj_ba",
                                        .k = model->hidden});
    projection_add(model, &(Projection){.name = "delta_out",
                                        .block = block,
                                        .parts = {{"out_proj", model->hidden}},
                                        .k = values,
                                        .splits_k = true});
}

static bool is_delta_net(const HfModel *model) {
    const char *kind = hf_of_layer(model, "layer_types");
    return kind ? strcmp(kind, "linear_attention") == 0
                : (model->layer + 1) % hf_count(model->settings, "full_attention_interval", 4) != 0;
}

void hf_add_attention(const HfModel *model) {
    if (hf_has(model, TRAIT_LATENT)) {
        add_latent(model);
    } else if (hf_has(model, TRAIT_DELTA_NET) && is_delta_net(model)) {
        add_delta_net(model);
    } else {
        add_plain(model);
    }
}
