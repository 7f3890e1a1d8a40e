#!/usr/bin/env python3
"""Runs a pretrained model on ckgen's kernels, in bf16 and in int4, and compares it with PyTorch."""

import argparse
import copy
import time
from typing import Any

import ckgen
import tiny
import torch
import transformers
from harness import DEVICE, SIMULATE, error_of

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
GROUP_SIZE = 64
# Each of the reference's next 12 tokens leads by 0.5 or more. Its logits reach 30, where bf16 has
# steps of 0.125, so a prompt with a closer race has no one right text.
PROMPT = (
    "<|im_start|>system\nBe brief.<|im_end|>\n"
    "<|im_start|>user\nWhat is the capital of France?<|im_end|>\n<|im_start|>assistant\n"
)


def fetch(layers: int | None = None, vocabulary: int | None = None) -> tuple[Any, Any]:
    """Gives the model and its tokenizer; or its first layers, and the first of its vocabulary."""
    changes = {"num_hidden_layers": layers} if layers else {}
    model = transformers.AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.bfloat16, **changes)
    if vocabulary:
        model.resize_token_embeddings(vocabulary)
    return model, transformers.AutoTokenizer.from_pretrained(NAME)


def generate(model: Any, tokens: Any, count: int) -> tuple[list[int], Any]:
    """Gives the likeliest tokens, and the logits that each came from."""
    made = model.generate(
        tokens.to(model.device),
        max_new_tokens=count,
        min_new_tokens=count,
        do_sample=False,
        output_logits=True,
        return_dict_in_generate=True,
    )
    return made.sequences[0, tokens.shape[1] :].tolist(), torch.cat(made.logits).cpu()


def compare(
    model: Any, tokens: Any, quantize: str | None, count: int, options: dict[str, Any]
) -> tuple[list[int], float, float]:
    """The reference has the same weights, and works in f32. The types' error is what PyTorch's own
    bf16 makes of it, and ours may be half as much again, since neither is more than one draw."""
    reference, stock = tiny.in_f32(model), copy.deepcopy(model)
    for name, module in model.model.named_modules(prefix="model"):
        if quantize and isinstance(module, torch.nn.Linear):
            rounded = ckgen.Weight.dense(module.weight).to_int4(GROUP_SIZE).dequantize()
            reference.get_submodule(name).weight.data = rounded
            stock.get_submodule(name).weight.data = rounded.bfloat16()
    ours = copy.deepcopy(model).to(DEVICE)
    ckgen.replace_layers(ours, quantize=quantize, group_size=GROUP_SIZE, **options)
    assert tiny.stock_layers(ours) == []
    wanted_text, wanted = generate(reference, tokens, count)
    text, found = generate(ours, tokens, count)
    # Up to the first token that differs, both have had the same input.
    count = next((i + 1 for i in range(count) if text[i] != wanted_text[i]), count)
    found, wanted = found[:count], wanted[:count]
    whole = torch.cat([tokens, torch.tensor([text[: count - 1]], dtype=tokens.dtype)], 1)
    error, usual = error_of(found, wanted), error_of(tiny.logits(stock, whole)[0, -count:], wanted)
    assert error < 1.5 * usual, (error, usual)
    best, second = wanted[-1].topk(2).values.tolist()
    assert text == wanted_text, (
        f"token {count} differs. The reference's best logits are {best:.2f} and {second:.2f}. "
        f"Ours are off by {error:.2%}, and PyTorch's by {usual:.2%}"
    )
    return text, error, usual


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prompt", default=PROMPT)
    parser.add_argument("--tokens", type=int, default=12, help="how many to generate")
    arguments = parser.parse_args()
    model, tokenizer = fetch()
    tokens = tokenizer(arguments.prompt, return_tensors="pt").input_ids
    print(f"{NAME}, on {f'cksim as {SIMULATE}' if SIMULATE else torch.cuda.get_device_name()}")
    for quantize in (None, "int4"):
        start = time.monotonic()
        options = {"simulate": SIMULATE, "tokens": "1..32"}
        text, error, usual = compare(model, tokens, quantize, arguments.tokens, options)
        print(
            f"{quantize or 'bf16'}: the reference's text, {tokenizer.decode(text)!r}. "
            f"The logits are off by {error:.2%}, and PyTorch's by {usual:.2%}. "
            f"It took {time.monotonic() - start:.0f} s"
        )


if __name__ == "__main__":
    main()
