"""The modules that take the place of a model's linear and expert layers."""

from typing import Any

import torch
from torch import Tensor, nn

from .binding.function import Function
from .binding.packed import Packed
from .weight import Weight


class Holder(nn.Module):  # type: ignore[misc]
    """Keeps weights as parameters and buffers, and gives them back as a call's arguments."""

    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, str] = {}  # the attribute for each argument
        self.scalars: dict[str, float] = {}
        self.packed: dict[str, tuple[tuple[str, ...], tuple[int, ...], tuple[str, str, int]]] = {}
        self.converted = False  # Its state is not what the original module would load.

    def _keep(self, attribute: str, tensor: Tensor, trained: bool = False) -> None:
        if isinstance(tensor, nn.Parameter):
            self.register_parameter(attribute, tensor)
        elif trained:
            self.register_parameter(attribute, nn.Parameter(tensor))
        else:
            self.register_buffer(attribute, tensor)

    def hold(
        self, weight: Weight, product: Function, names: tuple[str, str], field: str, prefix: str
    ) -> None:
        """`names` are the attributes of the values and the bias. In the call, the values are
        `field`, and the names of the epilogue's inputs begin with `prefix`."""
        name, bias = names
        plain = weight.scale is None and not weight.sparse
        self.converted |= not plain
        if hasattr(product, "pack_b"):
            packed = product.pack_b(weight.values.detach())
            parts = (name, f"{name}_positions")[: len(packed.parts)]
            for attribute, part in zip(parts, packed.parts, strict=True):
                self._keep(attribute, part)
            self.packed[field] = parts, packed.shape, packed.kind
        else:
            self._keep(name, weight.values, plain)
            self.fields[field] = name
        # A call takes the scales of whole channels as a vector.
        scale, zero = (
            each if each is None or weight.block[1] else each[..., 0]
            for each in (weight.scale, weight.zero)
        )
        others = (
            (f"{field}_scale", f"{name}_scale", scale),
            (f"{field}_zero", f"{name}_zero", zero),
            (f"{prefix}k_index", f"{name}_k_index", weight.k_index),
            (f"{prefix}bias", bias, weight.bias),
        )
        for argument, attribute, tensor in others:
            if tensor is not None:
                self._keep(attribute, tensor if plain else tensor.detach(), plain)
                self.fields[argument] = attribute
        if weight.bias is None:
            self.register_parameter(bias, None)
        if weight.factor != 1:
            self.scalars[f"{prefix}alpha"] = weight.factor

    def arguments(self) -> dict[str, Any]:
        arguments = {field: getattr(self, attribute) for field, attribute in self.fields.items()}
        for field, (parts, shape, kind) in self.packed.items():
            arguments[field] = Packed(tuple(getattr(self, part) for part in parts), shape, kind)
        arguments.update(self.scalars)
        return arguments


class Linear(Holder):
    """With a gate in its epilogue, it has half as many outputs as its weights have rows."""

    def __init__(self, weight: Weight, product: Function, gated: bool) -> None:
        super().__init__()
        self.product, self.type = product, weight.type
        self.quantize = product.quantize_a if weight.quantizes_input else None
        self.in_features, self.out_features = weight.columns, weight.rows // (1 + gated)
        self.hold(weight, product, ("weight", "bias"), "b", "")

    def forward(self, x: Tensor) -> Tensor:
        if x.dim() == 1:
            return self.forward(x[None])[0]
        if self.quantize is None:
            return self.product(x, **self.arguments())
        a, a_scale = self.quantize(x)
        return self.product(a, a_scale=a_scale, **self.arguments())

    def extra_repr(self) -> str:
        return (
            f"ckgen, {self.type}, in_features={self.in_features}, out_features={self.out_features}"
        )


class GatedMlp(nn.Module):  # type: ignore[misc]
    """`down_proj(act(gate_proj(x)) * up_proj(x))`, in two launches. Its state has those names."""

    def __init__(self, gate_up_proj: Linear, down_proj: Linear) -> None:
        super().__init__()
        self.gate_up_proj, self.down_proj = gate_up_proj, down_proj
        if not gate_up_proj.converted:
            self.register_state_dict_post_hook(split_state)
            self.register_load_state_dict_pre_hook(join_state)

    def forward(self, x: Tensor) -> Tensor:
        return self.down_proj(self.gate_up_proj(x))


def split_state(module: nn.Module, state: dict[str, Tensor], prefix: str, metadata: object) -> None:
    for name in ("weight", "bias"):
        if (both := state.pop(f"{prefix}gate_up_proj.{name}", None)) is not None:
            state[f"{prefix}gate_proj.{name}"], state[f"{prefix}up_proj.{name}"] = both.chunk(2)


def join_state(module: nn.Module, state: dict[str, Tensor], prefix: str, *_: object) -> None:
    for name in ("weight", "bias"):
        keys = [f"{prefix}{half}_proj.{name}" for half in ("gate", "up")]
        if all(key in state for key in keys):
            state[f"{prefix}gate_up_proj.{name}"] = torch.cat([state.pop(key) for key in keys])


class Experts(Holder):
    """Takes what the experts of transformers take: tokens, their experts, and those's weights."""

    def __init__(self, first: Weight, second: Weight, library: Any, name: str) -> None:
        super().__init__()
        self.layer, self.type, self.num_experts = library[name], first.type, len(first.values)
        for weight, field, attribute in (
            (first, "w1", "gate_up_proj"),
            (second, "w2", "down_proj"),
        ):
            names = attribute, f"{attribute}_bias"
            self.hold(weight, library[f"{name}_{field}"], names, field, f"{field}_")

    def forward(self, hidden_states: Tensor, top_k_index: Tensor, top_k_weights: Tensor) -> Tensor:
        return self.layer(hidden_states, top_k_index, top_k_weights.float(), **self.arguments())

    def extra_repr(self) -> str:
        return f"ckgen, {self.type}, experts={self.num_experts}"
