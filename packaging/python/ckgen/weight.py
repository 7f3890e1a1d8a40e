"""A layer's weights, in the form that the kernels take."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

TYPES = {
    torch.float32: "f32",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.int8: "i8",
    torch.float8_e4m3fn: "e4m3",
    torch.float8_e4m3fnuz: "e4m3fnuz",
    torch.float8_e5m2: "e5m2",
}
FP4_MAGNITUDES = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0)
E8M0_BIAS = 127


def split_nibbles(stored: Tensor) -> Tensor:
    return torch.stack([stored & 15, stored >> 4], -1).flatten(-2)


def join_nibbles(values: Tensor) -> Tensor:
    codes = torch.nn.functional.pad(values.to(torch.uint8) & 15, (0, values.shape[-1] % 2))
    return codes[..., 0::2] | codes[..., 1::2] << 4


def wide_scale(scale: Tensor) -> Tensor:
    if scale.dtype != torch.uint8:
        return scale.float()
    return torch.where(scale == 255, math.nan, torch.exp2(scale.double() - E8M0_BIAS).float())


@dataclass(frozen=True, eq=False)
class Weight:
    """Element (n, k_index[k]) is (values[n, k] - zero) * scale * factor. Experts come first."""

    type: str  # of the values, as a config names it
    values: Tensor  # N x K. Two of 4 bits share a byte, from its low end.
    columns: int  # K
    scale: Tensor | None = None  # one for each block; uint8 stands for e8m0
    block: tuple[int, int] = (1, 0)  # along N and K, where 0 is all of K
    zero: Tensor | None = None  # as the scales
    k_index: Tensor | None = None
    factor: float = 1.0
    bias: Tensor | None = None
    sparse: bool = False  # The values are 2:4 sparse.
    quantizes_input: bool = False  # The checkpoint was made for inputs of the weights' own type.
    transposed: bool = False  # The values are K x N, which only those without scales may be.

    @classmethod
    def dense(
        cls, values: Tensor, bias: Tensor | None = None, transposed: bool = False
    ) -> "Weight":
        columns = values.shape[-2 if transposed else -1]
        return cls(TYPES[values.dtype], values, columns, bias=bias, transposed=transposed)

    @property
    def rows(self) -> int:
        return int(self.values.shape[-1 if self.transposed else -2])

    @property
    def scale_dtype(self) -> torch.dtype | None:
        return None if self.scale is None else self.scale.dtype

    def _spread(self, blocks: Tensor) -> Tensor:
        rows, columns = self.block
        blocks = blocks.repeat_interleave(rows, -2)[..., : self.rows, :]
        return blocks.repeat_interleave(columns or self.columns, -1)[..., : self.columns]

    def dequantize(self) -> Tensor:
        """Gives the N x K weights in f32, in the order of the layer's input."""
        if self.type == "i4":
            wide = (split_nibbles(self.values) ^ 8).float() - 8
        elif self.type == "fp4":
            table = torch.tensor(FP4_MAGNITUDES, device=self.values.device)
            wide = torch.cat([table, -table])[split_nibbles(self.values).int()]
        else:
            wide = (self.values.mT if self.transposed else self.values).float()
        wide = wide[..., : self.columns]
        if self.zero is not None:
            wide = wide - self._spread(self.zero.float())
        if self.scale is not None:
            wide = wide * self._spread(wide_scale(self.scale) * self.factor)
        if self.k_index is not None:
            places = self.k_index.long().unsqueeze(-2).expand(wide.shape)
            wide = torch.empty_like(wide).scatter_(-1, places, wide)
        return wide

    def to_int4(self, group_size: int) -> "Weight":
        """Rounds to the nearest of 16 levels, which span each group's values and zero."""
        if group_size <= 0 or group_size % 16:
            raise ValueError(f"group_size is {group_size}, but has to be a multiple of 16")
        wide = self.dequantize().detach()
        padded = torch.nn.functional.pad(wide, (0, -self.columns % group_size))
        groups = padded.unflatten(-1, (-1, group_size))
        low, high = groups.amin(-1).clamp(max=0), groups.amax(-1).clamp(min=0)
        dtype = self.values.dtype
        scale = ((high - low) / 15).clamp(min=torch.finfo(dtype).tiny).to(dtype)
        zero = (-low / scale).round().clamp(0, 15) - 8
        levels = ((groups / scale[..., None]).round() + zero[..., None]).clamp(-8, 7)
        values = join_nibbles(levels.flatten(-2)[..., : self.columns].to(torch.int8))
        return Weight(
            "i4", values, self.columns, scale, (1, group_size), zero.to(dtype), bias=self.bias
        )

    def to_fnuz(self) -> "Weight":
        """Converts OCP e4m3 without loss to gfx942's form, in which the same bits mean half."""
        assert self.type == "e4m3" and self.scale is not None
        bits = self.values.view(torch.uint8)
        bits = torch.where(bits == 0x80, 0, torch.where(bits & 0x7F == 0x7F, 0x80, bits))
        values, scale = bits.view(torch.float8_e4m3fnuz), wide_scale(self.scale) * 2
        return dataclasses.replace(self, type="e4m3fnuz", values=values, scale=scale)

    def _with(self, block_rows: int, keeps_factor: bool) -> "Weight":
        """Gives the weights in smaller blocks. A factor that is not kept goes into f32 scales."""
        if self.scale is None:
            return self
        scale, factor = self.scale, self.factor
        if not keeps_factor:
            scale, factor = wide_scale(scale) * factor, 1.0
        count = -(-self.rows // block_rows)
        places = torch.arange(count, device=scale.device) * block_rows // self.block[0]
        scale = as_bits(lambda each: each[0].index_select(-2, places), [scale])
        zero = None if self.zero is None else self.zero.index_select(-2, places).to(scale.dtype)
        block = (block_rows, self.block[1])
        return dataclasses.replace(self, scale=scale, zero=zero, block=block, factor=factor)


def as_bits(join: Callable[[list[Tensor]], Tensor], tensors: list[Tensor]) -> Tensor:
    """PyTorch moves the 8-bit floats only as bytes."""
    if tensors[0].itemsize > 1:
        return join(tensors)
    return join([tensor.view(torch.uint8) for tensor in tensors]).view(tensors[0].dtype)


def same_form(weights: Sequence[Weight]) -> bool:
    def form(weight: Weight) -> tuple[object, ...]:
        flags = weight.sparse, weight.quantizes_input, weight.transposed
        return weight.type, weight.values.shape, weight.block, flags

    return all(form(weight) == form(weights[0]) for weight in weights)


def same_order(first: Weight, second: Weight) -> bool:
    if first.k_index is None or second.k_index is None:
        return first.k_index is second.k_index
    return bool(torch.equal(first.k_index, second.k_index))


def join(weights: Sequence[Weight], axis: int | None) -> Weight:
    """Joins weights of the same form: along N, which is -2, or with None along a new first axis."""
    first = weights[0]
    block_rows = first.block[0] if axis is None else math.gcd(first.block[0], first.rows)
    keeps_factor = len({(each.factor, each.scale_dtype) for each in weights}) == 1
    weights = [weight._with(block_rows, keeps_factor) for weight in weights]

    def joined(name: str, along: int | None, blank: Callable[[Tensor], Tensor]) -> Tensor | None:
        parts = [getattr(weight, name) for weight in weights]
        example = next((part for part in parts if part is not None), None)
        if example is None:
            return None
        parts = [blank(example) if part is None else part.detach() for part in parts]
        return as_bits(torch.stack if along is None else lambda each: torch.cat(each, along), parts)

    def in_order(example: Tensor) -> Tensor:
        return torch.arange(first.columns, dtype=example.dtype, device=example.device)

    return dataclasses.replace(
        weights[0],
        values=joined("values", axis, torch.zeros_like),
        scale=joined("scale", axis, torch.zeros_like),
        zero=joined("zero", axis, torch.zeros_like),
        bias=joined("bias", axis and -1, torch.zeros_like),
        k_index=first.k_index if axis else joined("k_index", None, in_order),
    )


def side_by_side(gate: Weight, up: Weight) -> Weight | None:
    """Gives the rows of both as one weight, if one product can take them."""
    fits = same_form([gate, up]) and same_order(gate, up) and not gate.transposed
    return join([gate, up], -2) if fits else None


def stack(weights: Sequence[Weight]) -> Weight | None:
    """Gives the weights of experts as one, if they have one form."""
    return join(weights, None) if same_form(weights) else None


def alike(weights: Sequence[Weight]) -> list[Weight]:
    """Gives weights of one format the same form, as the two products of a layer need."""
    if any(weight.scale is None for weight in weights):
        sparse = all(weight.sparse for weight in weights)
        return [dataclasses.replace(weight, sparse=sparse) for weight in weights]
    block_rows = math.gcd(*(weight.block[0] for weight in weights))
    block_columns = max(weight.block[1] for weight in weights)
    keep_factors = len({weight.scale_dtype for weight in weights}) == 1
    results = []
    for weight in (each._with(block_rows, keep_factors) for each in weights):
        changes: dict[str, Any] = {"sparse": all(each.sparse for each in weights)}
        if weight.block[1] == 0 and block_columns >= weight.columns:
            changes["block"] = (block_rows, block_columns)
        if weight.zero is None and any(each.zero is not None for each in weights):
            changes["zero"] = torch.zeros_like(weight.scale)
        if weight.k_index is None and any(each.k_index is not None for each in weights):
            order = torch.arange(weight.columns, dtype=torch.int32, device=weight.values.device)
            changes["k_index"] = order.repeat(len(weight.values), 1)
        results.append(dataclasses.replace(weight, **changes))
    return results
