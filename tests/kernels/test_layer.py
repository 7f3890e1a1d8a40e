"""Layers of experts, through `run` against NumPy, and through `verify` with planted faults."""

import json
import unittest
from pathlib import Path

import numpy as np
from fixture import Fixture, to_bf16, to_fp8

TEMPLATES = Path(__file__).resolve().parents[2] / "templates"
EXPERTS, TOP_K, HIDDEN, INNER, TOKENS = 5, 3, 96, 64, 11
SIZES = f"experts = {EXPERTS}; top_k = {TOP_K}; hidden = {HIDDEN}; intermediate = {INNER}"
SMALL = "tile = 32x64x128; grid = tiled"
FP4 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
PRODUCT = "activation = glu; [op.glu]; gated = g, u; expr = g * u"


def quantised(values, block, form):
    """As the layer's quantiser leaves each block of a row."""
    blocks = to_bf16(values).reshape(len(values), -1, block)
    scales = np.maximum(np.abs(blocks).max(2, keepdims=True), 1e-10).astype(np.float32) / 240
    return (to_fp8(blocks.astype(np.float32) / scales, form) * scales).reshape(values.shape)


class Layer(Fixture):
    def configure(self, keys, arch="gfx942"):
        lines = keys.replace("; ", "\n")
        text = f"[library]\nname = t\narch = {arch}\n[moe.x]\n{lines}\n"
        (self.folder / "t.ini").write_text(text)

    def inputs(self, experts=EXPERTS):
        ids = self.random.integers(-1, EXPERTS - 1, (TOKENS, TOP_K))
        ids[0], ids[1] = -1, 2
        return {
            "x": self.small(TOKENS, HIDDEN, most=1) * (self.random.random((TOKENS, HIDDEN)) < 0.1),
            "w1": self.small(experts, HIDDEN, 2 * INNER, most=1),
            "w2": self.small(experts, INNER, HIDDEN, most=1),
            "ids": ids,
            "weights": 2.0 ** self.small(TOKENS, TOP_K, most=1),
        }

    def combined(self, results, ids, weights):
        """`results` has every expert's output for every token."""
        picked = results[ids, np.arange(len(ids))[:, None]]
        return (picked * np.where(ids < 0, 0, weights)[..., None]).sum(1)

    def test_ids_that_skip_and_repeat(self):
        for arch, wide in (("gfx942", np.int32), ("gfx1100", np.int64)):
            self.configure(f"{SIZES}; type = f16; c_type = f32; {SMALL}; {PRODUCT}", arch)
            given = self.inputs()
            given["ids"] = given["ids"].astype(wide)
            gate, up = np.split(given["x"] @ given["w1"], 2, axis=2)
            expected = self.combined(gate * up @ given["w2"], given["ids"], given["weights"])
            self.same(self.product(**given), expected)
        empty = {name: given[name][:0] for name in ("x", "ids", "weights")}
        self.same(self.product(**given | empty), expected[:0])

    def test_a_map_shared_experts_and_a_residual(self):
        self.configure(f"{SIZES}; shared_experts = 2; type = f16; c_type = f32; {SMALL}; {PRODUCT}")
        given = self.inputs(EXPERTS + 2)
        gate, up = np.split(given["x"] @ given["w1"], 2, axis=2)
        results = gate * up @ given["w2"]
        table, add = np.array([-1, 4, 0, -1, 3, 1]), self.small(TOKENS, HIDDEN)
        ids = np.where(given["ids"] < 0, -1, table[given["ids"]])
        routed = self.combined(results, ids, given["weights"])
        self.same(self.product(**given, expert_map=table), routed + results[EXPERTS:].sum(0))
        shared = self.small(TOKENS, 2)
        self.same(
            self.product(**given, expert_map=table, shared_weights=shared, add=add),
            routed + np.einsum("te,eth->th", shared, results[EXPERTS:]) + add,
        )

    def test_gpt_oss_as_it_is_stored(self):
        shipped = (TEMPLATES.parent / "configs" / "gpt_oss.ini").read_text()
        keys = shipped[shipped.index("gate_layout") :]
        self.configure(f"{SIZES}; a_type = bf16; b_type = mxfp4; {SMALL}; {keys}", "gfx950")
        given = self.inputs()
        weights = {}
        for name in ("w1", "w2"):
            given[name] = self.random.choice([*FP4, *-FP4], given[name].shape)
            scale = given[f"{name}_scale"] = 2.0 ** self.small(*given[name][:, ::32].shape, most=1)
            given[f"{name}_bias"] = self.small(EXPERTS, given[name].shape[2])
            weights[name] = given[name] * scale.repeat(32, 1)
        both = given["x"] @ weights["w1"] + given["w1_bias"][:, None]
        gate, up = np.minimum(both[..., ::2], 7), np.clip(both[..., 1::2], -7, 7)
        between = to_bf16(gate / (1 + np.exp(-1.702 * gate)) * (up + 1))
        results = to_bf16(between @ weights["w2"] + given["w2_bias"][:, None])
        expected = to_bf16(self.combined(results, given["ids"], given["weights"]))
        got = self.product(**given)
        self.assertGreater((got == expected).mean(), 0.99)
        np.testing.assert_allclose(got, expected, atol=2**-7 * np.abs(results).max())

    def test_tokens_are_quantised_before_each_product(self):
        keys = "type = fp8; scale = block; block_size = 32x32; c_type = f32"
        self.configure(f"{SIZES}; {keys}; {SMALL}; {PRODUCT}")
        given = self.inputs()
        given["x"] = to_bf16(self.random.standard_normal((TOKENS, HIDDEN)))
        weights = {}
        for name in ("w1", "w2"):
            scale = 2.0 ** self.small(*given[name][:, ::32, ::32].shape, most=2)
            given[f"{name}_scale"] = scale
            weights[name] = given[name] * scale.repeat(32, 1).repeat(32, 2)
        gate, up = np.split(quantised(given["x"], 32, "e4m3fnuz") @ weights["w1"], 2, axis=2)
        between = quantised((gate * up).reshape(-1, INNER), 32, "e4m3fnuz").reshape(gate.shape)
        expected = self.combined(between @ weights["w2"], given["ids"], given["weights"])
        np.testing.assert_allclose(self.product(**given), expected, atol=1e-5 * abs(expected).max())

    def test_bad_arrays_are_named(self):
        self.configure(f"{SIZES}; type = bf16; {SMALL}")
        given = self.inputs()
        for change, words in (
            ({"ids": given["ids"] + 2}, "but there are only 5 experts"),
            ({"ids": given["ids"] + 0.5}, "ids[0, 0]"),
            ({"weights": given["weights"][1:]}, "weights must be (11, 3)"),
            ({"x": given["x"].T}, "x must be (96, 96)"),
            ({"w1": given["w1"].transpose(0, 2, 1)}, "w1 must be (96, 128) or a stack"),
            ({"w2": given["w2"][1:]}, "the config makes 5 groups"),
            ({"expert_map": np.arange(6)}, "expert_map[5] is 5"),
            ({"b": given["x"]}, "takes x, ids, weights, expert_map, add, w1, w2"),
        ):
            self.assertIn(words, self.refusal(**given | change))

    def test_bad_sections_are_refused(self):
        for keys, words in (
            ("type = bf16; experts = 4", "[moe.x] has no top_k"),
            (f"{SIZES}; type = bf16; n = 8", "'n' is for [gemm.NAME]"),
            (f"{SIZES}; type = bf16; [gemm.y]; type = f16; top_k = 2", "'top_k' is for [moe.NAME]"),
            (f"{SIZES}; type = bf16; [gemm.x_w2]; type = f16", "both need the C name t_x_w2"),
            (f"{SIZES}; type = fp8", "needs an a_scale"),
            (f"{SIZES}; type = bf16; c_type = i8", "not i8"),
            (f"{SIZES}; type = bf16; layout = ccr", "rcr or rrr"),
            (f"{SIZES}; type = bf16; activation = silu", "needs a gated op"),
            (f"{SIZES}; type = bf16; activation = swiglu, geglu", "no alternatives"),
            (f"{SIZES}; type = bf16; epilogue = swiglu", "belongs in activation"),
            (f"{SIZES}; type = bf16; epilogue = add", "a value for each row"),
            (f"{SIZES}; type = bf16; bias = yes", "activation = bias | swiglu"),
            (f"{SIZES}; type = bf16; tile = 16x16x64", "[moe.x] generates if it has"),
        ):
            self.configure(keys)
            self.assertIn(words, self.ckgen("generate", status=2))

    def test_verify_finds_faults_around_the_products(self):
        self.configure(f"{SIZES}; type = bf16; tokens = 1..400; {SMALL}; fallback = no")
        self.assertIn("dispatch of x: 10 cases passed", self.ckgen("verify", "--device=sim"))
        for path, right, wrong, words in (
            ("layer/sort.tpl", "other < workgroup_id()", "other > workgroup_id()", "the sorter's"),
            ("layer/route.tpl", "best + second", "best", "the router's choice"),
            ("layer/combine.tpl", "rows[i] >= 0 ? weights[i] : 0", "weights[i]", "products give"),
        ):
            planted = self.folder / Path(path).stem / path
            planted.parent.mkdir(parents=True)
            text = (TEMPLATES / path).read_text()
            self.assertIn(right, text)
            planted.write_text(text.replace(right, wrong))
            if "route" in path:
                self.configure(
                    "experts = 32; top_k = 2; hidden = 16; intermediate = 16; tokens = 4; "
                    f"type = bf16; {SMALL}; fallback = no"
                )
            flags = ("--device=sim", "--plain", "--templates", Path(path).stem)
            self.assertIn(words, self.ckgen("verify", *flags, status=1))

    def test_verify_keeps_unscaled_integer_weights_within_f16(self):
        types = "a_type = i8; b_type = i8; a_scale = tensor; c_type = f16"
        self.configure(f"{SIZES}; {types}; tokens = 1; {SMALL}; fallback = no")
        self.assertIn("ok   dispatch of x:", self.ckgen("verify", "--device=sim"))

    def test_a_fallback_that_copies_elements_waits_for_its_mfmas(self):
        self.configure(
            "a_type = i8; a_scale = group; group_size = 32; b_type = i8; b_scale = block; "
            "block_size = 24x64; c_type = f16; preshuffle = yes; experts = 8; top_k = 2; "
            "hidden = 360; intermediate = 128; tokens = 1..4; max_kernels = 2",
            "gfx908",
        )
        self.assertNotIn("wait state", self.ckgen("build"))

    def test_each_arch_of_a_config_compiles_only_its_own_helpers(self):
        keys = f"{SIZES}; type = f16; c_type = f32; tokens = 8; {SMALL}; fallback = no; {PRODUCT}"
        self.configure(keys, "gfx942, gfx1100")
        said = self.ckgen("verify", "--device=sim")
        self.assertEqual(said.count("ok   dispatch of x:"), 2, said)
        given = self.inputs()
        gate, up = np.split(given["x"] @ given["w1"], 2, axis=2)
        expected = self.combined(gate * up @ given["w2"], given["ids"], given["weights"])
        self.same(self.product(**given), expected)

    def test_explain_bench_and_tune_take_a_layer(self):
        self.configure(f"{SIZES}; type = fp8; scale = channel; tokens = 8; {SMALL}")
        launches = self.ckgen("explain").split("t_x_w1")[0].split()
        self.assertEqual(launches.count("quantize_rows_e4m3fnuz"), 2)
        self.ckgen("bench", "--device=sim", "--tokens=1", "--tokens=600", "--json", "b.json")
        timings = json.loads((self.folder / "b.json").read_text())["layers"]
        self.assertEqual([timing["routing"] for timing in timings], ["even", "skewed"] * 2)
        self.assertGreater(timings[2]["sort"], 1.5 * timings[0]["sort"])
        self.ckgen("tune", "--device=sim", "--rounds=0", "-o", "t.tuning")
        tuning = (self.folder / "t.tuning").read_text()
        self.assertTrue("x_w1" in tuning and "x_w2" in tuning, tuning)


if __name__ == "__main__":
    unittest.main()
