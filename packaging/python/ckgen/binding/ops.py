"""Makes each call an op of torch.library."""

from collections.abc import Callable
from typing import Any

import torch
from torch.autograd import forward_ad

from .caller import Caller
from .function import identifier
from .gradients import register_gradients
from .quick import make_quick

TYPES = {"double": "float", "float": "float", "int": "int", "bool": "bool", "word": "str"}


def make_unwatched() -> Callable[[], bool]:
    modes = torch._C._len_torch_dispatch_stack
    overrides = torch._C._is_torch_function_mode_enabled
    transforms = torch._C._are_functorch_transforms_active
    traces = torch._C._is_tracing

    def unwatched() -> bool:
        """Whether nothing in PyTorch wants to see this thread's ops."""
        return not (
            modes() or overrides() or transforms() or traces() or forward_ad._current_level >= 0
        )

    return unwatched


def parameters_of(caller: Caller) -> str:
    tensors = [
        f"Tensor{'?' * (tensor.optional or tensor.written)} {identifier(tensor.name)}"
        for tensor in caller.inputs
    ]
    shapes = [f"SymInt[] __{packing.dense.name}_shape" for packing in caller.packed]
    scalars = [f"{TYPES[each.kind]} {identifier(each.name)}" for each in caller.call.scalars]
    return ", ".join(tensors + shapes + scalars)


class Ops:
    """A namespace of `torch.ops`. Its ops last as long as this does."""

    def __init__(self, namespace: str) -> None:
        self.namespace = namespace
        self.library = torch.library.Library(namespace, "DEF")

    def define(
        self, name: str, schema: str, kernel: Callable[..., Any], fake: Callable[..., Any]
    ) -> Any:
        self.library.define(name + schema, tags=[torch.Tag.pt2_compliant_tag])
        self.library.impl(name, kernel, "CompositeExplicitAutograd")
        torch.library.register_fake(f"{self.namespace}::{name}", fake, lib=self.library)
        return getattr(getattr(torch.ops, self.namespace), name).default

    def register(self, caller: Caller) -> dict[str, Any]:
        call, quick = caller.call, make_quick(caller, torch.empty_strided)
        # A config's names are in lower case, so these meet no other, and no attribute of torch.ops.
        name = f"Call_{call.owner}" if not call.method else f"{call.method.title()}_{call.owner}"
        returns = ", ".join("Tensor" for _ in call.outputs)
        parameters = parameters_of(caller)
        op = self.define(name, f"({parameters}) -> ({returns})", quick, caller.fake)
        register_gradients(caller, op, parameters, self.define, self.library)

        def dispatch(*flat: Any) -> Any:
            if forward_ad._current_level >= 0:
                raise NotImplementedError(f"{call.name} has no forward-mode derivative")
            return op(*flat)

        return {
            "op": op,
            "dispatch": dispatch,
            "quick": quick,
            "compiling": torch.compiler.is_dynamo_compiling,
            "unwatched": make_unwatched(),
            "recording": torch.is_grad_enabled,
            "plain": frozenset({torch.Tensor, torch.nn.Parameter}),
        }
