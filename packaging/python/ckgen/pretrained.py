"""Loads a causal language model, with its weights in the form in which they are stored."""

import os
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from torch import nn

from .binding.runtime import Error
from .checkpoint import Checkpoint
from .layers import TOKENS
from .loading import devices_for
from .models import HALVES, OwnWeights, is_experts, is_linear, obstacle, replace
from .weight import Weight, side_by_side, stack

# The names of an expert's gate, up and down projections.
PROJECTIONS = (("gate_proj", "up_proj", "down_proj"), ("w1", "w3", "w2"))
# The layers find their inputs' scales as they run, and the cache is not quantised.
UNNEEDED = re.compile(
    r"\.((input|output|[qkv]|kv)_(global_)?(scale|zero_point)|activation_scale|inv_freq)$"
)


class StoredWeights:
    """Those of a checkpoint, under the names that the model gives them."""

    def __init__(self, checkpoint: Checkpoint, model: nn.Module) -> None:
        self.checkpoint, self.prefix = checkpoint, model.base_model_prefix + "."

    def spellings(self, name: str) -> list[str]:
        return [name, name.replace(".mlp.", ".block_sparse_moe."), name.removeprefix(self.prefix)]

    def find(self, name: str) -> str | None:
        return next((each for each in self.spellings(name) if self.checkpoint.has(each)), None)

    def read(self, name: str, shape: tuple[int, ...], transposed: bool = False) -> Weight:
        """`shape` is the one that the model has for it."""
        weight = self.checkpoint.weight(self.find(name) or name)
        if transposed and weight.scale is None:
            weight = Weight.dense(weight.values, weight.bias, transposed)
        found = (*weight.values.shape[:-2], weight.rows, weight.columns)
        wanted = (*shape[:-2], shape[-1], shape[-2]) if transposed else tuple(shape)
        if found != wanted:
            raise Error(
                f"{self.checkpoint.folder}: {name} is {found}, but config.json makes it {wanted}"
            )
        return weight

    def linear(self, name: str, module: nn.Module) -> Weight:
        if not module.weight.is_meta:
            return OwnWeights().linear(name, module)
        weight = self.read(name, module.weight.shape, type(module) is not nn.Linear)
        if (
            weight.bias is None
            and module.bias is not None
            and not self.checkpoint.has(f"{self.find(name)}.bias")
        ):
            raise Error(f"{self.checkpoint.folder} has no tensor {name}.bias")
        return weight

    def experts(self, name: str, module: nn.Module) -> list[Weight]:
        if self.find(f"{name}.down_proj"):
            return [
                self.read(f"{name}.{part}", getattr(module, part).shape, module.is_transposed)
                for part in ("gate_up_proj", "down_proj")
            ]
        count, hidden, inner = module.down_proj.shape
        parts = next(
            (each for each in PROJECTIONS if self.find(f"{name}.0.{each[0]}")), PROJECTIONS[0]
        )
        firsts, seconds = [], []
        for expert in range(count):
            gate, up = (self.read(f"{name}.{expert}.{part}", (inner, hidden)) for part in parts[:2])
            firsts.append(side_by_side(gate, up))
            seconds.append(self.read(f"{name}.{expert}.{parts[2]}", (hidden, inner)))
        whole = [first for first in firsts if first is not None]
        stacks = [
            each for each in (whole and stack(whole), stack(seconds)) if isinstance(each, Weight)
        ]
        if len(whole) < count or len(stacks) < 2:
            raise Error(
                f"{self.checkpoint.folder}: the experts of {name} are quantised in different ways"
            )
        return stacks


def make_skeleton(folder: Path, dtype: torch.dtype) -> Any:
    """Gives the model with its buffers, and with parameters that take no memory."""

    def to_meta(module: nn.Module, name: str, parameter: nn.Parameter) -> nn.Parameter | None:
        return (
            None
            if parameter.is_meta
            else nn.Parameter(parameter.to("meta"), parameter.requires_grad)
        )

    config = transformers.AutoConfig.from_pretrained(folder)
    for holder in (config, config.get_text_config()):
        vars(holder).pop("quantization_config", None)
    with nn.modules.module.register_module_parameter_registration_hook(to_meta):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=dtype)
    if (folder / "generation_config.json").exists():
        model.generation_config = transformers.GenerationConfig.from_pretrained(folder)
    return model


def load_the_rest(model: Any, stored: StoredWeights) -> None:
    """Loads all but the layers that will be replaced. A head that is tied gets its weights too."""
    checkpoint, state = stored.checkpoint, {}
    layers = {
        name
        for name, module in model.named_modules()
        if (is_linear(module) or is_experts(module)) and not obstacle(module)
    }
    for key, blank in model.state_dict(keep_vars=True).items():
        found = next((each for each in stored.spellings(key) if each in checkpoint.files), None)
        if found and key.rpartition(".")[0] not in layers:
            tensor = checkpoint.tensor(found)
            if tensor.shape != blank.shape or (tensor.itemsize == 1) != (blank.itemsize == 1):
                raise Error(
                    f"{checkpoint.folder}: {found} is {tuple(tensor.shape)} of {tensor.dtype}, but "
                    f"the model has {tuple(blank.shape)} of {blank.dtype}"
                )
            # A buffer, such as a router's bias, keeps its precision.
            state[key] = tensor.to(blank.dtype) if isinstance(blank, nn.Parameter) else tensor
    missing = model.load_state_dict(state, strict=False, assign=True).missing_keys
    head = model.get_output_embeddings()
    names = {module: name for name, module in model.named_modules()}
    if head is not None and not stored.find(names[head]):
        model.tie_weights()
    if lacking := [key for key in missing if key.rpartition(".")[0] not in layers]:
        raise Error(f"{checkpoint.folder} has no tensor {lacking[0]}")
    for module in model.modules():
        for name, buffer in module.named_buffers(recurse=False):
            setattr(module, name, buffer.to(checkpoint.device))


def report_unread(checkpoint: Checkpoint) -> None:
    """A tensor beside a layer's weights may change what the layer computes."""
    unread = sorted(key for key in checkpoint.unread if not UNNEEDED.search(key))
    read = {key.rpartition(".")[0] for key in checkpoint.files.keys() - checkpoint.unread}
    for key in unread:
        if key.rpartition(".")[0] in read:
            raise Error(f"{checkpoint.folder} has the tensor {key}, which ckgen cannot apply")
    if unread:
        warnings.warn(
            f"the model does not use {len(unread)} tensors, such as {unread[0]}", stacklevel=3
        )


def from_pretrained(
    name: str | os.PathLike[str],
    *,
    dtype: torch.dtype | None = None,
    device: object = None,
    simulate: str | None = None,
    tokens: str = TOKENS,
    keys: Mapping[str, object] | None = None,
) -> Any:
    """Gives a model of transformers on ckgen's kernels. `name` is a folder, or a model on the hub.

    `dtype` is that of the activations: by default the checkpoint's if it has 16 bits, or else bf16.
    """
    devices = devices_for(device, simulate)
    folder = Path(name)
    if not folder.is_dir():
        if not isinstance(name, str) or folder.is_absolute() or name.startswith("."):
            raise Error(f"{name} is no folder")
        patterns = ["*.json", "*.safetensors"]
        folder = Path(
            huggingface_hub.snapshot_download(
                name, allow_patterns=patterns, ignore_patterns=["*/*"]
            )
        )
    checkpoint = Checkpoint(folder, devices.home)
    if dtype is None:
        dtype = transformers.AutoConfig.from_pretrained(folder).dtype
        dtype = dtype if dtype in HALVES else torch.bfloat16
    elif dtype not in HALVES:
        raise ValueError(f"dtype is {dtype}, but has to be torch.float16 or torch.bfloat16")
    if not checkpoint.method:
        model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).to(
            devices.home
        )
        replace(model, OwnWeights(), devices, tokens, keys)
        return model
    model = make_skeleton(folder, dtype)
    stored = StoredWeights(checkpoint, model)
    load_the_rest(model, stored)
    replace(model, stored, devices, tokens, keys)
    report_unread(checkpoint)
    return model.eval().requires_grad_(False)
