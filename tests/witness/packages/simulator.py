"""Loads other people's code objects into cksim, and launches their kernels.

CKSIM_LIBRARY names libcksim.so.
"""

import ctypes
import os
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

Array = Any  # A NumPy array, whose element type may be one of ml_dtypes'.
MAX_COUNTERS = 64


class Failure(Exception):
    """cksim has refused a call or raised an alarm, or a result is wrong."""


@cache
def library() -> ctypes.CDLL:
    cksim = ctypes.CDLL(os.environ["CKSIM_LIBRARY"])
    cksim.cksim_last_report.restype = ctypes.c_char_p
    return cksim


def call(function: str, *arguments: object) -> None:
    if getattr(library(), function)(*arguments):
        raise Failure(library().cksim_last_report().decode())


def change_setting(name: str, value: str) -> None:
    call("cksim_set", name.encode(), value.encode())


def take_counters() -> dict[str, int]:
    names = (ctypes.c_char_p * MAX_COUNTERS)()
    values = (ctypes.c_uint64 * MAX_COUNTERS)()
    count = library().cksim_take_counters(names, values, ctypes.c_size_t(MAX_COUNTERS))
    return {(names[i] or b"").decode(): values[i] for i in range(count)}


class Buffer:
    """Device memory of exactly an array's size. It is unwritten if `filled` is false."""

    def __init__(self, array: Array, filled: bool = True) -> None:
        array = np.ascontiguousarray(array)
        self.shape, self.dtype = array.shape, array.dtype
        self.address = ctypes.c_void_p()
        self.size = ctypes.c_size_t(array.nbytes)
        call("hipMalloc", ctypes.byref(self.address), self.size)
        if filled:
            call("hipMemcpyHtoD", self.address, ctypes.c_void_p(array.ctypes.data), self.size)

    def __del__(self) -> None:
        library().hipFree(self.address)

    def read(self) -> Array:
        array = np.empty(self.shape, self.dtype)
        call("hipMemcpyDtoH", ctypes.c_void_p(array.ctypes.data), self.address, self.size)
        return array


def output(shape: Sequence[int], dtype: Any) -> Buffer:
    return Buffer(np.empty(shape, dtype), filled=False)


Argument = Buffer | bytes | int


def encode(argument: Argument) -> bytes:
    """The metadata gives each argument's size, and a number is cut to it."""
    if isinstance(argument, Buffer):
        return bytes(argument.address)
    return argument if isinstance(argument, bytes) else (argument % 2**64).to_bytes(8, "little")


class Module:
    """A code object or an offload bundle. Loading it makes `arch` the simulated device."""

    def __init__(self, image: bytes, arch: str) -> None:
        self.handle = ctypes.c_void_p()
        change_setting("CKSIM_ARCH", arch)
        call("hipModuleLoadData", ctypes.byref(self.handle), image)

    def __del__(self) -> None:
        library().hipModuleUnload(self.handle)

    def launch(
        self,
        kernel: str,
        grid: Sequence[int],
        threads: int,
        arguments: Sequence[Argument],
        lds_bytes: int = 0,
    ) -> None:
        """The grid counts workgroups, and the arguments are in the metadata's order."""
        function = ctypes.c_void_p()
        call("hipModuleGetFunction", ctypes.byref(function), self.handle, kernel.encode())
        values = (ctypes.c_char_p * len(arguments))(*map(encode, arguments))
        sizes = (*(*grid, 1, 1)[:3], threads, 1, 1, lds_bytes)
        call("hipModuleLaunchKernel", function, *sizes, None, values, None)
