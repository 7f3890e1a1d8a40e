"""GPU matrix multiplication for PyTorch. docs/python.md is the manual."""

import importlib
from typing import Any

from .binding.library import Library
from .binding.packed import Packed
from .binding.runtime import Error
from .loading import load

__all__ = ["Error", "Library", "Packed", "load"]

# These need PyTorch, which takes seconds to import.
_MODULE_OF = {
    "Checkpoint": "checkpoint",
    "Weight": "weight",
    "from_pretrained": "pretrained",
    "linear_layers": "layers",
    "replace_layers": "models",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'ckgen' has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULE_OF[name]}", __name__), name)
