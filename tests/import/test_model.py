#!/usr/bin/env python3
"""Importing a model's config.json. CKGEN names the program."""

import json
import unittest

from importing import ImportTest, keys

DENSE = {
    "model_type": "llama",
    "torch_dtype": "bfloat16",
    "hidden_size": 1024,
    "intermediate_size": 2816,
    "num_hidden_layers": 4,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "vocab_size": 1000,
}
EXPERTS = {
    "model_type": "qwen3_moe",
    "num_experts": 16,
    "num_experts_per_tok": 2,
    "moe_intermediate_size": 384,
}
LATENT = {
    "model_type": "deepseek_v3",
    "q_lora_rank": 384,
    "kv_lora_rank": 256,
    "qk_nope_head_dim": 128,
    "qk_rope_head_dim": 64,
    "v_head_dim": 96,
    "first_k_dense_replace": 1,
    "n_routed_experts": 16,
    "n_shared_experts": 2,
    "num_experts_per_tok": 4,
    "moe_intermediate_size": 256,
    "n_group": 4,
    "topk_group": 2,
    "routed_scaling_factor": 2.5,
}
GPTQ = {"quant_method": "gptq", "bits": 4, "group_size": 128, "sym": True, "desc_act": False}
BLOCKS = {"quant_method": "fp8", "activation_scheme": "dynamic", "weight_block_size": [128, 128]}
INT4 = {"num_bits": 4, "type": "int", "strategy": "group", "group_size": 64}
NVFP4 = {"num_bits": 4, "type": "float", "strategy": "tensor_group", "group_size": 16}
PER_TOKEN = {"num_bits": 8, "type": "float", "strategy": "token", "dynamic": True}
MXFP4 = {"dtype": "fp4", "qscheme": "per_group", "group_size": 32, "scale_format": "e8m0"}


def compressed(weights, activations=None, **more):
    group = {"targets": ["Linear"], "weights": weights, "input_activations": activations}
    return {
        "quant_method": "compressed-tensors",
        "config_groups": {"g": group},
        "ignore": ["lm_head"],
        **more,
    }


def quark(weight, activations=None, **more):
    usual = {"weight": weight, "input_tensors": activations, "output_tensors": None}
    return {"quant_method": "quark", "global_quant_config": usual, "exclude": ["lm_head"], **more}


def summary(sections):
    """Gives each product's N x K and epilogue, and each layer's sizes."""
    return {
        name: f"{keys['shapes'].partition(' x ')[2]} {keys.get('epilogue', '')}".strip()
        if "shapes" in keys
        else "{experts}+{0} top {top_k} of {intermediate}: {activation}".format(
            keys.get("shared_experts", 0), **keys
        )
        for name, keys in sections.items()
    }


class Model(ImportTest):
    def words(self, change, quantization=None, flags=""):
        config = DENSE | change | ({"quantization_config": quantization} if quantization else {})
        return f"{self.write('m.json', json.dumps(config, indent=1))} --tokens 16 {flags}"

    def model(self, change, quantization=None, flags=""):
        return self.imported(self.words(change, quantization, flags))

    def test_a_whole_config(self):
        self.imported(self.write("m.json", json.dumps(DENSE)) + " --tp 4 --arch mi300x,h100")
        self.assertEqual(
            self.text.partition("\n\n")[2],
            "[library]\nname = llama\narch = gfx942, sm_90a\n\n[defaults]\ntype = bf16\n\n"
            "[gemm.qkv]                      ; 2 + 2 x 1 heads of 128; ranks share a KV head\n"
            "shapes = 1..8192 x 512 x 1024\n\n"
            "[gemm.attn_out]\nshapes = 1..8192 x 1024 x 256\n\n"
            "[gemm.mlp_up]                   ; gate and up, side by side; C has half of N\n"
            "epilogue = swiglu\nshapes = 1..8192 x 1408 x 1024\n\n"
            "[gemm.mlp_down]\nshapes = 1..8192 x 1024 x 704\n\n"
            "[gemm.lm_head]                  ; the vocabulary of 1000 is padded to 1024\n"
            "shapes = 1..8192 x 256 x 1024\n",
        )
        self.assertIn("for 5 operations", self.ckgen("c.ini"))

    def test_dense_families(self):
        usual = {
            "qkv": "1536 x 1024",
            "attn_out": "1024 x 1024",
            "mlp_up": "5632 x 1024 swiglu",
            "mlp_down": "1024 x 2816",
            "lm_head": "1024 x 1024",
        }
        gemma = {
            "qkv": "3072 x 1024",
            "attn_out": "1024 x 2048",
            "mlp_up": "5632 x 1024 geglu_tanh",
        }
        biased = {name: f"{usual[name]} bias" for name in ("qkv", "attn_out", "mlp_down")}
        for change, differences in (
            (
                {"model_type": "mistral", "head_dim": 64},
                {"qkv": "768 x 1024", "attn_out": "1024 x 512"},
            ),
            (
                {"attention_bias": True, "mlp_bias": True, "hidden_act": "gelu"},
                biased | {"mlp_up": "5632 x 1024 bias | geglu"},
            ),
            ({"model_type": "qwen2"}, {"qkv": biased["qkv"]}),
            ({"model_type": "glm4"}, {"qkv": biased["qkv"]}),
            ({"model_type": "phi3", "num_key_value_heads": None}, {"qkv": "3072 x 1024"}),
            ({"model_type": "gemma", "hidden_act": "gelu", "hidden_activation": None}, gemma),
            ({"model_type": "gemma2"}, gemma | {"lm_head": "1024 x 1024 softcap(30)"}),
            (
                {"model_type": "phi"},
                biased | {"mlp_up": "2816 x 1024 bias | gelu_tanh", "lm_head": "1024 x 1024 bias"},
            ),
        ):
            with self.subTest(change=change):
                self.assertEqual(summary(self.model(change)), usual | differences)

    def test_gpt2_stores_its_weights_transposed(self):
        config = {
            "model_type": "gpt2",
            "n_embd": 96,
            "n_head": 3,
            "n_layer": 2,
            "n_inner": None,
            "vocab_size": 130,
        }
        sections = self.imported(self.write("m.json", json.dumps(config)) + " --tokens 4 --tp 3")
        self.assertEqual(
            sections["mlp_up"],
            keys("type = f32; layout = rrr; epilogue = bias | gelu_tanh; shapes = 4 x 128 x 96"),
        )
        self.assertEqual(sections["lm_head"], keys("type = f32; shapes = 4 x 64 x 96"))
        self.assertIn("only one of them adds the bias", self.text)

    def test_a_text_config_has_its_class_s_defaults_and_other_roots(self):
        text = {"model_type": "gemma3_text", "hidden_size": 512, "num_hidden_layers": 2}
        ignore = ["language_model.lm_head", "re:model.language_model.layers.*attn"]
        config = {
            "dtype": "float16",
            "text_config": text,
            "vision_config": {"x": 1},
            "quantization_config": compressed(INT4, ignore=ignore),
        }
        sections = self.imported(self.write("m.json", json.dumps(config)) + " --tokens 4")
        self.assertEqual(sections["qkv"], keys("type = f16; shapes = 4 x 4096 x 512"))
        self.assertEqual(sections["lm_head"], keys("type = f16; shapes = 4 x 262208 x 512"))
        self.assertEqual(sections["mlp_up"]["b_type"], "i4")
        self.assertIn(";   the encoders", self.text)

    def test_latent_attention_and_shared_experts(self):
        sections = self.model(LATENT, flags="--tp 2")
        self.assertEqual(
            summary(sections),
            {
                "qkv_a": "704 x 1024",
                "q_b": "768 x 384",
                "kv_b": "896 x 256",
                "absorb_k": "256 x 128",
                "absorb_v": "96 x 256",
                "attn_out": "1024 x 384",
                "mlp_up": "2816 x 1024 swiglu",
                "mlp_down": "1024 x 1408",
                "router": "16 x 1024",
                "experts": "16+2 top 4 of 128: swiglu",
                "lm_head": "512 x 1024",
            },
        )
        self.assertEqual(sections["absorb_k"]["batches"], "4")
        self.assertIn("; Layer 0.\n[gemm.mlp_up]", self.text)
        self.assertIn("; Layers 1..3.\n[moe.experts]", self.text)
        self.assertIn(
            "CKRT_SIGMOID, bias, groups = 4, top_groups = 2, renormalize, scale = 2.5.", self.text
        )
        ignore = ["lm_head", "re:.*(self_attn|shared_experts).*", r"re:.*mlp\.(gate|up|down)_proj"]
        sections = self.model(LATENT | {"q_lora_rank": None}, compressed(INT4, ignore=ignore))
        self.assertEqual([name for name in sections if "b_type" in sections[name]], ["experts"])
        expected = {
            "q": "1536 x 1024",
            "kv_a": "320 x 1024",
            "shared_up": "1024 x 1024 swiglu",
            "experts": "16+0 top 4 of 256: swiglu",
        }
        self.assertLessEqual(expected.items(), summary(sections).items())

    def test_families_with_experts(self):
        delta = {
            "linear_num_key_heads": 2,
            "linear_num_value_heads": 4,
            "linear_key_head_dim": 32,
            "linear_value_head_dim": 64,
        }
        gemma = {
            "model_type": "gemma4_text",
            "enable_moe_block": True,
            "hidden_size_per_layer_input": 0,
            "attention_k_eq_v": True,
            "num_global_key_value_heads": 1,
            "layer_types": ["sliding_attention"] * 3 + ["full_attention"],
        }
        for change, expected in (
            ({"model_type": "mixtral"}, {"experts": "16+0 top 2 of 2816: swiglu"}),
            (
                {
                    "model_type": "qwen2_moe",
                    "shared_expert_intermediate_size": 1152,
                    "mlp_only_layers": [2],
                },
                {
                    "experts": "16+3 top 2 of 384: swiglu",
                    "shared_gate": "1 x 1024 sigmoid",
                    "mlp_down": "1024 x 2816",
                },
            ),
            (
                {"model_type": "qwen3_next", "shared_expert_intermediate_size": 100, **delta},
                {
                    "qkv": "5120 x 1024",
                    "delta_qkvz": "640 x 1024",
                    "delta_ba": "8 x 1024",
                    "shared_down": "1024 x 100",
                },
            ),
            (
                {"model_type": "llama4_text", "interleave_moe_layer_step": 2},
                {
                    "experts_up": "5632 x 1024 mul_m | swiglu",
                    "shared_down": "1024 x 2816",
                    "mlp_down": "1024 x 16384",
                },
            ),
            (
                gemma,
                {
                    "qk_global": "4608 x 1024",
                    "experts": "16+0 top 2 of 384: geglu_tanh",
                    "mlp_down": "1024 x 2816",
                },
            ),
        ):
            with self.subTest(change=change):
                found = summary(self.model(EXPERTS | change))
                self.assertEqual({name: found.get(name) for name in expected}, expected)

    def test_gpt_oss(self):
        change = EXPERTS | {"model_type": "gpt_oss", "intermediate_size": 2880, "torch_dtype": None}
        sections = self.model(change, {"quant_method": "mxfp4"}, "--tp 8")
        expected = keys(
            "a_type = bf16; b_type = fp4; b_scale = mx; epilogue = bias; "
            "gate_layout = interleaved; experts = 16; "
            "top_k = 2; hidden = 1024; intermediate = 384; "
            "activation = bias | clamped_swiglu(7, 1.702); tokens = 16"
        )
        self.assertEqual(sections["experts"], expected)
        self.assertEqual(
            sections["qkv"], keys("type = bf16; epilogue = bias; shapes = 16 x 192 x 1024")
        )
        self.assertEqual(self.model(change)["experts"]["layout"], "rrr")

    def test_each_scheme(self):
        int4 = "a_type = bf16; b_type = i4; b_scale = group; "
        nvfp4 = "b_scale_type = e4m3; group_size = 16; epilogue = global_scale; bias_type = f32"
        sparsity = {"sparsity_structure": "2:4", "targets": ["Linear"], "ignore": ["lm_head"]}
        stages = [
            MXFP4 | {"group_size": 16, "scale_format": "float32"},
            {"dtype": "fp8_e4m3", "qscheme": "per_tensor", "is_scale_quant": True},
        ]
        cases = (
            (GPTQ, int4 + "b_scale_type = f16; group_size = 128; zero_points = none"),
            (
                GPTQ
                | {
                    "desc_act": True,
                    "sym": False,
                    "group_size": 32,
                    "checkpoint_format": "gptq_v2",
                },
                int4 + "b_scale_type = f16; group_size = 32; zero_points = b; reorder_k = yes",
            ),
            (
                GPTQ | {"desc_act": True, "bits": 8, "group_size": -1},
                "a_type = bf16; b_type = i8; b_scale = channel; b_scale_type = f16",
            ),
            (
                {
                    "quant_method": "awq",
                    "bits": 4,
                    "group_size": 64,
                    "zero_point": True,
                    "version": "GEMM",
                },
                int4 + "b_scale_type = f16; group_size = 64; zero_points = b",
            ),
            (BLOCKS | {"scale_fmt": "ue8m0"}, "type = fp8; scale = block; a_scale_type = e8m0"),
            ({"quant_method": "fp8", "activation_scheme": "static"}, "type = fp8; scale = tensor"),
            (
                compressed(
                    {"strategy": "channel"}, PER_TOKEN | {"type": "int", "symmetric": False}
                ),
                "type = i8; scale = channel; zero_points = a",
            ),
            (
                compressed({"type": "float", "strategy": "channel"}),
                "a_type = bf16; b_type = e4m3; b_scale = channel",
            ),
            (
                compressed(INT4 | {"actorder": "group"}),
                int4 + "group_size = 64; zero_points = none; reorder_k = yes",
            ),
            (
                compressed(INT4 | {"actorder": "weight"}, PER_TOKEN),
                "a_type = fp8; b_type = i4; a_scale = channel; b_scale = group; "
                "b_scale_type = bf16; group_size = 64",
            ),
            (
                compressed(NVFP4, NVFP4 | {"dynamic": "local"}),
                "type = fp4; scale = group; a_scale_type = e4m3; " + nvfp4,
            ),
            (
                compressed(
                    INT4 | {"type": "float", "group_size": 32}, format="mxfp4-pack-quantized"
                ),
                "a_type = bf16; b_type = fp4; b_scale = mx",
            ),
            (
                {"quant_method": "compressed-tensors", "sparsity_config": sparsity},
                "type = bf16; sparse = b",
            ),
            (quark(MXFP4, MXFP4 | {"is_dynamic": True}), "type = fp4; scale = mx"),
            (quark(stages), "a_type = bf16; b_type = fp4; b_scale = group; " + nvfp4),
            (
                {"quant_algo": "FP8_PER_CHANNEL_PER_TOKEN", "ignore": ["lm_*"]},
                "type = fp8; scale = channel",
            ),
            (
                {
                    "quant_algo": "MIXED_PRECISION",
                    "quantized_layers": {"model.layers.0.mlp": {"quant_algo": "MXFP8"}},
                },
                "type = e4m3; scale = mx",
            ),
        )
        for quantization, expected in cases:
            with self.subTest(quantization=quantization):
                sections = self.model({"num_hidden_layers": 1}, quantization)
                self.assertEqual(
                    sections["mlp_down"], keys(expected + "; shapes = 16 x 1024 x 2816")
                )
                self.assertEqual(
                    sections["lm_head"], keys("type = bf16; shapes = 16 x 1024 x 1024")
                )

    def test_lists_pick_modules_as_their_quantisers_do(self):
        for quantization, plain in (
            (
                BLOCKS
                | {"modules_to_not_convert": ["gate", "proj", "model.layers.1.self_attn.o_proj"]},
                ["attn_out_2"],
            ),
            (BLOCKS | {"ignored_layers": ["model.layers.*.self_attn"]}, ["qkv", "attn_out"]),
            (
                {
                    "quant_method": "awq",
                    "bits": 4,
                    "group_size": 64,
                    "modules_to_not_convert": ["down"],
                },
                ["mlp_down"],
            ),
            (
                GPTQ | {"dynamic": {r"-:.*\.\d+\.self_attn\.[kv]_": {}, "+:.*mlp": {"bits": 8}}},
                ["k_proj", "v_proj"],
            ),
            (
                GPTQ
                | {
                    "modules_in_block_to_quantize": [
                        ["mlp.up_proj", "mlp.gate_proj"],
                        ["mlp.down_proj"],
                    ]
                },
                ["qkv", "attn_out"],
            ),
            (
                compressed(
                    INT4,
                    ignore=[
                        "lm_head",
                        "o_proj",
                        "*.down_proj",
                        "re:mlp",
                        "model.layers.3.self_attn.qkv_proj",
                    ],
                ),
                ["qkv_2"],
            ),
            (quark(MXFP4, exclude=["lm_head", "*.down_proj", "o_proj"]), ["mlp_down"]),
        ):
            with self.subTest(quantization=quantization):
                sections = self.model({}, quantization)
                found = [name for name in sections if sections[name].get("type") == "bf16"]
                self.assertEqual(found, [*plain, "lm_head"])

    def test_shards_keep_their_scales(self):
        sections = self.model({"intermediate_size": 2432}, GPTQ, "--tp 4")
        self.assertEqual(
            (summary(sections)["mlp_down"], sections["mlp_down"]["group_size"]),
            ("1024 x 608", "32"),
        )
        self.assertEqual(sections["mlp_up"]["group_size"], "128")
        sections = self.model({}, GPTQ | {"desc_act": True}, "--tp 2")
        self.assertEqual(
            [sections[name]["group_size"] for name in ("qkv", "attn_out")], ["128", "16"]
        )
        sections = self.model(EXPERTS | {"head_dim": 64}, BLOCKS, "--tp 2")
        self.assertEqual(
            (sections["qkv"]["block_size"], sections["experts"]["intermediate"]), ("64x128", "256")
        )
        sections = self.model(
            {"num_attention_heads": 6, "head_dim": 64, "num_key_value_heads": 3}, flags="--tp 3"
        )
        self.assertEqual(
            [summary(sections)[name] for name in ("mlp_down", "lm_head")],
            ["1024 x 944", "384 x 1024"],
        )

    def test_fixed_scales_are_never_replaced_by_a_layer_s_own(self):
        sections = self.model(EXPERTS, {"quant_method": "fp8", "activation_scheme": "static"})
        self.assertNotIn("experts", sections)
        self.assertEqual(
            sections["experts_up"],
            keys(
                "type = fp8; scale = channel; grouped = yes; epilogue = swiglu; "
                "shapes = 32 x 768 x 1024; groups = 16"
            ),
        )
        self.assertEqual(
            [sections["qkv"][key] for key in ("a_scale", "b_scale")], ["tensor", "channel"]
        )
        self.assertIn(";   one [moe] call", self.text)

    def test_settings_beside_the_model_are_read(self):
        self.write("m/config.json", json.dumps(DENSE))
        self.write("m/hf_quant_config.json", json.dumps({"quantization": {"quant_algo": "FP8"}}))
        for words in ("m", "m/config.json", "m/hf_quant_config.json m/config.json"):
            self.assertEqual(self.imported(words + " --tokens 4")["mlp_down"]["type"], "fp8")
        self.refused("m/hf_quant_config.json", "give the model's config.json too")
        self.refused("m m", "takes one model")

    def test_nothing_is_guessed(self):
        for change, quantization, flags, message in (
            (
                {"model_type": "mamba"},
                None,
                "",
                "m.json:2:16: error: cannot carry over model_type = mamba",
            ),
            ({"torch_dtype": None}, None, "", "give the activations' type with --type"),
            ({"hidden_act": "relu2"}, None, "", "hidden_act = relu2"),
            ({"swiglu_limit": 10}, None, "", "swiglu_limit = 10"),
            ({"hidden_size": "1024"}, None, "", "hidden_size takes a whole number"),
            (
                {"model_type": "qwen3", "intermediate_size": None},
                None,
                "",
                'needs "intermediate_size"',
            ),
            ({"attention_bias": "yes"}, None, "", "attention_bias takes true or false"),
            ({}, None, "--tp 3", "--tp 3 does not divide these 8 heads"),
            (
                {"num_attention_heads": 12, "num_key_value_heads": 4},
                None,
                "--tp 6",
                "no multiple of them",
            ),
            ({}, None, "--layout rrr", "--layout is only for"),
            ({}, None, "--tokens 0..4", "--tokens takes"),
            ({"head_dim": 64}, BLOCKS, "--tp 8", "would split the 128 that share a scale"),
            ({}, {"quant_method": "bitsandbytes"}, "", "quant_method = bitsandbytes"),
            ({}, {"bits": 4, "group_size": 64}, "", "the lack of quant_method"),
            ({}, {"quant_method": "mxfp4"}, "", "this model has none"),
            ({}, {"quant_algo": "W4A8_AWQ"}, "", "quant_algo = W4A8_AWQ"),
            ({}, GPTQ | {"bits": 3}, "", "bits = 3"),
            ({}, GPTQ | {"group_size": 24}, "", "cannot carry over qkv: "),
            ({}, BLOCKS | {"expert_dtype": "fp4"}, "", "unknown setting 'expert_dtype'"),
            ({}, BLOCKS | {"weight_block_size": [128]}, "", "of two sizes"),
            ({}, BLOCKS | {"ignored_layers": ["up_proj"]}, "", "quantised differently"),
            (
                EXPERTS,
                BLOCKS | {"ignored_layers": ["model.layers.2.mlp.experts.15"]},
                "",
                "experts of layer 2",
            ),
            ({}, compressed(INT4, config_groups={"g": {"targets": ["MLP"]}}), "", "only Linear"),
            ({}, compressed(INT4, config_groups={"g": {"targets": ["ffn"]}}), "", "pick none"),
            ({}, compressed(INT4, transform_config={"r": 1}), "", "does not rotate"),
            (
                {},
                compressed(INT4, ignore=["re:(?!.*mlp)"]),
                "",
                "cannot follow this regular expression",
            ),
            (
                {},
                compressed(INT4, ignore=["re:(a{9}){9}"]),
                "",
                "cannot follow this regular expression",
            ),
            ({}, quark(MXFP4, algo_config=[{"name": "rotation"}]), "", "name = rotation"),
            ({}, quark([MXFP4, MXFP4]), "", "in stages"),
        ):
            with self.subTest(message=message):
                self.refused(self.words(change, quantization, flags), message)


if __name__ == "__main__":
    unittest.main()
