"""Replaces the layers of a model from transformers."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import nn

from .binding.devices import Devices
from .binding.runtime import Error
from .layers import TOKENS, Builder, Maker
from .loading import devices_for
from .modules import GatedMlp, Holder
from .sections import Gate
from .weight import Weight, side_by_side

HALVES = (torch.float16, torch.bfloat16)
GATES = {
    "SiLU": "swiglu",
    "SiLUActivation": "swiglu",
    "GELUActivation": "geglu",
    "GELUTanh": "geglu_tanh",
    "NewGELUActivation": "geglu_tanh",
}


class Source(Protocol):
    """Where the weights of a model's layers come from."""

    def linear(self, name: str, module: nn.Module) -> Weight: ...

    def experts(self, name: str, module: nn.Module) -> list[Weight]: ...


@dataclass
class OwnWeights:
    """Those that the modules hold, rounded to int4 in groups of `group_size` if that is set."""

    group_size: int | None = None
    spared: nn.Module | None = None

    def _round(self, weight: Weight) -> Weight:
        return weight if self.group_size is None else weight.to_int4(self.group_size)

    def linear(self, name: str, module: nn.Module) -> Weight:
        weight = Weight.dense(module.weight, module.bias, transposed=type(module) is not nn.Linear)
        if weight.values.stride(-1) != 1:
            weight = Weight.dense(
                module.weight.detach().contiguous(), module.bias, weight.transposed
            )
        routes = name.rpartition(".")[2] in ("gate", "router")
        return weight if routes or module is self.spared else self._round(weight)

    def experts(self, name: str, module: nn.Module) -> list[Weight]:
        return [
            self._round(Weight.dense(getattr(module, part), bias, module.is_transposed))
            for part in ("gate_up_proj", "down_proj")
            for bias in [getattr(module, f"{part}_bias") if module.has_bias else None]
        ]


def is_linear(module: nn.Module) -> bool:
    """A subclass may compute something else. GPT-2's Conv1D is a linear layer that is K x N."""
    kind = type(module)
    return kind is nn.Linear or (kind.__module__, kind.__name__) == (
        "transformers.pytorch_utils",
        "Conv1D",
    )


def is_experts(module: nn.Module) -> bool:
    return all(hasattr(module, name) for name in ("has_gate", "is_transposed", "is_concatenated"))


def gated_forward(self: Any, x: torch.Tensor) -> torch.Tensor:
    """A module is fused only if its forward is this very code, as it is in most models."""
    down_proj = self.down_proj(self.act_fn(self.gate_proj(x)) * self.up_proj(x))
    return down_proj


def is_gated_mlp(module: nn.Module) -> bool:
    code, wanted = getattr(type(module).forward, "__code__", None), gated_forward.__code__
    return (
        code is not None
        and (code.co_code, code.co_names) == (wanted.co_code, wanted.co_names)
        and type(module.act_fn).__name__ in GATES
        and all(
            type(part) is nn.Linear for part in (module.gate_proj, module.up_proj, module.down_proj)
        )
        and not any(map(obstacle, module.modules()))
    )


def gate_of(experts: nn.Module) -> Gate | None:
    function = getattr(type(experts)._apply_gate, "__qualname__", "")
    if function == "GptOssExperts._apply_gate":
        return Gate(f"clamped_swiglu({experts.limit}, {experts.alpha})", "interleaved")
    op = GATES.get(type(getattr(experts, "act_fn", None)).__name__)
    return Gate(op) if op and experts.has_gate and function == "_default_apply_gate" else None


def obstacle(module: nn.Module) -> str | None:
    """Says why a layer has to stay as it is."""
    hooks = module._forward_hooks, module._forward_pre_hooks, module._backward_hooks
    if any(hooks) or "forward" in vars(module):
        return "it has hooks"
    if others := {each.dtype for each in module.parameters(recurse=False)} - set(HALVES):
        return f"it is {others.pop()}, and not of 16 bits"
    if is_experts(module) and gate_of(module) is None:
        return "ckgen does not know its activation"
    if is_experts(module) and not hasattr(module.config, "num_experts_per_tok"):
        return "its config has no num_experts_per_tok"
    return None


class Replacer:
    def __init__(self, model: nn.Module, source: Source, builder: Builder) -> None:
        self.model, self.source, self.builder = model, source, builder
        self.left: dict[str, str] = {}

    def _linear(self, name: str, module: nn.Module) -> Maker:
        return self.builder.linear(self.source.linear(name, module), module.weight.dtype)

    def _experts(self, name: str, module: nn.Module) -> Maker:
        gate, weights = gate_of(module), self.source.experts(name, module)
        assert gate is not None
        try:
            top_k = module.config.num_experts_per_tok
            return self.builder.experts(weights, module.down_proj.dtype, gate, top_k)
        except Error as error:
            raise Error(f"{name}: {error}") from None

    def _mlp(self, name: str, module: nn.Module) -> Maker:
        parts = ("gate_proj", "up_proj", "down_proj")
        weights = [self.source.linear(f"{name}.{part}", getattr(module, part)) for part in parts]
        both, dtype = side_by_side(*weights[:2]), module.down_proj.weight.dtype
        if both is not None:
            gate = Gate(GATES[type(module.act_fn).__name__])
            first, second = (
                self.builder.linear(both, dtype, gate),
                self.builder.linear(weights[2], dtype),
            )

            def fuse(library: Any) -> nn.Module:
                fused = GatedMlp(first(library), second(library))
                fused.gate_up_proj.requires_grad_(module.gate_proj.weight.requires_grad)
                return fused

            return fuse
        makers = [self.builder.linear(weight, dtype) for weight in weights]

        def keep_apart(library: Any) -> nn.Module:
            for part, make in zip(parts, makers, strict=True):
                setattr(module, part, make(library))
            return module

        return keep_apart

    def _find(self, parent: nn.Module, prefix: str) -> Iterator[tuple[str, Callable[..., Maker]]]:
        for part, module in parent.named_children():
            name = prefix + part
            if is_gated_mlp(module):
                yield name, self._mlp
            elif not (is_linear(module) or is_experts(module)):
                yield from self._find(module, name + ".")
            elif why := obstacle(module):
                self.left[name] = why
            else:
                yield name, self._linear if is_linear(module) else self._experts

    def run(self) -> None:
        """Each weight is read once to plan and once to keep, so no more than one is held twice, and
        nothing is changed until all are known to be sound and their kernels are built."""
        found = list(self._find(self.model, ""))
        reasons = [f"{name} stays as it is, since {why}" for name, why in self.left.items()]
        if not found:
            raise Error(f"the model has no layer to replace{'; ' + reasons[0] if reasons else ''}")
        with torch.no_grad():
            for name, plan in found:
                plan(name, self.model.get_submodule(name))
            library = self.builder.build()
            for name, plan in found:
                old = self.model.get_submodule(name)
                self.model.set_submodule(name, plan(name, old)(library).train(old.training))
        if reasons:
            more = f", and so do {len(reasons) - 1} more layers" * (len(reasons) > 1)
            warnings.warn(reasons[0] + more, stacklevel=4)
        if any(isinstance(each, Holder) and each.converted for each in self.model.modules()):
            self.model.save_pretrained = refuse_to_save


def refuse_to_save(*_: object, **__: object) -> None:
    raise Error("the quantised layers are in the kernels' own form, which no checkpoint has")


def replace(model: nn.Module, source: Source, devices: Devices, tokens: str, keys: Any) -> None:
    Replacer(model, source, Builder(devices, tokens, keys)).run()


def replace_layers(
    model: nn.Module,
    *,
    quantize: str | None = None,
    group_size: int = 128,
    simulate: str | None = None,
    tokens: str = TOKENS,
    keys: Mapping[str, object] | None = None,
) -> nn.Module:
    """Puts ckgen's kernels under a 16-bit model's linear and expert layers, and returns the model.

    `quantize="int4"` also rounds the weights, but for those of the head and the routers. `tokens`
    are the counts that matter, and `keys` go into the config's [defaults].
    """
    if quantize not in (None, "int4"):
        raise ValueError(f"quantize is {quantize!r}, but has to be 'int4' or None")
    places = sorted({str(parameter.device) for parameter in model.parameters()})
    if len(places) != 1:
        raise ValueError(f"the model has to be on one device, but is on {places}")
    devices = devices_for(places[0], simulate)
    if not devices.takes(places[0]):
        raise ValueError(f"the model is on {places[0]}; {devices.hint}")
    head = getattr(model, "get_output_embeddings", lambda: None)()
    replace(model, OwnWeights(group_size if quantize else None, head), devices, tokens, keys)
    return model
