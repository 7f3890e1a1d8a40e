"""Small models with random weights, and the checks that compare a model with its reference."""

import copy
from pathlib import Path
from typing import Any

import ckgen
import torch
import transformers
from harness import DEVICE, KEYS, SIMULATE, error_of

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

OPTIONS: dict[str, Any] = {"simulate": SIMULATE, "keys": KEYS, "tokens": "1..16"}
TOKENS = torch.tensor([[5, 17, 3, 60, 41, 8]])
SIZES = {
    "vocab_size": 64,
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
    "num_key_value_heads": 4,
    "head_dim": 32,
    "initializer_range": 0.1,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
# Every token takes all experts, so no rounding can change which.
EXPERTS = {"num_experts": 2, "num_local_experts": 2, "num_experts_per_tok": 2}


def make(kind: str, dtype: Any = torch.bfloat16, **changes: Any) -> Any:
    torch.manual_seed(1)
    config = transformers.AutoConfig.for_model(kind, **(SIZES | changes))
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=dtype).eval()
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if name.endswith("bias"):
                parameter.normal_(std=0.3)
    return model


def logits(model: Any, tokens: Any = TOKENS) -> Any:
    with torch.no_grad():
        return model(tokens.to(model.device)).logits.float().cpu()


def in_f32(model: Any) -> Any:
    wide = copy.deepcopy(model).float().cpu()
    wide.set_experts_implementation("eager")
    return wide


def stock_layers(model: Any) -> list[str]:
    kinds = (torch.nn.Linear, transformers.pytorch_utils.Conv1D)
    return [
        name
        for name, module in model.named_modules()
        if isinstance(module, kinds) or hasattr(module, "has_gate")
    ]


def check_model(model: Any, reference: Any, bound: float = 2**-5) -> None:
    """A layer of 16-bit activations rounds them some fifteen times, each by up to 2^-9."""
    assert stock_layers(model) == []
    error = error_of(logits(model), logits(in_f32(reference)))
    assert error < bound, error


def check_checkpoint(
    folder: Path, reference: Any, weights: dict[str, Any], rtol: float, bound: float = 2**-5
) -> Any:
    """`weights` has each layer's as its own library dequantises them, to within `rtol`. They go
    into `reference`, unless they belong to an expert."""
    checkpoint, modules = ckgen.Checkpoint(folder, DEVICE), dict(reference.named_modules())
    assert weights
    for name, wanted in weights.items():
        found = checkpoint.weight(name).dequantize().cpu()
        torch.testing.assert_close(found, wanted.float(), rtol=rtol, atol=0)
        if name in modules:
            modules[name].weight.data = wanted.float()
    model = ckgen.from_pretrained(folder, **OPTIONS)
    check_model(model, reference, bound)
    return model
