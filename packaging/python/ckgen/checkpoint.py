"""A folder of safetensors files, as a model hub has it."""

import dataclasses
import json
import os
from pathlib import Path
from typing import Any

import safetensors
from torch import Tensor

from .binding.runtime import Error
from .formats import READERS, Config
from .weight import TYPES, Weight

# Older releases of AutoGPTQ and AutoAWQ wrote their settings only to these.
SETTINGS_FILES = {"quantize_config.json": "gptq", "quant_config.json": "awq"}
MARKS = (".qweight", ".weight_packed", ".compressed", ".weight_scale", ".weight_scale_inv")


def read_json(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(path.read_bytes())
    except ValueError as error:
        raise Error(f"{path} is not JSON: {error}") from None
    if not isinstance(found, dict):
        raise Error(f"{path} does not hold a JSON object")
    return found


def read_settings(folder: Path) -> Config:
    model = read_json(folder / "config.json")
    for holder in (model, model.get("text_config") or {}):
        if found := holder.get("quantization_config") or holder.get("compression_config"):
            return dict(found)
    for name, method in SETTINGS_FILES.items():
        if (folder / name).exists():
            return {"quant_method": method} | read_json(folder / name)
    return {}


def find_files(folder: Path) -> list[Path]:
    index, whole = folder / "model.safetensors.index.json", folder / "model.safetensors"
    if index.exists():
        return [folder / name for name in sorted(set(read_json(index)["weight_map"].values()))]
    files = [whole] if whole.exists() else sorted(folder.glob("*.safetensors"))
    if not files:
        raise Error(f"{folder} has no .safetensors file")
    return files


class Stored:
    """The tensors whose keys begin with one layer's name."""

    def __init__(self, checkpoint: "Checkpoint", name: str) -> None:
        self.checkpoint, self.name = checkpoint, name

    def __contains__(self, suffix: str) -> bool:
        return self.name + suffix in self.checkpoint.files

    def __getitem__(self, suffix: str) -> Tensor:
        if suffix not in self:
            raise ValueError(f"there is no tensor {self.name}{suffix}")
        return self.checkpoint.tensor(self.name + suffix)

    def get(self, suffix: str) -> Tensor | None:
        return self.checkpoint.tensor(self.name + suffix) if suffix in self else None


class Checkpoint:
    """Reads each layer when it is asked for, onto `device`."""

    def __init__(self, folder: str | os.PathLike[str], device: object = "cpu") -> None:
        self.folder, self.device = Path(folder), device
        self.settings = read_settings(self.folder)
        self.method = str(self.settings.get("quant_method", "")).lower()
        if self.settings and self.method not in READERS:
            raise Error(
                f"{self.folder / 'config.json'}: quant_method is {self.method!r}, and ckgen reads "
                + ", ".join(READERS)
            )
        self.files: dict[str, Any] = {}  # for each key
        for path in find_files(self.folder):
            try:
                file = safetensors.safe_open(path, framework="pt")
            except (safetensors.SafetensorError, OSError) as error:
                raise Error(f"cannot read {path}: {error}") from None
            if twice := self.files.keys() & file.keys():
                raise Error(f"{path} and another file of {self.folder} both have {min(twice)}")
            self.files |= dict.fromkeys(file.keys(), file)
        self.unread = set(self.files)

    def tensor(self, key: str) -> Tensor:
        self.unread.discard(key)
        return self.files[key].get_tensor(key).to(self.device)

    def has(self, name: str) -> bool:
        """Whether a layer of this name has weights, in any form."""
        return any(name + suffix in self.files for suffix in ("", ".weight", "_blocks", *MARKS))

    def weight(self, name: str) -> Weight:
        """`name` is a layer's, such as `model.layers.0.mlp.up_proj`."""
        layer = Stored(self, name)
        try:
            weight = READERS[self.method](layer, self.settings) if self.method else None
            if weight is None:
                values = layer["" if "" in layer else ".weight"]
                if values.dtype not in TYPES or values.itemsize == 1 or values.dim() < 2:
                    raise ValueError(f"it has {values.dim()} axes of {values.dtype}, and no scales")
                weight = Weight.dense(values)
            bias = layer.get(".bias" if ".bias" in layer else "_bias")
        except (ValueError, TypeError) as error:
            raise Error(f"{self.folder}: cannot read the layer {name}: {error}") from None
        except KeyError as error:
            raise Error(
                f"{self.folder}: for {name}, its quantization_config lacks {error}"
            ) from None
        # AutoGPTQ gives every layer a bias.
        idle = bias is not None and ".qweight" in layer and not bool(bias.any())
        return dataclasses.replace(weight, bias=None if idle else bias)
