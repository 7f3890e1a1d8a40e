"""Writes the config that a model's weights need."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

import torch

from .weight import TYPES, Weight

# The names of the archs that multiply 8-bit floats start so, and those of the ones that lack 2:4.
FP8_ARCHS = ("gfx942", "gfx950", "gfx12", "sm_90a")
DENSE_ARCHS = ("gfx908", "gfx90a", "gfx11")
OWN_OPS = """
[op.geglu_tanh]
gated = g, u
expression = gelu_tanh(g) * u

[op.clamped_swiglu]
gated = g, u
constants = limit, slope
expression = min(g, limit) * sigmoid(slope * min(g, limit)) * (clamp(u, -limit, limit) + 1)
"""

Keys = dict[str, object]


@dataclass(frozen=True)
class Gate:
    op: str  # as an epilogue spells it
    layout: str = "halves"


def adapt(weight: Weight, dtype: torch.dtype, arch: str) -> Weight:
    """Gives the form in which an arch takes a weight, under inputs of `dtype`."""
    if weight.scale is None:
        weight = dataclasses.replace(weight, type=TYPES[dtype], values=weight.values.to(dtype))
    if weight.type == "e4m3" and arch == "gfx942":
        weight = weight.to_fnuz()
    rows, columns = weight.block
    quantizes = (
        weight.quantizes_input
        and dtype == torch.bfloat16
        and (weight.type == "i8" or arch.startswith(FP8_ARCHS))
        and weight.zero is None
        and (columns == 0 or rows > 1)
    )
    can_be_sparse = weight.scale is None or (quantizes and columns == 0)
    return dataclasses.replace(
        weight,
        bias=None if weight.bias is None else weight.bias.to(dtype),
        quantizes_input=quantizes,
        sparse=weight.sparse and can_be_sparse and not arch.startswith(DENSE_ARCHS),
    )


def type_keys(weight: Weight, dtype: torch.dtype) -> Keys:
    keys: Keys = {"a_type": TYPES[dtype], "b_type": weight.type, "c_type": TYPES[dtype]}
    rows, columns = weight.block
    if weight.scale is not None:
        scale_type = TYPES.get(weight.scale.dtype, "e8m0")
        if columns == 0:
            keys |= {"b_scale": "channel"}
        elif rows > 1:
            keys |= {"b_scale": "block", "block_size": f"{rows}x{columns}"}
        elif (columns, scale_type) == (32, "e8m0"):
            keys |= {"b_scale": "mx"}
        else:
            keys |= {"b_scale": "group", "group_size": columns}
        keys["b_scale_type"] = scale_type
    if weight.type in ("i4", "i8"):
        keys["zero_points"] = "none" if weight.zero is None else "b"
    if weight.quantizes_input:
        keys |= {"a_type": weight.type, "a_scale": keys["b_scale"]}
    flags = {
        "sparse": weight.sparse and "b",
        "preshuffle": weight.type in ("i4", "fp4") and "yes",
        "reorder_k": weight.k_index is not None and "yes",
        "layout": weight.transposed and "rrr",
    }
    return keys | {key: value for key, value in flags.items() if value}


def chain(key: str, weight: Weight, gate: Gate | None) -> Keys:
    ops = ["alpha"] * (weight.factor != 1) + ["bias"] * (weight.bias is not None)
    ops += [gate.op] if gate else []
    layout = {"gate_layout": gate.layout} if gate and gate.layout != "halves" else {}
    return {key: " | ".join(ops), **layout} if ops else {}


class Sections:
    """Products that have the same keys share a section, and so their kernels."""

    def __init__(self, tokens: str, defaults: Mapping[str, object]) -> None:
        self.tokens, self.defaults = tokens, defaults
        self._names: dict[tuple[str, str], str] = {}
        self._shapes: dict[str, dict[str, None]] = {}

    def _name(self, kind: str, keys: Keys) -> str:
        lines = "".join(f"{key} = {value}\n" for key, value in keys.items())
        name = f"{'linear' if kind == 'gemm' else 'experts'}_{len(self._names)}"
        return self._names.setdefault((kind, lines), name)

    def product(self, keys: Keys, weight: Weight) -> str:
        name = self._name("gemm", keys)
        for tokens in self.tokens.split(","):
            shape = f"{tokens.strip()} x {weight.rows} x {weight.columns}"
            self._shapes.setdefault(name, {})[shape] = None
        return name

    def layer(self, keys: Keys) -> str:
        return self._name("moe", keys | {"tokens": self.tokens})

    def text(self, arch: str) -> str:
        text = f"[library]\nname = model\narch = {arch}\n{OWN_OPS}\n[defaults]\n"
        text += "".join(f"{key} = {value}\n" for key, value in self.defaults.items())
        for (kind, lines), name in self._names.items():
            shapes = f"shapes = {', '.join(self._shapes[name])}\n" if name in self._shapes else ""
            text += f"\n[{kind}.{name}]\n{lines}{shapes}"
        return text
