"""From weights to modules, by way of one library."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn

from .binding.devices import Devices
from .binding.library import Library
from .binding.runtime import Error
from .loading import devices_for, load_for
from .modules import Experts, Linear
from .sections import Gate, Sections, adapt, chain, type_keys
from .weight import Weight, alike

Maker = Callable[[Library], nn.Module]
TOKENS = "1..8192"


class Builder:
    """Notes what each layer needs, and gives what makes its module once the library is built."""

    def __init__(self, devices: Devices, tokens: str, keys: Mapping[str, object] | None) -> None:
        self.devices, self.arch = devices, devices.archs[0]
        self.sections = Sections(str(tokens), keys or {})

    def linear(self, weight: Weight, dtype: torch.dtype, gate: Gate | None = None) -> Maker:
        weight = adapt(weight, dtype, self.arch)
        name = self.sections.product(
            type_keys(weight, dtype) | chain("epilogue", weight, gate), weight
        )
        return lambda library: Linear(weight, library[name], gate is not None)

    def experts(self, weights: list[Weight], dtype: torch.dtype, gate: Gate, top_k: int) -> Maker:
        first, second = (adapt(weight, dtype, self.arch) for weight in alike(weights))
        keys = type_keys(first, dtype)
        if keys != type_keys(second, dtype):
            raise Error("the two products of its experts are quantised in different ways")
        keys |= {"experts": len(first.values), "top_k": top_k}
        keys |= {"hidden": first.columns, "intermediate": second.columns}
        name = self.sections.layer(
            keys | chain("activation", first, gate) | chain("epilogue", second, None)
        )
        return lambda library: Experts(first, second, library, name)

    def build(self) -> Library:
        with tempfile.TemporaryDirectory(prefix="ckgen-") as folder:
            config = Path(folder) / "model.ini"
            config.write_text(self.sections.text(self.arch))
            return load_for(config, self.devices)


def linear_layers(
    weights: Mapping[str, Weight],
    dtype: torch.dtype = torch.bfloat16,
    *,
    simulate: str | None = None,
    tokens: str = TOKENS,
    keys: Mapping[str, object] | None = None,
) -> dict[str, Any]:
    """Gives a module for each weight, on the weights' device, for inputs of `dtype`."""
    if not weights:
        return {}
    builder = Builder(
        devices_for(next(iter(weights.values())).values.device, simulate), tokens, keys
    )
    makers = {name: builder.linear(weight, dtype) for name, weight in weights.items()}
    library = builder.build()
    return {name: make(library) for name, make in makers.items()}
