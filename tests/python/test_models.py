"""Models whose layers have been replaced: small random ones, and a slice of a pretrained one."""

import copy
import unittest
import warnings

import ckgen
import pretrained_model
import tiny
import torch
import transformers
from harness import DEVICE, ON_GPU, SCRATCH, error_of


def replaced(model, **options):
    return ckgen.replace_layers(copy.deepcopy(model).to(DEVICE), **(tiny.OPTIONS | options))


class Random(unittest.TestCase):
    def test_families(self):
        models = {
            "qwen3_moe": {"moe_intermediate_size": 32, **tiny.EXPERTS},
            "gpt_oss": tiny.EXPERTS,
            "gpt2": {},
        }
        for kind, changes in models.items():
            with self.subTest(kind):
                model = tiny.make(kind, **changes)
                tiny.check_model(replaced(model), model)

    def test_llama_compiles_trains_and_is_saved_as_it_was(self):
        model = tiny.make("llama", tie_word_embeddings=True)
        ours, reference = replaced(model), tiny.in_f32(model)
        tiny.check_model(ours, model)
        self.assertIs(ours.lm_head.weight, ours.model.embed_tokens.weight)
        compiled = torch.compile(ours, fullgraph=True, backend="eager")
        self.assertTrue(torch.equal(tiny.logits(compiled), tiny.logits(ours)))

        for each in (ours, reference):
            tokens = tiny.TOKENS.to(each.device)
            each(tokens, labels=tokens).loss.backward()
        mlp = reference.model.layers[0].mlp
        wanted = torch.cat([mlp.gate_proj.weight.grad, mlp.up_proj.weight.grad])
        self.assertLess(error_of(ours.model.layers[0].mlp.gate_up_proj.weight.grad, wanted), 2**-4)

        ours.save_pretrained(SCRATCH / "saved")
        again = transformers.AutoModelForCausalLM.from_pretrained(SCRATCH / "saved")
        torch.testing.assert_close(again.state_dict(), model.state_dict(), rtol=0, atol=0)
        ours.load_state_dict({key: 0 * value for key, value in model.state_dict().items()})
        self.assertFalse(any(parameter.any() for parameter in ours.parameters()))

    def test_int4_compiles_and_is_not_saved(self):
        ours = replaced(tiny.make("llama"), quantize="int4", group_size=64)
        compiled = torch.compile(ours, fullgraph=True, backend="eager")
        self.assertTrue(torch.equal(tiny.logits(compiled), tiny.logits(ours)))
        with self.assertRaisesRegex(ckgen.Error, "the kernels' own form"):
            ours.save_pretrained(SCRATCH / "never")

    def test_rounding_to_int4_is_within_half_a_step(self):
        values = torch.randn(2, 5, 75).bfloat16()
        values[0, 0], values[0, 1] = 0, values[0, 1].abs() + 1
        weight = ckgen.Weight.dense(values).to_int4(32)
        steps = weight.scale.float().repeat_interleave(32, -1)[..., :75]
        # Rounding the scale to bf16 moves the outer levels by up to 15 x 2^-8 of a step.
        self.assertLessEqual(float(((weight.dequantize() - values).abs() / steps).max()), 0.56)

    def test_what_cannot_be_replaced_is_named(self):
        model = tiny.make("llama").to(DEVICE)
        with self.assertRaisesRegex(ckgen.Error, "no layer to replace; .* it is torch.float32"):
            replaced(copy.deepcopy(model).float())
        layers = tiny.stock_layers(model)
        with self.assertRaisesRegex(ckgen.Error, "tyle"):
            ckgen.replace_layers(model, **(tiny.OPTIONS | {"keys": {"tyle": 1}}))
        self.assertEqual(tiny.stock_layers(model), layers)
        model.lm_head.register_forward_hook(lambda *_: None)
        with warnings.catch_warnings(record=True) as heard:
            warnings.simplefilter("always")
            self.assertEqual(tiny.stock_layers(replaced(model)), ["lm_head"])
        self.assertIn(
            "lm_head stays as it is, since it has hooks", [str(each.message) for each in heard]
        )


class Pretrained(unittest.TestCase):
    def test_a_slice(self):
        try:
            model, tokenizer = pretrained_model.fetch(layers=2, vocabulary=8192)
        except OSError:
            if not ON_GPU:
                raise
            self.skipTest("this machine cannot reach the model")
        for quantize in (None, "int4"):
            with self.subTest(quantize):
                tokens = tokenizer("The capital of France is", return_tensors="pt").input_ids
                pretrained_model.compare(model, tokens, quantize, 2, tiny.OPTIONS)


if __name__ == "__main__":
    unittest.main()
