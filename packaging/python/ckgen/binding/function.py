"""The Python function of a call. Its parameters are the call's fields."""

import keyword
import numbers
from collections.abc import Callable
from typing import Any

from .arrays import Arrays, NumpyArrays, Tensors
from .caller import Caller
from .interface import Call, Packing, Scalar
from .packed import Packed, kind_of, spell
from .quick import define

Function = Any  # one that also has attributes
KINDS: dict[str, tuple[Any, Any, str]] = {
    "double": (float, numbers.Real, "a number"),
    "float": (float, numbers.Real, "a number"),
    "int": (int, numbers.Integral, "an integer"),
    "bool": (bool, bool, "True or False"),
    "word": (str, str, "a string"),
}


def identifier(name: str) -> str:
    if not name.isidentifier():
        raise ValueError(f"{name!r} cannot name an argument")
    return name + "_" if keyword.iskeyword(name) else name


def take_packed(call: Call, packing: Packing, value: object) -> Packed:
    name, wanted = packing.dense.name, kind_of(packing)
    if isinstance(value, Packed) and tuple(value.kind) == wanted:
        return value
    found = spell(value.kind) if isinstance(value, Packed) else f"a plain {type(value).__name__}"
    raise TypeError(
        f"{call.name}: {name} is {found}, but has to be {spell(wanted)}; pack it with the "
        "operation's own pack function"
    )


def take_scalar(call: Call, scalar: Scalar, value: object) -> Any:
    convert, accepted, noun = KINDS[scalar.kind]
    if type(value) is convert:
        return value
    if not isinstance(value, accepted):
        raise TypeError(
            f"{call.name}: {scalar.name} is a {type(value).__name__}, but has to be {noun}"
        )
    return convert(value)


class Front:
    """Takes a call as users make it, and passes it on flat. `torch.compile` traces this."""

    def __init__(self, caller: Caller) -> None:
        self.caller, self.call = caller, caller.call
        self.op: Any = None
        parts = {part for packing in caller.packed for part in packing.parts[1:]}
        self.tensors = [tensor for tensor in caller.inputs if tensor.name not in parts]
        self.names = [each.name for each in self.tensors] + [
            each.name for each in self.call.scalars
        ]

    def flatten(self, values: tuple[Any, ...]) -> list[Any]:
        given = dict(zip(self.names, values, strict=True))
        shapes = []
        for packing in self.caller.packed:
            packed = take_packed(self.call, packing, given[packing.dense.name])
            given.update(zip(packing.parts, packed.parts, strict=True))
            shapes.append(packed.shape)
        tensors = [given[tensor.name] for tensor in self.caller.inputs]
        scalars = [take_scalar(self.call, each, given[each.name]) for each in self.call.scalars]
        return tensors + shapes + scalars

    def run(self, *values: Any) -> Any:
        flat = self.flatten(values)
        arrays: Arrays = (
            Tensors if Tensors.holds(flat[0]) or not NumpyArrays.holds(flat[0]) else NumpyArrays
        )
        for tensor, value in zip(self.caller.inputs, flat, strict=False):
            if not (arrays.holds(value) or value is None and (tensor.optional or tensor.written)):
                found = "packed" if isinstance(value, Packed) else f"a {type(value).__name__}"
                raise TypeError(
                    f"{self.call.name}: {tensor.name} is {found}, but has to be {arrays.noun}"
                )
        result = self.op(*flat) if arrays is Tensors else self.caller.run(arrays, flat)
        return self.pack(flat[0], result) if self.call.on_host else result

    def pack(self, source: Any, result: Any) -> Packed:
        (packing,) = self.call.packed
        *leading, outer, inner = source.shape
        across = self.caller.inputs[0].axes[0].extent != packing.dense.axes[0].extent
        shape = (*leading, inner, outer) if across else (*leading, outer, inner)
        return Packed(result if isinstance(result, tuple) else (result,), shape, kind_of(packing))

    def parameters(self) -> str:
        """What is needed may be given in order. The rest has to be named."""
        needed = [each.name for each in self.tensors if not (each.optional or each.written)]
        needed += [each.name for each in self.call.scalars if each.default is None]
        defaults = {
            each.name: KINDS[each.kind][0](int(each.default))
            for each in self.call.scalars
            if each.default is not None
        }
        rest = [
            f"{identifier(name)}={defaults.get(name)}" for name in self.names if name not in needed
        ]
        return ", ".join([*map(identifier, needed), *(["*", *rest] if rest else [])])

    def shortcut(self) -> list[str]:
        """Gives the lines that pass over PyTorch's dispatcher, where that would only launch."""
        tests = ["not __compiling()", "__unwatched()"]
        values = {name: identifier(name) for name in self.names}
        shapes = []
        for packing in self.caller.packed:
            name = values[packing.dense.name]
            tests.append(f"__type({name}) is __Packed and {name}.kind == {kind_of(packing)}")
            values |= {part: f"{name}.parts[{i}]" for i, part in enumerate(packing.parts)}
            shapes.append(f"{name}.shape")
        for tensor in self.caller.inputs:
            name = values[tensor.name]
            test = f"__type({name}) in __plain and not ({name}.requires_grad and __recording())"
            test += f" and not {name}.is_neg()"
            tests.append(
                f"({name} is None or {test})" if tensor.optional or tensor.written else test
            )
        scalars = [values[scalar.name] for scalar in self.call.scalars]
        for name, scalar in zip(scalars, self.call.scalars, strict=True):
            tests.append(f"__type({name}) is __{KINDS[scalar.kind][0].__name__}")
        flat = [values[tensor.name] for tensor in self.caller.inputs] + shapes + scalars
        return [f"if {' and '.join(tests)}:", f"    return __quick({', '.join(flat)})"]

    def describe(self) -> str:
        lines = []
        for tensor in self.call.tensors:
            axes = [
                each.extent if each.per == 1 else f"{each.extent} / {each.per}"
                for each in tensor.axes
            ]
            shape = "packed" if tensor.form == "packed" else " x ".join(axes) or "one value"
            shape = "one for each group" if tensor.form == "groups" else shape
            lines.append(f"{'returns ' * tensor.written}{tensor.name}: {tensor.type}, {shape}")
        return "\n".join(lines)


def make_function(caller: Caller, register: Callable[[Caller], dict[str, Any]] | None) -> Function:
    """`register` makes the call an op of PyTorch, and gives what the shortcut past that needs."""
    front = Front(caller)
    scope: dict[str, Any] = {"run": front.run, "type": type, "Packed": Packed}
    scope |= {kind.__name__: kind for kind, _, _ in KINDS.values()}
    lines = [f"def function({front.parameters()}):"]
    if register:
        scope |= register(caller)
        front.op = scope["dispatch"]
        lines += [] if caller.call.on_host else front.shortcut()
    lines.append(f"return __run({', '.join(map(identifier, front.names))})")
    # C reserves names that begin so, and no field has one.
    function: Function = define("function", lines, {f"__{name}": scope[name] for name in scope})
    function.__name__ = caller.call.method or caller.call.owner
    function.__qualname__, function.__doc__ = caller.call.name, front.describe()
    function.op = scope.get("op")
    return function
