"""Runs calls on PyTorch's GPUs. Its builds for ROCm call those `cuda` too."""

import ctypes
from typing import Any

import torch

from .devices import Device, Launch, open_library
from .plan import Plan
from .runtime import Error, Runtime
from .table import Table


class Gpus:
    hint = "to run on the CPU, load the library with simulate='gfx942', or set CKGEN_SIMULATE"

    def __init__(self, device: Any) -> None:
        device = torch.device("cuda" if device is None else device)
        if device.type != "cuda" or not torch.cuda.is_available():
            found = "PyTorch finds no GPU" if device.type == "cuda" else f"{device} is no GPU"
            raise Error(f"{found}; {self.hint}")
        number = torch.cuda.current_device() if device.index is None else device.index
        gpu = torch.cuda.get_device_properties(number)
        self.home = f"cuda:{number}"
        if torch.version.hip:
            self.archs = [gpu.gcnArchName.partition(":")[0]]
        else:
            self.archs = ["sm_90a", "sm_80"] if (gpu.major, gpu.minor) == (9, 0) else ["sm_80"]

    def takes(self, place: str) -> bool:
        return place.startswith("cuda:")

    def open(self, runtime: Runtime, table: Table, place: str) -> Device:
        number = int(place.partition(":")[2])
        with torch.cuda.device(number):
            if torch.cuda.is_current_stream_capturing():
                raise Error(
                    f"the library cannot be opened on {place} while a graph is being captured; "
                    f"load it with device='{place}', or call it there once, before that"
                )
            return Gpu(torch.device(place), number, open_library(runtime, table, number))


class Gpu:
    """The functions of `torch._C` are those behind `torch.cuda`, whose own cost microseconds."""

    def __init__(self, device: torch.device, number: int, library: int) -> None:
        self.device, self.number, self.library = device, number, library

    def launcher(self, plan: Plan) -> Launch:
        runtime, number, words = plan.runtime, self.number, plan.words
        size = plan.size_workspace(self.library)
        workspace = plan.word("workspace") if size else 0
        # Without a prototype, ctypes passes these objects as they are, which is twice as quick.
        function = runtime.file[plan.call.function + runtime.suffix]
        stream = ctypes.c_void_p()
        arguments = (*plan.arguments(self.library), stream)
        current_stream = torch._C._cuda_getCurrentRawStream
        current_device = torch._C._cuda_getDevice
        allocate = torch._C._cuda_cudaCachingAllocator_raw_alloc
        release = torch._C._cuda_cudaCachingAllocator_raw_delete

        def launch() -> None:
            stream.value = current_stream(number)
            if status := function(*arguments):
                raise runtime.failure(status, plan.call.name)

        def launch_with_workspace() -> None:
            if current_device() != number:
                with torch.cuda.device(number):
                    return launch_with_workspace()
            # The allocator gives freed memory only to later work on the same stream, or graph.
            stream.value = handle = current_stream(number)
            words[workspace] = address = allocate(size, handle)
            try:
                status = function(*arguments)
            finally:
                release(address)
            if status:
                raise runtime.failure(status, plan.call.name)

        chosen = launch_with_workspace if size else launch
        return self._with_pointers(plan, chosen) if plan.call.alignment else chosen

    def _with_pointers(self, plan: Plan, launch: Launch) -> Launch:
        def launch_with_pointers() -> None:
            plan.promise_alignment()
            counting = torch.arange(plan.batch, dtype=torch.int64, device=self.device)
            arrays = []
            for slot in plan.slots.values():
                if slot.batch_bytes is not None and plan.words[slot.word]:
                    arrays.append(counting * slot.batch_bytes + plan.words[slot.word])
                    plan.words[slot.word] = arrays[-1].data_ptr()
            launch()

        return launch_with_pointers
