"""How each family of checkpoints stores a layer. For a dense one, a reader gives None."""

import dataclasses
import re
from collections.abc import Callable
from typing import Any, Protocol

import torch
from torch import Tensor

from .weight import TYPES, Weight, as_bits, join_nibbles, split_nibbles

Config = dict[str, Any]  # the checkpoint's quantization_config


class Layer(Protocol):
    """The tensors of one layer, by what follows its name. A missing one is a ValueError."""

    name: str

    def __contains__(self, suffix: str) -> bool: ...

    def __getitem__(self, suffix: str) -> Tensor: ...

    def get(self, suffix: str) -> Tensor | None: ...


def unpack(words: Tensor, bits: int) -> Tensor:
    """Widens each int32 of the last axis to its unsigned values, from the lowest bits up."""
    if words.dtype != torch.int32 or words.dim() != 2 or bits not in (4, 8):
        raise ValueError(
            f"it has {bits} bits in {words.dim()} axes of {words.dtype}, and ckgen reads 4 or 8 "
            "bits in a matrix of int32"
        )
    stored = words.flatten().contiguous().view(torch.uint8).view(len(words), -1)
    return split_nibbles(stored) if bits == 4 else stored


def scaled(
    kind: str, values: Tensor, columns: int, scale: Tensor, block: tuple[int, int]
) -> Weight:
    """Takes the scales of a tensor or of channels, or else those of each `block`."""
    rows, leading = values.shape[-2], values.shape[:-2]
    if scale.dtype == torch.float8_e8m0fnu:
        scale = scale.view(torch.uint8)
    if scale.numel() == leading.numel() and block[0] == 1:
        scale, block = scale.reshape(*leading, 1, 1).expand(*leading, rows, 1), (1, 0)
    elif scale.numel() == leading.numel() * rows and (block[1] == 0 or block[1] >= columns):
        scale, block = scale.reshape(*leading, rows, 1), (1, 0)
    wanted = (*leading, -(-rows // block[0]), -(-columns // (block[1] or columns)))
    if scale.shape != wanted:
        raise ValueError(f"its scales have the shape {tuple(scale.shape)}, and not {wanted}")
    if block[1] % 16:
        raise ValueError(f"its groups have {block[1]} weights, which is no multiple of 16")
    scale = as_bits(lambda each: each[0].contiguous(), [scale])
    return Weight(kind, values.contiguous(), columns, scale, block)


def integers(
    levels: Tensor, zeros: Tensor | None, scale: Tensor, bits: int, size: int, groups: Tensor | None
) -> Weight:
    """The levels are N x K and unsigned, as the zeros are. `groups` may have that of each k."""
    columns, middle, order = levels.shape[1], 1 << (bits - 1), None
    if groups is not None:
        if groups.shape != (columns,):
            raise ValueError(f"g_idx has the shape {tuple(groups.shape)}, and not ({columns},)")
        size, counting = int((groups == 0).sum()), torch.arange(columns, device=groups.device)
        ordered, order = groups.sort(stable=True)
        if size == 0 or not torch.equal(ordered.long(), counting // size):
            raise ValueError("the groups of its g_idx differ in size")
        order = None if torch.equal(order, counting) else order.int()
    levels = (levels if order is None else levels[:, order]) ^ middle
    values = join_nibbles(levels) if bits == 4 else levels.view(torch.int8)
    weight = scaled(f"i{bits}", values, columns, scale, (1, max(size, 0)))
    return dataclasses.replace(with_zeros(weight, zeros, middle), k_index=order)


def with_zeros(weight: Weight, zeros: Tensor | None, offset: int) -> Weight:
    assert weight.scale is not None
    if zeros is None or bool((zeros.float() == offset).all()):
        return weight
    if zeros.numel() != 1 and zeros.shape != weight.scale.shape:
        raise ValueError(f"its zero points have the shape {tuple(zeros.shape)}, unlike its scales")
    zero = (zeros.float() - offset).to(weight.scale.dtype).expand(weight.scale.shape)
    return dataclasses.replace(weight, zero=zero.contiguous())


def read_gptq(layer: Layer, config: Config) -> Weight | None:
    if ".qweight" not in layer:
        return None
    form = str(config.get("checkpoint_format") or config.get("format") or "gptq").lower()
    if form not in ("gptq", "gptq_v2") or config.get("is_marlin_format"):
        raise ValueError("its checkpoint_format is neither gptq nor gptq_v2")
    words, zeros, scale = layer[".qweight"], layer[".qzeros"], layer[".scales"]
    # A layer may have other bits than the config's.
    bits = 32 * zeros.shape[-1] // words.shape[-1]
    if form == "gptq":
        # Writers take 1 from each zero point in one subtraction, so a 0 borrows from its neighbour.
        zeros = zeros + (0x11111111 if bits == 4 else 0x01010101)
    levels, size = unpack(words.T, bits), int(config.get("group_size", 128))
    return integers(levels, unpack(zeros, bits).T, scale.T, bits, size, layer.get(".g_idx"))


def read_awq(layer: Layer, config: Config) -> Weight | None:
    if ".qweight" not in layer:
        return None
    if str(config.get("version") or config.get("format") or "gemm").lower() != "gemm":
        raise ValueError("its version of AWQ is not gemm")
    bits = int(config.get("bits") or config.get("w_bit") or 4)
    if bits != 4:
        raise ValueError(f"it has {bits} bits, and ckgen reads AWQ of 4")

    def in_order(words: Tensor) -> Tensor:
        """A word has the even columns of its eight, and then the odd ones."""
        return unpack(words, bits).unflatten(1, (-1, 2, 4)).mT.flatten(1).T

    levels, scale = in_order(layer[".qweight"]), layer[".scales"].T
    size = levels.shape[1] // scale.shape[1]
    return integers(levels, in_order(layer[".qzeros"]), scale, bits, size, None)


def read_fp8(layer: Layer, config: Config) -> Weight | None:
    stem = ".weight" if ".weight" in layer else ""
    suffix = next((stem + end for end in ("_scale_inv", "_scale") if stem + end in layer), None)
    if suffix is None:
        return None
    values = layer[stem]
    if values.dtype != torch.float8_e4m3fn:
        raise ValueError(f"it has scales, but its weights are {values.dtype}")
    rows, columns = map(int, config.get("weight_block_size") or (1, 0))
    weight = scaled("e4m3", values, values.shape[-1], layer[suffix], (rows, columns))
    return dataclasses.replace(weight, quantizes_input=True)


def read_mxfp4(layer: Layer, config: Config) -> Weight | None:
    if "_blocks" not in layer:
        return None
    values = layer["_blocks"].flatten(-2)
    return scaled("fp4", values, 2 * values.shape[-1], layer["_scales"], (1, 32))


def rank_of_target(target: str, name: str) -> int:
    """A name outranks a pattern, and that a class."""
    if target.startswith("re:"):
        return 2 if re.match(target[3:], name) else 0
    return 3 if target == name else int(target == "Linear")


def best_rank(targets: list[str] | None, name: str) -> int:
    return max((rank_of_target(target, name) for target in targets or ()), default=0)


def expand_bitmask(layer: Layer) -> Tensor:
    """Gives the dense weights of the formats sparse-24-bitmask and sparse-bitmask."""
    rows, columns = layer[".shape"].flatten().tolist()
    kept, bitmask = layer[".compressed"], layer[".bitmask"]
    layer.get(".row_offsets")
    shifts = torch.arange(8, dtype=torch.uint8, device=bitmask.device)
    mask = (bitmask[..., None] >> shifts & 1).flatten(1)[:, :columns].bool()
    if int(mask.sum()) != kept.numel():
        raise ValueError(f"its bitmask marks {int(mask.sum())} weights, but it has {kept.numel()}")
    return as_bits(
        lambda each: each[0].new_zeros(rows, columns).masked_scatter_(mask, each[0]), [kept]
    )


def read_scheme(layer: Layer, scheme: Config, values: Tensor) -> Weight:
    settings, scale = scheme["weights"], layer[".weight_scale"]
    bits, size = int(settings["num_bits"]), int(settings.get("group_size") or 0)
    zeros, groups = layer.get(".weight_zero_point"), layer.get(".weight_g_idx")
    if values.dtype == torch.int32:
        rows, columns = layer[".weight_shape"].tolist()
        if zeros is not None and zeros.dtype == torch.int32:
            zeros = unpack(zeros.T, bits)[:, :rows].T
        elif zeros is not None:
            zeros = zeros.int() + (1 << (bits - 1))
        return integers(unpack(values, bits)[:, :columns], zeros, scale, bits, size, groups)
    if groups is not None:
        raise ValueError("it has a weight_g_idx, but is not pack-quantized")
    if values.dtype == torch.uint8:
        if (settings["type"], bits) != ("float", 4):
            raise ValueError(f"it has {bits}-bit weights of the type {settings['type']} in bytes")
        weight = scaled("fp4", values, 2 * values.shape[-1], scale, (1, size))
    elif values.itemsize == 1:
        rows, columns = map(int, settings.get("block_structure") or (1, max(size, 0)))
        weight = scaled(TYPES[values.dtype], values, values.shape[-1], scale, (rows, columns))
    else:
        raise ValueError(f"it has scales, but its weights are {values.dtype}, and not compressed")
    inputs = scheme.get("input_activations") or {}
    alike = (inputs.get("type"), inputs.get("num_bits"), bits) == (settings["type"], 8, 8)
    whole = layer.get(".weight_global_scale")
    return dataclasses.replace(
        with_zeros(weight, zeros, 0),
        factor=1.0 if whole is None else 1 / float(whole),
        quantizes_input=alike and inputs.get("symmetric", True),
    )


def read_compressed_tensors(layer: Layer, config: Config) -> Weight | None:
    if not any(suffix in layer for suffix in (".weight", ".weight_packed", ".compressed")):
        return None
    for group in (config.get("transform_config") or {}).get("config_groups", {}).values():
        if any(not each["location"].startswith("weight") for each in group["apply"]):
            raise ValueError("its transform_config rotates activations as the model runs")
    if config.get("format") == "marlin-24":
        raise ValueError("its format is marlin-24")
    sparsity = config.get("sparsity_config") or {}
    sparse = (
        sparsity.get("sparsity_structure") == "2:4"
        and best_rank(sparsity.get("targets") or ["Linear"], layer.name) > 0
        and best_rank(sparsity.get("ignore"), layer.name) == 0
    )
    if not (sparse or ".compressed" in layer or ".weight_scale" in layer):
        return None
    if ".compressed" in layer:
        values = expand_bitmask(layer)
    else:
        values = layer[".weight_packed" if ".weight_packed" in layer else ".weight"]
    if ".weight_scale" in layer:
        schemes = list((config.get("config_groups") or {}).values())
        ranks = [best_rank(scheme["targets"], layer.name) for scheme in schemes]
        if len(schemes) != 1 and max(ranks, default=0) == 0:
            raise ValueError("it has scales, but none of the config_groups has it as a target")
        weight = read_scheme(layer, schemes[ranks.index(max(ranks))], values)
    else:
        weight = Weight.dense(values)
    if not sparse or weight.type in ("i4", "fp4") or weight.zero is not None:
        return weight
    # The config's targets may take in layers that were never pruned.
    kept = torch.nn.functional.pad(weight.values.float() != 0, (0, -weight.columns % 4))
    return dataclasses.replace(
        weight, sparse=bool((kept.unflatten(-1, (-1, 4)).sum(-1) <= 2).all())
    )


READERS: dict[str, Callable[[Layer, Config], Weight | None]] = {
    "gptq": read_gptq,
    "awq": read_awq,
    "compressed-tensors": read_compressed_tensors,
    "fp8": read_fp8,
    "mxfp4": read_mxfp4,
}
