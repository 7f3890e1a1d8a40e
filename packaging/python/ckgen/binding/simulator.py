"""Runs calls on the host's arrays, under cksim."""

import ctypes
import functools
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import c_size_t, c_void_p
from pathlib import Path

from .devices import Device, Launch, open_library
from .plan import Plan, Slot
from .runtime import Error, Runtime
from .table import Table

TO_DEVICE, TO_HOST = 1, 2  # hipMemcpyKind
ALIGNMENT = (
    256  # A copy keeps its address modulo this, so that dispatch picks as it would for a GPU.
)

# cksim is one device for the whole process, and each call sets its arch.
lock = threading.Lock()


class Simulator:
    home = "cpu"
    hint = "the library runs under cksim, which takes arrays on the CPU"

    def __init__(self, arch: str, bundled: Path) -> None:
        self.archs = [arch]
        self.path = os.environ.get("CKGEN_SIM") or str(bundled)
        try:
            self.hip = ctypes.CDLL(self.path)
        except OSError as error:
            raise Error(
                f"cannot load cksim ({error}); it is built only where LLVM is found, so install "
                "libllvm22 and then ckgen, or set CKGEN_SIM to the path of libcksim.so"
            ) from None
        self.hip.cksim_last_report.restype = ctypes.c_char_p
        with self.turn():
            pass

    def check(self, status: int) -> None:
        if status != 0:
            raise Error("cksim: " + self.hip.cksim_last_report().decode(errors="replace"))

    @contextmanager
    def turn(self) -> Iterator[None]:
        with lock:
            self.check(self.hip.cksim_set(b"CKSIM_ARCH", self.archs[0].encode()))
            if cus := os.environ.get("CKSIM_CUS"):
                self.check(self.hip.cksim_set(b"CKSIM_CUS", cus.encode()))
            yield

    def takes(self, place: str) -> bool:
        return place == "cpu"

    def open(self, runtime: Runtime, table: Table, place: str) -> Device:
        with self.turn():
            return Simulated(self, open_library(runtime, table, 0, self.path))

    def allocate(self, size: int, cleanup: ExitStack) -> int:
        address = c_void_p()
        self.check(self.hip.hipMalloc(ctypes.byref(address), c_size_t(size)))
        cleanup.callback(self.hip.hipFree, address)
        return address.value or 0

    def copy(self, to: int, source: int, size: int, direction: int) -> None:
        self.check(self.hip.hipMemcpy(c_void_p(to), c_void_p(source), c_size_t(size), direction))


class Simulated:
    """Kernels reach only cksim's own memory, so each call copies its tensors in and out."""

    def __init__(self, simulator: Simulator, library: int) -> None:
        self.simulator, self.library = simulator, library

    def launcher(self, plan: Plan) -> Launch:
        return functools.partial(self._run, plan, plan.size_workspace(self.library))

    def _stage(self, plan: Plan, slot: Slot, is_read: bool, cleanup: ExitStack) -> int:
        simulator, host = self.simulator, plan.words[slot.word]
        copy = simulator.allocate(host % ALIGNMENT + slot.span_bytes, cleanup) + host % ALIGNMENT
        if is_read:
            simulator.copy(copy, host, slot.span_bytes, TO_DEVICE)
        plan.words[slot.word] = copy
        if slot.batch_bytes is not None:
            pointers = (c_void_p * plan.batch)(
                *(copy + i * slot.batch_bytes for i in range(plan.batch))
            )
            size = ctypes.sizeof(pointers)
            plan.words[slot.word] = simulator.allocate(size, cleanup)
            simulator.copy(plan.words[slot.word], ctypes.addressof(pointers), size, TO_DEVICE)
        return copy

    def _run(self, plan: Plan, workspace_bytes: int) -> None:
        with self.simulator.turn(), ExitStack() as cleanup:
            plan.promise_alignment()
            results = []
            for name, slot in plan.slots.items():
                host = plan.words[slot.word]
                if host and slot.span_bytes:
                    is_read = name in plan.sizes.inputs or plan.zeroes
                    copy = self._stage(plan, slot, is_read, cleanup)
                    results += [(host, copy, slot.span_bytes)] if slot.written else []
            if workspace_bytes:
                plan.struct.workspace = self.simulator.allocate(workspace_bytes, cleanup)
            plan.runtime.call(
                plan.call.name, plan.call.function, *plan.arguments(self.library), None
            )
            for result in results:
                self.simulator.copy(*result, TO_HOST)
