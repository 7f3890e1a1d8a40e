"""All of a call that follows from its tensors' types, shapes and strides."""

import ctypes
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from .interface import Call, Tensor
from .runtime import Runtime
from .shapes import Shape, Sizes
from .strides import Distances, dense_strides, distances


class View(NamedTuple):
    dtype: str
    shape: Shape
    strides: Shape  # in items


@dataclass(frozen=True)
class Slot:
    """Where a tensor's address goes, and what lies there."""

    word: int  # of the struct
    span_bytes: int
    batch_bytes: int | None  # the distance between batches, if the call wants a pointer to each
    written: bool


class Plan:
    """The call's struct, with all but its addresses and its doubles. One thread uses it."""

    def __init__(self, runtime: Runtime, call: Call, sizes: Sizes, views: Mapping[str, View]):
        self.runtime, self.call, self.sizes = runtime, call, sizes
        self.struct = runtime.new(call.struct)
        self.words = memoryview(self.struct).cast("B").cast("Q")
        self.doubles = memoryview(self.struct).cast("B").cast("d")
        self.batch = 1 if sizes.folds else math.prod(sizes.leading)
        self.empty = all(0 in shape for shape in sizes.outputs)
        # Groups need not cover every row, and an empty product launches nothing.
        self.zeroes = call.skips_rows or any(
            sizes.extents[axis.extent] == 0
            for tensor in sizes.inputs.values()
            for axis in tensor.axes
        )
        self.slots: dict[str, Slot] = {}
        self.copies = self._find_copies(views)
        for name, tensor in sizes.inputs.items():
            _, shape, strides = views[name]
            if not tensor.written:
                self._place(tensor, shape, dense_strides(shape) if name in self.copies else strides)
        for tensor, shape in zip(call.outputs, sizes.outputs, strict=True):
            self._place(tensor, shape, dense_strides(shape))
        for extent in call.extents:
            rows = math.prod(sizes.leading) if sizes.folds and extent.name == call.rows else 1
            self.set(extent.field, sizes.extents[extent.name] * rows)
        self.set(call.batch, self.batch)
        for field, value in call.constants.items():
            self.set(field, value)

    def set(self, field: str | None, value: float) -> None:
        if field:
            self.runtime.member(self.struct, field).value = value

    def word(self, field: str) -> int:
        return self.runtime.locate(type(self.struct), field)[0] // self.words.itemsize

    def _distances(self, tensor: Tensor, shape: Shape, strides: Shape) -> Distances | None:
        folds = self.sizes.folds and len(shape) > len(tensor.axes)
        return distances(tensor, shape, strides, folds)

    def _find_copies(self, views: Mapping[str, View]) -> frozenset[str]:
        inputs = {name: tensor for name, tensor in self.sizes.inputs.items() if not tensor.written}
        found = {name: self._distances(tensor, *views[name][1:]) for name, tensor in inputs.items()}
        copies = {name for name in found if found[name] is None}
        for name, tensor in inputs.items():
            if tensor.leader and found[name] != found[tensor.leader]:
                copies |= {name, tensor.leader}
            _, shape, strides = views[name]
            if tensor.weights and name in copies and min(shape[-2:]) > 1 and strides[-2] == 1:
                axes = " x ".join(axis.extent for axis in tensor.axes[-2:])
                raise ValueError(
                    f"{self.call.name}: {name} is a transposed view, but the layout stores "
                    f"it as rows of {axes}; pass the weights as they are stored, or make them "
                    "contiguous once"
                )
        return frozenset(copies)

    def _place(self, tensor: Tensor, shape: Shape, strides: Shape) -> None:
        found = self._distances(tensor, shape, strides)
        assert found is not None
        for axis, distance in zip(tensor.axes, found.axes, strict=True):
            self.set(axis.field, distance)
        if self.batch > 1:
            broadcast = self.runtime.headers.constants["CKRT_BROADCAST"]
            self.set(tensor.stride, found.stride or broadcast)
        items = 1 + sum((count - 1) * step for count, step in zip(shape, strides, strict=True))
        span_bytes = 0 if 0 in shape else items * tensor.item_bytes
        self.set(tensor.bytes, span_bytes)
        batch_bytes = found.stride * tensor.bits // 8 if tensor.by_pointer else None
        self.slots[tensor.name] = Slot(
            self.word(tensor.data), span_bytes, batch_bytes, tensor.written
        )

    def arguments(self, first: int) -> tuple[object, ...]:
        """Gives what the call's function takes before a stream. `first` is a library or a table."""
        numbers = [self.call.operation] + ([] if self.call.input is None else [self.call.input])
        struct = ctypes.c_void_p(ctypes.addressof(self.struct))
        return (ctypes.c_void_p(first), *map(ctypes.c_uint32, numbers), struct)

    def size_workspace(self, library: int) -> int:
        """Also tells the struct that its workspace will be of this size."""
        size = ctypes.c_size_t()
        if self.call.workspace:
            arguments = (*self.arguments(library), ctypes.byref(size))
            self.runtime.call(self.call.name, self.call.workspace, *arguments)
            self.struct.workspace_bytes = size.value
        return size.value

    def promise_alignment(self) -> None:
        """Call this while the words still hold the tensors' own addresses."""
        bits = 16
        for slot in self.slots.values():
            if slot.batch_bytes is not None:
                bits |= self.words[slot.word] | slot.batch_bytes
        self.set(self.call.alignment, bits & -bits)
