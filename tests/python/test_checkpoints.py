"""Checkpoints from compressed-tensors and transformers, against their own dequantised weights."""

import copy
import functools
import importlib.util
import json
import subprocess
import tempfile
import types
import unittest
from pathlib import Path

import ckgen
import tiny
import torch
import transformers
from ckgen import loading, sections
from harness import DEVICE, SCRATCH, SIMULATE, error_of, normal
from safetensors.torch import load_file, save_file
from transformers.integrations.finegrained_fp8 import Fp8Dequantize, Fp8Quantize
from transformers.integrations.mxfp4 import convert_moe_packed_tensors

HAS_COMPRESSOR = importlib.util.find_spec("compressed_tensors") is not None
if HAS_COMPRESSOR:
    import compressing

PROJECTIONS = ("gate_proj", "up_proj", "down_proj")
BF16 = 2**-8  # Where a library gives its weights in bf16, they are within this of the true ones.
FP8_INPUTS = 2**-3  # Each of a layer's four inputs is rounded by up to 2^-4.


def new_folder():
    return Path(tempfile.mkdtemp(dir=SCRATCH))


def save(model, state, settings):
    folder = new_folder()
    model.config.save_pretrained(folder)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"quantization_config": settings}))
    save_file(
        {key: tensor.contiguous() for key, tensor in state.items()}, folder / "model.safetensors"
    )
    return folder


def stored_state(model):
    """Gives the tensors under the names that transformers saves them by."""
    folder = new_folder()
    model.save_pretrained(folder)
    return load_file(folder / "model.safetensors")


def fill_experts(model, weights, prefix, names):
    gate, up, down = (
        torch.stack([weights[f"{prefix}.{e}.{name}"] for e in (0, 1)]) for name in names
    )
    experts = model.model.layers[0].mlp.experts
    experts.gate_up_proj.data, experts.down_proj.data = torch.cat([gate, up], 1), down


@unittest.skipUnless(HAS_COMPRESSOR, "compressed-tensors is not installed")
class CompressedTensors(unittest.TestCase):
    def check(self, scheme, bound=2**-5, rtol=BF16, model=None, **options):
        model, folder = model or tiny.make("llama"), new_folder()
        weights = compressing.write(model, folder, scheme, **options)
        return tiny.check_checkpoint(folder, model, weights, rtol, bound).model.layers[0]

    def check_experts(self, scheme, bound=2**-5, rtol=BF16, **options):
        """The library takes each expert's projections as linear layers, as they are stored."""
        model, folder = (
            tiny.make("qwen3_moe", moe_intermediate_size=64, **tiny.EXPERTS),
            new_folder(),
        )
        apart, experts = copy.deepcopy(model), model.model.layers[0].mlp.experts
        apart.model.layers[0].mlp.experts = torch.nn.ModuleList()
        for both, down in zip(experts.gate_up_proj.data, experts.down_proj.data, strict=True):
            expert = torch.nn.ModuleDict()
            for name, values in zip(PROJECTIONS, (*both.chunk(2), down), strict=True):
                expert[name] = torch.nn.Linear(*values.shape[::-1], bias=False)
                expert[name].weight.data = values.clone()
            apart.model.layers[0].mlp.experts.append(expert)
        weights = compressing.write(apart, folder, scheme, **options)
        fill_experts(model, weights, "model.layers.0.mlp.experts", PROJECTIONS)
        tiny.check_checkpoint(folder, model, weights, rtol, bound)

    def test_int4_with_zero_points(self):
        layer = self.check({"weights": {"num_bits": 4, "group_size": 64, "symmetric": False}})
        self.assertEqual(layer.mlp.gate_up_proj.weight.shape, (512, 64))

    def test_int8_weights_and_inputs(self):
        self.assertIsNotNone(self.check("W8A8", bound=2**-4).self_attn.q_proj.quantize)

    def test_nvfp4_with_experts(self):
        self.check_experts("NVFP4A16", rtol=2 * BF16)

    if HAS_COMPRESSOR and not compressing.IS_OLD:

        def test_other_schemes(self):
            for scheme in (
                "W4A16",
                "W8A16",
                "MXFP4A16",
                "MXFP8A16",
                "FP8",
                "FP8_DYNAMIC",
                "FP8_BLOCK",
            ):
                with self.subTest(scheme):
                    self.check(scheme, bound=FP8_INPUTS if scheme.startswith("FP8") else 2**-5)

        def test_other_schemes_with_experts(self):
            self.check("NVFP4A16", rtol=2 * BF16)
            self.check_experts("FP8_DYNAMIC", FP8_INPUTS)
            self.check_experts({"weights": {"num_bits": 4, "group_size": 64, "symmetric": False}})
            self.check_experts(
                {"weights": {"num_bits": 8, "strategy": "channel", "symmetric": False}}
            )

    else:

        def test_int4_with_reordered_groups(self):
            scheme = {"weights": {"num_bits": 4, "group_size": 32, "actorder": "group"}}
            self.assertIn("k_index", self.check(scheme, reorder=torch.randperm).mlp.up_proj.fields)
            self.check_experts(scheme, reorder=functools.cache(torch.randperm))

        def test_2_of_4_with_a_bitmask(self):
            model = tiny.make("llama")
            for name, parameter in model.model.layers.named_parameters():
                if "proj" in name:
                    fours = parameter.data.view(-1, 4)
                    fours.scatter_(1, fours.abs().argsort()[:, :2], 0)
            sparsity = compressing.compressed_tensors.Sparse24BitMaskConfig(
                targets=["Linear"], ignore=["lm_head"]
            )
            layer = self.check(None, rtol=0, model=model, sparsity=sparsity)
            self.assertEqual(layer.mlp.gate_up_proj.packed["b"][2][:2], ("sparse", "bf16"))


class Transformers(unittest.TestCase):
    def block_fp8(self, model):
        settings = transformers.FineGrainedFP8Config()
        owner = types.SimpleNamespace(quantization_config=settings)
        state, weights = stored_state(model), {}
        for key in [
            key
            for key in state
            if key.endswith(("proj.weight", "w1.weight", "w2.weight", "w3.weight"))
        ]:
            state |= Fp8Quantize(owner).convert(
                {key: state[key] * torch.rand(len(state[key]), 1).exp()}
            )
            state[key].view(torch.uint8)[0, 0] = 0x80  # This is -0, but NaN on gfx942.
            pair = {"weight$": state[key], "weight_scale_inv": state[key + "_scale_inv"]}
            weights[key.removesuffix(".weight")] = Fp8Dequantize(owner).convert(pair)["weight"]
        return save(model, state, settings.to_dict()), weights

    def test_block_fp8_with_experts(self):
        model = tiny.make("mixtral", **tiny.EXPERTS, hidden_size=256, initializer_range=0.05)
        folder, weights = self.block_fp8(model)
        fill_experts(model, weights, "model.layers.0.block_sparse_moe.experts", ("w1", "w3", "w2"))
        layer = tiny.check_checkpoint(folder, model, weights, 0, FP8_INPUTS).model.layers[0]
        if SIMULATE == "gfx942":
            self.assertEqual(layer.mlp.experts.down_proj.dtype, torch.float8_e4m3fnuz)

    def test_conversion_for_gfx942_changes_no_value(self):
        values = torch.arange(256, dtype=torch.uint8).view(torch.float8_e4m3fn).view(2, 128)
        weight = ckgen.Weight("e4m3", values, 128, torch.tensor([[0.3]]), (128, 128))
        found = weight.to_fnuz().dequantize()
        torch.testing.assert_close(found, values.float() * 0.3, rtol=0, atol=0, equal_nan=True)

    def test_mxfp4_experts(self):
        """Its writer needs a GPU, so these bytes are drawn, and transformers reads them."""
        model = tiny.make("gpt_oss", **tiny.EXPERTS)
        state, weights, experts = dict(model.state_dict()), {}, model.model.layers[0].mlp.experts
        for part in ("gate_up_proj", "down_proj"):
            name = f"model.layers.0.mlp.experts.{part}"
            count, columns, rows = state.pop(name).shape
            blocks = state[f"{name}_blocks"] = torch.randint(
                256, (count, rows, columns // 32, 16)
            ).byte()
            scales = state[f"{name}_scales"] = torch.randint(120, 124, blocks.shape[:-1]).byte()
            getattr(experts, part).data = convert_moe_packed_tensors(blocks, scales)
            weights[name] = getattr(experts, part).detach().mT
        tiny.check_checkpoint(save(model, state, {"quant_method": "mxfp4"}), model, weights, 0)


class EveryArch(unittest.TestCase):
    def kernels(self, weight, arch):
        """Gives the names of its kernels, of which there are none if it is refused."""
        config, folder = sections.Sections("16", {"fallback": "no"}), new_folder()
        config.product(sections.type_keys(weight, torch.bfloat16), weight)
        (folder / "m.ini").write_text(config.text(arch))
        command = [loading.PROGRAM, "m.ini", "-o", "out"]
        subprocess.run(command, cwd=folder, capture_output=True, check=False)
        return [path.name for path in folder.glob("out/kernels/*/gemm_*")]

    def test_a_weight_keeps_just_what_the_chip_can_use(self):
        values = torch.ones(128, 128)
        sparse = ckgen.Weight("bf16", values.bfloat16(), 128, sparse=True)
        narrow = values.to(torch.float8_e4m3fn)
        fp8 = ckgen.Weight("e4m3", narrow, 128, values[:, :1], quantizes_input=True)
        listed = subprocess.check_output([loading.PROGRAM, "list", "archs"], text=True)
        for arch in (line.split()[0] for line in listed.splitlines()[1:]):
            with self.subTest(arch=arch):
                kept = sections.adapt(sparse, torch.bfloat16, arch).sparse
                self.assertEqual(kept, bool(self.kernels(sparse, arch)))
                names = self.kernels(fp8.to_fnuz() if arch == "gfx942" else fp8, arch)
                kept = sections.adapt(fp8, torch.bfloat16, arch).quantizes_input
                self.assertEqual(kept, any("_as_" not in name for name in names), names)


class BadCheckpoints(unittest.TestCase):
    """One layer of GPTQ, whose levels are all 9, and whose zero points are 0, 8, 8, ..."""

    def write(self, settings=(), **changes):
        tensors = {
            "qweight": torch.full((4, 8), 0x99999999 - 2**32, dtype=torch.int32),
            "qzeros": torch.full((2, 1), 0x7777776F, dtype=torch.int32),
            "scales": torch.full((2, 8), 0.5).half(),
            "g_idx": torch.arange(32).int() % 2,
        } | changes
        state = {f"fc.{name}": tensor for name, tensor in tensors.items() if tensor is not None}
        return save(tiny.make("llama"), state, {"quant_method": "gptq", **dict(settings)})

    def test_a_zero_point_of_0_has_borrowed_from_its_neighbour(self):
        weight = ckgen.Checkpoint(self.write(), DEVICE).weight("fc")
        self.assertEqual(weight.dequantize()[:, 0].tolist(), [4.5] + [0.5] * 7)
        layer = ckgen.linear_layers({"fc": weight}, torch.float16, **tiny.OPTIONS)["fc"]
        x = normal(32, dtype=torch.float16)
        self.assertLess(error_of(layer(x), weight.dequantize() @ x.float()), 2**-9)

    def test_a_number_may_be_spelt_in_any_way(self):
        for size in (16, 16.0, "16"):
            weight = ckgen.Checkpoint(self.write({"group_size": size}, g_idx=None)).weight("fc")
            self.assertEqual(weight.block, (1, 16))

    def test_each_names_its_cause(self):
        cut, unparsed = self.write(), self.write()
        (cut / "model.safetensors").write_bytes((cut / "model.safetensors").read_bytes()[:-9])
        (unparsed / "config.json").write_text("{")
        cases = {
            "quant_method is 'hqq', and ckgen reads gptq": self.write({"quant_method": "hqq"}),
            "fc: its checkpoint_format is neither": self.write({"checkpoint_format": "marlin"}),
            "fc: its version of AWQ is not gemm": self.write(
                {"quant_method": "awq", "version": "GEMV"}
            ),
            "there is no tensor fc.qzeros": self.write(qzeros=None),
            "fc: it has 12 bits": self.write(qzeros=torch.zeros(2, 3).int()),
            r"its scales have the shape \(8, 3\), and not \(8, 2\)": self.write(
                scales=torch.ones(3, 8)
            ),
            "the groups of its g_idx differ in size": self.write(
                g_idx=(torch.arange(32) > 4).int()
            ),
            "cannot read .*model.safetensors": cut,
            "config.json is not JSON": unparsed,
        }
        for message, folder in cases.items():
            with self.subTest(message), self.assertRaisesRegex(ckgen.Error, message):
                ckgen.Checkpoint(folder).weight("fc")

    def test_a_model_with_a_tensor_too_few_or_too_many(self):
        model, name = tiny.make("llama"), "model.layers.0.self_attn.o_proj"
        state = model.state_dict()
        cases = {
            "has no tensor model.norm.weight": {"model.norm.weight": None},
            f"no tensor {name}.weight": {f"{name}.weight": None},
            r"is \(8, 128\), but config.json makes it": {f"{name}.weight": torch.ones(8, 128)},
            "smooth, which ckgen cannot apply": {f"{name}.smooth": torch.ones(128)},
        }
        for message, changes in cases.items():
            kept = {key: tensor for key, tensor in (state | changes).items() if tensor is not None}
            with self.subTest(message), self.assertRaisesRegex(ckgen.Error, message):
                ckgen.from_pretrained(save(model, kept, {"quant_method": "fp8"}), **tiny.OPTIONS)


if __name__ == "__main__":
    unittest.main()
