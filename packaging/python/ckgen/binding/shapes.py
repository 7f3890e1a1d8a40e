"""Finds a call's sizes from its tensors' types and shapes. The shapes may be symbolic."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .interface import Axis, Call, Tensor

Shape = tuple[int, ...]
FNUZ_HINT = "; the same bits differ between the two forms of fp8 by a factor of two"


@dataclass
class Sizes:
    inputs: dict[str, Tensor]  # those that the call gives, each as the alternative of its type
    extents: dict[str, int]
    leading: Shape  # the axes before a tensor's own
    folds: bool  # They are more rows, and not a batch.
    outputs: list[Shape] = field(default_factory=list)


def choose(call: Call, name: str, dtype: str) -> Tensor:
    alternatives = [tensor for tensor in call.tensors if tensor.name == name]
    for tensor in alternatives:
        if dtype in tensor.dtypes:
            return tensor
    wanted = " or ".join(each for tensor in alternatives for each in tensor.dtypes)
    first = alternatives[0]
    hint = f", which holds its {first.type}" if first.in_bytes else ""
    hint = FNUZ_HINT if dtype.startswith("float8") and wanted[:11] == dtype[:11] else hint
    raise TypeError(f"{call.name}: {name} is {dtype}, but has to be {wanted}{hint}")


def leading_axes(tensor: Tensor, shape: Sequence[int]) -> Shape:
    if tensor.form == "single" and not tensor.axes and math.prod(shape) == 1:
        return ()
    return tuple(shape[: len(shape) - len(tensor.axes)])


def stored_count(tensor: Tensor, axis: Axis, extent: int) -> int:
    """Gives the length of an axis in an array. A row of narrow elements fills whole bytes."""
    count = (extent + axis.per - 1) // axis.per * axis.times
    if not tensor.in_bytes or axis is not tensor.axes[-1]:
        return count
    together = 8 // math.gcd(8, tensor.bits)
    return (count + together - 1) // together * (together * tensor.bits // 8)


class Solver:
    def __init__(self, call: Call, given: list[tuple[Tensor, Shape]]) -> None:
        self.call, self.given = call, given
        self.names = {tensor.name for tensor, _ in given}
        self.extents = {extent.name: extent.fixed for extent in call.extents if extent.fixed}
        self.sources = dict.fromkeys(self.extents, "the config")

    def refuse(self, tensor: Tensor, shape: Shape, why: str) -> ValueError:
        return ValueError(f"{self.call.name}: {tensor.name} has the shape {shape}, but {why}")

    def extent_of(self, axis: Axis) -> str:
        """Only its tensors know how many rows an index picks from."""
        return f"the range of {axis.index}" if axis.index in self.names else axis.extent

    def learn(self, from_bytes: bool) -> None:
        for tensor, shape in self.given:
            for axis, count in zip(reversed(tensor.axes), reversed(shape), strict=False):
                name = self.extent_of(axis)
                narrow = tensor.in_bytes and axis is tensor.axes[-1]
                exact = axis.per == axis.times == 1 and narrow == from_bytes
                if exact and name not in self.extents:
                    self.extents[name] = count * 8 // tensor.bits if narrow else count
                    self.sources[name] = tensor.name

    def own_shape(self, tensor: Tensor) -> Shape:
        return tuple(
            stored_count(
                tensor, axis, self.extents.get(self.extent_of(axis), self.extents[axis.extent])
            )
            for axis in tensor.axes
        )

    def check(self, tensor: Tensor, shape: Shape) -> None:
        wanted = self.own_shape(tensor)
        own = shape[len(shape) - len(wanted) :]
        for axis, count, right in zip(tensor.axes, own, wanted, strict=True):
            if count != right:
                name = self.extent_of(axis)
                name = name if name in self.extents else axis.extent
                source = f", from {self.sources[name]}" if name in self.sources else ""
                why = f"has to end in {wanted}: {name} is {self.extents[name]}{source}"
                raise self.refuse(tensor, shape, why)

    def starts_with_rows(self, tensor: Tensor) -> bool:
        first = tensor.axes[0] if tensor.axes else None
        return first is not None and first.extent == self.call.rows and first.per == 1

    def can_fold(self) -> bool:
        """Leading axes are more rows where that gives what a batch would."""
        for tensor, shape in self.given:
            has_rows = any(axis.extent == self.call.rows for axis in tensor.axes)
            leads = len(leading_axes(tensor, shape)) > 0
            if leads != has_rows or (leads and not self.starts_with_rows(tensor)):
                return False
        return not self.call.grouped and all(map(self.starts_with_rows, self.call.outputs))

    def find_leading(self, folds: bool) -> Shape:
        leading: Shape = ()
        first = ""
        counted = any(tensor.form == "groups" for tensor, _ in self.given)
        for tensor, shape in self.given:
            own = leading_axes(tensor, shape)
            if tensor.form == "groups" and len(own) != 1:
                raise self.refuse(tensor, shape, "has to have one axis, of the groups")
            # A bias of the wrong shape must not pass for a batch, so only A or B can begin one.
            # The counts of groups catch it wherever it stands.
            may_lead = counted or bool(leading) or tensor is self.given[0][0] or tensor.weights
            if own and tensor.form != "groups" and not (may_lead and (folds or tensor.batched)):
                raise self.refuse(tensor, shape, f"has to be {self.own_shape(tensor)}")
            if own and leading and own != leading:
                raise self.refuse(tensor, shape, f"the leading axes of {first} are {leading}")
            if own and not leading:
                leading, first = own, tensor.name
        return leading

    def check_shared(self, leading: Shape, folds: bool) -> None:
        """Old values and followers cannot be broadcast by themselves."""
        shapes = {tensor.name: shape for tensor, shape in self.given}
        for tensor, shape in self.given:
            if tensor.leader and math.prod(shape) != math.prod(shapes[tensor.leader]):
                raise self.refuse(
                    tensor, shape, f"that of {tensor.leader} is {shapes[tensor.leader]}"
                )
            if tensor.written and shape != self.output_shape(tensor, leading, folds):
                wanted = self.output_shape(tensor, leading, folds)
                raise self.refuse(tensor, shape, f"the result has {wanted}")

    def output_shape(self, tensor: Tensor, leading: Shape, folds: bool) -> Shape:
        return (leading if folds or tensor.batched else ()) + self.own_shape(tensor)


def solve(
    call: Call, arrays: Mapping[str, tuple[str, Sequence[int]]], packed: Mapping[str, Sequence[int]]
) -> Sizes:
    """`arrays` has each tensor's dtype and shape, and `packed` the shapes that packed ones had."""
    inputs = {name: choose(call, name, dtype) for name, (dtype, _) in arrays.items()}
    given = [(tensor, tuple(arrays[name][1])) for name, tensor in inputs.items()]
    dense = [(each.dense, tuple(packed[each.dense.name])) for each in call.packed if packed]
    solver = Solver(call, given[:1] + dense + given[1:])
    for tensor, shape in solver.given:
        if len(shape) < len(tensor.axes):
            axes = ", ".join(axis.extent for axis in tensor.axes)
            raise solver.refuse(tensor, shape, f"needs an axis for each of {axes}")
    solver.learn(from_bytes=False)
    solver.learn(from_bytes=True)
    for extent in call.extents:
        solver.extents.setdefault(extent.name, 0)
    for tensor, shape in solver.given:
        solver.check(tensor, shape)
    folds = solver.can_fold()
    leading = solver.find_leading(folds)
    solver.check_shared(leading, folds)
    outputs = [solver.output_shape(tensor, leading, folds) for tensor in call.outputs]
    return Sizes(inputs, solver.extents, leading, folds, outputs)
