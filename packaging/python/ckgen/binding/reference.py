"""What a call of 16-bit matrices computes, in PyTorch's own ops, which have gradients."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.nn import functional

from .interface import Call, Product, Step, Tensor

Values = Mapping[str, Any]  # tensors and scalars, by their names
Results = dict[str, torch.Tensor]

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "?": lambda test, yes, no: torch.where(test != 0, yes, no),
    "<=": lambda a, b: (a <= b).float(),
    ">=": lambda a, b: (a >= b).float(),
    "<": lambda a, b: (a < b).float(),
    ">": lambda a, b: (a > b).float(),
    "+": operator.add,
    "-": lambda a, b=None: -a if b is None else a - b,
    "*": operator.mul,
    "/": operator.truediv,
    "descale": operator.truediv,
    "min": torch.minimum,
    "max": torch.maximum,
    "silu": functional.silu,
    "gelu": functional.gelu,
    "gelu_tanh": lambda x: functional.gelu(x, approximate="tanh"),
}  # The others have PyTorch's names.
TOTALS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "rows": lambda x: x.sum(-1, keepdim=True),
    "columns": lambda x: x.sum(-2, keepdim=True),
    "amax": lambda x: functional.pad(x.abs().flatten(-2), (0, 1)).amax(-1),
}


class Unevaluated(torch.autograd.Function):  # type: ignore[misc]
    """Has the gradients of `a @ b.mT`, and zeros for its value."""

    @staticmethod
    def forward(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        leading = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        return a.new_zeros((*leading, a.shape[-2], b.shape[-2]))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.save_for_backward(*inputs)

    @staticmethod
    def backward(ctx: Any, grad: torch.Tensor) -> tuple[Any, Any]:
        a, b = ctx.saved_tensors
        of_a = (grad @ b).sum_to_size(a.shape) if ctx.needs_input_grad[0] else None
        if not ctx.needs_input_grad[1]:
            return of_a, None
        if b.dim() == 2:
            grad, a = grad.flatten(0, -2), a.flatten(0, -2)
        return of_a, (grad.mT @ a).sum_to_size(b.shape)


def only_adds(step: Step) -> bool:
    """Whether no gradient depends on the value that the step is given."""
    words = [term.split()[0] for term in step.terms]
    return step.total != "amax" and words in ([], ["value", "input", "+"])


def evaluate(step: Step, x: torch.Tensor, inputs: Values) -> torch.Tensor:
    values = [x]
    if step.gate:
        values = list(x.chunk(2, -1)) if step.gate == "halves" else [x[..., 0::2], x[..., 1::2]]
    terms: list[torch.Tensor] = []
    for word, *rest in map(str.split, step.terms):
        if word == "value":
            term = values[int(rest[0])]
        elif word in ("input", "number"):
            # An old C that was left out counts as zero.
            term = inputs.get(rest[0], 0.0) if word == "input" else float(rest[0])
            term = term.float() if torch.is_tensor(term) else x.new_full((), term)
        else:
            function = FUNCTIONS.get(word) or getattr(torch, word)
            term = function(*(terms[int(place)] for place in rest))
        terms.append(term)
    return (
        terms[-1].expand(torch.broadcast_shapes(terms[-1].shape, values[0].shape)) if terms else x
    )


def multiply(product: Product, inputs: Values, needs_value: bool = False) -> Results:
    """The inputs are upright. The results are too, in f32."""
    a, b = inputs[product.a], inputs[product.b]
    if product.k_index:
        order = inputs[product.k_index].long()
        shape = torch.broadcast_shapes(a.shape, order.shape)
        a = a.expand(shape).gather(-1, order.expand(shape))
    if a.dtype != b.dtype:
        a, b = a.float(), b.float()
    needs_value = needs_value or not all(map(only_adds, product.steps))
    x = (a @ b.mT if needs_value else Unevaluated.apply(a, b)).float()
    results = {}
    for step in product.steps:
        x = evaluate(step, x, inputs)
        if step.saves:
            results[step.saves] = TOTALS[step.total](x) if step.total else x
    return results | {product.c: x}


def dimensions(tensor: Tensor) -> str:
    """Gives the letters of its last axes. A layer's extents end in them too."""
    return "".join(axis.extent[-1] for axis in tensor.axes if axis.extent != "experts")


def upright(tensor: Tensor, value: torch.Tensor) -> torch.Tensor:
    """Puts a matrix's axes in the order M, N, K, and makes a vector a row or a column."""
    letters = dimensions(tensor)
    if len(letters) == 1:
        return value.unsqueeze(-1 if letters == "m" else -2)
    return value.mT if letters in ("nm", "km", "kn") else value


def as_stored(tensor: Tensor, value: torch.Tensor) -> torch.Tensor:
    """Undoes `upright`."""
    return value.flatten(-2) if len(tensor.axes) == 1 else upright(tensor, value)


def of_group(value: torch.Tensor, count: int) -> Sequence[torch.Tensor]:
    return list(value.unbind()) if value.dim() > 2 else [value] * count


def stretches(counts: torch.Tensor) -> Iterator[tuple[int, int]]:
    start = 0
    for count in counts.tolist():
        yield start, start + count
        start += count


def compute_groups(call: Call, values: Values, shapes: Mapping[str, Sequence[int]]) -> Results:
    """Groups share out M, unless each has a C of its own; then they share out K."""
    (product,) = call.products
    tensors = {tensor.name: tensor for tensor in call.tensors}
    (counts,) = (values[name] for name in tensors if tensors[name].form == "groups")
    shared = "k" if tensors[product.c].batched else "m"
    inputs = {name: values[name] for name in tensors if name in values and tensors[name].axes}
    each = {name: of_group(value, len(counts)) for name, value in inputs.items()}
    named = {axis.index for tensor in call.tensors for axis in tensor.axes}
    indices = [name for name in inputs if name in named]
    pieces: dict[str, list[torch.Tensor]] = {}
    places: dict[str, list[torch.Tensor]] = {}

    def index_of(name: str) -> str | None:
        return next((axis.index for axis in tensors[name].axes if axis.index in indices), None)

    for group, (start, end) in enumerate(stretches(counts)):
        rows = torch.arange(start, end, device=counts.device)
        for index in indices:
            rows = rows[inputs[index][rows, 0] >= 0]
        picks: dict[str | None, torch.Tensor] = {
            index: inputs[index][rows, 0].long() for index in indices
        }
        own = {name: each[name][group] for name in inputs}
        for name in inputs:
            if shared in dimensions(tensors[name]):
                own[name] = own[name].index_select(
                    -1 if shared == "k" else -2, picks.get(index_of(name), rows)
                )
        for name, piece in multiply(product, {**values, **own}).items():
            pieces.setdefault(name, []).append(piece)
            places.setdefault(name, []).append(picks.get(index_of(name), rows))
    results = {}
    for name, shape in shapes.items():
        tensor = tensors[name]
        if tensor.batched:
            results[name] = torch.stack(pieces[name])
        elif not tensor.axes:
            results[name] = torch.stack(pieces[name]).amax()
        else:
            zeros = upright(tensor, pieces[name][0].new_zeros(shape))
            old = inputs[name].float() if name in inputs else zeros
            results[name] = old.index_copy(0, torch.cat(places[name]), torch.cat(pieces[name]))
    return results


def compute_layer(call: Call, values: Values) -> Results:
    first, second = call.products
    stacked = {tensor.name for tensor in call.tensors if tensor.axes[0].extent == "experts"}
    each = {name: values[name].unbind() for name in stacked & values.keys()}
    x, ids, weights = (values[name].flatten(0, -2) for name in ("x", "ids", "weights"))
    fixed = {extent.name: extent.fixed for extent in call.extents}
    routed = fixed["experts"] - fixed["shared_experts"]
    if (places := values.get("expert_map")) is not None:
        known = (ids >= 0) & (ids < len(places))
        ids = torch.where(known, places[ids.clamp(0, len(places) - 1)], -1)
    out = torch.zeros_like(x, dtype=torch.float32)
    for expert in range(fixed["experts"]):
        if expert < routed:
            tokens, slots = torch.where(ids == expert)
            shares = weights[tokens, slots]
        else:
            tokens = torch.arange(len(x), device=x.device)
            given = values.get("shared_weights")
            shares = (
                out.new_ones(len(x)) if given is None else given.flatten(0, -2)[:, expert - routed]
            )
        own = {**values, **{name: each[name][expert] for name in each}}
        middle = multiply(first, own | {first.a: x[tokens]})[first.c].to(x.dtype)
        result = multiply(second, own | {second.a: middle}, needs_value=True)[second.c]
        out.index_add_(0, tokens, result * shares[:, None])
    return {"out": out.view(values["x"].shape) + values.get("add", 0)}


def is_layer(call: Call) -> bool:
    return call.struct == "ckrt_layer_problem"


def has_reference(call: Call) -> bool:
    return len(call.products) == 1 + is_layer(call)


def compute(call: Call, given: Values, shapes: Mapping[str, Sequence[int]]) -> Results:
    """`shapes` has those of the outputs that are wanted."""
    tensors = {tensor.name: tensor for tensor in call.tensors}
    turned = {
        name: upright(tensor, given[name])
        for name, tensor in tensors.items()
        if name in given and (not is_layer(call) or tensor.axes[0].extent == "experts")
    }
    values = {**given, **turned}
    if is_layer(call):
        return compute_layer(call, values)
    results = (
        compute_groups(call, values, shapes) if call.grouped else multiply(call.products[0], values)
    )
    return {name: as_stored(tensors[name], results[name]).expand(shapes[name]) for name in shapes}
