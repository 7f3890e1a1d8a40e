#include "import/hf/families.h"

#include "import/importer.h"

#include <string.h>

#define DECODER "model.", "layers", "lm_head"
#define ATTENTION "self_attn", "q_proj", "k_proj", "v_proj", "o_proj"
#define MLP "gate_proj", "up_proj", "down_proj"
#define FUSED_MLP "gate_up_proj", "gate_up_proj", "down_proj"

/* clang-format off */
static const ModuleNames
    llama = {DECODER, ATTENTION, "mlp", MLP, "mlp.experts", {MLP}, "mlp.shared_experts"},
    llama4 = {DECODER, ATTENTION, "feed_forward", MLP, "feed_forward.experts", {MLP}, "feed_forward.shared_expert"},
    qwen = {DECODER, ATTENTION, "mlp", MLP, "mlp.experts", {MLP}, "mlp.shared_expert"},
    mixtral = {DECODER, ATTENTION, "mlp", MLP, "block_sparse_moe.experts", .expert = {"w1", "w3", "w2"}},
    gpt_oss = {DECODER, ATTENTION, "mlp", MLP, "mlp.experts", .expert = {FUSED_MLP}},
    gemma4 = {DECODER, ATTENTION, "mlp", MLP, "experts", .expert = {MLP}},
    glm = {DECODER, ATTENTION, .mlp = "mlp", FUSED_MLP},
    phi3 = {DECODER, "self_attn", "qkv_proj", "qkv_proj", "qkv_proj", "o_proj", .mlp = "mlp", FUSED_MLP},
    phi = {DECODER, "self_attn", "q_proj", "k_proj", "v_proj", "dense", "mlp", .up = "fc1", "fc2"},
    gpt2 = {"transformer.", "h", "lm_head", "attn", "c_attn", "c_attn", "c_attn", "c_proj",
            "mlp", .up = "c_fc", "c_proj"},
    chatglm = {"transformer.", "encoder.layers", "transformer.output_layer",
               "self_attention", "query_key_value", "query_key_value", "query_key_value", "dense",
               .mlp = "mlp", "dense_h_to_4h", "dense_h_to_4h", "dense_4h_to_h"};

#define WIDE (TRAIT_EXPERTS | TRAIT_WIDE_EXPERTS)
#define BY_SETTING .qkv_bias = "attention_bias", .out_bias = "attention_bias"
#define RENORMALIZE "'norm_topk_prob': true"
#define SIGMOID RENORMALIZE ", 'scoring_func': 'sigmoid', 'topk_method': 'noaux_tc'"
#define DEEPSEEK (TRAIT_EXPERTS | TRAIT_LATENT | TRAIT_F32_LOGITS)
#define GEMMA "'head_dim': 256, 'hidden_act': 'gelu_pytorch_tanh'"
#define LLAMA_7B "'hidden_size': 4096, 'num_hidden_layers': 32, 'num_attention_heads': 32, 'vocab_size': 32000"

/* A text_config leaves out the sizes that equal its class's defaults, so the families that are
 * released that way have theirs here. */
static const Family families[] = {
    {"llama smollm3 olmo2 olmo3", &llama, BY_SETTING, .mlp_bias = "mlp_bias",
     .defaults = LLAMA_7B ", 'intermediate_size': 11008"},
    {"llama4_text", &llama4, WIDE | TRAIT_EXPERTS_IN_OUT | TRAIT_WEIGHS_FIRST, BY_SETTING,
     .defaults = "'head_dim': 128, 'n_shared_experts': 1, 'intermediate_size_mlp': 16384"},
    {"mistral ministral", &llama,
     .defaults = LLAMA_7B ", 'intermediate_size': 14336, 'num_key_value_heads': 8"},
    {"ministral3", &llama, .defaults = "'head_dim': 128, 'num_key_value_heads': 8"},
    {"mixtral", &mixtral, WIDE, .defaults = RENORMALIZE ", 'num_key_value_heads': 8"},
    {"minimax_m2", &mixtral, WIDE | TRAIT_F32_ROUTER, .defaults = SIGMOID ", 'head_dim': 128"},
    {"qwen2 qwen2_vl qwen2_vl_text qwen2_5_vl qwen2_5_vl_text", &qwen, .qkv_bias = ""},
    {"qwen2_moe", &qwen, TRAIT_EXPERTS | TRAIT_SHARED_GATE, .qkv_bias = "qkv_bias",
     .defaults = "'qkv_bias': true"},
    {"qwen3 qwen3_vl_text", &qwen, BY_SETTING, .defaults = "'head_dim': 128"},
    {"qwen3_moe", &qwen, TRAIT_EXPERTS, BY_SETTING},
    {"qwen3_vl_moe_text", &qwen, TRAIT_EXPERTS | TRAIT_EXPERTS_IN_OUT, BY_SETTING, .defaults = RENORMALIZE},
    {"qwen3_5_text", &qwen, TRAIT_DELTA_NET, BY_SETTING, .defaults = "'head_dim': 256"},
    {"qwen3_next qwen3_5_moe_text", &qwen, TRAIT_DELTA_NET | TRAIT_EXPERTS | TRAIT_SHARED_GATE, BY_SETTING,
     .defaults = RENORMALIZE ", 'head_dim': 256"},
    {"deepseek_v2", &llama, DEEPSEEK, BY_SETTING, .defaults = "'q_lora_rank': 1536, 'n_shared_experts': 2"},
    {"deepseek_v3 kimi_k2", &llama, DEEPSEEK, BY_SETTING,
     .defaults = SIGMOID ", 'q_lora_rank': 1536, 'n_shared_experts': 1, 'first_k_dense_replace': 3"},
    {"deepseek_v32 glm_moe_dsa", &llama, DEEPSEEK | TRAIT_INDEXER, BY_SETTING,
     .defaults = SIGMOID ", 'n_shared_experts': 1, 'first_k_dense_replace': 3"},
    {"glm4_moe_lite", &llama, DEEPSEEK, BY_SETTING,
     .defaults = SIGMOID ", 'q_lora_rank': 768, 'n_shared_experts': 1, 'first_k_dense_replace': 1"},
    {"glm4_moe glm4v_moe_text", &llama, TRAIT_EXPERTS | TRAIT_F32_LOGITS, .qkv_bias = "attention_bias",
     .defaults = SIGMOID ", 'n_shared_experts': 1, 'first_k_dense_replace': 1"},
    {"glm glm4", &glm, .qkv_bias = "attention_bias", .defaults = "'attention_bias': true, 'head_dim': 128"},
    {"glm4v glm4v_text", &glm, .qkv_bias = ""},
    {"chatglm", &chatglm, .qkv_bias = "add_qkv_bias", .out_bias = "add_bias_linear", .mlp_bias = "add_bias_linear"},
    {"gpt_oss", &gpt_oss, WIDE | TRAIT_EXPERTS_IN_OUT | TRAIT_CLAMPED, BY_SETTING, .type = "bf16",
     .defaults = RENORMALIZE ", 'attention_bias': true, 'head_dim': 64, 'swiglu_limit': 7, 'swiglu_alpha': 1.702"},
    {"gemma", &llama, TRAIT_GELU_IS_TANH, BY_SETTING, .defaults = GEMMA},
    {"gemma2", &llama, BY_SETTING, .defaults = GEMMA ", 'num_key_value_heads': 4, 'final_logit_softcapping': 30"},
    {"gemma3_text", &llama, BY_SETTING,
     .defaults = GEMMA ", 'num_key_value_heads': 4, 'num_attention_heads': 8, 'hidden_size': 2304, "
                 "'intermediate_size': 9216, 'num_hidden_layers': 26, 'vocab_size': 262208"},
    {"gemma4_text", &gemma4, TRAIT_EXPERTS | TRAIT_EXPERTS_BESIDE | TRAIT_GLOBAL_HEADS, BY_SETTING,
     .defaults = GEMMA ", " RENORMALIZE ", 'global_head_dim': 512, 'hidden_size_per_layer_input': 256, "
                 "'enable_moe_block': false"},
    {"phi", &phi, .qkv_bias = "", "", "", "", .defaults = "'hidden_act': 'gelu_new'"},
    {"phi3 phi3_v", &phi3, .traits = 0},
    {"phimoe", &mixtral, WIDE | TRAIT_SPARSE_MIXER, BY_SETTING, .head_bias = "lm_head_bias"},
    {"gpt2", &gpt2, TRAIT_CONV1D, "", "", "", .type = "f32", .defaults = "'hidden_act': 'gelu_new'"},
};
/* clang-format on */

const Family *family_find(const char *model_type) {
    for (size_t i = 0; i < COUNT_OF(families); ++i) {
        if (import_among(model_type, families[i].model_types)) {
            return &families[i];
        }
    }
    return NULL;
}

const JsonValue *family_defaults(Arena *arena, const Family *family) {
    char *text = arena_format(arena, "{%s}", family->defaults ? family->defaults : "");
    for (char *quote = text; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    Source *source = ARENA_NEW(arena, Source, 1);
    *source = (Source){.path = "(the model's defaults)", .text = text, .size = strlen(text)};
    return json_parse(arena, source, &(Diagnostics){0});
}
