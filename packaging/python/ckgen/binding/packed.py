"""Weights that have been packed or compressed."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from .interface import Packing


@dataclass(frozen=True, eq=False)
class Packed:
    """What an operation's `pack_b` or `pack_a` gives, and its call takes.

    The form depends on no target and no kernel, so it may be moved and stored.
    """

    parts: tuple[Any, ...]  # arrays of bytes: the values, and a sparse operand's positions
    shape: tuple[int, ...]  # of the dense array, with K last
    kind: tuple[str, str, int]  # "packed" or "sparse", the elements' type, and the form's version

    def to(self, device: object) -> "Packed":
        return dataclasses.replace(self, parts=tuple(part.to(device) for part in self.parts))

    def state_dict(self) -> dict[str, Any]:
        """Gives plain values, which `torch.load` accepts and `Packed(**state)` takes back."""
        return {"parts": self.parts, "shape": self.shape, "kind": self.kind}

    def __repr__(self) -> str:
        return f"Packed({spell(self.kind)}, shape={self.shape})"


def kind_of(packing: Packing) -> tuple[str, str, int]:
    return packing.form, packing.dense.type, packing.version


def spell(kind: tuple[str, str, int]) -> str:
    return f"{kind[0]} {kind[1]} of version {kind[2]}"
