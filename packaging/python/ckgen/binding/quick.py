"""`Caller.run` for PyTorch's tensors, written out for one call, with no loop.

It keeps all that it needs under the tensors' shapes and strides, so that a call like an earlier one
only allocates, fills in addresses and launches. For a plain product, it comes to this:

    def quick(t0, t1):
        key = (t0.shape, t0.stride(), t0.dtype, t0.device, t1.shape, ...)
        known = local.plans.get(key)
        if not known:
            return learn(known, key, (t0, t1))
        words, doubles, launch, device, t0_at, t1_at, out0_at, out0_shape, ... = known
        words[t0_at] = t0.data_ptr()
        words[t1_at] = t1.data_ptr()
        out0 = empty(out0_shape, out0_strides, dtype=out0_dtype, device=device)
        words[out0_at] = out0.data_ptr()
        launch()
        return out0
"""

from collections.abc import Callable, Sequence
from typing import Any

from .arrays import Tensors
from .caller import Caller, PerThread, remember


def define(name: str, lines: list[str], scope: dict[str, Any]) -> Callable[..., Any]:
    """Compiles a function from its first line and the lines of its body."""
    exec(compile("\n    ".join(lines), f"<ckgen {name}>", "exec"), scope)
    function: Callable[..., Any] = scope[name]
    return function


def write_lines(caller: Caller) -> list[str]:
    tensors = [f"t{i}" for i in range(len(caller.inputs))]
    shapes = [f"shape{i}" for i in range(len(caller.packed))]
    scalars = [f"s{i}" for i in range(len(caller.call.scalars))]
    outputs = [f"out{i}" for i in range(len(caller.call.outputs))]
    key, fills, kept = [], [], ["words", "doubles", "launch", "device"]
    for name, tensor in zip(tensors, caller.inputs, strict=True):
        facts = f"{name}.shape, {name}.stride(), {name}.dtype, {name}.device"
        fill = f"words[{name}_at] = {name}.data_ptr()"
        may_lack = tensor.optional or tensor.written
        key.append(f"{name} is None or ({facts})" if may_lack else facts)
        fills.append(f"if {name} is not None: {fill}" if may_lack else fill)
        kept.append(f"{name}_at")
    key += [f"*{name}" for name in shapes]
    for name, scalar in zip(scalars, caller.call.scalars, strict=True):
        kept.append(f"{name}_at")
        fills += [f"doubles[{name}_at] = {name}"] if scalar.kind == "double" else []
        key += [name] if scalar.kind != "double" else [f"{name} == 0"] if scalar.reads else []
    for name in outputs:
        kept += [f"{name}_at", f"{name}_shape", f"{name}_strides", f"{name}_dtype"]
        fills += [
            f"{name} = empty({name}_shape, {name}_strides, dtype={name}_dtype, device=device)",
            f"words[{name}_at] = {name}.data_ptr()",
        ]
    flat = ", ".join(tensors + shapes + scalars)
    return [
        f"def quick({flat}):",
        "try:",
        f"    key = ({', '.join(key)},)",
        "except RuntimeError:  # a tensor that has no strides",
        f"    return run(Tensors, ({flat},))",
        "known = local.plans.get(key)",
        "if not known:",
        f"    return learn(known, key, ({flat},))",
        f"{', '.join(kept)} = known",
        *fills,
        "launch()",
        f"return {', '.join(outputs)}",
    ]


def to_keep(caller: Caller, flat: Sequence[Any], results: Any) -> tuple[object, ...]:
    """Gives what `quick` keeps, or nothing where a call has more to do than that does."""
    prepared = caller.prepare(Tensors, flat)
    plan = prepared.plan
    if plan.copies or plan.zeroes or any(each.written for each in plan.sizes.inputs.values()):
        return ()
    kept: list[object] = [plan.words, plan.doubles, prepared.launch, flat[0].device]
    kept += [each.name in plan.slots and plan.slots[each.name].word for each in caller.inputs]
    kept += [plan.word(scalar.field) for scalar in caller.call.scalars]
    outputs = results if isinstance(results, tuple) else (results,)
    for tensor, array in zip(caller.call.outputs, outputs, strict=True):
        kept += [plan.slots[tensor.name].word, tuple(array.shape), array.stride(), array.dtype]
    return tuple(kept)


def make_quick(caller: Caller, empty: Callable[..., Any]) -> Callable[..., Any]:
    """`empty` is torch.empty_strided, the quickest way to allocate."""
    local = PerThread()

    def learn(known: object, key: object, flat: Sequence[Any]) -> Any:
        if flat[0].is_meta:
            return caller.fake(*flat)
        results = caller.run(Tensors, flat)
        if known is None:
            remember(local.plans, key, to_keep(caller, flat, results))
        return results

    scope = {"empty": empty, "Tensors": Tensors, "run": caller.run, "local": local, "learn": learn}
    return define("quick", write_lines(caller), scope)
