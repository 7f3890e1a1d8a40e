"""Checkpoints that GPTQModel and AutoAWQ write. `./dev models` installs those, and runs this."""

import contextlib
import copy
import os
import tempfile
import unittest
from pathlib import Path

import gptqmodel
import pretrained_model
import tiny
import torch
import transformers
from awq.modules.linear import WQLinear_GEMM
from awq.utils.packing_utils import dequantize_gemm
from harness import SCRATCH

os.environ.setdefault("GPTQMODEL_CPU_WORKERS", "2")  # It does not start with fewer.
F16 = 2**-10  # Each library gives its weights in f16.


def new_folder():
    return Path(tempfile.mkdtemp(dir=SCRATCH))


def make(kind="llama", **changes):
    """One group has only weights above zero, which gives it a zero point of 0."""
    model = tiny.make(kind, torch.float16, **changes)
    model.model.layers[0].self_attn.o_proj.weight.data[3].abs_()
    return model


class Gptq(unittest.TestCase):
    def setUp(self):
        self.enterContext(contextlib.chdir(SCRATCH))  # GPTQModel leaves its logs where it runs.

    def check(self, **settings):
        model, plain, folder = make(), new_folder(), new_folder()
        model.save_pretrained(plain)
        transformers.AutoTokenizer.from_pretrained(pretrained_model.NAME).save_pretrained(plain)
        config = gptqmodel.QuantizeConfig(offload_to_disk=False, device="cpu", **settings)
        quantiser = gptqmodel.GPTQModel.load(str(plain), config, dtype=torch.float16)
        rows = torch.randint(3, 64, (8, 64)).tolist()
        quantiser.quantize([{"input_ids": row, "attention_mask": [1] * len(row)} for row in rows])
        quantiser.save(str(folder))
        again = gptqmodel.GPTQModel.load(
            str(folder), backend=gptqmodel.BACKEND.TORCH, device="cpu", dtype=torch.float16
        )
        weights = {
            name: module.dequantize_weight().T
            for name, module in again.model.named_modules()
            if hasattr(module, "qweight")
        }
        return tiny.check_checkpoint(folder, model, weights, F16, 2**-8).model.layers[0]

    def test_the_first_format(self):
        self.assertNotIn(
            "b_zero", self.check(group_size=32, sym=True, desc_act=False).mlp.down_proj.fields
        )

    def test_the_first_format_with_zero_points_and_reordered_activations(self):
        layer = self.check(group_size=32, sym=False, desc_act=True, act_group_aware=False)
        self.assertLessEqual({"b_zero", "k_index"}, layer.mlp.gate_up_proj.fields.keys())
        self.assertEqual(layer.self_attn.o_proj.weight_zero.min(), -8)

    def test_the_second_format(self):
        self.check(group_size=64, sym=False, desc_act=True, act_group_aware=False, format="gptq_v2")

    def test_eight_bits_and_one_group(self):
        self.check(bits=8, group_size=-1, sym=False, act_group_aware=False)


class Awq(unittest.TestCase):
    def test_gemm(self):
        """AutoAWQ's search for scales does not run on this transformers, so this only rounds."""
        model, folder, weights, size = make("qwen2"), new_folder(), {}, 64
        quantised = copy.deepcopy(model)
        for name, module in list(quantised.model.named_modules(prefix="model")):
            if isinstance(module, torch.nn.Linear):
                groups = module.weight.data.unflatten(1, (-1, size))
                low = groups.amin(-1).clamp(max=0)
                scales = (groups.amax(-1) - low) / 14
                zeros = (-low / scales).ceil()
                packed = WQLinear_GEMM.from_linear(
                    module, 4, size, scales=scales.T.contiguous(), zeros=zeros.T
                )
                quantised.set_submodule(name, packed)
                weights[name] = dequantize_gemm(
                    packed.qweight, packed.qzeros, packed.scales, 4, size
                ).T
        quantised.config.quantization_config = transformers.AwqConfig(bits=4, group_size=size)
        quantised.save_pretrained(folder, max_shard_size="40KB")
        self.assertTrue((folder / "model.safetensors.index.json").exists())
        tiny.check_checkpoint(folder, model, weights, F16, 2**-8)


if __name__ == "__main__":
    unittest.main()
