"""The backward pass of a call. PyTorch works it out from what the call computes."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from .caller import Caller
from .reference import compute, has_reference

Define = Callable[[str, str, Callable[..., Any], Callable[..., Any]], Any]


def own(gradient: torch.Tensor, taken: list[Any]) -> torch.Tensor:
    """An op's output has to be dense, and may share no memory with another tensor."""
    addresses = [other.untyped_storage().data_ptr() for other in taken if other is not None]
    shared = gradient.untyped_storage().data_ptr() in addresses
    if shared or gradient.storage_offset() or not gradient.is_contiguous():
        gradient = gradient.clone(memory_format=torch.contiguous_format)
    taken.append(gradient)
    return gradient


def pull_back(caller: Caller, grads: list[Any], wanted: list[int], *flat: Any) -> list[Any]:
    """Gives the gradients of the inputs at the places `wanted`, from those of the outputs."""
    call = caller.call
    if not has_reference(call):
        raise NotImplementedError(
            f"{call.name} has no gradient; only products of plain f16 or bf16 matrices have"
        )
    tensors, _, scalars = caller.split(flat)
    names = [caller.inputs[i].name for i in wanted]
    outputs = zip(call.outputs, grads, strict=True)
    given = {output.name: grad for output, grad in outputs if grad is not None}

    def forward(*primals: torch.Tensor) -> dict[str, torch.Tensor]:
        values = tensors | dict(zip(names, primals, strict=True)) | scalars
        results = compute(call, values, {name: grad.shape for name, grad in given.items()})
        return {name: results[name].to(grad.dtype) for name, grad in given.items()}

    _, transposed = torch.func.vjp(forward, *(tensors[name] for name in names))
    taken = list(grads)
    return [own(gradient, taken) for gradient in transposed(given)]


def register_gradients(
    caller: Caller, op: Any, parameters: str, define: Define, library: Any
) -> None:
    """The backward pass is an op too, since it reads the counts of groups, which a trace cannot."""
    count = len(caller.inputs)

    def fake(grads: list[Any], wanted: list[int], *flat: Any) -> list[torch.Tensor]:
        return [flat[i].new_empty(flat[i].shape) for i in wanted]

    name = op.name().partition("::")[2] + "_Backward"
    schema = f"(Tensor?[] __grads, int[] __wanted, {parameters}) -> Tensor[]"
    backward_op = define(name, schema, functools.partial(pull_back, caller), fake)

    def save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*inputs[:count])
        ctx.rest = inputs[count:]

    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        wanted = [i for i in range(count) if ctx.needs_input_grad[i]]
        found = {}
        if any(grad is not None for grad in grads):
            gradients = backward_op(list(grads), wanted, *ctx.saved_tensors, *ctx.rest)
            found = dict(zip(wanted, gradients, strict=True))
        return tuple(found.get(i) for i in range(count + len(ctx.rest)))

    def refuse(ctx: Any, *grads: Any) -> None:
        raise NotImplementedError(f"{caller.call.name} has no second derivative")

    torch.library.register_autograd(op, backward, setup_context=save, lib=library)
    torch.library.register_autograd(backward_op, refuse, lib=library)
