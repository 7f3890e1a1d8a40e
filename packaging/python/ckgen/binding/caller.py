"""Checks a call's arguments, makes its outputs, and launches it.

Here the arguments are flat, as an op of torch.library has them: the tensors, with each packed one
in its parts, then the shapes that those had, and then the scalars.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .arrays import Array, Arrays, Tensors
from .devices import Launch, Opened
from .interface import Call, Scalar, Tensor
from .plan import Plan, View
from .shapes import Sizes, solve

MOST_PLANS = 2048  # of one call, in one thread


@dataclass
class Prepared:
    plan: Plan
    launch: Launch


class PerThread(threading.local):
    """A plan's struct is changed by each call, so threads do not share them."""

    def __init__(self) -> None:
        self.plans: dict[object, Any] = {}


def remember(plans: dict[object, Any], key: object, value: object) -> None:
    if len(plans) >= MOST_PLANS:
        plans.clear()
    plans[key] = value


class Caller:
    def __init__(self, call: Call, opened: Opened) -> None:
        self.call, self.opened = call, opened
        by_name: dict[str, Tensor] = {}
        for tensor in call.tensors:
            if tensor.initial or not tensor.written:
                by_name.setdefault(tensor.name, tensor)
        self.inputs = list(by_name.values())
        self.packed = [packing for packing in call.packed if packing.parts[0] in by_name]
        self._prepared = PerThread()

    def split(self, flat: Sequence[Any]) -> tuple[dict[str, Array], dict[str, Any], dict[str, Any]]:
        """Gives the tensors that are not None, the packed ones' shapes, and the scalars."""
        values = iter(flat)
        tensors = {tensor.name: next(values) for tensor in self.inputs}
        shapes = {packing.dense.name: tuple(next(values)) for packing in self.packed}
        scalars = {scalar.name: next(values) for scalar in self.call.scalars}
        return (
            {name: array for name, array in tensors.items() if array is not None},
            shapes,
            scalars,
        )

    def place(self, arrays: Arrays, tensors: dict[str, Array]) -> str:
        """Gives the device that all of the tensors are on."""
        first = next(iter(tensors))
        place, devices = arrays.device(tensors[first]), self.opened.devices
        if not (devices.takes(place) or place == "meta" or (place == "cpu" and self.call.on_host)):
            raise ValueError(f"{self.call.name}: {first} is on {place}; {devices.hint}")
        for name, array in tensors.items():
            if (other := arrays.device(array)) != place:
                raise ValueError(
                    f"{self.call.name}: {name} is on {other}, but {first} is on {place}"
                )
        return place

    def views(self, arrays: Arrays, tensors: dict[str, Array]) -> dict[str, View]:
        return {
            name: arrays.view(f"{self.call.name}: {name}", each) for name, each in tensors.items()
        }

    def sizes(self, views: dict[str, View], shapes: dict[str, Any]) -> Sizes:
        return solve(self.call, {name: view[:2] for name, view in views.items()}, shapes)

    def _constant(self, scalar: Scalar, value: Any) -> Any:
        if scalar.choices is None:
            return value
        if value not in scalar.choices:
            choices = " or ".join(map(repr, scalar.choices))
            raise ValueError(
                f"{self.call.name}: {scalar.name} is {value!r}, but has to be {choices}"
            )
        return scalar.choices[value]

    def prepare(self, arrays: Arrays, flat: Sequence[Any]) -> Prepared:
        tensors, shapes, scalars = self.split(flat)
        place, views = self.place(arrays, tensors), self.views(arrays, tensors)
        constants = {}
        for scalar in self.call.scalars:
            value = scalars[scalar.name]
            if scalar.reads and value != 0 and scalar.reads not in tensors:
                raise TypeError(
                    f"{self.call.name}: {scalar.name} is {value}, so {scalar.reads} is needed"
                )
            if scalar.kind != "double":
                constants[scalar.field] = self._constant(scalar, value)
        key = (place, *views.items(), *shapes.values(), *constants.values())
        prepared: Prepared | None = self._prepared.plans.get(key)
        if prepared is None:
            plan = Plan(self.opened.runtime, self.call, self.sizes(views, shapes), views)
            for field, value in constants.items():
                plan.set(field, value)
            prepared = Prepared(plan, self.opened.launcher(plan, place))
            remember(self._prepared.plans, key, prepared)
        return prepared

    def run(self, arrays: Arrays, flat: Sequence[Any]) -> Any:
        """Returns the output, or a tuple of several."""
        prepared = self.prepare(arrays, flat)
        plan = prepared.plan
        tensors, _, scalars = self.split(flat)
        beside = flat[0]
        for name in plan.copies:
            tensors[name] = arrays.copy(tensors[name])
        for output, shape in zip(self.call.outputs, plan.sizes.outputs, strict=True):
            tensors[output.name] = (
                arrays.copy(tensors[output.name])
                if output.name in tensors
                else arrays.new(beside, shape, output.dtypes[0], plan.zeroes)
            )
        for name, array in tensors.items():
            plan.words[plan.slots[name].word] = arrays.address(array)
        for scalar in self.call.scalars:
            if scalar.kind == "double":
                plan.doubles[plan.word(scalar.field)] = scalars[scalar.name]
        prepared.launch()
        outputs = tuple(tensors[output.name] for output in self.call.outputs)
        return outputs if len(outputs) > 1 else outputs[0]

    def fake(self, *flat: Any) -> Any:
        """Checks PyTorch's tensors and makes the outputs, but launches nothing."""
        tensors, shapes, _ = self.split(flat)
        self.place(Tensors, tensors)
        sizes = self.sizes(self.views(Tensors, tensors), shapes)
        outputs = tuple(
            tensors[tensor.name].new_empty(shape)
            if tensor.name in tensors
            else Tensors.new(flat[0], shape, tensor.dtypes[0], zeroed=False)
            for tensor, shape in zip(self.call.outputs, sizes.outputs, strict=True)
        )
        return outputs if len(outputs) > 1 else outputs[0]
