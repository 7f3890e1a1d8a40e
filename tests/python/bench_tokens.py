#!/usr/bin/env python3
"""Times prefill and decoding under graphs, with stock PyTorch and after replace_layers().

The models are those of transformers, with random weights. Both sides run the same loop over their
layers, and the same attention. The target is to be ahead in every row in bf16.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import ckgen
import tiny
import torch
import transformers
from harness import DEVICE, ON_GPU, SIMULATE, error_of

MODELS: dict[str, dict[str, Any]] = {
    "llama": {  # Llama 3 8B
        "vocab_size": 128256,
        "hidden_size": 4096,
        "intermediate_size": 14336,
        "num_hidden_layers": 32,
        "num_attention_heads": 32,
        "num_key_value_heads": 8,
        "head_dim": 128,
    },
    "qwen3_moe": {  # Qwen3 30B-A3B
        "vocab_size": 151936,
        "hidden_size": 2048,
        "moe_intermediate_size": 768,
        "num_hidden_layers": 48,
        "num_attention_heads": 32,
        "num_key_value_heads": 4,
        "head_dim": 128,
        "num_experts": 128,
        "num_experts_per_tok": 8,
        "norm_topk_prob": True,
    },
}
ROWS = {"prefill of 2048": (1, 2048), "decoding, batch 1": (1, 1), "decoding, batch 32": (32, 1)}
CONTEXT, REPLAYS, MOST_GATHERED = 1024, 20, 32


class FullCache:
    """Has the keys and values of a context, whose last token is the one being decoded."""

    def __init__(self, config: Any, batch: int) -> None:
        shape = (
            config.num_hidden_layers,
            2,
            batch,
            config.num_key_value_heads,
            CONTEXT,
            config.head_dim,
        )
        self.held = torch.zeros(shape, dtype=torch.bfloat16, device=DEVICE)

    def update(self, keys: Any, values: Any, layer: int, *_: Any) -> tuple[Any, Any]:
        self.held[layer, 0, :, :, -1:], self.held[layer, 1, :, :, -1:] = keys, values
        return self.held[layer, 0], self.held[layer, 1]


def make_step(model: Any, batch: int, length: int) -> Callable[[], Any]:
    generator = torch.Generator().manual_seed(1)
    tokens = torch.randint(model.config.vocab_size, (batch, length), generator=generator).to(DEVICE)
    cache = FullCache(model.config, batch) if length == 1 else None
    positions = torch.arange(length, device=DEVICE)[None] + (CONTEXT - 1 if cache else 0)

    def step() -> Any:
        x = model.model.embed_tokens(tokens)
        angles = model.model.rotary_emb(x, positions)
        for layer in model.model.layers:
            x = layer(x, attention_mask=None, position_embeddings=angles, past_key_values=cache)
        return model.lm_head(model.model.norm(x[:, -1]))

    return step


def measure(model: Any, batch: int, length: int) -> tuple[float, Any]:
    """Gives the tokens a second of the median replay, and the logits."""
    step = replay = make_step(model, batch, length)
    logits, times = step(), []
    if ON_GPU:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            logits = step()
        replay = graph.replay
    wait = torch.cuda.synchronize if ON_GPU else lambda: None
    for _ in range(REPLAYS if ON_GPU else 1):
        wait()
        start = time.perf_counter()
        replay()
        wait()
        times.append(time.perf_counter() - start)
    return batch * length / statistics.median(times), logits.float().cpu()


def measure_stock(model: Any, batch: int, length: int) -> tuple[float, Any]:
    """Experts get the quicker of transformers' two ways that a graph can hold."""
    if not getattr(model.config, "num_experts", 0):
        return measure(model, batch, length)
    results = []
    for way in ["grouped_mm"] + ["batched_mm"] * (batch * length <= MOST_GATHERED):
        model.set_experts_implementation(way)
        results.append(measure(model, batch, length))
    return max(results, key=lambda result: result[0])


def make_model(kind: str, sizes: dict[str, Any]) -> Any:
    torch.manual_seed(1)
    config = transformers.AutoConfig.for_model(kind, **sizes)
    with torch.device(DEVICE):
        return transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("--quantize", choices=["int4"])
    parser.add_argument("--layers", type=int, help="in place of the model's, to save memory")
    arguments = parser.parse_args()
    sizes, rows, options = MODELS[arguments.model], ROWS, {"tokens": "1..2048"}
    if not ON_GPU:
        print("There is no GPU, so this tries a tiny model in cksim. Its times mean nothing.")
        small = tiny.SIZES | tiny.EXPERTS | {"moe_intermediate_size": 32}
        sizes = {key: small.get(key, value) for key, value in sizes.items()}
        rows, options = {"prefill of 8": (1, 8), "decoding, batch 2": (2, 1)}, tiny.OPTIONS
    sizes = sizes | {"num_hidden_layers": arguments.layers or sizes["num_hidden_layers"]}
    model, worst = make_model(arguments.model, sizes), float("inf")
    device = SIMULATE or torch.cuda.get_device_name()
    layers = model.config.num_hidden_layers
    print(f"{arguments.model}, {layers} layers, {device}, PyTorch {torch.__version__}")
    with torch.no_grad():
        before = {row: measure_stock(model, *shape) for row, shape in rows.items()}
        ckgen.replace_layers(model, quantize=arguments.quantize, **options)
        for row, shape in rows.items():
            (ours, logits), (stock, wanted) = measure(model, *shape), before[row]
            worst = min(worst, ours / stock)
            print(
                f"{row}: ckgen {ours:.0f} tokens a second, stock {stock:.0f}, a ratio of "
                f"{ours / stock:.3f}; the logits differ by {error_of(logits, wanted):.1%}"
            )
    print(f"the worst ratio is {worst:.3f}")
    return int(ON_GPU and not arguments.quantize and worst <= 1)


if __name__ == "__main__":
    sys.exit(main())
