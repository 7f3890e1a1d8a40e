"""Turns an array's strides into the distances that a call takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .interface import Tensor
from .shapes import Shape


@dataclass(frozen=True)
class Distances:
    """These count the tensor's elements. A stride of 0 gives every batch the same."""

    axes: tuple[int, ...]
    stride: int


def dense_strides(shape: Sequence[int]) -> Shape:
    return tuple(math.prod(max(count, 1) for count in shape[i + 1 :]) for i in range(len(shape)))


def join(shape: Sequence[int], strides: Sequence[int]) -> tuple[int, int] | None:
    """Gives the count and the stride of the one axis that these make, if they make one."""
    count, stride = 1, 0
    for length, step in zip(reversed(shape), reversed(strides), strict=True):
        if length != 1 and count == 1:
            count, stride = length, step
        elif length != 1 and step != count * stride:
            return None
        else:
            count *= length
    return count, stride


def lie_apart(axes: list[tuple[int, int]], in_any_order: bool) -> bool:
    """Whether each axis steps over all that the later ones span."""
    span = 1
    for count, stride in sorted(axes, key=lambda axis: axis[1]) if in_any_order else axes[::-1]:
        if count > 1 and stride < span:
            return False
        span += (count - 1) * stride
    return True


def distances(tensor: Tensor, shape: Shape, strides: Shape, folds: bool) -> Distances | None:
    """Returns None if the call's fields cannot describe this view."""
    if 0 in shape:
        shape = tuple(max(count, 1) for count in shape)
        strides = dense_strides(shape)
    own = len(shape) - len(tensor.axes)
    split = own + 1 if folds and tensor.axes else own
    front = join(shape[:split], strides[:split])
    if front is None or min(strides, default=0) < 0:
        return None
    axes = list(zip(shape[split:], strides[split:], strict=True))
    batches, stride = front
    if split > own:
        axes, batches, stride = [front, *axes], 1, 0

    span = 1
    for i in reversed(range(len(axes))):
        count, step = axes[i]
        if count == 1 or tensor.axes[i].field is None:
            if count > 1 and step != span:
                return None
            axes[i] = (count, span)
        span = max(span, count * axes[i][1])
    if not lie_apart(axes, in_any_order=tensor.form == "scales"):
        return None
    if batches > 1 and not (tensor.stride or tensor.by_pointer) and stride != span:
        return None
    if batches > 1 and tensor.form == "packed" and stride != span:
        return None

    steps = [step for _, step in axes] + [stride]
    if tensor.in_bytes:
        outer = steps[: len(axes) - 1] + [stride]
        if any(step * 8 % tensor.bits for step in outer):
            return None
        steps = [step * 8 // tensor.bits for step in steps]
    return Distances(tuple(steps[:-1]), steps[-1])
