/* GPTQ and AWQ: integer weights in groups, with scales of f16, under activations of 16 bits. */
#include "import/hf/methods.h"

#include <string.h>

/* After the first line, these only say how the weights were found, or which kernel loads them. */
#define SHARED_SETTINGS                                                                         \
    "quant_method method bits group_size sym lm_head checkpoint_format format "                 \
    "pack_dtype pack_impl meta backend damp_percent damp_auto_increment true_sequential mse "   \
    "act_group_aware batch_size dataset tokenizer pad_token_id model_seqlen max_input_length "  \
    "block_name_to_quantize cache_block_outputs module_name_preceding_first_block "             \
    "exllama_config use_exllama disable_exllama use_cuda_fp16 model_name_or_path "              \
    "model_file_base_name do_fuse fuse_max_seq_len modules_to_fuse autoround_version provider " \
    "iters lr minmax_lr nsamples seqlen amp low_gpu_mem_usage gradient_accumulate_steps "       \
    "enable_minmax_tuning enable_quanted_input scale_dtype "

static Scheme read_weights(HfSettings settings, bool zeros) {
    const int64_t bits = hf_count(settings, "bits w_bit", HF_REQUIRED);
    const int64_t group = hf_count(settings, "group_size q_group_size", -1);
    if (bits != 4 && bits != 8 && hf_find(settings, "bits w_bit")) {
        hf_unsupported(settings, "bits w_bit", "ckgen's integers have 4 or 8 bits");
    }
    if (!hf_find(settings, "group_size q_group_size")) {
        hf_count(settings, "group_size", HF_REQUIRED);
    }
    return (Scheme){.b = {.type = bits == 4 ? "i4" : "i8",
                          .scale = group > 0 ? SCALE_GROUP : SCALE_CHANNEL,
                          .scale_type = "f16",
                          .k = group > 0 ? group : 0,
                          .zeros = zeros}};
}

/* With static_groups, the weights were quantised in another order, but their groups are runs of K.
 */
static const Scheme *read_gptq_scheme(HfSettings settings) {
    Scheme scheme = read_weights(settings, !hf_flag(settings, "sym", true));
    scheme.reordered = hf_flag(settings, "desc_act", false) &&
                       !hf_flag(settings, "static_groups", false) && scheme.b.k > 0;
    return method_finish(settings, scheme);
}

/* GPTQModel's `dynamic` maps regular expressions to other settings. "-:" leaves the modules alone.
 */
static void read_overrides(HfSettings settings, Selection *selection) {
    static const Scheme plain = {0};
    const JsonValue *overrides = hf_object(settings, "dynamic").object;
    for (size_t i = 0; overrides && i < overrides->count; ++i) {
        const JsonValue *item = &overrides->items[i];
        const HfSettings override = {settings.importer, item, settings.object};
        const bool is_marked = (item->key[0] == '-' || item->key[0] == '+') && item->key[1] == ':';
        hf_check_members(override, "bits group_size sym desc_act static_groups mse damp_percent");
        patterns_add(
            settings.importer, &selection->targets,
            arena_format(settings.importer->arena, "re:%s", item->key + (is_marked ? 2 : 0)),
            item->key_at, is_marked && item->key[0] == '-' ? &plain : read_gptq_scheme(override));
    }
}

void method_gptq(HfSettings settings, Quantization *quantization) {
    hf_check_members(
        settings, SHARED_SETTINGS
        "desc_act static_groups dynamic is_marlin_format modules_in_block_to_quantize");
    const char *format = hf_text(settings, "checkpoint_format format", "gptq");
    if (hf_flag(settings, "is_marlin_format", false) || !import_among(format, "gptq gptq_v2")) {
        method_lose_storage(settings, hf_flag(settings, "is_marlin_format", false)
                                          ? ""
                                          : "checkpoint_format format");
    } else {
        import_remark(
            settings.importer,
            "The weights have the form `%s` of docs/weights.md: qzeros holds each zero point%s.",
            format, import_among(format, "gptq") ? " less 1" : "");
    }
    quantization->quantised.rest = read_gptq_scheme(settings);
    quantization->spares_head = !hf_flag(settings, "lm_head", false);
    quantization->only.matching = MATCH_PARTS;
    patterns_add_list(settings.importer, &quantization->only,
                      hf_find(settings, "modules_in_block_to_quantize"), quantization);
    read_overrides(settings, &quantization->quantised);
}

void method_awq(HfSettings settings, Quantization *quantization) {
    hf_check_members(settings, SHARED_SETTINGS
                     "w_bit q_group_size zero_point version modules_to_not_convert");
    const char *keys = "version format checkpoint_format";
    if (import_among(hf_text(settings, keys, "gemm"), "gemm")) {
        import_remark(settings.importer, "The weights have the form `awq` of docs/weights.md.");
    } else {
        method_lose_storage(settings, keys);
    }
    quantization->quantised.rest =
        method_finish(settings, read_weights(settings, hf_flag(settings, "zero_point", true)));
    quantization->spares_head = !hf_flag(settings, "lm_head", false);
    method_ignore(settings, "modules_to_not_convert", MATCH_ANYWHERE, &quantization->quantised);
}
