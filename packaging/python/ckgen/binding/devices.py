"""Where a library's calls run."""

import ctypes
import functools
import threading
from collections.abc import Callable
from typing import Protocol

from .plan import Plan
from .runtime import Runtime
from .table import Table

Launch = Callable[[], None]


class Device(Protocol):
    def launcher(self, plan: Plan) -> Launch:
        """Gives what enqueues the call, once the plan has its addresses."""


class Devices(Protocol):
    """A vendor's GPUs, or the simulator."""

    archs: list[str]  # that can run there, best first
    home: str  # PyTorch's name for where tensors lie by default
    hint: str  # for an array that lies elsewhere

    def takes(self, place: str) -> bool:
        """Whether arrays in this place can be used."""

    def open(self, runtime: Runtime, table: Table, place: str) -> Device: ...


def open_library(runtime: Runtime, table: Table, number: int, driver: str | None = None) -> int:
    """It is never closed, since a graph may hold its kernels for as long as the process lives."""
    options, library = runtime.new("ckrt_options"), ctypes.c_void_p()
    path = ctypes.create_string_buffer(driver.encode(errors="surrogateescape") if driver else b"")
    options.driver = ctypes.addressof(path)
    arguments = map(ctypes.byref, (options, library))
    first = ctypes.byref(table.table), ctypes.byref(table.code)
    runtime.call("cannot open the library", "ckrt_open", *first, number, *arguments)
    return library.value or 0


class Opened:
    """A library on each device that has needed it."""

    def __init__(self, runtime: Runtime, table: Table, devices: Devices) -> None:
        self.runtime, self.table, self.devices = runtime, table, devices
        self._lock = threading.Lock()
        self._open: dict[str, Device] = {}

    def device(self, place: str) -> Device:
        with self._lock:
            if place not in self._open:
                self._open[place] = self.devices.open(self.runtime, self.table, place)
            return self._open[place]

    def launcher(self, plan: Plan, place: str) -> Launch:
        if plan.empty:
            return lambda: None
        if plan.call.on_host and place == "cpu":
            arguments = plan.arguments(ctypes.addressof(self.table.table))
            return functools.partial(
                self.runtime.call, plan.call.name, plan.call.on_host, *arguments
            )
        return self.device(place).launcher(plan)
